"""The best batches of an order, without a solver, where at most one row on batches binds.

The rows that mention no batch only leave a range of first starts. A row that does gets a price,
which makes it a cost on samples. This is the usual case, and many times quicker than a solver.
"""

import math

import numpy as np

from wflopt.closed_form.iid import stop_at_total, waits
from wflopt.core import Floats, Instance, Schedule
from wflopt.core.checker import accepts
from wflopt.core.goals import spare_seconds
from wflopt.core.objective import objective_of
from wflopt.core.tolerances import CLEAR_GAIN, RULE_TOLERANCE
from wflopt.solvers.batches.order_program import Found
from wflopt.solvers.batches.priced_batches import Row, Uploads, best_under_row

_LONGEST = 1000
"""Without a deadline, first starts are tried up to so many times the usual round."""
_MOST_ROWS_TRIED = 3


def batches_by_one_price(instance: Instance, usual: Schedule) -> Found | None:
    """None if that settles nothing. `usual` is the best schedule without constraints or costs."""
    rows, order = instance.constraint_rows, usual.order
    uploads = math.fsum(instance.fleet.upload_time[order].tolist())
    settled, size = rows.values(order, np.zeros(len(order)), uploads)
    earliest, latest = _first_starts(instance, usual, settled, uploads)
    if not (rows.on_batches.any() or instance.charges_samples):
        return _at_the_nearest_start(instance, usual, earliest, latest)

    longest = min(latest, _LONGEST * (max(earliest, usual.upload_start[0]) + uploads))
    devices = _uploads_of(instance, usual, earliest, longest)
    row = Row(np.zeros(len(order)), 0.0, 0.0)  # At first, no row is priced.
    schedule = None if instance.charges_samples else usual
    for _ in range(_MOST_ROWS_TRIED):
        if schedule is not None:
            if (broken := _row_broken_by(instance, schedule, settled, uploads)) is None:
                return None
            row, number = broken
            if _cannot_be_met(row, devices, latest, RULE_TOLERANCE * size[number]):
                return Found(bound=math.inf)
        if earliest > longest:
            return None
        start, batch, cost, bound = best_under_row(objective_of(instance), devices, row)
        if longest < latest:
            bound = min(bound, instance.time_weight * longest)
        if not cost - bound <= CLEAR_GAIN * (bound + devices.other_cost):
            return None
        schedule = Schedule(order, batch, start + devices.wait)
        if accepts(instance, schedule):
            return Found(schedule, cost, bound)
    return None


def _first_starts(
    instance: Instance, usual: Schedule, settled: Floats, uploads: float
) -> tuple[float, float]:
    """The earliest and the latest that the goal and the rows without batches allow."""
    goal, rows = instance.goal, instance.constraint_rows
    earliest = 0.0 if goal.total_batch is None else usual.upload_start[0]
    latest = max(spare_seconds(goal.deadline or math.inf, uploads), 0.0)
    if (timed := (rows.round_time != 0) & ~rows.on_batches).any():
        limits = np.array([rows.at_least, rows.at_most]) - settled
        ends = limits[:, timed] / rows.round_time[timed]
        earliest = max(earliest, ends.min(axis=0).max())
        latest = min(latest, ends.max(axis=0).min())
    return float(earliest), float(latest)


def _at_the_nearest_start(
    instance: Instance, usual: Schedule, earliest: float, latest: float
) -> Found:
    """The cost is convex in the first start, so the best is the one nearest to the usual."""
    first_start = max(0.0, min(max(usual.upload_start[0], earliest), latest))
    schedule = Schedule.back_to_back(instance.fleet, usual.order, first_start)
    if instance.goal.total_batch is not None:
        schedule = stop_at_total(schedule, instance.goal.total_batch)
    return Found(schedule, 0.0, 0.0) if accepts(instance, schedule) else Found(bound=math.inf)


def _uploads_of(instance: Instance, usual: Schedule, earliest: float, latest: float) -> Uploads:
    fleet, order = instance.fleet, usual.order
    weight = fleet.weight[order]
    return Uploads(
        rate=fleet.rate[order],
        wait=waits(fleet, order),
        cap=fleet.max_batch[order],
        numerator=instance.loss_weight * (weight / weight.sum()) ** 2,
        charge=instance.charges.batch[order],
        earliest=earliest,
        latest=latest,
        other_cost=instance.time_weight * float(fleet.upload_time[order].sum()) * instance.pooled,
        usual=float(usual.upload_start[0]),
    )


def _row_broken_by(
    instance: Instance, schedule: Schedule, settled: Floats, uploads: float
) -> tuple[Row, int] | None:
    """The row on batches that it misses by most, as an upper limit, and that row's number."""
    rows, order = instance.constraint_rows, schedule.order
    total, size = rows.values(order, schedule.batch, schedule.upload_start[0] + uploads)
    missed = np.maximum(total - rows.at_most, rows.at_least - total)
    is_broken = rows.on_batches & (missed > RULE_TOLERANCE * size)
    if not is_broken.any():
        return None
    number = int(np.where(is_broken, missed / (size + np.abs(missed) + ~is_broken), 0).argmax())
    too_high = total[number] > rows.at_most[number]
    sign, limit = (1, rows.at_most[number]) if too_high else (-1, rows.at_least[number])
    per_sample = rows.batch_coefficients(number)[order]
    room = float(limit - settled[number])
    return Row(sign * per_sample, float(sign * rows.round_time[number]), sign * room), number


def _cannot_be_met(row: Row, devices: Uploads, latest: float, tolerance: float) -> bool:
    """Whether it is missed even with each term at its least."""
    helps = row.per_sample < 0
    largest = np.minimum(devices.cap[helps], devices.rate[helps] * (latest + devices.wait[helps]))
    least = row.per_sample[helps] @ largest + (row.per_second * latest if row.per_second < 0 else 0)
    return bool(least * (1 + 2 * RULE_TOLERANCE) > row.room + 2 * tolerance)
