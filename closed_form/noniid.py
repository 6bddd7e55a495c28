"""Section V-A: the batches for a given set and order, for non-IID data."""

import math

from wflopt.closed_form.iid import waits
from wflopt.core import Fleet, Floats, Rows, Schedule, Weights
from wflopt.core.tolerances import LAST_DIGITS

_MOST_NEWTON_STEPS = 100


def urgency(fleet: Fleet, order: Rows, loss_weight: float) -> Floats:
    """a_i = A q_i^2 / C_i. A device that computes for s seconds adds a_i / s to the loss."""
    share: Floats = fleet.weight[order] / fleet.weight[order].sum()
    return loss_weight * share**2 / fleet.rate[order]


def remaining_batches(fleet: Fleet, order: Rows, first_batch: float) -> Schedule:
    """Theorem 5: given the first device's batch, the others compute until their uploads."""
    return Schedule.back_to_back(fleet, order, first_batch / fleet.rate[order[0]])


def first_batch(fleet: Fleet, order: Rows, goal: Weights, *, as_printed: bool = False) -> float:
    """Theorem 6: the first device's best batch, C_1 t, where sum a_i / (t + W_i)^2 = B.

    The paper prints the sum from i = 2, which loses the first device's own term.
    """
    terms = slice(1 if as_printed else 0, None)
    a, wait = urgency(fleet, order, goal.loss_weight), waits(fleet, order)
    return float(fleet.rate[order[0]]) * balance_point(a[terms], wait[terms], goal.time_weight)


def balance_point(a: Floats, wait: Floats, time_weight: float) -> float:
    """The t at which sum a_i / (t + wait_i)^2 falls to `time_weight`; 0 if it starts below.

    The paper bisects. Newton's method finds the same root in a few steps: the sum to the power
    -1/2 is concave and nearly linear in t, so steps from the left never overshoot.
    """
    if len(a) == 0:
        return 0.0
    t = max(0.0, math.sqrt(a[0] / time_weight) - wait[0])
    for _ in range(_MOST_NEWTON_STEPS):
        start = t + wait
        terms = a / start**2
        total = terms.sum()
        step = (math.sqrt(total / time_weight) - 1) * total / (terms / start).sum()
        if step <= LAST_DIGITS * t:
            break
        t += step
    return float(t)


def best_schedule(fleet: Fleet, order: Rows, goal: Weights) -> Schedule:
    """Theorem 5 and the corrected Theorem 6 on a given order."""
    return remaining_batches(fleet, order, first_batch(fleet, order, goal))
