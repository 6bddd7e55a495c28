"""A good order under caps, where Theorem 1 fails: a device that is soon full can upload early."""

from collections.abc import Iterator

import numpy as np

from wflopt.core import Fleet, Floats, Instance, Rows
from wflopt.core.objective import columns_of, objective_of
from wflopt.solvers import plain
from wflopt.solvers.base.options import Options
from wflopt.solvers.base.search import accepts
from wflopt.solvers.batches.incumbent import Incumbent, best_of
from wflopt.solvers.caps import kernels

# The budget is counted in steps and not in seconds, so that the result is repeatable.
_MOVE_STEPS = 12_000_000
"""The number of orders priced, times their length."""
_SWAP_STEPS = 300_000
"""The passes of swaps over one order, times its length."""
_PREFIX_LENGTHS = 30
_POOL = 200
"""So many devices are tried in moves, beyond twice the size of the best set so far."""
_PLACES = 16
"""About so many places are tried for each."""


@accepts("caps")
def good_under_caps(instance: Instance, options: Options) -> Incumbent:
    uncapped = plain.heuristic(instance.without_caps(), options.for_another_instance()).order
    return best_of(instance, [uncapped, *_good_orders(instance, uncapped, options)], options)


def _good_orders(instance: Instance, uncapped: Rows, options: Options) -> list[Rows]:
    """A few good orders, starting from one that is good without the caps."""
    fleet = instance.fleet
    if not options.has_time_for(len(fleet)):
        return _enough_for_the_total(instance)
    search = CappedSearch(instance, options, selects=instance.selects)
    starts = [search.arranged(uncapped)]
    if instance.selects:
        round_time = search.first_start(starts[0]) + fleet.upload_time[uncapped].sum()
        rankings = [by_gain(fleet, round_time / 2), by_gain(fleet, 2 * round_time)]
        for ranking in rankings:
            prefixes = list(search.prefixes(ranking))
            if prefixes:
                starts.append(min(prefixes, key=search.cost))
        starts.sort(key=search.cost)
        pool = rankings[0][: _POOL + 2 * len(starts[0])]
    else:
        pool = np.argsort(fleet.max_batch / fleet.rate)
    return [search.improved(start, pool) for start in starts]


def by_gain(fleet: Fleet, seconds: float) -> Rows:
    """The devices by the samples that they compute in so long for a second of upload."""
    gain: Floats = np.minimum(fleet.rate * seconds, fleet.max_batch) / fleet.upload_time
    return np.argsort(-gain)


def _enough_for_the_total(instance: Instance) -> list[Rows]:
    """Without time for a search: the caps of the uncapped order may fall short of a total batch,
    but everyone's do not."""
    if instance.goal.total_batch is None:
        return []
    return [np.arange(len(instance.fleet))]


class CappedSearch:
    """The moves of the local search on one instance, which share one budget."""

    def __init__(self, instance: Instance, options: Options, *, selects: bool) -> None:
        self.devices = columns_of(instance)
        self.objective = objective_of(instance)._replace(selects=selects)
        self.least_drift = instance.least_drift
        self.options = options
        self.steps = 0

    def cost(self, order: Rows) -> float:
        cost, _ = kernels.priced(self.devices, self.objective, order)
        return float(cost)

    def first_start(self, order: Rows) -> float:
        _, start = kernels.priced(self.devices, self.objective, order)
        return float(start)

    def arranged(self, rows: Rows) -> Rows:
        """The better of two orders, each improved by swaps: the given one, which is right if no
        device reaches its cap, and that by when each is full, which is right if all do."""
        full_at = self.devices.cap[rows] / self.devices.rate[rows]
        orders = [np.array(rows), rows[np.argsort(full_at, kind="stable")]]
        passes = min(len(rows), 1 + _SWAP_STEPS // len(rows))
        for order in orders:
            start = self.first_start(order)
            kernels.swap_neighbours(self.devices, self.objective, order, start, passes)
        return min(orders, key=self.cost)

    def prefixes(self, ranking: Rows) -> Iterator[Rows]:
        """Ever longer prefixes of a ranking, each arranged, until their uploads take too long."""
        rate, upload_time = self.devices.rate, self.devices.upload_time
        least = np.inf
        for count in np.unique(np.geomspace(1, len(ranking), _PREFIX_LENGTHS).round().astype(int)):
            rows = ranking[:count]
            uploads = upload_time[rows].sum()
            too_dear = self.objective.time_weight * uploads + self.least_drift >= least
            if too_dear or 0 < self.objective.deadline <= uploads:
                return
            if not self.options.has_time_for(count):
                return
            if self.options.out_of_time and least < np.inf:
                return
            order = self.arranged(rows[np.argsort(rate[rows] / upload_time[rows])])
            least = min(least, self.cost(order))
            yield order

    def improved(self, order: Rows, pool: Rows, most_steps: int = _MOVE_STEPS) -> Rows:
        """Make the best move of each device of the pool in turn, while a pass still helps."""
        before = np.inf
        while self.options.has_time_for(len(order)) and (cost := self.cost(order)) < before:
            before = cost
            for device in pool.tolist():
                stride = 1 + len(order) // _PLACES
                orders_priced = 4 + 2 * len(order) // stride  # Two at a place, and a few more.
                self.steps += orders_priced * len(order)
                if self.steps > most_steps or self.options.out_of_time:
                    return order
                order = kernels.best_move(self.devices, self.objective, order, device, stride)
            order = min(order, self.arranged(order), key=self.cost)
        return order
