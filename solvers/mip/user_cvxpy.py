"""A user's own `cvxpy.Problem`: its size and its solution."""

from typing import Any

import cvxpy as cp
import numpy as np

from wflopt.solvers.mip.cvxpy_backends import find_backend
from wflopt.solvers.mip.user_model import Solved
from wflopt.solvers.options import Options


def measure(problem: Any) -> dict[str, Any]:
    variables = problem.variables()
    linear = [row for row in problem.constraints if not isinstance(row, cp.SOC)]
    return {
        "variables": int(sum(x.size for x in variables)),
        "binaries": int(sum(x.size for x in variables if x.attributes["boolean"])),
        "constraints": int(sum(row.size for row in linear)),
    }


def solve(problem: Any, options: Options, gap: float) -> Solved:
    if not isinstance(problem.objective, cp.Minimize):
        raise ValueError("a Model must minimise the instance's objective")
    if not problem.is_dcp():
        raise ValueError("the Model is not convex by CVXPY's rules, apart from its integers")
    backend = find_backend(options)
    # The steps of Problem.solve, one by one: it raises when time runs out with no solution,
    # and hides the constant that the solver's bound leaves out.
    with np.errstate(divide="ignore"):  # CVXPY bounds 1 / x over a range that starts at 0.
        matrices, chain, inverse = problem.get_problem_data(backend.solver)
    options.check_limits(0)
    with backend.surroundings():
        raw = chain.solve_via_data(problem, matrices, solver_opts=backend.settings(gap))
    report, solution = backend.report(raw), chain.invert(raw, inverse)
    has_solution = solution.status in cp.settings.SOLUTION_PRESENT and bool(solution.primal_vars)
    if has_solution:
        problem.unpack(solution)
    constant = float(inverse[-1][cp.settings.OFFSET])
    return Solved(
        has_solution,
        report.bound + constant,
        report.root_bound + constant,
        report.nodes,
        report.stopped,
        cones=len(matrices[cp.settings.DIMS].soc),
    )
