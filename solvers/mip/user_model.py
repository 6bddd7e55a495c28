"""Solving a user's own Pyomo or CVXPY model."""

from wflopt.core import Instance
from wflopt.solvers.answers import Model, Outcome
from wflopt.solvers.options import Options


def solve_users_model(given: Model, instance: Instance, options: Options) -> Outcome:
    raise NotImplementedError
