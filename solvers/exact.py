"""The method `exact`: our own algorithms. docs/algorithms.md says why each is exact."""

import numpy as np

from wflopt.core import Instance
from wflopt.solvers.answers import Outcome
from wflopt.solvers.bounds import order_bound, quick_bound
from wflopt.solvers.constrained.exact import exact_under_constraints
from wflopt.solvers.fast import heuristic
from wflopt.solvers.iid.envelope import envelope
from wflopt.solvers.iid.heuristic import search_selection
from wflopt.solvers.iid.shortlist import shortlist, without_late_devices
from wflopt.solvers.noniid.heuristic import search_order
from wflopt.solvers.noniid.order import PRECISION, OrderSearch
from wflopt.solvers.noniid.order_problem import OrderProblem
from wflopt.solvers.noniid.selection import SetTree
from wflopt.solvers.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.restricted.caps import exact_under_caps
from wflopt.solvers.restricted.whole_orders import search_then_round


def exact(instance: Instance, rng: np.random.Generator, options: Options) -> Outcome:
    return search_then_round(search_exactly, instance, options)


def search_exactly(instance: Instance, options: Options) -> Outcome:
    """For fractional batches."""
    if instance.constraints:
        return exact_under_constraints(instance, options, search_exactly)
    if instance.fleet.has_caps:
        return exact_under_caps(instance, options, search_exactly)
    return _BY_PROBLEM[instance.problem](instance, options)


def _iid(instance: Instance, options: Options) -> Outcome:
    short = shortlist(instance)
    stats = {"shortlist": len(short.devices)}
    try:
        curve = envelope(instance.fleet, short.devices, short.shortest, short.longest, options)
    except LimitReachedError as limit:
        order = search_selection(instance, short, Options(options.time_limit / 10))
        return Outcome(
            order, controllable_bound=quick_bound(instance), stopped=str(limit), stats=stats
        )
    line, optimum = curve.best_line(instance.goal)
    order = without_late_devices(instance, curve.order(line))
    return Outcome(order, controllable_bound=optimum, stats=stats | {"lines": len(curve.rate)})


def _noniid(instance: Instance, options: Options) -> Outcome:
    problem = OrderProblem.of(instance)
    search = OrderSearch(problem, search_order(problem, options, leaders=0), options)
    stopped = None
    try:
        search.run()
    except LimitReachedError as limit:
        stopped, search.bound = str(limit), max(search.bound, order_bound(problem))
    stats = {"starts": len(search.losses), "states": search.states.visited}
    return Outcome(
        problem.rows[search.order], controllable_bound=search.bound, stopped=stopped, stats=stats
    )


def _noniid_select(instance: Instance, options: Options) -> Outcome:
    """Branch and bound: the tree offers the sets that its bounds cannot rule out, and the order
    search settles each."""
    fleet, best = instance.fleet, heuristic(instance, options)
    if not options.has_time_for(len(fleet)):
        return Outcome(best.schedule, controllable_bound=quick_bound(instance), stopped=OUT_OF_TIME)
    tree = SetTree(instance, best.order)
    tree.cutoff = bound = best.value - PRECISION * abs(best.value)
    stopped, ordered = None, 0
    try:
        for rows in tree.promising_sets(options):
            problem = OrderProblem.of(instance, rows)
            if not (problem.time_weight or problem.fixed_start > 0):
                continue  # The uploads fill the deadline, to the last digit.
            drift = np.average(fleet.heterogeneity[rows], weights=fleet.weight[rows])
            fixed = instance.drift_weight * drift + problem.time_weight * problem.upload_time.sum()
            search = OrderSearch(problem, np.arange(len(rows)), options)
            search.run(tree.cutoff - fixed)
            ordered += 1
            if search.cost + fixed < best.value:
                best.offer(problem.rows[search.order])
                tree.cutoff = best.value - PRECISION * abs(best.value)
            bound = min(bound, tree.cutoff, search.bound + float(fixed))
    except LimitReachedError as limit:
        stopped, bound = str(limit), quick_bound(instance)
        if options.has_time_for(len(fleet)):
            bound = max(bound, tree.root_bound())
    stats = {"nodes": tree.nodes, "sets": ordered}
    return Outcome(best.schedule, controllable_bound=bound, stopped=stopped, stats=stats)


_BY_PROBLEM = {"iid": _iid, "noniid": _noniid, "noniid-select": _noniid_select}
