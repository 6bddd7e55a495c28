"""Lower bounds that take the caps into account. docs/algorithms.md derives them."""

import heapq
import math
from itertools import pairwise

import numpy as np

from wflopt.core import Deadline, Fleet, Floats, Instance, TotalBatch
from wflopt.solvers.options import Options

_SLOTS = 24
_STEPS = 25
_CELLS = 40_000_000
"""The work allowed: steps, times devices, times the starts tried for each."""
_MOST_VISITS = 150
_MARGIN = 1e-11


def capped_bound(instance: Instance, known: float, options: Options) -> float:
    """A bound on the controllable part, given a value that a schedule attains."""
    if instance.problem == "noniid":
        return order_bound_under_caps(instance)
    # By Cauchy-Schwarz, no set costs less in (5) than in (3), apart from its drift.
    least_drift = instance.drift_weight * float(instance.fleet.heterogeneity.min())
    return _iid_bound(instance, known - least_drift, options) * (1 - _MARGIN) + least_drift


def order_bound_under_caps(instance: Instance) -> float:
    """Let every device start as late as if it were last, except for the one that is first."""
    fleet, goal = instance.fleet, instance.goal
    urgency = instance.loss_weight * (fleet.weight / fleet.weight.sum()) ** 2 / fleet.rate
    full, uploads = fleet.max_batch / fleet.rate, math.fsum(fleet.upload_time.tolist())
    others = np.maximum(uploads * (1 + 1e-15) - fleet.upload_time, 0)

    def least_loss(first: float) -> float:
        if_last = urgency / np.minimum(first + others, full)
        return float(if_last.sum() + (urgency / np.minimum(first, full) - if_last).min())

    if isinstance(goal, Deadline):
        return least_loss(goal.deadline - uploads) * (1 - _MARGIN)
    # The loss falls as the first start grows, so a range of starts costs at least its first
    # start's time plus its last start's loss. Split the cheapest range, again and again.
    latest, price = math.sqrt(urgency.sum() / instance.time_weight), instance.time_weight
    ranges = [(least_loss(latest), 0.0, latest)]
    for _ in range(min(2000, 20 + _CELLS // (10 * len(fleet)))):
        bound, low, high = heapq.heappop(ranges)
        middle = math.sqrt(low * high) if low else high / 8
        heapq.heappush(ranges, (price * low + least_loss(middle), low, middle))
        heapq.heappush(ranges, (bound + price * (middle - low), middle, high))
    return ranges[0][0] * (1 - _MARGIN)


def _iid_bound(instance: Instance, known: float, options: Options) -> float:
    """Split the range of round times. One from `low` to `high` lasts at least `low`, and
    collects at most what prices on the channel allow for `high`."""
    fleet, goal, time_weight = instance.fleet, instance.goal, instance.time_weight

    def least_cost(low: float, samples: float) -> float:
        if samples <= 0 or (
            isinstance(goal, TotalBatch) and samples * (1 + 1e-9) < goal.total_batch
        ):
            return math.inf
        return instance.loss_weight / samples + time_weight * low

    if isinstance(goal, Deadline):
        low = high = goal.deadline
    else:
        low, high = float(fleet.upload_time.min()), known / time_weight
    ranges = [(0.0, low, high, math.inf, np.zeros(_SLOTS))]
    for _ in range(int(np.clip(_CELLS // (_STEPS * 2 * _SLOTS * len(fleet)), 1, _MOST_VISITS))):
        bound, low, high, samples, prices = ranges[0]
        if bound >= known or options.out_of_time:
            break
        # So few samples would show that no round in the range beats the known schedule.
        enough = (goal.total_batch or 0) or instance.loss_weight / (known - time_weight * low)
        found, prices = _most_samples(fleet, high, prices, enough, options)
        samples, ends = min(samples, found), [low, high]
        if high > low * (1 + 1e-4):
            ends.insert(1, (low + high) / 2)
        heapq.heappop(ranges)
        for start, end in pairwise(ends):
            heapq.heappush(ranges, (least_cost(start, samples), start, end, samples, prices))
    return min(ranges[0][0], known)


def _most_samples(
    fleet: Fleet, round_time: float, prices: Floats, enough: float, options: Options
) -> tuple[float, Floats]:
    """A bound on the samples in a round, and the prices that gave it.

    Charge for each second of the channel, at a price for each slot of the round, and let every
    device choose its start alone. Whatever the prices, no schedule collects more than the whole
    channel's price plus the devices' profits. Subgradient steps then lower that sum.
    """
    fits = fleet.upload_time < round_time
    rate, upload, cap = (x[fits, None] for x in (fleet.rate, fleet.upload_time, fleet.max_batch))
    edges = np.linspace(0, round_time, _SLOTS + 1)
    # Profit is piecewise linear in the start, so it peaks where one of its pieces ends.
    starts = np.hstack([edges + 0 * upload, edges - upload, cap / rate]).clip(
        0, round_time - upload
    )
    batches, ends = np.minimum(rate * starts, cap), starts + upload
    least, best, width, stride = math.inf, prices, edges[1], 1.0
    for _ in range(_STEPS):
        paid = np.concatenate(([0.0], prices.cumsum())) * width
        profit = batches - np.interp(ends, edges, paid) + np.interp(starts, edges, paid)
        choice = profit.argmax(axis=1, keepdims=True)
        own, start = (np.take_along_axis(x, choice, 1) for x in (profit, starts))
        samples = float(paid[-1] + own.clip(0).sum())
        if samples < least:
            least, best = samples, prices
        else:
            stride *= 0.8
        used = (np.clip(edges - start, 0, upload) * (own > 0)).sum(axis=0)
        excess = np.diff(used) - width
        if least < enough or not excess.any() or options.out_of_time:
            break
        step = stride * (samples - 0.99 * enough) / (excess @ excess)
        prices = np.maximum(prices + step * excess, 0)
    return least, best
