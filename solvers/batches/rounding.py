"""Whole batches of at least 1 for a given upload order, retimed so that they are feasible.

At any first start, each device takes the whole samples that it has finished. So only the first
start is to be chosen, and only starts at which some device finishes a sample matter.
"""

import math

import numpy as np

from wflopt.closed_form.iid import waits
from wflopt.core import Floats, Instance, InvalidScheduleError, Rows, Schedule
from wflopt.core.objective import objective_of, term, variance
from wflopt.core.tolerances import SEARCH_PRECISION, WHOLE_SLACK

_PARTS = 16
_CELLS = 200_000
"""The first starts that are tried at once, times the devices. Further ranges are given up."""
_MOST_DEVICES = 200_000
"""Among more, no single device's sample is worth a later start."""
_BISECTIONS = 70
"""More than a float has bits."""


def rounded(instance: Instance, fractional: Schedule) -> tuple[Schedule, float]:
    """The whole schedule of an order, from its best fractional one. With it comes the most by which
    other whole batches might cost less."""
    goal, order, doubt = instance.goal, fractional.order, 0.0
    uploads = _Uploads(instance, order)
    start = max(float(fractional.upload_start[0]), uploads.earliest_start)
    if goal.deadline is not None:
        if start + instance.fleet.upload_time[order].sum() > goal.deadline * WHOLE_SLACK:
            raise InvalidScheduleError("not every device can finish a sample before its upload")
        batch = uploads.batches(start)
    elif goal.total_batch is not None:
        batch = _summing_to(math.ceil(goal.total_batch / WHOLE_SLACK), uploads, start)
    else:
        batch, doubt = _cheapest(instance, uploads, start)
    return Schedule.earliest(instance.fleet, order, batch), doubt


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
        self.cap = fleet.whole_caps[order]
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


def _cheapest(instance: Instance, uploads: _Uploads, start: float) -> tuple[Floats, float]:
    """The batches with the least weighted objective, and how much less others might cost.

    A range of first starts costs at least its earliest time and its latest loss. The ranges that
    may still win are cut into parts, until none has more than one sample finishing in it.
    """
    objective, weight = objective_of(instance), instance.fleet.weight[uploads.order]
    share, per_second = weight / weight.sum(), instance.time_weight

    def loss(batches: Floats) -> Floats:
        terms = term(objective, share, batches).sum(axis=-1)
        return np.asarray(instance.loss_weight * variance(objective, terms, 1.0))

    def cost(batches: Floats) -> Floats:
        first_start: Floats = (batches / uploads.rate - uploads.wait).max(axis=-1)
        return loss(batches) + per_second * first_start

    best = uploads.batches(start)
    least, least_given_up = float(cost(best)), math.inf
    if len(best) > _MOST_DEVICES:
        return best, math.inf
    ranges, width = np.array([uploads.earliest_start]), least / per_second
    while len(ranges) and per_second * width > SEARCH_PRECISION * least:
        width /= _PARTS
        starts = ranges[:, None] + width * np.arange(_PARTS + 1)
        batches = uploads.batches(starts)
        if (costs := cost(batches)).min() < least:
            best, least = batches.reshape(-1, len(best))[costs.argmin()], float(costs.min())
        floors = per_second * starts[:, :-1] + loss(batches)[:, 1:]
        is_open = (floors < least) & (np.diff(batches.sum(axis=-1)) > 1)
        likeliest, room = np.argsort(floors[is_open]), 1 + _CELLS // (_PARTS * len(best))
        ranges = starts[:, :-1][is_open][likeliest[:room]]
        least_given_up = floors[is_open][likeliest[room:]].min(initial=least_given_up)
    return best, max(least - least_given_up, SEARCH_PRECISION * least)
