"""An instance as the tree reads it: what each device adds to the cost, and to each row.

A batch is measured in the seconds that it takes to compute. A device that takes part and computes
for s seconds, in a set of the weight P, costs

    urgency / (P^2 s)  +  drift / P  +  per_second s  +  joining.
"""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Flags, Floats, Instance, Rows
from wflopt.core.tolerances import RULE_TOLERANCE
from wflopt.formulations.data.constraints import UpperRows, upper_rows

UPLOADS, SAMPLES, HEAVIEST, LIGHTEST, MOST, FEWEST = range(6)
"""The rows that come before the user's. The limits of the last four are those of a node's box."""
MOST_ENTRIES = 20_000_000
"""Devices times the rows that are about several of them."""


class Devices(NamedTuple):
    """The last axis of each array is that of the devices."""

    rate: Floats
    upload_time: Floats
    least: Floats
    most: Floats
    """The seconds for which it may compute."""
    urgency: Floats
    drift: Floats
    """Beyond the least that a set can have, so it is not negative."""
    weight: Floats
    per_second: Floats
    joining: Floats
    of_selected: Floats
    of_seconds: Floats
    """Its coefficients in each row."""

    def take(self, places: Rows | Flags) -> "Devices":
        return Devices._make(column[..., places] for column in self)


class Terms(NamedTuple):
    """Each row is `of_selected @ x + of_seconds @ s + of_round V <= limit`."""

    devices: Devices
    of_round: Floats
    limit: Floats
    time_weight: float
    loss_weight: float
    pooled_weight: float
    """A, if the loss is that of the total batch, which the row SAMPLES limits."""
    constant: float
    """What makes the sum of the terms the controllable cost."""
    least_drift: float
    """Its part in that."""
    has_shares: bool
    """Whether P depends on the set. Otherwise it is 1."""
    may_join: Flags
    must_join: Flags


def terms_of(instance: Instance) -> Terms | None:
    """None if the rows would not fit."""
    fleet, rows = instance.with_fractional_batches().fleet, _as_the_checker_reads(instance)
    mentioned = abs(rows.selected) + abs(rows.batch)
    is_own = (np.diff(mentioned.indptr) == 1) & (rows.round_time == 0)
    shared = np.flatnonzero(~is_own)
    if len(shared) * len(fleet) > MOST_ENTRIES:
        return None
    own_device = mentioned.indices[mentioned.indptr[:-1][is_own]]
    least, most, must_join = _own_limits(instance, rows, is_own, own_device)

    weight = fleet.weight / fleet.weight.sum()
    has_shares = instance.selects and not instance.pooled
    selected, left_out, per_sample = instance.charges
    of_selected, of_seconds = np.zeros((2, FEWEST + 1, len(fleet)))
    of_round, limit = np.zeros((2, FEWEST + 1))
    more, fewer = 1 + RULE_TOLERANCE, 1 - RULE_TOLERANCE
    of_selected[UPLOADS], of_round[UPLOADS] = fleet.upload_time * fewer, -1
    of_selected[MOST], of_selected[FEWEST] = 1, -1
    if instance.pooled:
        of_seconds[SAMPLES] = -fleet.rate * more
        limit[SAMPLES] = -(instance.with_fractional_batches().goal.total_batch or 0)
    if has_shares:
        of_selected[HEAVIEST], of_selected[LIGHTEST] = weight * fewer, -weight * more
    devices = Devices(
        rate=np.array(fleet.rate),
        upload_time=np.array(fleet.upload_time),
        least=least / fleet.rate,
        most=most / fleet.rate,
        urgency=instance.loss_weight * weight**2 / fleet.rate * (not instance.pooled),
        drift=weight * (instance.drifts - instance.least_drift) * has_shares,
        weight=weight * (not instance.pooled),
        per_second=per_sample * fleet.rate,
        joining=(selected - left_out) * instance.selects,
        of_selected=np.vstack((of_selected, rows.selected[shared].toarray())),
        of_seconds=np.vstack((of_seconds, rows.batch[shared].toarray() * fleet.rate)),
    )
    constant = instance.least_drift + float(left_out.sum())
    if not instance.selects:
        constant = -instance.time_weight * instance.least_upload_time
    return Terms(
        devices=devices,
        of_round=np.append(of_round, rows.round_time[shared]),
        limit=np.append(limit, rows.limit[shared]),
        time_weight=instance.time_weight,
        loss_weight=instance.loss_weight,
        pooled_weight=instance.loss_weight * instance.pooled,
        constant=constant,
        least_drift=instance.least_drift * instance.selects,
        has_shares=has_shares,
        may_join=(least <= most) & (instance.pooled | (most > 0)),
        must_join=must_join | (not instance.selects),
    )


def _as_the_checker_reads(instance: Instance) -> UpperRows:
    """It lets a row miss its limit by a share of its terms, so no bound may rest on more."""
    rows = upper_rows(instance)
    selected, batch, round_time = (part - RULE_TOLERANCE * abs(part) for part in rows[:3])
    return rows._replace(selected=selected, batch=batch, round_time=round_time)


def _own_limits(
    instance: Instance, rows: UpperRows, is_own: Flags, device: Rows
) -> tuple[Floats, Floats, Flags]:
    """From the rows about one device each: its least and greatest batch if it takes part, and
    whether it must."""
    size = len(instance.fleet)
    least = np.full(size, float(instance.integer))
    most = np.array(instance.with_fractional_batches().fleet.max_batch)
    per_sample, limit = rows.batch.sum(axis=1)[is_own], rows.limit[is_own]
    room = limit - rows.selected.sum(axis=1)[is_own]
    above, below = per_sample > 0, per_sample < 0
    np.minimum.at(most, device[above], room[above] / per_sample[above])
    np.maximum.at(least, device[below], room[below] / per_sample[below])
    most[device[(per_sample == 0) & (room < 0)]] = -math.inf
    if instance.integer:
        least, most = np.ceil(least), np.floor(most)
    return least, most, np.isin(np.arange(size), device[limit < 0])
