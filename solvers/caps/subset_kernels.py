"""The compiled passes of the search over subsets. docs/algorithms-caps.md derives them.

A *state* is a set of devices that ends the round, with a bit for each device. Each device has a
*term*, which depends on its start alone, and a set's loss rises with the sum of its terms.
"""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.compiled import compiled, inlined
from wflopt.core.objective import Columns, Objective, cost, finished_batch, term
from wflopt.core.tolerances import WHOLE_SLACK

_EARLIEST_TOUCH = 0.75
"""A tangent touches no earlier than this share of the latest start. One to 1 / s that touched at
half of it would fall to 0 there, however narrow the range."""


Part = tuple[int, int]
"""The places at which a part of a table begins and ends."""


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


class Table(NamedTuple):
    states: Rows
    """Those of a pass, rising."""
    least: Floats
    """Each one's least sum of terms. One more place, for any other state, stays infinite."""
    fingers: Rows
    """For each device, the place at which a state without it was last looked for."""


@compiled
def forward(
    devices: Columns, objective: Objective, this: Pass, table: Table, part: Part
) -> tuple[float, int]:
    """Fill in the least sums of this part. Returns the least score of a state as a whole
    schedule, and that state. Smaller states must be done already."""
    states, least, _ = table
    best_score, best_state = math.inf, 0
    for place in range(part[0], part[1]):
        state = states[place]
        offset, weight, drift = _sums(devices, objective, state)
        total = 0.0 if state == 0 else math.inf
        if this.high + offset >= 0:
            for i in range(len(devices.rate)):
                if state >> i & 1:
                    rest = least[_without(table, state, i)]
                    if rest < math.inf:
                        total = min(total, rest + _term(devices, objective, this, i, offset))
        least[place] = total
        if _is_schedule(devices, objective, state):
            score = total if objective.pooled else cost(objective, total, weight, drift, 0.0)
            if score < best_score:
                best_score, best_state = score, state
    return best_score, best_state


@compiled
def backward(
    devices: Columns, objective: Objective, this: Pass, table: Table, part: Part, room: Floats
) -> None:
    """Fill in `room`: the sum of terms below which a state can still grow into a schedule of
    interest. Larger states must be done already."""
    states, least, _ = table
    for place in range(part[1] - 1, part[0] - 1, -1):
        state = states[place]
        if least[place] == math.inf:
            continue
        offset, weight, drift = _sums(devices, objective, state)
        if _is_schedule(devices, objective, state):
            as_it_is = this.limit
            if not objective.pooled:
                as_it_is = (this.limit - drift / weight) / objective.loss_weight * weight**2
            room[place] = max(room[place], as_it_is)
        if least[place] >= room[place]:
            continue
        for i in range(len(devices.rate)):
            if state >> i & 1:
                rest = _without(table, state, i)
                if least[rest] < math.inf:
                    left = room[place] - _term(devices, objective, this, i, offset)
                    room[rest] = max(room[rest], left)


@compiled
def best_order(
    devices: Columns, objective: Objective, this: Pass, table: Table, state: int
) -> Rows:
    """The order that gave a state its least sum."""
    order = np.empty(len(devices.rate), np.int64)
    count = 0
    while state != 0:
        offset, _, _ = _sums(devices, objective, state)
        first, least_total = 0, math.inf
        for i in range(len(devices.rate)):
            if state >> i & 1:
                rest = table.least[_without(table, state, i)]
                total = rest + _term(devices, objective, this, i, offset)
                if total < least_total:
                    first, least_total = i, total
        order[count] = first
        count += 1
        state ^= 1 << first
    return order[:count]


@inlined
def _without(table: Table, state: int, i: int) -> int:
    """The place of the state less device i. A pass asks in rising or in falling order, so each
    finger crosses the list only once."""
    states, wanted, place = table.states, state ^ 1 << i, table.fingers[i]
    while states[place] < wanted:
        place += 1
    while place > 0 and states[place] > wanted:
        place -= 1
    table.fingers[i] = place
    return int(place) if states[place] == wanted else len(states)


@compiled
def _is_schedule(devices: Columns, objective: Objective, state: int) -> bool:
    return state != 0 if objective.selects else state == (1 << len(devices.rate)) - 1


@compiled
def _sums(devices: Columns, objective: Objective, state: int) -> tuple[float, float, float]:
    """The start of the state's first device less the time, and its weight and drift."""
    inside, outside, weight, drift = 0.0, 0.0, 0.0, 0.0
    for i in range(len(devices.rate)):
        is_in = state >> i & 1  # A product is quicker than a branch that cannot be foreseen.
        inside += is_in * devices.upload_time[i]
        outside += (1 - is_in) * devices.upload_time[i]
        weight += is_in * devices.weight[i]
        drift += is_in * devices.weight[i] * devices.drift[i]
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
