"""A user's own Pyomo model: what it may hold, its size, its linear relaxation and its solution."""

import math
from typing import Any

import pyomo.environ as pyo
from pyomo.core.base.block import BlockData

from wflopt.formulations.pyomo.contents import (
    LinearRow,
    active,
    relaxed,
    used_variables,
    why_not_passed_on,
)
from wflopt.solvers.base.options import Options
from wflopt.solvers.mip.endings import Ending, Solved
from wflopt.solvers.mip.pyomo_backends import find_backend

_NOT_LINEAR = "is not linear, as HiGHS needs. Use tangents, a cvxpy.Problem, or another solver"


def require_usable(model: Any, options: Options) -> None:
    if not (isinstance(model, BlockData) and model.is_constructed()):
        raise ValueError("a Pyomo Model must be a ConcreteModel, not an abstract or a kernel one")
    backend = find_backend(options)
    if reason := why_not_passed_on(model, takes_sos=backend.takes_sos):
        raise ValueError(reason)
    objectives = active(model, pyo.Objective)
    if len(objectives) != 1:
        names = ", ".join(objective.name for objective in objectives) or "none"
        raise ValueError(f"a Model needs one active objective, the instance's, but has {names}")
    (objective,) = objectives
    if not objective.is_minimizing():
        raise ValueError(f"{objective.name} maximises, but a Model must minimise the objective")
    if backend.only_linear and pyo.polynomial_degree(objective.expr) not in (0, 1):
        raise ValueError(f"{objective.name} {_NOT_LINEAR}")
    for row in active(model, pyo.Constraint):
        linear = LinearRow.of(row)
        if linear is None and backend.only_linear:
            raise ValueError(f"{row.name} {_NOT_LINEAR}")
        if linear is not None and (reason := linear.why_out_of_range()):
            raise ValueError(reason)


def solve(model: Any, options: Options, factor: float, gap: float) -> tuple[Solved, dict[str, Any]]:
    """With the objective times `factor`. Also returns the model's size."""
    (objective,) = active(model, pyo.Objective)
    variables, cost = used_variables(model), objective.expr
    objective.expr = factor * cost
    try:
        root_bound = _relaxed_optimum(model, variables, options)
        solved = find_backend(options).solve(model, rel_gap=0, abs_gap=gap)
    finally:
        objective.expr = cost
    return solved._replace(bound=max(root_bound, solved.bound), root_bound=root_bound), {
        "variables": len(variables),
        "binaries": sum(variable.is_binary() for variable in variables),
        "constraints": len(active(model, pyo.Constraint)),
        "cones": 0,
    }


def _relaxed_optimum(model: Any, variables: list[Any], options: Options) -> float:
    """The root bound: the optimum with fractions for integers, and without SOS constraints."""
    sets = active(model, pyo.SOSConstraint)
    for one in sets:
        one.deactivate()
    try:
        with relaxed(variables):
            solved = find_backend(options).solve(model)
    finally:
        for one in sets:
            one.activate()
    return solved.bound if solved.ending in (Ending.SOLVED, Ending.STOPPED) else -math.inf
