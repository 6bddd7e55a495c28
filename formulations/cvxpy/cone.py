"""The one kind of non-linear row, and the scaling that a solver needs for it."""

import math
from typing import Any

import cvxpy as cp

from wflopt.formulations.data.scaling import REFERENCE_COST


def cone(x: Any, y: Any, z: Any, *, is_cost: bool = True, usual_y: float = 1.0) -> Any:
    """x y >= z^2 with x, y >= 0, entry by entry, as the cone |(2z, x - y)| <= x + y.

    Solvers square this and hold it to an absolute tolerance, so x and y are first divided by
    their usual sizes. The entries of x share a total of 100 if they are costs, and otherwise 1.
    """
    usual_x = (REFERENCE_COST if is_cost else 1.0) / x.size
    x, y, z = x / usual_x, y / usual_y, z / math.sqrt(usual_x * usual_y)
    total, difference, double = (cp.vec(part, order="C") for part in (x + y, x - y, 2 * z))
    return cp.SOC(total, cp.vstack([double, difference]), axis=0)


def precise_times(count: int, name: str) -> Any:
    """So many small times. The solver sees hundredths, so they are as precise as costs."""
    return cp.Variable(count, nonneg=True, name=name) / REFERENCE_COST


def precisely_at_most(time: Any, limit: Any) -> Any:
    """The row time <= limit, held as precisely as a row on costs."""
    return REFERENCE_COST * time <= REFERENCE_COST * limit
