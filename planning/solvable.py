"""A single round or a whole run, for code that serves both. A round is a run of length one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from wflopt.core import (
    Constraint,
    Cost,
    Fleet,
    Instance,
    Result,
    RunConstraint,
    Schedule,
    Status,
    WholeRun,
)
from wflopt.core.run_checker import check_run
from wflopt.core.tables import Table
from wflopt.planning.plan import Plan
from wflopt.planning.planner import plan_run
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import Options
from wflopt.solvers.methods.registry import METHODS
from wflopt.solvers.run.solving import checked_result, prepare, solve

Solvable = Instance | WholeRun


class Parts(NamedTuple):
    """What the rounds on one fleet have beside their goals."""

    constraints: Sequence[Constraint]
    costs: Sequence[Cost]
    run_constraints: Sequence[RunConstraint]


def rounds_of(solvable: Solvable) -> Sequence[Instance]:
    return solvable.rounds if isinstance(solvable, WholeRun) else [solvable]


def fleets_of(solvable: Solvable) -> list[Fleet]:
    """One for each round."""
    return [instance.fleet for instance in rounds_of(solvable)]


def parts_of(solvable: Solvable) -> dict[Fleet, Parts]:
    """For each distinct fleet."""
    spanning = solvable.rules if isinstance(solvable, WholeRun) else {}
    return {
        one.fleet: Parts(one.constraints, one.costs, spanning.get(one.fleet, ()))
        for one in rounds_of(solvable)
    }


def size_of(solvable: Solvable) -> int:
    """The most devices that a round has."""
    return max(map(len, fleets_of(solvable)))


def why_unfit(method: Method, solvable: Solvable) -> str | None:
    return next(filter(None, map(method.why_unfit, _unlike_rounds(solvable))), None)


def outside_claim(method: Method, solvable: Solvable) -> str | None:
    return next(filter(None, map(method.outside_claim, _unlike_rounds(solvable))), None)


def _unlike_rounds(solvable: Solvable) -> list[Instance]:
    return list(solvable.by_fleet.values()) if isinstance(solvable, WholeRun) else [solvable]


@dataclass(frozen=True)
class PlanResult(Result):
    """A plan in a result's terms: its figures are sums over the rounds."""

    plan: Plan = field(kw_only=True, repr=False)

    @classmethod
    def of(cls, plan: Plan) -> "PlanResult":
        sums = plan.as_result()
        if sums.objective is not None:
            sums = replace(sums, trace=[[plan.seconds, sums.objective]])
        bounds = [] if sums.lower_bound is None else [[plan.seconds, sums.lower_bound]]
        return cls(**vars(replace(sums, bound_trace=bounds)), plan=plan)

    @property
    def schedules(self) -> list[Schedule]:
        rounds = [] if self.objective is None else self.plan.rounds
        return [schedule for result in rounds for schedule in result.schedules]

    def summary(self) -> dict[str, Any]:
        """Its `selected` is the mean over the rounds."""
        sizes = list(map(len, self.schedules))
        return super().summary() | {"selected": math.fsum(sizes) / len(sizes) if sizes else None}

    def table(self) -> Table:
        return replace(self.plan, method=self.method, reason=self.reason).table()

    def to_dict(self) -> dict[str, Any]:
        return self.plan.to_dict() | self.summary()


def checked(solvable: Solvable, name: str, schedules: Sequence[Schedule]) -> Result:
    """With the checker's figures. Raises InvalidScheduleError if a rule is broken."""
    if isinstance(solvable, Instance):
        return checked_result(solvable, name, *schedules)
    objective = check_run(solvable, schedules).objective
    pairs = zip(solvable.rounds, schedules, strict=True)
    rounds = [checked_result(instance, name, schedule) for instance, schedule in pairs]
    return PlanResult.of(Plan(solvable, name, Status.FEASIBLE, rounds, objective=objective))


def solve_exactly(solvable: Solvable, time_limit: float) -> Result:
    if isinstance(solvable, Instance):
        return solve(solvable, time_limit=time_limit)
    prepare(METHODS["exact"], solvable.rounds[0])
    return PlanResult.of(plan_run(solvable, METHODS["exact"], Options(time_limit)))
