"""The loops of Proposition 1 and Algorithm 1, compiled as our own algorithms' loops are.

Each takes the devices' rates and upload times in the order of its scan.
"""

import math
from typing import NamedTuple

from wflopt.closed_form.iid import Totals
from wflopt.core import Flags, Floats, TotalBatch, Weights
from wflopt.core.compiled import compiled, subroutine

_NOBODY = Totals(0.0, 0.0, 0.0)


class Objective(NamedTuple):
    """The numbers that define f."""

    loss_weight: float
    time_weight: float
    total_batch: float
    """0 unless the goal fixes it."""
    of_nobody: float
    """f(empty)."""


def objective(goal: Weights | TotalBatch, of_nobody: float = math.inf) -> Objective:
    return Objective(goal.loss_weight, goal.time_weight, goal.total_batch or 0.0, of_nobody)


@compiled
def count_while_f_falls(rate: Floats, upload_time: Floats, goal: Objective) -> int:
    """Proposition 1: how many devices are added before one does not lower f."""
    chosen, value = _NOBODY, math.inf
    for i in range(len(rate)):
        # A device with a lower ratio uploads before those chosen so far.
        larger = _join(Totals(rate[i], upload_time[i], 0.0), chosen)
        larger_value = set_value(larger, goal)
        if larger_value >= value:
            return i
        chosen, value = larger, larger_value
    return len(rate)


@compiled
def mark_kept(
    rate: Floats, upload_time: Floats, goal: Objective, backwards: bool, kept: Flags
) -> None:
    """Lines 2-12 of Algorithm 1, which leave X in `kept`: `selection.double_greedy` on totals.

    The paper's h is f(N) - f(S). The constant cancels in a_i and b_i, and would cost digits.
    """
    count = len(rate)
    scanned_from = [_NOBODY] * (count + 1)
    for i in range(count - 1, -1, -1):
        device = Totals(rate[i], upload_time[i], 0.0)
        scanned_from[i] = _union(device, scanned_from[i + 1], backwards)

    x, f_x, f_y = _NOBODY, goal.of_nobody, set_value(scanned_from[0], goal)
    for i in range(count):
        x_with_device = _union(x, Totals(rate[i], upload_time[i], 0.0), backwards)
        y_without_device = _union(x, scanned_from[i + 1], backwards)
        f_with, f_without = set_value(x_with_device, goal), set_value(y_without_device, goal)
        kept[i] = f_x - f_with >= f_y - f_without  # a_i >= b_i
        if kept[i]:
            x, f_x = x_with_device, f_with
        else:
            f_y = f_without


@subroutine
def _union(earlier: Totals, later: Totals, backwards: bool) -> Totals:
    """In a scan that runs `backwards`, the devices scanned later upload first."""
    return _join(later, earlier) if backwards else _join(earlier, later)  # type: ignore[no-any-return]


@subroutine
def _join(first: Totals, second: Totals) -> Totals:
    """The totals of one sequence followed by another, which computes while the first uploads."""
    return Totals(
        first.rate + second.rate,
        first.upload_time + second.upload_time,
        first.overlap_batch + second.overlap_batch + second.rate * first.upload_time,
    )


@compiled
def set_value(sums: Totals, goal: Objective) -> float:
    """`iid.set_value`, and f(empty)."""
    if sums.rate == 0:
        return goal.of_nobody
    total = goal.total_batch
    if total == 0:
        total = max(sums.overlap_batch, math.sqrt(goal.loss_weight * sums.rate / goal.time_weight))
    round_time = max(0.0, (total - sums.overlap_batch) / sums.rate) + sums.upload_time
    return goal.loss_weight / total + goal.time_weight * round_time
