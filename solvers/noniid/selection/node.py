"""A node of the search: some devices taken, some still open, and ranges for two sums."""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.arrays import Flags
from wflopt.core.compiled import compiled, inlined
from wflopt.core.objective import Objective
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.noniid.kernels import Devices

_SLACK = 1 + LONG_ROUNDING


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


def narrowed(devices: Devices, kind: Rows, objective: Objective, node: Node, cutoff: float) -> Node:
    """The node without what cheap tests rule out. It has no devices if they rule out all."""
    fits, box = _narrow(devices, kind, objective, node, cutoff)
    lightest, heaviest, shortest, longest = box
    possible = lightest <= heaviest * _SLACK and shortest <= longest * _SLACK
    box = Box(min(lightest, heaviest), heaviest, min(shortest, longest), longest)
    return keeping(node, fits & possible, box)


@compiled
def _narrow(
    devices: Devices, kind: Rows, objective: Objective, node: Node, cutoff: float
) -> tuple[Flags, Box]:
    """Which devices fit, and the ranges that they can reach."""
    taken_weight, taken_uploads = 0.0, 0.0
    for j, place in enumerate(node.places):
        if node.taken[j]:
            taken_weight += devices.weight[place]
            taken_uploads += devices.upload_time[place]
    fits = _devices_that_fit(devices, kind, node, taken_weight, taken_uploads)
    box = _reachable_box(devices, node, fits, taken_weight, taken_uploads)
    box = _countable_box(devices, node, fits, box, taken_weight)
    if objective.time_weight > 0:
        box = _balanced_box(devices, objective, node, fits, box, cutoff)
    return fits, box


@inlined
def _devices_that_fit(
    devices: Devices, kind: Rows, node: Node, taken_weight: float, taken_uploads: float
) -> Flags:
    """Beside those taken. Of identical open devices, only as many stay as fit together."""
    spare_weight = node.box.heaviest * _SLACK - taken_weight
    spare_time = node.box.longest * _SLACK - taken_uploads
    fits = node.taken.copy()
    last_kind, copies = -1, 0
    for j, place in enumerate(node.places):
        if not node.taken[j]:
            copies = copies + 1 if kind[place] == last_kind else 1
            last_kind = kind[place]
            light_enough = copies * devices.weight[place] <= spare_weight
            fits[j] = light_enough and copies * devices.upload_time[place] <= spare_time
    return fits


@inlined
def _reachable_box(
    devices: Devices, node: Node, fits: Flags, taken_weight: float, uploads: float
) -> Box:
    """Two fractional knapsacks: the most P that fits in the longest round, and the shortest
    uploads that reach the least P."""
    box = node.box
    spare_time = box.longest * _SLACK - uploads
    missing_weight = box.lightest / _SLACK - taken_weight
    most_weight = taken_weight
    for j, place in enumerate(node.places):
        if node.taken[j] or not fits[j]:
            continue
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


@inlined
def _countable_box(devices: Devices, node: Node, fits: Flags, box: Box, taken_weight: float) -> Box:
    """A whole number of open devices joins. If they weigh about the same, that leaves gaps in P."""
    light, heavy = math.inf, 0.0
    for j, place in enumerate(node.places):
        if fits[j] and not node.taken[j]:
            light, heavy = min(light, devices.weight[place]), max(heavy, devices.weight[place])
    if light > heavy:  # None is open.
        return box
    fewest = np.ceil((box.lightest / _SLACK - taken_weight) / heavy)
    most = np.floor((box.heaviest * _SLACK - taken_weight) / light)
    return Box(
        lightest=max(box.lightest, taken_weight + fewest * light),
        heaviest=min(box.heaviest, taken_weight + most * heavy),
        shortest=box.shortest,
        longest=box.longest,
    )


@inlined
def _balanced_box(
    devices: Devices, objective: Objective, node: Node, fits: Flags, box: Box, cutoff: float
) -> Box:
    """At a set's best V, a second more saves as much loss as it costs. Then V^2 >= A / (B sum C),
    and the loss is at least B (V - sum M)."""
    rate_per_loss_weight, uploads, least_drift = 0.0, 0.0, math.inf
    for j, place in enumerate(node.places):
        if fits[j]:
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
