"""A user's own Pyomo model: its size, its linear relaxation and its solution."""

import math
from typing import Any

import pyomo.environ as pyo
from pyomo.contrib.solver.common.results import TerminationCondition

from wflopt.solvers.mip.pyomo_backends import find_backend
from wflopt.solvers.mip.user_model import Solved
from wflopt.solvers.options import Options


def measure(model: Any) -> dict[str, Any]:
    variables = list(model.component_data_objects(pyo.Var, active=True))
    return {
        "variables": len(variables),
        "binaries": sum(variable.is_binary() for variable in variables),
        "constraints": len(list(model.component_data_objects(pyo.Constraint, active=True))),
    }


def solve(model: Any, options: Options, gap: float) -> Solved:
    _require_usable(model, options)
    root_bound = _relaxed_optimum(model, options)
    backend = find_backend(options)
    results = backend.solve(model, rel_gap=0, abs_gap=gap)
    has_solution = results.incumbent_objective is not None
    if has_solution:
        results.solution_loader.load_vars()
    stopped = results.termination_condition == TerminationCondition.maxTimeLimit
    bound = max(root_bound, _bound(results))
    return Solved(has_solution, bound, root_bound, backend.nodes(results), stopped)


def _require_usable(model: Any, options: Options) -> None:
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1 or not objectives[0].is_minimizing():
        raise ValueError("a Model needs one objective, the instance's, and must minimise it")
    if (options.solver or "highs").lower() == "highs":
        rows = model.component_data_objects(pyo.Constraint, active=True)
        parts = [(objectives[0].name, objectives[0].expr), *((row.name, row.body) for row in rows)]
        for name, expression in parts:
            if pyo.polynomial_degree(expression) not in (0, 1):
                raise ValueError(
                    f"{name} is not linear, as HiGHS needs. Use tangents, a cvxpy.Problem, "
                    "or another solver"
                )


def _relaxed_optimum(model: Any, options: Options) -> float:
    """The root bound: the optimum when integer variables may take fractions."""
    variables = model.component_data_objects(pyo.Var, active=True)
    integers = [(x, x.domain, x.bounds) for x in variables if x.is_integer()]
    for variable, _, bounds in integers:
        variable.domain, variable.bounds = pyo.Reals, bounds
    try:
        return _bound(find_backend(options).solve(model))
    finally:
        for variable, domain, _ in integers:
            variable.domain = domain


def _bound(results: Any) -> float:
    sound = (TerminationCondition.convergenceCriteriaSatisfied, TerminationCondition.maxTimeLimit)
    if results.termination_condition in sound and results.objective_bound is not None:
        return float(results.objective_bound)
    return -math.inf
