"""Brute force in plain Python: in floats to search, and in high precision to judge.

It shares no code with the methods under test. Each cost that it gives is that of a feasible
schedule. That its batches for an order are the best is what the claims theorem2, theorem3, theorem5
and theorem6-corrected test against the convex model.
"""

import decimal
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, combinations, permutations
from typing import Any, NamedTuple

from wflopt.core import InputError, Instance, Schedule, Status
from wflopt.solvers.run.solving import solve

DIGITS = 60
"""At least. Numbers that are far apart get more."""
FLOAT_ROUNDING = 1e-13
"""The relative error of a schedule that was worked out in floats."""
_DIGITS_LOST = 10
_MOST_SETS_OF, _MOST_ORDERS_OF = 10, 6
"""For more devices, brute force is too slow, and `exact` proposes the best set or order."""
Number = Any
"""A float or a Decimal, as the oracle was asked."""
Order = Sequence[int]


class Totals(NamedTuple):
    """c, m and R of an order."""

    rate: Number
    upload_time: Number
    overlap_batch: Number


class Optimum(NamedTuple):
    objective: Number
    first_start: Number


class Oracle:
    """In floats, unless it comes from `precise_oracle`."""

    def __init__(self, instance: Instance, *, precise: bool = False) -> None:
        self.instance, self.fleet, self.precise = instance, instance.fleet, precise
        self.rate, self.upload_time, self.weight = (
            [self.number(value) for value in column.tolist()]
            for column in (self.fleet.rate, self.fleet.upload_time, self.fleet.weight)
        )
        self.loss_weight = self.number(instance.loss_weight)
        self.time_weight = self.number(instance.time_weight)
        self.everyone = tuple(range(len(self.fleet)))
        digits = decimal.getcontext().prec
        self.rounding = Decimal(10) ** (_DIGITS_LOST - digits) if precise else FLOAT_ROUNDING
        """Two of its values that differ by a smaller share are tied."""

    def number(self, value: Number | str) -> Number:
        return Decimal(value) if self.precise else float(value)

    def sqrt(self, value: Number) -> Number:
        return value.sqrt() if self.precise else math.sqrt(value)

    def waits(self, order: Order) -> list[Number]:
        return list(accumulate((self.upload_time[i] for i in order[:-1]), initial=self.number(0)))

    def totals(self, order: Order) -> Totals:
        rate = uploads = overlap = self.number(0)
        for i in order:
            rate, overlap = rate + self.rate[i], overlap + self.rate[i] * uploads
            uploads += self.upload_time[i]
        return Totals(rate, uploads, overlap)

    def by_ratio(self, devices: Iterable[int]) -> list[int]:
        return sorted(devices, key=lambda i: (self.rate[i] / self.upload_time[i], i))

    def round_time(self, order: Order, total_batch: float) -> Number:
        rate, uploads, overlap = self.totals(order)
        return uploads + max(0, (self.number(total_batch) - overlap) / rate)

    def f(self, devices: Iterable[int]) -> Number:
        """The least IID objective of a non-empty set."""
        rate, uploads, overlap = self.totals(self.by_ratio(devices))
        total = max(overlap, self.sqrt(self.loss_weight * rate / self.time_weight))
        return self.loss_weight / total + self.time_weight * (uploads + (total - overlap) / rate)

    def sets(self) -> Iterator[tuple[int, ...]]:
        for size in range(1, len(self.everyone) + 1):
            yield from combinations(self.everyone, size)

    @cached_property
    def f_of_everyone(self) -> Number:
        return self.f(self.everyone)

    @cached_property
    def best_set(self) -> Order:
        if len(self.everyone) > _MOST_SETS_OF:
            return self._proved("iid")
        return min(self.sets(), key=self.f)

    @cached_property
    def f_of_best(self) -> Number:
        return self.f(self.best_set)

    def noniid(self, order: Order, waits: list[Number] | None = None) -> Optimum:
        """The least non-IID objective of an order, without the drift, and its first start."""
        waits = waits or self.waits(order)
        scale = self.loss_weight / sum(self.weight) ** 2
        urgency = [scale * self.weight[i] ** 2 / self.rate[i] for i in order]
        terms = list(zip(urgency, waits, strict=True))
        start = self.sqrt(urgency[0] / self.time_weight)
        while True:  # Newton's method from the left, on a convex function, never overshoots.
            excess = sum(a / (start + w) ** 2 for a, w in terms) - self.time_weight
            step = excess / sum(2 * a / (start + w) ** 3 for a, w in terms)
            start += step
            if step**2 <= start**2 * self.rounding:  # Each step doubles the digits that are right.
                break
        loss = sum(a / (start + w) for a, w in terms)
        return Optimum(loss + self.time_weight * (start + sum(self.upload_time)), start)

    @cached_property
    def best_order(self) -> Order:
        if len(self.everyone) > _MOST_ORDERS_OF:
            return self._proved("noniid")
        return min(permutations(self.everyone), key=lambda order: self.noniid(order).objective)

    def best_batches(self, order: Order) -> list[Number]:
        """Everyone computes until their upload, from the best first start."""
        rate, _, overlap = self.totals(order)
        if not self.instance.pooled:
            start = self.noniid(order).first_start
        elif self.instance.goal.total_batch is None:
            start = self.sqrt(self.loss_weight / self.time_weight / rate) - overlap / rate
        else:
            start = (self.number(self.instance.goal.total_batch) - overlap) / rate
        waits = zip(order, self.waits(order), strict=True)
        return [self.rate[i] * (max(0, start) + wait) for i, wait in waits]

    def price(self, order: Order, batches: Sequence[Number]) -> Number:
        """The objective, without the drift, of a feasible schedule with about these batches.

        They are made to meet the goal, and each upload starts once its batch is computed and the
        channel is free. So batches that a solver got wrong by a hair gain nothing by it.
        """
        if not all(map(math.isfinite, batches)) or max(batches) <= 0:
            return self.number("inf")
        sizes = self._meeting_the_goal(order, [self.number(max(0, size)) for size in batches])
        end = self.number(0)
        for i, size in zip(order, sizes, strict=True):
            end = max(end, size / self.rate[i]) + self.upload_time[i]
        return self._objective(order, sizes, end)

    def cost_of(self, schedule: Schedule) -> Number:
        """The objective, without the drift, of a method's checked schedule just as it stands."""
        order = schedule.order.tolist()
        end = self.number(float(schedule.upload_start[-1])) + self.upload_time[order[-1]]
        return self._objective(order, list(map(self.number, schedule.batch.tolist())), end)

    def drift(self, order: Order) -> Number:
        if self.instance.pooled:
            return self.number(0)
        heterogeneity = list(map(self.number, self.fleet.heterogeneity.tolist()))
        weighted = sum(self.weight[i] * heterogeneity[i] for i in order)
        mean = weighted / sum(self.weight[i] for i in order)
        return self.number(self.instance.drift_weight) * mean

    def _meeting_the_goal(self, order: Order, sizes: list[Number]) -> list[Number]:
        goal = self.instance.goal
        if goal.total_batch is not None:
            factor = max(1, self.number(goal.total_batch) / sum(sizes))
            return [factor * size for size in sizes]
        if goal.deadline is not None:
            # With a margin, as time that only the rounding of the input leaves is no time.
            deadline = self.number(goal.deadline) * (1 - self.number(FLOAT_ROUNDING))
            start = deadline - self.totals(order).upload_time
            places = zip(order, self.waits(order), sizes, strict=True)
            return [max(0, min(size, self.rate[i] * (start + wait))) for i, wait, size in places]
        return sizes

    def _objective(self, order: Order, sizes: list[Number], round_time: Number) -> Number:
        """By the problem's definition."""
        costs = self._costs(dict(zip(order, sizes, strict=True)))
        weights = [self.weight[i] for i in order]
        if self.instance.pooled:
            sizes, weights = [sum(sizes)], [1]
        if min(sizes) <= 0:
            return self.number("inf")
        variance = sum(weight**2 / size for weight, size in zip(weights, sizes, strict=True))
        loss = self.loss_weight * variance / sum(weights) ** 2
        return loss + self.time_weight * round_time + costs

    def _costs(self, size_of: dict[int, Number]) -> Number:
        """The user's own terms, from the batch of each device that takes part."""
        total = self.number(0)
        for selected, left_out, batch in self.instance.charges_by_name.values():
            for i in self.everyone:
                if i in size_of:
                    total += self.number(selected[i]) + self.number(batch[i]) * size_of[i]
                else:
                    total += self.number(left_out[i])
        return total

    def _proved(self, problem: str) -> Order:
        result = solve(replace(self.instance, problem=problem))
        if result.status != Status.OPTIMAL or result.schedule is None:
            raise InputError(f"the optimum of this fleet was not proved: {result.reason}")
        return list(result.schedule.order.tolist())


@contextmanager
def precise_oracle(instance: Instance) -> Iterator[Oracle]:
    """With so many digits that a product of the least numbers still shows beside the largest."""
    fleet = instance.fleet
    numbers = [*fleet.rate, *fleet.upload_time, *fleet.weight]
    numbers += filter(None, (instance.loss_weight, instance.time_weight))
    powers_apart = math.ceil(math.log10(max(numbers) / min(numbers)))
    with decimal.localcontext(decimal.Context(prec=DIGITS + 3 * powers_apart)):
        yield Oracle(instance, precise=True)


def gap_of(cost: Number, least: Number) -> float:
    """As a share of `least`. What the rounding of floats can explain is no gap."""
    gap = float((cost - least) / abs(least))
    return gap if gap > FLOAT_ROUNDING else 0.0
