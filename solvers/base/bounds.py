"""Lower bounds that take about as long as a sort, for a search that has to stop early."""

import numpy as np

from wflopt.core import Instance
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.formulations.data.iid import cell_bounds
from wflopt.solvers.base.order_problem import OrderProblem, chord_bound

_STARTS_TRIED = 12
"""Each takes a pass over the fleet, and the chords gain little after so many."""


def quick_bound(instance: Instance) -> float:
    """A lower bound on the controllable part. Caps and whole batches can only add to it."""
    if not instance.selects:
        return order_bound(OrderProblem.of(instance)) * (1 - LONG_ROUNDING)
    # By Cauchy-Schwarz, sum q_i^2 / D_i >= 1 / sum D_i: no set costs less than in problem (3).
    _, bounds = cell_bounds(instance)
    return float(bounds.min()) * (1 - LONG_ROUNDING) + instance.least_drift


def order_bound(problem: OrderProblem) -> float:
    """1 / s is at least the mean of 1 / x over the upload, and the base order makes the sum of
    those means least. The excess is least for the last place, and someone pays it for the first."""
    urgency, upload_time = problem.urgency, problem.upload_time
    wait = np.concatenate(([0.0], upload_time[:-1])).cumsum()
    last_wait = wait[-1] + (upload_time[-1] - upload_time)

    def mean_loss(start: np.ndarray | float) -> np.ndarray:
        return np.asarray(urgency / upload_time * np.log1p(upload_time / start))

    def least_loss(first: float) -> float:
        last = first + np.maximum(last_wait, 0) * (1 + LONG_ROUNDING)
        excess_last = urgency / last - mean_loss(last)
        excess_first = urgency / first - mean_loss(first)
        excess = excess_last.sum() + (excess_first - excess_last).min()
        return float(mean_loss(first + wait).sum() + excess)

    losses = {start: least_loss(start) for start in problem.start_range()}
    for _ in range(_STARTS_TRIED):
        bound, start = chord_bound(losses, problem.time_weight)
        if start in losses:
            break
        losses[start] = least_loss(start)
    return bound
