"""From a mixture to orders that are worth trying."""

import math
from collections.abc import Iterator

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.arrays import Flags
from wflopt.solvers.tree.bound import Market
from wflopt.solvers.tree.guesses import likely_order
from wflopt.solvers.tree.mixture import Mixture
from wflopt.solvers.tree.terms import FEWEST

_MOST_IN_DOUBT = 10
"""Every choice among so many devices is tested at once."""
_MOST_ROWS = 200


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
    allowed = (sets @ devices.of_selected[rows].T <= terms.limit[rows]).all(axis=1) & sets.any(
        axis=1
    )
    sets = sets[allowed]
    return sets[np.abs(sets - share).sum(axis=1).argmin()] if len(sets) else None
