"""A node of the search: some devices taken, some still open, and ranges for two sums."""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.arrays import Flags
from wflopt.core.compiled import compiled
from wflopt.core.objective import Objective
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.noniid.kernels import Devices


class Box(NamedTuple):
    """Ranges for a set's weight P and for its round time V."""

    lightest: float
    heaviest: float
    shortest: float
    longest: float


class Node(NamedTuple):
    """It stands for each set that has the taken devices, any of the open ones, and its P and V in
    the box. The last three fields are guesses, which make the bound close but never false."""

    places: Rows
    """Of the devices that are not ruled out, by rising M / p. Identical ones stand together."""
    taken: Flags
    box: Box
    anchor: Floats
    """Where each device would start its upload, as a part of V."""
    share: Floats
    """How much of each device the relaxation takes, from 0 to 1."""
    mean_drift: float


def count_open(node: Node) -> int:
    return len(node.taken) - int(np.count_nonzero(node.taken))


@compiled
def keeping(node: Node, kept: Flags, box: Box) -> Node:
    """The node with only these of its devices, and this box."""
    return Node(
        node.places[kept],
        node.taken[kept],
        box,
        node.anchor[kept],
        node.share[kept],
        node.mean_drift,
    )


@compiled
def narrowed(devices: Devices, kind: Rows, objective: Objective, node: Node, cutoff: float) -> Node:
    """The node without what cheap tests rule out. It has no devices if they rule out all."""
    node = keeping(node, _devices_that_fit(devices, kind, node), node.box)
    box = _countable_box(devices, node, _reachable_box(devices, node))
    if objective.time_weight > 0:
        box = _balanced_box(devices, objective, node.places, box, cutoff)
    possible = box.lightest <= box.heaviest * (
        1 + LONG_ROUNDING
    ) and box.shortest <= box.longest * (1 + LONG_ROUNDING)
    box = Box(
        min(box.lightest, box.heaviest), box.heaviest, min(box.shortest, box.longest), box.longest
    )
    smaller: Node = keeping(node, np.full(len(node.places), possible), box)
    return smaller


@compiled
def _devices_that_fit(devices: Devices, kind: Rows, node: Node) -> Flags:
    """Beside those taken. Of identical open devices, only as many stay as fit together."""
    taken = node.places[node.taken]
    spare_weight = node.box.heaviest * (1 + LONG_ROUNDING) - devices.weight[taken].sum()
    spare_time = node.box.longest * (1 + LONG_ROUNDING) - devices.upload_time[taken].sum()
    fits = np.ones(len(node.places), dtype=np.bool_)
    last_kind, copies = -1, 0
    for j, place in enumerate(node.places):
        if not node.taken[j]:
            copies = copies + 1 if kind[place] == last_kind else 1
            last_kind = kind[place]
            light_enough = copies * devices.weight[place] <= spare_weight
            fits[j] = light_enough and copies * devices.upload_time[place] <= spare_time
    return fits


@compiled
def _reachable_box(devices: Devices, node: Node) -> Box:
    """Two fractional knapsacks: the most P that fits in the longest round, and the shortest
    uploads that reach the least P."""
    box, taken = node.box, node.places[node.taken]
    taken_weight, uploads = devices.weight[taken].sum(), devices.upload_time[taken].sum()
    spare_time = box.longest * (1 + LONG_ROUNDING) - uploads
    missing_weight = box.lightest / (1 + LONG_ROUNDING) - taken_weight
    most_weight = taken_weight
    for place in node.places[~node.taken]:
        weight, upload_time = devices.weight[place], devices.upload_time[place]
        if spare_time > 0:
            most_weight += weight * min(1.0, spare_time / upload_time)
            spare_time -= upload_time
        if missing_weight > 0:
            uploads += upload_time * min(1.0, missing_weight / weight)
            missing_weight -= weight
    return Box(
        lightest=max(box.lightest, taken_weight),
        heaviest=min(box.heaviest, most_weight),
        shortest=max(box.shortest, uploads),
        longest=box.longest,
    )


@compiled
def _countable_box(devices: Devices, node: Node, box: Box) -> Box:
    """A whole number of open devices joins. If they weigh about the same, that leaves gaps in P."""
    open_weights = devices.weight[node.places[~node.taken]]
    if len(open_weights) == 0:
        return box
    taken_weight = devices.weight[node.places[node.taken]].sum()
    light, heavy = open_weights.min(), open_weights.max()
    fewest = np.ceil((box.lightest / (1 + LONG_ROUNDING) - taken_weight) / heavy)
    most = np.floor((box.heaviest * (1 + LONG_ROUNDING) - taken_weight) / light)
    return Box(
        lightest=max(box.lightest, taken_weight + fewest * light),
        heaviest=min(box.heaviest, taken_weight + most * heavy),
        shortest=box.shortest,
        longest=box.longest,
    )


@compiled
def _balanced_box(
    devices: Devices, objective: Objective, places: Rows, box: Box, cutoff: float
) -> Box:
    """At a set's best V, a second more saves as much loss as it costs. Then V^2 >= A / (B sum C),
    and the loss is at least B (V - sum M)."""
    rate_per_loss_weight, uploads, least_drift = 0.0, 0.0, math.inf
    for place in places:
        rate_per_loss_weight += devices.weight[place] ** 2 / devices.urgency[place]
        uploads += devices.upload_time[place]
        least_drift = min(least_drift, devices.drift[place] / devices.weight[place])
    affordable = (cutoff - least_drift) / objective.time_weight
    return Box(
        lightest=box.lightest,
        heaviest=box.heaviest,
        shortest=max(box.shortest, 1 / math.sqrt(objective.time_weight * rate_per_loss_weight)),
        longest=min(box.longest, affordable, (affordable + uploads) / 2),
    )
