"""The linear program that suggests a node's prices: the cheapest mixture of the bids so far.

HiGHS works to absolute tolerances, so each row and the cost are divided by their sizes, and the
round time and the scale are counted from 0 to 1 along their ranges.
"""

import math
from typing import NamedTuple

import highspy
import numpy as np

from wflopt.core import Flags, Floats, Rows
from wflopt.solvers.tree.bidding import channel_use
from wflopt.solvers.tree.bound import Market, Prices
from wflopt.solvers.tree.node import Bids
from wflopt.solvers.tree.terms import SAMPLES

_SETTINGS = {
    "output_flag": False,
    "presolve": "off",
    "simplex_strategy": 4,  # The primal method, which goes on from where it was after new columns.
    "primal_simplex_bound_perturbation_multiplier": 0.0,
    "simplex_scale_strategy": 0,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,
}
_FIRST_PENALTY, _DEARER, _MOST_PENALTY = 10.0, 100.0, 1e7
"""A row may be missed at this cost, so that there is always a solution, and it has prices."""
_NARROWEST = 1e-8
"""As a share of its end. A range that is narrower counts as a point."""
_LEAST_SHARE, _LEAST_MISS = 1e-6, 1e-8
"""Less is the solver's rounding."""
_ROUND_TIME, _SCALE = range(2)
"""The first columns."""
NO_ROW = -1


class Mixture(NamedTuple):
    value: float
    prices: Prices
    bids: Bids
    share: Floats
    """The bids that it uses, and how much of each."""
    round_time: float
    scale: float
    missed: bool
    """Whether it pays a penalty."""
    rent: Floats
    """For each device, what a new bid must gain to improve the mixture."""

    def by_device(self, values: Floats | float = 1.0) -> Floats:
        """For each device, the sum over its bids, by their shares."""
        return np.bincount(self.bids.device, self.share * values, len(self.rent)).astype(float)


class MixtureProgram:
    """Its rows are the market's, one for each knot, and one that makes the shares, or the parts of
    the pooled loss, add up to 1. Each device that has bid gets rows of its own, which tie its bids
    to the round time and the scale, and let it take part at most once."""

    def __init__(self, market: Market, highs: highspy.Highs, samples: float) -> None:
        self.market, self.highs, self.box = market, highs, market.node.box
        terms, devices, knots, box = market.terms, market.devices, market.knots, self.box
        self.least_scale, most_scale = box.scales
        self.time_range = max(box.longest - box.shortest, _NARROWEST * box.longest)
        self.scale_range = max(most_scale - self.least_scale, _NARROWEST * most_scale)
        self.own_rows = 3 if most_scale > self.least_scale * (1 + _NARROWEST) else 2
        self.first_row = np.full(len(market.node.places), NO_ROW)
        self.bids = Bids(np.zeros(0, dtype=np.int64), *np.zeros((3, 0)))
        self.bid_columns, self.penalty_columns = np.zeros((2, 0), dtype=np.int32)
        self.penalty = _FIRST_PENALTY
        self.is_refused = False
        """Whether HiGHS found some column's numbers too large."""

        limit = market.limit - market.of_round * box.shortest
        sizes = np.abs(devices.of_selected) + np.abs(market.of_tail) * knots[-1]
        sizes += np.abs(devices.of_seconds) * np.minimum(devices.most, box.longest)
        size = np.max([sizes.max(axis=1), np.abs(market.of_round) * self.time_range, abs(limit)], 0)
        size[SAMPLES] = samples
        capacity = np.convolve(np.diff(knots), [0.5, 0.5])
        self.size = np.concatenate((np.where(size > 0, size, 1), capacity, [1]))
        self.sum_row = len(self.size) - 1
        total = float(terms.has_shares or terms.pooled_weight > 0)
        upper = np.concatenate((limit, capacity, [total])) / self.size
        highs.clearModel()
        highs.addRows(len(upper), np.append(upper[:-1] - math.inf, total), upper, 0, [], [], [])

        rows = np.arange(len(limit))
        entries = np.outer([self.time_range, 0], market.of_round / self.size[rows])
        cost = np.array([terms.time_weight * self.time_range, 0])
        self._add_columns(cost, np.tile(rows, (2, 1)), entries)
        highs.changeColBounds(_ROUND_TIME, 0, (box.longest - box.shortest) / self.time_range)
        highs.changeColBounds(_SCALE, 0, (most_scale - self.least_scale) / self.scale_range)
        self.group_rows = self._add_ties(np.zeros(len(market.groups), dtype=bool))
        self._add_devices(np.flatnonzero(market.node.taken))
        taken = self.first_row[market.node.taken, None] + np.arange(1, self.own_rows)
        self._add_penalties(np.append(rows, self.sum_row), -1)
        self._add_penalties(np.append(taken, self.sum_row), 1)

    def add_bids(self, bids: Bids) -> None:
        market, own = self.market, self.market.devices.take(bids.device)
        self._add_devices(np.unique(bids.device[self.first_row[bids.device] == NO_ROW]))
        in_rows = own.of_selected + own.of_seconds * bids.seconds
        in_rows += market.of_tail[:, bids.device] * bids.tail
        in_channel = channel_use(market.knots, own.upload_time, bids.tail)
        in_sum = own.weight * bids.scale * market.terms.has_shares
        shared = np.column_stack((in_rows.T, in_channel, in_sum)) / self.size
        late = np.maximum(bids.seconds + bids.tail - self.box.shortest, 0) / self.time_range
        high = (bids.scale - self.least_scale) / self.scale_range
        ties = np.column_stack((late, 1 - high, high)[: self.own_rows])
        in_groups = (uses[:, None] * ties for uses in market.groups[:, bids.device])
        entries = np.column_stack((shared, *in_groups, ties))
        rows = np.tile(np.arange(entries.shape[1]), (len(late), 1))
        rows[:, -self.own_rows :] = self.first_row[bids.device, None] + np.arange(self.own_rows)

        cost = own.joining + own.drift * bids.scale + own.per_second * bids.seconds
        if own.urgency.any():
            cost += own.urgency * bids.scale**2 / bids.seconds
        self.bid_columns = np.append(self.bid_columns, self._add_columns(cost, rows, entries))
        self.bids = Bids._make(map(np.append, self.bids, bids))

    def add_totals(self, samples: Floats) -> None:
        """The pooled loss is a mixture too, of its values at some total batches."""
        entries = np.column_stack((samples / self.size[SAMPLES], np.ones(len(samples))))
        rows = np.tile([SAMPLES, self.sum_row], (len(samples), 1))
        self._add_columns(self.market.terms.pooled_weight / samples, rows, entries)

    def raise_penalty(self) -> bool:
        """Returns whether it could still rise."""
        self.penalty *= _DEARER
        count = len(self.penalty_columns)
        self.highs.changeColsCost(count, self.penalty_columns, np.full(count, self.penalty))
        return self.penalty <= _MOST_PENALTY

    def solve(self, seconds: float) -> Mixture | None:
        market, terms, highs = self.market, self.market.terms, self.highs
        if self.is_refused:
            return None
        highs.setOptionValue("time_limit", highs.getRunTime() + max(seconds, 0.0))
        highs.run()
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        solution = highs.getSolution()
        point, price = np.array(solution.col_value), -market.cost_unit * np.array(solution.row_dual)
        shared, count = np.maximum(price[: len(self.size)], 0) / self.size, len(market.limit)
        first = np.append(self.group_rows, self.first_row)
        late, low, high = price[first + np.c_[[0, 1, self.own_rows - 1]]] * (first != NO_ROW)
        # What the last two have in common is no tie, but a price on taking part.
        groups, rent = len(self.group_rows), np.minimum(low, high)
        shared[market.group_rows] += np.maximum(rent[:groups], 0) / market.group_room
        ties = np.maximum([late, low - rent, high - rent], 0)
        prices = Prices(
            rows=shared[:count],
            channel=shared[count:-1],
            ties=ties / np.c_[[self.time_range, self.scale_range, self.scale_range]],
            share=price[self.sum_row] * terms.has_shares,
        )
        value = highs.getObjectiveValue() * market.cost_unit
        used = point[self.bid_columns] > _LEAST_SHARE
        return Mixture(
            value=value + terms.constant + terms.time_weight * self.box.shortest,
            prices=prices,
            bids=self.bids.take(used),
            share=point[self.bid_columns[used]],
            round_time=self.box.shortest + point[_ROUND_TIME] * self.time_range,
            scale=self.least_scale + point[_SCALE] * self.scale_range,
            missed=point[self.penalty_columns].max() > _LEAST_MISS,
            rent=rent[groups:],
        )

    def _add_devices(self, devices: Rows) -> None:
        if len(devices):
            self.first_row[devices] = self._add_ties(self.market.node.taken[devices])

    def _add_ties(self, is_taken: Flags) -> Rows:
        """With v and r for how far the round time and the scale lie along their ranges, the bids
        of a device or a group add up to at most v in lateness, to 1 - r below the top of the
        scale's range, and to r above its bottom. For a taken device, the last two are equations.
        Returns the first row of each."""
        count, each = len(is_taken), self.own_rows
        first_rows: Rows = self.highs.getNumRow() + each * np.arange(count)
        upper = np.tile([0.0, 1.0, 0.0][:each], (count, 1))
        lower = np.where(is_taken[:, None], upper, -math.inf)
        lower[:, 0] = -math.inf
        columns = np.tile([_ROUND_TIME, _SCALE, _SCALE][:each], count)
        entries, size = np.tile([-1.0, 1.0, -1.0][:each], count), each * count
        self.highs.addRows(size, lower.ravel(), upper.ravel(), size, range(size), columns, entries)
        return first_rows

    def _add_penalties(self, rows: Rows, sign: int) -> None:
        cost = np.full(len(rows), self.penalty * self.market.cost_unit)
        columns = self._add_columns(cost, rows[:, None], np.full((len(rows), 1), float(sign)))
        self.penalty_columns = np.append(self.penalty_columns, columns)

    def _add_columns(self, cost: Floats, rows: Rows, entries: Floats) -> Rows:
        """`rows` and `entries` have a line for each column. Returns the columns' numbers."""
        first, count, present = self.highs.getNumCol(), len(cost), entries != 0
        lengths = present.sum(axis=1)
        status = self.highs.addCols(
            count,
            cost / self.market.cost_unit,
            np.zeros(count),
            np.full(count, math.inf),
            lengths.sum(),
            lengths.cumsum() - lengths,
            rows[present],
            entries[present],
        )
        self.is_refused |= status == highspy.HighsStatus.kError
        return np.arange(first, first + count, dtype=np.int32)


def new_solver() -> highspy.Highs:
    highs = highspy.Highs()
    for name, value in _SETTINGS.items():
        highs.setOptionValue(name, value)
    return highs
