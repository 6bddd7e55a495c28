"""Lower bounds that take the caps into account. docs/algorithms.md derives them."""

import heapq
import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wflopt.core import Fleet, Floats, Instance
from wflopt.core.checker import TOLERANCE
from wflopt.core.goals import DEADLINE_SLACK
from wflopt.solvers.options import Options

_MARGIN = 1e-11
"""Each bound gives way by this share, which covers the rounding in its long sums."""
_CELLS = 40_000_000
"""The budget of a bound: the array entries that it may compute."""

# For the bound on an order.
_LEAST_SPLITS, _MOST_SPLITS = 20, 2000
_CELLS_PER_DEVICE = 10
_FIRST_SPLIT = 8
"""A range from 0 has no geometric middle, so it is split at its end over this."""

# For the bound by prices.
_SLOTS = 24
"""The parts of the round that each have a price."""
_MOST_ENTRIES = 500_000
"""Devices times slots, beyond which a step would keep the clock waiting."""
_BYTES_PER_ENTRY = 128
_MOST_RANGES = 150
_NARROW = 1 + 1e-4
"""A range whose ends are within this ratio gains more from better prices than from a split."""
_SUBGRADIENT_STEPS = 25
_STEP_DECAY = 0.8
"""Shortens the steps after one that did not help."""
_OVERSHOOT = 0.99
"""Steps aim a little below their target, which they would otherwise only approach."""


class _StartRange(NamedTuple):
    """First starts from `low` to `high` cost at least `bound`."""

    bound: float
    low: float
    high: float


class _RoundRange(NamedTuple):
    """Rounds from `shortest` to `longest` cost at least `bound`, and collect at most `samples`."""

    bound: float
    shortest: float
    longest: float
    samples: float
    prices: Floats


def capped_bound(instance: Instance, known: float, options: Options, effort: int = 1) -> float:
    """A bound on the controllable part, given a value that a schedule attains. More effort buys
    finer prices, and more steps and ranges to find them."""
    if not instance.selects:
        return order_bound_under_caps(instance)
    # By Cauchy-Schwarz, no set costs less in (5) than in (3), apart from its drift.
    least_drift = instance.least_drift
    return _iid_bound(instance, known - least_drift, options, effort) * (1 - _MARGIN) + least_drift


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


def _iid_bound(instance: Instance, known: float, options: Options, effort: int) -> float:
    """Split the cheapest range of round times, again and again. A round in a range lasts at
    least its shortest, and collects at most what prices on the channel allow for its longest."""
    fleet, goal = instance.fleet, instance.goal
    if goal.deadline is not None:
        shortest = longest = goal.deadline
    else:
        shortest, longest = float(fleet.upload_time.min()), known / goal.time_weight
    affordable = min(_MOST_ENTRIES, options.memory_limit * 1e6 / _BYTES_PER_ENTRY) / len(fleet)
    slots = max(_SLOTS, int(min(_SLOTS * math.sqrt(effort), affordable)))
    ranges = [_RoundRange(0.0, shortest, longest, samples=math.inf, prices=np.zeros(slots))]
    cells_per_range = _SUBGRADIENT_STEPS * 2 * _SLOTS * len(fleet)
    for _ in range(effort * min(max(_CELLS // cells_per_range, 1), _MOST_RANGES)):
        if ranges[0].bound >= known or options.out_of_time:
            break
        cheapest = heapq.heappop(ranges)
        shortest, longest = cheapest.shortest, cheapest.longest
        needed = _samples_needed(instance, shortest, known)
        samples, prices = _most_samples(fleet, longest, cheapest.prices, needed, options)
        samples = min(cheapest.samples, samples)
        ends = [shortest, longest]
        if longest > shortest * _NARROW:
            ends.insert(1, (shortest + longest) / 2)
        for start, end in pairwise(ends):
            bound = _least_cost(instance, start, samples)
            heapq.heappush(ranges, _RoundRange(bound, start, end, samples, prices))
    return min(ranges[0].bound, known)


def _samples_needed(instance: Instance, round_time: float, known: float) -> float:
    """With fewer, a round of this length or longer cannot beat the known value."""
    if instance.goal.total_batch is not None:
        return instance.goal.total_batch
    return instance.loss_weight / (known - instance.time_weight * round_time)


def _least_cost(instance: Instance, round_time: float, samples: float) -> float:
    """Of a round that lasts at least so long and collects at most so many samples."""
    total_batch = instance.goal.total_batch
    if samples <= 0 or (total_batch is not None and samples * (1 + TOLERANCE) < total_batch):
        return math.inf
    return instance.loss_weight / samples + instance.time_weight * round_time


def _most_samples(
    fleet: Fleet, round_time: float, prices: Floats, target: float, options: Options
) -> tuple[float, Floats]:
    """A bound on the samples in a round, and the prices that gave it: a Lagrangian relaxation.

    Charge for each second of the channel, at a price for each slot of the round, and let every
    device choose its start alone. Whatever the prices, no schedule collects more than the whole
    channel's price plus the devices' profits. Subgradient steps then lower that sum, until it is
    below `target`.
    """
    market = _Market(fleet, round_time, len(prices))
    least, best_prices, step_share = math.inf, prices, 1.0
    for _ in range(_SUBGRADIENT_STEPS):
        samples, excess_demand = market.at(prices)
        if samples < least:
            least, best_prices = samples, prices
        else:
            step_share *= _STEP_DECAY
        if least < target or not excess_demand.any() or options.out_of_time:
            break
        step = step_share * (samples - _OVERSHOOT * target) / (excess_demand @ excess_demand)
        prices = np.maximum(prices + step * excess_demand, 0)
    return least, best_prices


class _Market:
    """The devices that fit into a round, with a row for each and a column for each start."""

    def __init__(self, fleet: Fleet, round_time: float, slots: int) -> None:
        fits = fleet.upload_time < round_time
        rate, cap = fleet.rate[fits, None], fleet.max_batch[fits, None]
        self.upload_time = fleet.upload_time[fits, None]
        self.edges = np.linspace(0, round_time, slots + 1)
        # Profit is piecewise linear in the start, so it peaks where one of its pieces ends:
        # where the upload starts or ends at a slot's edge, or where the device is just full.
        on_edges = np.broadcast_to(self.edges, (len(rate), len(self.edges)))
        starts = np.hstack([on_edges, on_edges - self.upload_time, cap / rate])
        self.starts = starts.clip(0, round_time - self.upload_time)
        self.ends = self.starts + self.upload_time
        self.batches = np.minimum(rate * self.starts, cap)

    def at(self, prices: Floats) -> tuple[float, Floats]:
        """The bound at these prices, and the seconds by which each slot is then overbooked."""
        edges, slot_length = self.edges, self.edges[1]
        paid = np.concatenate(([0.0], prices.cumsum())) * slot_length  # From 0 to each edge.
        profits = (
            self.batches - np.interp(self.ends, edges, paid) + np.interp(self.starts, edges, paid)
        )
        choice = profits.argmax(axis=1, keepdims=True)
        profit = np.take_along_axis(profits, choice, axis=1)
        start = np.take_along_axis(self.starts, choice, axis=1)
        uploaded = np.clip(edges - start, 0, self.upload_time)  # By each edge.
        booked = np.where(profit > 0, uploaded, 0.0).sum(axis=0)
        return float(paid[-1] + profit.clip(0).sum()), np.diff(booked) - slot_length
