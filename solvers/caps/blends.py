"""Lower bounds under caps where all take part: a quick one, and one from fleets without caps.

A device's term is the larger of two: that of its computing time, and that of its cap. So it is at
least any blend of them, and with the blends fixed, the search without caps finds the best order.
"""

import heapq
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Instance, Schedule
from wflopt.core.goals import LARGEST
from wflopt.core.tolerances import DEADLINE_SLACK
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.noniid.exact import exact_order

_LEAST_SHARE = 1e-9
"""A device's rate is divided by its share, and must stay within the range of a fleet's numbers."""
_FIRST_STEP_SIZE, _SLOWER = 1.0, 0.95
_LEAST_STEP_SIZE = 1e-3
"""With shorter steps, the bound has stopped rising."""
_LONGEST_STEP = 2.0
"""In the logarithm of a share."""
_MARGIN = 1e-11
"""The bound gives way by this share, which covers the rounding in its long sums."""
_CELLS = 40_000_000
"""The budget: the array entries that it may compute."""

_LEAST_SPLITS, _MOST_SPLITS = 20, 2000
_CELLS_PER_DEVICE = 10
_FIRST_SPLIT = 8
"""A range from 0 has no geometric middle, so it is split at its end over this."""


class BlendBound:
    def __init__(self, best: Incumbent) -> None:
        assert best.schedule is not None
        self.instance = best.instance.with_fractional_batches()
        fleet = self.instance.fleet
        self.full_at: Floats = fleet.max_batch / fleet.rate
        weight_share = fleet.weight / fleet.weight.sum()
        self.at_cap: Floats = self.instance.loss_weight * weight_share**2 / fleet.max_batch
        self.share: Floats = np.ones(len(fleet))
        """That of the computing time in each device's blend."""
        self.least_share: Floats = np.clip(2 * fleet.rate / LARGEST, _LEAST_SHARE, 1)
        self.step_size, self.bound = _FIRST_STEP_SIZE, -math.inf
        self._shift_shares(best.schedule)

    def can_step(self, options: Options) -> bool:
        helps = self.instance.fleet.has_caps and self.step_size > _LEAST_STEP_SIZE
        return helps and options.has_time_for(len(self.share))

    def tighten(self, options: Options) -> None:
        fleet = self.instance.fleet
        blended = fleet.replace(rate=fleet.rate / self.share, max_batch=math.inf)
        outcome = exact_order(replace(self.instance, fleet=blended), options)
        assert isinstance(outcome.answer, Schedule)
        assert outcome.controllable_bound is not None
        bound = outcome.controllable_bound + float((1 - self.share) @ self.at_cap)
        if bound <= self.bound:
            self.step_size *= _SLOWER
        self.bound = max(self.bound, bound)
        self._shift_shares(outcome.answer)

    def _shift_shares(self, schedule: Schedule) -> None:
        """Towards the larger term: that of the cap, for a device that starts after it is full."""
        order = schedule.order
        with np.errstate(divide="ignore"):
            earliness = np.log(self.full_at[order] / schedule.upload_start)
        step = self.step_size * earliness.clip(-_LONGEST_STEP, _LONGEST_STEP)
        self.share[order] = (self.share[order] * np.exp(step)).clip(self.least_share[order], 1)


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
