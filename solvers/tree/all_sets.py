"""Under rules and costs about the set alone: every set of a node, in compiled code.

The tree bounds mixtures of sets, and those meet such rules far too easily. Here each set has a
bound of its own, from a few sums, which takes nanoseconds. With u_i = p_i^2 / C_i and the upload
starts s_i, Cauchy-Schwarz gives

    sum u_i / s_i  >=  (sum u_i)^2 / sum u_i s_i,

and the last sum is largest in the order of rising u_i / M_i. So a set grows in that order, from its
last upload. In problem (3), u_i is C_i: that is Theorem 1's order, and the bound is the set's cost.
"""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Flags, Floats, Instance, Rows
from wflopt.core.compiled import compiled, subroutine
from wflopt.core.objective import Objective, objective_of
from wflopt.core.tolerances import DEADLINE_SLACK, LONG_ROUNDING
from wflopt.solvers.noniid.kernels import Devices
from wflopt.solvers.noniid.selection.crowding import may_beat_when_crowded
from wflopt.solvers.tree.node import Node
from wflopt.solvers.tree.terms import FEWEST, Terms

_MANY_LEFT = 6
"""With so many devices still to choose, it pays to ask whether the rows can still be met."""


class _Rules(NamedTuple):
    """As in `Devices`, the arrays go from the last upload to the first."""

    joining: Floats
    taken: Flags
    least_from: Floats
    """What those from this one on add at least, by their uploads and their costs."""
    of_selected: Floats
    room: Floats
    """For each row and device, the most that those before it may use, whatever the rest do."""
    fewest: int
    most: int


def least_sets(
    terms: Terms, instance: Instance, node: Node, cutoff: float, count: int
) -> list[tuple[float, Rows]]:
    """Up to so many sets that may cost less than the cutoff, each after its bound, the least bound
    first. If there are that many, the last bound holds for all other sets."""
    own = terms.devices.take(node.places)
    gain = own.rate if instance.pooled else own.urgency
    last_first = np.argsort(-gain / own.upload_time)
    own, taken, rows = own.take(last_first), node.taken[last_first], node.places[last_first]
    devices = Devices(gain[last_first], own.upload_time, own.weight, own.drift)
    least_from = _least_from(own.joining + terms.time_weight * own.upload_time, taken)
    of_selected, limit = own.of_selected[FEWEST + 1 :].copy(), terms.limit[FEWEST + 1 :]
    room = np.ascontiguousarray(limit[:, None] - _least_from(of_selected, taken))
    counts = int(node.box.fewest), int(node.box.most)
    rules = _Rules(own.joining, taken, least_from, of_selected, room, *counts)

    rest = terms.constant - LONG_ROUNDING * float(abs(terms.constant) + np.abs(own.joining).sum())
    bounds, members = np.full(count, cutoff - rest), np.zeros((count, len(rows)), dtype=bool)
    _keep_least_sets(objective_of(instance), devices, rules, bounds, members)
    kept = (place for place in np.argsort(bounds) if members[place].any())
    return [(float(bounds[place]) + rest, np.sort(rows[members[place]])) for place in kept]


def _least_from(adds: Floats, taken: Flags) -> Floats:
    """Along the last axis: what the devices from each one on add at least, and then 0."""
    least = np.flip(np.flip(np.where(taken, adds, np.minimum(adds, 0)), -1).cumsum(axis=-1), -1)
    return np.insert(least, len(taken), 0, axis=-1)


@compiled
def _keep_least_sets(
    objective: Objective, devices: Devices, rules: _Rules, bounds: Floats, members: Flags
) -> None:
    """Each set that meets the rows takes the place of the highest of `bounds`, if its own is less.
    The search is depth first. Each depth adds a device, and has the sums of its set."""
    size, pooled = len(rules.taken), objective.pooled
    path = np.zeros(size + 1, dtype=np.int64)
    gain, uploads, costs = np.zeros(size + 1), np.zeros(size + 1), np.zeros(size + 1)
    weights, drifts = np.zeros(size + 1), np.zeros(size + 1)
    waits = np.zeros(size + 1)  # The sum of u_i s_i, if the first upload starts at once.
    last_taken = -1
    for device in range(size):
        last_taken = device if rules.taken[device] else last_taken
    depth, device, worst, to_beat = 0, 0, 0, bounds[0]
    while True:
        floor = objective.time_weight * uploads[depth] + costs[depth] + rules.least_from[device]
        may_grow = device < size and depth < rules.most and depth + size - device >= rules.fewest
        if may_grow and size - device >= _MANY_LEFT and not rules.taken[device]:
            may_grow = _fits(rules, path, depth, device)
        if not (may_grow and floor < to_beat):
            if depth == 0:
                return
            depth -= 1  # The newest device leaves again, and if it must not, so does the next.
            device = size if rules.taken[path[depth]] else path[depth] + 1
            continue
        path[depth], depth = device, depth + 1
        waits[depth] = waits[depth - 1] + gain[depth - 1] * devices.upload_time[device]
        gain[depth] = gain[depth - 1] + devices.urgency[device]
        uploads[depth] = uploads[depth - 1] + devices.upload_time[device]
        costs[depth] = costs[depth - 1] + rules.joining[device]
        weights[depth] = weights[depth - 1] + devices.weight[device]
        drifts[depth] = drifts[depth - 1] + devices.drift[device]
        device += 1
        if device <= last_taken or depth < rules.fewest:
            continue
        rest = costs[depth] + (0.0 if pooled else drifts[depth] / weights[depth])
        own = _least_cost(objective, gain[depth], waits[depth], weights[depth], uploads[depth])
        if not (own + rest < to_beat and _fits(rules, path, depth, size)):
            continue
        if pooled or may_beat_when_crowded(devices, objective, to_beat - rest, path[:depth]):
            bounds[worst], members[worst] = own + rest, False
            for member in path[:depth]:
                members[worst, member] = True
            worst = int(bounds.argmax())
            to_beat = bounds[worst]


@subroutine
def _least_cost(
    objective: Objective, gain: float, waits: float, weights: float, uploads: float
) -> float:
    """Of the variance and the time, at the best mean of the starts, each weighted by its u_i."""
    loss = objective.loss_weight / gain if objective.pooled else gain / weights**2
    wait, time_weight = waits / gain, objective.time_weight
    if objective.deadline > 0:
        spare = objective.deadline * DEADLINE_SLACK - uploads
        return math.inf if spare < -LONG_ROUNDING * uploads else loss / (wait + max(spare, 0.0))
    if objective.total_batch > 0:
        return time_weight * (max(objective.total_batch / gain - wait, 0.0) + uploads)
    if loss < time_weight * wait**2:  # The first upload would best start before the round does.
        return loss / wait + time_weight * uploads
    return 2 * math.sqrt(loss * time_weight) + time_weight * (uploads - wait)


@subroutine
def _fits(rules: _Rules, path: Rows, depth: int, device: int) -> bool:
    """Whether the set may meet the rows, with some of the devices from this one on."""
    for row in range(len(rules.room)):
        total = 0.0
        for place in range(depth):
            total += rules.of_selected[row, path[place]]
        if total > rules.room[row, device]:
            return False
    return True
