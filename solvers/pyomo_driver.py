"""Solving a Pyomo model with a linear solver, by adding tangents to its cones."""

import math
from typing import Any

import highspy
import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory
from pyomo.contrib.solver.common.results import TerminationCondition

from ..core import InputError, Instance, Schedule
from ..core.errors import unknown_name
from ..formulations.encoding import Values
from ..formulations.pyomo_model import Cone, PyomoModel
from .incumbent import Incumbent
from .interrupts import holding_interrupts
from .method import Options, Outcome
from .proof import Attempt, run_formulation

SOLVER_OPTIONS: dict[str, dict[str, Any]] = {
    "highs": {"mip_feasibility_tolerance": 1e-8, "primal_feasibility_tolerance": 1e-8},
    "gurobi_persistent": {"FeasibilityTol": 1e-8, "IntFeasTol": 1e-8},
}
_ALIASES = {
    "gurobi": "gurobi_persistent",
    "scip": "scip_persistent",
    "xpress": "xpress_persistent",
}
_INFEASIBLE = (TerminationCondition.provenInfeasible, TerminationCondition.infeasibleOrUnbounded)
_SEED_SLOPES = (1.0, 0.9, 1.1, 0.7, 1.4, 0.4, 2.5)
_ROOT_ROUNDS = 25
_VIOLATION = 1e-7
# HiGHS drops coefficients below 1e-9 and refuses rows above 1e15; a tangent has slope squared.
_LEAST_SLOPE, _MOST_SLOPE = 1e-4, 1e4


def run(instance: Instance, options: Options, variant: str) -> Outcome:
    return run_formulation(instance, options, "pyomo", variant, PyomoDriver)


class PyomoDriver:
    def __init__(self, built: PyomoModel, options: Options) -> None:
        self.built, self.model, self.data = built, built.model, built.data
        name = (options.solver or "highs").lower()
        self.name = _ALIASES.get(name, name)
        if self.name not in SolverFactory:
            raise unknown_name("Pyomo solver", name, sorted([*SolverFactory, *_ALIASES]))
        self.solver = SolverFactory(self.name)
        if not self.solver.available():
            raise InputError(f"the Pyomo solver {name!r} is not installed, or has no licence")
        if "rel_gap" not in self.solver.config:
            raise InputError(f"the Pyomo solver {name!r} gives no bound for integer models")
        if "auto_updates" in self.solver.config:
            # Rows are only ever added here, so Pyomo need not compare the old ones each time.
            updates = self.solver.config.auto_updates
            updates.update_constraints = updates.update_named_expressions = False
        self.highs_seconds = 0.0

        if self.model.component("tangent") is None:
            self.model.tangent = pyo.Constraint(pyo.Any)
        self.slopes: dict[str, list[float]] = {cone.name: [] for cone in built.cones}
        variables = list(self.model.component_data_objects(pyo.Var))
        self.binaries = [variable for variable in variables if variable.is_binary()]
        self.stats: dict[str, Any] = {
            "solver": self.name,
            "variables": len(variables),
            "binaries": len(self.binaries),
            "constraints": self.model.nconstraints() - len(self.model.tangent),
            "cones": len(built.cones),
        }

    def relax(self, options: Options) -> float:
        """Seed tangents around the known schedule, then where the linear relaxation needs them."""
        self._add_tangents_at(self.data.known.schedule, _SEED_SLOPES)
        bound = -math.inf
        for variable in self.binaries:
            variable.domain = pyo.UnitInterval
        try:
            for _ in range(_ROOT_ROUNDS):
                if options.out_of_time:
                    break
                attempt = self._call(options)
                if attempt.stopped or attempt.values is None:
                    break
                gain, bound = attempt.bound - bound, attempt.bound
                if not self._add_violated_tangents() or gain < 1e-5:
                    break
        finally:
            for variable in self.binaries:
                variable.domain = pyo.Binary
        self.stats["root_bound"] = bound
        return bound

    def solve(self, options: Options, best: Incumbent, gap: float) -> Attempt:
        settings: dict[str, Any] = {"rel_gap": 0, "abs_gap": gap}
        if best.schedule is not None and "warmstart_discrete_vars" in self.solver.config:
            self.built.assign_schedule(best.schedule)
            settings["warmstart_discrete_vars"] = True
        return self._call(options, **settings)

    def tighten(self, schedule: Schedule | None) -> bool:
        added = self._add_violated_tangents()
        return (schedule is not None and self._add_tangents_at(schedule, (1.0,))) or added

    def exclude(self, values: Values) -> bool:
        if not self.binaries:
            return False
        if self.model.component("excluded") is None:
            self.model.excluded = pyo.ConstraintList()
        self.built.assign(values)
        self.model.excluded.add(sum(1 - x if x.value > 0.5 else x for x in self.binaries) >= 1)
        return True

    def _call(self, options: Options, **settings: Any) -> Attempt:
        seconds = max(options.seconds_left, 1e-3)
        if not (settings and self.binaries):
            seconds += self.highs_seconds  # HiGHS counts earlier runs against an LP, not a MIP.
        # HiGHS keeps one thread pool for the process, and fails if asked for another size.
        highspy.Highs.resetGlobalScheduler(True)
        with holding_interrupts(also_at_once=True):
            results = self.solver.solve(
                self.model,
                threads=1,
                time_limit=None if math.isinf(seconds) else seconds,
                load_solutions=False,
                raise_exception_on_nonoptimal_result=False,
                solver_options=SOLVER_OPTIONS.get(self.name, {}),
                **settings,
            )
        highspy.Highs.resetGlobalScheduler(True)
        self.highs_seconds = getattr(results.timing_info, "highs_time", 0.0)
        ending = results.termination_condition
        if ending in _INFEASIBLE:
            return Attempt(None, math.inf, stopped=False)
        stopped = ending == TerminationCondition.maxTimeLimit
        values = None
        if results.incumbent_objective is not None:
            results.solution_loader.load_vars()
            values = self.built.values()
        finished = ending == TerminationCondition.convergenceCriteriaSatisfied
        bound = results.objective_bound if finished or stopped else None
        nodes = max(0, getattr(results.extra_info, "mip_node_count", 0))
        return Attempt(values, -math.inf if bound is None else bound, stopped, nodes)

    def _add_tangents_at(self, schedule: Schedule, factors: tuple[float, ...]) -> bool:
        self.built.assign_schedule(schedule)
        added = False
        for cone in self.built.cones:
            y, z = pyo.value(cone.y), pyo.value(cone.z)
            if y > 0 and z > 0:
                for factor in factors:
                    added |= self._add_tangent(cone, factor * z / y)
        return added

    def _add_violated_tangents(self) -> bool:
        added = False
        for cone in self.built.cones:
            x, y, z = (max(0.0, pyo.value(part, exception=False) or 0.0) for part in cone.parts)
            if z * z <= x * y:
                continue
            # z / y is the deepest cut, but has no limit as y nears 0. `nearest` always cuts.
            nearest = (math.hypot(x - y, 2 * z) + x - y) / (2 * z)
            slope = min(z / y if y else math.inf, max(10 * nearest, _LEAST_SLOPE))
            if 2 * slope * z - slope**2 * y - x > _VIOLATION:
                added |= self._add_tangent(cone, slope)
        return added

    def _add_tangent(self, cone: Cone, slope: float) -> bool:
        slope, known = min(slope, _MOST_SLOPE), self.slopes[cone.name]
        if slope < _LEAST_SLOPE or any(abs(slope - other) < 1e-5 * slope for other in known):
            return False
        known.append(slope)
        self.model.tangent[cone.name, len(self.model.tangent)] = cone.tangent(slope)
        self.stats["tangents"] = len(self.model.tangent)
        return True
