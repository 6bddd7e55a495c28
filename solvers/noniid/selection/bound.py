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
    last_price: float


def bound_node(node: Node, terms: Logarithms, objective: Objective, relaxed: Relaxed) -> Bounded:
    box, tangents = node.box, _tangents(terms, relaxed)
    light = _least_excess_at_weight(terms, objective, relaxed, tangents, box, box.lightest)
    heavy = _least_excess_at_weight(terms, objective, relaxed, tangents, box, box.heaviest)
    if not math.isfinite(light + heavy):  # The solve broke down, so nothing is learnt.
        return Bounded(math.inf, node, Looseness(0.0, 0.0, 0.0, 0.0))
    least_excess = min(light, heavy)
    if least_excess >= 0:
        return Bounded(0.0, node, Looseness(0.0, 0.0, 0.0, 0.0))

    # Going against a device's cost raises the bound by that cost. If that closes the gap at both
    # ends of the range of P, the device is settled.
    if_light = tangents.reduced + box.lightest * terms.devices.drift
    if_heavy = tangents.reduced + box.heaviest * terms.devices.drift
    ruled_out = (light + np.maximum(if_light, 0) >= 0) & (heavy + np.maximum(if_heavy, 0) >= 0)
    forced = (light - np.minimum(if_light, 0) >= 0) & (heavy - np.minimum(if_heavy, 0) >= 0)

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


def _tangents(terms: Logarithms, relaxed: Relaxed) -> _Tangents:
    devices = terms.devices
    price = relaxed.time_price + np.cumsum(terms.rise / relaxed.start)
    reduced = terms.kappa + devices.upload_time * price - relaxed.weight_price * devices.weight
    later = (relaxed.round_time - relaxed.start) / relaxed.start
    at_relaxed_time = (terms.rise * (np.log1p(later) - later)).sum()
    return _Tangents(reduced, at_relaxed_time - relaxed.time_price * relaxed.round_time, price[-1])


def _time_part(terms: Logarithms, relaxed: Relaxed, tangents: _Tangents, time: float) -> float:
    longer = time - relaxed.round_time
    change = terms.beta[-1] * math.log1p(longer / relaxed.round_time) - tangents.last_price * longer
    return float(tangents.at_relaxed_time + change)


def _least_excess_at_weight(
    terms: Logarithms,
    objective: Objective,
    relaxed: Relaxed,
    tangents: _Tangents,
    box: Box,
    weight: float,
) -> float:
    """Over all sets, and over both ends of the range of V."""
    cost = tangents.reduced + weight * terms.devices.drift
    best_set = np.where(terms.taken, cost, np.minimum(cost, 0.0)).sum()
    time_price = objective.time_weight * weight**2
    short = _time_part(terms, relaxed, tangents, box.shortest) + time_price * box.shortest
    long = _time_part(terms, relaxed, tangents, box.longest) + time_price * box.longest
    rest = relaxed.weight_price * weight - terms.allowance * weight**2
    largest_terms = tangents.last_price * box.longest + abs(relaxed.weight_price) * box.heaviest
    return float(best_set + np.minimum(short, long) + rest - _ROUNDING * largest_terms)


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
    here = Box(box.lightest, box.heaviest, relaxed.round_time, relaxed.round_time)
    time_range = levelling.sum()
    time_range += _least_excess_at_weight(terms, objective, relaxed, tangents, here, weight)
    time_range -= _least_excess_at_weight(terms, objective, relaxed, tangents, box, weight)
    total = excess - least_excess

    # The range of P gets the blame for the rest, but not for more than such a range could lose.
    width = box.heaviest - box.lightest
    slope = abs(relaxed.weight_price - 2 * left * weight) + (np.abs(devices.drift) * share).sum()
    weight_range = min(total - anchors - time_range, width * (slope + left * width))
    return Looseness(-excess, total, weight_range, time_range)
