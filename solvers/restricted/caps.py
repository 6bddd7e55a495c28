"""The method `exact` under caps: a proof for small fleets, and a true bound for large ones."""

from dataclasses import replace

from wflopt.core import Instance
from wflopt.solvers.bounds import quick_bound
from wflopt.solvers.fast import heuristic, without_caps
from wflopt.solvers.method import OUT_OF_TIME, Options, Outcome, Run
from wflopt.solvers.noniid.order import PRECISION
from wflopt.solvers.restricted.bounds import capped_bound, order_bound_under_caps

MOST_PROVED = 10
"""The free-order model takes seconds at this size, and minutes soon after."""
_SECONDS_WITHOUT_CAPS = 1.0


def exact_under_caps(instance: Instance, options: Options, exact: Run) -> Outcome:
    """Caps can only raise the cost, so `exact` on the fleet without them gives a bound."""
    if not options.has_time_for(len(instance.fleet)):
        return Outcome(heuristic(instance, options).schedule, _hasty_bound(instance), OUT_OF_TIME)
    brief = replace(options, time_limit=min(options.time_limit / 2, _SECONDS_WITHOUT_CAPS))
    loose = exact(without_caps(instance), brief)
    best = heuristic(instance, options)
    if loose.answer is not None:
        best.offer(loose.order)
    bound = quick_bound(instance) if loose.bound is None else loose.bound
    enough = best.value - 10 * PRECISION * abs(best.value)
    small = len(instance.fleet) <= MOST_PROVED
    if bound < enough and (not small or instance.problem == "noniid"):
        bound = max(bound, capped_bound(instance, best.value, options))
    if bound >= enough:
        return Outcome(best.schedule, bound)
    if not small:
        return Outcome(best.schedule, bound, OUT_OF_TIME if options.out_of_time else None)

    from wflopt.solvers.mip.pyomo_driver import run

    proved = run(instance, options, "free-order")
    best.offer(proved.order)
    return replace(proved, answer=best.schedule, bound=max(bound, proved.bound or bound))


def _hasty_bound(instance: Instance) -> float:
    if instance.problem == "noniid":
        return order_bound_under_caps(instance)
    return quick_bound(instance)
