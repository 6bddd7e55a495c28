"""Solving a Pyomo model with a linear solver, by adding tangents to its cones."""

import math
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

import pyomo.environ as pyo
from pyomo.common.modeling import unique_component_name

from wflopt.core import Schedule
from wflopt.formulations.data.encoding import Values
from wflopt.formulations.data.scaling import keeps_order_rules
from wflopt.formulations.pyomo.cone import Cone
from wflopt.formulations.pyomo.contents import relaxed
from wflopt.formulations.pyomo.model import PyomoModel
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.mip.proof import Attempt
from wflopt.solvers.mip.pyomo_backends import find_backend

_SEED_SLOPES = (1.0, 0.9, 1.1, 0.7, 1.4, 0.4, 2.5)
_ROOT_ROUNDS = 25
_LEAST_ROOT_GAIN = 1e-5
"""A round of tangents that raises the bound by less is the last before the integer solve."""
_VIOLATION = 1e-7
"""A tangent that cuts off less than this is within the solver's tolerance."""
_SAME_SLOPE = 1e-5
"""Tangents whose slopes differ by less than this share differ by 1e-10 of the cost."""
# HiGHS drops coefficients below 1e-9 and refuses rows above 1e15; a tangent has slope squared.
_LEAST_SLOPE, _MOST_SLOPE = 1e-4, 1e4


class PyomoDriver:
    def __init__(self, built: PyomoModel, options: Options) -> None:
        self.built, self.model, self.data = built, built.model, built.data
        self.options, self.backend = options, find_backend(options)
        instance = self.data.instance
        if instance.constraints and instance.pooled and keeps_order_rules(instance):
            # In choosing a set under constraints they take half of the time, and add little.
            self.backend.sub_searches = False
        if built.tangents is None:
            built.tangents = pyo.Constraint(pyo.Any)
            self.model.add_component(unique_component_name(self.model, "tangent"), built.tangents)
        self.check_solution: Callable[[], None] = lambda: None
        """It may raise an error about the solution that the variables hold."""
        self.slopes: dict[str, list[float]] = {cone.name: [] for cone in built.cones}
        self.variables = list(self.model.component_data_objects(pyo.Var))
        self.binaries = [variable for variable in self.variables if variable.is_binary()]
        self.stats: dict[str, Any] = {
            "solver": self.backend.name,
            "variables": len(self.variables),
            "binaries": len(self.binaries),
            "constraints": self.model.nconstraints() - len(built.tangents),
            "cones": len(built.cones),
        }

    @staticmethod
    def seconds_per_coefficient(options: Options) -> float:
        return find_backend(options).seconds_per_coefficient

    def on_solution(self, hear: Callable[[Values], object]) -> None:
        self.backend.on_solution(lambda value_of: hear(self.built.values(value_of)))

    def relax(self, options: Options) -> float:
        """Seed tangents around the reference schedule, then where the relaxation needs them."""
        self._add_tangents_at(self.data.reference.schedule, _SEED_SLOPES)
        bound = -math.inf
        with relaxed(self.variables):
            for _ in range(_ROOT_ROUNDS):
                if options.out_of_time:
                    break
                attempt = self._call()
                if attempt.stopped or attempt.failure or attempt.values is None:
                    break
                gain, bound = attempt.bound - bound, attempt.bound
                if not self._add_violated_tangents() or gain < _LEAST_ROOT_GAIN:
                    break
        self.stats["root_bound"] = bound
        return bound

    def solve(self, options: Options, best: Incumbent, gap: float) -> Attempt:
        settings: dict[str, Any] = {"rel_gap": 0, "abs_gap": gap}
        if best.schedule is not None and self.binaries and self.backend.takes_warm_start:
            self.built.assign_schedule(best.schedule)
            settings["warmstart_discrete_vars"] = True
        attempt = self._call(**settings)
        if attempt.values is not None:
            self.check_solution()
        return attempt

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

    def _call(self, **settings: Any) -> Attempt:
        solved = self.backend.solve(self.model, **settings)
        return solved.as_attempt(self.built.values() if solved.has_solution else None)

    def _cones_while_time_lasts(self) -> Iterator[Cone]:
        return takewhile(lambda _: not self.options.out_of_time, self.built.cones)

    def _add_tangents_at(self, schedule: Schedule, factors: tuple[float, ...]) -> bool:
        self.built.assign_schedule(schedule)
        added = False
        for cone in self._cones_while_time_lasts():
            y, z = pyo.value(cone.y), pyo.value(cone.z)
            if y > 0 and z > 0:
                for factor in factors:
                    added |= self._add_tangent(cone, factor * z / y)
        return added

    def _add_violated_tangents(self) -> bool:
        added = False
        for cone in self._cones_while_time_lasts():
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
        slope, present = min(slope, _MOST_SLOPE), self.slopes[cone.name]
        if slope < _LEAST_SLOPE or any(
            abs(slope - other) < _SAME_SLOPE * slope for other in present
        ):
            return False
        present.append(slope)
        tangents = self.built.tangents
        tangents[cone.name, len(tangents)] = cone.tangent(slope)
        self.stats["tangents"] = len(tangents)
        return True
