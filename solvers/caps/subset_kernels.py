"""The compiled passes of the search over subsets. docs/algorithms-caps.md derives them.

A *state* is a set of devices that ends the round, with a bit for each device. Each device has a
*term*, which depends on its start alone, and a set's loss rises with the sum of its terms.
"""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.arrays import Flags
from wflopt.core.compiled import compiled
from wflopt.core.tolerances import WHOLE_SLACK
from wflopt.solvers.caps.kernels import CappedDevices, Rules

_EARLIEST_TOUCH = 0.75
"""A tangent touches no earlier than this share of the latest start. One to 1 / s that touched at
half of it would fall to 0 there, however narrow the range."""


class Pass(NamedTuple):
    """What a pass assumes. A *time* is the round time, or where all take part, the first start."""

    time: float
    """The terms are those at this time."""
    limit: float
    """Only a schedule with a smaller score is of interest."""
    tangents: bool
    """Whether each term is replaced by a tangent, which is below it from `low` to `high`."""
    low: float
    high: float


@compiled
def forward(
    devices: CappedDevices, rules: Rules, this: Pass, states: Rows, least: Floats
) -> tuple[float, int]:
    """Fill in `least`, each state's least sum of terms; `states` must rise. Returns the least
    score of a state as a whole schedule, and that state."""
    best_score, best_state = math.inf, 0
    for state in states:
        offset, weight, drift = _sums(devices, rules, state)
        total = 0.0 if state == 0 else math.inf
        if this.high + offset >= 0:
            for i in range(len(devices.rate)):
                if state >> i & 1 and least[state ^ 1 << i] < math.inf:
                    term = _term(devices, rules, this, i, offset)
                    total = min(total, least[state ^ 1 << i] + term)
        least[state] = total
        if _is_schedule(devices, rules, state):
            score = total if rules.pooled else rules.loss_weight * (total / weight**2) + drift
            if score < best_score:
                best_score, best_state = score, state
    return best_score, best_state


@compiled
def backward(
    devices: CappedDevices,
    rules: Rules,
    this: Pass,
    states: Rows,
    least: Floats,
    room: Floats,
    alive: Flags,
) -> None:
    """Fill in `room`: the sum of terms below which a state can still grow into a schedule of
    interest. Marks the states whose least sum is below it. Larger states must be done already."""
    for place in range(len(states) - 1, -1, -1):
        state = states[place]
        if least[state] == math.inf:
            continue
        offset, weight, drift = _sums(devices, rules, state)
        if _is_schedule(devices, rules, state):
            as_it_is = this.limit
            if not rules.pooled:
                as_it_is = (this.limit - drift) / rules.loss_weight * weight**2
            room[state] = max(room[state], as_it_is)
        if least[state] >= room[state]:
            continue
        alive[place] = True
        for i in range(len(devices.rate)):
            if state >> i & 1 and least[state ^ 1 << i] < math.inf:
                left = room[state] - _term(devices, rules, this, i, offset)
                room[state ^ 1 << i] = max(room[state ^ 1 << i], left)


@compiled
def best_order(devices: CappedDevices, rules: Rules, this: Pass, state: int, least: Floats) -> Rows:
    """The order that gave a state its least sum."""
    order = np.empty(len(devices.rate), np.int64)
    count = 0
    while state != 0:
        offset, _, _ = _sums(devices, rules, state)
        first, least_total = 0, math.inf
        for i in range(len(devices.rate)):
            if state >> i & 1:
                total = least[state ^ 1 << i] + _term(devices, rules, this, i, offset)
                if total < least_total:
                    first, least_total = i, total
        order[count] = first
        count += 1
        state ^= 1 << first
    return order[:count]


@compiled
def _is_schedule(devices: CappedDevices, rules: Rules, state: int) -> bool:
    return state != 0 if rules.selects else state == (1 << len(devices.rate)) - 1


@compiled
def _sums(devices: CappedDevices, rules: Rules, state: int) -> tuple[float, float, float]:
    """The start of the state's first device less the time, its weight, and its drift term."""
    inside, outside, weight, drift = 0.0, 0.0, 0.0, 0.0
    for i in range(len(devices.rate)):
        if state >> i & 1:
            inside += devices.upload_time[i]
            weight += devices.weight[i]
            drift += devices.weight[i] * devices.drift[i]
        else:
            outside += devices.upload_time[i]
    if rules.selects:
        return -inside, weight, drift / weight
    return outside, weight, 0.0  # With everyone in, the drift is not controllable.


@compiled
def _term(devices: CappedDevices, rules: Rules, this: Pass, i: int, offset: float) -> float:
    """Minus the batch if batches are pooled, and otherwise the squared weight over it."""
    rate, cap, latest = devices.rate[i], devices.cap[i], this.high + offset
    if rules.whole and rate * latest * WHOLE_SLACK < 1:
        return math.inf
    if not this.tangents:
        finished = rate * (this.time + offset)
        batch = min(np.floor(finished * WHOLE_SLACK) if rules.whole else finished, cap)
        return float(-batch if rules.pooled else devices.weight[i] ** 2 / batch)

    touch = max((this.low + this.high) / 2 + offset, _EARLIEST_TOUCH * latest)
    batch = min(rate * touch, cap)
    gained = rate * (this.time + offset - touch) if batch < cap else 0.0
    if rules.pooled:
        return float(-(batch + gained))
    if batch == 0:
        return math.inf
    return float(devices.weight[i] ** 2 / batch * (1 - gained / batch))
