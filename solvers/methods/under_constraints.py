"""The method `exact` under constraints: the strongest way that they leave valid."""

from dataclasses import replace

import numpy as np

from wflopt.core import Instance
from wflopt.core.tolerances import CLEAR_GAIN
from wflopt.formulations.catalogue import BEST, ModelMethod, Tool
from wflopt.solvers.base.answers import NO_SCHEDULE_EXISTS, Outcome, Search
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.methods.fast import heuristic
from wflopt.solvers.methods.registry import METHODS

_SECONDS_WITHOUT_CONSTRAINTS = 2.0


def exact_under_constraints(instance: Instance, options: Options, exact: Search) -> Outcome:
    """Constraints can only raise the cost, so `exact` without them gives a bound, and the optimum
    if they do not bind. Otherwise a model decides: with the paper's order if no row limits a
    batch, and with a free order if one does. Rows that limit one batch are caps by now."""
    brief = min(options.seconds_left / 4, _SECONDS_WITHOUT_CONSTRAINTS)
    loose = exact(instance.without_constraints(), options.for_another_instance(brief))
    bound = loose.controllable_bound
    if bound is None:
        bound = quick_bound(instance)
    best = Incumbent(instance, report=options.report)
    best.offer(loose.order, options.seconds_left)
    if best.schedule and best.value - bound <= CLEAR_GAIN * abs(best.value):
        return Outcome(best.schedule, controllable_bound=bound)

    if options.out_of_time:
        return Outcome(best.schedule, controllable_bound=bound, stopped=OUT_OF_TIME)
    if METHODS["pyomo"].why_unfit(instance) is None:
        from wflopt.solvers.mip.search import search

        outcome = search(instance, options, ModelMethod(Tool.PYOMO, BEST))
    else:
        outcome = _without_a_model(instance, options)
    best.offer(outcome.answer)
    if outcome.controllable_bound is not None:
        bound = max(bound, outcome.controllable_bound)
    return replace(
        outcome, answer=best.schedule, controllable_bound=bound if best.schedule else None
    )


def _without_a_model(instance: Instance, options: Options) -> Outcome:
    from wflopt.solvers.variants.sets import cheapest_set

    best = heuristic(instance, options)
    if best.lacked_time or options.out_of_time:
        return Outcome(best.schedule, stopped=OUT_OF_TIME)
    if best.schedule is not None:
        return Outcome(best.schedule)
    if cheapest_set(instance, np.zeros(len(instance.fleet)), options.seconds_left).impossible:
        return Outcome(None, reason=NO_SCHEDULE_EXISTS)
    return Outcome(None, reason="none was found, and the fleet is too large to rule one out")
