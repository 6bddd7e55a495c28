"""Solving a user's own Pyomo or CVXPY model, and measuring it as ours are measured.

Its objective is the instance's, in the user's units. It is solved by the same solvers, with the
same settings, but nothing is known of its variables: only `read_order` can make a schedule of them.
"""

from types import ModuleType
from typing import Any

from wflopt.core import Instance
from wflopt.solvers.base.answers import Model, Outcome
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.mip.endings import Ending, Solved
from wflopt.solvers.mip.process import model_lock
from wflopt.solvers.mip.proof import SOLVER_GAP

_WITHOUT_OPTIMUM = {
    Ending.INFEASIBLE: "the model is infeasible: that proves nothing about the instance",
    Ending.UNBOUNDED: "the model is unbounded: its objective can fall without limit",
    Ending.INFEASIBLE_OR_UNBOUNDED: "the model is infeasible or unbounded",
}
_MOST_ENLARGED = 1e12


def solve_users_model(given: Model, instance: Instance, options: Options) -> Outcome:
    build_seconds = options.elapsed
    with model_lock(options):
        with options.clock.paused():  # As for our own models, importing and checks are not timed.
            tool = _module_for(given.model)
            tool.require_usable(given.model, options)
        solved, stats = _solve(tool, given.model, instance, options)
    stats |= {"nodes": solved.nodes, "help": [], "solver_found": solved.has_solution}
    if solved.ending in _WITHOUT_OPTIMUM:
        cause = _WITHOUT_OPTIMUM[solved.ending]
        return Outcome(None, stats=stats, reason=cause, build_seconds=build_seconds)
    answer, reason = None, solved.failure
    if solved.has_solution:
        answer, reason = given.read_order(), "the model has a solution, but read_order gave none"
    return Outcome(
        answer,
        solved.bound,
        stats | {"root_bound": solved.root_bound - instance.fixed_cost},
        stopped=OUT_OF_TIME if solved.ending is Ending.STOPPED else None,
        reason=reason,
        build_seconds=build_seconds,
    )


def _solve(
    tool: ModuleType, model: Any, instance: Instance, options: Options
) -> tuple[Solved, dict[str, Any]]:
    """A solver takes tiny costs for 0, so a small objective is enlarged. Its gap is absolute, since
    a relative one would count the fixed cost too."""
    least_size = abs(quick_bound(instance.with_fractional_batches()))
    factor = 1 / min(max(least_size, 1 / _MOST_ENLARGED), 1)
    solved, stats = tool.solve(model, options, factor, SOLVER_GAP * least_size * factor)
    if solved.ending is Ending.INFEASIBLE_OR_UNBOUNDED:
        without_cost, _ = tool.solve(model, options, 0, SOLVER_GAP)
        if without_cost.has_solution:
            return Solved(Ending.UNBOUNDED), stats
        if without_cost.ending in _WITHOUT_OPTIMUM:
            return Solved(Ending.INFEASIBLE), stats
    return solved._replace(
        bound=solved.bound / factor, root_bound=solved.root_bound / factor
    ), stats


def _module_for(model: Any) -> ModuleType:
    if hasattr(model, "in_own_units") or hasattr(model, "editor"):
        raise ValueError(
            "a model from build_model has units and cones of its own, which a Model would lose. "
            "Solve it with solve_model, and return an Outcome"
        )
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if "pyomo" in packages and hasattr(model, "component_data_objects"):
        from wflopt.solvers.mip import user_pyomo

        return user_pyomo
    if "cvxpy" in packages and hasattr(model, "get_problem_data"):
        from wflopt.solvers.mip import user_cvxpy

        return user_cvxpy
    raise TypeError(f"a Model holds a Pyomo model or a cvxpy.Problem, not {type(model).__name__}")
