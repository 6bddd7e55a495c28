"""The compiled step of the bound by prices: each device chooses its start alone."""

import math

import numpy as np

from wflopt.core import Floats
from wflopt.core.compiled import compiled
from wflopt.core.objective import Columns
from wflopt.core.tolerances import LAST_DIGITS, WHOLE_SLACK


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


@compiled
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


@compiled
def _ideal_start(rate: float, cap: float, slope: float, earliest: float, latest: float) -> float:
    """For a fractional batch, if each second later is charged `slope`."""
    if slope >= rate:
        return earliest
    until = cap / rate if slope > 0 else math.inf
    return min(max(until, earliest), latest)
