"""The best schedule that a search has found so far, by the checker's measure."""

import math
from dataclasses import dataclass

from wflopt.core import Instance, InvalidScheduleError, Rows, Schedule
from wflopt.core.checker import check, check_order
from wflopt.solvers.batches import best_schedule


@dataclass
class Incumbent:
    instance: Instance
    schedule: Schedule | None = None
    value: float = math.inf
    """The controllable part of the objective."""
    round_time: float = math.inf

    def offer(self, answer: Rows | Schedule) -> Schedule | None:
        """Keep a schedule, or an order with its best batches, if it is the best yet.
        Returns the schedule if it is feasible."""
        try:
            if not isinstance(answer, Schedule):
                check_order(self.instance, answer)
                answer = best_schedule(self.instance, answer)
            cost = check(self.instance, answer)
        except InvalidScheduleError:
            return None
        if cost.controllable < self.value:
            self.schedule, self.value, self.round_time = answer, cost.controllable, cost.round_time
        return answer

    @property
    def order(self) -> Rows:
        assert self.schedule is not None, "no feasible schedule has been offered"
        return self.schedule.order
