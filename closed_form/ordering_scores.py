"""The scores of one candidate of Algorithm 2, rounded down. They are compiled, as our loops are.

The arrays are in the base order, and the candidate moves the device at `first` to the front. A call
takes time in proportion to the devices, so Ctrl-C is seen between two candidates.
"""

import math

from wflopt.core import Floats
from wflopt.core.compiled import compiled, subroutine

_ROUNDING = 1e-11
"""The most relative error of a sum over the devices."""
_MOST_NEWTON_STEPS = 100
_SMALL_STEP = 1e-8
"""The cost is flat at its least, so an error of this share of t is lost in the cost's rounding."""


@compiled
def printed_score(
    first: int, a: Floats, wait: Floats, upload_time: Floats, rate: Floats, total: float
) -> float:
    """k = t1 + the sum, over all but the first device, of a_i / (t1 + W_i)."""
    total_rate, overlap_batch = 0.0, 0.0
    for i in range(len(a)):
        total_rate += rate[i]
        overlap_batch += rate[i] * _wait_after_move(i, first, wait[i], upload_time[first])
    # D - R may cancel to nothing but rounding, so each term takes the t1 that makes it least.
    least_t1 = max(0.0, (total * (1 - _ROUNDING) - overlap_batch) / total_rate)
    most_t1 = max(0.0, (total * (1 + _ROUNDING) - overlap_batch) / total_rate)
    score = least_t1
    for i in range(len(a)):
        if i != first:
            score += a[i] / (most_t1 + _wait_after_move(i, first, wait[i], upload_time[first]))
    return score * (1 - _ROUNDING)


@compiled
def true_score(
    first: int, a: Floats, wait: Floats, upload_time: Floats, time_weight: float
) -> float:
    """B t + the sum of a_i / (t + W_i), at the t that `noniid.balance_point` finds."""
    t = math.sqrt(a[first] / time_weight)
    for _ in range(_MOST_NEWTON_STEPS):
        loss, slope, bend = 0.0, 0.0, 0.0
        for i in range(len(a)):
            inverse = 1 / (t + _wait_after_move(i, first, wait[i], upload_time[first]))
            loss += a[i] * inverse
            slope += a[i] * inverse**2
            bend += a[i] * inverse**3
        step = (math.sqrt(slope / time_weight) - 1) * slope / bend
        if step <= _SMALL_STEP * t:
            break
        t += step
    return (time_weight * t + loss) * (1 - _ROUNDING)


@subroutine
def _wait_after_move(i: int, first: int, base_wait: float, first_upload_time: float) -> float:
    """W_i in the candidate: the devices that were overtaken wait for one more upload."""
    if i < first:
        return base_wait + first_upload_time
    return 0.0 if i == first else base_wait
