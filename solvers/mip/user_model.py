"""Solving a user's own Pyomo or CVXPY model, and measuring it as ours are measured.

Its objective is the instance's, in the user's units. It is solved by the same solvers, with the
same settings, but nothing is known of its variables: only `read_order` can make a schedule of them.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from wflopt.core import Instance
from wflopt.solvers.answers import Model, Outcome
from wflopt.solvers.bounds import quick_bound
from wflopt.solvers.mip.turns import own_turn
from wflopt.solvers.options import OUT_OF_TIME, LimitReachedError, Options

SOLVER_GAP = 2e-7
"""The relative gap that the solver is asked for, well inside what `optimal` needs."""


class Solved(NamedTuple):
    has_solution: bool = False
    """If so, the model's variables hold it."""
    bound: float = -math.inf
    root_bound: float = -math.inf
    nodes: int = 0
    stopped: bool = False
    cones: int = 0


def solve_users_model(given: Model, instance: Instance, options: Options) -> Outcome:
    build_seconds = options.elapsed
    with options.clock.paused():  # As for our own models, importing is not timed.
        measure, solve = _functions_for(given.model)
    with own_turn(options):
        stats = measure(given.model)
        try:
            solved = solve(given.model, options, SOLVER_GAP * _least_size(instance))
        except LimitReachedError:
            solved = Solved(stopped=True)
    stats |= {"cones": solved.cones, "nodes": solved.nodes}
    stats["root_bound"] = solved.root_bound - instance.fixed_cost
    stats |= {"help": [], "solver_found": solved.has_solution}
    return Outcome(
        given.read_order() if solved.has_solution else None,
        solved.bound if solved.has_solution or solved.stopped else None,
        stats,
        stopped=OUT_OF_TIME if solved.stopped else None,
        reason="the solver found no solution of the model",
        build_seconds=build_seconds,
    )


def _functions_for(model: Any) -> tuple[Callable[..., dict[str, Any]], Callable[..., Solved]]:
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if "pyomo" in packages and hasattr(model, "component_data_objects"):
        from wflopt.solvers.mip import user_pyomo

        return user_pyomo.measure, user_pyomo.solve
    if "cvxpy" in packages and hasattr(model, "get_problem_data"):
        from wflopt.solvers.mip import user_cvxpy

        return user_cvxpy.measure, user_cvxpy.solve
    raise TypeError(f"a Model holds a Pyomo model or a cvxpy.Problem, not {type(model).__name__}")


def _least_size(instance: Instance) -> float:
    """About the least that the controllable cost can be. Solvers are given an absolute gap, since
    a relative one would count the fixed cost too."""
    return abs(quick_bound(instance.with_fractional_batches()))
