"""The method `exact` for problem (3): the best line of the shortlist's envelope."""

from collections.abc import Callable
from dataclasses import replace

from wflopt.core import Instance
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.base.search import accepts
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.iid.approximate import FINEST_EPSILON, TrimmedPasses
from wflopt.solvers.iid.envelope import envelope
from wflopt.solvers.iid.heuristic import search_selection
from wflopt.solvers.iid.shortlist import Shortlist, shortlist, without_late_devices

_OVERTIME_SHARE = 0.1
"""An unfinished envelope holds no schedule, so the heuristic gets this share of the time limit."""
_PASSES_SHARE = 0.08
"""An envelope that only just fails leaves no time. The trimmed passes then get this share, within
the heuristic's overtime, less a little for checking their schedule."""
_LONG_SHORTLIST = 2000
"""A shorter one's envelope is done so soon that checking a first schedule would slow the solve."""
_HOPELESS_SPEED_UP = 2
"""The envelope is given up only if it would have to get so many times quicker to end in time."""


@accepts(problems=["iid"])
def exact_iid(instance: Instance, options: Options) -> Outcome:
    short = shortlist(instance)
    if len(short.devices) >= _LONG_SHORTLIST and not options.out_of_time:
        options.report(short.prefix)
    try:
        curve = envelope(
            instance.fleet,
            short.devices,
            short.shortest,
            short.longest,
            options,
            on_progress=_giving_up_if_hopeless(options),
        )
    except LimitReachedError as limit:
        stopped = str(limit)
    else:
        line, optimum = curve.best_line(instance.goal)
        order = without_late_devices(instance, curve.order(line))
        stats = {"shortlist": len(short.devices), "lines": len(curve.rate)}
        return Outcome(order, controllable_bound=optimum, stats=stats)
    # Only here is the unfinished envelope's memory free: the exception held on to it.
    return _as_close_as_possible(instance, short, options, stopped)


def _giving_up_if_hopeless(options: Options) -> Callable[[float], None]:
    """Ends an envelope that is far behind after half of its time. The trimmed passes often prove
    the optimum in the other half."""
    began = options.elapsed

    def watch(share_done: float) -> None:
        spent, left = options.elapsed - began, options.seconds_left
        if share_done > 0 and spent > left:
            needed = spent * (1 - share_done) / share_done
            if needed > _HOPELESS_SPEED_UP * left:
                raise LimitReachedError(OUT_OF_TIME)

    return watch


def _as_close_as_possible(
    instance: Instance, short: Shortlist, options: Options, stopped: str
) -> Outcome:
    """The heuristic and a quick bound, and then the passes of `approximate` up to a limit."""
    late_end = min(options.elapsed, options.time_limit) + _PASSES_SHARE * options.time_limit
    best = Incumbent(instance, report=options.report)
    best.offer(search_selection(instance, short, Options(_OVERTIME_SHARE * options.time_limit)))
    passes = TrimmedPasses(best, short)
    passes.take_quick_bound()
    try:
        passes.run(FINEST_EPSILON, replace(options, time_limit=max(options.time_limit, late_end)))
    except LimitReachedError:
        return passes.outcome(stopped)
    return passes.outcome()
