"""The method `exact` for problem (5) with everyone taking part: the best order."""

from wflopt.core import Instance, Rows
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.bounds import order_bound
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.base.order_problem import OrderProblem
from wflopt.solvers.base.search import accepts
from wflopt.solvers.batches.step import best_schedule
from wflopt.solvers.noniid.heuristic import search_order
from wflopt.solvers.noniid.order import OrderSearch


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
    search = OrderSearch(problem, first_order, options, on_better=report)
    try:
        search.run()
        bound, stopped = search.bound, None
    except LimitReachedError as limit:
        bound, stopped = max(search.bound, order_bound(problem)), str(limit)
    stats = {"starts": len(search.losses), "states": search.states.visited}
    return Outcome(schedule, controllable_bound=bound, stopped=stopped, stats=stats)
