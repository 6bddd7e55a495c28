"""The compiled local search for fleets with caps, for all three problems."""

import math

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.compiled import compiled, inlined, subroutine
from wflopt.core.objective import Columns, Objective, cost, term
from wflopt.core.tolerances import CLEAR_GAIN, LONG_ROUNDING, RULE_TOLERANCE, SHORT_ROUNDING

_EARLIEST_SHARE = 1e-15
"""The search for a first start goes down to this share of the latest that it can be."""
_BISECTIONS = 32
"""On a log scale, they narrow that range to about eight digits."""
_FIRST_PLACES = 3
"""These set the first start for all, so a move always tries them."""


@compiled
def priced(devices: Columns, objective: Objective, order: Rows) -> tuple[float, float]:
    """An order's least objective and its first start; infinite if it cannot meet the goal."""
    if len(order) == 0:
        return math.inf, 0.0
    uploads, weight, drift, least_rate = 0.0, 0.0, 0.0, math.inf
    for i in order:
        uploads += devices.upload_time[i]
        weight += devices.weight[i]
        drift += devices.weight[i] * devices.drift[i]
        least_rate = min(least_rate, devices.rate[i])
    if objective.deadline > 0:
        start = objective.deadline - uploads
    else:
        start = _best_first_start(devices, objective, order, least_rate)
    terms, _ = _terms(devices, objective, order, start)
    if start < 0 or _short_of_total(objective, terms):
        return math.inf, 0.0
    return cost(objective, terms, weight, drift, start + uploads), start


@compiled
def least_costs(devices: Columns, objective: Objective, orders: Rows) -> Floats:
    """`priced` for each row of `orders`. With whole batches it is a lower bound, for which the
    first start waits until each device can finish one sample."""
    costs = np.empty(len(orders))
    for number, order in enumerate(orders):
        costs[number], start = priced(devices, objective, order)
        earliest, wait = 0.0, 0.0
        for i in order:
            earliest = max(earliest, 1 / devices.rate[i] - wait)
            wait += devices.upload_time[i]
        if objective.whole and earliest > start and costs[number] < math.inf:
            weight = devices.weight[order].sum()
            for sign, moment in ((-1, start), (1, earliest)):
                terms, _ = _terms(devices, objective, order, moment)
                costs[number] += sign * cost(objective, terms, weight, 0.0, moment)
            if objective.deadline > 0 and earliest + wait > objective.deadline * (
                1 + RULE_TOLERANCE
            ):
                costs[number] = math.inf
    return costs


@inlined
def _best_first_start(
    devices: Columns, objective: Objective, order: Rows, least_rate: float
) -> float:
    """By bisection, below the start that the slowest device would need alone."""
    if objective.total_batch > 0:
        high = objective.total_batch / least_rate
    else:
        high = math.sqrt(objective.loss_weight / objective.time_weight / least_rate)
    low = high * _EARLIEST_SHARE
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        terms, slope = _terms(devices, objective, order, middle)
        if (
            _short_of_total(objective, terms)
            or objective.loss_weight * slope > objective.time_weight
        ):
            low = middle
        else:
            high = middle
    return high


@subroutine
def _short_of_total(objective: Objective, terms: float) -> bool:
    """A total batch is a goal for pooled batches only, whose terms sum to minus their total."""
    return objective.total_batch > abs(terms) * (1 + LONG_ROUNDING)


@subroutine
def _terms(
    devices: Columns, objective: Objective, order: Rows, start: float
) -> tuple[float, float]:
    """Their sum at this first start, and how fast the variance falls as that start grows."""
    rate, upload_time, cap, weight, _ = devices
    terms, slope, weights = 0.0, 0.0, 0.0
    for i in order:
        batch = min(rate[i] * start, cap[i])
        own = term(objective, weight[i], batch)
        if batch < cap[i]:
            slope += rate[i] if objective.pooled else own * rate[i] / batch
        terms += own
        weights += weight[i]
        start += upload_time[i]
    return terms, slope / (terms if objective.pooled else weights) ** 2


@compiled
def swap_neighbours(
    devices: Columns, objective: Objective, order: Rows, first_start: float, passes: int
) -> None:
    """At a fixed first start, a swap changes two devices' costs only, so it is cheap to test."""
    upload_time = devices.upload_time
    for _ in range(passes):
        start, any_swap = first_start, False
        for place in range(len(order) - 1):
            i, j = order[place], order[place + 1]
            as_is = _term_at(devices, objective, i, start)
            as_is += _term_at(devices, objective, j, start + upload_time[i])
            swapped = _term_at(devices, objective, j, start)
            swapped += _term_at(devices, objective, i, start + upload_time[j])
            if swapped + SHORT_ROUNDING * abs(swapped) < as_is:
                order[place], order[place + 1] = j, i
                any_swap = True
            start += upload_time[order[place]]
        if not any_swap:
            return


@subroutine
def _term_at(devices: Columns, objective: Objective, i: int, start: float) -> float:
    return float(term(objective, devices.weight[i], min(devices.rate[i] * start, devices.cap[i])))


@compiled
def best_move(
    devices: Columns,
    objective: Objective,
    order: Rows,
    device: int,
    stride: int,
) -> Rows:
    """The best of dropping, moving or adding `device`, or putting it in another's place.
    Beyond the first few, only every `stride`-th place is tried."""
    others = order[order != device]
    is_outsider = len(others) == len(order)
    best, least = order, priced(devices, objective, order)[0]
    if objective.selects:
        best, least = _better(devices, objective, others, best, least)
    alone = np.full(1, device)
    for place in range(len(others) + 1):
        if place >= _FIRST_PLACES and (place + device) % stride != 0:
            continue
        inserted = np.concatenate((others[:place], alone, others[place:]))
        best, least = _better(devices, objective, inserted, best, least)
        if objective.selects and is_outsider and place < len(others):
            replacing = np.concatenate((others[:place], alone, others[place + 1 :]))
            best, least = _better(devices, objective, replacing, best, least)
    return best


@subroutine
def _better(
    devices: Columns, objective: Objective, trial: Rows, best: Rows, least: float
) -> tuple[Rows, float]:
    """`trial` and its cost if it clearly beats `best`, which costs `least`; else those two."""
    price, _ = priced(devices, objective, trial)
    if price + CLEAR_GAIN * abs(price) < least:
        return trial, price
    return best, least
