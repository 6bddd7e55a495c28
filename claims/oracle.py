"""Brute force in plain Python, in floats for the search and in 60 digits to confirm a find.

It shares no code with the methods under test. Its formula for a given order is the one that the
claims theorem2, theorem3, theorem5 and theorem6-corrected test against the convex model.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, combinations, permutations
from typing import Any, NamedTuple

from wflopt.core import InputError, Instance, Status
from wflopt.solvers.solving import solve

DIGITS = 60
_MOST_SETS_OF, _MOST_ORDERS_OF = 10, 6
"""For more devices, brute force is too slow and `exact` gives the optimum."""
_LAST_STEP, _LAST_PRECISE_STEP = 1e-9, 1e-40
"""Newton's method doubles its digits, so after a step this small all of them are right."""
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
    """If `precise`, use it inside `decimal.localcontext(prec=DIGITS)`."""

    def __init__(self, instance: Instance, *, precise: bool = False) -> None:
        self.instance, self.fleet, self.precise = instance, instance.fleet, precise
        self.rate, self.upload_time, self.weight = (
            [self.number(value) for value in column.tolist()]
            for column in (self.fleet.rate, self.fleet.upload_time, self.fleet.weight)
        )
        self.loss_weight = self.number(instance.loss_weight)
        self.time_weight = self.number(instance.time_weight)
        self.everyone = tuple(range(len(self.fleet)))

    def number(self, value: float | str) -> Number:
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
    def best_set(self) -> Order:
        if len(self.everyone) > _MOST_SETS_OF:
            return self._proved("iid")
        return min(self.sets(), key=self.f)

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
            if step <= start * self.number(_LAST_PRECISE_STEP if self.precise else _LAST_STEP):
                break
        loss = sum(a / (start + w) for a, w in terms)
        return Optimum(loss + self.time_weight * (start + sum(self.upload_time)), start)

    @cached_property
    def best_order(self) -> Order:
        if len(self.everyone) > _MOST_ORDERS_OF:
            return self._proved("noniid")
        return min(permutations(self.everyone), key=lambda order: self.noniid(order).objective)

    def earliest_end(self, order: Order, batches: Iterable[float]) -> Number:
        """The shortest round in which these batches can be computed and uploaded in this order."""
        end = self.number(0)
        for i, batch in zip(order, batches, strict=True):
            end = max(end, self.number(batch) / self.rate[i]) + self.upload_time[i]
        return end

    def price(self, order: Order, batches: Sequence[float]) -> Number:
        """The objective of these batches, without the drift, by the problem's definition."""
        sizes = [self.number(batch) for batch in batches]
        if self.instance.pooled:
            sizes, shares = [sum(sizes)], [1]
        else:
            shares = [self.weight[i] / sum(self.weight) for i in order]
        if min(sizes) <= 0:
            return self.number("inf")
        variance = sum(share**2 / size for share, size in zip(shares, sizes, strict=True))
        return self.loss_weight * variance + self.time_weight * self.earliest_end(order, batches)

    def _proved(self, problem: str) -> Order:
        result = solve(replace(self.instance, problem=problem))
        if result.status != Status.OPTIMAL or result.schedule is None:
            raise InputError(f"the optimum of this fleet was not proved: {result.reason}")
        return list(result.schedule.order.tolist())
