"""Problem (3) without a proof: local search from the best prefix by rate / upload time."""

import math
from typing import get_args

import numpy as np

from wflopt.closed_form.iid import upload_order
from wflopt.closed_form.selection import Reading, algorithm1
from wflopt.core import Deadline, Floats, Instance, Rows
from wflopt.core.arrays import Flags
from wflopt.solvers.compiled import compiled
from wflopt.solvers.iid.shortlist import Shortlist, without_late_devices
from wflopt.solvers.options import Options

_FEW_DEVICES = 500
_MOST_SWEEPS = 50
_MOST_KICKS = 64
_DEVICES_SWEPT_IN_KICKS = 1_000_000

_Goal = tuple[float, float, float, float]
"""A, B, the deadline and the total batch, with 0 for what the goal does not have."""


def search_selection(instance: Instance, short: Shortlist, options: Options) -> Rows:
    """Add or drop one device while that helps. Then force each of the closest calls the other
    way and descend again, which finds the swaps that single moves miss."""
    if not options.has_time_for(len(short.devices)):
        return short.prefix
    fleet, starts = instance.fleet, [short.prefix]
    if len(fleet) <= _FEW_DEVICES and not isinstance(instance.goal, Deadline):
        # On a small fleet, Algorithm 1 now and then lands nearer the optimum than the prefix.
        answers = (algorithm1(fleet, instance.goal, reading) for reading in get_args(Reading))
        starts += [answer for answer in answers if len(answer)]
    devices = upload_order(fleet, np.union1d(short.devices, np.concatenate(starts)))
    goal = (
        instance.loss_weight,
        instance.time_weight,
        (instance.goal.deadline or 0.0),
        (instance.goal.total_batch or 0.0),
    )
    problem = (fleet.rate[devices], fleet.upload_time[devices], goal)
    flipped, trials = np.empty(len(devices)), [np.isin(devices, start) for start in starts]
    chosen = min(trials, key=lambda trial: _descend(*problem, trial, flipped, -1))
    value = _descend(*problem, chosen, flipped, -1)

    kicks = min(_MOST_KICKS, _DEVICES_SWEPT_IN_KICKS // len(devices))
    for device in np.argsort(flipped)[:kicks]:
        if options.out_of_time:
            break
        trial = chosen.copy()
        trial[device] = not trial[device]
        _descend(*problem, trial, flipped, device)
        if (trial_value := _descend(*problem, trial, flipped, -1)) < value:
            chosen, value = trial, trial_value
    return without_late_devices(instance, devices[chosen])


@compiled
def _value(goal: _Goal, rate: float, lost: float) -> float:
    """Ranks sets as the objective does."""
    loss_weight, time_weight, deadline, total_batch = goal
    if rate <= 0:
        return math.inf
    if deadline:
        return lost - rate * deadline
    if total_batch:
        return (total_batch + lost) / rate
    return 2 * math.sqrt(loss_weight * time_weight / rate) + time_weight * lost / rate


@compiled
def _descend(
    rate: Floats, upload_time: Floats, goal: _Goal, chosen: Flags, flipped: Floats, held: int
) -> float:
    """Sweep the devices, flipping any but `held` that lowers the value, until none does.
    Leaves in `flipped` the value that flipping each would give."""
    value, improved = math.inf, True
    for sweep in range(_MOST_SWEEPS + 1):
        count, total_rate, lost, uploads = 0, 0.0, 0.0, 0.0
        for i in range(len(rate) - 1, -1, -1):
            if chosen[i]:
                count, uploads = count + 1, uploads + upload_time[i]
                total_rate, lost = total_rate + rate[i], lost + rate[i] * uploads
        value = _value(goal, total_rate, lost)
        if not improved or sweep == _MOST_SWEEPS:
            break
        improved, rate_before, uploads_after = False, 0.0, uploads
        for i in range(len(rate)):
            sign = -1 if chosen[i] else 1
            uploads_after -= upload_time[i] * chosen[i]
            change = sign * (upload_time[i] * (rate_before + rate[i]) + rate[i] * uploads_after)
            other_rate = total_rate + sign * rate[i] if count + sign else 0.0
            flipped[i] = _value(goal, other_rate, lost + change)
            if i != held and flipped[i] + 1e-13 * abs(flipped[i]) < value:
                chosen[i], improved, value = not chosen[i], True, flipped[i]
                count, total_rate, lost = count + sign, other_rate, lost + change
            rate_before += rate[i] * chosen[i]
    return value
