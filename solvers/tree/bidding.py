"""The compiled search for each device's best bid, at given prices.

The channel has a price for each second, which is linear between some *knots*. Time is counted
back from the end of the round, so an upload with the tail T pays for the seconds from T - M to T.
"""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats
from wflopt.core.compiled import compiled, inlined, subroutine
from wflopt.core.tolerances import LAST_DIGITS

_MOST_SPLITS = 60


class Bidder(NamedTuple):
    """With s seconds of computing, the tail T and the scale r, a device pays for the channel, and

    urgency r^2 / s + per_scale r + per_second s + per_tail T + lateness max(s + T - shortest, 0).
    """

    upload_time: float
    least: float
    most: float
    least_tail: float
    most_tail: float
    urgency: float
    per_scale: float
    per_second: float
    per_tail: float
    lateness: float
    enough: float
    """A bid that costs more is of no interest."""


class Channel(NamedTuple):
    shortest: float
    longest: float
    least_scale: float
    most_scale: float
    """The ranges of the round time and of the scale."""
    knots: Floats
    """From 0 to beyond the longest tail."""
    price: Floats


class _Piece(NamedTuple):
    """While an upload's two ends pass no knot, its charge is a parabola in its tail."""

    tail: float
    charge: float
    slope: float
    curvature: float


class _Try(NamedTuple):
    tail: float
    seconds: float
    scale: float
    loss: float
    own: float
    """The cost of computing, which is convex in the tail and never falls."""
    own_slope: float


class _Best(NamedTuple):
    bound: float
    """No tail that has been looked at gives less."""
    cost: float
    seconds: float
    tail: float


@compiled
def best_bids(bidders: Floats, channel: Channel, precision: float) -> Floats:
    """`bidders` has a row for each field of `Bidder`. Returns four rows: a bound on each one's
    least cost, which is within `precision` of it, and its bid's seconds, tail and scale."""
    knots, price = channel.knots, channel.price
    paid, rise = np.zeros(len(knots)), np.zeros(len(knots))
    for k in range(len(knots) - 1):
        paid[k + 1] = paid[k] + (price[k] + price[k + 1]) / 2 * (knots[k + 1] - knots[k])
        rise[k] = (price[k + 1] - price[k]) / (knots[k + 1] - knots[k])
    found = np.empty((4, bidders.shape[1]))
    for i in range(bidders.shape[1]):
        b = bidders[:, i]
        bidder = Bidder(b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], b[8], b[9], b[10])
        best = _best_bid(bidder, channel, paid, rise, precision)
        found[0, i], found[1, i], found[2, i] = best.bound, best.seconds, best.tail
        found[3, i] = _best_scale(bidder, channel, best.seconds)
    return found


@inlined
def _best_bid(
    bidder: Bidder, channel: Channel, paid: Floats, rise: Floats, precision: float
) -> _Best:
    """`paid` is the channel's price up to each knot, and `rise` its slope from there."""
    knots, price, upload_time = channel.knots, channel.price, bidder.upload_time
    last_tail = max(min(bidder.most_tail, channel.longest - bidder.least), bidder.least_tail)
    wishes = _wish(bidder, channel, bidder.lateness), _wish(bidder, channel, 0.0)
    left = _try(bidder, channel, wishes, bidder.least_tail)
    best = _Best(bidder.enough, math.inf, left.seconds, left.tail)
    begins = ends = 0  # The knots before the upload's two ends.
    while True:
        while begins + 2 < len(knots) and knots[begins + 1] <= left.tail:
            begins += 1
        while ends + 2 < len(knots) and knots[ends + 1] + upload_time <= left.tail:
            ends += 1
        far, near = left.tail - knots[begins], left.tail - upload_time - knots[ends]
        charge = paid[begins] + (price[begins] + rise[begins] * far / 2) * far
        charge -= paid[ends] + (price[ends] + rise[ends] * near / 2) * near
        slope = price[begins] + rise[begins] * far - price[ends] - rise[ends] * near
        piece = _Piece(
            tail=left.tail,
            charge=charge + bidder.per_tail * left.tail,
            slope=slope + bidder.per_tail,
            curvature=rise[begins] - rise[ends],
        )
        end = min(knots[begins + 1], knots[ends + 1] + upload_time, last_tail)
        right = _try(bidder, channel, wishes, end)
        best = _best_on_piece(bidder, channel, wishes, piece, left, right, best, precision)
        # No later piece has a lower cost of computing, and the channel never pays a device.
        later = right.own + min(bidder.per_tail * end, bidder.per_tail * last_tail)
        if end >= last_tail or later >= best.bound:
            break
        left = right
    return best  # type: ignore[no-any-return]


@inlined
def _best_on_piece(
    bidder: Bidder,
    channel: Channel,
    wishes: tuple[float, float],
    piece: _Piece,
    left: _Try,
    end: _Try,
    best: _Best,
    precision: float,
) -> _Best:
    """From left to right, in parts so short that tangents show each to hold nothing better."""
    best, right = _better(best, piece, left), end
    for split in range(2 * _MOST_SPLITS + 1):
        best = _better(best, piece, right)
        floor, middle = _floor(piece, left, right)
        if floor < min(best.cost - precision, bidder.enough) and split < _MOST_SPLITS:
            right = _try(bidder, channel, wishes, middle)
            continue
        best = _Best(min(best.bound, floor), best.cost, best.seconds, best.tail)
        if right.tail >= end.tail:
            break
        left, right = right, end
    return best


@subroutine
def _better(best: _Best, piece: _Piece, tried: _Try) -> _Best:
    cost = tried.own + _charge(piece, tried.tail)
    return _Best(best.bound, cost, tried.seconds, tried.tail) if cost < best.cost else best


@subroutine
def _wish(bidder: Bidder, channel: Channel, surcharge: float) -> float:
    """For how long it would compute, if each second cost so much more."""
    price = bidder.per_second + surcharge
    if price <= 0:
        return bidder.most
    rises_with_the_scale = 2 * math.sqrt(bidder.urgency * price) + bidder.per_scale >= 0
    scale = channel.least_scale if rises_with_the_scale else channel.most_scale
    return min(max(scale * math.sqrt(bidder.urgency / price), bidder.least), bidder.most)


@subroutine
def _best_scale(bidder: Bidder, channel: Channel, seconds: float) -> float:
    if bidder.per_scale >= 0:
        return channel.least_scale
    scale = -bidder.per_scale * seconds / (2 * bidder.urgency) if bidder.urgency > 0 else math.inf
    return min(max(scale, channel.least_scale), channel.most_scale)


@subroutine
def _try(bidder: Bidder, channel: Channel, wishes: tuple[float, float], tail: float) -> _Try:
    """It may compute for free until the shortest round, and at a price until the longest."""
    if_late, if_early = wishes
    free, possible = channel.shortest - tail, max(channel.longest - tail, bidder.least)
    seconds = min(max(min(free, if_early), if_late), possible)
    scale = _best_scale(bidder, channel, seconds)
    loss = bidder.urgency * scale**2 / seconds if bidder.urgency > 0 else 0.0
    own = loss + bidder.per_scale * scale + bidder.per_second * seconds
    own += bidder.lateness * max(seconds - free, 0.0)
    if seconds == if_early and seconds <= free:
        slope = 0.0
    elif seconds == if_late and seconds > free:
        slope = bidder.lateness
    else:
        slope = (loss / seconds if loss > 0 else 0.0) - bidder.per_second
    return _Try(tail, seconds, scale, loss, own, slope)


@subroutine
def _charge(piece: _Piece, tail: float) -> float:
    further = tail - piece.tail
    return piece.charge + (piece.slope + piece.curvature * further / 2) * further


@inlined
def _floor(piece: _Piece, left: _Try, right: _Try) -> tuple[float, float]:
    """A bound on the cost between two tails, and where to look next. A convex cost is above its
    tangents at the two ends. Another is first made convex, by a parabola that is 0 at both."""
    width = right.tail - left.tail
    first, last = left.own + _charge(piece, left.tail), right.own + _charge(piece, right.tail)
    chord = piece.slope + piece.curvature * ((left.tail + right.tail) / 2 - piece.tail)
    bend = max(piece.curvature, -_least_curvature(left, right)) * width / 2
    falling, rising = left.own_slope + chord - bend, right.own_slope + chord + bend
    if not (falling < 0 < rising and width > 0):
        return min(first, last), left.tail
    if last == math.inf:
        return first + falling * width, left.tail + width / 2
    share = min(max((rising - (last - first) / width) / (rising - falling), 0.0), 1.0)
    return first + falling * width * share, left.tail + width * min(max(share, 1e-3), 1 - 1e-3)


@inlined
def _least_curvature(left: _Try, right: _Try) -> float:
    """Of the cost of computing. It has some where each second of tail is one less to compute."""
    end = left.seconds + left.tail
    ends_alike = abs(right.seconds + right.tail - end) <= LAST_DIGITS * end
    is_curved = ends_alike and left.scale == right.scale and left.loss > 0
    return 2 * left.loss / left.seconds**2 if is_curved else 0.0


@compiled
def channel_use(knots: Floats, upload_time: Floats, tail: Floats) -> Floats:
    """For each upload and each knot: what it would pay if that knot alone had the price 1."""
    use = np.zeros((len(tail), len(knots)))
    for bid in range(len(tail)):
        for k in range(len(knots) - 1):
            near, far = max(tail[bid] - upload_time[bid], knots[k]), min(tail[bid], knots[k + 1])
            if near < far:
                share = ((near + far) / 2 - knots[k]) / (knots[k + 1] - knots[k])
                use[bid, k] += (far - near) * (1 - share)
                use[bid, k + 1] += (far - near) * share
    return use
