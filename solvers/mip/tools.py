"""Reaching Pyomo or CVXPY. Each is slow to import, so only the one in use is."""

from typing import Any

from wflopt.formulations.catalogue import Tool
from wflopt.solvers.base.options import Options
from wflopt.solvers.mip.solver import Solver


def find_solver(tool: Tool, options: Options) -> Solver:
    """The solver that the options name, for one model. Raises InputError if it cannot be used."""
    if tool is Tool.PYOMO:
        from wflopt.solvers.mip.pyomo_solvers import find_pyomo_solver

        return find_pyomo_solver(options)
    from wflopt.solvers.mip.cvxpy_solvers import find_cvxpy_solver

    return find_cvxpy_solver(options)


def tool_of(model: Any) -> Tool:
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if "pyomo" in packages and hasattr(model, "component_data_objects"):
        return Tool.PYOMO
    if "cvxpy" in packages and hasattr(model, "get_problem_data"):
        return Tool.CVXPY
    raise TypeError(f"a Model holds a Pyomo model or a cvxpy.Problem, not {type(model).__name__}")
