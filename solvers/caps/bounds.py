"""A quick lower bound under caps, where all devices take part."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Instance
from wflopt.core.tolerances import DEADLINE_SLACK

_MARGIN = 1e-11
"""The bound gives way by this share, which covers the rounding in its long sums."""
_CELLS = 40_000_000
"""The budget: the array entries that it may compute."""

_LEAST_SPLITS, _MOST_SPLITS = 20, 2000
_CELLS_PER_DEVICE = 10
_FIRST_SPLIT = 8
"""A range from 0 has no geometric middle, so it is split at its end over this."""


class _StartRange(NamedTuple):
    """First starts from `low` to `high` cost at least `bound`."""

    bound: float
    low: float
    high: float


def order_bound_under_caps(instance: Instance) -> float:
    """Let every device start as late as if it were last, except for the one that is first."""
    fleet, deadline, time_weight = instance.fleet, instance.goal.deadline, instance.time_weight
    urgency = instance.loss_weight * (fleet.weight / fleet.weight.sum()) ** 2 / fleet.rate
    full_at = fleet.max_batch / fleet.rate
    uploads = math.fsum(fleet.upload_time.tolist())
    wait_if_last = np.maximum(uploads * DEADLINE_SLACK - fleet.upload_time, 0)

    def least_loss(first_start: float) -> float:
        if_last = urgency / np.minimum(first_start + wait_if_last, full_at)
        if_first = urgency / np.minimum(first_start, full_at)
        return float(if_last.sum() + (if_first - if_last).min())

    if deadline is not None:
        return least_loss(deadline - uploads) * (1 - _MARGIN)
    # The loss falls as the first start grows, so a range of starts costs at least its first
    # start's time plus its last start's loss. Split the cheapest range, again and again.
    latest = math.sqrt(urgency.sum() / time_weight)
    ranges = [_StartRange(least_loss(latest), 0.0, latest)]
    for _ in range(min(_MOST_SPLITS, _LEAST_SPLITS + _CELLS // (_CELLS_PER_DEVICE * len(fleet)))):
        bound, low, high = heapq.heappop(ranges)
        middle = math.sqrt(low * high) if low > 0 else high / _FIRST_SPLIT
        heapq.heappush(ranges, _StartRange(time_weight * low + least_loss(middle), low, middle))
        heapq.heappush(ranges, _StartRange(bound + time_weight * (middle - low), middle, high))
    return ranges[0].bound * (1 - _MARGIN)
