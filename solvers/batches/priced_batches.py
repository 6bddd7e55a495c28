"""The compiled search for an order's batches under prices on samples, and at most one row.

It has three levels. At a given first start and given prices, a formula gives the batches. Their
cost is convex in the first start, so its slope leads to the best start. And that least cost is
concave in the row's price, with the row's excess as its slope, which leads to the best price.
"""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.compiled import compiled, inlined, subroutine
from wflopt.core.objective import Objective
from wflopt.core.ranking import rising_order

_START_PRECISION, _PRICE_PRECISION = 1e-13, 1e-11
"""Each search ends when its value is within this share of its bound."""
_MOST_STEPS = 100
_FIRST_STRIDE, _LONGER = 0.1, 4.0
"""A search strides on until the slope changes its sign, so many times further each time."""


class Uploads(NamedTuple):
    """The devices of an order, and the range of its first start."""

    rate: Floats
    wait: Floats
    cap: Floats
    numerator: Floats
    """A q^2, unless batches are pooled."""
    charge: Floats
    """What a sample costs."""
    earliest: float
    latest: float
    other_cost: float
    """In problem (3) the first start may be 0, so there the uploads give the cost its size."""
    usual: float
    """A guess."""


class Row(NamedTuple):
    """per_sample @ batches + per_second * first start <= room."""

    per_sample: Floats
    per_second: float
    room: float


class _Prices(NamedTuple):
    sample: Floats
    second: float
    worthwhile: Floats
    """Beyond this batch, or if pooled this total, a device's sample costs more than it gains."""
    cheapest_first: Rows


class _Point(NamedTuple):
    """On a convex function."""

    at: float
    value: float
    slope: float


class _Trial(NamedTuple):
    """The best schedule at one price of the row."""

    price: float
    start: float
    batch: Floats
    cost: float
    """Without that price."""
    excess: float
    bound: float
    """No schedule that meets the row costs less."""


@compiled
def best_under_row(
    objective: Objective, devices: Uploads, row: Row
) -> tuple[float, Floats, float, float]:
    """The first start, the batches, their cost, and a bound. The cost is infinite if no price was
    found at which the row is met."""
    # Without charges, any price leaves the samples in the row's order.
    ranked = rising_order(row.per_sample if objective.pooled else row.per_sample[:0])
    over = _trial(objective, devices, row, 0.0, devices.usual, ranked)
    if over.excess <= 0:
        return over.start, over.batch, over.cost, over.bound

    size = (np.abs(row.per_sample) * over.batch).sum() + abs(row.per_second) * over.start
    price = _FIRST_STRIDE * (over.cost + devices.other_cost) / (size + over.excess)
    under, bound = over, over.bound
    for step in range(_MOST_STEPS):
        trial = _trial(objective, devices, row, price, under.start, ranked)
        bound = max(bound, trial.bound)
        if trial.excess > 0:
            over = trial
        else:
            under = trial
        if under.excess > 0:
            price *= _LONGER
            continue
        # The row is linear, so this blend meets it exactly. The loss is convex, so it costs no
        # more than the blend of the two costs.
        share = over.excess / (over.excess - under.excess)
        start = (1 - share) * over.start + share * under.start
        batch = (1 - share) * over.batch + share * under.batch
        cost = _cost(objective, devices, start, batch)
        if cost - bound <= _PRICE_PRECISION * (bound + devices.other_cost):
            return start, batch, cost, bound
        price = _next_try(_negated(over), _negated(under), step)
    return over.start, over.batch, math.inf, bound


@subroutine
def _negated(trial: _Trial) -> _Point:
    return _Point(trial.price, -trial.cost - trial.price * trial.excess, -trial.excess)


@subroutine
def _trial(
    objective: Objective, devices: Uploads, row: Row, price: float, guess: float, ranked: Rows
) -> _Trial:
    sample = devices.charge + price * row.per_sample
    if objective.pooled and devices.charge.any():
        ranked = rising_order(sample)
    worthwhile = np.full(len(sample), math.inf)
    for i in range(len(sample)):
        if objective.total_batch > 0 and sample[i] >= 0:
            worthwhile[i] = objective.total_batch
        elif sample[i] > 0:
            numerator = objective.loss_weight if objective.pooled else devices.numerator[i]
            worthwhile[i] = math.sqrt(numerator / sample[i])
    prices = _Prices(sample, objective.time_weight + price * row.per_second, worthwhile, ranked)
    batch = np.empty(len(sample))
    start, least = _best_start(objective, devices, prices, guess, batch)
    excess = (row.per_sample * batch).sum() + row.per_second * start - row.room
    cost = _cost(objective, devices, start, batch)
    return _Trial(price, start, batch, cost, excess, least - price * row.room)


@subroutine
def _cost(objective: Objective, devices: Uploads, start: float, batch: Floats) -> float:
    if objective.pooled:
        loss = objective.loss_weight / batch.sum()
    else:
        loss = (devices.numerator / batch).sum()
    return float(loss + (devices.charge * batch).sum() + objective.time_weight * start)


@inlined
def _best_start(
    objective: Objective, devices: Uploads, prices: _Prices, guess: float, batch: Floats
) -> tuple[float, float]:
    """The first start, and a bound on the cost at these prices. It fills in the batches."""
    start = min(max(guess, devices.earliest), devices.latest)
    stride = _FIRST_STRIDE * (start if start > 0 else devices.latest * 1e-4)
    low, high = _Point(-math.inf, math.inf, 0.0), _Point(math.inf, math.inf, 0.0)
    bound = -math.inf
    for step in range(_MOST_STEPS):
        here = _at_start(objective, devices, prices, start, batch)
        if here.slope == 0 or start == (devices.earliest if here.slope > 0 else devices.latest):
            return start, here.value
        if here.slope > 0:
            high = here
        else:
            low = here
        if high.at - low.at == math.inf:
            start += -stride if here.slope > 0 else stride
            start, stride = min(max(start, devices.earliest), devices.latest), stride * _LONGER
            continue
        bound = high.value + high.slope * (_where_tangents_meet(low, high) - high.at)
        if here.value - bound <= _START_PRECISION * abs(here.value) < math.inf:
            break
        start = _next_try(low, high, step)
    return here.at, bound


@inlined
def _at_start(
    objective: Objective, devices: Uploads, prices: _Prices, start: float, batch: Floats
) -> _Point:
    """Fills in the best batches. A later start helps only the devices that are short of time."""
    rate, wait, cap = devices.rate, devices.wait, devices.cap
    price, worthwhile = prices.sample, prices.worthwhile
    value, slope = prices.second * start, prices.second
    if not objective.pooled:
        for i in range(len(batch)):
            computed = rate[i] * (start + wait[i])
            batch[i] = min(computed, cap[i], worthwhile[i])
            inverse = 1 / batch[i]
            loss = devices.numerator[i] * inverse
            value += loss + price[i] * batch[i]
            slope += (price[i] - loss * inverse) * rate[i] if batch[i] == computed else 0.0
        return _Point(start, value, slope)

    total, hurried_rate, last_price = 0.0, 0.0, 0.0
    for i in prices.cheapest_first:
        computed = rate[i] * (start + wait[i])
        wanted = worthwhile[i] - total
        batch[i] = max(min(computed, cap[i], wanted), 0.0)
        total += batch[i]
        value += price[i] * batch[i]
        if wanted > 0:
            last_price = max(price[i], 0.0)
            if computed < min(cap[i], wanted):
                hurried_rate += rate[i]
                slope += price[i] * rate[i]
    # What one more sample is worth: it lowers the loss, or else replaces the dearest in the total.
    worth = last_price if objective.total_batch > 0 else objective.loss_weight / total**2
    return _Point(start, value + objective.loss_weight / total, slope - worth * hurried_rate)


@subroutine
def _where_tangents_meet(low: _Point, high: _Point) -> float:
    """The function is above both, so its least value is at least theirs there."""
    if not math.isfinite(low.value):
        return low.at
    width = high.at - low.at
    share = (high.slope - (high.value - low.value) / width) / (high.slope - low.slope)
    return low.at + width * min(max(share, 0.0), 1.0)


@subroutine
def _next_try(low: _Point, high: _Point, step: int) -> float:
    """In turn: where the slope would be 0 on a parabola, and where a kink would be."""
    if step % 2:
        guess = low.at + (high.at - low.at) * low.slope / (low.slope - high.slope)
    else:
        guess = _where_tangents_meet(low, high)
    return guess if low.at < guess < high.at else (low.at + high.at) / 2
