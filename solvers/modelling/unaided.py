"""A model's proof with no help from our searches, as a second opinion on theirs.

The model gets no start, no dominance rule and no cap on the cost. Its schedules are the solver's
own, and so is its bound: wflopt's step from an order to its batches has no part in either.
"""

from dataclasses import replace

from wflopt.core import Instance, Result, Schedule
from wflopt.formulations.catalogue import MODEL_METHODS
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import Options
from wflopt.solvers.mip.long_rounds import find_optimum
from wflopt.solvers.mip.proof import EDITS_CANNOT_BE_MET, prove, why_none_exists
from wflopt.solvers.mip.reference import find_reference, reference_of
from wflopt.solvers.mip.search import driver_of
from wflopt.solvers.run.solving import run_checked


def solve_unaided(
    instance: Instance, name: str, time_limit: float, known: Schedule | None
) -> Result:
    """A `known` schedule gives the model its units, and shows how long a round is worth trying."""
    method = MODEL_METHODS[name]

    def run(instance: Instance, options: Options) -> Outcome:
        if known is None:
            plain = find_reference(instance.without_constraints(), options.for_another_instance())
            reference = replace(plain, feasible=False)
        else:
            reference = reference_of(instance, known)
        data = method.scaled(instance, reference, editable=True)

        def solve_within(seconds: float | None) -> Outcome:
            built = method.build(replace(data, longest_round=seconds))
            return prove(driver_of(method.tool)(built, options), options, edited=True)

        outcome = solve_within(None) if data.horizon_is_safe else find_optimum(data, solve_within)
        if outcome.reason == EDITS_CANNOT_BE_MET:
            return replace(outcome, reason=why_none_exists(instance), infeasible=True)
        return outcome

    return run_checked(instance, name, run, Options(time_limit))
