"""The method `exact` for problem (5): the best order of everyone, or the best set and order."""

import numpy as np

from wflopt.core import Instance, Rows
from wflopt.solvers.answers import Outcome
from wflopt.solvers.batches import best_schedule
from wflopt.solvers.bounds import order_bound, quick_bound
from wflopt.solvers.fast import heuristic
from wflopt.solvers.noniid.heuristic import search_order
from wflopt.solvers.noniid.order import PRECISION, OrderSearch
from wflopt.solvers.noniid.order_problem import OrderProblem
from wflopt.solvers.noniid.selection.tree import SelectionTree
from wflopt.solvers.options import OUT_OF_TIME, LimitReachedError, Options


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


def exact_selection(instance: Instance, options: Options) -> Outcome:
    """Branch and bound: the tree offers the sets that its bounds cannot rule out, and the order
    search settles each. The heuristic's incumbent reports each better schedule."""
    best = heuristic(instance, options)
    if not options.has_time_for(len(instance.fleet)):
        return Outcome(best.schedule, controllable_bound=quick_bound(instance), stopped=OUT_OF_TIME)
    tree = SelectionTree(instance, _cutoff(best.value), instance.least_drift)
    bound, stopped, sets_ordered = tree.cutoff, None, 0
    try:
        for rows in tree.promising_sets(options):
            problem = OrderProblem.of(instance, rows)
            if problem.leaves_no_time:
                continue
            fixed_cost = _fixed_cost(instance, problem, rows)
            search = OrderSearch(problem, np.arange(len(rows)), options)
            search.run(tree.cutoff - fixed_cost)
            sets_ordered += 1
            if search.cost + fixed_cost < best.value:
                best.offer(problem.rows[search.order])
                tree.cutoff = _cutoff(best.value)
            bound = min(bound, tree.cutoff, search.bound + fixed_cost)
    except LimitReachedError as limit:
        stopped, bound = str(limit), max(min(bound, tree.bound), quick_bound(instance))
    stats = {"nodes": tree.nodes, "sets": sets_ordered}
    return Outcome(best.schedule, controllable_bound=bound, stopped=stopped, stats=stats)


def _cutoff(best_value: float) -> float:
    """A set is of interest only if it may cost less than this."""
    return best_value - PRECISION * abs(best_value)


def _fixed_cost(instance: Instance, problem: OrderProblem, rows: Rows) -> float:
    """What a set pays in any order: its drift term and its uploads."""
    fleet = instance.fleet
    drift = np.average(fleet.heterogeneity[rows], weights=fleet.weight[rows])
    return float(instance.drift_weight * drift + problem.time_weight * problem.upload_time.sum())
