"""A run's two bounds over time: its best schedule from above, and what it has proved from below."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from wflopt.core import Floats
from wflopt.core.tolerances import PROOF_TOLERANCE

MOST_TRACE_POINTS = 100
"""Enough to draw, and about four times the size of the rest of a stored run."""
Trace = list[list[float]]


class RisingBound:
    """Keeps `[seconds, bound]` for each rise, and of very many, those that matter most."""

    def __init__(self) -> None:
        self.points: Trace = []

    def hear(self, seconds: float, bound: float) -> None:
        points = self.points
        if not math.isfinite(bound) or (points and bound <= points[-1][1]):
            return
        points.append([seconds, float(bound)])
        if len(points) >= MOST_TRACE_POINTS:  # There must be room for the final bound.
            del points[min(range(1, len(points) - 1), key=self._area_gained)]

    def _area_gained(self, place: int) -> float:
        before, point, after = self.points[place - 1 : place + 2]
        return (point[1] - before[1]) * (after[0] - point[0])

    def up_to(self, final: float, seconds: float) -> Trace:
        """It ends at the bound that the run stands by. A higher one has been withdrawn."""
        points = [point for point in self.points if point[1] <= final]
        return points if points and points[-1][1] == final else [*points, [seconds, final]]


@dataclass(frozen=True)
class Course:
    """Both traces, less the part of the objective that no schedule changes."""

    costs: Floats
    bounds: Floats

    @classmethod
    def of(cls, trace: Trace, bound_trace: Trace, fixed_cost: float) -> Self:
        costs, bounds = (np.reshape(one, (-1, 2)) for one in (trace, bound_trace))
        return cls(costs - [0, fixed_cost], bounds - [0, fixed_cost])

    @property
    def moments(self) -> Floats:
        """When either changed."""
        return np.union1d(self.costs[:, 0], self.bounds[:, 0])

    def at(self, times: Floats) -> tuple[Floats, Floats]:
        """The cost and the bound in hand at these times, or NaN before the first."""
        cost, bound = (
            np.append(np.nan, trace[:, 1])[trace[:, 0].searchsorted(times, side="right")]
            for trace in (self.costs, self.bounds)
        )
        return cost, bound

    def integral(self, time_limit: float) -> float:
        """The primal-dual integral, in seconds. A run that ends early keeps its last gap."""
        times = np.union1d([0, time_limit], self.moments.clip(max=time_limit))
        return float(gap_between(*self.at(times[:-1])) @ np.diff(times))


def gap_between(one: Floats, other: Floats | float) -> Floats:
    """From 0 to 1, as in SCIP's integrals. It is 1 if either is missing, or their signs differ."""
    apart, size = np.abs(one - other), np.maximum(np.abs(one), np.abs(other))
    gap = np.divide(apart, size, out=np.ones_like(apart), where=apart < size)
    return np.where(apart <= PROOF_TOLERANCE * size, 0, gap)
