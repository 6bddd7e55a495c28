"""What a node's mixture suggests: guesses for its children, and orders. They affect only speed."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from wflopt.core import Flags, Floats, Instance, Rows, Schedule
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.solvers.tree.bound import Market
from wflopt.solvers.tree.mixture import Mixture
from wflopt.solvers.tree.node import Bids, Guess
from wflopt.solvers.tree.terms import FEWEST, Terms

_FEWEST_KNOTS, _MOST_KNOTS = 8, 160
_FEW_UPLOADS = 30
"""Fine knots are two for each upload, or one if there are more than this. Coarse ones are one for
every two, which is quicker, and close enough while the box is wide."""
_AT_THE_FRONT = np.array([0.96, 0.98, 0.99, 0.997, 1.003, 1.01, 1.03, 1.08, 1.16, 1.3, 1.5, 2, 3])
"""Further knots, as multiples of the time that the uploads take. The first start matters most."""
_MOST_IN_DOUBT = 10
"""Every choice among so many devices is tested at once."""
_MOST_ROWS = 200


def first_guess(terms: Terms, instance: Instance, like: Schedule) -> Guess:
    round_time, order = float(like.ends(instance.fleet)[-1]), like.order
    scale = 1 / terms.devices.weight[order].sum() if terms.has_shares else 1.0
    bids = Bids(
        device=order,
        seconds=like.batch / instance.fleet.rate[order],
        tail=round_time - like.upload_start,
        scale=np.full(len(order), scale),
    )
    knots = np.linspace(0, 2 * instance.fleet.upload_time[order].sum(), 2 * _FEWEST_KNOTS)
    return Guess(bids, knots, False, round_time, scale, samples=float(like.batch.sum()))


def guess_from(market: Market, mixture: Mixture, is_fine: bool) -> Guess:
    bids = mixture.bids
    samples = float(mixture.by_device(bids.seconds) @ market.devices.rate)
    return Guess(
        bids=bids._replace(device=market.node.places[bids.device]),
        knots=_knots_for(market, mixture, is_fine),
        is_fine=is_fine,
        round_time=mixture.round_time,
        scale=mixture.scale,
        samples=samples or market.node.guess.samples,
    )


def likely_order(market: Market, mixture: Mixture) -> Rows:
    """The places of the devices in the mixture, by the middles of their uploads."""
    share, tail = mixture.by_device(), mixture.by_device(mixture.bids.tail)
    present = np.flatnonzero(share)
    middle = tail[present] / share[present] - market.devices.upload_time[present] / 2
    return present[np.argsort(-middle)]


def first_bids(market: Market) -> Bids:
    """The parent's; the same for the likeliest round; and one of each device's at each corner."""
    node, devices, box = market.node, market.devices, market.node.box
    bids = node.guess.bids.take(np.isin(node.guess.bids.device, node.places))
    place = np.searchsorted(node.places, bids.device)
    tail = bids.tail.clip(market.least_tail[place], market.most_tail[place])
    round_time = min(max(node.guess.round_time, box.shortest), box.longest)
    parts = [
        (place, bids.seconds, tail, bids.scale),
        (place, round_time - tail, tail, np.full(len(tail), node.guess.scale)),
    ]
    _, one = np.unique(place, return_index=True)
    for end, corner in itertools.product({box.shortest, box.longest}, set(box.scales)):
        parts.append((place[one], end - tail[one], tail[one], np.full(len(one), corner)))
    place, seconds, tail, scale = map(np.concatenate, zip(*parts, strict=True))
    seconds = np.minimum(np.minimum(seconds, box.longest - tail), devices.most[place])
    return Bids(place, seconds, tail, scale.clip(*box.scales)).take(seconds > devices.least[place])


def _knots_for(market: Market, mixture: Mixture, is_fine: bool) -> Floats:
    """Where the uploads would meet if they went back to back, and some places between."""
    if len(present := likely_order(market, mixture)[::-1]) == 0:
        return market.knots
    meetings = np.append(0, (market.devices.upload_time * mixture.by_device())[present].cumsum())
    per_upload = 0.5 if not is_fine else 2 if len(present) < _FEW_UPLOADS else 1
    uploads = min(len(present), 1.5 * mixture.share.sum() + 5)  # Slivers need no knots.
    steps = int(np.clip(per_upload * uploads, _FEWEST_KNOTS, _MOST_KNOTS))
    knots = np.interp(np.linspace(0, len(present), steps + 1), np.arange(len(meetings)), meetings)
    knots = np.union1d(knots, knots[-1] * _AT_THE_FRONT)
    return np.asarray(knots[np.diff(knots, prepend=-math.inf) > PROOF_TOLERANCE * knots[-1]])


def rounded_orders(market: Market, mixture: Mixture) -> Iterator[Rows]:
    """The devices with the largest shares, about as many as the mixture has; and the nearest set
    that meets the user's rows on who takes part."""
    order = likely_order(market, mixture)
    share, in_fleet = mixture.by_device()[order], market.node.places[order]
    rank, total = np.argsort(np.argsort(-share)), round(share.sum(), 3)
    for count in {math.floor(total), math.ceil(total)} - {0}:
        yield in_fleet[rank < count]
    if (chosen := _nearest_allowed(market, order, share)) is not None:
        yield in_fleet[chosen]


def _nearest_allowed(market: Market, places: Rows, share: Floats) -> Flags | None:
    terms, devices = market.terms, market.devices.take(places)
    users = np.arange(FEWEST + 1, len(terms.limit))
    rows = users[~devices.of_seconds[users].any(axis=1) & (terms.of_round[users] == 0)]
    if not 0 < len(rows) <= _MOST_ROWS:
        return None
    in_doubt = np.argsort(np.abs(share - 0.5))[:_MOST_IN_DOUBT]
    choices = np.arange(2 ** len(in_doubt))[:, None] >> np.arange(len(in_doubt)) & 1
    sets = np.tile(share > 0.5, (len(choices), 1))
    sets[:, in_doubt] = choices
    meets_the_rows = (sets @ devices.of_selected[rows].T <= terms.limit[rows]).all(axis=1)
    sets = sets[meets_the_rows & sets.any(axis=1)]
    return sets[np.abs(sets - share).sum(axis=1).argmin()] if len(sets) else None
