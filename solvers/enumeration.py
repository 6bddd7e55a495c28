"""Every set and every order, with the first start found by bisection.

It uses none of the paper's theorems and nothing of the other exact methods, so it checks them.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from ..core import Deadline, Floats, Instance, Rows, TotalBatch
from .bounds import quick_bound
from .method import OUT_OF_TIME, Options, Outcome

_BISECTIONS = 70
_ORDERS_AT_ONCE = 5000


def enumerate_orders(instance: Instance, options: Options) -> Outcome:
    best_order, best_value, tried = None, math.inf, 0
    for orders in _all_orders(instance):
        if best_order is not None and options.out_of_time:
            return Outcome(best_order, quick_bound(instance), OUT_OF_TIME, stats={"orders": tried})
        values = order_values(instance, orders)
        tried += len(orders)
        if values.min() < best_value:
            best_order, best_value = orders[values.argmin()], float(values.min())
    return Outcome(best_order, best_value, stats={"orders": tried})


def order_values(instance: Instance, orders: Rows) -> Floats:
    """The least controllable cost of each row of `orders`; infinite if it cannot meet the goal."""
    fleet, goal = instance.fleet, instance.goal
    columns = np.ascontiguousarray(orders.T)
    rate, cap, upload = fleet.rate[columns], fleet.max_batch[columns], fleet.upload_time[columns]
    share = fleet.weight[columns] / fleet.weight[columns].sum(axis=0)
    wait = np.vstack([np.zeros(len(orders)), upload[:-1].cumsum(axis=0)])
    pooled = instance.problem == "iid"

    def batches(first_start: Floats) -> Floats:
        batch: Floats = np.minimum(cap, rate * (first_start + wait))
        return batch

    def later_is_better(first_start: Floats) -> np.ndarray:
        batch = batches(first_start)
        if isinstance(goal, TotalBatch):
            return np.asarray(batch.sum(axis=0) < np.minimum(goal.total_batch, cap.sum(axis=0)))
        pull = 1 / batch.sum(axis=0) ** 2 if pooled else (share / batch) ** 2
        gain = instance.loss_weight * (pull * rate * (batch < cap)).sum(axis=0)
        return np.asarray(gain > instance.time_weight)

    if isinstance(goal, Deadline):
        first_start = goal.deadline - np.array([math.fsum(row) for row in upload.T.tolist()])
        feasible = first_start >= 0
    else:
        if isinstance(goal, TotalBatch):
            high = goal.total_batch / rate.min(axis=0)
        else:
            high = np.sqrt(goal.loss_weight / goal.time_weight / rate.min(axis=0))
        low = high * 1e-100
        for _ in range(_BISECTIONS):
            middle = np.sqrt(low) * np.sqrt(high)
            with np.errstate(all="ignore"):
                later = later_is_better(middle)
            low, high = np.where(later, middle, low), np.where(later, high, middle)
        first_start = high
        feasible = cap.sum(axis=0) >= getattr(goal, "total_batch", 0) * (1 - 1e-12)

    batch = batches(np.maximum(first_start, 0))
    with np.errstate(divide="ignore"):
        variance = 1 / batch.sum(axis=0) if pooled else (share**2 / batch).sum(axis=0)
    value = instance.loss_weight * variance + instance.time_weight * first_start
    if instance.problem != "noniid":
        drift = instance.drift_weight * (share * fleet.heterogeneity[columns]).sum(axis=0)
        value += drift + instance.time_weight * upload.sum(axis=0)
    return np.where(feasible, value, np.inf)


def _all_orders(instance: Instance) -> Iterator[Rows]:
    size = len(instance.fleet)
    for count in range(size if instance.problem == "noniid" else 1, size + 1):
        orders = itertools.permutations(range(size), count)
        while chunk := list(itertools.islice(orders, _ORDERS_AT_ONCE)):
            yield np.array(chunk)
