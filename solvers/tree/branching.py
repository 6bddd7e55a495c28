"""Splitting a node that its bound did not rule out. The choices here affect only speed."""

import math

import numpy as np

from wflopt.core import Floats
from wflopt.solvers.base.boxes import split_time, split_weight
from wflopt.solvers.tree.bound import Market
from wflopt.solvers.tree.dominance import better_and_worse, drawbacks
from wflopt.solvers.tree.guesses import guess_from
from wflopt.solvers.tree.mixture import Mixture
from wflopt.solvers.tree.node import Node
from wflopt.solvers.tree.relaxation import Relaxed
from wflopt.solvers.tree.terms import Terms

_WIDE = 8.0
"""A range whose ends differ by this factor is split before it is bounded."""
_NARROW = 1 + 1e-5
"""A range within this factor is not split again, so the search is finite."""
_BLUR = 0.25
"""Nor is the range of V for one set, within this part of an upload. A pair's order settles more."""
_WORTH_MENDING = 0.5
"""A range is split if its width is to blame for this part of the gap."""
_FEW_OPEN = 10
"""With so few open devices, its width must be to blame for all of the gap, and with fewer, for
more. Settling those devices mends the same fault."""
_USUAL_GAP = 0.04
"""Of the cost. A larger gap is likelier owed to a poor schedule than to a poor bound."""
_FINE_GAP, _MANY_UPLOADS = 0.005, 20
"""Coarse knots lose less than this share of the cost, unless there are more uploads."""
_FRACTION = 0.02
"""A count that is nearer to a whole number is not split."""
_SURE = 1e-6
"""A device that is less in doubt is whole."""
_LEAST_KEPT = 0.1
"""An estimate lets no bid fall below this part of its seconds."""


def children(market: Market, relaxed: Relaxed, node: Node, cutoff: float) -> list[Node]:
    """Nodes that hold between them all the schedules of `node`, which is what the bound has left
    of the market's."""
    box, mixture = node.box, relaxed.mixture
    narrow = (_NARROW - 1) * box.shortest
    if node.open_count == 0:
        narrow += _BLUR * np.median(market.devices.upload_time)
    by_time = _lost_to_the_time(market, mixture) * (box.longest - box.shortest > narrow)
    by_weight = _lost_to_the_weight(market, mixture) * (box.heaviest > _NARROW * box.lightest)
    gap = min(cutoff - relaxed.priced.bound, _USUAL_GAP * market.cost_unit)
    blame = max(_WORTH_MENDING, _FEW_OPEN / node.open_count if node.open_count else 0)
    if cutoff < math.inf and by_time + by_weight > blame * gap:
        return split_time(node) if by_time > by_weight else split_weight(node)
    knots_matter = gap < _FINE_GAP * market.cost_unit or mixture.share.sum() > _MANY_UPLOADS
    if knots_matter and cutoff < math.inf and not node.guess.is_fine:
        return [node._replace(guess=guess_from(market, mixture, is_fine=True))]

    count, fraction = divmod(mixture.share.sum(), 1)
    if _FRACTION < fraction < 1 - _FRACTION and box.fewest <= count < box.most:
        halves = box._replace(most=int(count)), box._replace(fewest=int(count) + 1)
        return [node._replace(box=half) for half in halves]
    kept = np.isin(market.node.places, node.places)
    if node.open_count == 0:
        return split_on_a_pair(market.terms, node, _overlaps(market, mixture)[np.ix_(kept, kept)])
    share, devices = mixture.by_device()[kept], market.devices
    doubt = share * (1 - share)
    if doubt[~node.taken].max() < _SURE:  # Then the closest call goes first.
        return _split_on_a_device(market.terms, node, -np.abs(relaxed.priced.cost[kept]))
    size = devices.weight if market.terms.has_shares else devices.upload_time
    return _split_on_a_device(market.terms, node, doubt * size[kept])


def if_too_wide(node: Node) -> list[Node]:
    """Its two halves, or nothing if its ranges are narrow enough for a bound."""
    box = node.box
    if box.longest > _WIDE * box.shortest:
        return split_time(node)
    return split_weight(node) if box.heaviest > _WIDE * box.lightest else []


def blindly(terms: Terms, node: Node) -> list[Node]:
    """Without a relaxation to go by."""
    size = len(node.places)
    if node.open_count:
        return _split_on_a_device(terms, node, np.zeros(size))
    return split_on_a_pair(terms, node, np.zeros((size, size)))


def _split_on_a_device(terms: Terms, node: Node, doubt: Floats) -> list[Node]:
    """On the open one that is most in doubt. If it takes part, so do all that are better in every
    way. If it does not, nor do all that are worse."""
    place = int(np.where(node.taken, -math.inf, doubt).argmax())
    better, worse = better_and_worse(drawbacks(terms.devices.take(node.places)), place)
    with_it = node._replace(taken=node.taken | better)
    return [with_it, node.keeping(node.taken | ~worse, node.taken)]


def split_on_a_pair(terms: Terms, node: Node, doubt: Floats) -> list[Node]:
    """On the two devices whose order is most in doubt. Of equals, the earlier row goes first."""
    size = len(node.places)
    before = np.zeros((size, size), dtype=bool) if node.before is None else node.before
    itself = np.eye(size, dtype=bool)
    one, other = divmod(int(np.where(before | before.T | itself, -1, doubt).argmax()), size)
    pairs = [(one, other), (other, one)]
    if drawbacks(terms.devices.take(node.places[[one, other]])).size == 0:
        pairs = [min(pairs)]
    up_to = before | itself
    return [
        node._replace(before=before | np.outer(up_to[:, first], up_to[second]))
        for first, second in pairs
    ]


def _worth_of_a_second(market: Market, mixture: Mixture) -> Floats:
    """For each bid: what it would gain by computing for a second longer, caps aside."""
    devices, bids = market.devices, mixture.bids
    worth = -(devices.per_second + mixture.prices.rows @ devices.of_seconds)[bids.device]
    if devices.urgency.any():
        worth += devices.urgency[bids.device] * (bids.scale / bids.seconds) ** 2
    return np.asarray(np.maximum(worth, 0))


def _lost_to_the_time(market: Market, mixture: Mixture) -> float:
    """What the bids gain by counting on another round time than the mixture has."""
    bids, own = mixture.bids, market.devices.take(mixture.bids.device)
    possible = np.minimum(mixture.round_time - bids.tail, own.most)
    worth = _worth_of_a_second(market, mixture)
    if own.urgency.any():  # The loss a / s is steeper, the shorter s gets.
        worth *= bids.seconds / np.maximum(possible, _LEAST_KEPT * bids.seconds)
    return float(mixture.share @ (worth * (bids.seconds - possible)))


def _lost_to_the_weight(market: Market, mixture: Mixture) -> float:
    """The same for the scale."""
    if not market.terms.has_shares:
        return 0.0
    bids, own = mixture.bids, market.devices.take(mixture.bids.device)
    loss = own.urgency / bids.seconds * (mixture.scale**2 - bids.scale**2)
    rest = (own.drift + mixture.prices.share * own.weight) * (mixture.scale - bids.scale)
    return float(mixture.share @ (loss + rest))


def _overlaps(market: Market, mixture: Mixture) -> Floats:
    """For each pair of devices, what the seconds that their bids share are worth."""
    bids, size = mixture.bids, len(market.node.places)
    near = bids.tail - market.devices.upload_time[bids.device]
    shared = np.minimum.outer(bids.tail, bids.tail) - np.maximum.outer(near, near)
    worth = _worth_of_a_second(market, mixture)
    of_device = (np.arange(size)[:, None] == bids.device) * mixture.share
    return np.asarray(
        of_device @ (np.maximum(shared, 0) * np.add.outer(worth, worth)) @ of_device.T
    )
