"""The method `exact` under rows and costs."""

import math
from dataclasses import replace

from wflopt.core import Instance, Rows
from wflopt.core.result import proves
from wflopt.core.tolerances import CLEAR_GAIN
from wflopt.solvers import plain
from wflopt.solvers.base.answers import Outcome, none_exists
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.base.search import accepts, first_that_accepts
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.whole_orders import search_then_round
from wflopt.solvers.caps.exact import briefly_under_caps, exact_under_caps
from wflopt.solvers.caps.subsets import MOST_DEVICES
from wflopt.solvers.variants.heuristic import heuristic, rounded_heuristic

_SECONDS_WITHOUT_RULES = 2.0
_without_rules = first_that_accepts(*plain.EXACT, briefly_under_caps)


@accepts("caps", "constraints", "costs")
def exact_variant(instance: Instance, options: Options) -> Outcome:
    """Rows and costs can only add to the cost. So `exact` without them gives a bound, and the
    optimum if they do not bind."""
    brief = options.for_a_relaxation(min(options.seconds_left / 8, _SECONDS_WITHOUT_RULES))
    loose = _without_rules(instance.without_rules_or_costs(), brief)
    bound = loose.controllable_bound
    best = Incumbent(instance, report=options.report)
    best.offer(loose.order, options.seconds_left)
    return _searched(best, loose.order, quick_bound(instance) if bound is None else bound, options)


@accepts("caps", "constraints", "costs", "integer")
def exact_whole_variant(instance: Instance, options: Options) -> Outcome:
    """The fractional optimum, rounded. Then the tree again, which now ends at whole schedules."""
    half = replace(options, time_limit=options.elapsed + options.seconds_left / 2)
    rounded = search_then_round(exact_variant, instance, half)
    if rounded.infeasible:
        return rounded
    best, bound = Incumbent(instance, report=options.report), rounded.controllable_bound
    assert bound is not None
    best.offer(rounded.answer)
    if best.schedule is not None and proves(bound, best.value):
        return rounded
    # The order of `fast` may happen to round better.
    best.offer(rounded_heuristic(instance, options).answer)
    plain_whole = instance.without_rules_or_costs()
    if len(instance.fleet) <= MOST_DEVICES:  # Its search proves most quickly, if rows do not bind.
        brief = options.for_a_relaxation(options.seconds_left / 2)
        loose = exact_under_caps(plain_whole, brief)
        best.offer(loose.answer)
        bound = max(bound, loose.controllable_bound or bound)
    usual = heuristic(plain_whole.with_fractional_batches(), options.for_another_instance())
    return _searched(best, usual.order, bound, options)


def _searched(best: Incumbent, usual: Rows, bound: float, options: Options) -> Outcome:
    from wflopt.solvers.variants.search import VariantSearch  # HiGHS is slow to import.

    options.report_bound(bound)
    if best.schedule is not None and proves(bound, best.value, CLEAR_GAIN):
        return Outcome(best.schedule, controllable_bound=bound)
    if options.out_of_time:
        return Outcome(best.schedule, controllable_bound=bound, stopped=OUT_OF_TIME)
    search, stopped = VariantSearch(best, usual, options, options.report_bound), None
    try:
        search.look()
        search.prove()
    except LimitReachedError as limit:
        stopped = str(limit)
    if search.bound == math.inf:
        return none_exists()
    if search.tree is None and (best.lacked_time or options.out_of_time):
        stopped = OUT_OF_TIME
    bound = max(bound, search.bound)
    return Outcome(
        best.schedule,
        controllable_bound=bound,
        stats={"nodes": search.tree.nodes} if search.tree else {},
        stopped=None if best.schedule and proves(bound, best.value) else stopped,
        reason=None if best.schedule else "none was found, but one may exist",
    )
