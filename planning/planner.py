"""Running one method on one whole run, and judging its plan."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from wflopt.core import Status, WholeRun
from wflopt.core.errors import BrokenConstraintError, ContradictionError
from wflopt.core.pauses import paused
from wflopt.core.progress import stage
from wflopt.core.result import refutes
from wflopt.planning.plan import Plan, check_plan
from wflopt.planning.rounds import solve_rounds
from wflopt.planning.totals import whole_run
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.methods.registry import OFFLINE
from wflopt.solvers.run.solving import checked_result

if TYPE_CHECKING:
    from wflopt.planning.offline.columns import BestPlan

_LARGE_RUN = 3000
"""Devices in all its distinct rounds."""


def plan_run(run: WholeRun, method: Method, options: Options) -> Plan:
    with stage(lambda: f"{method.name}, {options.time_used()}"):
        return _judged(replace(_planned(run, method, options), seconds=options.elapsed))


def _planned(run: WholeRun, method: Method, options: Options) -> Plan:
    """Our own searches see all rounds at once. Any other method gets them one by one."""
    if run.limits and OFFLINE in method.tags and not _one_price_will_do(run):
        with paused():  # HiGHS is slow to import.
            from wflopt.planning.offline.search import plan_ahead

        made = _as_plan(plan_ahead(run, method, options), method)
    elif run.time_budget is not None:
        with paused():
            from wflopt.planning.one_price import plan_at_one_price

        made = _as_plan(plan_at_one_price(run, method, options), method)
    else:
        rounds = solve_rounds(run, method, options)
        whole = whole_run(rounds)
        made = Plan(run, method.name, whole.status, rounds, reason=whole.reason)
        made = replace(made, objective=whole.objective, lower_bound=whole.lower_bound)
        infeasible = whole.status == Status.NO_SCHEDULE and any(one.infeasible for one in rounds)
        made = replace(made, broken_constraint=whole.broken_constraint, infeasible=infeasible)
    return made


def _one_price_will_do(run: WholeRun) -> bool:
    """Under a time budget alone, a large run gains next to nothing from mixing its rounds'
    schedules, and the searches for the paper's own problems are far quicker."""
    if run.time_budget is None or len(run.limits) > 1:
        return False
    is_plain = not any(one.constraints or one.costs for one in run.by_fleet.values())
    return is_plain and sum(len(one.fleet) for one in set(run.rounds)) > _LARGE_RUN


def _judged(made: Plan) -> Plan:
    """Each round has passed the checker, so that leaves the rules for the whole run."""
    if not made.run.limits or made.objective is None:
        return made
    try:
        figures = check_plan(made)
    except BrokenConstraintError as error:
        made = replace(made, status=Status.INVALID, reason=str(error), objective=None)
        return replace(made, broken_constraint=error.constraint)
    return replace(made, objective=figures.objective, sums=figures.sums)


def _as_plan(best: "BestPlan", method: Method) -> Plan:
    run, name = best.run, method.name
    if refutes(best.value, best.bound) or (best.schedules and best.bound == math.inf):
        raise ContradictionError(
            f"a plan costs {best.value:.10g}, below the bound {best.bound:.10g}"
        )
    bound = min(best.bound, best.value) if math.isfinite(best.bound) else None
    if best.schedules is None:
        made = replace(_without_a_plan(best, name), lower_bound=bound)
        is_proved = best.is_settled and method.built_in and made.status == Status.NO_SCHEDULE
        return replace(made, infeasible=is_proved)

    claims = {fleet: method.outside_claim(one) for fleet, one in run.by_fleet.items()}
    rounds = [
        replace(checked_result(instance, name, schedule), outside_claim=claims[instance.fleet])
        for instance, schedule in zip(run.rounds, best.schedules, strict=True)
    ]
    made = Plan(run, name, Status.OPTIMAL, rounds, objective=best.value, lower_bound=bound)
    if best.is_settled:
        return made
    if best.stopped:
        return replace(made, status=Status.TIME_LIMIT, reason=OUT_OF_TIME)
    return replace(made, status=Status.FEASIBLE, reason="not proved optimal")


def _without_a_plan(best: "BestPlan", name: str) -> Plan:
    made = Plan(best.run, name, Status.NO_SCHEDULE, [])
    if best.conflict is None and (failure := best.failure) is not None:
        made = replace(made, status=failure.status, broken_constraint=failure.broken_constraint)
        return replace(made, reason=failure.reason)
    if best.is_settled:
        return replace(made, reason=best.conflict or "no plan meets the rules")
    if best.stopped:
        return replace(made, status=Status.TIME_LIMIT, reason=OUT_OF_TIME)
    return replace(made, reason="no plan was found that meets the rules, but one may exist")
