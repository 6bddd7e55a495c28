"""A lower bound where devices are selected, which gets closer the longer it runs.

Charge for each second of the channel, and let every device choose its start alone. Whatever the
prices, that bounds the samples of a round: a Lagrangian relaxation. See docs/algorithms-caps.md.
"""

import heapq
import math
from dataclasses import dataclass, field, replace

import numpy as np

from wflopt.core import Floats
from wflopt.core.compiled import compiled, inlined
from wflopt.core.objective import Columns, columns_of
from wflopt.core.tolerances import LAST_DIGITS, SHORT_ROUNDING, WHOLE_SLACK
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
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
_FIRST_STEP_SIZE, _QUICKER, _SLOWER = 0.2, 1.2, 0.92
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
        prices, step_size = times.prices, _FIRST_STEP_SIZE
        samples, direction = self._most_samples(times.high, prices)
        needed = -score_limit(self.instance, known, times.low)
        target = samples + _OVERSHOOT * (needed - samples)
        for _ in range(times.steps):
            if samples <= needed or self.entries >= most_entries or options.out_of_time:
                break
            free = np.where(prices > 0, direction, np.maximum(direction, 0))
            if not free.any():
                break
            trial = np.maximum(prices + step_size * (samples - target) / (free @ free) * free, 0)
            trial_samples, overbooked = self._most_samples(times.high, trial)
            direction = direction + _NEW_SHARE * (overbooked - direction)
            if trial_samples < samples:
                samples, prices, step_size = trial_samples, trial, min(step_size * _QUICKER, 1.0)
            else:
                step_size *= _SLOWER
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
        span = min(round_time, self.uploads) * (1 + SHORT_ROUNDING)
        return max(round_time - self.uploads, 0.0), span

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


@compiled
def most_samples(
    devices: Columns, whole: bool, opens: float, span: float, prices: Floats
) -> tuple[float, Floats]:
    """The channel is open for `span` seconds from `opens`, in equal slots with a price a second.
    Returns a bound on the samples that it collects, and the seconds by which each slot is
    overbooked."""
    slot = span / len(prices)
    paid = np.zeros(len(prices) + 1)  # From the opening to each edge.
    paid[1:] = prices.cumsum() * slot
    samples, overbooked = paid[-1], np.full(len(prices), -slot)
    for i in range(len(devices.rate)):
        profit, wait = _best_wait(devices, whole, i, opens, slot, prices, paid)
        if profit > 0:  # Otherwise it stays out.
            samples += profit
            end = wait + devices.upload_time[i]
            for k in range(int(wait / slot), min(int(end / slot) + 1, len(prices))):
                overbooked[k] += min(end, (k + 1) * slot) - max(wait, k * slot)
    return samples * (1 + LAST_DIGITS * (len(devices.rate) + len(prices))), overbooked


@inlined
def _best_wait(
    devices: Columns,
    whole: bool,
    i: int,
    opens: float,
    slot: float,
    prices: Floats,
    paid: Floats,
) -> tuple[float, float]:
    """A device's greatest batch less charge, and how long after the opening it then starts.

    The charge is linear in the start while the upload begins in one slot, `first`, and ends in
    one, `last`. Each such piece is solved in turn.
    """
    upload_time, rate, cap = devices.upload_time[i], devices.rate[i], devices.cap[i]
    most, best_wait = 0.0, 0.0
    left, first, last = 0.0, 0, int(min(upload_time / slot, len(prices)))
    while last < len(prices):
        leaves_first, leaves_last = (first + 1) * slot, (last + 1) * slot - upload_time
        right = min(leaves_first, leaves_last)
        charge = paid[last] + prices[last] * (left + upload_time - last * slot)
        charge -= paid[first] + prices[first] * (left - first * slot)
        slope = prices[last] - prices[first]
        # Most pieces lose even with their greatest batch and their least charge.
        if min(rate * (opens + right), cap) - charge - min(slope, 0) * (right - left) > most:
            ideal = _ideal_start(rate, cap, slope, opens + left, opens + right)
            below = above = ideal
            if whole:  # Then the best is an end, or a start at which a sample is just finished.
                below, above = np.floor(rate * ideal) / rate, np.ceil(rate * ideal) / rate
            for tried in (opens + left, below, above):
                start = min(max(tried, opens + left), opens + right)
                wait = min(max(start - opens, left), right)
                batch = min(np.floor(rate * start * WHOLE_SLACK) if whole else rate * start, cap)
                profit = batch - charge - slope * (wait - left)
                if profit > most:
                    most, best_wait = profit, wait
        left = right
        if leaves_first < leaves_last:
            first += 1
        else:
            last += 1
    return most, best_wait


@inlined
def _ideal_start(rate: float, cap: float, slope: float, earliest: float, latest: float) -> float:
    """For a fractional batch, if each second later is charged `slope`."""
    if slope >= rate:
        return earliest
    until = cap / rate if slope > 0 else math.inf
    return min(max(until, earliest), latest)
