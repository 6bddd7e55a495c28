"""A good schedule under constraints: mend the set that is best without them, then search nearby."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from wflopt.core import Floats, InvalidScheduleError, Rows
from wflopt.core.checker import check_set
from wflopt.core.tolerances import CLEAR_GAIN
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.methods.paper import papers_order

_WORK = 5000
"""In orders priced by a formula. A fixed amount keeps the result independent of the clock."""
_WORK_OF_LINEAR_PROGRAMS = 40
_DEVICES_PER_WORK = 500
_MOST_PRICED = 1000
_SECONDS_FOR_A_SET = 5.0
_SECONDS_PER_CANDIDATE = 5e-5
"""To hand one device to HiGHS, which cannot be interrupted."""


def search_under_constraints(best: Incumbent, unconstrained: Rows, options: Options) -> None:
    """Offers schedules to `best`, starting from an order that is good without the constraints."""
    search = _Search(best, options)
    search.try_order(unconstrained)
    if best.value <= search.least_cost(unconstrained):
        return  # The constraints do not bind.
    if best.instance.selects:
        search.rank_by_price(unconstrained)
        for devices in search.starting_sets():
            search.try_order(search.in_order(devices))
    else:
        search.try_order(search.in_order(unconstrained))
    search.improve(best.order if best.schedule else unconstrained)


class _Search:
    def __init__(self, best: Incumbent, options: Options) -> None:
        self.best, self.instance, self.options = best, best.instance, options
        self.plain = best.instance.without_constraints()
        self.usual_order = papers_order(self.instance)
        self.price: Floats = np.zeros(len(self.usual_order))
        """For each device, about what its taking part adds to the cost."""
        self.work = 0

    @property
    def spent(self) -> bool:
        return self.work >= _WORK or self.options.out_of_time

    def in_order(self, devices: Rows) -> Rows:
        return self.usual_order[np.isin(self.usual_order, devices, kind="table")]

    def least_cost(self, order: Rows) -> float:
        """Without the constraints, which can only add to it."""
        self.work += 1 + len(self.usual_order) // _DEVICES_PER_WORK
        alone = Incumbent(self.plain)
        alone.offer(order)
        return alone.value

    def try_order(self, order: Rows) -> bool:
        """Whether it is clearly better than the best so far."""
        try:
            check_set(self.instance, order)
        except InvalidScheduleError:
            self.work += 1
            return False
        before = self.best.value
        to_beat = before - CLEAR_GAIN * abs(before) if self.best.schedule else math.inf
        if self.least_cost(order) >= to_beat:
            return False
        if self.instance.constraint_rows.on_batches.any():
            self.work += _WORK_OF_LINEAR_PROGRAMS
        self.best.offer(order, self.options.seconds_left)
        return self.best.value < to_beat

    def rank_by_price(self, unconstrained: Rows) -> None:
        """Add or drop each of the likeliest devices, and see what that costs."""
        fleet, cost = self.instance.fleet, self.least_cost(self.in_order(unconstrained))
        likeliest = np.argsort(fleet.upload_time / fleet.rate)
        change = np.full(len(fleet), math.inf)
        for device in likeliest[:_MOST_PRICED]:
            if self.work > _WORK / 2 or self.options.out_of_time:
                break
            change[device] = (
                self.least_cost(self.in_order(np.setxor1d(unconstrained, device))) - cost
            )
        unknown = ~np.isfinite(change[likeliest])
        dearest = np.abs(change[likeliest[~unknown]]).max(initial=0) or 1
        change[likeliest[unknown]] = dearest * np.linspace(2, 3, unknown.sum())
        change[unconstrained] *= -1
        self.price = change

    def starting_sets(self) -> Iterator[Rows]:
        from wflopt.solvers.variants.sets import cheapest_set

        size = len(self.price)
        if self.options.can_afford(size * _SECONDS_PER_CANDIDATE):
            seconds = min(max(self.options.seconds_left, 0.1), _SECONDS_FOR_A_SET)
            found = cheapest_set(self.instance, self.price, seconds)
            if found.impossible:
                self.work = _WORK
                return
            if found.devices is not None:
                yield found.devices
        cheapest_first = np.argsort(self.price)
        for count in np.unique(np.geomspace(1, size, 12).round().astype(int)):
            if self.best.schedule is None or not self.spent:
                yield cheapest_first[:count]

    def improve(self, order: Rows) -> None:
        """Take the first move that helps, until none does."""
        while not self.spent:
            moves = itertools.takewhile(lambda _: not self.spent, self._neighbours(order))
            if not any(map(self.try_order, moves)):
                return
            order = self.best.order

    def _neighbours(self, order: Rows) -> Iterator[Rows]:
        if self.instance.selects:
            cheapest_first = np.argsort(self.price)
            inside = np.isin(cheapest_first, order)
            leaving, joining = cheapest_first[inside][::-1], cheapest_first[~inside]
            for near in range(max(len(leaving), len(joining))):  # The closest calls come first.
                yield from self._changes_of_set(
                    order, leaving[: near + 1], joining[: near + 1], near
                )
        if self.instance.limits_batches or not self.instance.pooled:
            for place, other in itertools.permutations(range(len(order)), 2):
                yield np.insert(np.delete(order, place), other, order[place])

    def _changes_of_set(
        self, order: Rows, leaving: Rows, joining: Rows, new: int
    ) -> Iterator[Rows]:
        """Those that involve the device at place `new` of either list."""
        if new < len(leaving):
            rest = order[order != leaving[new]]
            yield rest
            yield from (self._with(rest, device) for device in joining)
        if new < len(joining):
            yield self._with(order, joining[new])
            yield from (
                self._with(order[order != device], joining[new]) for device in leaving[:new]
            )

    def _with(self, order: Rows, device: int) -> Rows:
        """The order, with one more device at the place that the paper's rule would give it."""
        usual = self.in_order(np.append(order, device))
        return np.insert(order, np.flatnonzero(usual == device)[0], device)
