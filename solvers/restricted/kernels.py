"""The compiled local search for fleets with caps, for all three problems."""

import math

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.solvers.compiled import compiled

Devices = tuple[Floats, Floats, Floats, Floats, Floats]
"""The rate, the upload time, the cap, p, and w tau."""
Goal = tuple[float, float, float, float, bool]
"""A, B, the deadline, the total batch (0 for what the goal lacks), and whether data is IID."""
_BISECTIONS = 32


@compiled
def _variance(devices: Devices, pooled: bool, order: Rows, start: float) -> tuple[float, float]:
    """The variance term over A at this first start, and how fast it falls as that grows."""
    rate, upload_time, cap, weight, _ = devices
    total, slope, weights = 0.0, 0.0, 0.0
    for i in order:
        batch = min(rate[i] * start, cap[i])
        growth = rate[i] if batch < cap[i] else 0.0
        if pooled:
            total, slope = total + batch, slope + growth
        else:
            term = weight[i] ** 2 / batch
            total, slope, weights = total + term, slope + term * growth / batch, weights + weight[i]
        start += upload_time[i]
    return (1 / total, slope / total**2) if pooled else (total / weights**2, slope / weights**2)


@compiled
def priced(devices: Devices, goal: Goal, order: Rows) -> tuple[float, float]:
    """An order's least objective and its first start; infinite if it cannot meet the goal."""
    loss_weight, time_weight, deadline, total_batch, pooled = goal
    uploads, weights, drift, slowest = 0.0, 0.0, 0.0, math.inf
    for i in order:
        uploads, slowest = uploads + devices[1][i], min(slowest, devices[0][i])
        weights, drift = weights + devices[3][i], drift + devices[3][i] * devices[4][i]
    start = deadline - uploads
    if not deadline:
        start = (
            total_batch / slowest if total_batch else math.sqrt(loss_weight / time_weight / slowest)
        )
        low = start * 1e-15
        for _ in range(_BISECTIONS):
            middle = math.sqrt(low * start)
            variance, fall = _variance(devices, pooled, order, middle)
            if variance * total_batch > 1 + 1e-12 or loss_weight * fall > time_weight:
                low = middle
            else:
                start = middle
    variance = _variance(devices, pooled, order, start)[0]
    if len(order) == 0 or start < 0 or variance * total_batch > 1 + 1e-12:
        return math.inf, 0.0
    return loss_weight * variance + drift / weights + time_weight * (start + uploads), start


@compiled
def _own_cost(devices: Devices, pooled: bool, i: int, start: float) -> float:
    batch = min(devices[0][i] * start, devices[2][i])
    return float(-batch if pooled else devices[3][i] ** 2 / batch)


@compiled
def swap_neighbours(devices: Devices, pooled: bool, order: Rows, first: float, passes: int) -> None:
    """At a fixed first start, a swap changes two devices' costs only, so it is cheap to test."""
    upload_time = devices[1]
    for _ in range(passes):
        start, swapped = first, False
        for place in range(len(order) - 1):
            i, j = order[place], order[place + 1]
            now = _own_cost(devices, pooled, i, start)
            now += _own_cost(devices, pooled, j, start + upload_time[i])
            then = _own_cost(devices, pooled, j, start)
            then += _own_cost(devices, pooled, i, start + upload_time[j])
            if then + 1e-13 * abs(then) < now:
                order[place], order[place + 1], swapped = j, i, True
            start += upload_time[order[place]]
        if not swapped:
            return


@compiled
def best_move(
    devices: Devices, goal: Goal, order: Rows, device: int, selecting: bool, stride: int
) -> Rows:
    """The best of moving, adding or dropping `device`, or putting it in another's place.
    Beyond the first few, only every `stride`-th place is tried."""
    rest = order[order != device]
    best, least = order, priced(devices, goal, order)[0]
    for place in range(-1 if selecting else 0, len(rest) + 1):
        if place > 2 and (place + device) % stride:
            continue
        for replaced in range(2 if selecting and 0 <= place < len(rest) == len(order) else 1):
            trial = rest
            if place >= 0:
                trial = np.concatenate((rest[:place], np.full(1, device), rest[place + replaced :]))
            cost = priced(devices, goal, trial)[0]
            if cost + 1e-9 * abs(cost) < least:
                best, least = trial, cost
    return best
