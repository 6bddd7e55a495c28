"""Solving a CVXPY model of mixed-integer cones."""

import math
from collections.abc import Callable
from typing import Any

import cvxpy as cp

from wflopt.core import InputError, Schedule
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.data.encoding import Values
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.mip.cvxpy_backends import find_backend
from wflopt.solvers.mip.proof import Attempt


class CvxpyDriver:
    def __init__(self, built: CvxpyModel, options: Options) -> None:
        self.built, self.data = built, built.data
        self.backend = find_backend(options)
        self.exclusions: list[Any] = []
        self.hear: Callable[[Values], object] = lambda values: None
        self.check_solution: Callable[[], None] = lambda: None
        """It may raise an error about the solution that the variables hold."""
        problem = built.problem
        self.binaries = [x for x in problem.variables() if x.attributes["boolean"]]
        cones = [row for row in problem.constraints if isinstance(row, cp.SOC)]
        linear = [row for row in problem.constraints if not isinstance(row, cp.SOC)]
        self.stats: dict[str, Any] = {
            "solver": self.backend.name,
            "variables": int(sum(x.size for x in problem.variables())),
            "binaries": int(sum(x.size for x in self.binaries)),
            "constraints": int(sum(row.size for row in linear)),
            "cones": int(sum(row.num_cones() for row in cones)),
        }

    @staticmethod
    def seconds_per_coefficient(options: Options) -> float:
        return find_backend(options).seconds_per_coefficient

    def on_solution(self, hear: Callable[[Values], object]) -> None:
        self.hear = hear

    def relax(self, options: Options) -> float:
        return -math.inf  # The solver takes the cones as they are.

    def solve(self, options: Options, best: Incumbent, gap: float) -> Attempt:
        problem = self.built.problem
        problem = cp.Problem(problem.objective, problem.constraints + self.exclusions)
        # Only a cheaper schedule is of interest, so the incumbent's cost prunes from the start.
        cutoff = best.value / self.data.cost_unit - gap
        try:
            solved = self.backend.solve(
                problem, gap, cutoff, lambda: self.hear(self.built.values())
            )
        except cp.SolverError as refusal:
            raise InputError(str(refusal)) from None
        self.stats.setdefault("root_bound", solved.root_bound)
        if not solved.has_solution:
            return solved.as_attempt(None)
        self.check_solution()
        return solved.as_attempt(self.built.values())

    def tighten(self, schedule: Schedule | None) -> bool:
        return False

    def exclude(self, values: Values) -> bool:
        changes = [cp.sum(cp.multiply(1 - 2 * (x.value > 0.5), x)) for x in self.binaries]
        ones = sum(int((x.value > 0.5).sum()) for x in self.binaries)
        if changes:
            self.exclusions.append(sum(changes) + ones >= 1)
        return bool(changes)
