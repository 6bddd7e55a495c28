"""The best non-IID order for a given set, with a proof over the first start."""

import math
from collections.abc import Callable

import numpy as np

from wflopt.core import Instance, Rows
from wflopt.core.objective import cost_of_set
from wflopt.core.tolerances import SEARCH_PRECISION
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.bounds import order_bound
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.base.order_problem import OrderProblem, chord_bound
from wflopt.solvers.base.search import accepts
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.step import best_schedule
from wflopt.solvers.noniid.heuristic import search_order
from wflopt.solvers.noniid.order_states import OrderStates


@accepts(problems=["noniid"])
def exact_order(instance: Instance, options: Options) -> Outcome:
    """The order search, from a quick heuristic order."""
    problem = OrderProblem.of(instance)
    schedule = None

    def report(order: Rows) -> None:
        # The last schedule reported is also the answer, so it is built and checked only once.
        nonlocal schedule
        schedule = best_schedule(instance, problem.rows[order])
        options.report(schedule)

    first_order = search_order(problem, options, leaders=0)
    report(first_order)
    search = OrderSearch(problem, first_order, options, report, options.report_bound)
    try:
        search.run()
        bound, stopped = search.bound, None
    except LimitReachedError as limit:
        bound, stopped = max(search.bound, order_bound(problem)), str(limit)
    stats = {"starts": len(search.losses), "states": search.states.visited}
    return Outcome(schedule, controllable_bound=bound, stopped=stopped, stats=stats)


def settle_set(best: Incumbent, rows: Rows, options: Options) -> float:
    """Offers the best order of this set if that may beat `best`, and returns a bound on the set.
    Raises LimitReachedError at a limit of `options`."""
    problem = OrderProblem.of(best.instance, rows)
    if problem.leaves_no_time:
        return math.inf
    fixed_cost = cost_of_set(best.instance, rows)
    search = OrderSearch(problem, np.arange(len(rows)), options)
    try:
        search.run(best.cutoff - fixed_cost)
    finally:  # An order that was found before a limit still counts.
        if search.cost + fixed_cost < best.value:
            best.offer(problem.rows[search.order])
    return search.bound + fixed_cost


class OrderSearch:
    """Starts from `order`, and tells `on_better` of each better one, and `on_bound` of each bound.
    After a LimitReachedError from `run`, `order` and `bound` still hold."""

    def __init__(
        self,
        problem: OrderProblem,
        order: Rows,
        options: Options,
        on_better: Callable[[Rows], None] = lambda order: None,
        on_bound: Callable[[float], None] = lambda bound: None,
    ) -> None:
        self.on_better, self.on_bound = on_better, on_bound
        self.problem, self.states = problem, OrderStates(problem, options)
        self.order = order
        self.cost, self.start = problem.cost(order)
        self.bound = 0.0
        self.losses: dict[float, float] = {}

    def run(self, cutoff: float = math.inf) -> None:
        """Prove the best order, or that none costs less than `cutoff`."""
        low, high = self.problem.start_range()
        for start in (self.start, low, high):
            self._solve_at(min(max(start, low), high))
        while True:
            self.bound, start = chord_bound(self.losses, self.problem.time_weight)
            self.on_bound(self.bound)
            to_beat = min(self.cost * (1 - SEARCH_PRECISION), cutoff)
            if self.bound >= to_beat or start in self.losses:
                return
            self._solve_at(start)

    def _solve_at(self, start: float) -> None:
        """Note the least loss at this first start, and keep its order if that is the best yet."""
        if start in self.losses:
            return
        self.losses[start], order = self.states.best_order(start)
        if (order != self.order).any():
            cost, best_start = self.problem.cost(order)
            if cost < self.cost:
                self.order, self.cost, self.start = order, cost, best_start
                self.on_better(order)
