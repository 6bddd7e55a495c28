"""A Pyomo model's cones as quadratic rows, for a file that needs no tangents."""

import math
from typing import Any

import pyomo.environ as pyo

from wflopt.formulations.pyomo.model import PyomoModel

_SIDES = ("x", "y", "z")
_LEAST_UNIT = 1e-6
"""A smaller y is within the tolerance of the linear rows that give it."""


def state_cones(built: PyomoModel) -> None:
    """Add the row z^2 <= x y for each cone, over three variables of its own.

    That is the rotated cone which solvers know to be convex. With sums or constants for x, y and z,
    they would see a product of variables, and might refuse it or branch on it.
    """
    model, cones = built.model, _in_good_units(built)
    model.cone_side = pyo.Var(list(cones), _SIDES, domain=pyo.NonNegativeReals)

    @model.Constraint(list(cones), _SIDES)
    def cone_side_is(m: Any, name: str, side: str) -> Any:
        return m.cone_side[name, side] == cones[name][side]

    @model.Constraint(list(cones))
    def cone(m: Any, name: str) -> Any:
        x, y, z = (m.cone_side[name, side] for side in _SIDES)
        return z * z - x * y <= 0


def _in_good_units(built: PyomoModel) -> dict[str, dict[str, Any]]:
    """A solver lets x y fall short by its tolerance, and so x by that over y. So where y is small
    in the reference schedule, it gets a unit in which it is 1."""
    built.assign_schedule(built.data.reference.schedule)
    cones = {}
    for cone in built.cones:
        _, y, _ = cone.values()
        unit = min(max(y, _LEAST_UNIT), 1) if y else 1
        cones[cone.name] = {"x": cone.x, "y": cone.y / unit, "z": cone.z / math.sqrt(unit)}
    return cones
