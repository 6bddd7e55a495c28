"""A good order under caps, where Theorem 1 fails: a device that is soon full can upload early."""

from collections.abc import Iterator

import numpy as np

from wflopt.core import Floats, Instance, Rows, TotalBatch
from wflopt.solvers.options import Options
from wflopt.solvers.restricted import kernels

_WORK = 12_000_000
"""The number of orders priced, times their length."""
_POOL = 200
_PLACES = 16


class _Search:
    def __init__(self, instance: Instance) -> None:
        fleet, goal = instance.fleet, instance.goal
        drift = instance.drift_weight * fleet.heterogeneity
        weight = fleet.weight / fleet.weight.max()
        self.devices = tuple(
            map(np.array, (fleet.rate, fleet.upload_time, fleet.max_batch, weight, drift))
        )
        self.pooled, self.selecting = instance.problem == "iid", instance.problem != "noniid"
        limits = ((goal.deadline or 0.0), (goal.total_batch or 0.0))
        self.goal = (instance.loss_weight, instance.time_weight, *limits, self.pooled)
        self.fleet, self.work = fleet, 0

    def cost(self, order: Rows) -> float:
        return float(kernels.priced(self.devices, self.goal, order)[0])

    def arranged(self, rows: Rows) -> Rows:
        """The better of two orders, each improved by swaps: by when each device is full, which
        is right if all reach their caps, and the given one, which is right if none does."""
        orders = [
            np.array(rows),
            rows[np.argsort(self.fleet.max_batch[rows] / self.fleet.rate[rows], kind="stable")],
        ]
        for order in orders:
            start = kernels.priced(self.devices, self.goal, order)[1]
            passes = min(len(order), 1 + 300_000 // len(order))
            kernels.swap_neighbours(self.devices, self.pooled, order, start, passes)
        return min(orders, key=self.cost)

    def prefixes(self, ranking: Rows, options: Options) -> Iterator[Rows]:
        least, fleet = np.inf, self.fleet
        floor = self.devices[4].min()
        for count in np.unique(np.geomspace(1, len(ranking), 30).round().astype(int)):
            rows = ranking[:count]
            uploads = fleet.upload_time[rows].sum()
            too_long = self.goal[1] * uploads + floor >= least or 0 < self.goal[2] <= uploads
            if too_long or (options.out_of_time and least < np.inf):
                return
            if not options.has_time_for(count):
                return
            order = self.arranged(rows[np.argsort(fleet.rate[rows] / fleet.upload_time[rows])])
            least = min(least, self.cost(order))
            yield order

    def improved(self, order: Rows, pool: Rows, options: Options) -> Rows:
        before = np.inf
        while options.has_time_for(len(order)) and (cost := self.cost(order)) < before:
            before = cost
            for device in pool.tolist():
                stride = 1 + len(order) // _PLACES
                self.work += len(order) * (4 + 2 * len(order) // stride)
                if self.work > _WORK or options.out_of_time:
                    return order
                order = kernels.best_move(
                    self.devices, self.goal, order, device, self.selecting, stride
                )
            order = min(order, self.arranged(order), key=self.cost)
        return order


def search_under_caps(instance: Instance, uncapped: Rows, options: Options) -> list[Rows]:
    """A few good orders, starting from one that is good without the caps."""
    if not options.has_time_for(len(instance.fleet)):
        return _enough_for_the_total(instance)
    search, fleet = _Search(instance), instance.fleet
    starts = [search.arranged(uncapped)]
    pool = np.argsort(fleet.max_batch / fleet.rate)
    if search.selecting:
        span = kernels.priced(search.devices, search.goal, starts[0])[1]
        span += fleet.upload_time[uncapped].sum()
        rankings = []
        for seconds in (span / 2, 2 * span):  # By the samples gained for a second of upload.
            gain: Floats = np.minimum(fleet.rate * seconds, fleet.max_batch) / fleet.upload_time
            rankings.append(np.argsort(-gain))
            starts += sorted(search.prefixes(rankings[-1], options), key=search.cost)[:1]
        pool = rankings[0][: _POOL + 2 * len(min(starts, key=search.cost))]
    starts.sort(key=search.cost)
    return [search.improved(start, pool, options) for start in starts]


def _enough_for_the_total(instance: Instance) -> list[Rows]:
    """Without time for a search: the caps of the uncapped order may fall short of a total batch,
    but everyone's do not."""
    if isinstance(instance.goal, TotalBatch):
        return [np.arange(len(instance.fleet))]
    return []
