"""The best order and batches for a set of devices that a baseline has chosen."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wflopt.core import Instance, Rows, Schedule
from wflopt.solvers.goal_numbers import goal_numbers
from wflopt.solvers.incumbent import Incumbent
from wflopt.solvers.noniid.heuristic import search_order
from wflopt.solvers.noniid.order import OrderSearch
from wflopt.solvers.noniid.order_problem import OrderProblem
from wflopt.solvers.options import LimitReachedError, Options
from wflopt.solvers.restricted import kernels

_MOST_LISTED = 5
"""Up to this size, all orders of a set are priced."""
_MOST_FINISHED = 12
"""So many of them, the cheapest, may get their whole or constrained batches."""
_MOST_PROVED = 60
"""Up to this size, the best order for problem (5) is searched for until it is proved."""
_SWAP_PASSES = 8
_MOVE_STEPS = 500_000
"""The orders priced in a local search, times their length."""
_PLACES = 16
"""About so many places are tried for a device that is moved."""


class Orders:
    """Prices and orders sets of one instance. `best` is the best schedule of the sets offered."""

    def __init__(self, instance: Instance, options: Options) -> None:
        self.instance, self.options = instance.simplified, options
        self.best = Incumbent(instance)
        self._fractional = self.instance.with_fractional_batches()
        self._devices = kernels.capped_devices(self._fractional)
        self._goal = goal_numbers(self._fractional.goal)
        fleet = self._fractional.fleet
        # Theorem 1's key for problem (3), and the base order's for (5).
        self._key = fleet.rate / fleet.upload_time
        if not instance.pooled:
            self._key = self._devices.weight**2 / fleet.rate / fleet.upload_time
        self._key_is_best = instance.pooled and not fleet.has_caps

    def estimate(self, rows: Rows) -> float:
        """Quickly: the set's cost in a good order, with fractional batches and no constraints."""
        return self._cost(self._good_order(rows))

    def offer(self, rows: Rows) -> bool:
        """Give the set its best schedule. Returns whether it has one."""
        own = Incumbent(self.instance)
        for order in self._candidates(np.sort(rows), own):
            if own.schedule is not None and self.options.must_stop():
                break
            own.offer(order)
        return self.best.offer(own.schedule) is not None

    def _candidates(self, rows: Rows, own: Incumbent) -> Iterator[Rows]:
        """The best order for fractional batches, and others that whole ones or rows may favour."""
        order = self._best_order(rows)
        yield order
        if not (self.instance.integer or self.instance.limits_batches):
            return
        # The quickest first meets any deadline for one sample each that some order meets.
        fleet = self.instance.fleet
        if self.instance.integer and len(rows) > 1:
            yield rows[np.argsort(-fleet.rate[rows], kind="stable")]
        if len(rows) <= _MOST_LISTED:
            others = [np.array(other) for other in itertools.permutations(order)][1:]
            for other in sorted(others, key=self._cost)[:_MOST_FINISHED]:
                if self._cost(other) < own.value:  # Rounding and rows only add to that cost.
                    yield other
        elif own.schedule is not None:
            yield self._first_ready_first(own.schedule)

    def _first_ready_first(self, schedule: Schedule) -> Rows:
        """The best order for batches that stay as they are."""
        ready_at = schedule.batch / self.instance.fleet.rate[schedule.order]
        return schedule.order[np.argsort(ready_at, kind="stable")]

    def _best_order(self, rows: Rows) -> Rows:
        order = self._good_order(rows)
        if self._key_is_best or len(rows) == 1 or self._cost(order) == math.inf:
            return order
        if len(rows) <= _MOST_LISTED:
            return min(map(np.array, itertools.permutations(order)), key=self._cost)
        if self.instance.fleet.has_caps:
            return self._moved(order)
        problem, options = OrderProblem.of(self._fractional, rows), self.options
        if len(rows) > _MOST_PROVED:
            return problem.rows[search_order(problem, options)]
        search = OrderSearch(problem, search_order(problem, options, leaders=0), options)
        try:
            search.run()
        except LimitReachedError:
            options.clock.cut_short = True
        return problem.rows[search.order]

    def _good_order(self, rows: Rows) -> Rows:
        """The paper's order, improved by swaps where that is not the best."""
        order = rows[self._key[rows].argsort(kind="stable")]
        if not self._key_is_best:
            pooled = self.instance.pooled
            cost, start = kernels.priced(self._devices, self._goal, pooled, order)
            if cost < math.inf:
                kernels.swap_neighbours(self._devices, pooled, order, start, _SWAP_PASSES)
        return order

    def _moved(self, order: Rows) -> Rows:
        """Under caps: move each device to its best place, while that helps."""
        devices, pooled = self._devices, self.instance.pooled
        first_full_first = order[np.argsort(devices.cap[order] / devices.rate[order])]
        order = min(order, first_full_first, key=self._cost)
        moves, stride = _MOVE_STEPS // (_PLACES * len(order)), 1 + len(order) // _PLACES
        before = math.inf
        while (cost := self._cost(order)) < before and not self.options.must_stop():
            before, moving = cost, order[:moves].tolist()
            for device in moving:
                order = kernels.best_move(devices, self._goal, pooled, False, order, device, stride)
            moves -= len(moving)
        return order

    def _cost(self, order: Rows) -> float:
        cost, _ = kernels.priced(self._devices, self._goal, self.instance.pooled, order)
        return float(cost)


def compile_orders(tiny: Instance) -> None:
    """A tiny instance has too few devices to reach the searches, so some are taken twice."""
    fleet = tiny.fleet.take(np.arange(_MOST_LISTED + 1) % len(tiny.fleet), renamed=True)
    Orders(replace(tiny, fleet=fleet), Options(math.inf)).offer(np.arange(len(fleet)))
