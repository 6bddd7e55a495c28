"""Problem (3) without a proof: local search from the best prefix by rate / upload time."""

import math
from itertools import combinations
from typing import NamedTuple, get_args

import numpy as np

from wflopt.closed_form.iid import upload_order
from wflopt.closed_form.selection import Reading, algorithm1
from wflopt.core import Floats, Instance, Rows
from wflopt.core.arrays import Flags
from wflopt.core.compiled import compiled, inlined, subroutine
from wflopt.core.objective import Objective, objective_of
from wflopt.core.tolerances import SHORT_ROUNDING
from wflopt.solvers.base.options import Options
from wflopt.solvers.base.search import accepts
from wflopt.solvers.batches.incumbent import Incumbent, best_of
from wflopt.solvers.iid.shortlist import Shortlist, shortlist, without_late_devices

_FEW_DEVICES = 500
"""Algorithm 1 sorts the whole fleet, so it gives starts only up to this size."""
_NOBODY = -1

# The budget is counted in steps and not in seconds, so that the result is repeatable.
_MOST_SWEEPS = 50
_MOST_KICKS = 64
_MOST_PAIRED = 11
_DEVICES_SWEPT_IN_KICKS = 1_000_000


class _Candidates(NamedTuple):
    """The devices to choose from, in Theorem 1's order."""

    rate: Floats
    upload_time: Floats


@accepts(problems=["iid"])
def good_selection(instance: Instance, options: Options) -> Incumbent:
    return best_of(instance, [search_selection(instance, shortlist(instance), options)], options)


def search_selection(instance: Instance, short: Shortlist, options: Options) -> Rows:
    """Add or drop one device while that helps. Then kick: force each of the closest calls the
    other way, alone and then in pairs, and descend again. That finds what single moves miss."""
    if not options.has_time_for(len(short.devices)):
        return short.prefix
    fleet, objective = instance.fleet, objective_of(instance)
    starts = [short.prefix, *_sets_of_algorithm1(instance)]
    rows = upload_order(fleet, np.union1d(short.devices, np.concatenate(starts)))
    devices = _Candidates(fleet.rate[rows], fleet.upload_time[rows])
    value_if_flipped = np.empty(len(rows))

    def descend(members: Flags, held: int = _NOBODY) -> float:
        return float(_descend(devices, objective, members, value_if_flipped, held))

    def as_flags(start: Rows) -> Flags:
        in_start = np.zeros(len(fleet), dtype=bool)
        in_start[start] = True
        return in_start[rows]

    chosen = min(map(as_flags, starts), key=descend)
    value = descend(chosen)

    kicks = min(_MOST_KICKS, _DEVICES_SWEPT_IN_KICKS // len(rows))
    closest = np.argsort(value_if_flipped)[:kicks].tolist()
    pairs = list(combinations(closest[:_MOST_PAIRED], 2))[:kicks]
    for flipped in [*zip(closest), *pairs]:
        if options.out_of_time:
            break
        trial = chosen.copy()
        trial[list(flipped)] ^= True
        descend(trial, held=flipped[0])
        trial_value = descend(trial)
        if trial_value < value:
            chosen, value = trial, trial_value
    return without_late_devices(instance, rows[chosen])


def _sets_of_algorithm1(instance: Instance) -> list[Rows]:
    """On a small fleet, Algorithm 1 now and then lands nearer the optimum than the prefix."""
    fleet, goal = instance.fleet, instance.goal
    if len(fleet) > _FEW_DEVICES or goal.deadline is not None:
        return []
    sets = [algorithm1(fleet, goal, reading) for reading in get_args(Reading)]
    return [rows for rows in sets if len(rows) > 0]


@compiled
def _descend(
    devices: _Candidates, objective: Objective, chosen: Flags, value_if_flipped: Floats, held: int
) -> float:
    """Sweep over the devices until no flip helps, and return the value of `chosen` then."""
    for _ in range(_MOST_SWEEPS):
        if not _sweep(devices, objective, chosen, value_if_flipped, held):
            break
    _, total_rate, lost, _ = _totals(devices, chosen)
    return float(_value(objective, total_rate, lost))


@inlined
def _sweep(
    devices: _Candidates, objective: Objective, chosen: Flags, value_if_flipped: Floats, held: int
) -> bool:
    """Flip, in or out, each device but `held` that lowers the value. Returns whether any did,
    and leaves in `value_if_flipped` what each flip gave or would have given."""
    count, total_rate, lost, uploads_after = _totals(devices, chosen)
    value = _value(objective, total_rate, lost)
    improved, rate_before = False, 0.0
    for i in range(len(chosen)):
        rate, upload_time = devices.rate[i], devices.upload_time[i]
        sign = 1
        if chosen[i]:
            sign = -1
            uploads_after -= upload_time
        # Its upload stops itself and all before it, and it stands idle during those after it.
        new_lost = lost + sign * (upload_time * (rate_before + rate) + rate * uploads_after)
        new_rate = total_rate + sign * rate if count + sign > 0 else 0.0
        new_value = _value(objective, new_rate, new_lost)
        value_if_flipped[i] = new_value
        if i != held and new_value + SHORT_ROUNDING * abs(new_value) < value:
            chosen[i] = not chosen[i]
            count, total_rate, lost, value = count + sign, new_rate, new_lost, new_value
            improved = True
        if chosen[i]:
            rate_before += rate
    return improved


@subroutine
def _totals(devices: _Candidates, chosen: Flags) -> tuple[int, float, float, float]:
    """A set's size, its rate c, its lost samples Q and its upload time m."""
    count, total_rate, lost, uploads = 0, 0.0, 0.0, 0.0
    for i in range(len(chosen) - 1, -1, -1):
        if chosen[i]:
            count += 1
            uploads += devices.upload_time[i]
            total_rate += devices.rate[i]
            lost += devices.rate[i] * uploads
    return count, total_rate, lost, uploads


@subroutine
def _value(objective: Objective, rate: float, lost: float) -> float:
    """Ranks sets as the goal's `line_values` does. Under a deadline it is minus the samples."""
    if rate <= 0:
        return math.inf
    if objective.deadline > 0:
        return lost - rate * objective.deadline
    if objective.total_batch > 0:
        return (objective.total_batch + lost) / rate
    root = math.sqrt(objective.loss_weight * objective.time_weight / rate)
    return 2 * root + objective.time_weight * lost / rate
