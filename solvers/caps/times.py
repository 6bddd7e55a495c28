"""What the searches over a range of times share.

A *time* is the round time, or where all take part, the first start. Either way, the controllable
cost is the loss plus B times the time. A *score* is the loss, or for pooled batches, minus their
total; so for one set it is linear in the devices' terms.
"""

import math

from wflopt.core import Instance
from wflopt.core.tolerances import DEADLINE_SLACK, LONG_ROUNDING


def all_times(instance: Instance, cost: float) -> tuple[float, float]:
    """The range of times in which a schedule may cost less than this."""
    if instance.goal.deadline is not None:
        time = instance.goal.deadline * DEADLINE_SLACK
        if not instance.selects:
            time -= instance.least_upload_time
        return time, time
    if not instance.selects:
        return 0.0, cost / instance.time_weight
    return instance.least_upload_time, (cost - instance.least_drift) / instance.time_weight


def loss_of(instance: Instance, score: float) -> float:
    """Infinite if the score misses the goal."""
    if not instance.pooled:
        return score
    if instance.goal.total_batch is not None:
        return 0.0 if score < -instance.goal.total_batch * (1 - LONG_ROUNDING) else math.inf
    return instance.loss_weight / -score if score < 0 else math.inf


def score_limit(instance: Instance, cost: float, time: float) -> float:
    """The score below which a schedule with this time costs less than `cost`."""
    most_loss = cost - instance.time_weight * time
    if not instance.pooled:
        return most_loss
    if instance.goal.total_batch is not None:
        return -instance.goal.total_batch * (1 - LONG_ROUNDING)
    return -instance.loss_weight / most_loss if most_loss > 0 else -math.inf
