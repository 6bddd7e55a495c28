"""The objectives of many orders of one length at once. Each array has a row for each order."""

import numpy as np

from wflopt.core import Floats, Instance, Rows
from wflopt.core.objective import cost, objective_of, term
from wflopt.core.tolerances import LONG_ROUNDING

_NEWTON_STEPS = 100
_SETTLED = 1e-8
"""The cost is flat at its best first start, so this share of that start is its last digit."""
_CLEARLY = 1e6 * LONG_ROUNDING


def has_formulas(instance: Instance) -> bool:
    """Whether each device simply computes until its upload, and pays nothing else."""
    return not (
        instance.fleet.has_caps or instance.integer or instance.constraints or instance.costs
    )


def objectives_of(instance: Instance, orders: Rows) -> Floats:
    """NaN for an order that all but fills a deadline, where rounding decides."""
    fleet, goal, objective = instance.fleet, instance.goal, objective_of(instance)
    rate, upload_time = fleet.rate[orders], fleet.upload_time[orders]
    wait = np.zeros(orders.shape)
    np.cumsum(upload_time[:, :-1], axis=1, out=wait[:, 1:])
    uploads = wait[:, -1] + upload_time[:, -1]
    weight = fleet.weight[orders]
    share = weight / weight.sum(axis=1, keepdims=True)

    if goal.deadline is not None:
        first_start = goal.deadline - uploads
        first_start[np.abs(first_start) < _CLEARLY * goal.deadline] = np.nan
    elif instance.pooled:
        total_rate, overlap = rate.sum(axis=1), (rate * wait).sum(axis=1)
        total = goal.total_batch or np.sqrt(goal.loss_weight * total_rate / goal.time_weight)
        first_start = np.maximum((total - overlap) / total_rate, 0)
    else:
        first_start = _balance_points(goal.loss_weight / goal.time_weight * share**2 / rate, wait)

    batch = rate * (np.abs(first_start)[:, None] + wait)  # A negative start is ruled out below.
    terms = term(objective, share, batch).sum(axis=1)
    drift = (share * instance.drifts[orders]).sum(axis=1)
    value = cost(objective, terms, 1.0, drift, first_start + uploads)
    return np.where(first_start < 0, np.inf, value)


def _balance_points(urgency: Floats, wait: Floats) -> Floats:
    """`closed_form.noniid.balance_point` for each row, with a time weight of 1."""
    first_start: Floats = np.sqrt(urgency[:, 0])
    for _ in range(_NEWTON_STEPS):
        inverse = 1 / (first_start[:, None] + wait)
        terms = urgency * inverse * inverse
        total = terms.sum(axis=1)
        step = (np.sqrt(total) - 1) * total / (terms * inverse).sum(axis=1)
        first_start += step
        if (step <= _SETTLED * first_start).all():
            break
    return first_start
