"""A close test of one set, which heeds that its members cannot all upload at the mean time."""

import math

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.compiled import inlined, subroutine
from wflopt.core.objective import Objective
from wflopt.core.tolerances import LONG_ROUNDING, SHORT_ROUNDING
from wflopt.solvers.noniid.kernels import Devices

_MOST_CROWDED = 200
"""The test takes time and memory by the square of a set's size, so larger ones skip it."""
_MOST_NEWTON_STEPS = 50
_START_PRECISION = 1e-8
"""Relative. The cost is flat at the best first start, so its own error is the square of this."""


@subroutine
def may_beat_when_crowded(
    kinds: Devices, objective: Objective, cutoff: float, members: Rows
) -> bool:
    """Whether the set's variance term and time may cost less than the cutoff. Its members come by
    falling urgency over upload time. Newton's method finds the first start, as in Theorem 6."""
    if len(members) > _MOST_CROWDED:
        return True
    weight = uploads = 0.0
    for member in members:
        weight, uploads = weight + kinds.weight[member], uploads + kinds.upload_time[member]
    urgency, wait = _loss_terms(kinds, members, weight)
    time_weight = objective.time_weight
    allowed = cutoff - time_weight * uploads
    if objective.deadline > 0:
        start = objective.deadline * (1 + SHORT_ROUNDING) - uploads
    else:  # The last group is everyone, and its first term is the first upload's.
        start = math.sqrt(urgency[len(urgency) - len(members)] / time_weight)
    for _ in range(_MOST_NEWTON_STEPS):
        loss, slope, curvature = 0.0, 0.0, 0.0
        for i in range(len(urgency)):
            inverse = 1 / (start + wait[i])
            term = urgency[i] * inverse
            loss += term
            slope += term * inverse
            curvature += term * inverse**2
        if (loss + time_weight * start) * (1 - LONG_ROUNDING) < allowed:
            return True
        step = (math.sqrt(slope / time_weight) - 1) * slope / curvature if time_weight > 0 else 0.0
        if step <= _START_PRECISION * start:
            return False
        start += step
    return True


@inlined
def _loss_terms(kinds: Devices, members: Rows, weight: float) -> tuple[Floats, Floats]:
    """Numbers a_k and W_k such that, in any order, the loss is at least sum a_k / (t + W_k).

    The members come by falling ratio b / M. The loss is a sum, over the groups of the first so
    many, of the step in the ratio times the group's sum of M_i / s_i. That sum is least if the
    group uploads last, shortest first.
    """
    size = len(members)
    urgency, wait = np.empty(size * size), np.empty(size * size)
    group_uploads = np.empty(size)  # Kept sorted as the group grows.
    terms = 0
    for newest in range(size):
        upload_time = kinds.upload_time[members[newest]]
        place = newest
        while place > 0 and group_uploads[place - 1] > upload_time:
            group_uploads[place] = group_uploads[place - 1]
            place -= 1
        group_uploads[place] = upload_time

        ratio_step = kinds.urgency[members[newest]] / upload_time
        if newest + 1 < size:
            following = members[newest + 1]
            ratio_step -= kinds.urgency[following] / kinds.upload_time[following]
        if ratio_step > 0:
            waited = 0.0
            for outsider in members[newest + 1 :]:
                waited += kinds.upload_time[outsider]
            for seconds in group_uploads[: newest + 1]:
                urgency[terms], wait[terms] = ratio_step * seconds / weight**2, waited
                terms += 1
                waited += seconds
    return urgency[:terms], wait[:terms]
