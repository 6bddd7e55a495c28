"""The best schedule that a search has found so far, by the checker's measure."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from wflopt.core import Instance, InvalidScheduleError, Rows, Schedule
from wflopt.core.checker import check
from wflopt.core.schedule import as_rows
from wflopt.core.tolerances import SEARCH_PRECISION
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.step import NoTimeForBatchesError, best_schedule


@dataclass
class Incumbent:
    instance: Instance
    schedule: Schedule | None = None
    value: float = math.inf
    """The controllable part of the objective."""
    round_time: float = math.inf
    report: Callable[[Schedule], None] = lambda schedule: None
    """Told of each better schedule."""
    lacked_time: bool = False
    """An order was offered whose batches there was no time to find."""

    def offer(
        self, answer: ArrayLike | Schedule | None, seconds: float = math.inf
    ) -> Schedule | None:
        """Keep a schedule, or an order with the best batches found in so many seconds, if it is the
        best yet. Returns the schedule if it is feasible."""
        if answer is None:
            return None
        try:
            if not isinstance(answer, Schedule):
                answer = best_schedule(self.instance, as_rows(answer), seconds)
            cost = check(self.instance, answer)
        except InvalidScheduleError as error:
            self.lacked_time |= isinstance(error, NoTimeForBatchesError)
            return None
        if cost.controllable < self.value:
            self.schedule, self.value, self.round_time = answer, cost.controllable, cost.round_time
            self.report(answer)
        return answer

    @property
    def cutoff(self) -> float:
        """To an exact search, a schedule is of interest only if it may cost less than this."""
        return self.value - SEARCH_PRECISION * abs(self.value) if self.schedule else math.inf

    @property
    def order(self) -> Rows:
        assert self.schedule is not None, "no feasible schedule has been offered"
        return self.schedule.order


def best_of(instance: Instance, orders: Iterable[Rows], options: Options) -> Incumbent:
    best = Incumbent(instance, report=options.report)
    for order in orders:
        best.offer(order)
    return best
