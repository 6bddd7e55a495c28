"""The method `fast`: a good schedule for any instance, without a proof."""

import math
from dataclasses import replace

from wflopt.core import Instance
from wflopt.solvers.iid.heuristic import search_selection
from wflopt.solvers.iid.shortlist import shortlist
from wflopt.solvers.incumbent import Incumbent
from wflopt.solvers.method import Options, Outcome
from wflopt.solvers.noniid.heuristic import search_order, search_sets
from wflopt.solvers.noniid.order_problem import OrderProblem
from wflopt.solvers.restricted.heuristic import search_under_caps


def fast(instance: Instance, options: Options) -> Outcome:
    return Outcome(heuristic(instance, options).schedule)


def without_caps(instance: Instance) -> Instance:
    return replace(instance, fleet=instance.fleet.replace(max_batch=math.inf))


def heuristic(instance: Instance, options: Options) -> Incumbent:
    """The best schedule found. At the time limit, the best so far."""
    best = Incumbent(instance)
    if instance.fleet.has_caps:
        uncapped = heuristic(without_caps(instance), options).order
        for order in (uncapped, *search_under_caps(instance, uncapped, options)):
            best.offer(order)
        return best
    if instance.problem == "iid":
        best.offer(search_selection(instance, shortlist(instance), options))
        return best
    for rows in [None] if instance.problem == "noniid" else search_sets(instance, options):
        problem = OrderProblem.of(instance, rows)
        best.offer(problem.rows[search_order(problem, options)])
    return best
