"""The method `fast`: a good schedule for any instance, without a proof."""

from collections.abc import Iterator

from numpy.random import Generator

from wflopt.core import Instance, Rows
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.base.order_problem import OrderProblem
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.whole_orders import search_then_round
from wflopt.solvers.caps.heuristic import search_under_caps
from wflopt.solvers.iid.heuristic import search_selection
from wflopt.solvers.iid.shortlist import shortlist
from wflopt.solvers.noniid.heuristic import search_order, search_sets
from wflopt.solvers.noniid.selection.nearby import improve_by_relaxation
from wflopt.solvers.variants.heuristic import search_under_constraints


def fast(instance: Instance, rng: Generator, options: Options) -> Outcome:
    return search_then_round(_search, instance, options)


def _search(instance: Instance, options: Options) -> Outcome:
    best = heuristic(instance, options)
    if best.schedule is None and (best.lacked_time or options.out_of_time):
        return Outcome(None, stopped=OUT_OF_TIME)
    if instance.selects and not (
        instance.pooled or instance.fleet.has_caps or instance.constraints
    ):
        improve_by_relaxation(best, options)
    return Outcome(best.schedule)


def heuristic(instance: Instance, options: Options) -> Incumbent:
    """The best schedule found, or at the time limit the best so far. Only under constraints may
    there be none."""
    best = Incumbent(instance, report=options.report)
    if instance.constraints:
        plain = heuristic(instance.without_constraints(), options.for_another_instance())
        search_under_constraints(best, plain.order, options)
    else:
        for order in _good_orders(instance, options):
            best.offer(order)
    return best


def _good_orders(instance: Instance, options: Options) -> Iterator[Rows]:
    """What the local search for this kind of instance finds."""
    if instance.fleet.has_caps:
        uncapped = heuristic(instance.without_caps(), options.for_another_instance()).order
        yield from [uncapped, *search_under_caps(instance, uncapped, options)]
    elif instance.pooled:
        yield search_selection(instance, shortlist(instance), options)
    elif instance.selects:
        for rows in search_sets(instance, options):
            yield _good_order(OrderProblem.of(instance, rows), options)
    else:
        yield _good_order(OrderProblem.of(instance), options)


def _good_order(problem: OrderProblem, options: Options) -> Rows:
    return problem.rows[search_order(problem, options)]
