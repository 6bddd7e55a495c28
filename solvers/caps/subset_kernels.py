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
from wflopt.core.objective import Columns, Objective, cost, finished_batch, term
from wflopt.core.tolerances import WHOLE_SLACK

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
    devices: Columns, objective: Objective, this: Pass, states: Rows, least: Floats
) -> tuple[float, int]:
    """Fill in `least`, each state's least sum of terms; `states` must rise. Returns the least
    score of a state as a whole schedule, and that state."""
    best_score, best_state = math.inf, 0
    for state in states:
        offset, weight, drift = _sums(devices, objective, state)
        total = 0.0 if state == 0 else math.inf
        if this.high + offset >= 0:
            for i in range(len(devices.rate)):
                if state >> i & 1 and least[state ^ 1 << i] < math.inf:
                    own = _term(devices, objective, this, i, offset)
                    total = min(total, least[state ^ 1 << i] + own)
        least[state] = total
        if _is_schedule(devices, objective, state):
            score = total if objective.pooled else cost(objective, total, weight, drift, 0.0)
            if score < best_score:
                best_score, best_state = score, state
    return best_score, best_state


@compiled
def backward(
    devices: Columns,
    objective: Objective,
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
        offset, weight, drift = _sums(devices, objective, state)
        if _is_schedule(devices, objective, state):
            as_it_is = this.limit
            if not objective.pooled:
                as_it_is = (this.limit - drift / weight) / objective.loss_weight * weight**2
            room[state] = max(room[state], as_it_is)
        if least[state] >= room[state]:
            continue
        alive[place] = True
        for i in range(len(devices.rate)):
            if state >> i & 1 and least[state ^ 1 << i] < math.inf:
                left = room[state] - _term(devices, objective, this, i, offset)
                room[state ^ 1 << i] = max(room[state ^ 1 << i], left)


@compiled
def best_order(
    devices: Columns, objective: Objective, this: Pass, state: int, least: Floats
) -> Rows:
    """The order that gave a state its least sum."""
    order = np.empty(len(devices.rate), np.int64)
    count = 0
    while state != 0:
        offset, _, _ = _sums(devices, objective, state)
        first, least_total = 0, math.inf
        for i in range(len(devices.rate)):
            if state >> i & 1:
                total = least[state ^ 1 << i] + _term(devices, objective, this, i, offset)
                if total < least_total:
                    first, least_total = i, total
        order[count] = first
        count += 1
        state ^= 1 << first
    return order[:count]


@compiled
def _is_schedule(devices: Columns, objective: Objective, state: int) -> bool:
    return state != 0 if objective.selects else state == (1 << len(devices.rate)) - 1


@compiled
def _sums(devices: Columns, objective: Objective, state: int) -> tuple[float, float, float]:
    """The start of the state's first device less the time, and its weight and drift."""
    inside, outside, weight, drift = 0.0, 0.0, 0.0, 0.0
    for i in range(len(devices.rate)):
        if state >> i & 1:
            inside += devices.upload_time[i]
            weight += devices.weight[i]
            drift += devices.weight[i] * devices.drift[i]
        else:
            outside += devices.upload_time[i]
    if objective.selects:
        return -inside, weight, drift
    return outside, weight, 0.0  # With everyone in, the drift is not controllable.


@compiled
def _term(devices: Columns, objective: Objective, this: Pass, i: int, offset: float) -> float:
    """A device's term, or its tangent."""
    rate, cap, latest = devices.rate[i], devices.cap[i], this.high + offset
    if objective.whole and rate * latest * WHOLE_SLACK < 1:
        return math.inf
    if not this.tangents:
        batch = finished_batch(objective, rate, cap, this.time + offset)
        return float(term(objective, devices.weight[i], batch))

    touch = max((this.low + this.high) / 2 + offset, _EARLIEST_TOUCH * latest)
    batch = min(rate * touch, cap)
    gained = rate * (this.time + offset - touch) if batch < cap else 0.0
    if objective.pooled:
        return float(-(batch + gained))
    if batch == 0:
        return math.inf
    return float(devices.weight[i] ** 2 / batch * (1 - gained / batch))
