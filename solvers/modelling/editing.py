"""Solving a model that a user has edited, without trusting what the edit may have made false.

Every model rests on assumptions that hold for the plain problem. Two can fail under added rows:
Theorem 1's order, once batches are constrained, and the big-M on the round time. So the rows are
carried over to a new model that assumes no more than they allow.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from wflopt.core import InputError, Instance, Result, Status
from wflopt.formulations.catalogue import ANY_ORDER, ModelMethod
from wflopt.formulations.data.scaling import Scaled
from wflopt.solvers.base.answers import Outcome, none_exists
from wflopt.solvers.base.options import DEFAULT_TIME_LIMIT, Options, check_limits
from wflopt.solvers.methods.registry import METHODS
from wflopt.solvers.mip.long_rounds import prove_with_enough_time
from wflopt.solvers.mip.proof import prove
from wflopt.solvers.mip.tools import find_solver
from wflopt.solvers.modelling.edits import Edits, Twins
from wflopt.solvers.run.solving import run_checked

_CANNOT_BE_MET = "no schedule meets the added constraints"
_NAME = "edited model"


def solve_model(
    built: Any, *, time_limit: float = DEFAULT_TIME_LIMIT, solver: str | None = None
) -> Result:
    """Solve a model from `build_model` as it now stands, with the constraints that you added.

    Parameters
    ----------
    built : PyomoModel or CvxpyModel
        What `build_model` returned.
    time_limit : float
        In seconds.
    solver : str, optional
        Another solver, by the tool's own name for it.

    Returns
    -------
    Result
        `optimal` means optimal under the added constraints. The status is `error` if the model
        holds anything that the solver would not honour, and the reason names it.

    Examples
    --------
    >>> import pyomo.environ as pyo
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> instance = wflopt.Instance(fleet, "iid", wflopt.Weights(80, 1))
    >>> built = wflopt.build_model(instance, "pyomo")
    >>> built.model.not_the_first = pyo.Constraint(expr=built.model.selected[0] == 0)
    >>> wflopt.solve_model(built).schedule.order
    array([1])
    """
    check_limits(time_limit)
    if getattr(built, "editor", None) is None:
        raise InputError("solve_model takes what build_model returned, not a part of it")
    instance = built.data.instance
    try:
        edits = built.editor.edits()
        method = _method_that_allows(built, edits)
    except ValueError as refusal:
        return Result(instance, _NAME, Status.ERROR, reason=str(refusal))
    if edits.rows and built.data.has_cutoff:
        edits.doubt = "dominance=True assumes that nothing is added"

    def run(instance: Instance, options: Options) -> Outcome:
        if built.data.reference.none_exists and not edits.doubt:
            return none_exists()
        outcome = _solve(built, edits, method, options)
        return replace(outcome, reason=_why_none(outcome, instance, edits), infeasible=False)

    result = run_checked(instance, _NAME, run, Options(time_limit, solver=solver))
    if edits.doubt and result.status == Status.FEASIBLE:
        return replace(result, reason=f"not proved optimal: {edits.doubt}")
    return result


def _method_that_allows(built: Any, edits: Edits) -> ModelMethod:
    method: ModelMethod = built.editor.method
    if "batch" in edits.touched:
        method = replace(method, variant=ANY_ORDER)
    if reason := METHODS[method.name].why_unfit(built.data.instance):
        raise ValueError(
            f"a row on batches can change the best order. That needs {method.name}: {reason}"
        )
    return method


def _solve(built: Any, edits: Edits, method: ModelMethod, options: Options) -> Outcome:
    def prove_and_check(model: Any, twins: Twins) -> Outcome:
        check = partial(built.editor.check_solution, edits, twins)
        return prove(model, find_solver(method.tool, options), edited=True, check=check)

    def build_and_prove(data: Scaled) -> Outcome:
        new = method.build(data)
        return prove_and_check(new, built.editor.carry_over(edits, new))

    data = built.data
    if edits.doubt:
        outcome = prove_and_check(built, twins=[])
        stats = {**outcome.stats, "solver_bound": None}
        return replace(outcome, controllable_bound=None, stats=stats)
    if data.has_cutoff:
        return prove_and_check(built, twins=[])  # It has no edits, so its rules still hold.
    has_no_big_m = data.deadline is not None or not data.instance.selects
    # No set or order is best with a longer round than the model allows of itself.
    if has_no_big_m or (data.horizon_is_safe and edits.touched <= {"selected", "before"}):
        return build_and_prove(data.with_longest_round(None))
    return prove_with_enough_time(data, build_and_prove, horizon_is_safe=False)


def _why_none(outcome: Outcome, instance: Instance, edits: Edits) -> str | None:
    """A model without a solution proves only as much as its assumptions allow."""
    if seconds := outcome.stats.get("longest_round"):
        return (
            f"{_CANNOT_BE_MET}, unless they need a round of more than {seconds:.6g} s, "
            "which `longest_round` would allow"
        )
    if outcome.infeasible and edits.doubt:
        return f"the edited model is infeasible, but a schedule may exist: {edits.doubt}"
    if outcome.infeasible and edits.rows:
        return _CANNOT_BE_MET + (" and the instance's own" if instance.constraints else "")
    return outcome.reason
