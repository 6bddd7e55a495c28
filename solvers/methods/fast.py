"""The method `fast`: a good schedule for any instance, without a proof."""

from functools import partial

from numpy.random import Generator

from wflopt.core import Instance
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.batches.whole_orders import search_then_round
from wflopt.solvers.noniid.heuristic import good_set_and_order
from wflopt.solvers.noniid.selection.nearby import improve_by_relaxation
from wflopt.solvers.variants.heuristic import heuristic, search_under_constraints


def fast(instance: Instance, rng: Generator, options: Options) -> Outcome:
    return search_then_round(
        partial(_search, had_rows=bool(instance.constraints)), instance, options
    )


def _search(instance: Instance, options: Options, had_rows: bool) -> Outcome:
    best = heuristic(instance, options)
    if best.schedule is None and (best.lacked_time or options.out_of_time):
        return Outcome(None, stopped=OUT_OF_TIME)
    if had_rows and best.schedule is not None and not (instance.constraints or instance.costs):
        search_under_constraints(best, best.order, options)  # As caps, they still have prices.
    if good_set_and_order.accepts(instance):
        improve_by_relaxation(best, options)
    return Outcome(best.schedule)
