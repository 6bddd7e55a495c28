"""The method `exact` under caps and with whole batches."""

import math

from wflopt.core import Instance
from wflopt.core.pauses import paused
from wflopt.core.result import proves
from wflopt.core.tolerances import CLEAR_GAIN, PROOF_TOLERANCE
from wflopt.solvers import plain
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import DEFAULT_TIME_LIMIT, OUT_OF_TIME, Options
from wflopt.solvers.base.search import accepts
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.whole_orders import search_then_round
from wflopt.solvers.caps import subsets
from wflopt.solvers.caps.blends import BlendBound, order_bound_under_caps
from wflopt.solvers.caps.heuristic import good_under_caps
from wflopt.solvers.caps.prices import PriceBound
from wflopt.solvers.caps.walks import Walker

_FEW_DEVICES = 14
"""Up to this size, the search over subsets takes about a tenth of a second."""
_SECONDS_WITHOUT_CAPS = 1.0
"""That search gives only a bound and a start, so it must leave time for the others."""
_MOST_RANGES, _ENTRIES = 150, 30_000_000
"""The budget of the bound by prices, in work and not in seconds, so that it is repeatable."""
_LONG_PASS = 0.3
"""Before a longer pass over the subsets, walks and a bound get as many seconds. They may prove the
optimum, and are all that there is to show if the passes run out of time."""
_HEAD_START = 0.05
"""The share of the time that the bound gets before the first walk."""
_TREE_SECONDS = 3
"""For each second of walks. The tree finds schedules too."""
_CLOSE_ENOUGH = PROOF_TOLERANCE / 2
_LONGEST_TURN = 2.0
"""The seconds for which the bound may keep the walks waiting."""


@accepts("caps", "integer")
def exact_under_caps(instance: Instance, options: Options) -> Outcome:
    search = _start_under_caps if instance.fleet.has_caps else plain.exact
    # The fractional optimum is only a start and a bound, so it must leave time for the rest.
    first = options.for_a_relaxation(options.seconds_left / 2) if instance.integer else options
    return close_the_gap(instance, search_then_round(search, instance, first), options)


def _start_under_caps(instance: Instance, options: Options) -> Outcome:
    """The heuristic's schedule. Caps can only raise the cost, so `exact` on the fleet without
    them gives a bound, and the optimum if they do not bind."""
    if not options.has_time_for(len(instance.fleet)):
        schedule = good_under_caps(instance, options).schedule
        return Outcome(schedule, controllable_bound=_hasty_bound(instance), stopped=OUT_OF_TIME)
    brief = options.for_a_relaxation(min(options.seconds_left / 2, _SECONDS_WITHOUT_CAPS))
    loose = plain.exact(instance.without_caps(), brief)
    best = good_under_caps(instance, options)
    if loose.answer is not None:
        best.offer(loose.order)
    bound = quick_bound(instance) if loose.controllable_bound is None else loose.controllable_bound
    if (
        not instance.selects
        and len(instance.fleet) > _FEW_DEVICES
        and not proves(bound, best.value, CLEAR_GAIN)
    ):
        bound = max(bound, order_bound_under_caps(instance))
    return Outcome(best.schedule, controllable_bound=bound)


@accepts("caps")
def briefly_under_caps(instance: Instance, options: Options) -> Outcome:
    """For a step of a longer task: a proof for a few devices, and for more, a bound."""
    start = _start_under_caps(instance, options)
    best, bound = Incumbent(instance, report=options.report), start.controllable_bound
    assert bound is not None
    if start.stopped or best.offer(start.answer) is None or proves(bound, best.value, CLEAR_GAIN):
        return start
    if len(instance.fleet) <= _FEW_DEVICES and subsets.seconds_for_a_pass(instance, options):
        return subsets.search_subsets(best, bound, options)
    if instance.selects:
        bound = max(bound, _bound_by_prices(best, options))
    stopped = (
        OUT_OF_TIME if options.out_of_time and not proves(bound, best.value, CLEAR_GAIN) else None
    )
    return Outcome(best.schedule, controllable_bound=bound, stopped=stopped)


def _bound_by_prices(best: Incumbent, options: Options) -> float:
    prices = PriceBound(best)
    for _ in range(_MOST_RANGES):
        is_spent = prices.entries >= _ENTRIES or not prices.can_step(options)
        if is_spent or proves(prices.bound, best.value, CLEAR_GAIN):
            break
        prices.tighten(options, _ENTRIES)
        options.report_bound(prices.bound)
    return prices.bound


def _hasty_bound(instance: Instance) -> float:
    if instance.selects:
        return quick_bound(instance)
    return order_bound_under_caps(instance)


def close_the_gap(instance: Instance, first: Outcome, options: Options) -> Outcome:
    """Prove the optimum if the fleet is small enough, or else get as near as time allows."""
    best = Incumbent(instance, report=options.report)
    if best.offer(first.answer) is None:
        return first
    bound = quick_bound(instance) if first.controllable_bound is None else first.controllable_bound
    options.report_bound(bound)
    # With millions of samples each, rounding costs too little to tell from the optimum.
    if proves(bound, best.value, PROOF_TOLERANCE if instance.integer else CLEAR_GAIN):
        return Outcome(best.schedule, controllable_bound=bound, stats=first.stats)
    if options.out_of_time or not options.has_time_for(len(instance.fleet)):
        return Outcome(best.schedule, controllable_bound=bound, stopped=OUT_OF_TIME)
    if (seconds := subsets.seconds_for_a_pass(instance, options)) is None:
        return _use_the_time(best, bound, options)
    if seconds < _LONG_PASS:
        return subsets.search_subsets(best, bound, options)
    early = _use_the_time(best, bound, options.for_a_relaxation(seconds))
    if early.stopped is None or options.out_of_time:
        return early
    return subsets.search_subsets(best, early.controllable_bound or bound, options)


def _use_the_time(best: Incumbent, bound: float, options: Options) -> Outcome:
    """Walks and a bound take turns. The bound gets half of the time, or more if it is a tree's."""
    with paused():  # HiGHS is slow to import.
        from wflopt.solvers.caps.tree_bound import TreeBound

    if options.time_limit == math.inf:  # A proof may never come.
        options = options.for_a_relaxation(DEFAULT_TIME_LIMIT)
    walker = Walker(best, options)
    relaxation: TreeBound | PriceBound | BlendBound
    if TreeBound.suits(best):
        relaxation, seconds_for_one = TreeBound(best), _TREE_SECONDS
    else:
        relaxation, seconds_for_one = (PriceBound if best.instance.selects else BlendBound)(best), 1
    # The seconds that the bound is owed. It begins, since one walk may outlast the limit.
    owed = _HEAD_START * options.seconds_left
    while walker.has_time and not proves(bound, best.value, _CLOSE_ENOUGH):
        started = options.elapsed
        if owed > 0 and relaxation.can_step(options):
            relaxation.tighten(options.for_another_instance(_LONGEST_TURN))
            bound = max(bound, relaxation.bound)
            options.report_bound(bound)
            owed -= options.elapsed - started
        else:
            walker.walk()
            owed += seconds_for_one * (options.elapsed - started)
    stopped = None if proves(bound, best.value) else OUT_OF_TIME
    stats = {"walks": walker.walks}
    return Outcome(best.schedule, controllable_bound=bound, stopped=stopped, stats=stats)
