"""Between a schedule and the values of a model's variables, whose names both tools share.

selected[i]         1 if device i takes part
before[i, j]        1 if both take part and i uploads before j
first_start         the start of the first upload, in the model's own unit
scaled_round_time   the round time, in the model's own unit
scaled_batch[i]     device i's batch, in the model's own unit
whole_batch[i]      the same in samples, as an integer, if batches are whole
"""

from typing import Any

import numpy as np

from wflopt.closed_form.iid import upload_order, waits
from wflopt.core import Floats, Instance, Rows, Schedule
from wflopt.core.goals import spare_seconds
from wflopt.formulations.data.scaling import Scaled

Values = dict[str, Any]
"""Numbers and arrays, by the name of a variable."""
DECISIONS = ("selected", "before", "first_start", "scaled_round_time", "scaled_batch")
"""The variables from which a schedule is read."""


def encode(data: Scaled, schedule: Schedule) -> Values:
    """The binaries of a schedule, and every variable that a cone's slope depends on."""
    fleet, order = data.instance.fleet, schedule.order

    def by_row(values: Any) -> Any:
        spread = np.zeros(data.size)
        spread[order] = values
        return spread

    selected, start = by_row(1), by_row(schedule.upload_start / data.time_unit)
    total_rate = data.rate @ selected
    ranked = upload_order(fleet)[::-1]
    tail = np.empty(data.size)
    tail[ranked] = (data.upload_time * selected)[ranked].cumsum()
    return {
        "selected": selected,
        "before": _before(data.size, order),
        "scaled_round_time": start[order[-1]] + data.upload_time[order[-1]],
        "scaled_batch": by_row(schedule.batch) / data.batch_unit,
        "whole_batch": by_row(schedule.batch),
        "share": by_row(fleet.weight[order] / fleet.weight[order].sum()),
        "start": start,
        "tail": tail,
        "total_rate": total_rate,
        "root_rate": np.sqrt(total_rate),
        "inverse_root": 1 / np.sqrt(total_rate),
        "computing": data.rate @ start / total_rate,
    }


def read_order(data: Scaled, values: Values) -> Rows:
    """Who takes part and in what order, after rounding the binaries."""
    chosen = np.flatnonzero(values.get("selected", np.ones(data.size)) > 0.5)
    if "before" not in values:
        return upload_order(data.instance.fleet, chosen)
    before = values["before"][np.ix_(chosen, chosen)] > 0.5
    before &= ~np.tril(before.T)  # A pair with time to spare may be ordered both ways.
    return chosen[np.argsort(before.sum(axis=0), kind="stable")]


def read_schedule(data: Scaled, values: Values) -> Schedule:
    """The schedule with the model's own times and batches, which honour a user's constraints."""
    fleet, order = data.instance.fleet, read_order(data, values)
    if not data.instance.selects:
        first_start = values["first_start"] * data.reference.schedule.upload_start[0]
    else:
        round_time = min(values["scaled_round_time"], data.deadline or np.inf)
        first_start = spare_seconds(round_time * data.time_unit, fleet.upload_time[order].sum())
    if data.instance.integer:
        return _whole_schedule(data, order, float(first_start), values["scaled_batch"])
    batch = None
    if "scaled_batch" in values:
        batch = (values["scaled_batch"] * data.batch_unit)[order]
    return settle(data.instance, order, float(first_start), batch)


def _whole_schedule(data: Scaled, order: Rows, first_start: float, scaled: Floats) -> Schedule:
    """A solver's integers are whole only to its tolerance, and may be finished that much late."""
    fleet, samples = data.instance.fleet, scaled * data.batch_unit
    whole = np.floor(samples) if data.total_batch is None else np.ceil(samples)
    whole[data.counted] = samples[data.counted].round()
    batch = np.clip(whole, 1, fleet.whole_caps)[order]
    finished = float((batch / fleet.rate[order] - waits(fleet, order)).max())
    if data.deadline is not None:
        spare = data.deadline * data.time_unit - fleet.upload_time[order].sum()
        first_start = min(first_start, spare)
    return Schedule.back_to_back(fleet, order, max(first_start, finished)).with_batch(batch)


def settle(instance: Instance, order: Rows, first_start: float, batch: Floats | None) -> Schedule:
    """A solver's solution, moved by its tolerance to where it is exactly feasible.
    Without `batch`, each device computes until its upload."""
    fleet, cap = instance.fleet, instance.fleet.max_batch[order]
    schedule = Schedule.back_to_back(fleet, order, max(0.0, first_start))
    batch = schedule.batch if batch is None else np.clip(batch, 0, schedule.batch)
    missing = (instance.goal.total_batch or 0) - batch.sum()
    if missing > 0 and (room := np.minimum(cap - batch, batch)).any():
        batch = batch + room * min(1.0, missing / room.sum())
        delay = max(0.0, float((batch / fleet.rate[order] - schedule.upload_start).max()))
        schedule = Schedule.back_to_back(fleet, order, schedule.upload_start[0] + delay)
    return schedule.with_batch(batch)


def _before(size: int, order: Rows) -> Any:
    before = np.zeros((size, size), dtype=np.int8)
    before[np.ix_(order, order)] = np.triu(np.ones(len(order), dtype=np.int8), k=1)
    return before
