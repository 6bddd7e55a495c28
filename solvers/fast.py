"""The method `fast`: a good schedule for any instance, without a proof."""

import math
from dataclasses import replace

from ..core import Instance
from .capped_heuristic import search_under_caps
from .iid_heuristic import search_selection
from .iid_shortlist import shortlist
from .incumbent import Incumbent
from .method import Options, Outcome
from .noniid_heuristic import search_order, search_sets
from .order_problem import OrderProblem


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
