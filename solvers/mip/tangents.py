"""Meeting a Pyomo model's cones with a linear solver, by adding tangents where they matter."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import numpy as np

from wflopt.core import Schedule
from wflopt.formulations.catalogue import MOST_FOR_PAIRS
from wflopt.solvers.base.options import Options

_FIRST_SLOPES = (1.0, 0.9, 1.1, 0.7, 1.4, 0.4, 2.5)
_FINE_SLOPES = tuple(np.geomspace(0.92, 1.08, 160))
"""A small model with one cone can afford tangents so close that it seldom needs a second solve."""
_VIOLATION = 1e-7
"""A tangent that cuts off less than this is within the solver's tolerance."""
_SAME_SLOPE = 1e-5
"""Tangents whose slopes differ by less than this share differ by 1e-10 of the cost."""
# HiGHS drops coefficients below 1e-9 and refuses rows above 1e15; a tangent has slope squared.
_LEAST_SLOPE, _MOST_SLOPE = 1e-4, 1e4


class Tangents:
    """Each method returns whether it added any. A CVXPY model needs none."""

    def __init__(self, built: Any, options: Options) -> None:
        self.built, self.options = built, options
        self.slopes: dict[str, list[float]] = defaultdict(list)

    def __len__(self) -> int:
        return sum(map(len, self.slopes.values()))

    def add_around(self, schedule: Schedule) -> bool:
        is_small = len(self.built.cones) == 1 and self.built.data.size <= MOST_FOR_PAIRS
        more = _FINE_SLOPES if is_small else ()
        return self.add_at(schedule, _FIRST_SLOPES + more)

    def add_at(self, schedule: Schedule, factors: tuple[float, ...] = (1.0,)) -> bool:
        if self.built.cones:
            self.built.assign_schedule(schedule)
        added = False
        for cone in self._cones_while_time_lasts():
            _, y, z = cone.values()
            if y > 0 and z > 0:
                for factor in factors:
                    added |= self._add(cone, factor * z / y)
        return added

    def add_violated(self) -> bool:
        """At the solution that the variables hold."""
        added = False
        for cone in self._cones_while_time_lasts():
            x, y, z = cone.values()
            if z * z <= x * y:
                continue
            # z / y is the deepest cut, but has no limit as y nears 0. `nearest` always cuts.
            nearest = (math.hypot(x - y, 2 * z) + x - y) / (2 * z)
            slope = min(z / y if y else math.inf, max(10 * nearest, _LEAST_SLOPE))
            if 2 * slope * z - slope**2 * y - x > _VIOLATION:
                added |= self._add(cone, slope)
        return added

    def _cones_while_time_lasts(self) -> Iterator[Any]:
        return takewhile(lambda _: not self.options.out_of_time, self.built.cones)

    def _add(self, cone: Any, slope: float) -> bool:
        slope, present = min(slope, _MOST_SLOPE), self.slopes[cone.name]
        is_present = any(abs(slope - other) < _SAME_SLOPE * slope for other in present)
        if slope < _LEAST_SLOPE or is_present:
            return False
        present.append(slope)
        self.built.add_tangent(cone, slope)
        return True
