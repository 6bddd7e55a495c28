"""A true bound on every plan: at any prices, the rounds' optima less the worth of the limits."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Instance, Schedule, Status, WholeRun
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.core.whole_run import TIME_BUDGET
from wflopt.planning.offline.columns import BestPlan, Column, Slot
from wflopt.planning.rounds import solve_rounds
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.methods.registry import METHODS
from wflopt.solvers.priced.search import priced_instance
from wflopt.solvers.tree.search import plant

_LEAST_PRICE = 0.1
"""Of a time budget, as a share of the allowance."""
_TREES_AT_ONCE = 50
"""Each holds a solver of its own."""


class Bounded(NamedTuple):
    bound: float
    columns: list[Column]
    """For each slot, the best that is now known."""
    stopped: bool


class _Solved(NamedTuple):
    schedule: Schedule | None
    bound: float


def bound_at(
    best: BestPlan,
    slots: Sequence[Slot],
    prices: Floats,
    known: list[Column],
    allowance: float,
    options: Options,
) -> Bounded:
    """`best` has a plan, and `known` a good column for each slot. The rounds' bounds may together
    end `allowance` below their optima."""
    run, longest = best.run, best.longest_round
    prices = _with_a_price_on_time(run, slots, prices, allowance)
    copies = np.array([len(slot.rounds) for slot in slots])
    priced = [priced_instance(slot.instance, slot.prices_of(prices), longest) for slot in slots]
    instances, constants = zip(*priced, strict=True)
    if any(one.costs or one.constraints for one in instances):
        likes, each = [column.schedule for column in known], allowance / copies.sum()
        solved, stopped = _by_trees(instances, likes, each, options)
    else:
        results = solve_rounds(replace(run, rounds=instances, rules={}), METHODS["exact"], options)
        solved = [_Solved(one.schedule, one.lower_bound or -math.inf) for one in results]
        stopped = any(result.status == Status.TIME_LIMIT for result in results)

    columns = []
    for slot, column, (schedule, _) in zip(slots, known, solved, strict=True):
        is_new = schedule is not None and not np.array_equal(schedule.order, column.schedule.order)
        found = slot.best(prices, schedule.order, options) if schedule and is_new else None
        columns.append(found or column)
    parts = copies * np.add([one.bound for one in solved], constants)
    worth = run.limits.worth(prices)
    rounding = LONG_ROUNDING * (np.abs(parts).sum() + abs(worth))
    return Bounded(math.fsum(parts) - worth - float(rounding), columns, stopped)


def _with_a_price_on_time(
    run: WholeRun, slots: Sequence[Slot], prices: Floats, allowance: float
) -> Floats:
    """The searches for one round need each second to cost something. Any prices give a bound."""
    prices = prices.copy()
    if any(slot.prices_of(prices).time_weight <= 0 for slot in slots):
        for terms in run.terms.values():
            prices[terms.numbers[prices[terms.numbers] * terms.rows.round_time < 0]] = 0
    if run.time_budget is not None:
        budget = run.limits.number_of[TIME_BUDGET]
        prices[budget] = max(prices[budget], _LEAST_PRICE * allowance / run.time_budget)
    return prices


class _RoundTree:
    """With fractional batches, which can only lower the optimum."""

    def __init__(self, whole: Instance, like: Schedule, options: Options) -> None:
        self.instance = whole.simplified.with_fractional_batches()
        self.best = Incumbent(self.instance)
        is_rewarded = self.instance.charges.batch.min() < 0
        self.least = -math.inf if is_rewarded else quick_bound(self.instance)
        self.best.offer(like)
        self.tree = None
        if not options.out_of_time:
            self.best.offer(like.order, options.seconds_left)
            self.tree = plant(self.best, self.best.schedule or like)

    @property
    def bound(self) -> float:
        return self.least if self.tree is None else max(self.least, self.tree.bound)

    @property
    def doubt(self) -> float:
        """What more of its steps might add to the bound."""
        return 0.0 if self.tree is None or self.tree.finished else self.best.value - self.bound


def _by_trees(
    instances: Sequence[Instance], likes: list[Schedule], allowance: float, options: Options
) -> tuple[list[_Solved], bool]:
    """The tree that is furthest from its schedule takes the next step. `allowance` is for one
    round. Also returns whether a limit stopped some."""
    solved, stopped = [], False
    for first in range(0, len(instances), _TREES_AT_ONCE):
        places = range(len(instances))[first : first + _TREES_AT_ONCE]
        share = options.for_a_share(len(places) / (len(instances) - first))
        rounds = [_RoundTree(instances[place], likes[place], share) for place in places]
        doubts = np.array([one.doubt for one in rounds])
        with suppress(LimitReachedError):
            while doubts.sum() > allowance * len(rounds):
                furthest = rounds[place := int(doubts.argmax())]
                assert furthest.tree is not None
                furthest.tree.step(share)
                doubts[place] = furthest.doubt
        stopped |= share.out_of_time or bool(doubts.sum() > allowance * len(rounds))
        solved += [
            _Solved(one.best.schedule, one.bound + one.instance.fixed_cost) for one in rounds
        ]
    return solved, stopped
