"""With whole batches, the best fractional order may be poor, or miss the deadline. Try others."""

import itertools
from collections.abc import Iterator

import numpy as np

from ..core import Instance, Rows, Schedule
from .incumbent import Incumbent
from .method import Options

_FEW_DEVICES = 8
_FEW_SAMPLES = 30
"""With more than this on every device, rounding is too fine for another order to pay."""


def best_whole_schedule(
    instance: Instance, fractional: Schedule, options: Options
) -> Schedule | None:
    fleet, order, best = instance.fleet, fractional.order, Incumbent(instance)
    if best.offer(order) and fractional.batch.min() > _FEW_SAMPLES:
        return best.schedule
    # Theorem 1 is about the total. With each batch fixed, the quickest to compute go first.
    for rows in (order, order[fractional.batch >= 0.5]):
        batch = np.maximum(1, fractional.batch.round())[np.isin(order, rows)]
        best.offer(rows)
        best.offer(rows[np.argsort(batch / fleet.rate[rows], kind="stable")])
    # Between them, these two meet any deadline that can be met.
    best.offer(order[np.argsort(-fleet.rate[order], kind="stable")])
    best.offer(np.argmin(1 / fleet.rate + fleet.upload_time, keepdims=True))
    if instance.problem == "noniid" and best.schedule is not None:
        for leader in np.argsort(-fleet.rate)[:3]:  # All wait for the first device's one sample.
            best.offer(np.append(leader, order[order != leader]))

    value = np.inf
    while len(fleet) <= _FEW_DEVICES and best.value < value and not options.out_of_time:
        value = best.value
        for other in _neighbours(best.order.tolist(), instance):
            best.offer(other)
    return best.schedule


def _neighbours(order: list[int], instance: Instance) -> Iterator[Rows]:
    """Move, add, drop or replace one device."""
    for device in range(len(instance.fleet)):
        rest = [row for row in order if row != device]
        moved = ([*rest[:place], device, *rest[place:]] for place in range(len(rest) + 1))
        swapped = ([*rest[:place], device, *rest[place + 1 :]] for place in range(len(rest)))
        others = () if instance.problem == "noniid" else ([rest], swapped)
        for rows in itertools.chain(moved, *others):
            yield np.array(rows, dtype=np.int64)
