"""Each device's loss b / s, replaced by something smaller whose best order is known.

For any anchor u > 0, with beta = b / M + b / u and kappa = b / u - beta ln(1 + M / u),

    b / s  >=  kappa + beta ln(1 + M / s),

with equality at s = u. For every set at once, rising beta makes the sum of these least.
"""

from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.arrays import Flags
from wflopt.core.compiled import compiled
from wflopt.core.objective import Objective
from wflopt.solvers.noniid.kernels import Devices
from wflopt.solvers.noniid.selection.node import Node

_LEVELLED_TAIL = 0.25
"""The uploads within this part of the box's width from the end of the round share one beta."""
_MOST_DRIFT_MOVED = 0.9
"""Of what the cutoff leaves after the round's time. The bound is concave in P only up to 1."""


class Logarithms(NamedTuple):
    """A node's devices by rising beta."""

    position: Rows
    """Of each in the node."""
    devices: Devices
    """Their drift is counted from `base_drift`."""
    taken: Flags
    anchor: Floats
    """u, in seconds."""
    kappa: Floats
    beta: Floats
    rise: Floats
    """Each beta, less the one before it."""
    base_drift: float
    allowance: float
    """The cutoff, less the base drift."""


def logarithms_of(everyone: Devices, objective: Objective, node: Node, cutoff: float) -> Logarithms:
    box, places = node.box, node.places
    # A set's drift is a mean, so a constant may move from each device to the cutoff. The more
    # nearly it leaves the best sets no drift, the less a range of P loses.
    least_drift = (everyone.drift[places] / everyone.weight[places]).min()
    movable = _MOST_DRIFT_MOVED * (cutoff - least_drift - objective.time_weight * box.longest)
    base_drift = least_drift + min(max(node.mean_drift - least_drift, 0.0), movable)

    anchor = _anchors(everyone, objective, node, cutoff - least_drift)
    beta = everyone.urgency[places] * (1 / everyone.upload_time[places] + 1 / anchor)
    position = beta.argsort()
    places, anchor, beta = places[position], anchor[position], beta[position]
    urgency, upload_time = everyone.urgency[places], everyone.upload_time[places]
    weight = everyone.weight[places]
    kappa = urgency / anchor - beta * np.log1p(upload_time / anchor)

    # A range of V loses in proportion to the highest beta. What is cut from a beta is paid for in
    # kappa, since ln(1 + M / s) >= M / V.
    tail = _LEVELLED_TAIL * (box.longest - box.shortest)
    level = _beta_before_the_tail(beta, upload_time * node.share[position], tail)
    kappa += np.maximum(beta - level, 0.0) * upload_time / box.longest
    beta = np.minimum(beta, level)
    rise = beta.copy()
    rise[1:] -= beta[:-1]

    devices = Devices(urgency, upload_time, weight, everyone.drift[places] - base_drift * weight)
    return Logarithms(
        position=position,
        devices=devices,
        taken=node.taken[position],
        anchor=anchor,
        kappa=kappa,
        beta=beta,
        rise=rise,
        base_drift=base_drift,
        allowance=cutoff - base_drift,
    )


def _anchors(everyone: Devices, objective: Objective, node: Node, allowance: float) -> Floats:
    """The node's guesses, moved to where a device could start in a set that beats the cutoff."""
    box = node.box
    latest = box.longest - everyone.upload_time[node.places]
    least_urgency = everyone.urgency[node.places] / box.heaviest**2
    earliest = least_urgency / (allowance - objective.time_weight * box.shortest)
    if objective.time_weight > 0:
        earliest = np.maximum(earliest, np.sqrt(least_urgency / objective.time_weight))
    guess = node.anchor * (box.shortest + box.longest) / 2
    return np.asarray(np.maximum(np.minimum(guess, latest), earliest))


@compiled
def _beta_before_the_tail(beta: Floats, uploads: Floats, tail: float) -> float:
    """That of the device which uploads `tail` seconds before the end, or else the middle one."""
    for j in range(len(beta) - 1, -1, -1):
        tail -= uploads[j]
        if tail <= 0:
            return float(beta[j])
    return float(beta[len(beta) // 2])
