"""The best batches for a given upload order, under constraints that the usual ones break.

With the order fixed, every constraint is linear in the first start t and the batches D. The loss
is a sum of terms a / y, where y is one device's batch, or in problem (3) the total. Each term is
convex, so linear programs with more and more of its tangents close in on the optimum.
"""

import math

import numpy as np

from wflopt.closed_form.iid import stop_at_total, waits
from wflopt.core import Floats, Instance, Schedule
from wflopt.solvers.constrained.linear import LinearProgram

_PRECISION = 1e-10
_MOST_SOLVES = 40
_AS_GOOD_AS_ZERO = 1e-11
"""A batch this far below its unit is the solver's rounding."""
_FIRST_TANGENTS = 4.0 ** np.arange(-4, 5)
_FURTHER_TANGENTS = np.linspace(-1.5, 1.5, 25)
_FARTHEST_TANGENT = 1e4
"""One that is further from the current batch, as a ratio, only makes the LP hard to solve."""
_FIRST_START = 0
"""The variable's place. The batches follow it, and then one variable for each term of the loss."""


def moved_first_start(instance: Instance, usual: Schedule) -> Schedule:
    """Where no row mentions a batch, the rows only leave a range of first starts. The cost is
    convex in the first start, so the best is the one nearest to the usual."""
    rows, order = instance.constraint_rows, usual.order
    uploads = float(instance.fleet.upload_time[order].sum())
    timed = rows.round_time != 0
    if not timed.any():
        return usual
    at_start_zero = rows.values(order, usual.batch, uploads)[0]
    ends = (np.array([rows.at_least, rows.at_most]) - at_start_zero)[:, timed]
    ends /= rows.round_time[timed]
    first_start = np.clip(usual.upload_start[0], ends.min(axis=0).max(), ends.max(axis=0).min())
    schedule = Schedule.back_to_back(instance.fleet, order, max(0.0, first_start))
    if instance.goal.total_batch is not None:
        return stop_at_total(schedule, instance.goal.total_batch)
    return schedule


def best_batches(instance: Instance, usual: Schedule) -> Schedule | None:
    """`usual` is the order's best schedule without the constraints. None if none meets them."""
    problem = _FixedOrder(instance, usual)
    if instance.goal.total_batch is not None:
        return problem.shortest_round(usual)
    best = problem.any_with_finite_loss(usual)
    if best is None:
        return None
    points = [problem.denominators(best) * factor for factor in _FIRST_TANGENTS]
    for _ in range(_MOST_SOLVES):
        found, charged = problem.with_tangents(points, best)
        if found is None:
            break
        # A term that the tangents let fall to nothing gets new ones well below the best so far.
        at = np.maximum(problem.denominators(found), problem.denominators(best) / 100)
        bound = instance.time_weight * found.upload_start[0] + charged.sum()
        best = min(best, found, key=problem.cost)
        if problem.cost(best) - bound <= _PRECISION * problem.cost(best):
            break
        # A tangent at a relative distance r undercharges by about r^2.
        distance = np.sqrt(np.clip(1 - charged * at / problem.numerators, 0, 1))
        points = [*points, *(at * np.exp(step * distance) for step in _FURTHER_TANGENTS)]
    return best


class _FixedOrder:
    def __init__(self, instance: Instance, usual: Schedule) -> None:
        fleet, order = instance.fleet, usual.order
        self.instance, self.order = instance, order
        self.wait, self.uploads = waits(fleet, order), math.fsum(fleet.upload_time[order].tolist())
        self.batches = 1 + np.arange(len(order))
        if instance.pooled:
            self.numerators = np.array([instance.loss_weight])
            self.term_of = np.zeros(len(order), dtype=np.int64)
        else:
            share = fleet.weight[order] / fleet.weight[order].sum()
            self.numerators, self.term_of = instance.loss_weight * share**2, np.arange(len(order))
        self.terms = 1 + len(order) + np.arange(len(self.numerators))
        self.user_terms = instance.constraint_rows.batch[:, order].tocoo()
        self.at_start_zero = instance.constraint_rows.values(order, 0 * self.wait, self.uploads)[0]

    def denominators(self, schedule: Schedule) -> Floats:
        return np.bincount(self.term_of, schedule.batch).astype(np.float64)

    def cost(self, schedule: Schedule) -> float:
        """Without the uploads and the drift, which the order fixes."""
        with np.errstate(divide="ignore"):
            loss = (self.numerators / self.denominators(schedule)).sum()
        return float(loss + self.instance.time_weight * schedule.upload_start[0])

    def shortest_round(self, near: Schedule) -> Schedule | None:
        program = self._program(near, term_unit=np.ones(1))
        program.add_rows([(0, self.batches, 1)], at_least=self.instance.goal.total_batch or 0)
        return self._solve(program, per_second=1, per_term=0)[0]

    def any_with_finite_loss(self, near: Schedule) -> Schedule | None:
        """Make the least y as large as can be, as a share of its value in `near`."""
        wanted = self.denominators(near)
        program = self._program(near, term_unit=np.ones(len(wanted)))
        program.upper[self.terms] = 1
        shares = [(self.term_of, self.batches, 1), (np.arange(len(wanted)), self.terms[0], -wanted)]
        program.add_rows(shares, at_least=0 * wanted)
        found = self._solve(program, per_second=0, per_term=-1)[0]
        return found if found is not None and self.cost(found) < math.inf else None

    def with_tangents(self, points: list[Floats], near: Schedule) -> tuple[Schedule | None, Floats]:
        """The best schedule if each term were the highest of its tangents, and those terms."""
        current = self.denominators(near)
        program = self._program(near, term_unit=self.numerators / current)
        ratio = np.array(points) / current
        point, term = np.nonzero((ratio < _FARTHEST_TANGENT) & (ratio > 1 / _FARTHEST_TANGENT))
        at, numerator, rows = (
            np.array(points)[point, term],
            self.numerators[term],
            np.arange(len(term)),
        )
        if self.instance.pooled:
            in_y = (rows.repeat(len(self.order)), np.tile(self.batches, len(rows)))
            slope = (numerator / at**2).repeat(len(self.order))
        else:
            in_y, slope = (rows, self.batches[term]), numerator / at**2
        program.add_rows([(rows, self.terms[term], 1), (*in_y, slope)], at_least=2 * numerator / at)
        return self._solve(program, per_second=self.instance.time_weight, per_term=1)

    def _program(self, near: Schedule, term_unit: Floats) -> LinearProgram:
        """The rows that every schedule in this order must meet, in units that suit `near`."""
        instance, order, places = self.instance, self.order, np.arange(len(self.order))
        rate, cap = instance.fleet.rate[order], instance.fleet.max_batch[order]
        latest = (
            math.inf if instance.goal.deadline is None else instance.goal.deadline - self.uploads
        )
        # In problem (3) the first start and single batches may be 0, which is no unit.
        time_unit = near.upload_start[0] + (self.uploads if instance.pooled else 0)
        batch_unit = (
            np.ones(len(order)) if instance.integer else self.denominators(near)[self.term_of]
        )
        program = LinearProgram(
            unit=np.concatenate(([time_unit], batch_unit, term_unit)),
            lower=np.concatenate(([0], np.full(len(order), int(instance.integer)), 0 * term_unit)),
            upper=np.concatenate(([max(latest, 0)], cap, math.inf * term_unit)),
        )
        program.whole[self.batches] = instance.integer
        computed_in_time = [(places, self.batches, 1), (places, _FIRST_START, -rate)]
        program.add_rows(computed_in_time, at_most=rate * self.wait)
        rows, entries = instance.constraint_rows, self.user_terms
        with_unknowns = np.bincount(entries.row, minlength=len(rows)) + (rows.round_time != 0) > 0
        program.add_rows(
            [
                (entries.row, self.batches[entries.col], entries.data),
                (np.arange(len(rows)), _FIRST_START, rows.round_time),
            ],
            # The checker judges the other rows, which no batch in this order can change.
            np.where(with_unknowns, rows.at_least - self.at_start_zero, -math.inf),
            np.where(with_unknowns, rows.at_most - self.at_start_zero, math.inf),
        )
        return program

    def _solve(
        self, program: LinearProgram, per_second: float, per_term: float
    ) -> tuple[Schedule | None, Floats]:
        cost = np.zeros(len(program.unit))
        cost[_FIRST_START], cost[self.terms] = per_second, per_term
        solution = program.minimise(cost)
        if solution is None:
            return None, np.zeros(0)
        fleet, first_start = self.instance.fleet, max(0.0, solution[_FIRST_START])
        batch = solution[self.batches]
        if self.instance.integer:
            batch = batch.round()
            first_start = max(first_start, (batch / fleet.rate[self.order] - self.wait).max())
        most = Schedule.back_to_back(fleet, self.order, first_start)
        if not self.instance.integer:
            negligible = batch < _AS_GOOD_AS_ZERO * program.unit[self.batches]
            batch = np.where(negligible, 0, np.minimum(batch, most.batch))
        return most.with_batch(batch), solution[self.terms]
