"""From any prices to a true bound on a node, and to advice on how to split it.

A set beats the cutoff F only if its excess, P^2 (cost - F), is negative. With each logarithm
replaced by a tangent, and with the two rules priced, the excess is at least

    sum over the set of (reduced_i + P d_i)  +  time_part(V)  +  lambda P  -  (F - B V) P^2.

The least of this over all sets is concave in P and in V, so a box is settled at its corners.
"""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats
from wflopt.core.objective import Objective
from wflopt.solvers.noniid.selection.logarithms import Logarithms
from wflopt.solvers.noniid.selection.node import Box, Node
from wflopt.solvers.noniid.selection.relaxation import Relaxed

_ROUNDING = 1e-14
"""The bound gives way by this part of its largest terms, which nearly cancel."""
_LEAST_SHARE, _MOST_LOGARITHM = 1e-6, 8.0
"""They keep an anchor's formula from 0 / 0 and from overflow."""
_MOST_ANCHOR_MOVE = 2.0
"""An anchor goes half way, on a log scale, to a place within this factor. More makes it swing."""


class Looseness(NamedTuple):
    """Estimates of why the least excess is below 0, in its units."""

    fractions: float
    """How far the relaxed solution itself beats the cutoff."""
    total: float
    """From there down to the bound. The two below are parts of it, and the rest is owed to
    poor anchors and to a rough solve."""
    weight_range: float
    time_range: float


class Bounded(NamedTuple):
    shortfall: float
    """The node's sets cost at least the cutoff, less this."""
    node: Node
    """Without the devices that the bound rules out, with those it forces, and with new guesses."""
    looseness: Looseness


class _Tangents(NamedTuple):
    """What the bound needs of the tangents at the relaxed starts."""

    reduced: Floats
    """Each device's cost at the prices, apart from its drift."""
    at_relaxed_time: float
    """time_part at the relaxed V. The next two are at the ends of its range."""
    at_shortest: float
    at_longest: float
    rounding: float


def bound_node(node: Node, terms: Logarithms, objective: Objective, relaxed: Relaxed) -> Bounded:
    box, tangents = node.box, _tangents(terms, relaxed, node.box)

    def at_weight(weight: float) -> tuple[Floats, float]:
        """Each device's cost, and the least excess over all sets and the range of V."""
        cost = tangents.reduced + weight * terms.devices.drift
        best_set = cost[terms.taken | ~(cost >= 0)].sum()  # A NaN stays in, and is seen below.
        rest = relaxed.weight_price * weight - terms.allowance * weight**2 - tangents.rounding
        return cost, float(best_set + _least_over_times(objective, tangents, box, weight) + rest)

    (if_light, light), (if_heavy, heavy) = at_weight(box.lightest), at_weight(box.heaviest)
    if not math.isfinite(light + heavy):  # The solve broke down, so nothing is learnt.
        return Bounded(math.inf, node, Looseness(0.0, 0.0, 0.0, 0.0))
    least_excess = min(light, heavy)
    if least_excess >= 0:
        return Bounded(0.0, node, Looseness(0.0, 0.0, 0.0, 0.0))

    # Going against a device's cost raises the bound by that cost. If that closes the gap at both
    # ends of the range of P, the device is settled.
    ruled_out = (np.maximum(if_light, 0) >= -light) & (np.maximum(if_heavy, 0) >= -heavy)
    forced = (np.minimum(if_light, 0) <= light) & (np.minimum(if_heavy, 0) <= heavy)

    anchor = _best_anchors(terms, relaxed)
    move = np.minimum(np.maximum(anchor / terms.anchor, 1 / _MOST_ANCHOR_MOVE), _MOST_ANCHOR_MOVE)
    next_anchor = terms.anchor * np.sqrt(move) / ((box.shortest + box.longest) / 2)
    weight = (terms.devices.weight * relaxed.share).sum()
    mean_drift = terms.base_drift + (terms.devices.drift * relaxed.share).sum() / weight

    rank = np.empty_like(terms.position)
    rank[terms.position] = np.arange(len(rank))
    kept = (terms.taken | ~ruled_out)[rank]
    rank = rank[kept]
    smaller = Node(
        places=node.places[kept],
        taken=(terms.taken | forced)[rank],
        box=box,
        anchor=next_anchor[rank],
        share=relaxed.share[rank],
        mean_drift=mean_drift,
    )
    looseness = _looseness(terms, objective, relaxed, tangents, box, anchor, least_excess)
    return Bounded(-least_excess / box.lightest**2, smaller, looseness)


def _tangents(terms: Logarithms, relaxed: Relaxed, box: Box) -> _Tangents:
    devices, time = terms.devices, relaxed.round_time
    price = relaxed.time_price + (terms.rise / relaxed.start).cumsum()
    reduced = terms.kappa + devices.upload_time * price - relaxed.weight_price * devices.weight
    later = (time - relaxed.start) / relaxed.start
    at_relaxed_time = (terms.rise * (np.log1p(later) - later)).sum() - relaxed.time_price * time
    at_shortest, at_longest = (
        at_relaxed_time + terms.beta[-1] * np.log1p(longer / time) - price[-1] * longer
        for longer in (box.shortest - time, box.longest - time)
    )
    largest_terms = price[-1] * box.longest + abs(relaxed.weight_price) * box.heaviest
    return _Tangents(reduced, at_relaxed_time, at_shortest, at_longest, _ROUNDING * largest_terms)


def _least_over_times(objective: Objective, tangents: _Tangents, box: Box, weight: float) -> float:
    """Of the terms in V, over both ends of its range."""
    time_price = objective.time_weight * weight**2
    short = tangents.at_shortest + time_price * box.shortest
    return float(np.minimum(short, tangents.at_longest + time_price * box.longest))


def _best_anchors(terms: Logarithms, relaxed: Relaxed) -> Floats:
    """Those at which the logarithms are highest for the relaxed solution. For a whole device that
    is its start, and for a sliver of one it is earlier, since all of it would need more room."""
    share, upload_time = np.maximum(relaxed.share, _LEAST_SHARE), terms.devices.upload_time
    logarithm = np.log1p(share * upload_time / relaxed.start) / share
    return np.asarray(upload_time / np.expm1(np.minimum(logarithm, _MOST_LOGARITHM)))


def _looseness(
    terms: Logarithms,
    objective: Objective,
    relaxed: Relaxed,
    tangents: _Tangents,
    box: Box,
    best_anchor: Floats,
    least_excess: float,
) -> Looseness:
    devices, share = terms.devices, relaxed.share
    weight = (devices.weight * share).sum()
    loss = (share * devices.urgency / best_anchor).sum()
    left = terms.allowance - objective.time_weight * relaxed.round_time
    excess = loss + weight * (devices.drift * share).sum() - left * weight**2

    logarithm = np.log1p(devices.upload_time / best_anchor)
    full_beta = devices.urgency * (1 / devices.upload_time + 1 / terms.anchor)
    levelling = share * (full_beta - terms.beta) * (logarithm - devices.upload_time / box.longest)
    anchors = loss - (share * (terms.kappa + terms.beta * logarithm) + levelling).sum()

    weight = min(max(weight, box.lightest), box.heaviest)
    here = tangents.at_relaxed_time + objective.time_weight * weight**2 * relaxed.round_time
    time_range = levelling.sum() + here - _least_over_times(objective, tangents, box, weight)
    total = excess - least_excess

    # The range of P gets the blame for the rest, but not for more than such a range could lose.
    width = box.heaviest - box.lightest
    slope = abs(relaxed.weight_price - 2 * left * weight) + (np.abs(devices.drift) * share).sum()
    weight_range = min(total - anchors - time_range, width * (slope + left * width))
    return Looseness(-excess, total, weight_range, time_range)
