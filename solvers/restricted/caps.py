"""The first stage of `exact` under caps: a proof for a few devices, and a true bound for more."""

from wflopt.core import Instance
from wflopt.solvers.answers import Outcome, Search
from wflopt.solvers.bounds import quick_bound
from wflopt.solvers.fast import heuristic
from wflopt.solvers.noniid.order import PRECISION
from wflopt.solvers.options import OUT_OF_TIME, Options
from wflopt.solvers.restricted import subsets
from wflopt.solvers.restricted.bounds import capped_bound, order_bound_under_caps

FEW_DEVICES = 14
"""Up to this size, the search over subsets is quicker than the bound for larger fleets."""
_SECONDS_WITHOUT_CAPS = 1.0
"""That search gives only a bound and a start, so it must leave time for the others."""
PROVED_GAP = 10 * PRECISION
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
    enough = best.value - PROVED_GAP * abs(best.value)
    if bound < enough and len(instance.fleet) <= FEW_DEVICES and subsets.fits(instance, options):
        return subsets.search_subsets(best, bound, options)
    if bound < enough:
        bound = max(bound, capped_bound(instance, best.value, options))
    stopped = OUT_OF_TIME if bound < enough and options.out_of_time else None
    return Outcome(best.schedule, controllable_bound=bound, stopped=stopped)


def _hasty_bound(instance: Instance) -> float:
    if instance.selects:
        return quick_bound(instance)
    return order_bound_under_caps(instance)
