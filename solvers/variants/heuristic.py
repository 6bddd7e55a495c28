"""A good schedule for any instance."""

from contextlib import suppress

from wflopt.core import Instance, Rows
from wflopt.solvers import plain
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.base.search import accepts, first_that_accepts
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.whole_orders import search_then_round
from wflopt.solvers.caps.heuristic import good_under_caps


@accepts("caps", "constraints", "costs")
def _good_for_a_variant(instance: Instance, options: Options) -> Incumbent:
    best = Incumbent(instance, report=options.report)
    usual = heuristic(instance.without_rules_or_costs(), options.for_another_instance())
    best.offer(usual.order, options.seconds_left)
    # Without caps, the usual order is nearly optimal, so it stands unless its cost has risen.
    if best.value > usual.value or instance.fleet.has_caps:
        search_under_constraints(best, usual.order, options)
    return best


heuristic = first_that_accepts(*plain.HEURISTICS, good_under_caps, _good_for_a_variant)
"""The best fractional schedule that is found in time. Only under constraints may there be none."""


def rounded_heuristic(instance: Instance, options: Options) -> Outcome:
    """The same for batches that may be whole."""

    def search(fractional: Instance, options: Options) -> Outcome:
        return Outcome(heuristic(fractional, options).schedule)

    return search_then_round(search, instance, options)


def search_under_constraints(best: Incumbent, usual: Rows, options: Options) -> None:
    """Offers schedules to `best`, starting from an order that is good without rows or costs."""
    from wflopt.solvers.variants.search import VariantSearch  # HiGHS is slow to import.

    with suppress(LimitReachedError):
        VariantSearch(best, usual, options).look()
