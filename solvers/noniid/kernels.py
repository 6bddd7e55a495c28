"""The compiled loops of the non-IID heuristics. Arrays come in the base order.

They stand in one file because Numba's cache misses a change to a function in another file.
"""

import math

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.arrays import Flags
from wflopt.solvers.compiled import compiled

Devices = tuple[Floats, Floats, Floats, Floats]
"""A p^2 / C, the upload time, p, and w p tau."""


@compiled
def priced(
    urgency: Floats, upload_time: Floats, order: Rows, time_weight: float, fixed_start: float
) -> tuple[float, float]:
    """An order's least cost and its first start, by Newton's method as in Theorem 6."""
    first_start = math.sqrt(urgency[order[0]] / time_weight) if time_weight else fixed_start
    while True:
        start, loss, pull, bend = first_start, 0.0, 0.0, 0.0
        for i in order:
            inverse = 1 / start
            term = urgency[i] * inverse
            loss, pull, bend = loss + term, pull + term * inverse, bend + term * inverse**2
            start += upload_time[i]
        step = (math.sqrt(pull / time_weight) - 1) * pull / bend if time_weight else 0.0
        if not step > 1e-7 * first_start:
            return loss + time_weight * first_start, first_start
        first_start += step


@compiled
def least_key_order(urgency: Floats, upload_time: Floats, start: float, leader: int) -> Rows:
    """Always take the least key a (1 + s / M) next, after `leader` unless that is -1."""
    size = len(urgency)
    order = np.arange(size)
    for position in range(size):
        pick, least = position, math.inf
        # Later keys are nearly in the base order already, so the look ahead can shrink.
        for other in range(position, min(size, position + 32 + 8 * size // (position + 1))):
            growing = start * urgency[order[other]] / upload_time[order[other]]
            if growing >= least:
                break
            if urgency[order[other]] + growing < least:
                pick, least = other, urgency[order[other]] + growing
        _move(order, leader if position == 0 and leader >= 0 else pick, position)
        start += upload_time[order[position]]
    return order


@compiled
def reinsert(urgency: Floats, upload_time: Floats, order: Rows, first: float, reach: int) -> None:
    """Move each device to its best place within `reach` places, at this first start."""
    size = len(order)
    start = np.empty(size + 1)
    start[0] = first
    _retime(start, upload_time, order, 0, size)
    for place in range(size):
        device = order[place]
        own, best, target = urgency[device] / start[place], 0.0, place
        change, now = -own * (1 - 1e-13), start[place]
        for later in range(place + 1, min(size, place + 1 + reach)):
            change += urgency[order[later]] * (1 / now - 1 / start[later])
            now += upload_time[order[later]]
            if change + urgency[device] / now < best:
                best, target = change + urgency[device] / now, later
        change = -own * (1 - 1e-13)
        for earlier in range(place - 1, max(-1, place - 1 - reach), -1):
            now = start[earlier]
            change += urgency[order[earlier]] * (1 / (now + upload_time[device]) - 1 / now)
            if change + urgency[device] / now < best:
                best, target = change + urgency[device] / now, earlier
        _move(order, place, target)
        _retime(start, upload_time, order, min(place, target), max(place, target))


@compiled
def set_cost(devices: Devices, chosen: Flags, time_weight: float, deadline: float) -> float:
    """The objective of a set in its least-key order; infinite if it is empty or too slow."""
    size = 0
    for member in chosen:
        size += member
    urgency, upload_time = np.empty(size), np.empty(size)
    place, weight, drift, uploads = 0, 0.0, 0.0, 0.0
    for i in range(len(chosen)):
        if chosen[i]:
            urgency[place], upload_time[place] = devices[0][i], devices[1][i]
            place, uploads = place + 1, uploads + devices[1][i]
            weight, drift = weight + devices[2][i], drift + devices[3][i]
    if size == 0 or (deadline and uploads >= deadline):
        return math.inf
    for place in range(size):
        urgency[place] /= weight**2
    best, start = priced(urgency, upload_time, np.arange(size), time_weight, deadline - uploads)
    order = least_key_order(urgency, upload_time, start, -1)
    best = min(best, priced(urgency, upload_time, order, time_weight, deadline - uploads)[0])
    return float(best + time_weight * uploads + drift / weight)


@compiled
def improve_set(
    devices: Devices, chosen: Flags, time_weight: float, deadline: float, trials: int
) -> tuple[float, int]:
    """Add or drop one device while that helps, and swap two when it does not.
    Returns the cost reached and how many of the `trials` are left."""
    best = set_cost(devices, chosen, time_weight, deadline)
    swapping = False
    while True:
        before = best
        for i in range(len(chosen)):
            for j in range(len(chosen) if swapping else 1):
                if swapping and (not chosen[i] or chosen[j]):
                    continue
                if trials == 0:
                    return best, 0
                trials -= 1
                _flip(chosen, i, j if swapping else i)
                cost = set_cost(devices, chosen, time_weight, deadline)
                if cost + 1e-13 * abs(cost) < best:
                    best = cost
                else:
                    _flip(chosen, i, j if swapping else i)
        if swapping and best == before:
            return best, trials
        swapping = best == before


@compiled
def _flip(chosen: Flags, i: int, j: int) -> None:
    chosen[i], chosen[j] = not chosen[i], not chosen[j]


@compiled
def _move(order: Rows, source: int, target: int) -> None:
    step, device = 1 if target > source else -1, order[source]
    for place in range(source, target, step):
        order[place] = order[place + step]
    order[target] = device


@compiled
def _retime(start: Floats, upload_time: Floats, order: Rows, first: int, last: int) -> None:
    for place in range(first, last):
        start[place + 1] = start[place] + upload_time[order[place]]
