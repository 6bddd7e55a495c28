"""With whole batches, the best fractional order may be poor, or miss the deadline. Try others."""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wflopt.closed_form.iid import waits
from wflopt.core import Fleet, Instance, Rows, Schedule
from wflopt.solvers.answers import Outcome, Search
from wflopt.solvers.batches import best_schedule
from wflopt.solvers.incumbent import Incumbent
from wflopt.solvers.options import Options

_FEW_DEVICES = 8
_FEW_SAMPLES = 30
"""With more than this on every device, rounding is too fine for another order to pay."""


def search_then_round(search: Search, instance: Instance, options: Options) -> Outcome:
    """Our searches are for fractional batches. Making those whole may change the set and order."""
    fractional = instance.simplified.with_fractional_batches()
    if not instance.integer:
        return search(fractional, options)
    outcome = search(fractional, options.for_another_instance())
    if outcome.answer is None:
        return outcome
    start = best_schedule(fractional, outcome.order)
    return replace(outcome, answer=best_whole_schedule(instance, start, options))


def best_whole_schedule(
    instance: Instance, fractional: Schedule, options: Options
) -> Schedule | None:
    fleet, order, best = instance.fleet, fractional.order, Incumbent(instance)
    fits = best.offer(order) is not None
    if fits and (fractional.batch.min() > _FEW_SAMPLES or not options.has_time_for(2 * len(order))):
        return best.schedule
    if instance.problem == "noniid":
        others = [_once_ready(fleet, fractional)]
    else:
        in_time = _in_time(fleet, fractional)
        quickest = np.argmin(1 / fleet.rate + fleet.upload_time, keepdims=True)
        # If the quickest device alone misses a deadline, so does every schedule.
        others = [quickest, *(in_time[dropped:] for dropped in range(4))]
    batch = np.zeros(len(fleet))
    batch[order] = np.maximum(1, fractional.batch.round())
    for rows in (order, *others):
        best.offer(rows)
        # Theorem 1 is about the total. With each batch fixed, the quickest to compute go first.
        best.offer(rows[np.argsort(batch[rows] / fleet.rate[rows], kind="stable")])

    while len(fleet) <= _FEW_DEVICES and not options.out_of_time:
        value = best.value
        for other in _neighbours((best.order if best.schedule else order).tolist(), instance):
            if options.out_of_time:
                break
            best.offer(other)
        if best.value == value:
            break
    return best.schedule


def _in_time(fleet: Fleet, fractional: Schedule) -> Rows:
    """Back from the end of the round, leave out each device that could not finish one sample."""
    kept, end = [], float(fractional.ends(fleet)[-1])
    for row in fractional.order[::-1].tolist():
        if fleet.rate[row] * (end - fleet.upload_time[row]) >= 1 - 1e-12:
            kept.append(row)
            end -= fleet.upload_time[row]
    return np.array(kept[::-1], dtype=np.int64)


def _once_ready(fleet: Fleet, fractional: Schedule) -> Rows:
    """The same order, except that a device waits until it has finished one sample.
    This meets any deadline that some order can meet."""
    order = fractional.order
    ready, upload_time = 1 / fleet.rate[order], fleet.upload_time[order]
    waiting = np.argsort(ready, kind="stable")
    soonest = (ready[waiting] - waits(fleet, order[waiting])).max()
    now = max(fractional.upload_start[0], soonest)
    later, able, placed = waiting[::-1].tolist(), list[int](), []
    while later or able:
        while later and (not able or ready[later[-1]] <= now * (1 + 1e-12)):
            heapq.heappush(able, later.pop())
        placed.append(heapq.heappop(able))
        now += upload_time[placed[-1]]
    return order[placed]


def _neighbours(order: list[int], instance: Instance) -> Iterator[Rows]:
    """Move, add, drop or replace one device."""
    for device in range(len(instance.fleet)):
        rest = [row for row in order if row != device]
        moved = ([*rest[:place], device, *rest[place:]] for place in range(len(rest) + 1))
        swapped = ([*rest[:place], device, *rest[place + 1 :]] for place in range(len(rest)))
        others = () if instance.problem == "noniid" else ([rest], swapped)
        for rows in itertools.chain(moved, *others):
            yield np.array(rows, dtype=np.int64)
