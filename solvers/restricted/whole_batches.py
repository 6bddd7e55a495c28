"""Whole batches of at least 1 for a given upload order, retimed so that they are feasible.

At any first start, each device takes the whole samples that it has finished. So only the first
start is to be chosen, and only starts at which some device finishes a sample matter.
"""

import math

import numpy as np

from wflopt.closed_form.iid import waits
from wflopt.core import Floats, Instance, InvalidScheduleError, Rows, Schedule
from wflopt.core.instance import WHOLE_SLACK

_CELLS = 200_000
"""First starts are tried until their number times the devices reaches this."""
_NEARBY_SAMPLES = np.arange(-2, 4)
"""The batches tried for a device, around the one that rounding down gives it."""
_BISECTIONS = 70
"""More than a float has bits."""


def rounded(instance: Instance, fractional: Schedule) -> Schedule:
    """The whole schedule of an order, from its best fractional one."""
    goal, order = instance.goal, fractional.order
    uploads = _Uploads(instance, order)
    start = max(float(fractional.upload_start[0]), uploads.earliest_start)
    if goal.deadline is not None:
        if start + instance.fleet.upload_time[order].sum() > goal.deadline * WHOLE_SLACK:
            raise InvalidScheduleError("not every device can finish a sample before its upload")
        batch = uploads.batches(start)
    elif goal.total_batch is not None:
        batch = _summing_to(math.ceil(goal.total_batch / WHOLE_SLACK), uploads, start)
    else:
        batch = _cheapest_near(instance, uploads, start)
    return Schedule.earliest(instance.fleet, order, batch)


def finished_by(instance: Instance, order: Rows, first_start: float) -> Schedule:
    """The whole samples that are finished at this first start, in the shortest round for them."""
    batch = _Uploads(instance, order).batches(first_start)
    return Schedule.earliest(instance.fleet, order, batch)


class _Uploads:
    """The devices of one order, as arrays in that order."""

    def __init__(self, instance: Instance, order: Rows) -> None:
        fleet = instance.fleet
        self.order = order
        self.rate = fleet.rate[order]
        self.cap = np.floor(fleet.max_batch[order])
        self.wait = waits(fleet, order)
        self.earliest_start = float((1 / self.rate - self.wait).max())
        """The first start at which each has finished one sample."""

    def batches(self, first_start: float | Floats) -> Floats:
        """The whole samples that each has finished; a row for each start, if there are several."""
        finished: Floats = np.floor(self.rate * np.add.outer(first_start, self.wait) * WHOLE_SLACK)
        return np.clip(finished, 1, self.cap)


def _summing_to(total: int, uploads: _Uploads, start: float) -> Floats:
    """The batches at the first start that reaches the total. The last devices shed any surplus."""
    # By `high`, each has made up for what rounding down took.
    low, high = start, start + 1 / uploads.rate.min()
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if uploads.batches(middle).sum() >= total:
            high = middle
        else:
            low = middle
    batch = uploads.batches(high)
    spare = batch - 1
    spare_later = spare[::-1].cumsum()[::-1] - spare
    shed: Floats = np.clip(batch.sum() - total - spare_later, 0, spare)
    return batch - shed


def _cheapest_near(instance: Instance, uploads: _Uploads, start: float) -> Floats:
    """The batches with the least weighted objective, among first starts near `start`."""
    rate, wait, size = uploads.rate, uploads.wait, len(uploads.order)
    rounded_down = uploads.batches(start)
    if size > _CELLS:  # Among so many, no single device's sample is worth a later start.
        return rounded_down
    # A slow device's samples are the coarsest steps, so its starts are tried first.
    slowest = np.argsort(rate)[: max(1, _CELLS // (len(_NEARBY_SAMPLES) * size)), None]
    samples = np.minimum(rounded_down[slowest] + _NEARBY_SAMPLES, uploads.cap[slowest])
    starts = np.maximum((samples / rate[slowest] - wait[slowest]).ravel(), uploads.earliest_start)
    batches = uploads.batches(np.append(starts, start))
    if instance.pooled:
        variance = 1 / batches.sum(axis=1)
    else:
        weight = instance.fleet.weight[uploads.order]
        variance = ((weight / weight.sum()) ** 2 / batches).sum(axis=1)
    first_starts = (batches / rate - wait).max(axis=1)
    cost = instance.loss_weight * variance + instance.time_weight * first_starts
    cheapest: Floats = batches[cost.argmin()]
    return cheapest
