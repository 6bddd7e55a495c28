"""The method `exact` for problem (3): the best line of the shortlist's envelope."""

from wflopt.core import Instance
from wflopt.solvers.answers import Outcome
from wflopt.solvers.bounds import quick_bound
from wflopt.solvers.iid.envelope import envelope
from wflopt.solvers.iid.heuristic import search_selection
from wflopt.solvers.iid.shortlist import shortlist, without_late_devices
from wflopt.solvers.options import LimitReachedError, Options

_OVERTIME_SHARE = 0.1
"""An unfinished envelope holds no schedule, so the heuristic gets this share of the time limit."""
_LONG_SHORTLIST = 2000
"""A shorter one's envelope is done so soon that checking a first schedule would slow the solve."""


def exact_iid(instance: Instance, options: Options) -> Outcome:
    short = shortlist(instance)
    stats = {"shortlist": len(short.devices)}
    if len(short.devices) >= _LONG_SHORTLIST and not options.out_of_time:
        options.report(short.prefix)
    try:
        curve = envelope(instance.fleet, short.devices, short.shortest, short.longest, options)
    except LimitReachedError as limit:
        order = search_selection(instance, short, Options(_OVERTIME_SHARE * options.time_limit))
        bound = quick_bound(instance)
        return Outcome(order, controllable_bound=bound, stopped=str(limit), stats=stats)
    line, optimum = curve.best_line(instance.goal)
    order = without_late_devices(instance, curve.order(line))
    stats["lines"] = len(curve.rate)
    return Outcome(order, controllable_bound=optimum, stats=stats)
