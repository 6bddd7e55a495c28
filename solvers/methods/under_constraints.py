"""The method `exact` under constraints: the strongest way that they leave valid."""

from dataclasses import replace

import numpy as np

from wflopt.core import Instance
from wflopt.core.result import proves
from wflopt.core.tolerances import CLEAR_GAIN
from wflopt.formulations.catalogue import BEST, ModelMethod, Tool
from wflopt.solvers import plain
from wflopt.solvers.base.answers import Outcome, none_exists
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.base.search import accepts, first_that_accepts
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.whole_orders import search_then_round
from wflopt.solvers.caps.exact import briefly_under_caps, exact_under_caps
from wflopt.solvers.caps.subsets import MOST_DEVICES
from wflopt.solvers.methods.registry import METHODS
from wflopt.solvers.variants.heuristic import heuristic

_SECONDS_WITHOUT_CONSTRAINTS = 2.0
_unconstrained = first_that_accepts(*plain.EXACT, briefly_under_caps)


@accepts("caps", "constraints", "costs")
def exact_under_constraints(instance: Instance, options: Options) -> Outcome:
    """Constraints can only raise the cost, so `exact` without them gives a bound, and the optimum
    if they do not bind. Otherwise a model decides: with the paper's order if no row limits a
    batch, and with a free order if one does. Rows that limit one batch are caps by now."""
    brief = min(options.seconds_left / 4, _SECONDS_WITHOUT_CONSTRAINTS)
    loose = _unconstrained(instance.without_rules_or_costs(), options.for_another_instance(brief))
    bound = loose.controllable_bound
    if bound is None:
        bound = quick_bound(instance)
    best = Incumbent(instance, report=options.report)
    best.offer(loose.order, options.seconds_left)
    if best.schedule and proves(bound, best.value, CLEAR_GAIN):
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


@accepts("caps", "constraints", "costs", "integer")
def whole_under_constraints(instance: Instance, options: Options) -> Outcome:
    """A small fleet goes to the integer model. A larger one is proved if the rows do not bind."""
    from wflopt.solvers.mip.search import MOST_WITH_WHOLE_BATCHES, solve_by_model

    if len(instance.fleet) <= MOST_WITH_WHOLE_BATCHES:
        return solve_by_model(instance, options, ModelMethod(Tool.PYOMO, BEST))
    if len(instance.fleet) <= MOST_DEVICES:
        brief = options.for_another_instance(options.seconds_left / 2)
        loose = exact_under_caps(instance.without_constraints(), brief)
        if not loose.stopped and Incumbent(instance).offer(loose.answer):
            return loose
    return search_then_round(exact_under_constraints, instance, options)


def _without_a_model(instance: Instance, options: Options) -> Outcome:
    from wflopt.solvers.variants.sets import cheapest_set

    best = heuristic(instance, options)
    if best.lacked_time or options.out_of_time:
        return Outcome(best.schedule, stopped=OUT_OF_TIME)
    if best.schedule is not None:
        return Outcome(best.schedule)
    if cheapest_set(instance, np.zeros(len(instance.fleet)), options.seconds_left).impossible:
        return none_exists()
    return Outcome(None, reason="none was found, and the fleet is too large to rule one out")
