"""The one kind of non-linear row, and the scaling that a linear solver needs for it."""

import math
from typing import Any, NamedTuple

import pyomo.environ as pyo

from wflopt.formulations.data.scaling import REFERENCE_COST

SHORTFALL = 5e-4
"""The share of a schedule's loss that a file's tangents may miss: half of the 0.1% it promises."""


class Cone:
    """The row x y >= z^2 with x, y, z >= 0, where each is linear in the variables.

    A solver holds the tangents to an absolute tolerance, which suits an x that is a cost. Any
    other x is about 1 where costs are about 100, so then the row is multiplied to match.
    """

    def __init__(
        self, family: str, x: Any, y: Any, z: Any, device: int | None = None, is_cost: bool = True
    ) -> None:
        self.family = family
        self.name = family if device is None else f"{family}_{device}"
        if not is_cost:
            x, z = REFERENCE_COST * x, math.sqrt(REFERENCE_COST) * z
        self.x, self.y, self.z = x, y, z

    def values(self) -> list[float]:
        """x, y and z as the variables now stand."""
        parts = (self.x, self.y, self.z)
        return [max(0.0, pyo.value(part, exception=False) or 0.0) for part in parts]

    def tangent(self, slope: float) -> Any:
        """A linear row that the whole cone satisfies, and that is tight where z / y = slope."""
        return self.x >= 2 * slope * self.z - slope**2 * self.y


class Span(NamedTuple):
    """The slopes z / y that a cone can have, and how closely a file's tangents must follow it."""

    least: float
    most: float
    shortfall: float = SHORTFALL


def precise_times(model: Any, name: str) -> dict[int, Any]:
    """A small time for each device. The solver sees hundredths, so it is as precise as a cost."""
    hundredths = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    model.add_component(name, hundredths)
    return {i: hundredths[i] / REFERENCE_COST for i in model.DEVICES}


def precisely_at_most(time: Any, limit: Any) -> Any:
    """The row time <= limit, held as precisely as a row on costs."""
    return pyo.Constraint(expr=REFERENCE_COST * time <= REFERENCE_COST * limit)
