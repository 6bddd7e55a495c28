"""An order's batches and cost, in a round where taking part, samples and seconds have prices.

Any price may be negative. The code is in loops, since those compile far sooner than array formulas.
"""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.compiled import compiled, inlined, subroutine
from wflopt.core.objective import Columns, Objective, cost, finished_batch, term
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.batches.priced_batches import Row, Uploads, best_under_row

_ROUNDED_UP = 8
"""The first devices have the smallest batches, so a later start may pay for one more of theirs."""


class Limits(NamedTuple):
    """A round's own rules. Those without batches are `of_selected @ x + of_round V <= limit`."""

    of_selected: Floats
    of_round: Floats
    limit: Floats
    longest: float
    row: Row
    """One rule on batches, over the whole fleet and the whole round."""
    joining_uses: Floats
    """Of that rule."""


class Round(NamedTuple):
    objective: Objective
    devices: Columns
    limits: Limits
    joining: Floats
    per_sample: Floats
    """The prices."""


class Tried(NamedTuple):
    order: Rows
    start: float
    batch: Floats
    cost: float
    missed: float
    """By how much it breaks the rules, each as a share of its terms."""


@compiled
def tried(problem: Round, order: Rows, guess: float) -> Tried:
    """With its best first start and batches. Whole ones are only rounded."""
    missed, shortest, longest = rules_at(problem.limits, order)
    own, row = _uploads_of(problem, order, shortest, longest, guess)
    start, batch, least = guess, own.rate, math.inf
    if own.earliest <= own.latest:
        start, batch, least, _ = best_under_row(problem.objective, own, row)
    if not least < math.inf:
        return Tried(order, guess, own.rate, math.inf, missed + 1)
    if problem.objective.whole:
        start, batch = _whole(problem, order, own, row, start, batch)
    return Tried(order, start, batch, _cost_of(problem, order, start, batch), missed)


@compiled
def rules_at(limits: Limits, order: Rows) -> tuple[float, float, float]:
    """How far the rules about the set are missed, and the range that the others leave for V."""
    missed, shortest, longest = 0.0, 0.0, limits.longest
    for row in range(len(limits.limit)):
        room, size = limits.limit[row], abs(limits.limit[row])
        for device in order:
            room -= limits.of_selected[row, device]
            size += abs(limits.of_selected[row, device])
        if limits.of_round[row] > 0:
            longest = min(longest, room / limits.of_round[row])
        elif limits.of_round[row] < 0:
            shortest = max(shortest, room / limits.of_round[row])
        elif room < -LONG_ROUNDING * size:
            missed -= room / size
    return missed, shortest, longest


@inlined
def _uploads_of(
    problem: Round, order: Rows, shortest: float, longest: float, guess: float
) -> tuple[Uploads, Row]:
    objective, devices, limits = problem.objective, problem.devices, problem.limits
    table = np.empty((6, len(order)))
    rate, wait, cap, numerator, charge, uses = (
        table[0],
        table[1],
        table[2],
        table[3],
        table[4],
        table[5],
    )
    uploads = weights = earliest = 0.0
    room = limits.row.room
    for place, device in enumerate(order):
        rate[place], wait[place], cap[place] = devices.rate[device], uploads, devices.cap[device]
        charge[place], uses[place] = problem.per_sample[device], limits.row.per_sample[device]
        if objective.whole:
            earliest = max(earliest, 1 / rate[place] - uploads)
        uploads += devices.upload_time[device]
        weights += devices.weight[device]
        room -= limits.joining_uses[device]
    for place, device in enumerate(order):
        numerator[place] = objective.loss_weight * (devices.weight[device] / weights) ** 2
    earliest, latest = max(earliest, shortest - uploads), longest - uploads
    if earliest - latest <= LONG_ROUNDING * longest:
        latest = max(earliest, latest)
    other_cost, usual = abs(objective.time_weight) * uploads, guess if guess > 0 else uploads
    own = Uploads(rate, wait, cap, numerator, charge, earliest, latest, other_cost, usual)
    return own, Row(uses, limits.row.per_second, room - limits.row.per_second * uploads)


@inlined
def _whole(
    problem: Round, order: Rows, own: Uploads, row: Row, start: float, batch: Floats
) -> tuple[float, Floats]:
    """The best of a few first starts. A device that had time to spare keeps about its batch."""
    best_start, best, least = start, batch, math.inf
    for raised in range(-1, min(len(order), _ROUNDED_UP)):
        at = start
        if raised >= 0:
            at = min(np.ceil(batch[raised]) / own.rate[raised] - own.wait[raised], own.latest)
        whole, needed, used = np.empty(len(order)), own.earliest, 0.0
        for i in range(len(order)):
            cap = own.cap[i]
            if batch[i] < own.rate[i] * (start + own.wait[i]):
                cap = min(cap, np.floor(batch[i] + (0.5 if row.per_sample[i] == 0 else 0.0)))
            whole[i] = max(
                finished_batch(problem.objective, own.rate[i], cap, at + own.wait[i]), 1.0
            )
            needed = max(needed, whole[i] / own.rate[i] - own.wait[i])
            used += row.per_sample[i] * whole[i]
        at = needed if problem.objective.time_weight >= 0 else max(at, needed)
        value = _cost_of(problem, order, at, whole)
        if raised < 0 or (value < least and used + row.per_second * at <= row.room):
            best_start, best, least = at, whole, value
    return best_start, best


@subroutine
def _cost_of(problem: Round, order: Rows, start: float, batch: Floats) -> float:
    objective, devices = problem.objective, problem.devices
    terms = weights = drifts = prices = 0.0
    round_time = start
    for place, device in enumerate(order):
        terms += term(objective, devices.weight[device], batch[place])
        weights += devices.weight[device]
        drifts += devices.weight[device] * devices.drift[device]
        round_time += devices.upload_time[device]
        prices += problem.joining[device] + problem.per_sample[device] * batch[place]
    return float(cost(objective, terms, weights, drifts, round_time) + prices)
