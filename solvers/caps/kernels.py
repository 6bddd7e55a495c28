"""The compiled local search for fleets with caps, for all three problems."""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Instance, Rows
from wflopt.core.compiled import compiled
from wflopt.core.tolerances import CLEAR_GAIN, LONG_ROUNDING, RULE_TOLERANCE, SHORT_ROUNDING
from wflopt.solvers.base.goal_numbers import GoalNumbers

_EARLIEST_SHARE = 1e-15
"""The search for a first start goes down to this share of the latest that it can be."""
_BISECTIONS = 32
"""On a log scale, they narrow that range to about eight digits."""
_FIRST_PLACES = 3
"""These set the first start for all, so a move always tries them."""


class CappedDevices(NamedTuple):
    rate: Floats
    upload_time: Floats
    cap: Floats
    weight: Floats
    drift: Floats
    """w tau."""


class Rules(NamedTuple):
    """What compiled code must know of an instance, beside its devices."""

    pooled: bool
    selects: bool
    whole: bool
    loss_weight: float
    time_weight: float


def capped_devices(instance: Instance) -> CappedDevices:
    fleet = instance.with_fractional_batches().fleet  # Its caps are whole if batches are.
    # Copies, since Numba would compile anew for arrays that are read-only.
    return CappedDevices(
        rate=np.array(fleet.rate),
        upload_time=np.array(fleet.upload_time),
        cap=np.array(fleet.max_batch),
        weight=np.ones(len(fleet)) if instance.pooled else fleet.weight / fleet.weight.max(),
        drift=instance.drift_weight * fleet.heterogeneity,
    )


def rules_of(instance: Instance) -> Rules:
    whole = bool(instance.integer)
    return Rules(
        instance.pooled, instance.selects, whole, instance.loss_weight, instance.time_weight
    )


@compiled
def priced(
    devices: CappedDevices, goal: GoalNumbers, pooled: bool, order: Rows
) -> tuple[float, float]:
    """An order's least objective and its first start; infinite if it cannot meet the goal."""
    if len(order) == 0:
        return math.inf, 0.0
    uploads, weight, drift, least_rate = 0.0, 0.0, 0.0, math.inf
    for i in order:
        uploads += devices.upload_time[i]
        weight += devices.weight[i]
        drift += devices.weight[i] * devices.drift[i]
        least_rate = min(least_rate, devices.rate[i])
    if goal.deadline > 0:
        start = goal.deadline - uploads
    else:
        start = _best_first_start(devices, goal, pooled, order, least_rate)
    variance, _ = _variance(devices, pooled, order, start)
    if start < 0 or _short_of_total(goal, variance):
        return math.inf, 0.0
    cost = goal.loss_weight * variance + drift / weight + goal.time_weight * (start + uploads)
    return cost, start


@compiled
def least_costs(
    devices: CappedDevices, goal: GoalNumbers, pooled: bool, whole: bool, orders: Rows
) -> Floats:
    """`priced` for each row of `orders`. With whole batches it is a lower bound, for which the
    first start waits until each device can finish one sample."""
    costs = np.empty(len(orders))
    for number, order in enumerate(orders):
        costs[number], start = priced(devices, goal, pooled, order)
        earliest, wait = 0.0, 0.0
        for i in order:
            earliest = max(earliest, 1 / devices.rate[i] - wait)
            wait += devices.upload_time[i]
        if whole and earliest > start and costs[number] < math.inf:
            gain = _variance(devices, pooled, order, start)[0]
            gain -= _variance(devices, pooled, order, earliest)[0]
            costs[number] += goal.time_weight * (earliest - start) - goal.loss_weight * gain
            if goal.deadline > 0 and earliest + wait > goal.deadline * (1 + RULE_TOLERANCE):
                costs[number] = math.inf
    return costs


@compiled
def _best_first_start(
    devices: CappedDevices, goal: GoalNumbers, pooled: bool, order: Rows, least_rate: float
) -> float:
    """By bisection, below the start that the slowest device would need alone."""
    if goal.total_batch > 0:
        high = goal.total_batch / least_rate
    else:
        high = math.sqrt(goal.loss_weight / goal.time_weight / least_rate)
    low = high * _EARLIEST_SHARE
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        variance, slope = _variance(devices, pooled, order, middle)
        if _short_of_total(goal, variance) or goal.loss_weight * slope > goal.time_weight:
            low = middle
        else:
            high = middle
    return high


@compiled
def _short_of_total(goal: GoalNumbers, variance: float) -> bool:
    """A total batch is a goal for pooled batches only, whose variance is 1 / their sum."""
    return variance * goal.total_batch > (1 + LONG_ROUNDING)


@compiled
def _variance(
    devices: CappedDevices, pooled: bool, order: Rows, start: float
) -> tuple[float, float]:
    """The variance term over A at this first start, and how fast it falls as that grows."""
    rate, upload_time, cap, weight, _ = devices
    total, slope, total_weight = 0.0, 0.0, 0.0
    for i in order:
        batch = min(rate[i] * start, cap[i])
        growth = rate[i] if batch < cap[i] else 0.0
        if pooled:
            total += batch
            slope += growth
        else:
            term = weight[i] ** 2 / batch
            total += term
            slope += term * growth / batch
            total_weight += weight[i]
        start += upload_time[i]
    if pooled:
        return 1 / total, slope / total**2
    return total / total_weight**2, slope / total_weight**2


@compiled
def swap_neighbours(
    devices: CappedDevices, pooled: bool, order: Rows, first_start: float, passes: int
) -> None:
    """At a fixed first start, a swap changes two devices' costs only, so it is cheap to test."""
    upload_time = devices.upload_time
    for _ in range(passes):
        start, any_swap = first_start, False
        for place in range(len(order) - 1):
            i, j = order[place], order[place + 1]
            as_is = _device_cost(devices, pooled, i, start)
            as_is += _device_cost(devices, pooled, j, start + upload_time[i])
            swapped = _device_cost(devices, pooled, j, start)
            swapped += _device_cost(devices, pooled, i, start + upload_time[j])
            if swapped + SHORT_ROUNDING * abs(swapped) < as_is:
                order[place], order[place + 1] = j, i
                any_swap = True
            start += upload_time[order[place]]
        if not any_swap:
            return


@compiled
def _device_cost(devices: CappedDevices, pooled: bool, i: int, start: float) -> float:
    """A device's part in a sum that ranks the orders of one set as the loss does."""
    batch = min(devices.rate[i] * start, devices.cap[i])
    return float(-batch if pooled else devices.weight[i] ** 2 / batch)


@compiled
def best_move(
    devices: CappedDevices,
    goal: GoalNumbers,
    pooled: bool,
    selects: bool,
    order: Rows,
    device: int,
    stride: int,
) -> Rows:
    """The best of dropping, moving or adding `device`, or putting it in another's place.
    Beyond the first few, only every `stride`-th place is tried."""
    others = order[order != device]
    is_outsider = len(others) == len(order)
    best, least = order, priced(devices, goal, pooled, order)[0]
    if selects:
        best, least = _better(devices, goal, pooled, others, best, least)
    alone = np.full(1, device)
    for place in range(len(others) + 1):
        if place >= _FIRST_PLACES and (place + device) % stride != 0:
            continue
        inserted = np.concatenate((others[:place], alone, others[place:]))
        best, least = _better(devices, goal, pooled, inserted, best, least)
        if selects and is_outsider and place < len(others):
            replacing = np.concatenate((others[:place], alone, others[place + 1 :]))
            best, least = _better(devices, goal, pooled, replacing, best, least)
    return best


@compiled
def _better(
    devices: CappedDevices, goal: GoalNumbers, pooled: bool, trial: Rows, best: Rows, least: float
) -> tuple[Rows, float]:
    """`trial` and its cost if it clearly beats `best`, which costs `least`; else those two."""
    cost, _ = priced(devices, goal, pooled, trial)
    if cost + CLEAR_GAIN * abs(cost) < least:
        return trial, cost
    return best, least
