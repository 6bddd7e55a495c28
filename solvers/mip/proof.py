"""Running a mixed-integer model until its bound meets a schedule that the checker accepts."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from wflopt.core import Instance, Schedule
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.formulations.data.encoding import Values, read_order, read_schedule
from wflopt.formulations.data.scaling import REFERENCE_COST, ReferenceSchedule, Scaled
from wflopt.solvers.base.answers import NO_SCHEDULE_EXISTS, Outcome
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.nudging import nudged
from wflopt.solvers.batches.step import price_order
from wflopt.solvers.mip.credit import credit
from wflopt.solvers.mip.process import model_lock

SOLVER_GAP = 2e-7
"""The relative gap that a solver is asked for, well inside what `optimal` needs."""
EDITS_CANNOT_BE_MET = "no schedule meets the added constraints"
"""It is proved of an edited model, and says nothing of the instance."""
_TARGET_GAP = 0.8 * PROOF_TOLERANCE
_BOUND_MARGIN = 2e-8 * REFERENCE_COST  # A solver's bound holds only to its own tolerances.
_MOST_SOLVES = 200
"""A proof takes a handful. A model that needs more is at the limit of the solver's precision."""
_MUCH_CHEAPER = 4.0
"""A schedule so many times cheaper than the reference shows the model's units to be too coarse."""


@dataclass(frozen=True)
class Attempt:
    """What one call of a solver returned, in the model's units."""

    values: Values | None
    bound: float
    """Infinite if the model is infeasible, and minus infinity if nothing is known."""
    stopped: bool
    nodes: int = 0
    failure: str | None = None
    """How the solver ended, if neither with a proof nor at the time limit. It then has no bound."""


class Driver(Protocol):
    """One tool's way of solving a built model."""

    data: Scaled
    stats: dict[str, Any]

    def on_solution(self, hear: Callable[[Values], object]) -> None:
        """Call this with each better solution as the solver finds it, if the solver can."""

    def relax(self, options: Options) -> float:
        """Prepare the first solve. Returns a lower bound."""

    def solve(self, options: Options, best: Incumbent, gap: float) -> Attempt: ...

    def tighten(self, schedule: Schedule | None) -> bool:
        """Make the model more exact at its last solution and at this schedule, if possible."""

    def exclude(self, values: Values) -> bool:
        """Forbid this value of the binaries. Returns False if it was the only one."""


def prove(driver: Driver, options: Options, *, edited: bool = False) -> Outcome:
    """Solve, check the solver's schedule, tighten the model, and repeat until the bounds meet.
    It ends early, with no bound, at a schedule for which `needs_new_units` holds.

    In a model that a user may have `edited`, neither the reference schedule nor the best batches
    for an order need be feasible, so only the model's own solutions count.
    """
    with model_lock(options):
        proof = _Proof(driver, options, edited)
        proof.close_gap()
        return proof.outcome()


def why_none_exists(instance: Instance) -> str:
    """Without constraints, only a deadline can be at fault."""
    if instance.constraints:
        return NO_SCHEDULE_EXISTS
    return "no schedule has time for whole batches before the deadline"


def needs_new_units(data: Scaled, better: ReferenceSchedule) -> bool:
    """Under constraints or with whole batches, the reference may be infeasible or poor, and the
    model's bounds with it."""
    instance = data.instance
    if not (instance.constraints or instance.integer):
        return False
    much_cheaper = _MUCH_CHEAPER * better.cost_size(instance) < data.reference.cost_size(instance)
    return much_cheaper or not data.reference.feasible


class _Proof:
    def __init__(self, driver: Driver, options: Options, edited: bool) -> None:
        self.driver, self.data, self.options, self.edited = driver, driver.data, options, edited
        self.best = Incumbent(self.data.instance, report=options.report)
        self.bound, self.nodes, self.stopped = -math.inf, 0, False
        self.failure: str | None = None
        self.least_excluded = math.inf
        """A bound on the cost of the orders that the model has been forbidden."""
        self.history: list[tuple[float | None, float | None]] = []
        if not edited:
            self.best.offer(self.data.reference.schedule)
            driver.on_solution(self._hear)
        self.start = self.best.value

    def close_gap(self) -> None:
        driver, options, best = self.driver, self.options, self.best
        self.bound = self._in_users_units(driver.relax(options))
        seen: set[bytes] = set()
        while not options.out_of_time:
            size = abs(best.value) / self.data.cost_unit if best.schedule else REFERENCE_COST
            attempt = driver.solve(options, best, SOLVER_GAP * size)
            self.nodes, self.stopped = self.nodes + attempt.nodes, attempt.stopped
            self.failure = attempt.failure
            schedule = None if attempt.values is None else self._offer(attempt.values)
            if self._outgrew_the_model():
                self.bound = -math.inf
                return
            of_the_rest = self._in_users_units(attempt.bound)
            self.bound = max(self.bound, min(of_the_rest, self.least_excluded))
            self.history.append((_finite(self.bound), _finite(best.value)))
            if attempt.values is None or attempt.stopped or attempt.failure or self._is_over():
                return

            order = read_order(self.data, attempt.values)
            choice = order.tobytes()
            if self.data.instance.integer and schedule is not None:
                choice += schedule.batch.tobytes()
            worth_another_look = self.edited or (schedule is not None and choice not in seen)
            seen.add(choice)
            if driver.tighten(schedule) and worth_another_look:
                continue
            if options.out_of_time:  # The tightening was cut short, so its failure says nothing.
                break
            if self.edited or not self._exclude(attempt.values):
                return
        self.stopped = True

    def outcome(self) -> Outcome:
        data, schedule, bound = self.data, self.best.schedule, self.bound
        if bound == math.inf and schedule is not None:
            raise RuntimeError(
                "the solver calls the model infeasible, but a checked schedule exists"
            )
        stats: dict[str, Any] = dict(self.driver.stats, nodes=self.nodes)
        stats |= {"solves": len(self.history), "history": self.history}
        stats |= credit(data, self.start, self.best.value, bound)
        if "root_bound" in stats:
            stats["root_bound"] = _finite(stats["root_bound"] * data.cost_unit)
        if self.stopped:
            bound = max(bound, quick_bound(data.instance))
            why = OUT_OF_TIME if schedule else f"{OUT_OF_TIME}, before any schedule was found"
            return Outcome(schedule, controllable_bound=_finite(bound), stopped=why, stats=stats)
        reason = None
        if bound == math.inf:
            reason = EDITS_CANNOT_BE_MET if self.edited else why_none_exists(data.instance)
        elif self.failure:
            reason = f"{self.failure}, so a schedule may exist"
        elif schedule is None:
            reason = "none was found within the solver's precision, but one may exist"
        infeasible = bound == math.inf and not self.edited
        return Outcome(
            schedule,
            controllable_bound=_finite(bound),
            reason=reason,
            stats=stats,
            infeasible=infeasible,
        )

    def _hear(self, values: Values) -> None:
        if self.data.instance.integer:
            self._offer_whole(values)
        else:
            self._offer_order(values)

    def _offer_order(self, values: Values) -> Schedule | None:
        return self.best.offer(read_order(self.data, values), self.options.seconds_left)

    def _offer_whole(self, values: Values) -> Schedule | None:
        """The model's own batches come first: rounding may miss them, and under constraints it
        takes integer programs of its own."""
        instance = self.data.instance
        own = self.best.offer(nudged(instance, read_schedule(self.data, values)))
        if self.edited or (own is not None and instance.constraints):
            return own
        rounded = self._offer_order(values)
        return own or rounded

    def _offer(self, values: Values) -> Schedule | None:
        """The schedule that the solver's solution stands for, if that is feasible."""
        data = self.data
        if data.instance.integer:
            return self._offer_whole(values)
        if not self.edited and (schedule := self._offer_order(values)):
            return schedule
        if self.edited or data.instance.constraints:
            return self.best.offer(nudged(data.instance, read_schedule(data, values)))
        return None

    def _exclude(self, values: Values) -> bool:
        """Only the solver's tolerances make this solution look feasible, or cheaper than it is. So
        its order gets a bound of its own, and leaves the model. Returns whether to solve again."""
        order = read_order(self.data, values)
        priced = price_order(self.data.instance, order, self.options.seconds_left)
        self.best.offer(priced.schedule)
        self.least_excluded = min(self.least_excluded, priced.bound)
        if self.driver.exclude(values):
            return self.least_excluded > self.bound
        self.bound = max(self.bound, self.least_excluded)  # It was the only order.
        return False

    def _outgrew_the_model(self) -> bool:
        best = self.best
        if self.edited or best.schedule is None:
            return False
        return needs_new_units(
            self.data, ReferenceSchedule(best.schedule, best.value, best.round_time)
        )

    def _is_over(self) -> bool:
        value = self.best.value
        closed = value < math.inf and value - self.bound <= _TARGET_GAP * abs(value)
        return closed or len(self.history) == _MOST_SOLVES

    def _in_users_units(self, bound: float) -> float:
        return (bound - _BOUND_MARGIN) * self.data.cost_unit


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
