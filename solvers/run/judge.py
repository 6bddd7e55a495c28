"""From what a method says to a result: the one place that sets a status."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from wflopt.core import Instance, InvalidScheduleError, Result, Schedule, Status
from wflopt.core.checker import Figures, check
from wflopt.core.errors import BrokenConstraintError, describe_crash
from wflopt.core.result import best_so_far, proves
from wflopt.core.schedule import as_rows
from wflopt.core.tolerances import PROOF_TOLERANCE, SHORT_ROUNDING
from wflopt.solvers.base.answers import Model, Outcome
from wflopt.solvers.base.options import LATE, OUT_OF_TIME, Options, last_moment
from wflopt.solvers.batches.step import NoTimeForBatchesError, UndecidedError, best_schedule
from wflopt.solvers.run.calling import NotLoadedError
from wflopt.solvers.run.traces import RisingBound


class Judge:
    """Hears a method's replies one by one, and keeps the best schedule that the checker accepts."""

    def __init__(self, instance: Instance, name: str, options: Options, users_own: bool) -> None:
        self.instance, self.name, self.options, self.users_own = instance, name, options, users_own
        self.our_search = not users_own
        self.late = False
        """Whether the schedule came after the limit. It is then kept for want of another."""
        self.schedule: Schedule | None = None
        self.cost: Figures | None = None
        self.trace: list[list[float]] = []
        self.bound: float | None = None
        """On the controllable part."""
        self.rises = RisingBound()
        self.stats: dict[str, Any] = {}
        self.seconds = self.build_seconds = 0.0
        self.stopped: str | None = None
        self.why_none: str | None = None
        self.infeasible = False
        self.rejection: InvalidScheduleError | None = None
        self.crash: str | None = None
        self.error_type: str | None = None

    def hear(self, reply: Any) -> bool:
        """Take anything that a method may return. Returns whether it was the best so far."""
        if isinstance(reply, Model):
            from wflopt.solvers.mip.user_model import solve_users_model

            reply, self.our_search = solve_users_model(reply, self.instance, self.options), True
        outcome = reply if isinstance(reply, Outcome) else Outcome(reply)
        self._take_bound(outcome)
        self.stats |= _as_json(outcome.stats) if self.users_own else outcome.stats
        self.stopped, self.why_none = outcome.stopped, outcome.reason
        self.infeasible = outcome.infeasible and not self.users_own
        self.build_seconds += outcome.build_seconds
        self.seconds = self.options.elapsed
        try:
            return self._offer(outcome.answer)
        except InvalidScheduleError as error:
            self.rejection = self.rejection or error
            return False

    def hear_progress(self, answer: Any) -> None:
        """Take an answer that one of our searches has found on its way."""
        try:
            self._offer(answer)
        except InvalidScheduleError:
            return  # It was for a looser instance.

    def hear_bound(self, bound: float) -> None:
        """Take a bound that a search has proved on its way. It sets no status."""
        self.rises.hear(self.options.elapsed, bound)

    def hear_crash(self, error: BaseException) -> None:
        self.crash, self.seconds = describe_crash(error), self.options.elapsed
        self.error_type = type(error).__name__
        if isinstance(error, NotLoadedError):
            self.crash = str(error)

    def progress(self) -> str:
        text = f"{self.name}, {self.options.time_used()}"
        if self.cost is None:
            return text
        bound = self._on_the_objective(self.rises.points[-1][1]) if self.rises.points else None
        return f"{text}, {best_so_far(self.cost.objective, bound)}"

    def _take_bound(self, outcome: Outcome) -> None:
        bound = outcome.controllable_bound
        if outcome.bound is not None:
            if not isinstance(outcome.bound, Real) or math.isnan(outcome.bound):
                raise TypeError(f"an Outcome's bound must be a number, not {outcome.bound!r:.60}")
            bound = float(outcome.bound) - self.instance.fixed_cost
        if bound is not None and bound > -math.inf:
            self.bound = bound if self.bound is None else max(self.bound, bound)
            self.hear_bound(bound)

    def _offer(self, answer: Any) -> bool:
        if answer is None or answer is self.schedule:
            return False
        whole = self.options.plan or self.options
        if isinstance(answer, Schedule):
            # A user's code may go on to write to its arrays.
            schedule = Schedule(**vars(answer)) if self.users_own else answer
        elif len(order := as_rows(answer)):
            schedule = best_schedule(self.instance, order, whole.seconds_left)
        else:
            return False
        self.seconds = self.options.elapsed  # Finding the batches is timed, and the check is not.
        late = whole.elapsed > last_moment(whole.time_limit, our_search=self.our_search)
        cost = check(self.instance, schedule)
        if self.cost is not None and cost.controllable >= self.cost.controllable:
            return False
        if late and self.cost is not None and not self.late:
            self.stopped = OUT_OF_TIME  # What was found in time stands.
            return False
        self.schedule, self.cost, self.late = schedule, cost, late
        self.trace.append([self.seconds, cost.objective])
        return True

    def result(self) -> Result:
        bound, false_bound = self._credible_bound()
        status, reason = self._verdict(bound, false_bound)
        figures: dict[str, Any] = {} if self.cost is None else dict(vars(self.cost))
        if bound is not None:
            figures["lower_bound"] = self._on_the_objective(bound)
            figures["bound_trace"] = self._bound_trace(bound)
        if status == Status.INVALID and isinstance(self.rejection, BrokenConstraintError):
            figures["broken_constraint"] = self.rejection.constraint
        return Result(
            self.instance,
            self.name,
            status,
            reason=reason,
            schedule=self.schedule,
            controllable_bound=bound,
            users_bound=self.users_own and bound is not None,
            infeasible=self.infeasible and status == Status.NO_SCHEDULE,
            late=self.late and status == Status.TIME_LIMIT,
            bound_dropped=false_bound is not None and status == Status.FEASIBLE,
            error_type=self.error_type,
            build_seconds=self.build_seconds,
            solve_seconds=self.seconds - self.build_seconds,
            stats=dict(self.stats),
            trace=list(self.trace),
            **figures,
        )

    def _on_the_objective(self, bound: float) -> float:
        if self.cost is None:
            return bound + self.instance.fixed_cost
        return self.cost.objective - (self.cost.controllable - bound)

    def _bound_trace(self, final: float) -> list[list[float]]:
        trace: list[list[float]] = []
        for seconds, controllable in self.rises.up_to(final, self.seconds):
            bound = self._on_the_objective(controllable)
            if not trace or bound > trace[-1][1]:  # A large fixed cost can hide a small rise.
                trace.append([min(seconds, self.seconds), bound])
        return trace

    def _credible_bound(self) -> tuple[float | None, str | None]:
        """The bound; or, if the method's own schedule shows it to be false, the words for that."""
        if self.bound is None or self.cost is None or self.schedule is None:
            return (self.bound if self.bound != math.inf else None), None
        instance, cost = self.instance, self.cost
        # A negative drift can cancel the other terms, but not their rounding errors.
        drift = instance.drifts[self.schedule.order]
        largest_term = max(abs(cost.objective), float(np.abs(drift).max()))
        slack = PROOF_TOLERANCE * abs(cost.controllable)
        if instance.selects or self.users_own:  # Otherwise the bound never held the fixed cost.
            slack += SHORT_ROUNDING * largest_term
        if self.bound > cost.controllable + slack:
            claimed, found = self.bound + instance.fixed_cost, cost.objective
            return None, f"its bound {claimed:.10g} is above its own schedule's {found:.10g}"
        return min(self.bound, cost.controllable), None

    def _verdict(self, bound: float | None, false_bound: str | None) -> tuple[Status, str | None]:
        if self.crash:
            return Status.ERROR, self.crash
        if false_bound and not self.users_own:
            return Status.ERROR, false_bound
        if self.late:
            return Status.TIME_LIMIT, LATE
        if false_bound:
            return Status.FEASIBLE, false_bound  # A user's schedule still has its gap.
        if self.cost is None and isinstance(self.rejection, UndecidedError):
            had_no_time = isinstance(self.rejection, NoTimeForBatchesError)
            return Status.TIME_LIMIT if had_no_time else Status.NO_SCHEDULE, str(self.rejection)
        if self.cost is None and self.rejection is not None:
            return Status.INVALID, str(self.rejection)
        if self.stopped or self.options.clock.cut_short:
            return Status.TIME_LIMIT, self.stopped or OUT_OF_TIME
        if self.cost is None:
            return Status.NO_SCHEDULE, self.why_none or "no schedule was found"
        if bound is None:
            return Status.FEASIBLE, None
        if proves(bound, self.cost.controllable):
            return Status.OPTIMAL, None
        return Status.FEASIBLE, "the bound does not prove it optimal"


def _as_json(value: Any) -> Any:
    """A user's statistics, as values that a results file can hold."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _as_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(entry) for entry in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
