"""Whether a model with whole batches may be told to exclude an order.

With fractions, an order's best batches are known, so one that has been priced can be excluded.
Whole batches for an order are found by a search that may miss the best, so that takes a bound.
"""

import numpy as np

from wflopt.closed_form.iid import waits
from wflopt.core import Floats, Instance, Rows
from wflopt.core.instance import WHOLE_SLACK
from wflopt.solvers.incumbent import Incumbent

_HALVINGS = 60
"""More than a float has bits."""
_MOST_RANGES = 100_000
"""With more than this still open, the question is left undecided."""


def costs_at_least(instance: Instance, order: Rows, floor: float) -> bool:
    """Whether it is sure that no whole batches give this order a lower controllable cost."""
    if _price(instance.with_fractional_batches(), order) >= floor:
        return True
    plain = instance.without_constraints()
    if instance.goal.deadline is not None or instance.goal.total_batch is not None:
        return _price(plain, order) >= floor  # These goals leave only one best first start.
    return _no_start_is_cheaper(plain, order, floor)


def _price(instance: Instance, order: Rows) -> float:
    alone = Incumbent(instance)
    alone.offer(order)
    return alone.value


def _no_start_is_cheaper(instance: Instance, order: Rows, floor: float) -> bool:
    """A range of first starts costs at least its earliest time and its latest loss. Ranges are
    halved until each costs too much."""
    fleet = instance.fleet
    rate, cap, wait = fleet.rate[order], np.floor(fleet.max_batch[order]), waits(fleet, order)
    share = fleet.weight[order] / fleet.weight[order].sum()
    if instance.selects:  # Then the uploads and the drift are part of the controllable cost.
        floor -= instance.time_weight * fleet.upload_time[order].sum()
        floor -= instance.drift_weight * share @ fleet.heterogeneity[order]

    def loss(first_starts: Floats) -> Floats:
        batch = np.clip(np.floor(rate * (first_starts[:, None] + wait) * WHOLE_SLACK), 1, cap)
        variance: Floats = 1 / batch.sum(axis=1) if instance.pooled else (1 / batch) @ share**2
        return instance.loss_weight * variance

    starts = np.array([(1 / rate - wait).max()])  # Before this, some device has no sample.
    width = max(floor / instance.time_weight - starts[0], 0)
    for _ in range(_HALVINGS):
        starts = starts[instance.time_weight * starts + loss(starts + width) < floor]
        if not 0 < len(starts) <= _MOST_RANGES:
            break
        width /= 2
        starts = np.concatenate((starts, starts + width))
    return len(starts) == 0
