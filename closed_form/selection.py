"""Section IV-C: which devices take part, for IID data."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Literal, TypeVar

import numpy as np

from wflopt.closed_form import iid
from wflopt.core import Fleet, Rows, TotalBatch, Weights

Part = TypeVar("Part")
Reading = Literal["infinite", "zero", "reversed"]


def greedy(fleet: Fleet, goal: Weights | TotalBatch) -> Rows:
    """Proposition 1: add devices by non-increasing rate / upload time while f falls."""
    scan = falling_ratio(fleet)
    sums, value, count = iid.NOBODY, math.inf, 0
    for row in scan:
        # A device with a lower ratio uploads before those chosen so far.
        larger = iid.join(iid.Totals(fleet.rate[row], fleet.upload_time[row], 0.0), sums)
        larger_value = iid.set_value(larger, goal)
        if larger_value >= value:
            break
        sums, value, count = larger, larger_value, count + 1
    return iid.upload_order(fleet, scan[:count])


def double_greedy(
    items: Sequence[Part],
    value: Callable[[Part], float],
    union: Callable[[Part, Part], Part],
    empty: Part,
) -> list[int]:
    """Lines 2-12 of Algorithm 1, which maximise `value`. Returns the positions of the items kept.

    The paper's Y is X and the items not yet scanned, so each step takes a fixed number of unions.
    `union` is always given the earlier items first.
    """
    unscanned = list(accumulate(reversed(items), lambda rest, x: union(x, rest), initial=empty))
    x, value_x, value_y = empty, value(empty), value(unscanned.pop())
    kept = []
    for position, item in enumerate(items):
        x_with_item = union(x, item)
        value_with, value_without = value(x_with_item), value(union(x, unscanned.pop()))
        if value_with - value_x >= value_without - value_y:  # a_i >= b_i
            x, value_x = x_with_item, value_with
            kept.append(position)
        else:
            value_y = value_without
    return kept


def algorithm1(fleet: Fleet, goal: Weights | TotalBatch, reading: Reading = "infinite") -> Rows:
    """Algorithm 1, in O(n log n). The paper leaves f(empty) open and names two opposite orders.

    infinite: scan in Theorem 1's order, with f(empty) = infinity.
    zero:     the same with h(empty) = 0, that is f(empty) = f(N). It may select nobody.
    reversed: as `infinite`, but scan in the order that the paper's introduction names.
    """
    order = iid.upload_order(fleet)
    backwards = reading == "reversed"
    scan = falling_ratio(fleet) if backwards else order
    everyone = iid.set_value(iid.totals(fleet, order), goal)
    nobody = everyone if reading == "zero" else math.inf

    def h(sums: iid.Totals) -> float:
        # The paper's h is f(N) - f(S). The constant cancels in a_i and b_i, and would cost digits.
        return -(iid.set_value(sums, goal) if sums.rate > 0 else nobody)

    def union(earlier: iid.Totals, later: iid.Totals) -> iid.Totals:
        return iid.join(later, earlier) if backwards else iid.join(earlier, later)

    pairs = zip(fleet.rate[scan].tolist(), fleet.upload_time[scan].tolist(), strict=True)
    devices = [iid.Totals(rate, upload_time, 0.0) for rate, upload_time in pairs]
    return iid.upload_order(fleet, scan[double_greedy(devices, h, union, iid.NOBODY)])


def falling_ratio(fleet: Fleet) -> Rows:
    """The devices by non-increasing rate / upload time. Ties go by row."""
    return np.argsort(-(fleet.rate / fleet.upload_time), kind="stable")
