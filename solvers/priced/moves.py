"""A compiled local search for a round at prices: add, drop, exchange or move a device.

A search over a whole run solves each round dozens of times, each time from the last answer.
"""

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.compiled import compiled, inlined, subroutine
from wflopt.core.ranking import rising_order
from wflopt.core.tolerances import CLEAR_GAIN
from wflopt.solvers.priced.orders import Round, Tried, rules_at, tried

_CLOSEST_CALLS = 8
"""So many of the devices that take part are exchanged with so many of the others."""
_FURTHEST_MOVE = 4
"""In the order, in places. A device may also move to the front."""
_NONE = -1
_ADD_OR_DROP, _EXCHANGE, _REORDER = range(3)

Move = tuple[int, int, int]
"""A device that leaves the order, one that joins it, and its place. Each may be _NONE."""


@compiled
def improved(problem: Round, order: Rows, most_work: int) -> Tried:
    """Take each move that helps, until none does or so many uploads have been priced."""
    best: Tried = tried(problem, order, 0.0)
    change = np.zeros(len(problem.joining))  # What adding or dropping each device last cost.
    first_kind = _ADD_OR_DROP if problem.objective.selects else _REORDER
    kind = first_kind
    while most_work > 0 and kind <= _REORDER:
        has_gained = False
        for leaving, joining, place in _moves(problem, best, change, kind):
            other = _after(problem, best, leaving, joining, place) if most_work > 0 else order[:0]
            if len(other) == 0:
                continue
            trial, most_work = tried(problem, other, best.start), most_work - len(other)
            if kind == _ADD_OR_DROP:
                change[max(leaving, joining)] = trial.cost - best.cost
            is_cheaper = trial.cost + CLEAR_GAIN * abs(trial.cost) < best.cost
            if trial.missed < best.missed or (trial.missed == best.missed and is_cheaper):
                best, has_gained = trial, True
        kind = first_kind if has_gained else kind + 1
    return best


@inlined
def _moves(problem: Round, best: Tried, change: Floats, kind: int) -> list[Move]:
    order, inside = best.order, np.zeros(len(change), dtype=np.bool_)
    for device in order:
        inside[device] = True
    if kind == _ADD_OR_DROP:
        return [(k, _NONE, _NONE) if inside[k] else (_NONE, k, _NONE) for k in range(len(change))]
    moves = [(_NONE, _NONE, _NONE) for _ in range(0)]
    if kind == _REORDER:
        for place, device in enumerate(order):
            first = max(place - _FURTHEST_MOVE, 0)
            for other in range(first, min(place + _FURTHEST_MOVE, len(order))):
                if other != place:
                    moves.append((device, device, 0 if other == first else other))
        return moves
    ranked, exchanged, tries = rising_order(change), order.copy(), 0
    for leaving in ranked:
        if inside[leaving] and tries < _CLOSEST_CALLS:
            place, allowed, tries = _place_of(order, leaving), 0, tries + 1
            for joining in ranked:
                if not inside[joining] and allowed < _CLOSEST_CALLS:
                    exchanged[place] = joining
                    if rules_at(problem.limits, exchanged)[0] <= best.missed:
                        moves.append((leaving, joining, _NONE))
                        allowed += 1
            exchanged[place] = leaving
    return moves


@inlined
def _after(problem: Round, best: Tried, leaving: int, joining: int, place: int) -> Rows:
    """The order after a move. It is empty if an earlier move has made this one impossible."""
    order = best.order
    has_left = leaving != _NONE and _place_of(order, leaving) == _NONE
    if has_left or (joining != leaving and _place_of(order, joining) != _NONE):
        return order[:0]
    other, size = np.empty(len(order) + 1, dtype=np.int64), 0
    for device in order:
        if device != leaving:
            other[size] = device
            size += 1
    if joining == _NONE:
        return other[:size]
    if place == _NONE:
        place = _usual_place(problem, best.batch, other[:size], joining)
    for later in range(size, place, -1):
        other[later] = other[later - 1]
    other[place] = joining
    return other[: size + 1]


@subroutine
def _place_of(order: Rows, device: int) -> int:
    for place in range(len(order)):
        if order[place] == device:
            return place
    return _NONE


@inlined
def _usual_place(problem: Round, batch: Floats, order: Rows, device: int) -> int:
    """By the paper's rules: in the order of what a later start gains, for a second of upload."""
    devices, worth = problem.devices, problem.objective.loss_weight / batch.sum() ** 2

    def key(one: int) -> float:
        gain = devices.weight[one] ** 2 / devices.rate[one]
        if problem.objective.pooled:
            gain = devices.rate[one] * max(1 - problem.per_sample[one] / worth, 0.0)
        return float(gain / devices.upload_time[one])

    place, own = 0, key(device)
    for other in order:
        place += key(other) < own
    return place
