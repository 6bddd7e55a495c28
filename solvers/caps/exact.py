"""How `exact` goes on under caps and with whole batches, from a first schedule and bound."""

import math

from wflopt.core import Instance
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import DEFAULT_TIME_LIMIT, OUT_OF_TIME, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.caps import subsets
from wflopt.solvers.caps.blends import BlendBound
from wflopt.solvers.caps.prices import PriceBound
from wflopt.solvers.caps.start import proves
from wflopt.solvers.caps.walks import Walker

_SUBSETS_PER_WALK = 50_000
"""Some walks come first, since a better schedule lets the search over subsets prune more."""
_HEAD_START = 0.05
"""The share of the time that the bound gets before the first walk."""
_LONGEST_TURN = 2.0
"""The seconds for which the bound may keep the walks waiting."""


def close_the_gap(instance: Instance, first: Outcome, options: Options) -> Outcome:
    """Prove the optimum if the fleet is small enough, or else get as near as time allows."""
    best = Incumbent(instance, report=options.report)
    if best.offer(first.answer) is None:
        return first
    bound = quick_bound(instance) if first.controllable_bound is None else first.controllable_bound
    # With millions of samples each, rounding costs too little to tell from the optimum.
    if proves(bound, best) or (instance.integer and proves(bound, best, PROOF_TOLERANCE)):
        return Outcome(best.schedule, controllable_bound=bound, stats=first.stats)
    if options.out_of_time or not options.has_time_for(len(instance.fleet)):
        return Outcome(best.schedule, controllable_bound=bound, stopped=OUT_OF_TIME)
    if not subsets.fits(instance, options):
        return _use_the_time(best, bound, options)
    walker, walks = Walker(best, options), 2 ** len(instance.fleet) // _SUBSETS_PER_WALK
    while walker.walks < walks and walker.has_time:
        walker.walk()
    return subsets.search_subsets(best, bound, options)


def compile_searches(tiny: Instance) -> None:
    """A tiny instance is often proved before it gets to them."""
    best = Incumbent(tiny)
    best.offer(range(len(tiny.fleet))[::-1])
    subsets.search_subsets(best, -math.inf, Options(math.inf))
    Walker(best, Options(math.inf)).walk()
    if tiny.selects:
        PriceBound(best).tighten(Options(math.inf))


def _use_the_time(best: Incumbent, bound: float, options: Options) -> Outcome:
    """Walks and a bound take turns, so that each gets about half of the time."""
    if options.time_limit == math.inf:  # A proof may never come.
        options = options.for_another_instance(DEFAULT_TIME_LIMIT)
    walker = Walker(best, options)
    relaxation = PriceBound(best) if best.instance.selects else BlendBound(best)
    # The seconds that the bound is owed. It begins, since one walk may outlast the limit.
    owed = _HEAD_START * options.seconds_left
    while walker.has_time and not proves(bound, best):
        started = options.elapsed
        if owed > 0 and relaxation.can_step(options):
            relaxation.tighten(options.for_another_instance(_LONGEST_TURN))
            bound = max(bound, relaxation.bound)
            owed -= options.elapsed - started
        else:
            walker.walk()
            owed += options.elapsed - started
    stopped = None if proves(bound, best, PROOF_TOLERANCE) else OUT_OF_TIME
    stats = {"walks": walker.walks}
    return Outcome(best.schedule, controllable_bound=bound, stopped=stopped, stats=stats)
