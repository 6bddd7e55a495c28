"""A lower bound where devices are selected, which gets closer the longer it runs.

Charge for each second of the channel, and let every device choose its start alone. Whatever the
prices, that bounds the samples of a round: a Lagrangian relaxation. See docs/algorithms-caps.md.
"""

import heapq
import math
from dataclasses import dataclass, field, replace

import numpy as np

from wflopt.core import Floats
from wflopt.core.objective import columns_of
from wflopt.core.tolerances import SHORT_ROUNDING
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.caps.price_kernels import most_samples
from wflopt.solvers.caps.times import all_times, loss_of, score_limit

_FIRST_SLOTS = 24
_FIRST_STEPS, _MOST_STEPS = 30, 2000
_FINER = 1.5
"""A range that is narrow enough gets so many times the slots and the steps."""
_NARROW = 0.35
"""A range is narrow enough if its width costs less than this share of its gap."""
_MOST_SLOTS = 2000
_MOST_ENTRIES = 2_000_000
"""Devices times slots, beyond which a step would keep the clock waiting."""
_SECONDS_PER_ENTRY = 2e-8

# For the subgradient steps.
_NEW_SHARE = 0.2
"""The direction is a running mean, which zigzags less. The latest overbooking has this share."""
_OVERSHOOT = 1.1
"""Steps aim a little beyond their target, which they would otherwise only approach."""
_FIRST_PACE, _QUICKER, _SLOWER = 0.2, 1.2, 0.92
"""The share of the way to the target that a step tries, and its change after a gain and a loss."""


@dataclass(order=True)
class _Range:
    """Rounds from `low` to `high` seconds cost at least `bound`, and lose at least `loss`."""

    bound: float
    low: float
    high: float
    loss: float
    prices: Floats = field(compare=False)
    steps: int = _FIRST_STEPS


class PriceBound:
    """By Cauchy-Schwarz, no set costs less in (5) than in (3), apart from its drift. So the
    batches are taken as pooled in either."""

    def __init__(self, best: Incumbent) -> None:
        self.best, instance = best, best.instance
        self.least_drift = instance.least_drift
        self.instance = replace(instance, problem="iid")
        self.devices = columns_of(self.instance)
        self.uploads = math.fsum(self.devices.upload_time.tolist())
        self.entries = 0
        """The work so far: devices times slots, summed over the steps."""
        low, high = all_times(instance, best.value)
        self.ranges = [_Range(instance.time_weight * low, low, high, 0.0, self._first_prices())]

    @property
    def bound(self) -> float:
        """On the controllable part."""
        return min(self.ranges[0].bound + self.least_drift, self.best.value)

    def tighten(self, options: Options, most_entries: float = math.inf) -> None:
        """Work on the cheapest range: find better prices, then split it or make them finer."""
        time_weight, known = self.instance.time_weight, self.best.value - self.least_drift
        cheapest = heapq.heappop(self.ranges)
        low, high, steps = cheapest.low, cheapest.high, cheapest.steps
        samples, prices = self._better_prices(cheapest, known, options, most_entries)
        loss = max(cheapest.loss, loss_of(self.instance, -samples))
        parts = [(low, high)]
        gap = known - (loss + time_weight * low)
        if time_weight * (high - low) > _NARROW * gap > 0:
            parts = [(low, (low + high) / 2), ((low + high) / 2, high)]
        else:
            prices, steps = self._finer(prices), min(int(steps * _FINER), _MOST_STEPS)
        for start, end in parts:
            part = _Range(loss + time_weight * start, start, end, loss, prices, steps)
            heapq.heappush(self.ranges, part)

    def can_step(self, options: Options) -> bool:
        """A step cannot be interrupted."""
        entries = len(self.devices.rate) * len(self.ranges[0].prices)
        return not options.out_of_time and options.can_afford(entries * _SECONDS_PER_ENTRY)

    def _better_prices(
        self, times: _Range, known: float, options: Options, most_entries: float
    ) -> tuple[float, Floats]:
        """Raise the price of overbooked slots and lower that of idle ones, until the range cannot
        beat the known cost. Returns a bound on its samples, and the prices that gave it."""
        prices, pace = times.prices, _FIRST_PACE
        samples, direction = self._most_samples(times.high, prices)
        needed = -score_limit(self.instance, known, times.low)
        target = samples + _OVERSHOOT * (needed - samples)
        for _ in range(times.steps):
            if samples <= needed or self.entries >= most_entries or options.out_of_time:
                break
            free = np.where(prices > 0, direction, np.maximum(direction, 0))
            if not free.any():
                break
            trial = np.maximum(prices + pace * (samples - target) / (free @ free) * free, 0)
            trial_samples, overbooked = self._most_samples(times.high, trial)
            direction = direction + _NEW_SHARE * (overbooked - direction)
            if trial_samples < samples:
                samples, prices, pace = trial_samples, trial, min(pace * _QUICKER, 1.0)
            else:
                pace *= _SLOWER
        return samples, prices

    def _most_samples(self, round_time: float, prices: Floats) -> tuple[float, Floats]:
        self.entries += len(self.devices.rate) * len(prices)
        opens, span = self._window(round_time)
        samples, overbooked = most_samples(
            self.devices, bool(self.instance.integer), opens, span, prices
        )
        return samples, overbooked

    def _window(self, round_time: float) -> tuple[float, float]:
        """The earliest start and the span of uploads that are packed against the round's end."""
        return max(round_time - self.uploads, 0.0), min(round_time, self.uploads) * (
            1 + SHORT_ROUNDING
        )

    def _first_prices(self) -> Floats:
        """Those at which each device of the best schedule is content with its start: across its
        upload, the price rises by what one more second of computing is worth to it."""
        assert self.best.schedule is not None
        order, starts = self.best.schedule.order, self.best.schedule.upload_start
        rate = self.devices.rate[order]
        worth = np.where(rate * starts < self.devices.cap[order], rate, 0.0)
        edges, at_edges = np.append(starts, self.best.round_time), np.append(0.0, worth.cumsum())
        opens, span = self._window(self.best.round_time)
        return np.asarray(np.interp(opens + span * _middles(_FIRST_SLOTS), edges, at_edges))

    def _finer(self, prices: Floats) -> Floats:
        most = min(_MOST_SLOTS, _MOST_ENTRIES // len(self.devices.rate))
        slots = max(len(prices), min(int(len(prices) * _FINER), most))
        return np.interp(_middles(slots), _middles(len(prices)), prices)


def _middles(slots: int) -> Floats:
    """Of equal slots from 0 to 1."""
    return (np.arange(slots) + 0.5) / slots
