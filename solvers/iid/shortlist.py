"""Problem (3): bounds on the optimal round time, and the devices that can be in an optimum."""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from wflopt.core import Deadline, Fleet, Floats, Goal, Instance, Rows, TotalBatch, Weights
from wflopt.solvers.compiled import compiled

_PAD = 1e-9
_FIRST_LOOK = 4096


@dataclass(frozen=True)
class Shortlist:
    devices: Rows
    """In Theorem 1's order. Some optimum uses no other."""
    shortest: float
    longest: float
    """The optimal round time lies between these two."""
    prefix: Rows
    """The best set among those that take the highest ratios of rate to upload time."""


def line_values(goal: Goal, rate: Floats, lost: Floats) -> Floats:
    """The objective of sets that collect `rate` V - `lost` samples in a round of length V.

    A set whose first device would start before time 0 is priced as if that were allowed. It is
    then worse than the same set without that device, so the least value is the true optimum.
    """
    delay: Floats = lost / rate
    if isinstance(goal, TotalBatch):
        return goal.total_batch / rate + delay
    if isinstance(goal, Weights):
        root: Floats = np.sqrt(goal.loss_weight * goal.time_weight / rate)
        return 2 * root + goal.time_weight * delay
    # The factor covers the rounding in a difference of nearly equal numbers.
    computing = np.maximum(goal.deadline * (1 + 1e-15) - delay, 0)
    with np.errstate(divide="ignore"):
        return goal.loss_weight / (rate * computing)


def shortlist(instance: Instance) -> Shortlist:
    fleet, goal = instance.fleet, instance.goal
    seconds_per_rate = fleet.upload_time / fleet.rate
    if isinstance(goal, Deadline):
        seconds_per_rate[fleet.upload_time >= goal.deadline] = math.inf
    count = _FIRST_LOOK
    while True:  # Sorting a million devices is wasted when a hundred fill the round.
        top = np.argpartition(seconds_per_rate, count)[:count] if count < len(fleet) else None
        top = seconds_per_rate.argsort() if top is None else top[seconds_per_rate[top].argsort()]
        rate, tail = fleet.rate[top], fleet.upload_time[top].cumsum()
        total_rate = rate.cumsum()
        values = line_values(goal, total_rate, (rate * tail).cumsum())
        best = int(values.argmin())
        shortest, longest = _round_time_range(goal, float(values[best]), math.inf)
        if count >= len(fleet) or tail[-1] >= longest:
            break
        count *= 16
    # No set whose uploads fit into the round has more rate than this prefix.
    most_rate = float(total_rate[min(int(tail.searchsorted(longest)), len(top) - 1)])
    shortest, longest = _round_time_range(goal, float(values[best]), most_rate)
    return Shortlist(undominated(fleet, longest), shortest, longest, top[best::-1])


def undominated(fleet: Fleet, horizon: float) -> Rows:
    """In Theorem 1's order, the devices that a round of at most `horizon` seconds may need.

    A device is not needed if those that compute and upload no slower already fill the horizon.
    """
    fastest_first = np.argsort(-fleet.rate)
    kept: Rows = fastest_first[_fits_among_betters(fleet.upload_time[fastest_first], horizon)]
    return kept[np.argsort(fleet.rate[kept] / fleet.upload_time[kept])]


def without_late_devices(instance: Instance, order: Rows) -> Rows:
    """Drop the first devices for as long as they would have to start before time 0."""
    fleet, goal = instance.fleet, instance.goal
    rate, tail = fleet.rate[order[::-1]], fleet.upload_time[order[::-1]].cumsum()
    values = line_values(goal, rate.cumsum(), (rate * tail).cumsum())
    return order[len(order) - 1 - int(values.argmin()) :]


def _round_time_range(goal: Goal, value: float, most_rate: float) -> tuple[float, float]:
    if isinstance(goal, Deadline):
        return goal.deadline, goal.deadline
    if isinstance(goal, TotalBatch):
        return goal.total_batch / most_rate * (1 - _PAD), value * (1 + _PAD)
    # At an optimum the loss is B times the mean computing time, which is sqrt(A / (B c)).
    computing = math.sqrt(goal.loss_weight / (goal.time_weight * most_rate))
    return computing * (1 - _PAD), (value / goal.time_weight - computing) * (1 + _PAD)


@compiled
def _fits_among_betters(upload_time: Floats, horizon: float) -> np.ndarray:
    """For each device: do its upload and all earlier uploads that are no longer fit the horizon?

    The heap holds the shortest uploads so far that fit together, negated to put the longest on top.
    """
    fits = np.zeros(len(upload_time), dtype=np.bool_)
    heap, filled = [0.0], 0.0
    for device, seconds in enumerate(upload_time):
        if filled + seconds <= horizon:
            heapq.heappush(heap, -seconds)
            filled += seconds
            fits[device] = True
        elif seconds < -heap[0]:
            filled += seconds + heapq.heapreplace(heap, -seconds)
            fits[device] = True
    return fits
