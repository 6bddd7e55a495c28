"""The objective, as every search computes it. The checker, `enumerate` and the claims' oracle each
have their own, so that they can test this one.

A schedule's cost follows from sums over its devices, which a search can update as they come and go:

    A variance(sum of terms, sum of weights) + sum of weight times drift / sum of weights + B time

The formulas here take numbers or NumPy arrays, and compiled code can call them too.
"""

from typing import Any, NamedTuple

import numpy as np

from wflopt.core.arrays import Floats, Rows
from wflopt.core.instance import Instance
from wflopt.core.tolerances import WHOLE_SLACK


class Objective(NamedTuple):
    """An instance without its devices, as plain numbers. A limit that it lacks is 0."""

    pooled: bool
    selects: bool
    whole: bool
    loss_weight: float
    time_weight: float
    deadline: float
    total_batch: float


class Columns(NamedTuple):
    """Its devices."""

    rate: Floats
    upload_time: Floats
    cap: Floats
    weight: Floats
    drift: Floats


def objective_of(instance: Instance) -> Objective:
    goal = instance.goal
    return Objective(
        instance.pooled,
        instance.selects,
        bool(instance.integer),
        goal.loss_weight,
        goal.time_weight,
        goal.deadline or 0.0,
        goal.total_batch or 0.0,
    )


def columns_of(instance: Instance) -> Columns:
    fleet = instance.with_fractional_batches().fleet  # Its caps are whole if batches are.
    # Copies, since Numba would compile anew for arrays that are read-only.
    return Columns(
        rate=np.array(fleet.rate),
        upload_time=np.array(fleet.upload_time),
        cap=np.array(fleet.max_batch),
        weight=np.ones(len(fleet)) if instance.pooled else fleet.weight / fleet.weight.max(),
        drift=instance.drifts,
    )


def finished_batch(objective: Objective, rate: Any, cap: Any, start: Any) -> Any:
    """What a device has computed when its upload starts."""
    samples = rate * start
    return np.minimum(np.floor(samples * WHOLE_SLACK) if objective.whole else samples, cap)


def term(objective: Objective, weight: Any, batch: Any) -> Any:
    """A device's part in the variance. Of two orders of a set, the lesser sum is better."""
    return -batch if objective.pooled else weight**2 / batch


def variance(objective: Objective, terms: Any, weights: Any) -> Any:
    return 1 / abs(terms) if objective.pooled else terms / weights**2


def cost(objective: Objective, terms: Any, weights: Any, drifts: Any, time: Any) -> Any:
    """From the sums of the terms, of the weights, and of weight times drift."""
    loss = objective.loss_weight * variance(objective, terms, weights)
    return loss + drifts / weights + objective.time_weight * time


def cost_of_set(instance: Instance, rows: Rows) -> float:
    """What these devices pay in any order and with any batches: their drift, their uploads, and
    the costs of who takes part."""
    fleet = instance.fleet
    drift = np.average(fleet.heterogeneity[rows], weights=fleet.weight[rows])
    uploads = fleet.upload_time[rows].sum()
    cost = instance.drift_weight * drift + instance.time_weight * uploads
    if instance.costs:
        selected, left_out, _ = instance.charges
        cost += selected[rows].sum() + np.delete(left_out, rows).sum()
    return float(cost)


FORMULAS = (finished_batch, term, variance, cost)
