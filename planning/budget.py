"""The least value over all rounds within a total time. The value is the loss, and any costs.

Put a price on time, and the rounds come apart again. At any price, the rounds' least objectives
less the price of the budget are a lower bound on the value. The price is then set so that the
chosen orders use the whole budget. Orders change in steps, so the bound may not meet the value.
"""

import contextlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from wflopt.core import Instance, InvalidScheduleError, Result, Status, Weights
from wflopt.core.result import proves
from wflopt.core.tolerances import SHORT_ROUNDING
from wflopt.planning.rounds import DistinctRounds, solve_rounds
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.batches.step import best_schedule
from wflopt.solvers.methods.registry import METHODS
from wflopt.solvers.run.solving import checked_result

_MOST_PRICES = 14
_MOST_DOUBLINGS = 20
_SAMPLED_ROUNDS = 100
_SAMPLING_MARGIN = 1.1
"""A slightly high price gives a plan within the budget, should there be no time for another."""
_PRICE_RANGE = (1e-90, 1e90)
_SAME_PRICE = 1e-4
"""Prices this close, relatively, give the same orders."""
_NEGLIGIBLE = 1e-8
"""If the value or the price of the budget is this share of the other, only the other counts."""


@dataclass(frozen=True)
class Spending:
    """A schedule for each distinct round, all at one price of time."""

    price: float
    results: list[Result]
    value: float
    seconds: float


class BudgetSearch:
    """After `run`, `best` is the best use of the budget found, and `bound` bounds its value."""

    def __init__(
        self, instances: Sequence[Instance], method: Method, budget: float, options: Options
    ) -> None:
        self.rounds = DistinctRounds.of(instances, method)
        self.copies = list(Counter(self.rounds.places).values())
        """How many rounds of the run each distinct one stands for."""
        self.method, self.budget, self.options = method, budget, options
        self.best: Spending | None = None
        self.bound = -math.inf
        self.stopped = False
        self.failed: Result | None = None
        """A round for which the method had no schedule."""
        self.dearest = _PRICE_RANGE[1]
        """A higher price makes no round shorter."""
        if instances[0].integer:  # Then no batch is below 1, which limits the value.
            most = max(map(_most_at_stake, self.rounds.instances))
            self.dearest = min(self.dearest, most / budget / _NEGLIGIBLE)

    def run(self) -> None:
        method, first_price = self.method, self._first_price()
        self._close_in(first_price)
        if self.best is None and method is METHODS["exact"]:
            if self.rounds.instances[0].integer and not self.options.out_of_time:
                self._try_shortest_rounds()
        elif self.best is None and self.rounds.instances[0].constraints:
            self._try_other_prices(first_price)
        self.stopped |= self.options.out_of_time

    def _solved_at(self, price: float) -> list[Result] | None:
        """None if the method fails in some round."""
        method, options = self.method, self.options
        share = replace(options.for_another_instance(options.seconds_left / 2), plan=options)
        priced = [_at_price(instance, price) for instance in self.rounds.instances]
        results = solve_rounds(priced, method, share)
        self.stopped |= any(result.status == Status.TIME_LIMIT for result in results)
        self.failed = next((result for result in results if result.schedule is None), None)
        if self.failed is not None:
            return None
        if method.built_in and all(result.lower_bound is not None for result in results):
            least = self._total(results, "lower_bound")
            self.bound = max(self.bound, least - price * self.budget - SHORT_ROUNDING * abs(least))
        return results

    def _close_in(self, price: float) -> None:
        options, (too_low, too_high) = self.options, _PRICE_RANGE
        for _ in range(_MOST_PRICES):
            if (results := self._solved_at(price)) is None:
                break
            if self._offer(results).seconds > self.budget:
                too_low = price
            else:
                too_high = price

            fitting = self._fill_budget(results, price)
            if self.proved or too_high < 1.001 * too_low or options.out_of_time:
                break
            if too_low > self.dearest or self._is_negligible(too_high):
                break
            if too_low * (1 + _SAME_PRICE) < fitting < too_high / (1 + _SAME_PRICE):
                price = fitting
            elif abs(fitting / price - 1) <= _SAME_PRICE:
                break  # These orders are the method's own choice at the price that fits them.
            else:
                price = min(max(math.sqrt(too_low * too_high), price / 1e3), price * 1e3)

    def _try_other_prices(self, around: float) -> None:
        """A heuristic that ignores the constraints may meet them at only some prices, and its
        rounds need not shorten as the price rises."""
        for doublings in sorted(range(-_MOST_DOUBLINGS, _MOST_DOUBLINGS + 1), key=abs):
            if self.best is not None or self.options.out_of_time:
                break
            if (results := self._solved_at(price := around * 2.0**doublings)) is not None:
                self._offer(results)
                self._fill_budget(results, price)

    def _try_shortest_rounds(self) -> None:
        """Rounding may miss the shortest whole round, which the search in full does not."""
        priced = [_at_price(one, self.dearest) for one in self.rounds.instances]
        results = solve_rounds(priced, self.method, self.options, briefly=False)
        self.stopped |= any(result.status == Status.TIME_LIMIT for result in results)
        if all(result.schedule is not None for result in results):
            self._offer(results)

    @property
    def proved(self) -> bool:
        return self.best is not None and proves(self.bound, self.best.value)

    def _is_negligible(self, price: float) -> bool:
        """Caps, constraints or costs may leave no use for the rest of the budget at any price."""
        return self.best is not None and price * self.budget < _NEGLIGIBLE * abs(self.best.value)

    def _total(self, results: list[Result], field: str) -> float:
        pairs = zip(results, self.copies, strict=True)
        return math.fsum(copies * getattr(result, field) for result, copies in pairs)

    def _offer(self, results: list[Result]) -> Spending:
        loss, seconds = self._total(results, "loss"), self._total(results, "round_time")
        pairs = zip(results, self.copies, strict=True)
        value = loss + math.fsum(copies * sum(result.costs.values()) for result, copies in pairs)
        spending = Spending(results[0].instance.time_weight, results, value, seconds)
        # A budget that only the shortest rounds meet must not fail on the last digit of a sum.
        most = self.budget * (1 + SHORT_ROUNDING) if self.best is None else self.budget
        if seconds <= most and (self.best is None or value < self.best.value):
            self.best = spending
        return spending

    def _first_price(self) -> float:
        """In a long run, the price that suits a sample of the rounds, so that few passes over all
        are needed. Otherwise, the one that would fill the budget if uploads took no time."""
        if len(self.copies) > 4 * _SAMPLED_ROUNDS:
            rounds = [self.rounds.instances[place] for place in sorted(self.rounds.places)]
            step = len(rounds) // _SAMPLED_ROUNDS
            sample = rounds[step // 2 :: step]
            brief = Options(self.options.seconds_left / 5, seed=self.options.seed)
            search = BudgetSearch(
                sample, self.method, self.budget * len(sample) / len(rounds), brief
            )
            search.run()
            if search.best is not None:
                return search.best.price * _SAMPLING_MARGIN
        root = math.fsum(
            copies * math.sqrt(instance.loss_weight / instance.fleet.rate.sum())
            for instance, copies in zip(self.rounds.instances, self.copies, strict=True)
        )
        return min(max((root / self.budget) ** 2, 1e-80), 1e80)

    def _fill_budget(self, results: list[Result], price: float) -> float:
        """Keep the orders, and find the price at which their best batches fill the budget.
        It is infinite if none does, if time runs out, or if the batches are not ours to choose."""
        overruns: dict[float, float] = {}

        def overrun(log_price: float) -> float:
            if log_price not in overruns:
                own_price = math.exp(log_price)
                retimed = [self._retimed(result, own_price) for result in results]
                seconds = self._offer(retimed).seconds
                overruns[log_price] = math.log(seconds / self.budget)
            return overruns[log_price]

        if self.method.own_batches or self._upload_seconds(results) >= self.budget:
            return math.inf
        # Whole batches make the time a step function, on which precision is wasted.
        precision = 1e-3 if results[0].instance.integer else 1e-9
        with contextlib.suppress(LimitReachedError):
            near = math.log(price)
            step = 1.0 if overrun(near) > 0 else -1.0
            while abs(near + step) < math.log(_PRICE_RANGE[1]):
                if math.exp(near) > self.dearest or self._is_negligible(math.exp(near)):
                    break
                if (overrun(near + step) > 0) != (overrun(near) > 0):
                    root = brentq(overrun, near, near + step, xtol=precision)
                    overrun(root + 2 * precision)  # The root itself may be just over the budget.
                    return math.exp(root)
                near, step = near + step, 2 * step
        return math.inf

    def _upload_seconds(self, results: list[Result]) -> float:
        return math.fsum(
            copies * result.instance.fleet.upload_time[result.schedule.order].sum()
            for result, copies in zip(results, self.copies, strict=True)
            if result.schedule is not None
        )

    def _retimed(self, result: Result, price: float) -> Result:
        self.options.raise_at_limit(0)
        assert result.schedule is not None
        instance = _at_price(result.instance, price)
        schedule = result.schedule  # Only the price differs, so it is still feasible.
        with contextlib.suppress(InvalidScheduleError):
            schedule = best_schedule(instance, schedule.order, self.options.seconds_left)
        return replace(
            checked_result(instance, result.method, schedule), outside_claim=result.outside_claim
        )


def _most_at_stake(instance: Instance) -> float:
    """The most by which the value of a round can differ, with one sample for each device."""
    costs = np.sum(instance.charges) if instance.costs else 0
    return float(instance.loss_weight + np.ptp(instance.drifts) + costs)


def _at_price(instance: Instance, price: float) -> Instance:
    return replace(instance, goal=Weights(instance.loss_weight, price, instance.drift_weight))
