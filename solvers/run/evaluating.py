"""What an upload order costs with its best batches: the call in a user's inner loop."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from wflopt.core import Floats, Instance, InvalidScheduleError, Rows
from wflopt.core.checker import check, check_order
from wflopt.core.objective import cost, objective_of, term
from wflopt.core.schedule import rows_or_names
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.batches.step import UndecidedError, best_schedule

_PLACES_AT_ONCE = 15_000
"""The arrays of so many stay in the processor's cache."""
_NEWTON_STEPS = 100
_SETTLED = 1e-8
"""The cost is flat at its best first start, so this share of that start is its last digit."""
_CLEARLY = 1e6 * LONG_ROUNDING


def evaluate(instance: Instance, order: ArrayLike) -> float:
    """The objective of an upload order with its best batches.

    Parameters
    ----------
    instance : Instance
        The round to schedule.
    order : array_like of int or str
        The devices that take part, in upload order: each by its zero-based row, or by its name.

    Returns
    -------
    float
        Infinite if the order is empty, or cannot meet the goal and the constraints.

    Raises
    ------
    InvalidScheduleError
        If a device is repeated or not in the fleet, or if one is left out in `noniid`. Also
        if constraints leave it undecided whether the order has any batches.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> instance = wflopt.Instance(fleet, "iid", wflopt.Weights(80, 1))
    >>> wflopt.evaluate(instance, [0]), wflopt.evaluate(instance, [1, 0])
    (5.0, 6.8)
    """
    rows = rows_or_names(instance.fleet, order)
    if len(rows) == 0:
        return math.inf
    check_order(instance, rows)
    try:
        return check(instance, best_schedule(instance, rows)).objective
    except UndecidedError:
        raise
    except InvalidScheduleError:
        return math.inf


def evaluate_many(instance: Instance, orders: Iterable[ArrayLike]) -> Floats:
    """The objective of each of many upload orders, as `evaluate` gives it, but far quicker.

    Caps, whole batches, constraints and costs have no formula, so there it takes as long.

    Parameters
    ----------
    instance : Instance
        The round to schedule.
    orders : iterable of array_like
        Each as in `evaluate`, and of any length. An array with a row for each order is quickest.

    Returns
    -------
    ndarray
        A number for each order, which is that of `evaluate` up to rounding.

    Raises
    ------
    InvalidScheduleError
        As `evaluate` does.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> instance = wflopt.Instance(fleet, "iid", wflopt.Weights(80, 1))
    >>> wflopt.evaluate_many(instance, [[0], [1, 0], []])
    array([5. , 6.8, inf])
    """
    if isinstance(orders, np.ndarray) and orders.ndim == 2 and orders.dtype.kind in "iu":
        return _of_one_length(instance, orders)
    listed = [rows_or_names(instance.fleet, order) for order in orders]
    by_length: dict[int, list[int]] = defaultdict(list)
    for place, rows in enumerate(listed):
        by_length[len(rows)].append(place)
    values = np.empty(len(listed))
    for places in by_length.values():
        values[places] = _of_one_length(instance, np.array([listed[place] for place in places]))
    return values


def _of_one_length(instance: Instance, orders: Rows) -> Floats:
    """What the formulas leave open goes to `evaluate`, which also names any fault."""
    values = np.full(len(orders), np.nan)
    if orders.size and not instance.features:
        count = max(_PLACES_AT_ONCE // orders.shape[1], 1)
        for first in range(0, len(orders), count):
            if _are_orders(instance, some := orders[first : first + count]):
                values[first : first + count] = _objectives_of(instance, some)
    for place in np.flatnonzero(np.isnan(values)):
        values[place] = evaluate(instance, orders[place])
    return values


def _are_orders(instance: Instance, orders: Rows) -> bool:
    size, ranked = len(instance.fleet), np.sort(orders, axis=1)
    in_the_fleet = ranked[:, 0].min() >= 0 and ranked[:, -1].max() < size
    has_enough = instance.selects or orders.shape[1] == size
    return bool(in_the_fleet and has_enough and (ranked[:, 1:] != ranked[:, :-1]).all())


def _objectives_of(instance: Instance, orders: Rows) -> Floats:
    """Where each device simply computes until its upload, and pays nothing else. Each array has a
    row for each order. NaN for one that all but fills a deadline, where rounding decides."""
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
