"""The limits that an instance's constraints imply, in its own units, for both tools."""

import math
from typing import Any, NamedTuple

import numpy as np

from wflopt.core import Flags, Floats, Instance
from wflopt.core.tolerances import LONG_ROUNDING

_MULTIPLIERS = 50


def moves_batches(instance: Instance) -> bool:
    """Whether a constraint on batches or time, or a cost on samples, may give an order other
    batches than its usual ones."""
    has_such_rows = bool(instance.constraints) and not instance.constraint_rows.on_the_set.all()
    return has_such_rows or instance.charges_samples


class UpperRows(NamedTuple):
    """The constraints as rows `selected @ x + batch @ D + round_time * V <= limit`."""

    selected: Any
    batch: Any
    round_time: Floats
    limit: Floats
    on_batches: Flags


def upper_rows(instance: Instance) -> UpperRows:
    """A lower limit becomes an upper one by a change of sign."""
    rows = instance.constraint_rows
    above, below = np.flatnonzero(rows.at_most < np.inf), np.flatnonzero(rows.at_least > -np.inf)
    source = np.concatenate((above, below))
    sign = np.repeat([1.0, -1.0], [len(above), len(below)])
    return UpperRows(
        rows.selected[source].multiply(sign[:, None]).tocsr(),
        rows.batch[source].multiply(sign[:, None]).tocsr(),
        rows.round_time[source] * sign,
        np.concatenate((rows.at_most[above], -rows.at_least[below])),
        rows.on_batches[source],
    )


class Limits(NamedTuple):
    """No schedule has a longer round or a larger batch. Each may be infinite."""

    round_time: float
    batch: Floats


def implied_limits(instance: Instance) -> Limits:
    """A term can be no larger than what its row leaves when all other terms are at their least."""
    fleet, rows = instance.fleet, upper_rows(instance)
    longest = instance.goal.deadline or math.inf
    largest = np.minimum(fleet.max_batch, fleet.rate * longest)
    entries, timed = rows.batch.tocoo(), rows.round_time > 0
    adds = entries.data > 0
    for _ in range(2):  # A limit on the round limits the batches, which may limit it again.
        room = _room(instance, rows, longest, largest)
        longest = min(longest, (room[timed] / rows.round_time[timed]).min(initial=math.inf))
        largest = np.minimum(largest, fleet.rate * longest)
        np.minimum.at(largest, entries.col[adds], room[entries.row[adds]] / entries.data[adds])
    return Limits(float(longest), largest)


def _room(instance: Instance, rows: UpperRows, longest: float, largest: Floats) -> Floats:
    """What each row leaves for its positive terms in batches and time."""
    room = rows.limit - _of_selected(instance, rows).least
    frees_time = rows.round_time < 0
    room[frees_time] -= rows.round_time[frees_time] * longest
    entries = rows.batch.tocoo()
    frees = entries.data < 0
    np.subtract.at(room, entries.row[frees], entries.data[frees] * largest[entries.col[frees]])
    rounding = LONG_ROUNDING * (np.abs(rows.limit) + abs(rows.selected).sum(axis=1))
    return np.where(room > rounding, room + rounding, 0.0)


class Range(NamedTuple):
    least: Any
    most: Any


def _of_selected(instance: Instance, rows: UpperRows) -> Range:
    """Each row's `selected @ x`, over all sets."""
    if not instance.selects:
        return Range(rows.selected.sum(axis=1), rows.selected.sum(axis=1))
    return Range(rows.selected.minimum(0).sum(axis=1), rows.selected.maximum(0).sum(axis=1))


def forced_round(instance: Instance) -> Range:
    """How long a round the rows call for, with the set that suits them best and worst.

    If no row mentions a batch, `most` is a true bound: no row forbids a round because it is too
    short once it is that long. Otherwise both figures only give the order of magnitude.
    """
    rows = upper_rows(instance)
    relief_per_second = (
        -np.minimum(rows.round_time, 0) - rows.batch.minimum(0) @ instance.fleet.rate
    )
    forcing = relief_per_second > 0

    def seconds(of_selected: Floats) -> float:
        excess = (of_selected - rows.limit)[forcing]
        return float((excess / relief_per_second[forcing]).max(initial=0))

    return Range(*map(seconds, _of_selected(instance, rows)))


def longest_needed_round(instance: Instance) -> float:
    """A round of this length has time for any batches that the rows allow, and is too short for
    no row. It is infinite unless every batch has a limit."""
    fleet, rows, largest = instance.fleet, upper_rows(instance), implied_limits(instance).batch
    if not np.isfinite(largest).all():
        return math.inf
    for_batches = (largest / fleet.rate).max() + fleet.upload_time.sum()
    excess = _of_selected(instance, rows).most + rows.batch.maximum(0) @ largest - rows.limit
    forcing = rows.round_time < 0
    return float((excess[forcing] / -rows.round_time[forcing]).max(initial=for_batches))


def allowed_round_of_all(instance: Instance) -> Range:
    """With everyone taking part: the round times that the rows without batches allow."""
    rows = upper_rows(instance)
    room = rows.limit - rows.selected.sum(axis=1)
    below = ~rows.on_batches & (rows.round_time < 0)
    above = ~rows.on_batches & (rows.round_time > 0)
    return Range(
        float((room[below] / rows.round_time[below]).max(initial=0)),
        float((room[above] / rows.round_time[above]).min(initial=math.inf)),
    )


def allowed_total_rate(instance: Instance) -> Range:
    """Bounds on the total rate of a set that meets the rows about who takes part.

    A row's slack, times any price, can be added to the total rate or taken from it. After that the
    best set is found device by device.
    """
    rate, rows = instance.fleet.rate, upper_rows(instance)
    least, most = 0.0, math.inf
    for row in np.flatnonzero(~rows.on_batches & (rows.round_time == 0)):
        uses = rows.selected[[row]].toarray().ravel()
        if np.count_nonzero(uses) < 2:
            continue
        break_even = rate[uses != 0] / np.abs(uses[uses != 0])
        prices = np.quantile(break_even, np.linspace(0, 1, _MULTIPLIERS), method="nearest")
        charges, allowance = np.outer(prices, uses), prices * rows.limit[row]
        rounding = LONG_ROUNDING * (np.abs(charges).sum(axis=1) + np.abs(allowance))
        least = max(least, (np.minimum(rate + charges, 0).sum(axis=1) - allowance - rounding).max())
        most = min(most, (np.maximum(rate - charges, 0).sum(axis=1) + allowance + rounding).min())
    return Range(float(least), float(most))
