"""Splitting a node that its bound did not rule out. The choices here affect only speed."""

import numpy as np

from wflopt.core import Rows
from wflopt.solvers.base.boxes import split_time, split_weight
from wflopt.solvers.noniid.kernels import Devices
from wflopt.solvers.noniid.selection.bound import Looseness
from wflopt.solvers.noniid.selection.node import Node, count_open, keeping

_FEW_OPEN = 2
"""The sets of so few open devices are cheaper to try than to bound more closely."""
_WIDE = 2.0
"""A range whose ends differ by this factor is split before any device is."""
_NARROW = 1.0001
"""A range within this factor is not split again, so the search is finite."""
_WORTH_MENDING = 0.25
"""A cause is attacked if it makes this part of the looseness."""
_LEAST_DOUBT = 1e-9
"""So that the heaviest device is chosen if the relaxation is sure of them all."""


def children(
    devices: Devices, kind: Rows, node: Node, looseness: Looseness, needs_count: bool
) -> list[Node]:
    """Two nodes that hold between them all the sets of this one, which has an open device.
    `needs_count` says that dominance waits for a narrower range of P."""
    box = node.box
    if count_open(node) <= _FEW_OPEN:
        return _split_on_a_device(devices, kind, node)
    weight_ratio, time_ratio = box.heaviest / box.lightest, box.longest / box.shortest
    if max(weight_ratio, time_ratio) > _WIDE:
        return split_weight(node) if weight_ratio > time_ratio else split_time(node)
    if needs_count:
        return split_weight(node)

    worth_mending = _WORTH_MENDING * max(looseness.total, 0.0)
    by_weight = looseness.weight_range if weight_ratio > _NARROW else 0.0
    by_time = looseness.time_range if time_ratio > _NARROW else 0.0
    if looseness.fractions < worth_mending < max(by_weight, by_time):
        return split_weight(node) if by_weight > by_time else split_time(node)
    return _split_on_a_device(devices, kind, node)


def _split_on_a_device(devices: Devices, kind: Rows, node: Node) -> list[Node]:
    """On the one with the most weight in doubt. If it has identical copies, the question is how
    many of them to take: at most as many as the relaxation, or more."""
    doubt = (node.share * (1 - node.share) + _LEAST_DOUBT) * devices.weight[node.places] ** 2
    chosen = node.places[np.where(node.taken, -1.0, doubt).argmax()]
    copies = np.flatnonzero((kind[node.places] == kind[chosen]) & ~node.taken)
    copies = copies[np.argsort(-node.share[copies])]
    count = min(int(node.share[copies].sum()), len(copies) - 1)

    taken, kept = node.taken.copy(), np.ones_like(node.taken)
    taken[copies[: count + 1]] = True
    kept[copies[count:]] = False
    return [node._replace(taken=taken), keeping(node, kept, node.box)]
