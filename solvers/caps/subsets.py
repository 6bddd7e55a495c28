"""The search over subsets, which proves the optimum under caps and with whole batches.

At a fixed time, one pass over the subsets finds the least loss. This file splits the range of
times, and keeps for each part only the subsets that may still beat the best schedule.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from wflopt.core import Instance, Rows
from wflopt.core.arrays import Flags
from wflopt.core.objective import columns_of, objective_of
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.rounding import finished_by
from wflopt.solvers.caps import subset_kernels
from wflopt.solvers.caps.states import count_states, list_states
from wflopt.solvers.caps.subset_kernels import Part, Pass, Table
from wflopt.solvers.caps.times import all_times, loss_of, score_limit

MOST_DEVICES = 24
"""Up to this size, any fleet has few enough states. A larger one may have too many."""
_MOST_STATES = 30_000_000
"""A pass over so many takes seconds."""
_BITS = 63
"""A state has one for each device."""
_BYTES_PER_STATE = 48
"""Two tables, the list of states, and the copies made while it is shortened."""
_SECONDS_PER_STEP = 5e-9
"""A pass takes a step for each state and device."""
_LEAST_PASSES, _USUAL_PASSES = 2, 20
"""Above MOST_DEVICES the search starts only with time for a usual proof, counted in whole passes,
since a bound would make better use of less."""
STATES_AT_ONCE = 1 << 16
"""A hundredth of a second of work, after which the limits are read."""
_NARROWEST = 1e-14
"""A range of times this narrow, relatively, has too few floats in it to split."""


def seconds_for_a_pass(instance: Instance, options: Options) -> float | None:
    """None if the search has too many states for its limits."""
    size = len(instance.fleet)
    if size > _BITS:
        return None
    states = count_states(instance)
    if states > min(_MOST_STATES, options.memory_limit * 1e6 / _BYTES_PER_STATE):
        return None
    seconds = _SECONDS_PER_STEP * states * size
    has_one_time = instance.goal.deadline is not None  # One pass then proves the optimum.
    passes = _LEAST_PASSES if size <= MOST_DEVICES or has_one_time else _USUAL_PASSES
    return seconds if options.can_afford(passes * seconds) else None


def search_subsets(best: Incumbent, bound: float, options: Options) -> Outcome:
    """Improves `best`, which must hold a schedule, to the optimum. `bound` is one known so far."""
    search, stopped = _Search(best, options), None
    try:
        search.run()
    except LimitReachedError as limit:
        stopped = str(limit)
    bound, stats = max(bound, search.bound), {"passes": search.passes, "states": search.visited}
    return Outcome(best.schedule, controllable_bound=bound, stopped=stopped, stats=stats)


@dataclass(order=True)
class _Range:
    """Schedules with a time from `low` to `high` cost at least `bound`. Those that beat the best
    one are built from `states` alone."""

    bound: float
    low: float
    high: float
    states: Rows = field(compare=False)


class _Search:
    def __init__(self, best: Incumbent, options: Options) -> None:
        self.best, self.instance, self.options = best, best.instance, options
        self.devices, self.objective = columns_of(best.instance), objective_of(best.instance)
        self.ranges: list[_Range] = []
        """A heap. The range being worked on stays in it, so that `bound` is always true."""
        self.unsplit_bound = math.inf
        """The least bound of a range that was too narrow to split."""
        self.orders_offered: set[bytes] = set()
        self.passes = self.visited = 0

    @property
    def cutoff(self) -> float:
        return min(self.best.cutoff, self.unsplit_bound)

    @property
    def bound(self) -> float:
        return min(self.cutoff, self.ranges[0].bound) if self.ranges else self.cutoff

    def run(self) -> None:
        low, high = all_times(self.instance, self.cutoff)
        self.ranges.append(_Range(-math.inf, low, high, list_states(self.instance)))
        while self.ranges and self.ranges[0].bound < self.cutoff:
            parts = self._split(self.ranges[0])
            heapq.heappop(self.ranges)
            for part in parts:
                heapq.heappush(self.ranges, part)

    def _split(self, whole: _Range) -> list[_Range]:
        """The parts of a range that may still hold a better schedule."""
        low, high, states = whole.low, whole.high, whole.states
        time_weight = self.instance.time_weight
        if high < low:
            return []
        # No time in the range has less loss than its last, or costs less than its first.
        at_the_end = Pass(high, self._limit(low), False, low, high)
        table, score, state = self._forward(at_the_end, states)
        if score < at_the_end.limit:
            order = subset_kernels.best_order(
                self.devices, self.objective, at_the_end, table, state
            )
            self._offer(order, high)
        loss = loss_of(self.instance, score)
        if loss + time_weight * low >= self.cutoff:
            return []
        if high - low <= _NARROWEST * high:
            self.unsplit_bound = loss + time_weight * low
            return []
        states = states[self._backward(at_the_end._replace(limit=self._limit(low)), table)]
        high = min(high, (self.cutoff - loss) / time_weight)
        if self.instance.goal.total_batch is None and len(states) > 0:
            states = self._kept_by_tangents(low, high, states)
        if len(states) == 0:
            return []
        middle = (low + high) / 2
        return [
            _Range(loss + time_weight * start, start, end, states)
            for start, end in ((low, middle), (middle, high))
        ]

    def _kept_by_tangents(self, low: float, high: float, states: Rows) -> Rows:
        """With tangents for its terms, a schedule's cost is linear in the time. So if it beats the
        cutoff anywhere in the range, it does at one of the two ends."""
        alive = np.zeros(len(states), np.bool_)
        for time in (low, high):
            at_one_end = Pass(time, self._tangent_limit(time, (low + high) / 2), True, low, high)
            table, score, _ = self._forward(at_one_end, states)
            if score < at_one_end.limit:
                alive |= self._backward(at_one_end, table)
        return states[alive]

    def _limit(self, time: float) -> float:
        return score_limit(self.instance, self.cutoff, time)

    def _tangent_limit(self, time: float, middle: float) -> float:
        """A limit on the score that is linear in the time. The total batch that is needed is
        convex in it, so its tangent at the middle asks for less."""
        instance = self.instance
        if not instance.pooled:
            return self._limit(time)
        most_loss = self.cutoff - instance.time_weight * middle
        if most_loss <= 0:  # Only by rounding, in a range that is about to close.
            return 0.0
        return self._limit(middle) * (1 + instance.time_weight * (time - middle) / most_loss)

    def _forward(self, this: Pass, states: Rows) -> tuple[Table, float, int]:
        """The least sums, the least score, and its state."""
        self.passes += 1
        self.visited += len(states)
        table = Table(states, np.full(len(states) + 1, math.inf), np.zeros(_BITS, np.int64))
        score, state = min(
            subset_kernels.forward(self.devices, self.objective, this, table, part)
            for part in self._parts(table, rising=True)
        )
        return table, score, state

    def _backward(self, this: Pass, table: Table) -> Flags:
        """Which states are part of a schedule below the limit."""
        room = np.full(len(table.least), -math.inf)
        for part in self._parts(table, rising=False):
            subset_kernels.backward(self.devices, self.objective, this, table, part, room)
        return (table.least < room)[:-1]

    def _parts(self, table: Table, *, rising: bool) -> Iterator[Part]:
        """The parts of a table, with a look at the limits before each."""
        lists = {id(one.states): one.states.nbytes for one in self.ranges}
        size = len(table.states)
        begins = range(0, size, STATES_AT_ONCE)
        for begin in begins if rising else reversed(begins):
            self.options.raise_at_limit(2 * table.least.nbytes + sum(lists.values()))
            yield begin, min(begin + STATES_AT_ONCE, size)

    def _offer(self, order: Rows, time: float) -> None:
        instance = self.instance
        if order.tobytes() not in self.orders_offered:
            self.orders_offered.add(order.tobytes())
            self.best.offer(order)
        # Under weights, an order alone gets good whole batches, but not always these.
        if instance.integer and instance.goal.total_batch is None:
            uploads = instance.fleet.upload_time[order].sum() if instance.selects else 0.0
            self.best.offer(finished_by(instance, order, time - uploads))
