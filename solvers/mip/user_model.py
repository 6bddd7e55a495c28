"""Solving a user's own Pyomo or CVXPY model, and measuring it as ours are measured.

Its objective is the instance's, in the user's units. It is solved by the same solvers, with the
same settings, but nothing is known of its variables: only `read_order` can make a schedule of them.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from wflopt.core import Instance
from wflopt.core.pauses import paused
from wflopt.solvers.base.answers import Model, Outcome
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.mip.process import model_lock
from wflopt.solvers.mip.solver import SOLVER_GAP, Ending, Solver, SolverResult
from wflopt.solvers.mip.tools import find_solver, tool_of

_WITHOUT_OPTIMUM = {
    Ending.INFEASIBLE: "the model is infeasible: that proves nothing about the instance",
    Ending.UNBOUNDED: "the model is unbounded: its objective can fall without limit",
    Ending.INFEASIBLE_OR_UNBOUNDED: "the model is infeasible or unbounded",
}
_MOST_ENLARGED = 1e12


def solve_users_model(given: Model, instance: Instance, options: Options) -> Outcome:
    model, build_seconds = given.model, options.elapsed
    if hasattr(model, "in_own_units") or hasattr(model, "editor"):
        raise ValueError(
            "a model from build_model has units and cones of its own, which a Model would lose. "
            "Solve it with solve_model, and return an Outcome"
        )
    options = replace(options, solver=given.solver or options.solver)
    new_solver = partial(find_solver, tool_of(model), options)
    with model_lock():
        with paused():  # As for our own models, importing and checks are not timed.
            solver = new_solver()
            solver.require_usable(model)
        result = _solve(model, instance, solver, new_solver)
        stats: dict[str, Any] = solver.size_of(model) | {"nodes": result.nodes}
    stats |= {"solver": solver.name, "help": [], "solver_found": result.has_solution}
    if result.ending in _WITHOUT_OPTIMUM:
        cause = _WITHOUT_OPTIMUM[result.ending]
        return Outcome(None, stats=stats, reason=cause, build_seconds=build_seconds)
    answer, reason = None, result.failure
    if result.has_solution:
        answer, reason = given.read_order(), "the model has a solution, but read_order gave none"
    return Outcome(
        answer,
        result.bound,
        stats | {"root_bound": result.root_bound - instance.fixed_cost},
        stopped=OUT_OF_TIME if result.ending is Ending.STOPPED else None,
        reason=reason,
        build_seconds=build_seconds,
    )


def _solve(
    model: Any, instance: Instance, solver: Solver, new_solver: Callable[[], Solver]
) -> SolverResult:
    """A solver takes tiny costs for 0, so a small objective is enlarged. Its gap is absolute, since
    a relative one would count the fixed cost too."""
    least_size = abs(quick_bound(instance.with_fractional_batches()))
    factor = 1 / min(max(least_size, 1 / _MOST_ENLARGED), 1)
    solver.on_bound = lambda bound: solver.options.report_bound(
        bound / factor - instance.fixed_cost
    )
    with solver.with_objective_times(model, factor) as enlarged:
        relaxed = new_solver().relax(enlarged)
        solver.on_bound(relaxed)
        result = solver.solve(enlarged, SOLVER_GAP * least_size * factor)
    if result.ending is Ending.INFEASIBLE_OR_UNBOUNDED:
        with solver.with_objective_times(model, 0) as without_cost:
            any_solution = new_solver().solve(without_cost, SOLVER_GAP)
        if any_solution.has_solution:
            return SolverResult(Ending.UNBOUNDED)
        if any_solution.ending in _WITHOUT_OPTIMUM:
            return SolverResult(Ending.INFEASIBLE)
    bound, root_bound = max(relaxed, result.bound), max(relaxed, result.root_bound)
    return result._replace(bound=bound / factor, root_bound=root_bound / factor)
