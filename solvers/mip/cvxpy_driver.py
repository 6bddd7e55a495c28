"""Solving a CVXPY model: mixed-integer cones with SCIP, and a fixed order with Clarabel."""

import math
import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import cvxpy as cp
from numpy.random import Generator

from wflopt.core import InputError, Instance, Rows, Schedule
from wflopt.core.checker import check
from wflopt.formulations.cvxpy.convex import fixed_order
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.encoding import Values
from wflopt.formulations.scaling import Known, scale
from wflopt.solvers.answers import Outcome
from wflopt.solvers.enumeration import Orders
from wflopt.solvers.incumbent import Incumbent
from wflopt.solvers.mip.cvxpy_backends import find_backend
from wflopt.solvers.mip.outer_approximation import Attempt, run_formulation
from wflopt.solvers.mip.turns import own_turn
from wflopt.solvers.options import LimitReachedError, Options
from wflopt.solvers.paper import papers_order
from wflopt.solvers.restricted.whole_orders import search_then_round


def run(instance: Instance, rng: Generator, options: Options, variant: str) -> Outcome:
    return search_then_round(partial(search, variant=variant), instance, options)


def search(instance: Instance, options: Options, variant: str) -> Outcome:
    pace = find_backend(options).seconds_per_coefficient
    return run_formulation(instance, options, "cvxpy", variant, CvxpyDriver, pace)


def run_convex(instance: Instance, rng: Generator, options: Options) -> Outcome:
    """Everyone, in the order of `closed-form`, with batches from the convex model."""

    def in_that_order(instance: Instance, options: Options) -> Outcome:
        return Outcome(convex_schedule(instance, papers_order(instance), options))

    return search_then_round(in_that_order, instance, options)


def convex_schedule(
    instance: Instance, order: Rows, options: Options | None = None, **fixed: float
) -> Schedule:
    """The best schedule for this order, by Clarabel. Its objective is good to about 1e-7,
    its batches to about 1e-4. `fixed` may give `total_batch` and `first_batch`."""
    instance = replace(instance, integer=False)
    # The guide only sets the units. It comes from bisection, as the theorems are under test.
    first_start = max(0.0, float(Orders(instance, order[None]).first_starts()[0]))
    guide = Schedule.back_to_back(instance.fleet, order, first_start)
    cost = check(instance, guide)
    known = Known(guide, cost.controllable, cost.round_time)
    convex = fixed_order(scale(instance, known, dominance=False, cutoff=False), **fixed)
    with own_turn(options), warnings.catch_warnings():  # Those filters are the whole process's.
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        convex.problem.solve(solver=cp.CLARABEL, max_threads=1)
    if convex.batch.value is None:
        raise RuntimeError(f"Clarabel found no solution: {convex.problem.status}")
    return convex.schedule()


class CvxpyDriver:
    def __init__(self, built: CvxpyModel, options: Options) -> None:
        self.built, self.data = built, built.data
        self.backend = find_backend(options)
        self.exclusions: list[Any] = []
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

    def relax(self, options: Options) -> float:
        return -math.inf  # The solver takes the cones as they are.

    def solve(self, options: Options, best: Incumbent, gap: float) -> Attempt:
        problem = self.built.problem
        problem = cp.Problem(problem.objective, problem.constraints + self.exclusions)
        # The steps of Problem.solve, one by one: it raises when time runs out with no solution,
        # and hides the constant that the solver's bound leaves out.
        try:
            matrices, chain, inverse = problem.get_problem_data(self.backend.solver)
        except cp.SolverError:
            raise InputError(
                f"the CVXPY solver {self.backend.name} cannot take cones with integer variables"
            ) from None
        if options.out_of_time:
            return Attempt(None, -math.inf, stopped=True)
        constant = float(matrices[cp.settings.PARAM_PROB].apply_parameters()[1])
        # Only a cheaper schedule is of interest, so the incumbent's cost prunes from the start.
        self.backend.cutoff = best.value / self.data.cost_unit - constant - gap
        try:
            with self.backend.surroundings():
                raw = chain.solve_via_data(
                    problem, matrices, solver_opts=self.backend.settings(gap)
                )
        except LimitReachedError:
            return Attempt(None, -math.inf, stopped=True)
        report = self.backend.report(raw)
        solution = chain.invert(raw, inverse)
        values = None
        if solution.status in cp.settings.SOLUTION_PRESENT and solution.primal_vars:
            problem.unpack(solution)
            values = self.built.values()
        self.stats.setdefault("root_bound", report.root_bound + constant)
        return Attempt(values, report.bound + constant, report.stopped, report.nodes)

    def tighten(self, schedule: Schedule | None) -> bool:
        return False

    def exclude(self, values: Values) -> bool:
        changes = [cp.sum(cp.multiply(1 - 2 * (x.value > 0.5), x)) for x in self.binaries]
        ones = sum(int((x.value > 0.5).sum()) for x in self.binaries)
        if changes:
            self.exclusions.append(sum(changes) + ones >= 1)
        return bool(changes)
