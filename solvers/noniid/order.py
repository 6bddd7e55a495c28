"""The best non-IID order for a given set, with a proof over the first start."""

import math
from collections.abc import Callable

from wflopt.core import Rows
from wflopt.core.tolerances import SEARCH_PRECISION
from wflopt.solvers.base.options import Options
from wflopt.solvers.base.order_problem import OrderProblem, chord_bound
from wflopt.solvers.noniid.order_states import OrderStates


class OrderSearch:
    """Starts from `order`, and tells `on_better` of each better one. After a LimitReachedError
    from `run`, `order` and `bound` still hold."""

    def __init__(
        self,
        problem: OrderProblem,
        order: Rows,
        options: Options,
        on_better: Callable[[Rows], None] = lambda order: None,
    ) -> None:
        self.on_better = on_better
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
            if (
                self.bound >= min(self.cost * (1 - SEARCH_PRECISION), cutoff)
                or start in self.losses
            ):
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
