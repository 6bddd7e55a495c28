"""A model's proof with no help from our searches, as a second opinion on theirs.

The model gets no start, no dominance rule and no cap on the cost. Its schedules are the solver's
own, and so is its bound: wflopt's step from an order to its batches has no part in either.
"""

from dataclasses import replace

from wflopt.core import Instance, Result, Schedule
from wflopt.formulations.catalogue import MODEL_METHODS
from wflopt.formulations.data.scaling import Scaled
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import Options
from wflopt.solvers.mip.long_rounds import prove_with_enough_time
from wflopt.solvers.mip.proof import prove
from wflopt.solvers.mip.reference import find_reference, reference_of
from wflopt.solvers.mip.tools import find_solver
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

        def build_and_prove(data: Scaled) -> Outcome:
            return prove(method.build(data), find_solver(method.tool, options), edited=True)

        return prove_with_enough_time(data, build_and_prove, data.horizon_is_safe)

    return run_checked(instance, name, run, Options(time_limit))
