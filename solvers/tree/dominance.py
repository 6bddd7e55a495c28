"""Devices that are better than others in every way.

Such a device can take the other's place in a schedule, with the same batch. That breaks no rule and
costs no more. So some optimum has, with each of its devices, all that are better.
"""

import numpy as np

from wflopt.core import Flags, Floats
from wflopt.core.tolerances import RULE_TOLERANCE
from wflopt.solvers.tree.node import Node
from wflopt.solvers.tree.terms import FEWEST, Devices, Terms

_TRIED_PER_PLACE, _MOST_COMPARISONS = 8, 100_000_000


def drawbacks(devices: Devices) -> Floats:
    """A row for each way in which these devices differ. Less is better."""
    rate = devices.rate
    table = np.vstack(
        (
            *(devices.upload_time, -rate, devices.weight, -devices.weight, devices.drift),
            *(devices.joining, devices.per_second / rate, devices.of_seconds[FEWEST:] / rate),
            *(devices.least * rate, -devices.most * rate, devices.of_selected[FEWEST:]),
        )
    )
    return np.asarray(table[(table != table[:, :1]).any(axis=1)])


def better_and_worse(table: Floats, place: int) -> tuple[Flags, Flags]:
    """Than this device, which is among both. Of equals, the earlier counts as the better."""
    own, places = table[:, [place]], np.arange(table.shape[1])
    no_worse, no_better = (table <= own).all(axis=0), (table >= own).all(axis=0)
    return no_worse & (~no_better | (places <= place)), no_better & (~no_worse | (places >= place))


def without_the_outclassed(terms: Terms, node: Node) -> Node:
    """A device is not needed if those that are better already fill the count, or the round."""
    devices, box = terms.devices.take(node.places), node.box
    table = drawbacks(devices)
    tried = min(_TRIED_PER_PLACE * box.most, _MOST_COMPARISONS // (table.size + 1))
    count, uploads = np.zeros((2, len(node.places)))
    for place in np.argsort(devices.upload_time / devices.rate)[:tried]:
        _, worse = better_and_worse(table, place)
        count += worse
        uploads += worse * devices.upload_time[place]
    fits = (count <= box.most) & (uploads <= box.longest * (1 + RULE_TOLERANCE))
    return node.keeping(node.taken | fits, node.taken)
