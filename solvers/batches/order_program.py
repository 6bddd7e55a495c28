"""The choice of batches for one upload order, as a convex program, and its bounds.

With the order fixed, the unknowns x are the first start, the batches and, in problem (3), their
total. Every rule is then a linear row, and the program is

    minimise    sum over j of  slope_j x_j + numerator_j / x_j
    subject to  at_least <= matrix x <= at_most,  x >= 0.

Give each row a price, and move it into the cost. Each unknown can then be chosen alone, by a
formula, and the result is a lower bound whatever the prices. So a solver only suggests prices, and
no bound rests on its being right.
"""

import math
from dataclasses import dataclass

import numpy as np

from wflopt.closed_form.iid import waits
from wflopt.core import Flags, Floats, Instance, Rows, Schedule
from wflopt.core.goals import spare_seconds
from wflopt.core.tolerances import RULE_TOLERANCE, SHORT_ROUNDING, WHOLE_SLACK
from wflopt.solvers.base.linear import LinearProgram, LinearRows

FIRST_START = 0
"""That unknown's place. The batches follow it."""
HAIR = 0.9 * RULE_TOLERANCE
"""The checker accepts a row that is missed by this share of its limit."""
_REPAIRS = 3


@dataclass
class Found:
    """How far a search has come, in the program's cost."""

    schedule: Schedule | None = None
    """The best so far, which the checker accepts."""
    cost: float = math.inf
    bound: float = -math.inf
    """Infinite only if it is proved that there is no schedule."""
    stopped: bool = False
    """The next solve would not have ended in time."""

    def offer(self, schedule: Schedule, cost: float) -> None:
        if cost < self.cost:
            self.schedule, self.cost = schedule, cost

    def raise_bound(self, bound: float) -> None:
        self.bound = max(self.bound, min(bound, self.cost))


class OrderProgram(LinearRows):
    def __init__(self, instance: Instance, order: Rows, leeway: float = 0.0) -> None:
        """Each of the user's rows may be missed by the share `leeway` of its limit. Whole batches
        are at least 1 here, but may be fractions."""
        super().__init__()
        self.least_batch = 1 if instance.integer else -math.inf
        is_whole, instance = instance.integer, instance.with_fractional_batches()
        self.instance, self.order = instance, order
        fleet, count = instance.fleet, len(order)
        self.rate, self.cap = fleet.rate[order], fleet.max_batch[order]
        self.wait, self.uploads = waits(fleet, order), math.fsum(fleet.upload_time[order].tolist())
        self.latest_start = max(spare_seconds(instance.goal.deadline or math.inf, self.uploads), 0)
        if is_whole:  # A solver's tolerance must not let one more sample meet the deadline.
            in_time = np.floor(self.rate * (self.latest_start + self.wait) * WHOLE_SLACK)
            self.cap = np.minimum(self.cap, in_time)
        self.batches = 1 + np.arange(count)
        self.unknowns = 1 + count + instance.pooled
        self.slope, self.numerator = np.zeros((2, self.unknowns))
        self.slope[FIRST_START] = instance.time_weight
        self.slope[self.batches] = instance.charges.batch[order]
        if instance.pooled:
            self.numerator[-1] = instance.loss_weight
        else:
            share = fleet.weight[order] / fleet.weight[order].sum()
            self.numerator[self.batches] = instance.loss_weight * share**2
        self.lossy = np.flatnonzero(self.numerator)
        """The unknowns whose loss is infinite at 0."""
        self._add_own_rows()
        self.settled = np.append(np.zeros(len(self)), self._add_constraints(leeway))
        """For each row, the size of the terms that the order has settled."""

    def point(self, first_start: float, batch: Floats) -> Floats:
        return np.concatenate(([first_start], batch, [batch.sum()] if self.instance.pooled else []))

    def point_of(self, schedule: Schedule) -> Floats:
        first_start = max((schedule.upload_start - self.wait).max(), 0)
        return self.point(first_start, schedule.batch)

    def schedule_at(self, point: Floats) -> Schedule:
        fleet, first_start = self.instance.fleet, point[FIRST_START]
        return Schedule.back_to_back(fleet, self.order, first_start).with_batch(point[self.batches])

    def cost(self, point: Floats) -> float:
        """Without the uploads, the drift and the costs of the set, which the order fixes."""
        loss = self.numerator[self.lossy] / point[self.lossy]
        return float(self.slope @ point + loss.sum())

    def is_close(self, found: Found, share: float) -> bool:
        """In problem (3) the first start may be 0, so there the uploads give the cost its size."""
        uploads = self.slope[FIRST_START] * self.uploads if self.instance.pooled else 0
        return found.cost - found.bound <= share * (found.bound + uploads)

    def moves_from(self, point: Floats, unit: Floats) -> LinearProgram:
        """The rows, for the changes to a point. `unit` may go on with further variables."""
        further = np.full(len(unit) - self.unknowns, -math.inf)
        moves = LinearProgram(unit, np.append(-point, further), np.full(len(unit), math.inf))
        sums, slack = self.sums(point), SHORT_ROUNDING * (self.sizes(point) + self.settled)
        entries = [(self.row, self.column, self.coefficient)]
        moves.add_rows(entries, self.at_least - sums - slack, self.at_most - sums + slack)
        return moves

    def bound(self, prices: Floats, known_cost: float) -> float:
        """No point costs less than both this and `known_cost`. A row's price is positive if it
        is for its upper limit."""
        largest, bound = self._largest(known_cost), -math.inf
        for _ in range(_REPAIRS):
            bound = max(bound, self._least_at(prices, largest))
            prices = self._repaired(prices, self.slope, self.numerator == 0)
        return bound

    def is_impossible_at(self, prices: Floats) -> bool:
        """Whether these prices add the rows up to one that no point with a finite loss meets."""
        largest, no_cost = self._largest(math.inf), np.zeros(self.unknowns)
        for _ in range(_REPAIRS):
            slope, owed, size = self._priced(prices, no_cost)
            shortfall = slope @ np.where(slope < 0, largest, 0) - owed
            leaves_no_batch = shortfall >= -SHORT_ROUNDING * size and (slope[self.lossy] > 0).any()
            if shortfall > HAIR * size or leaves_no_batch:
                return True
            prices = self._repaired(prices, no_cost, largest == math.inf)
        return False

    def _repaired(self, prices: Floats, slope: Floats, among: Flags) -> Floats:
        """A slope that a solver leaves barely below 0 sends its unknown to the largest value, which
        may cost the bound much. Lowering the prices that pull it down costs little."""
        terms = prices[self.row] * self.coefficient
        pull = np.bincount(self.column, np.maximum(-terms, 0), self.unknowns)
        push = np.bincount(self.column, np.maximum(terms, 0), self.unknowns) + slope
        too_strong = (terms < 0) & ((pull > push) & among)[self.column]
        share, column = np.ones(len(self)), self.column[too_strong]
        np.minimum.at(share, self.row[too_strong], push[column] / pull[column])
        return share * prices

    def _least_at(self, prices: Floats, largest: Floats) -> float:
        slope, owed, size = self._priced(prices, self.slope)
        best = np.where(slope < 0, largest, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            balanced = np.sqrt(self.numerator / np.maximum(slope, 0))
            best[self.lossy] = np.minimum(balanced, largest)[self.lossy]
            loss = self.numerator[self.lossy] / best[self.lossy]
            least = float(slope @ best + loss.sum() - owed - SHORT_ROUNDING * size)
        return least if math.isfinite(least) else -math.inf

    def _priced(self, prices: Floats, slope: Floats) -> tuple[Floats, float, float]:
        """The slopes with the rows' prices in them, the price of the limits, and its size."""
        limit = np.where(prices > 0, self.at_most, self.at_least)
        prices, limit = np.where(np.isfinite(limit), (prices, limit), 0)
        terms = prices[self.row] * self.coefficient
        size = slope + np.bincount(self.column, np.abs(terms), self.unknowns)
        slope = slope + np.bincount(self.column, terms, self.unknowns)
        slope[np.abs(slope) <= SHORT_ROUNDING * size] = 0
        return slope, float(prices @ limit), float(np.abs(prices) @ (np.abs(limit) + self.settled))

    def _largest(self, known_cost: float) -> Floats:
        """No unknown is larger at a point that costs less."""
        start = self.latest_start
        if self.slope[FIRST_START]:
            start = min(start, known_cost / self.slope[FIRST_START])
        return self.point(start, np.minimum(self.cap, self.rate * (start + self.wait)))

    def _add_own_rows(self) -> None:
        instance, batches, places = self.instance, self.batches, np.arange(len(self.order))
        computed_in_time = [(places, batches, 1), (places, FIRST_START, -self.rate)]
        self.add_rows(computed_in_time, at_most=self.rate * self.wait)
        self.add_rows([(places, batches, 1)], self.least_batch, self.cap)
        self.add_rows([(0, FIRST_START, 1)], at_most=self.latest_start)
        if instance.pooled:
            total = self.unknowns - 1
            self.add_rows([(0, total, 1), (0, batches, -1)], at_most=0)
            self.add_rows([(0, total, 1)], at_least=instance.goal.total_batch or -math.inf)

    def _add_constraints(self, leeway: float) -> Floats:
        """Returns the size of each one's settled terms."""
        rows = self.instance.constraint_rows
        settled, size = rows.values(self.order, np.zeros(len(self.order)), self.uploads)
        place = np.full(len(self.instance.fleet), -1)
        place[self.order] = self.batches
        row = np.repeat(np.arange(len(rows)), np.diff(rows.batch.indptr))
        column, timed = place[rows.batch.indices], np.flatnonzero(rows.round_time)
        present = column >= 0
        terms = [
            (row[present], column[present], rows.batch.data[present]),
            (timed, FIRST_START, rows.round_time[timed]),
        ]
        limits = np.array([rows.at_least, rows.at_most]) - settled
        if leeway:
            limits += [[-leeway], [leeway]] * np.maximum(np.abs(limits + settled), size)
        # A row without unknowns that the checker accepts would only trouble a solver.
        is_met = (limits[0] <= RULE_TOLERANCE * size) & (limits[1] >= -RULE_TOLERANCE * size)
        is_met[row[present]] = is_met[timed] = False
        limits[:, is_met] = [[-math.inf], [math.inf]]
        self.add_rows(terms, *limits)
        return size
