"""A small run as one integer program, with a binary for each order of each round.

Each order has the variables and rows of its `OrderProgram`, whose limits are multiplied by its
binary. Tangents stand in for the loss. The program suggests an order for each round; further
tangents then settle those orders, and a row rules them out.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Rows, Schedule
from wflopt.core.objective import cost_of_set
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.planning.offline.columns import BestPlan, Slot
from wflopt.planning.rounds import by_round
from wflopt.solvers.base.linear import LinearProgram
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.order_program import FIRST_START, OrderProgram
from wflopt.solvers.priced.search import usual_round

_FIRST_TANGENTS = np.geomspace(1 / 30, 10, 9)
"""As multiples of an unknown's unit."""
_LEAST_UNIT = 1e-3
"""Of a batch, as a share of the order's mean one."""
_STEEPEST = 1e-5
"""A tangent at a smaller part of a unit would be beyond the precision of HiGHS."""
_LONGEST = 1000
"""Until a plan is known, rounds end after so many times the usual time."""
_MOST_SUGGESTIONS, _MOST_TANGENTS = 60, 40
_GAP = PROOF_TOLERANCE / 10


class _Choice:
    """One order of one round. Its variables are the binary, the unknowns, and the losses."""

    def __init__(self, slot: Slot, order: Rows, prices: Floats, options: Options) -> None:
        instance, self.slot = slot.instance, slot
        self.program = program = OrderProgram(instance, order)
        unpaid = instance.time_weight - slot.time_weight
        self.cost = np.concatenate(([0], program.slope, np.ones(len(program.lossy))))
        self.cost[0] = cost_of_set(instance, order) - unpaid * program.uploads
        self.cost[1 + FIRST_START] = slot.time_weight
        seconds = program.uploads + min(usual_round(instance), slot.search.longest) / 4
        batch = np.minimum(program.rate * seconds, program.cap)
        if likely := replace(slot, keeps_order=True).best(prices, order, options):
            batch = np.maximum(likely.schedule.batch, _LEAST_UNIT * likely.schedule.batch.mean())
            seconds = likely.schedule.upload_start[0] + _LEAST_UNIT * program.uploads
        self.usual = program.point(seconds, batch)
        self.whole = np.zeros(len(self.cost), dtype=bool)
        self.whole[0], self.whole[1 + program.batches] = True, instance.integer
        losses = program.numerator[program.lossy] / self.usual[program.lossy]
        self.unit = np.where(self.whole, 1, np.concatenate(([1], self.usual, losses)))
        self.tangents = np.outer(_FIRST_TANGENTS, self.usual[program.lossy])
        """Each row has a place for each lossy unknown."""

    def add_to(self, model: LinearProgram, first: int, longest: float) -> None:
        program, unknowns = self.program, first + 1
        for sign, limit in ((1, program.at_most), (-1, program.at_least)):
            has_limit = np.isfinite(limit)
            number, kept = has_limit.cumsum() - 1, has_limit[program.row]
            row, column = number[program.row[kept]], unknowns + program.column[kept]
            of_unknowns = (row, column, sign * program.coefficient[kept])
            of_binary = (number[has_limit], first, -sign * limit[has_limit])
            model.add_rows([of_unknowns, of_binary], at_most=np.zeros(has_limit.sum()))
        if longest < math.inf:
            model.add_rows([(0, unknowns + FIRST_START, 1), (0, first, -longest)], at_most=0)
        each, lossy = np.arange(len(program.lossy)), unknowns + program.lossy
        # The tangent at t is loss >= 2 a / t - a x / t^2. Its first term is times the binary.
        rows = np.arange(self.tangents.size).reshape(self.tangents.shape)
        at_places = program.numerator[program.lossy] / self.tangents
        of_loss = (rows, unknowns + program.unknowns + each, 1)
        terms = [of_loss, (rows, first, -2 * at_places), (rows, lossy, at_places / self.tangents)]
        model.add_rows(terms, at_least=np.zeros(rows.size))

    def usage(self) -> Floats:
        """For each of the run's rules, the coefficients of its variables."""
        program, terms = self.program, self.slot.terms
        matrix = terms.dense()
        usage = np.zeros((len(matrix), len(self.cost)))
        usage[:, 0] = matrix[:, program.order].sum(axis=1) + matrix[:, -1] * program.uploads
        usage[:, 1 + FIRST_START] = matrix[:, -1]
        usage[:, 1 + program.batches] = matrix[:, terms.size + program.order]
        return usage

    def schedule_at(self, variables: Floats) -> Schedule:
        """Without the solver's rounding. It adds tangents there."""
        program, point = self.program, np.maximum(variables[1 : 1 + self.program.unknowns], 0)
        batch = np.minimum(point[program.batches], program.cap)
        batch = batch.round() if self.slot.instance.integer else batch
        start = max(point[FIRST_START], (batch / program.rate - program.wait).max())
        point = program.point(start, batch)
        places = np.maximum(point[program.lossy], self.tangents.min(axis=0) / 10)
        places = np.maximum(places, _STEEPEST * self.usual[program.lossy])
        self.tangents = np.vstack((self.tangents, places))
        return program.schedule_at(point)


class _Answer(NamedTuple):
    bound: float
    choices: list[_Choice]
    schedules: list[Schedule]


def search_orders(
    best: BestPlan,
    slots: Sequence[Slot],
    orders: list[list[Rows]],
    prices: Floats,
    options: Options,
) -> None:
    """`orders` has, for each slot, all that a best plan may need. Raises LimitReachedError."""
    rounds = by_round(
        ([number], [_Choice(slot, order, prices, options) for order in own])
        for slot, own in zip(slots, orders, strict=True)
        for number in slot.rounds
    )
    ruled_out: list[list[_Choice]] = []
    least_settled = math.inf
    for _ in range(_MOST_SUGGESTIONS):
        has_plan, longest = best.schedules is not None, best.longest_round
        if longest == math.inf:
            longest = _LONGEST * max(usual_round(slot.instance) for slot in slots)
        answer = _solve(best, rounds, ruled_out, longest, options)
        if answer.bound == math.inf and not has_plan and _may_need_longer(best):
            answer = _solve(best, rounds, ruled_out, math.inf, options)
        if answer.bound >= _enough(best):
            best.raise_bound(min(answer.bound, least_settled))
            return
        if not answer.choices:
            return
        least_settled = min(least_settled, _settle(best, answer.choices, options))
        ruled_out.append(answer.choices)


def _settle(best: BestPlan, choices: list[_Choice], options: Options) -> float:
    """Offers the best plan in these orders, and returns a bound on them."""
    before = -math.inf
    for _ in range(_MOST_TANGENTS):
        enough = _enough(best)
        answer = _solve(best, [[choice] for choice in choices], [], math.inf, options)
        best.offer(answer.schedules or None)
        if not answer.schedules or answer.bound >= enough:
            break
        if answer.bound <= before and best.schedules is None:  # Some batch can only be 0.
            break
        before = answer.bound
    return answer.bound


def _enough(best: BestPlan) -> float:
    """A bound that leaves no better plan."""
    return best.value - 2 * _GAP * abs(best.controllable) if best.schedules else math.inf


def _may_need_longer(best: BestPlan) -> bool:
    run = best.run
    rows = [terms.rows for terms in run.terms.values()]
    rows += [one.constraint_rows for one in run.rounds if one.constraints]
    return run.time_budget is None and any(one.may_lengthen_the_round for one in rows)


def _solve(
    best: BestPlan,
    rounds: list[list[_Choice]],
    ruled_out: list[list[_Choice]],
    longest: float,
    options: Options,
) -> _Answer:
    options.raise_at_limit(0)
    choices, limits = [choice for own in rounds for choice in own], best.run.limits
    firsts = np.cumsum([0, *(len(choice.cost) for choice in choices)])
    first_of = dict(zip(choices, firsts.tolist(), strict=False))
    cost, unit, whole = (
        np.concatenate([getattr(one, name) for one in choices])
        for name in ("cost", "unit", "whole")
    )
    model = LinearProgram(unit, np.zeros(len(unit)), np.full(len(unit), math.inf))
    model.whole, model.upper[firsts[:-1]] = whole, 1
    for choice in choices:
        choice.add_to(model, first_of[choice], longest)
    for own in rounds:
        model.add_rows([(0, [first_of[choice] for choice in own], 1)], 1, 1)
    for own in ruled_out:
        model.add_rows([(0, [first_of[choice] for choice in own], 1)], at_most=len(own) - 1)
    usage = np.hstack([choice.usage() for choice in choices])
    rule, column = np.nonzero(usage)
    model.add_rows([(rule, column, usage[rule, column])], limits.at_least, limits.aim)

    gap = None if best.schedules is None else _GAP * abs(best.controllable)
    point, bound, _ = model.minimise(cost, options.seconds_left, gap, _enough(best))
    if point is None:
        options.raise_at_limit(0)
        return _Answer(bound, [], [])
    chosen = [max(own, key=lambda choice: point[first_of[choice]]) for own in rounds]
    return _Answer(bound, chosen, [one.schedule_at(point[first_of[one] :]) for one in chosen])
