"""Section V-B: the upload order, for non-IID data."""

from collections.abc import Iterator

import numpy as np

from wflopt.closed_form import iid, noniid
from wflopt.core import Fleet, Rows, Weights


def base_order(fleet: Fleet) -> Rows:
    """Non-decreasing p^2 / (C M): the paper's p^2/C for equal M, and its p^2/M for equal C."""
    return np.argsort(fleet.weight**2 / fleet.rate / fleet.upload_time, kind="stable")


def candidates(fleet: Fleet) -> Iterator[Rows]:
    """Lines 1-7 of Algorithm 2: each device in turn moves to the front of the base order."""
    base = base_order(fleet)
    for row in range(len(fleet)):
        yield np.concatenate(([row], base[base != row]))


def algorithm2(fleet: Fleet, goal: Weights) -> Rows:
    """Algorithm 2: the candidate with the least printed score k (lines 8-15).

    The printed text never sets the total batch D. This takes the base order's best.
    """
    total = float(noniid.best_schedule(fleet, base_order(fleet), goal).batch.sum())

    def score(order: Rows) -> float:
        t1 = iid.first_start(iid.totals(fleet, order), total)
        a, wait = noniid.urgency(fleet, order, goal.loss_weight), iid.waits(fleet, order)
        return t1 + float((a[1:] / (t1 + wait[1:])).sum())

    return min(candidates(fleet), key=score)


def algorithm2_corrected(fleet: Fleet, goal: Weights) -> Rows:
    """Algorithm 2 as Remark 7 intends it: the candidate with the least true objective."""

    def controllable_cost(order: Rows) -> float:
        a, wait = noniid.urgency(fleet, order, goal.loss_weight), iid.waits(fleet, order)
        t = noniid.balance_point(a, wait, goal.time_weight)
        return goal.time_weight * t + float((a / (t + wait)).sum())

    return min(candidates(fleet), key=controllable_cost)
