"""A lower bound under caps where all take part, from fleets without caps.

A device's term is the larger of two: that of its computing time, and that of its cap. So it is at
least any blend of them, and with the blends fixed, the search without caps finds the best order.
"""

import math
from dataclasses import replace

import numpy as np

from wflopt.core import Floats, Schedule
from wflopt.core.goals import LARGEST
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.noniid.exact import exact_order

_LEAST_SHARE = 1e-9
"""A device's rate is divided by its share, and must stay within the range of a fleet's numbers."""
_FIRST_PACE, _SLOWER = 1.0, 0.95
_LEAST_PACE = 1e-3
"""With shorter steps, the bound has stopped rising."""
_LONGEST_STEP = 2.0
"""In the logarithm of a share."""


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
        self.pace, self.bound = _FIRST_PACE, -math.inf
        self._shift_shares(best.schedule)

    def can_step(self, options: Options) -> bool:
        helps = self.instance.fleet.has_caps and self.pace > _LEAST_PACE
        return helps and options.has_time_for(len(self.share))

    def tighten(self, options: Options) -> None:
        fleet = self.instance.fleet
        blended = fleet.replace(rate=fleet.rate / self.share, max_batch=math.inf)
        outcome = exact_order(replace(self.instance, fleet=blended), options)
        assert isinstance(outcome.answer, Schedule)
        assert outcome.controllable_bound is not None
        bound = outcome.controllable_bound + float((1 - self.share) @ self.at_cap)
        if bound <= self.bound:
            self.pace *= _SLOWER
        self.bound = max(self.bound, bound)
        self._shift_shares(outcome.answer)

    def _shift_shares(self, schedule: Schedule) -> None:
        """Towards the larger term: that of the cap, for a device that starts after it is full."""
        order = schedule.order
        with np.errstate(divide="ignore"):
            earliness = np.log(self.full_at[order] / schedule.upload_start)
        step = self.pace * earliness.clip(-_LONGEST_STEP, _LONGEST_STEP)
        self.share[order] = (self.share[order] * np.exp(step)).clip(self.least_share[order], 1)
