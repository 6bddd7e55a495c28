"""Every set and every order, with the first start found by bisection.

Its bound uses none of the paper's theorems and nothing of the other exact methods, so it checks
them. Only with constraints or costs does it share a step with them, the one that prices an order.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wflopt.core import Flags, Floats, Instance, Rows, Schedule
from wflopt.core.goals import spare_seconds
from wflopt.core.tolerances import LONG_ROUNDING, WHOLE_SLACK
from wflopt.solvers.base.answers import Outcome, none_exists
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.step import price_order
from wflopt.solvers.batches.whole_orders import search_then_round

_EARLIEST_SHARE = 1e-100
"""The search for a first start goes down to this share of the latest that it can be."""
_BISECTIONS = 70
"""On a log scale, they narrow that range to the last digit."""
_NARROWEST = 1e-14
"""A range of first starts this narrow, relatively, has too few floats in it to halve."""
_ORDERS_AT_ONCE = 5000
"""Enough for NumPy to be quick, and few enough for the clock to be read often."""


def enumerate_all(instance: Instance, rng: np.random.Generator, options: Options) -> Outcome:
    if instance.integer and not (instance.simplified.constraints or instance.costs):
        return _search_whole(instance.simplified, options)
    return search_then_round(_search, instance, options)


def _search(instance: Instance, options: Options) -> Outcome:
    best, bound, tried = Incumbent(instance, report=options.report), math.inf, 0
    try:
        for orders in _all_orders(instance):
            if best.schedule is not None:
                options.raise_at_limit(0)
            values = Orders(instance, orders).values()
            tried += len(orders)
            if instance.constraints or instance.costs:
                bound = min(bound, _price_under_constraints(orders, values, best, options))
            elif values.min() < bound:
                best.offer(orders[values.argmin()])
                bound = float(values.min())
    except LimitReachedError:
        bound, stats = quick_bound(instance), {"orders": tried}
        return Outcome(best.schedule, controllable_bound=bound, stopped=OUT_OF_TIME, stats=stats)
    outcome = none_exists() if bound == math.inf else Outcome(best.schedule)
    return replace(outcome, controllable_bound=bound, stats={"orders": tried})


def _price_under_constraints(
    orders: Rows, values: Floats, best: Incumbent, options: Options
) -> float:
    """Returns a bound for these orders. Constraints and the costs of samples can only add to an
    order's value, so most need no closer look."""
    bound = math.inf
    for place in np.argsort(values):
        if values[place] >= best.value:
            return min(bound, float(values[place]))
        options.raise_at_limit(0)
        priced = price_order(best.instance, orders[place], options.seconds_left)
        best.offer(priced.schedule)
        bound = min(bound, priced.bound)
    return bound


def _search_whole(instance: Instance, options: Options) -> Outcome:
    best, tried = Incumbent(instance), 0
    try:
        for orders in _all_orders(instance):
            _WholeOrders(instance, orders).search(best, options)
            tried += len(orders)
    except LimitReachedError:
        bound, stats = quick_bound(instance), {"orders": tried}
        return Outcome(best.schedule, controllable_bound=bound, stopped=OUT_OF_TIME, stats=stats)
    return Outcome(best.schedule, controllable_bound=best.cutoff, stats={"orders": tried})


class Orders:
    """Many orders of one length, with a row for each position and a column for each order."""

    def __init__(self, instance: Instance, orders: Rows) -> None:
        fleet, columns = instance.fleet, np.ascontiguousarray(orders.T)
        self.instance, self.pooled = instance, instance.pooled
        self.rate = fleet.rate[columns]
        self.upload_time = fleet.upload_time[columns]
        self.heterogeneity = fleet.heterogeneity[columns]
        self.cap = fleet.max_batch[columns]
        weight = fleet.weight[columns]
        self.share = weight / weight.sum(axis=0)
        selected, left_out, _ = instance.charges
        self.set_charges = left_out.sum() + (selected - left_out)[columns].sum(axis=0)
        self.wait = np.vstack([np.zeros(len(orders)), self.upload_time[:-1].cumsum(axis=0)])

    def first_starts(self) -> Floats:
        """The best for each order. Negative if the uploads alone miss the deadline."""
        goal = self.instance.goal
        if goal.deadline is not None:
            uploads = map(math.fsum, self.upload_time.T.tolist())
            return np.array([spare_seconds(goal.deadline, seconds) for seconds in uploads])
        if goal.total_batch is not None:
            high: Floats = goal.total_batch / self.rate.min(axis=0)
        else:
            high = np.sqrt(goal.loss_weight / goal.time_weight / self.rate.min(axis=0))
        low = high * _EARLIEST_SHARE
        for _ in range(_BISECTIONS):
            middle = np.sqrt(low) * np.sqrt(high)
            with np.errstate(all="ignore"):
                later = self._later_is_better(middle)
            low, high = np.where(later, middle, low), np.where(later, high, middle)
        return high

    def values(self) -> Floats:
        """The least controllable cost of each order; infinite if it cannot meet the goal."""
        instance, first_start = self.instance, self.first_starts()
        batch = self._batches(np.maximum(first_start, 0))
        with np.errstate(divide="ignore"):
            variance = 1 / batch.sum(axis=0) if self.pooled else (self.share**2 / batch).sum(axis=0)
        value = instance.loss_weight * variance + instance.time_weight * first_start
        if instance.selects:
            value += instance.drift_weight * (self.share * self.heterogeneity).sum(axis=0)
            value += instance.time_weight * self.upload_time.sum(axis=0) + self.set_charges
        feasible = first_start >= 0
        if instance.goal.total_batch is not None:
            feasible &= self.cap.sum(axis=0) >= instance.goal.total_batch * (1 - LONG_ROUNDING)
        return np.where(feasible, value, np.inf)

    def _batches(self, first_start: Floats) -> Floats:
        batch: Floats = np.minimum(self.cap, self.rate * (first_start + self.wait))
        return batch

    def _later_is_better(self, first_start: Floats) -> Flags:
        instance, batch = self.instance, self._batches(first_start)
        if instance.goal.total_batch is not None:
            wanted = np.minimum(instance.goal.total_batch, self.cap.sum(axis=0))
            return np.asarray(batch.sum(axis=0) < wanted)
        # How far the variance falls with one more sample, and how fast samples come.
        per_sample = 1 / batch.sum(axis=0) ** 2 if self.pooled else (self.share / batch) ** 2
        growth = np.where(batch < self.cap, self.rate, 0.0)
        gain = instance.loss_weight * (per_sample * growth).sum(axis=0)
        return np.asarray(gain > instance.time_weight)


class _WholeOrders(Orders):
    """With whole batches, an order's loss falls in steps as its first start grows."""

    def __init__(self, instance: Instance, orders: Rows) -> None:
        super().__init__(instance.with_fractional_batches(), orders)
        self.orders = orders

    def search(self, best: Incumbent, options: Options) -> None:
        """A range of first starts costs at least its first's time and its last's loss. Halve the
        ranges that may beat the best schedule, until none is left."""
        goal, every = self.instance.goal, np.arange(len(self.orders))
        if best.schedule is not None:
            options.raise_at_limit(0)
        if goal.deadline is not None:
            self._offer_best(every, self.first_starts(), best)
            return
        # By then each device has finished one sample, or the whole total batch.
        self._offer_best(every, (goal.total_batch or 1) / self.rate.min(axis=0), best)
        if best.schedule is None:
            return
        latest = (best.value - self._set_costs(every)) / goal.time_weight
        waiting = [(every, np.zeros(len(every)), latest)]
        while waiting:
            options.raise_at_limit(0)
            which, low, high = waiting.pop()
            other_costs = self._offer_best(which, high, best)
            high = np.minimum(high, (best.cutoff - other_costs) / goal.time_weight)
            is_open = high - low > _NARROWEST * np.abs(high)
            which, low, high = which[is_open], low[is_open], high[is_open]
            middle = (low + high) / 2
            halves = np.tile(which, 2), np.append(low, middle), np.append(middle, high)
            for first in range(0, 2 * len(which), _ORDERS_AT_ONCE):
                part = slice(first, first + _ORDERS_AT_ONCE)
                waiting.append((halves[0][part], halves[1][part], halves[2][part]))

    def _offer_best(self, which: Rows, first_start: Floats, best: Incumbent) -> Floats:
        """Take the samples that are finished at these first starts. Returns each order's cost,
        less that of its first start."""
        instance, rate, wait = self.instance, self.rate[:, which], self.wait[:, which]
        batch = np.minimum(np.floor(rate * (first_start + wait) * WHOLE_SLACK), self.cap[:, which])
        total = batch.sum(axis=0)
        feasible = (batch.min(axis=0) >= 1) & (total >= (instance.goal.total_batch or 0))
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = 1 / total if self.pooled else (self.share[:, which] ** 2 / batch).sum(axis=0)
            costs = np.where(feasible, instance.loss_weight * variance, np.inf)
        costs += self._set_costs(which)
        values = costs + instance.time_weight * (batch / rate - wait).max(axis=0)
        if values[place := values.argmin()] < best.value:
            order = self.orders[which[place]]
            best.offer(Schedule.earliest(instance.fleet, order, batch[:, place]))
        return costs

    def _set_costs(self, which: Rows) -> Floats:
        """The drift and the uploads, where they are controllable."""
        if not self.instance.selects:
            return np.zeros(len(which))
        drift = self.instance.drift_weight * self.share[:, which] * self.heterogeneity[:, which]
        costs: Floats = (drift + self.instance.time_weight * self.upload_time[:, which]).sum(axis=0)
        return costs


def _all_orders(instance: Instance) -> Iterator[Rows]:
    size = len(instance.fleet)
    fewest = 1 if instance.selects else size
    for count in range(fewest, size + 1):
        orders = itertools.permutations(range(size), count)
        while chunk := list(itertools.islice(orders, _ORDERS_AT_ONCE)):
            yield np.array(chunk)
