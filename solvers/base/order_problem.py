"""Problem (5) for a given set: minimise sum a_i / (t + W_i) + B t over the order and t."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wflopt.closed_form.noniid import balance_point, urgency
from wflopt.core import Floats, Instance, Rows
from wflopt.core.goals import spare_seconds

_SPLIT_MARGIN = 0.05
"""A split at the very end of a range gains nothing, so it keeps this share away, on a log scale."""


@dataclass(frozen=True)
class OrderProblem:
    """The arrays are in the base order, and an order is a list of positions in them."""

    rows: Rows
    urgency: Floats
    upload_time: Floats
    time_weight: float
    fixed_start: float
    """The first start that a deadline leaves; unused if there is a time weight."""

    @classmethod
    def of(cls, instance: Instance, rows: Rows | None = None) -> "OrderProblem":
        """For these rows of the fleet, or for everyone."""
        fleet, deadline = instance.fleet, instance.goal.deadline
        if rows is None:
            rows = np.arange(len(fleet))
        urgencies, upload_time = urgency(fleet, rows, instance.loss_weight), fleet.upload_time[rows]
        base = np.lexsort((urgencies, urgencies / upload_time))
        uploads = math.fsum(upload_time.tolist())
        fixed_start = 0.0 if deadline is None else spare_seconds(deadline, uploads)
        return cls(
            rows[base], urgencies[base], upload_time[base], instance.time_weight, fixed_start
        )

    @property
    def leaves_no_time(self) -> bool:
        """Whether the uploads fill the deadline, so that the first device cannot compute."""
        return self.time_weight == 0 and self.fixed_start <= 0

    def start_range(self) -> tuple[float, float]:
        """The best first start of every order lies between these."""
        if self.time_weight == 0:
            return self.fixed_start, self.fixed_start
        high = math.sqrt(self.urgency.sum() / self.time_weight)
        low = max(math.sqrt(self.urgency.min() / self.time_weight), high - self.upload_time.sum())
        return low, high

    def cost(self, order: Rows) -> tuple[float, float]:
        """An order's least cost, and the first start that gives it."""
        urgencies = self.urgency[order]
        wait = np.concatenate(([0.0], self.upload_time[order[:-1]])).cumsum()
        start = self.fixed_start
        if self.time_weight > 0:
            start = balance_point(urgencies, wait, self.time_weight)
        return float((urgencies / (start + wait)).sum()) + self.time_weight * start, start


def chord_bound(losses: dict[float, float], time_weight: float) -> tuple[float, float]:
    """A bound on the cost between the first starts in `losses`, and the start to try next.

    `losses[t]` is at most the least loss at t. The least loss is a minimum of functions that are
    concave in 1/t, so between two known starts it lies above their chord in 1/t.
    """
    known = sorted(losses)
    bound, split = losses[known[0]] + time_weight * known[0], known[0]
    for left, right in pairwise(known):
        slope = max(0.0, losses[left] - losses[right]) * left * right / (right - left)
        start = min(max(math.sqrt(slope / time_weight), left), right)
        value = losses[right] + slope * (right - start) / (start * right) + time_weight * start
        if value <= bound:
            margin = (right / left) ** _SPLIT_MARGIN
            bound, split = value, min(max(start, left * margin), right / margin)
    return bound, split
