"""How `exact` begins under caps, and how it ends where it is one step of many."""

from wflopt.core import Instance
from wflopt.core.tolerances import CLEAR_GAIN
from wflopt.solvers.base.answers import Outcome, Search
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.caps import subsets
from wflopt.solvers.caps.bounds import order_bound_under_caps
from wflopt.solvers.caps.prices import PriceBound
from wflopt.solvers.methods.fast import heuristic

_FEW_DEVICES = 14
"""Up to this size, the search over subsets takes about a tenth of a second."""
_SECONDS_WITHOUT_CAPS = 1.0
"""That search gives only a bound and a start, so it must leave time for the others."""
_MOST_RANGES, _ENTRIES = 150, 30_000_000
"""The budget of the bound by prices, in work and not in seconds, so that it is repeatable."""


def start_under_caps(instance: Instance, options: Options, exact: Search) -> Outcome:
    """The heuristic's schedule. Caps can only raise the cost, so `exact` on the fleet without
    them gives a bound, and the optimum if they do not bind."""
    if not options.has_time_for(len(instance.fleet)):
        schedule = heuristic(instance, options).schedule
        return Outcome(schedule, controllable_bound=_hasty_bound(instance), stopped=OUT_OF_TIME)
    brief = options.for_another_instance(min(options.seconds_left / 2, _SECONDS_WITHOUT_CAPS))
    loose = exact(instance.without_caps(), brief)
    best = heuristic(instance, options)
    if loose.answer is not None:
        best.offer(loose.order)
    bound = quick_bound(instance) if loose.controllable_bound is None else loose.controllable_bound
    if not instance.selects and len(instance.fleet) > _FEW_DEVICES and not proves(bound, best):
        bound = max(bound, order_bound_under_caps(instance))
    return Outcome(best.schedule, controllable_bound=bound)


def briefly_under_caps(instance: Instance, options: Options, exact: Search) -> Outcome:
    """For a step of a longer task: a proof for a few devices, and for more, a bound."""
    start = start_under_caps(instance, options, exact)
    best, bound = Incumbent(instance, report=options.report), start.controllable_bound
    assert bound is not None
    if start.stopped or best.offer(start.answer) is None or proves(bound, best):
        return start
    if len(instance.fleet) <= _FEW_DEVICES and subsets.fits(instance, options):
        return subsets.search_subsets(best, bound, options)
    if instance.selects:
        bound = max(bound, _bound_by_prices(best, options))
    stopped = OUT_OF_TIME if options.out_of_time and not proves(bound, best) else None
    return Outcome(best.schedule, controllable_bound=bound, stopped=stopped)


def proves(bound: float, best: Incumbent, gap: float = CLEAR_GAIN) -> bool:
    return bound >= best.value - gap * abs(best.value)


def _bound_by_prices(best: Incumbent, options: Options) -> float:
    prices = PriceBound(best)
    for _ in range(_MOST_RANGES):
        if proves(prices.bound, best) or prices.entries >= _ENTRIES or not prices.can_step(options):
            break
        prices.tighten(options, _ENTRIES)
    return prices.bound


def _hasty_bound(instance: Instance) -> float:
    if instance.selects:
        return quick_bound(instance)
    return order_bound_under_caps(instance)
