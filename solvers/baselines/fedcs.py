"""The baseline `fedcs`: Nishio and Yonetani's client selection, their Algorithm 3."""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from wflopt.core import Floats, Instance, Rows, Schedule
from wflopt.core.checker import accepts
from wflopt.core.compiled import compiled
from wflopt.core.fleet import SMALLEST
from wflopt.core.objective import columns_of, cost, objective_of, term
from wflopt.core.tolerances import RULE_TOLERANCE
from wflopt.formulations.data.constraints import moves_batches
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import Options
from wflopt.solvers.baselines.admission import Admission, admission
from wflopt.solvers.baselines.equal_batches import with_best_common_batch
from wflopt.solvers.baselines.fedcs_batch import better_batches
from wflopt.solvers.baselines.prefixes import costs_of_sets, meeting_all_rules

_MOST_SWEPT = 64
"""Up to so many devices, every batch size is covered. The work for that grows as n^4."""
_MOST_SWEPT_IN_A_VARIANT = 200
"""Constraints and costs make the objective jump in the batch size, so a grid misses more."""
_FIRST_GRID, _FINER_GRID = 32, 6
_REFINEMENTS = 2
_RANGE = 1e3
"""How much further the batches tried reach where no formula says where to stop."""
_MARGIN = 3.0
"""The batch also decides who is added, so the best may lie beyond that of any fixed set."""


class _Choice(NamedTuple):
    cost: float
    batch: float
    order: Rows


def fedcs(
    instance: Instance,
    rng: Generator,
    options: Options,
    batch: float | None = None,
    deadline: float | None = None,
) -> Outcome:
    """Keep adding the device that lengthens the round least, while it ends by the `deadline`.

    Each computes `batch` samples, or its cap. All admitted devices are candidates, and sending the
    model takes no time. A parameter that is not given takes the value with the least objective.
    """
    if instance.integer and batch is not None and batch != math.floor(batch):
        return Outcome(None, reason=f"batch is {batch:g}, but batches must be whole")
    search = _Search(admission(instance), deadline, options)
    is_variant = instance.constraints or instance.costs
    if batch is not None:
        search.try_batch(batch)
    elif len(search.candidates) <= (_MOST_SWEPT_IN_A_VARIANT if is_variant else _MOST_SWEPT):
        search.try_every_batch()
    else:
        search.try_many_batches()
    if (best := search.best) is None:
        cause = "no devices that it adds in time meet the goal and the constraints"
        return Outcome(None, reason=cause)
    schedule = Schedule.earliest(instance.fleet, best.order, search.batches(best.batch)[best.order])
    used = deadline or float(schedule.ends(instance.fleet)[-1])
    return Outcome(schedule, stats={"batch": best.batch, "deadline": used})


class _Search:
    """The order of adding does not depend on the deadline, which only says where to stop. So one
    pass for a batch prices every deadline."""

    def __init__(self, allowed: Admission, deadline: float | None, options: Options) -> None:
        instance, self.candidates = allowed.instance, np.flatnonzero(allowed.admitted)
        self.instance, self.deadline, self.options = instance, deadline, options
        self.devices = columns_of(instance)
        self.cap = self.devices.cap
        self.latest = min(deadline or math.inf, instance.goal.deadline or math.inf)
        self.least_drift = instance.least_drift
        self.asks_the_checker = instance.integer and instance.goal.deadline is not None
        """Only the checker can say whether a whole sample that all but fits a deadline does."""
        self.best: _Choice | None = None
        self.tried: set[float] = set()

    def batches(self, batch: float) -> Floats:
        return np.minimum(batch, self.cap)

    def try_every_batch(self) -> None:
        low, high = self._batch_range()
        self._try_all(np.array([math.sqrt(low * high)]))  # In case the time runs out.
        low, high = 1.0 if self.instance.integer else low / _RANGE**2, high * _RANGE**2
        instance, options = self.instance, self.options
        for batch in better_batches(instance, self.candidates, self.deadline, low, high, options):
            self.try_batch(batch)
            if self.asks_the_checker and batch > 1:  # It may have refused the last sample.
                self.try_batch(batch - 1)

    def try_many_batches(self) -> None:
        """A geometric grid, finer ones around its best, and the best batch for the best order."""
        grid = np.geomspace(*self._batch_range(), _FIRST_GRID)
        step = grid[1] / grid[0]
        self._try_all(grid)
        for _ in range(_REFINEMENTS):
            if self.best is not None:
                grid = self.best.batch * step ** np.linspace(-1, 1, _FINER_GRID + 2)
                step = grid[1] / grid[0]
                self._try_all(grid[1:-1])
        if self.best and (schedule := with_best_common_batch(self.instance, self.best.order)):
            self._try_all(schedule.batch[:1])

    def try_batch(self, batch: float) -> None:
        fleet, batches = self.instance.fleet, self.batches(float(batch))
        latest = self._longest_useful_round() * (1 + RULE_TOLERANCE)
        ready_at, rows = batches / fleet.rate, self.candidates
        added, round_time = greedy_uploads(ready_at[rows], fleet.upload_time[rows], latest)
        order = rows[added]
        feasible = np.flatnonzero(
            meeting_all_rules(self.instance, order, batches[order], round_time)
        )
        if len(feasible) == 0:
            return
        costs = self._prefix_costs(order, batches[order], round_time)
        # Under a given deadline it takes as many as it can, which is the source's aim.
        last = feasible[-1] if self.deadline else feasible[costs[feasible].argmin()]
        if self.best is None or costs[last] < self.best.cost:
            order = order[: last + 1]
            if self._fits(order, batches[order]):
                self.best = _Choice(float(costs[last]), float(batch), order)

    def _fits(self, order: Rows, batch: Floats) -> bool:
        if not self.asks_the_checker:
            return True
        return accepts(self.instance, Schedule.earliest(self.instance.fleet, order, batch))

    def _try_all(self, grid: Floats) -> None:
        if self.instance.integer:
            grid = np.maximum(grid.round(), 1)
        for batch in grid.tolist():
            if batch not in self.tried and not (self.tried and self.options.must_stop()):
                self.tried.add(batch)
                self.try_batch(batch)

    def _longest_useful_round(self) -> float:
        time_weight = self.instance.time_weight
        if self.deadline or self.best is None or time_weight == 0:
            return self.latest
        return (self.best.cost - self.least_drift) / time_weight

    def _prefix_costs(self, order: Rows, batch: Floats, round_time: Floats) -> Floats:
        objective, weight = objective_of(self.instance), self.devices.weight[order]
        terms, drifts = term(objective, weight, batch), weight * self.devices.drift[order]
        sums = terms.cumsum(), weight.cumsum(), drifts.cumsum()
        costs = np.asarray(cost(objective, *sums, round_time))
        if self.instance.costs:
            of_samples = (self.instance.charges.batch[order] * batch).cumsum()
            costs += costs_of_sets(self.instance, order) + of_samples
        return costs

    def _batch_range(self) -> tuple[float, float]:
        """From about the best batch for everyone, to the most that one device would take."""
        instance, fleet, goal = self.instance, self.instance.fleet, self.instance.goal
        if self.latest < math.inf:
            high = max(((self.latest - fleet.upload_time) * fleet.rate).max(), SMALLEST)
            low = min(high, self.latest * fleet.rate.min()) / _RANGE
        elif goal.total_batch is not None:
            low, high = goal.total_batch / len(fleet), goal.total_batch
        else:
            balance = goal.loss_weight / goal.time_weight
            low = math.sqrt(balance * fleet.rate.min() / len(fleet))
            high = math.sqrt(balance * fleet.rate.max())
        if instance.charges_samples and goal.total_batch is None:
            low = min(low, math.sqrt(goal.loss_weight / instance.charges.batch.max()) / len(fleet))
        margin = _RANGE if moves_batches(instance) else _MARGIN
        low, high = min(low, self.cap.min()) / margin, high * margin
        high = min(high, self.cap.max())
        low = min(low, high)
        return (max(low, 1), max(high, 1)) if instance.integer else (low, high)


def greedy_uploads(ready_at: Floats, upload_time: Floats, deadline: float) -> tuple[Rows, Floats]:
    """Algorithm 3: the devices in the order of adding, and the times when their uploads end.

    The next is the device with the least `max(now, ready_at) + upload_time`. So it is the quickest
    upload among those that are ready, or the earliest end among those that still compute.
    """
    by_readiness = np.argsort(ready_at)
    by_end = np.argsort(ready_at + upload_time, kind="stable")
    order, ends = _added(ready_at, np.array(upload_time), by_readiness, by_end, deadline)
    return order, ends


@compiled
def _added(
    ready_at: Floats, upload_time: Floats, by_readiness: Rows, by_end: Rows, deadline: float
) -> tuple[Rows, Floats]:
    size = len(ready_at)
    order, ends = np.empty(size, np.int64), np.empty(size)
    waiting = [(math.inf, size)]  # A heap of the ready devices by upload time, never empty.
    now, next_ready, next_end = 0.0, 0, 0
    for count in range(size):
        while next_end < size and ready_at[by_end[next_end]] <= now:
            next_end += 1
        choice = (now + waiting[0][0], waiting[0][1])
        if next_end < size:
            computing = by_end[next_end]
            end = ready_at[computing] + upload_time[computing]
            choice = (end, computing) if (end, computing) < choice else choice
        now, device = choice
        if now > deadline:
            return order[:count], ends[:count]
        if waiting[0][1] == device:
            heapq.heappop(waiting)
        while next_ready < size and ready_at[by_readiness[next_ready]] <= now:
            other, next_ready = by_readiness[next_ready], next_ready + 1
            if other != device:
                heapq.heappush(waiting, (upload_time[other], other))
        order[count], ends[count] = device, now
    return order, ends
