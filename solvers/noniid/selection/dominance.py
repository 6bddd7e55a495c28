"""Dominance between nearly equal devices, among which the convex bound cannot choose.

Within a node, device i dominates j if each schedule that beats the cutoff, and has j but not i,
gets strictly cheaper when i takes j's place in the order. An optimal schedule cannot get cheaper,
so it has j only with i. That holds even if the swap leaves the node.
"""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats
from wflopt.core.arrays import Flags
from wflopt.core.compiled import compiled, inlined, subroutine
from wflopt.core.objective import Objective
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.noniid.heuristic import take
from wflopt.solvers.noniid.kernels import Devices, priced
from wflopt.solvers.noniid.selection.node import Box, Node, count_open, keeping

_ALIKE = 1.5
"""If a node's devices differ by more than this factor, the convex bound tells them apart sooner."""
_FEW = 20
"""If more take part, the convex bound is close, and few devices have so many dominators."""
_PIECES = 16
"""The range of a device's start is cut into so many. Who is better early may be worse late."""
_MOST_PAIRS = 1e7
"""A node compares no more, so that the time limit holds."""
_SLACK = 1 + 1e-6
"""Covers the error of Newton's method in a first start, and all rounding."""

Range = tuple[float, float]


class _Ranges(NamedTuple):
    """They hold for each of a node's schedules that beats the cutoff, at its best round time."""

    weight: Range
    loss: Range
    drift: Range
    first_start: Range
    longest_round: float
    least_ratio: float
    """Of b / M."""
    most_price: float
    """Of a second by which all uploads start earlier: the sum of b / s^2."""


def worth_comparing(devices: Devices, node: Node) -> bool:
    """Whether the node chooses a few of some alike devices."""
    if count_open(node) == 0 or len(devices.weight) * len(node.places) > _MOST_PAIRS:
        return False
    if node.box.lightest > _FEW * devices.weight[node.places[0]]:
        return False
    columns = (devices.urgency, devices.upload_time, devices.weight)
    return all(_are_alike(column[node.places]) for column in columns)


def count_is_unsure(devices: Devices, node: Node) -> bool:
    """Then the ranges are too wide for any device to dominate."""
    return bool(node.box.heaviest - node.box.lightest > devices.weight[node.places[0]])


def _are_alike(values: Floats) -> bool:
    return bool(values.max() <= _ALIKE * values.min())


def undominated(devices: Devices, objective: Objective, node: Node, cost: Range) -> Node:
    """The node without the devices and round times that no optimal schedule with a cost in this
    range has. It has no devices if a taken one must go."""
    box, ranges = _ranges(take(devices, node.places), objective, node.box, cost)
    is_there, is_taken = np.zeros((2, len(devices.weight)), dtype=bool)
    is_there[node.places], is_taken[node.places] = True, node.taken
    if ranges is not None:
        _rule_out(devices, ranges, is_there, is_taken)
    smaller: Node = keeping(node, is_there[node.places] & is_there[is_taken].all(), box)
    return smaller


def _ranges(
    devices: Devices, objective: Objective, box: Box, cost: Range
) -> tuple[Box, _Ranges | None]:
    """A narrower box, and the ranges if it keeps the first start away from 0."""
    time_weight, seconds = objective.time_weight, devices.upload_time / devices.weight
    least_uploads = box.lightest * seconds.min() / _SLACK
    most_uploads = box.heaviest * seconds.max() * _SLACK
    earliest, latest = box.shortest - most_uploads, box.longest - least_uploads
    if time_weight > 0:
        early, late = _best_first_starts(devices, time_weight, box)
        earliest, latest = max(earliest, early), min(latest, late)
        box = box._replace(
            shortest=max(box.shortest, earliest + least_uploads),
            longest=min(box.longest, latest + most_uploads),
        )
    if not 0 < earliest <= latest:
        return box, None

    drifts = devices.drift / devices.weight
    least_loss = max(cost[0] - time_weight * box.longest - drifts.max(), 0.0)
    most_loss = cost[1] - time_weight * box.shortest - drifts.min()
    most_price = box.heaviest**2 * (time_weight if time_weight > 0 else most_loss / earliest)
    return box, _Ranges(
        weight=(box.lightest, box.heaviest),
        loss=(least_loss, most_loss),
        drift=(drifts.min(), drifts.max()),
        first_start=(earliest, latest),
        longest_round=box.longest,
        least_ratio=(devices.urgency / devices.upload_time).min(),
        most_price=most_price,
    )


def _best_first_starts(devices: Devices, time_weight: float, box: Box) -> Range:
    """A set's best first start rises with its size and its b / P^2, and falls with its M. So it
    lies between those of two sets of copies."""

    def of_copies(count: int, urgency: float, upload_time: float) -> float:
        order = np.zeros(max(count, 1), dtype=np.int64)
        _, start = priced(np.array([urgency]), np.array([upload_time]), order, time_weight, 0.0)
        return float(start)

    urgency, upload_time, weight, _ = devices
    fewest = math.ceil(box.lightest / weight.max() / _SLACK)
    most = math.floor(box.heaviest / weight.min() * _SLACK)
    early = of_copies(fewest, urgency.min() / box.heaviest**2, upload_time.max())
    late = of_copies(most, urgency.max() / box.lightest**2, upload_time.min())
    return early / _SLACK, late * _SLACK


@compiled
def _rule_out(devices: Devices, ranges: _Ranges, is_there: Flags, is_taken: Flags) -> None:
    """A device stays there if, for some range of its start, all its dominators can join it."""
    weight = devices.weight
    spare_weight = ranges.weight[1] * _SLACK - (weight * is_taken).sum()
    for j in range(len(weight)):
        if not is_there[j]:
            continue
        is_there[j] = False
        early = ranges.first_start[0]
        step = ((ranges.longest_round - devices.upload_time[j]) / early) ** (1 / _PIECES)
        for _ in range(_PIECES):
            room = spare_weight if is_taken[j] else spare_weight - weight[j]
            for i in range(len(weight)):
                if not is_taken[i] and _dominates(devices, ranges, i, j, (early, early * step)):
                    room -= weight[i] if is_there[i] else math.inf
                    if room < 0:
                        break
            if room >= 0:
                is_there[j] = True
                break
            early *= step


@inlined
def _dominates(devices: Devices, ranges: _Ranges, i: int, j: int, start: Range) -> bool:
    """If j starts in this range. It bounds the swap's change in cost, times the new P^2."""
    urgency = devices.urgency[i] - devices.urgency[j]
    upload_time = devices.upload_time[i] - devices.upload_time[j]
    weight = devices.weight[i] - devices.weight[j]
    drift = devices.drift[i] - devices.drift[j]
    (lightest, heaviest), (earliest, latest) = ranges.weight, ranges.first_start
    if upload_time >= earliest:
        return False

    # The round time stays, so a longer upload makes i and those before it start earlier.
    least_price = devices.urgency[j] / start[1] ** 2
    least_price += ranges.least_ratio * max(1 / latest - 1 / start[0], 0.0)
    price = _most(upload_time, (least_price, ranges.most_price))
    shift = price * earliest / (earliest - upload_time)
    own_loss = _most(urgency, (1 / (start[0] - upload_time), 1 / (start[1] - upload_time)))
    dilution = _most(_most(-weight, ranges.loss), (2 * lightest + weight, 2 * heaviest + weight))
    new_drift = _most(drift + _most(-weight, ranges.drift), (lightest + weight, heaviest + weight))
    rounding = LONG_ROUNDING * heaviest**2 * (ranges.loss[1] + abs(ranges.drift[0]))
    return bool(shift + own_loss + dilution + new_drift < -rounding)


@subroutine
def _most(factor: float, values: Range) -> float:
    return max(factor * values[0], factor * values[1])
