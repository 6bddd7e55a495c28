"""The method `exact` under caps: a proof for small fleets, and a true bound for large ones."""

from dataclasses import replace

from wflopt.core import Instance
from wflopt.formulations.catalogue import ANY_ORDER, ModelMethod, Tool
from wflopt.solvers.answers import Outcome, Search
from wflopt.solvers.bounds import quick_bound
from wflopt.solvers.fast import heuristic
from wflopt.solvers.noniid.order import PRECISION
from wflopt.solvers.options import OUT_OF_TIME, Options
from wflopt.solvers.restricted.bounds import capped_bound, order_bound_under_caps

MOST_PROVED = 10
"""The free-order model takes seconds at this size, and minutes soon after."""
_SECONDS_WITHOUT_CAPS = 1.0
"""That search gives only a bound and a start, so it must leave time for the others."""
_PROVED_GAP = 10 * PRECISION
"""A bound this close, relatively, is a proof. The searches' own bounds are ten times closer."""


def exact_under_caps(instance: Instance, options: Options, exact: Search) -> Outcome:
    """Caps can only raise the cost, so `exact` on the fleet without them gives a bound."""
    if not options.has_time_for(len(instance.fleet)):
        schedule = heuristic(instance, options).schedule
        return Outcome(schedule, controllable_bound=_hasty_bound(instance), stopped=OUT_OF_TIME)
    brief = options.for_another_instance(min(options.seconds_left / 2, _SECONDS_WITHOUT_CAPS))
    loose = exact(instance.without_caps(), brief)
    best = heuristic(instance, options)
    if loose.answer is not None:
        best.offer(loose.order)
    bound = quick_bound(instance) if loose.controllable_bound is None else loose.controllable_bound
    enough = best.value - _PROVED_GAP * abs(best.value)
    small = len(instance.fleet) <= MOST_PROVED
    # The bound for a selection is slow, and not worth its time where the model will follow.
    if bound < enough and not (small and instance.selects):
        bound = max(bound, capped_bound(instance, best.value, options))
    if bound >= enough:
        return Outcome(best.schedule, controllable_bound=bound)
    if not small:
        stopped = OUT_OF_TIME if options.out_of_time else None
        return Outcome(best.schedule, controllable_bound=bound, stopped=stopped)

    from wflopt.solvers.mip.search import search

    proved = search(instance, options, ModelMethod(Tool.PYOMO, ANY_ORDER))
    best.offer(proved.order)
    bound = max(bound, proved.controllable_bound or bound)
    return replace(proved, answer=best.schedule, controllable_bound=bound)


def _hasty_bound(instance: Instance) -> float:
    if instance.selects:
        return quick_bound(instance)
    return order_bound_under_caps(instance)
