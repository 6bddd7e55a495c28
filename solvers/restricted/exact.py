"""The second stage of `exact` under caps and with whole batches, if the first left a gap."""

import math

from wflopt.core import Instance
from wflopt.core.result import PROOF_TOLERANCE
from wflopt.solvers.answers import Outcome
from wflopt.solvers.bounds import quick_bound
from wflopt.solvers.incumbent import Incumbent
from wflopt.solvers.options import DEFAULT_TIME_LIMIT, OUT_OF_TIME, Options
from wflopt.solvers.restricted import subsets
from wflopt.solvers.restricted.bounds import capped_bound
from wflopt.solvers.restricted.caps import FEW_DEVICES, PROVED_GAP
from wflopt.solvers.restricted.walks import Walker

_FIRST_WALKS = 20
"""The better the schedule that the search over subsets starts from, the more it can prune."""
_FIRST_SECONDS = 0.5
"""For walks, before the first turn of the bound. Each later turn is twice as long."""


def close_the_gap(instance: Instance, first: Outcome, options: Options) -> Outcome:
    """Prove the optimum if the fleet is small enough, or else get as near as time allows."""
    best = Incumbent(instance, report=options.report)
    if best.offer(first.answer) is None:
        return first
    bound = quick_bound(instance) if first.controllable_bound is None else first.controllable_bound
    # With millions of samples each, rounding costs too little to tell from the optimum.
    if _proves(bound, best, PROOF_TOLERANCE if instance.integer else PROVED_GAP):
        return Outcome(best.schedule, controllable_bound=bound, stats=first.stats)
    if options.out_of_time or not options.has_time_for(len(instance.fleet)):
        return Outcome(best.schedule, controllable_bound=bound, stopped=OUT_OF_TIME)
    if not subsets.fits(instance, options):
        return _use_the_time(best, bound, options)
    if len(instance.fleet) > FEW_DEVICES:
        walker = Walker(best, options)
        while walker.walks < _FIRST_WALKS and not options.out_of_time:
            walker.walk()
    return subsets.search_subsets(best, bound, options)


def compile_searches(tiny: Instance) -> None:
    """A tiny instance is often proved before it gets to them."""
    best = Incumbent(tiny)
    best.offer(range(len(tiny.fleet))[::-1])
    subsets.search_subsets(best, -math.inf, Options())
    Walker(best, Options()).walk()


def _use_the_time(best: Incumbent, bound: float, options: Options) -> Outcome:
    """Walks and ever finer bounds take turns."""
    if options.time_limit == math.inf:  # A proof may never come.
        options = options.for_another_instance(DEFAULT_TIME_LIMIT)
    fractional = best.instance.with_fractional_batches()
    walker, turn = Walker(best, options), 0
    while not options.out_of_time and not _proves(bound, best, PROVED_GAP):
        turn += 1
        seconds = _FIRST_SECONDS * 2 ** (turn - 1)
        walking = options.for_another_instance(seconds)
        while not walking.out_of_time and not _proves(bound, best, PROVED_GAP):
            walker.walk()
        if fractional.fleet.has_caps and not _proves(bound, best, PROVED_GAP):
            bounding = options.for_another_instance(seconds)
            bound = max(bound, capped_bound(fractional, best.value, bounding, effort=2**turn))
    stopped = None if _proves(bound, best, PROOF_TOLERANCE) else OUT_OF_TIME
    stats = {"walks": walker.walks}
    return Outcome(best.schedule, controllable_bound=bound, stopped=stopped, stats=stats)


def _proves(bound: float, best: Incumbent, gap: float) -> bool:
    return bound >= best.value - gap * abs(best.value)
