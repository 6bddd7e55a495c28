"""The best batch size b for FedCS.

Each time in its greedy rule is a line in b, until two such lines cross or a device meets its cap.
Up to there, the order stays as it is, each rule's sum is a line too, and each prefix's cost is
convex. So the best size is at such a *turn*, at a rule's limit, or where a cost stops falling.
The sweep goes from each of these to the next.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wflopt.core import Constraint, Floats, Instance, Rows
from wflopt.core import objective as formulas
from wflopt.core.coefficients import for_each_device
from wflopt.core.compiled import compiled, subroutine
from wflopt.core.costs import Charges
from wflopt.core.objective import Columns, Objective, columns_of, objective_of
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.base.options import Options

_BESIDE = 1e-8
"""The cost may jump at a turn, so the sizes this share below and above it are tried too."""
_TURNS_AT_ONCE = 100


class _Limits(NamedTuple):
    """The constraints and the goal's own, with a row for each, and the candidates' costs."""

    selected: Floats
    batch: Floats
    round_time: Floats
    at_least: Floats
    at_most: Floats
    charges: Charges
    latest: float
    fills: bool
    """Whether it takes as many devices as it can, as it does under a deadline of its own."""


def better_batches(
    instance: Instance,
    rows: Rows,
    deadline: float | None,
    low: float,
    high: float,
    options: Options,
) -> Iterator[float]:
    """Ever better sizes for these candidates, up to the best from `low` to `high`."""
    devices = Columns(*(column[rows] for column in columns_of(instance)))
    objective, limits = objective_of(instance), _limits(instance, rows, deadline)
    least = math.inf
    while low <= high and not options.must_stop():
        cost, batch, low = _sweep(devices, objective, limits, float(low), float(high), least)
        if cost < least:
            least = cost
            yield batch


def _limits(instance: Instance, devices: Rows, deadline: float | None) -> _Limits:
    total = Constraint("total batch", batch=1, at_least=instance.goal.total_batch or 0)
    rules, size = [*instance.constraints, total], len(instance.fleet)
    return _Limits(
        np.array([for_each_device(rule.selected, size)[devices] for rule in rules]),
        np.array([for_each_device(rule.batch, size)[devices] for rule in rules]),
        np.array([rule.round_time for rule in rules]),
        np.array([rule.at_least for rule in rules]),
        np.array([rule.at_most for rule in rules]),
        Charges(*(part[devices] for part in instance.charges)),
        latest=float(min(deadline or math.inf, instance.goal.deadline or math.inf)),
        fills=deadline is not None,
    )


@compiled
def _sweep(
    devices: Columns, objective: Objective, limits: _Limits, batch: float, high: float, least: float
) -> tuple[float, float, float]:
    """Some turns on from `batch`: the least cost, its size, and the size to go on from."""
    best = batch
    for _ in range(_TURNS_AT_ONCE):
        first = batch * (1 + _BESIDE)
        turn = first + _probe(devices, objective, limits, first, least)[1]
        last = turn * (1 - _BESIDE)
        if objective.whole:
            first, turn = batch + 1, max(batch + 1, np.ceil(last))
            last = turn - 1
        for size in (batch, first, last):
            cost = _probe(devices, objective, limits, size, least)[0]
            if cost < least:
                least, best = cost, size
        batch = turn
        if batch > high:
            break
    return least, best, batch


@subroutine
def _probe(
    devices: Columns, objective: Objective, limits: _Limits, batch: float, to_beat: float
) -> tuple[float, float]:
    """The cost at this size, and how much the size can grow before the next turn. Each `slope`
    says how fast a number grows with the size."""
    rate, upload_time, cap, weight, drift = devices
    samples, grows = np.minimum(batch, cap), batch < cap
    ready, ready_slope = samples / rate, grows / rate
    step = batch  # At a tiny size, rounding hides some crossings.
    for most in cap:
        step = _to_zero(step, batch - most, 1.0)
    left = np.ones(len(rate), np.bool_)
    sums, sum_slopes, sizes = np.zeros((3, len(limits.at_most)))
    now = slope = terms = growing = growing_noise = weights = drifts = 0.0
    least, least_drift = math.inf, drift.min()
    charges = limits.charges
    paid, paid_slope, of_the_rest = 0.0, 0.0, charges.left_out.sum()
    for _ in range(len(rate)):
        added, end = 0, math.inf
        for i in range(len(rate)):
            if left[i] and max(now, ready[i]) + upload_time[i] < end:
                added, end = i, max(now, ready[i]) + upload_time[i]
        left[added], end_slope = False, ready_slope[added] if ready[added] > now else slope
        step = _to_zero(step, ready[added] - now, ready_slope[added] - slope)
        for i in range(len(rate)):
            if left[i]:
                own_slope = ready_slope[i] if ready[i] > now else slope
                behind = max(now, ready[i]) + upload_time[i] - end
                step = _to_zero(step, behind, own_slope - end_slope)
        now, slope = end, end_slope
        paid += charges.selected[added] + charges.batch[added] * samples[added]
        paid_slope += charges.batch[added] * grows[added]
        of_the_rest -= charges.left_out[added]
        too_dear = objective.time_weight * now + paid + least_drift >= to_beat and not limits.fills
        if too_dear or now > limits.latest * (1 + LONG_ROUNDING):
            break
        step = _to_zero(step, now - limits.latest, slope)

        is_feasible = True
        for row in range(len(sums)):
            term = limits.selected[row, added] + limits.batch[row, added] * samples[added]
            sums[row] += term
            sizes[row] += abs(term)
            sum_slopes[row] += limits.batch[row, added] * grows[added]
            value = sums[row] + limits.round_time[row] * now
            slack = LONG_ROUNDING * (sizes[row] + abs(limits.round_time[row]) * now)
            is_feasible &= limits.at_least[row] - slack <= value <= limits.at_most[row] + slack
            for limit in (limits.at_least[row], limits.at_most[row]):
                step = _to_zero(
                    step, value - limit, sum_slopes[row] + limits.round_time[row] * slope
                )

        terms += formulas.term(objective, weight[added], samples[added])
        growing += grows[added]
        weights, drifts = weights + weight[added], drifts + weight[added] * drift[added]
        growing_noise += weight[added] ** 2 * grows[added]
        # The cost stops falling where the loss falls as fast as time and samples get dearer.
        balance = objective.loss_weight / (objective.time_weight * slope + paid_slope)
        if objective.pooled:
            step = _to_zero(step, -terms - math.sqrt(balance * growing), growing)
        else:
            step = _to_zero(step, batch - math.sqrt(balance * growing_noise) / weights, 1.0)
        if is_feasible:
            cost = formulas.cost(objective, terms, weights, drifts, now) + paid + of_the_rest
            least = cost if limits.fills else min(least, cost)
    return least, step


@subroutine
def _to_zero(step: float, value: float, slope: float) -> float:
    """The step, or the shorter one at which a line reaches 0."""
    return min(step, -value / slope) if value * slope < 0 else step
