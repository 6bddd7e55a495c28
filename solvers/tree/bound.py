"""From any prices to a true bound on a node. Nothing here rests on a solver's being right."""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats
from wflopt.core.tolerances import LONG_ROUNDING, PROOF_TOLERANCE
from wflopt.solvers.tree.bidding import Channel, best_bids
from wflopt.solvers.tree.node import Bids, Node, limits_in
from wflopt.solvers.tree.terms import SAMPLES, Terms

_PRECISION = 1e-3 * PROOF_TOLERANCE
"""Of the cost, for all the bids together."""


class Prices(NamedTuple):
    rows: Floats
    channel: Floats
    """Of a second at each knot."""
    ties: Floats
    """With a column for each of the market's groups, and then for each device. The rows are the
    prices of counting on more than the shortest round, on less than the greatest scale, and on
    more than the least."""
    share: float
    """Of the rule that the shares add up to 1. Only this may be negative."""


class Priced(NamedTuple):
    bound: float
    cost: Floats
    """Of each device's best bid. It takes part if that is negative, or if it is taken."""
    bids: Bids
    per_round_second: float
    per_scale: float
    """What the round time and the scale add to the bound as they grow."""


class Market:
    """A node's devices and rows, with a row for each pair whose order is settled."""

    def __init__(self, terms: Terms, node: Node, best_cost: float) -> None:
        self.terms, self.node = terms, node
        box, devices = node.box, terms.devices.take(node.places)
        usual_cost = terms.time_weight * box.longest + terms.loss_weight / node.guess.samples
        spare = best_cost - terms.least_drift
        self.cost_unit = spare if 0 < spare < math.inf else usual_cost
        """The size of the costs that matter."""
        upload_time = devices.upload_time
        horizon = min(box.longest, upload_time.sum()) * (1 + LONG_ROUNDING)
        self.least_tail, self.most_tail = upload_time, np.maximum(upload_time, horizon)
        inner = node.guess.knots[node.guess.knots < horizon * (1 - PROOF_TOLERANCE)]
        self.knots = np.append(inner, self.most_tail.max() * (1 + LONG_ROUNDING))

        first = second = np.zeros(0, dtype=np.int64)
        if (before := node.before) is not None:
            self.least_tail = upload_time + before @ upload_time
            self.most_tail = np.minimum(horizon, upload_time.sum() - upload_time @ before)
            first, second = np.nonzero(before & ~(before @ before))
        count, pairs = len(terms.limit), np.arange(len(first))
        nothing = np.zeros((len(pairs), len(upload_time)))
        self.devices = devices._replace(
            of_selected=np.vstack((devices.of_selected, nothing)),
            of_seconds=np.vstack((devices.of_seconds, nothing)),
        )
        self.of_tail = np.zeros_like(self.devices.of_selected)
        self.of_tail[count + pairs, first], self.of_tail[count + pairs, second] = -1, 1
        self.of_round = np.append(terms.of_round, np.zeros(len(pairs)))
        self.limit = np.append(limits_in(terms, box), -upload_time[first])

        room = self.limit - np.minimum(self.of_round * box.shortest, self.of_round * box.longest)
        all_use_it = ((devices.of_selected > 0) & (devices.of_seconds >= 0)).all(axis=1)
        self.group_rows = np.flatnonzero(all_use_it & (room[:count] > 0))
        """The rows that limit how many devices take part."""
        self.group_room = room[self.group_rows]
        self.groups = devices.of_selected[self.group_rows] / self.group_room[:, None]
        """The part of each such row that each device uses."""

    def is_impossible_at(self, prices: Prices) -> bool:
        """Whether these prices add the rows up to one that no schedule of the node meets."""
        return self.priced(prices, enough=0.0, objective=0.0).bound > 0

    def priced(self, prices: Prices, enough: float, objective: float = 1.0) -> Priced:
        """The cost of an open device counts only up to `enough`."""
        terms, devices, box, taken = self.terms, self.devices, self.node.box, self.node.taken
        rows, (least_scale, most_scale) = prices.rows, box.scales
        of_groups, of_devices = np.split(prices.ties, [len(self.groups)], axis=1)
        late, low, high = of_devices + of_groups @ self.groups
        joining = objective * devices.joining + rows @ devices.of_selected
        joining += low * most_scale - high * least_scale
        bidders = (
            *(devices.upload_time, devices.least, devices.most, self.least_tail, self.most_tail),
            objective * devices.urgency,
            objective * devices.drift + prices.share * devices.weight + high - low,
            objective * devices.per_second + rows @ devices.of_seconds,
            rows @ self.of_tail,
            late,
            np.where(taken, math.inf, enough - joining),
        )
        shortest, longest = float(box.shortest), float(box.longest)
        cost, *bid = best_bids(
            np.array(bidders),
            Channel(shortest, longest, least_scale, most_scale, self.knots, prices.channel),
            _PRECISION * self.cost_unit / box.most,
        )
        cost += joining
        all_late, all_low, all_high = prices.ties.sum(axis=1)
        per_second = objective * terms.time_weight + rows @ self.of_round - all_late
        per_scale, chosen = all_low - all_high, taken | (cost < 0)
        parts = np.array(
            [
                objective * terms.constant,
                objective * terms.time_weight * box.shortest,
                rows @ self.of_round * box.shortest,
                min(per_second, 0) * (box.longest - box.shortest),
                -all_low * (most_scale - least_scale),
                min(per_scale, 0) * (most_scale - least_scale),
                -prices.share,
                2 * math.sqrt(objective * terms.pooled_weight * rows[SAMPLES]),
                -(prices.channel[1:] + prices.channel[:-1]) @ np.diff(self.knots) / 2,
                -rows @ self.limit,
                cost[chosen].sum(),
            ]
        )
        size = np.abs(parts).sum() + rows @ np.abs(self.limit) + np.abs(cost[chosen]).sum()
        size += all_late * box.longest + (all_low + all_high) * most_scale
        bound = float(parts.sum()) - LONG_ROUNDING * float(size)
        bids = Bids(np.arange(len(taken)), *bid)
        return Priced(-math.inf if math.isnan(bound) else bound, cost, bids, per_second, per_scale)


def without_the_hopeless(node: Node, priced: Priced, cutoff: float) -> Node:
    """Going against a device's cost raises the bound by that cost, and likewise for the round time
    and the scale. What raises it to the cutoff is of no interest."""
    gap, box = cutoff - priced.bound, node.box
    shortest, longest = _worthwhile(box.shortest, box.longest, priced.per_round_second, gap)
    least_scale, most_scale = _worthwhile(*box.scales, priced.per_scale, gap)
    box = box._replace(shortest=shortest, longest=longest)
    if (least_scale, most_scale) != box.scales:
        box = box._replace(lightest=1 / most_scale, heaviest=1 / least_scale)
    smaller = node.keeping(node.taken | (priced.cost < gap), node.taken | (-priced.cost >= gap))
    return smaller._replace(box=box)


def _worthwhile(low: float, high: float, slope: float, gap: float) -> tuple[float, float]:
    if abs(slope) * (high - low) <= gap:
        return low, high
    return (low, low + gap / slope) if slope > 0 else (high + gap / slope, high)
