"""The least loss over all rounds within a total time.

Put a price on time, and the rounds come apart again. At any price, the rounds' least costs less
the price of the budget are a lower bound on the loss. The price is then set so that the chosen
orders use the whole budget. Orders change in steps, so the bound may not meet the loss.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy.optimize import brentq

from ..core import Instance, Result, Rows, Schedule, Status, Weights
from ..core.checker import check
from ..core.result import PROOF_TOLERANCE
from .batches import best_schedule
from .method import Options
from .rounds import solve_rounds, total
from .table import Method

_MOST_PRICES = 14
_PRICE_RANGE = (1e-90, 1e90)


@dataclass(frozen=True)
class Spending:
    loss: float
    instances: list[Instance]
    """With the price of time as their time weight."""
    schedules: list[Schedule]


def spend_budget(
    instances: Sequence[Instance], budget: float, method: Method, options: Options
) -> tuple[Spending | None, float | None, bool]:
    """The best use of the budget found, a bound on the loss, and whether time cut that short."""
    best: Spending | None = None
    bound, (low, high) = -math.inf, _PRICE_RANGE
    price, stopped = _first_price(instances, budget), False
    for _ in range(_MOST_PRICES):
        share = replace(options, time_limit=options.elapsed + options.seconds_left / 4)
        results = solve_rounds(_at_price(instances, price), method, share)
        stopped |= any(result.status == Status.TIME_LIMIT for result in results)
        if (seconds := total(results, "round_time")) is None:
            break
        if (least := total(results, "lower_bound")) is not None:
            bound = max(bound, least - price * budget - 1e-13 * abs(least))
        low, high = (price, high) if seconds > budget else (low, price)

        spending = _with_orders(results, budget, price)
        if spending and (best is None or spending.loss < best.loss):
            best = spending
        proved = best is not None and best.loss - bound <= PROOF_TOLERANCE * abs(best.loss)
        if proved or high < 1.001 * low or (best and options.out_of_time):
            break
        fitting = spending.instances[0].time_weight if spending else math.inf
        if low * 1.0001 < fitting < high / 1.0001:
            price = fitting
        elif spending and abs(fitting / price - 1) <= 1e-4:
            break  # These orders are the method's own choice at the price that fits them.
        else:
            price = min(max(math.sqrt(low * high), price / 1e3), price * 1e3)
    return best, bound if math.isfinite(bound) else None, stopped or options.out_of_time


def _at_price(instances: Sequence[Instance], price: float) -> list[Instance]:
    return [
        replace(one, goal=Weights(one.loss_weight, price, one.drift_weight)) for one in instances
    ]


def _first_price(instances: Sequence[Instance], budget: float) -> float:
    """The price at which the rounds would fill the budget if uploads took no time."""
    root = math.fsum(math.sqrt(one.loss_weight / one.fleet.rate.sum()) for one in instances)
    return min(max((root / budget) ** 2, 1e-80), 1e80)


def _with_orders(results: list[Result], budget: float, price: float) -> Spending | None:
    """Keep the orders, and find the price at which their best batches fill the budget."""
    orders: list[Rows] = [result.schedule.order for result in results if result.schedule]
    instances = [result.instance for result in results]
    pairs = zip(instances, orders, strict=True)
    if math.fsum(one.fleet.upload_time[order].sum() for one, order in pairs) >= budget:
        return None
    within: list[Spending] = []
    overruns: dict[float, float] = {}

    def overrun(log_price: float) -> float:
        if log_price not in overruns:
            priced = _at_price(instances, math.exp(log_price))
            schedules = list(map(best_schedule, priced, orders))
            costs = list(map(check, priced, schedules))
            overruns[log_price] = math.log(math.fsum(cost.round_time for cost in costs) / budget)
            if overruns[log_price] <= 0:
                loss = math.fsum(cost.loss for cost in costs)
                within[:] = [
                    min([Spending(loss, priced, schedules), *within], key=lambda s: s.loss)
                ]
        return overruns[log_price]

    near = math.log(price)
    step = 1.0 if overrun(near) > 0 else -1.0
    while abs(near + step) < math.log(_PRICE_RANGE[1]):
        if (overrun(near + step) > 0) != (overrun(near) > 0):
            # Whole batches make the time a step function, on which precision is wasted.
            precision = 1e-3 if instances[0].integer else 1e-9
            root = brentq(overrun, near, near + step, xtol=precision)
            overrun(root + 2 * precision)
            break
        near, step = near + step, 2 * step
    return within[0] if within else None
