"""The compiled loops of the non-IID heuristics. Arrays come in the base order.

They stand in one file because Numba's cache misses a change to a function in another file.
"""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.arrays import Flags
from wflopt.core.compiled import compiled, inlined, subroutine
from wflopt.core.objective import Objective
from wflopt.core.tolerances import SHORT_ROUNDING

NO_LEADER = -1
_START_PRECISION = 1e-7
"""Relative. The cost is flat at the best first start, so its own error is the square of this."""

# Later keys are nearly in the base order already, so the look ahead for the least key shrinks:
# it is everyone for the first few positions, and never fewer than a few dozen devices.
_POSITIONS_THAT_SEE_ALL = 8
_LEAST_LOOK_AHEAD = 32


class Devices(NamedTuple):
    """What a set's cost is made of. Dividing by the set's weight turns p into the share q."""

    urgency: Floats
    """b = A p^2 / C."""
    upload_time: Floats
    weight: Floats
    """p."""
    drift: Floats
    """w p tau."""


@compiled
def priced(
    urgency: Floats, upload_time: Floats, order: Rows, time_weight: float, fixed_start: float
) -> tuple[float, float]:
    """An order's least cost and its first start, by Newton's method as in Theorem 6.
    Without a time weight, the first start is `fixed_start`."""
    first_start = math.sqrt(urgency[order[0]] / time_weight) if time_weight > 0 else fixed_start
    while True:
        # As the first start grows, the loss falls at `slope`; `curvature` is half the next
        # derivative.
        start, loss, slope, curvature = first_start, 0.0, 0.0, 0.0
        for i in order:
            inverse = 1 / start
            term = urgency[i] * inverse
            loss += term
            slope += term * inverse
            curvature += term * inverse**2
            start += upload_time[i]
        step = (math.sqrt(slope / time_weight) - 1) * slope / curvature if time_weight > 0 else 0.0
        if not step > _START_PRECISION * first_start:  # A step of NaN ends the loop too.
            return loss + time_weight * first_start, first_start
        first_start += step


@compiled
def least_key_order(urgency: Floats, upload_time: Floats, start: float, leader: int) -> Rows:
    """After `leader`, if there is one, always take the least key a (1 + s / M) next."""
    size = len(urgency)
    order = np.arange(size)
    for position in range(size):
        pick, least_key = position, math.inf
        look_ahead = _LEAST_LOOK_AHEAD + _POSITIONS_THAT_SEE_ALL * size // (position + 1)
        for place in range(position, min(size, position + look_ahead)):
            device = order[place]
            time_part = start * urgency[device] / upload_time[device]
            if time_part >= least_key:
                break  # It only rises along the base order.
            if urgency[device] + time_part < least_key:
                pick, least_key = place, urgency[device] + time_part
        if position == 0 and leader != NO_LEADER:
            pick = leader
        _move(order, pick, position)
        start += upload_time[order[position]]
    return order


@compiled
def reinsert(
    urgency: Floats, upload_time: Floats, order: Rows, first_start: float, reach: int
) -> None:
    """Move each device to its best place within `reach` places, at this first start."""
    size = len(order)
    start = np.empty(size + 1)
    start[0] = first_start
    _retime(start, upload_time, order, 0, size)
    for place in range(size):
        device = order[place]
        present_loss = urgency[device] / start[place] * (1 - SHORT_ROUNDING)
        best_change, target = 0.0, place

        # Moved later, it lets those that it passes start sooner.
        change, now = -present_loss, start[place]
        for later in range(place + 1, min(size, place + 1 + reach)):
            change += urgency[order[later]] * (1 / now - 1 / start[later])
            now += upload_time[order[later]]
            if change + urgency[device] / now < best_change:
                best_change, target = change + urgency[device] / now, later

        # Moved earlier, it gives them longer to compute.
        change = -present_loss
        for earlier in range(place - 1, max(-1, place - 1 - reach), -1):
            now = start[earlier]
            change += urgency[order[earlier]] * (1 / (now + upload_time[device]) - 1 / now)
            if change + urgency[device] / now < best_change:
                best_change, target = change + urgency[device] / now, earlier

        _move(order, place, target)
        _retime(start, upload_time, order, min(place, target), max(place, target))


@compiled
def set_cost(devices: Devices, chosen: Flags, objective: Objective) -> float:
    """The objective of a set in the better of the base order and the least-key order; infinite
    if it is empty or misses the deadline."""
    size = 0
    for is_member in chosen:
        size += is_member
    urgency, upload_time = np.empty(size), np.empty(size)
    place, weight, drift, uploads = 0, 0.0, 0.0, 0.0
    for i in range(len(chosen)):
        if chosen[i]:
            urgency[place], upload_time[place] = devices.urgency[i], devices.upload_time[i]
            place += 1
            uploads += devices.upload_time[i]
            weight += devices.weight[i]
            drift += devices.drift[i]
    if size == 0 or 0 < objective.deadline <= uploads:
        return math.inf
    for place in range(size):
        urgency[place] /= weight**2
    fixed_start = objective.deadline - uploads
    base_cost, start = priced(
        urgency, upload_time, np.arange(size), objective.time_weight, fixed_start
    )
    order = least_key_order(urgency, upload_time, start, NO_LEADER)
    key_cost, _ = priced(urgency, upload_time, order, objective.time_weight, fixed_start)
    return float(min(base_cost, key_cost) + objective.time_weight * uploads + drift / weight)


@compiled
def improve_set(
    devices: Devices, chosen: Flags, objective: Objective, trials: int
) -> tuple[float, int]:
    """Add or drop one device while that helps, and swap two when it does not.
    Returns the cost reached and how many of the `trials` are left."""
    cost = set_cost(devices, chosen, objective)
    while trials > 0:
        before = cost
        cost, trials = _add_or_drop(devices, chosen, objective, cost, trials)
        if cost == before:
            cost, trials = _swap(devices, chosen, objective, cost, trials)
        if cost == before:
            break
    return cost, trials


@inlined
def _add_or_drop(
    devices: Devices, chosen: Flags, objective: Objective, cost: float, trials: int
) -> tuple[float, int]:
    """One pass, which keeps each flip of a device that lowers the cost."""
    for i in range(min(len(chosen), trials)):
        trials -= 1
        chosen[i] = not chosen[i]
        new_cost = set_cost(devices, chosen, objective)
        if _is_lower(new_cost, cost):
            cost = new_cost
        else:
            chosen[i] = not chosen[i]
    return cost, trials


@inlined
def _swap(
    devices: Devices, chosen: Flags, objective: Objective, cost: float, trials: int
) -> tuple[float, int]:
    """One pass, which keeps each swap of a member for an outsider that lowers the cost."""
    for leaving in range(len(chosen)):
        for joining in range(len(chosen)):
            if not chosen[leaving] or chosen[joining]:
                continue
            if trials == 0:
                return cost, 0
            trials -= 1
            chosen[leaving], chosen[joining] = False, True
            new_cost = set_cost(devices, chosen, objective)
            if _is_lower(new_cost, cost):
                cost = new_cost
            else:
                chosen[leaving], chosen[joining] = True, False
    return cost, trials


@subroutine
def _is_lower(new_cost: float, cost: float) -> bool:
    return new_cost + SHORT_ROUNDING * abs(new_cost) < cost


@subroutine
def _move(order: Rows, source: int, target: int) -> None:
    """Move one device to another place, and shift those between by one."""
    device = order[source]
    step = 1 if target > source else -1
    for place in range(source, target, step):
        order[place] = order[place + step]
    order[target] = device


@subroutine
def _retime(start: Floats, upload_time: Floats, order: Rows, first: int, last: int) -> None:
    """Work out the upload starts after place `first` anew, up to place `last`."""
    for place in range(first, last):
        start[place + 1] = start[place] + upload_time[order[place]]
