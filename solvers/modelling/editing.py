"""Solving a model that a user has edited, without trusting what the edit may have made false.

Every model rests on assumptions that hold for the plain problem. Two can fail under added rows:
Theorem 1's order, once batches are constrained, and the big-M on the round time. So the rows are
carried over to a new model that assumes no more than they allow.
"""

from dataclasses import replace
from typing import Any

from wflopt.core import InputError, Instance, Result, Status
from wflopt.formulations.catalogue import ANY_ORDER, ModelMethod
from wflopt.formulations.edits import Edits
from wflopt.solvers.base.answers import Outcome, none_exists
from wflopt.solvers.base.options import DEFAULT_TIME_LIMIT, Options, check_limits
from wflopt.solvers.methods.registry import METHODS
from wflopt.solvers.mip.long_rounds import find_optimum
from wflopt.solvers.mip.proof import EDITS_CANNOT_BE_MET, prove, why_none_exists
from wflopt.solvers.mip.search import driver_of
from wflopt.solvers.run.solving import run_checked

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
    instance, edits = built.data.instance, built.editor.edits()
    if refusal := edits.refusal or _too_large_for_free_order(built, edits):
        return Result(instance, _NAME, Status.ERROR, reason=refusal)
    if edits.rows and built.data.has_cutoff:
        edits.doubt = "dominance=True assumes that nothing is added"

    def run(instance: Instance, options: Options) -> Outcome:
        if edits.doubt:
            outcome = _prove(built, built, edits, options)
            stats = {**outcome.stats, "solver_bound": None}
            return replace(outcome, controllable_bound=None, stats=stats)
        return _solve_carried_over(built, edits, options)

    result = run_checked(instance, _NAME, run, Options(time_limit, solver=solver))
    return replace(result, reason=_reason(result, edits))


def _reason(result: Result, edits: Edits) -> str | None:
    """A model without a solution proves only as much as its assumptions allow."""
    if edits.doubt and result.status == Status.FEASIBLE:
        return f"not proved optimal: {edits.doubt}"
    if result.reason != EDITS_CANNOT_BE_MET:
        return result.reason
    if edits.doubt:
        return f"the edited model is infeasible, but a schedule may exist: {edits.doubt}"
    if seconds := result.stats.get("longest_round"):
        return (
            f"{EDITS_CANNOT_BE_MET}, unless they need a round of more than {seconds:.6g} s, "
            "which `longest_round` would allow"
        )
    if not edits.rows:
        return why_none_exists(result.instance)
    return EDITS_CANNOT_BE_MET + (" and the instance's own" if result.instance.constraints else "")


def _solve_carried_over(built: Any, edits: Edits, options: Options) -> Outcome:
    data = built.data
    if data.reference.none_exists:
        return none_exists()
    if data.has_cutoff:
        return _prove(built, built, edits, options)  # It has no edits, so its rules still hold.
    if data.deadline is not None or not data.instance.selects:
        return _solve(built, edits, options)  # These models have no big-M on the round time.
    if data.horizon_is_safe and edits.touched <= {"selected", "before"}:
        return _solve(built, edits, options)  # No set or order is best with a longer round.
    tried: list[Outcome] = []

    def solve_within(seconds: float) -> Outcome:
        tried.append(_solve(built, edits, options, seconds))
        return tried[-1]

    return replace(find_optimum(data, solve_within), reason=tried[-1].reason)


def _solve(built: Any, edits: Edits, options: Options, seconds: float | None = None) -> Outcome:
    method, data = _method_that_allows(built, edits), built.data
    new_data = method.scaled(data.instance, data.reference, editable=True)
    new = method.build(replace(new_data, longest_round=seconds))
    built.editor.carry_over(edits, new)
    return _prove(new, built, edits, options)


def _prove(solved: Any, built: Any, edits: Edits, options: Options) -> Outcome:
    """`solved` is the user's model `built`, or one to which its edits were carried over."""

    def check_added_rows() -> None:
        built.editor.copy_values_from(solved)
        if name := built.editor.broken_row(edits):
            raise ValueError(
                f"the solver's solution breaks the constraint {name}, whose numbers are too far "
                "apart for its tolerances. Choose a smaller big-M, or other units"
            )

    driver = driver_of(built.method.tool)(solved, options)
    driver.check_solution = check_added_rows
    return prove(driver, options, edited=True)


def _method_that_allows(built: Any, edits: Edits) -> ModelMethod:
    method: ModelMethod = built.method
    return replace(method, variant=ANY_ORDER) if "batch" in edits.touched else method


def _too_large_for_free_order(built: Any, edits: Edits) -> str | None:
    name = _method_that_allows(built, edits).name
    if reason := METHODS[name].why_unfit(built.data.instance):
        return f"a row on batches can change the best order. That needs {name}: {reason}"
    return None
