"""`noniid-select` on a small fleet, under rows and costs about the set alone: list the sets.

The tree bounds mixtures of sets, and those meet such rows far too easily. Here each set has a bound
of its own. With u_i = p_i^2 / C_i and the upload starts s_i, Cauchy-Schwarz gives

    sum u_i / s_i  >=  (sum u_i)^2 / sum u_i s_i,

and the last sum is largest in the order of rising u_i / M_i. So the sets are built in that order.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from wflopt.core import Constraint, Fleet, Floats, Instance, Rows, Weights
from wflopt.core.checker import accepts_set
from wflopt.core.compiled import compiled
from wflopt.core.objective import Objective, objective_of
from wflopt.core.tolerances import RULE_TOLERANCE
from wflopt.formulations.data.constraints import upper_rows
from wflopt.solvers.base.answers import Outcome, none_exists
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.noniid.exact import settle_set
from wflopt.solvers.noniid.kernels import Devices
from wflopt.solvers.noniid.selection.crowding import may_beat_when_crowded

_MOST_DEVICES = 22
"""All their sets take about a tenth of a second."""
_MOST_ROWS = 100
_SETS_KEPT = 500


class _Rules(NamedTuple):
    """The costs and the rows, for the devices in the order of rising `urgency / upload_time`."""

    joining: Floats
    nobody: float
    """The costs if all are left out."""
    least_rest: float
    """No set's drift and costs are less."""
    uses: Floats
    """For each device, its terms in the rows, which all have upper limits."""
    room: Floats
    """For each device, the most that those before it may use, however it and the rest choose."""


def can_be_listed(instance: Instance) -> bool:
    return (
        (instance.problem, instance.goal.name) == ("noniid-select", "weights")
        and instance.features <= {"constraints", "costs"}
        and not instance.charges_samples
        and len(instance.fleet) <= _MOST_DEVICES
        and len(instance.constraints) <= _MOST_ROWS
        and bool(instance.constraint_rows.on_the_set.all())
    )


def by_listing(best: Incumbent, options: Options) -> Outcome:
    """Settles the sets by rising bound. If too many come close to the best, that is no proof."""
    instance, least = best.instance, math.inf
    order, devices, rules = _arrays_of(instance)
    bounds, members = np.full(_SETS_KEPT, best.cutoff), np.zeros(_SETS_KEPT, dtype=np.int64)
    _keep_least_sets(devices, rules, objective_of(instance), bounds, members)
    for place in np.argsort(bounds):
        bound = min(least, float(bounds[place]), best.cutoff)
        if bounds[place] >= best.cutoff:
            return (
                Outcome(best.schedule, controllable_bound=bound) if best.schedule else none_exists()
            )
        options.report_bound(bound)
        rows = np.sort(order[(members[place] >> np.arange(len(order))) % 2 == 1])
        try:
            options.raise_at_limit(0)
            if accepts_set(instance, rows):
                least = min(least, settle_set(best, rows, options))
        except LimitReachedError as limit:
            return Outcome(best.schedule, controllable_bound=bound, stopped=str(limit))
    return Outcome(best.schedule, controllable_bound=min(least, float(bounds.max()), best.cutoff))


def _arrays_of(instance: Instance) -> tuple[Rows, Devices, _Rules]:
    fleet, rows = instance.fleet, upper_rows(instance)
    weight = fleet.weight / fleet.weight.max()
    urgency = instance.loss_weight * weight**2 / fleet.rate
    order = np.argsort(urgency / fleet.upload_time)
    uses = np.ascontiguousarray(rows.selected.toarray().T[order])
    # The checker has the last word, so no set that it would accept may be lost here.
    limit = rows.limit + 2 * RULE_TOLERANCE * (np.abs(uses).sum(axis=0) + np.abs(rows.limit))
    least_from_here = np.minimum(uses, 0)[::-1].cumsum(axis=0)[::-1]
    room = limit - np.vstack([least_from_here, np.zeros(len(limit))])
    columns = urgency, fleet.upload_time, weight, weight * instance.drifts
    selected, left_out, _ = instance.charges
    least_rest = instance.least_drift + float(np.minimum(selected, left_out).sum())
    costs = (selected - left_out)[order], float(left_out.sum()), least_rest
    return order, Devices._make(column[order] for column in columns), _Rules(*costs, uses, room)


@compiled
def _keep_least_sets(
    devices: Devices, rules: _Rules, objective: Objective, bounds: Floats, members: Rows
) -> None:
    """Each set that meets the rows takes the place of the highest of `bounds`, if its own is less.
    `members` has its devices as bits."""
    size, time_weight = len(devices.weight), objective.time_weight
    # Entry k of each of these is about the first k devices of the set in hand.
    uploads, weights, drifts = np.zeros(size + 1), np.zeros(size + 1), np.zeros(size + 1)
    urgency, waits, used = np.zeros(size + 1), np.zeros(size + 1), np.zeros(rules.room.shape)
    costs, last = np.full(size + 1, rules.nobody), np.zeros(size + 1, dtype=np.int64)
    k = device = bits = worst = 0
    while True:
        if device == size or not _fits(used, k, rules.room, device):
            if k == 0:
                return
            k, device, bits = k - 1, last[k] + 1, bits - (1 << last[k])
            continue
        uploads[k + 1] = uploads[k] + devices.upload_time[device]
        if time_weight * uploads[k + 1] + rules.least_rest < bounds[worst]:
            k, bits = k + 1, bits + (1 << device)
            last[k] = device
            weights[k] = weights[k - 1] + devices.weight[device]
            drifts[k] = drifts[k - 1] + devices.drift[device]
            urgency[k] = urgency[k - 1] + devices.urgency[device]
            waits[k] = waits[k - 1] + devices.urgency[device] * uploads[k - 1]
            costs[k] = costs[k - 1] + rules.joining[device]
            for row in range(rules.room.shape[1]):
                used[k, row] = used[k - 1, row] + rules.uses[device, row]
            loss, wait = urgency[k] / weights[k] ** 2, waits[k] / urgency[k]
            start = max(math.sqrt(loss / time_weight), wait)  # The best mean of the starts, by u.
            seconds = start - wait + uploads[k]
            bound = loss / start + time_weight * seconds + drifts[k] / weights[k] + costs[k]
            allowed = bounds[worst] - drifts[k] / weights[k] - costs[k]
            if (
                bound < bounds[worst]
                and _fits(used, k, rules.room, size)
                and may_beat_when_crowded(devices, objective, allowed, last[k:0:-1].copy())
            ):
                bounds[worst], members[worst] = bound, bits
                worst = int(bounds.argmax())
        device += 1


@compiled
def _fits(used: Floats, count: int, room: Floats, device: int) -> bool:
    row, rows = 0, room.shape[1]
    while row < rows and used[count, row] <= room[device, row]:
        row += 1
    return bool(row == rows)


@cache
def compile_listing() -> None:
    one = Constraint("one", selected=1, at_most=1)
    tiny = Instance(Fleet([1, 2], 1), "noniid-select", Weights(1, 1), constraints=[one])
    by_listing(Incumbent(tiny), Options())
