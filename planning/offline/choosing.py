"""From known columns to a plan: an integer program gives each round one order.

Schedules in one order may be blended, since the rules are linear and the loss is convex. So with
fractional batches, only the orders need integers.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Schedule
from wflopt.core.whole_run import RunLimits
from wflopt.planning.offline.columns import Column, Slot
from wflopt.planning.offline.prices import PriceSearch
from wflopt.planning.rounds import by_round, places_of
from wflopt.solvers.base.linear import LinearProgram


class Chosen(NamedTuple):
    schedules: list[Schedule] | None
    bound: float
    """No plan of these columns costs less. Infinite if they make none."""


def likely_columns(search: PriceSearch, count: int) -> list[list[Column]]:
    """For each slot: those of the last mixture, and those among so many others that cost least
    beyond their slot's best, at the best prices."""
    kept: list[dict[tuple[bytes, float], Column]] = [{} for _ in search.slots]
    others = []
    for place, block in enumerate(search.block):
        own = [columns[place] for columns in search.passes]
        costs = np.array([column.cost_at(search.centre) for column in own])
        for number in (*np.flatnonzero(search.share[:, block]), costs.argmin()):
            kept[place][_name_of(own[number])] = own[number]
        distinct = {_name_of(column): number for number, column in enumerate(own)}
        others += [(costs[k] - costs.min(), place, k) for k in distinct.values()]
    for _, place, number in sorted(others)[:count]:
        column = search.passes[number][place]
        kept[place].setdefault(_name_of(column), column)
    return [list(own.values()) for own in kept]


def _name_of(column: Column) -> tuple[bytes, float]:
    return column.schedule.order.tobytes(), column.value


def choose(
    slots: Sequence[Slot],
    columns: list[list[Column]],
    limits: RunLimits,
    gap: float | None,
    seconds: float,
    is_a_proof: bool = False,
) -> Chosen:
    """`columns` has some for each slot. The `gap` is as in `LinearProgram.minimise`."""
    groups = [
        (place, group)
        for place, own in enumerate(columns)
        for group in _blendable(slots[place], own)
    ]
    listed = [(place, column) for place, group in groups for column in group]
    group_of = np.repeat(np.arange(len(groups)), [len(group) for _, group in groups])
    copies = np.array([len(slot.rounds) for slot in slots])
    firsts = [own[0] for own in columns]  # The others are stated as changes to these.
    value = np.array([column.value - firsts[place].value for place, column in listed])
    usage = np.array([column.usage - firsts[place].usage for place, column in listed])
    used = copies @ np.array([column.usage for column in firsts])

    # How many rounds each column and each group gets.
    shares, counts = np.arange(len(listed)), len(listed) + np.arange(len(groups))
    places = np.array([place for place, _ in groups])
    most = copies[np.concatenate((places[group_of], places))]
    program = LinearProgram(np.ones(len(most)), np.zeros(len(most)), most.astype(float))
    program.whole[counts] = True
    column, rule = np.nonzero(usage)
    is_open = np.isin(np.arange(len(limits)), rule)  # The checker judges the others.
    room = np.where(is_open, (limits.at_least - used, limits.aim - used), [[-math.inf], [math.inf]])
    program.add_rows([(rule, column, usage[column, rule])], *room)
    program.add_rows([(places, counts, 1)], copies, copies)
    nothing = np.zeros(len(groups))
    program.add_rows([(group_of, shares, 1), (counts - len(listed), counts, -1)], nothing, nothing)
    doubt_from = -math.inf if is_a_proof else None
    point, bound, _ = program.minimise(np.append(value, nothing), seconds, gap, doubt_from)
    bound += float(copies @ [column.value for column in firsts])
    if point is None:
        return Chosen(None, bound)

    waiting, chosen = [iter(slot.rounds) for slot in slots], []
    ends = np.cumsum([len(group) for _, group in groups])
    for (place, group), end, count in zip(groups, ends, point[counts].round(), strict=True):
        if count:
            numbers = [next(waiting[place]) for _ in range(int(count))]
            chosen.append((numbers, _blend(group, point[end - len(group) : end])))
    return Chosen(by_round(chosen), bound)


def _blendable(slot: Slot, columns: list[Column]) -> list[list[Column]]:
    if slot.instance.integer:
        return [[column] for column in columns]
    of_order = places_of(column.schedule.order.tobytes() for column in columns)
    return [[columns[place] for place in places] for places in of_order.values()]


def _blend(columns: list[Column], shares: Floats) -> Schedule:
    if len(columns) == 1:
        return columns[0].schedule
    schedules, shares = [column.schedule for column in columns], np.maximum(shares, 0)
    batch = np.average([one.batch for one in schedules], axis=0, weights=shares)
    start = np.average([one.upload_start for one in schedules], axis=0, weights=shares)
    return Schedule(schedules[0].order, batch, start)
