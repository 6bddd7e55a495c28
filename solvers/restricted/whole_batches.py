"""Whole batches of at least 1 for a given upload order, retimed so that they are feasible."""

import math

import numpy as np

from wflopt.closed_form.iid import waits
from wflopt.core import Deadline, Floats, Instance, InvalidScheduleError, Schedule, TotalBatch
from wflopt.core.instance import WHOLE_SLACK

_CELLS = 200_000
"""First starts are tried until their number times the devices reaches this."""


def rounded(instance: Instance, fractional: Schedule) -> Schedule:
    """From the best fractional schedule of an order. At any first start, each device takes the
    whole samples that it has finished, so only starts at which one finishes a sample matter."""
    fleet, goal, order = instance.fleet, instance.goal, fractional.order
    rate, cap, wait = fleet.rate[order], np.floor(fleet.max_batch[order]), waits(fleet, order)
    one_each = float((1 / rate - wait).max())
    start = max(float(fractional.upload_start[0]), one_each)

    def batches(first_start: float | Floats) -> Floats:
        finished: Floats = np.floor(rate * np.add.outer(first_start, wait) * WHOLE_SLACK)
        return np.clip(finished, 1, cap)

    if isinstance(goal, Deadline):
        if start + fleet.upload_time[order].sum() > goal.deadline * WHOLE_SLACK:
            raise InvalidScheduleError("not every device can finish a sample before its upload")
        return Schedule.earliest(fleet, order, batches(start))

    if isinstance(goal, TotalBatch):
        total, low, high = math.ceil(goal.total_batch / WHOLE_SLACK), start, start + 1 / rate.min()
        for _ in range(70):  # By `high`, each has made up for what rounding down took.
            middle = (low + high) / 2
            low, high = (low, middle) if batches(middle).sum() >= total else (middle, high)
        batch = batches(high)
        spare = (batch - 1)[::-1]
        cut = np.clip(batch.sum() - total - (spare.cumsum() - spare), 0, spare)[::-1]
        return Schedule.earliest(fleet, order, batch - cut)

    if len(order) > _CELLS:  # Among so many, no single device's sample is worth a later start.
        return Schedule.earliest(fleet, order, batches(start))

    # A slow device's samples are the coarsest steps, so its starts are tried first.
    slowest = np.argsort(rate)[: max(1, _CELLS // (6 * len(order)))]
    samples = np.minimum(batches(start)[slowest, None] + np.arange(-2, 4), cap[slowest, None])
    starts = np.maximum((samples / rate[slowest, None] - wait[slowest, None]).ravel(), one_each)
    batch = batches(np.append(starts, start))
    if instance.problem == "iid":
        variance = 1 / batch.sum(axis=1)
    else:
        variance = ((fleet.weight[order] / fleet.weight[order].sum()) ** 2 / batch).sum(axis=1)
    cost = goal.loss_weight * variance + goal.time_weight * (batch / rate - wait).max(axis=1)
    return Schedule.earliest(fleet, order, batch[cost.argmin()])
