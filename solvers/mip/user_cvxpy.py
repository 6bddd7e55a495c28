"""A user's own `cvxpy.Problem`: what it may hold, its size and its solution."""

from typing import Any

import cvxpy as cp

from wflopt.formulations.cvxpy.contents import name_of, why_rows_out_of_range
from wflopt.solvers.base.options import Options
from wflopt.solvers.mip.cvxpy_backends import find_backend
from wflopt.solvers.mip.endings import Solved


def require_usable(problem: Any, options: Options) -> None:
    if not isinstance(problem.objective, cp.Minimize):
        raise ValueError("a Model must minimise the instance's objective")
    if not problem.variables():
        raise ValueError("the Model has no variable")
    if not problem.objective.is_dcp():
        raise ValueError("the objective is not convex by CVXPY's rules")
    for row in problem.constraints:
        if not row.is_dcp():
            raise ValueError(f"the constraint {name_of(row)} is not convex by CVXPY's rules")
    if reason := why_rows_out_of_range(problem.constraints):
        raise ValueError(reason)


def solve(
    problem: Any, options: Options, factor: float, gap: float
) -> tuple[Solved, dict[str, Any]]:
    """With the objective times `factor`. Also returns the model's size."""
    backend = find_backend(options)
    enlarged = (
        problem if factor == 1 else cp.Problem(factor * problem.objective, problem.constraints)
    )
    solved = backend.solve(enlarged, gap)
    variables = problem.variables()
    linear = [row for row in problem.constraints if not isinstance(row, cp.SOC)]
    return solved, {
        "variables": int(sum(x.size for x in variables)),
        "binaries": int(sum(x.size for x in variables if x.attributes["boolean"])),
        "constraints": int(sum(row.size for row in linear)),
        "cones": backend.cones,
    }
