"""From a mixture of schedules to plans, in which each round has one."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wflopt.core import Floats, Instance, Schedule
from wflopt.core.checker import accepts
from wflopt.planning.offline.choosing import choose, likely_columns
from wflopt.planning.offline.columns import BestPlan, Column, Slot
from wflopt.planning.offline.outlook import any_plan
from wflopt.planning.offline.prices import PriceSearch
from wflopt.planning.rounds import places_of
from wflopt.solvers.base.options import Options

_LIKELY_COLUMNS = 1500
_CLOSE, _FAR = 3e-4, 2e-3
"""Distances of a plan from the mixture's cost, as shares of that."""
_MOST_EXCHANGES = 3000
"""Devices in all rounds."""
_IDLE = 1e-4
"""As a share of a round's samples."""
_FIXED_AT_ONCE = 0.4
"""Each step of a dive settles the orders of this part of the rounds that are still free."""


def offer_plans(best: BestPlan, search: PriceSearch, accuracy: float, options: Options) -> None:
    """The integer program is quick for rules about sets, and only it can tell equal rounds apart.
    A dive is quicker for other rules. Each is tried where the other has fallen short."""
    best.offer(search.pass_that_fits())
    if search.has_run_away:
        return
    estimate, is_about_sets = search.estimate(search.centre), best.run.is_about_sets
    chooses_first = is_about_sets or search.copies.max() > 1
    if chooses_first:
        _choose_and_retime(best, search, accuracy, options.for_a_share(0.5))
    if best.value - estimate > min(_CLOSE, 10 * accuracy) * search.size:
        _dive(best, search, accuracy, options.for_a_share(0.6))
    if not chooses_first and best.value - estimate > _FAR * search.size:
        _choose_and_retime(best, search, accuracy, options.for_a_share(0.5))
    offer_any_plan(best, search, options.for_a_share(0.7))
    _exchange_devices(best, search, estimate + _FAR * search.size, options.for_a_share(0.5))
    if best.schedules and not is_about_sets:
        like = list(map(_without_an_idle_leader, best.run.rounds, best.schedules))
        if like != best.schedules:
            retime(best, search.slots, like, search.centre, accuracy, options.for_a_share(0.5))


def _without_an_idle_leader(instance: Instance, schedule: Schedule) -> Schedule:
    """A first upload without samples only keeps its round from being shorter."""
    if schedule.batch[0] > _IDLE * schedule.batch.sum():
        return schedule
    rest = Schedule(schedule.order[1:], schedule.batch[1:], schedule.upload_start[1:])
    return rest if accepts(instance, rest) else schedule


def offer_any_plan(best: BestPlan, search: PriceSearch, options: Options) -> None:
    """If there is none yet. The known columns may make no plan, as under a tight equation."""
    if best.schedules is None:
        like = search.plan_of(search.cheapest_at(search.centre))
        best.offer(any_plan(best.run, like, options.for_a_share(0.6)))
        if best.schedules is not None:
            retime(best, search.slots, best.schedules, search.centre, _CLOSE, options)


def _exchange_devices(best: BestPlan, search: PriceSearch, enough: float, options: Options) -> None:
    """Choose again, with each round free to add or drop a device, for as long as that helps."""
    if sum(len(instance.fleet) for instance in best.run.rounds) > _MOST_EXCHANGES:
        return
    before = math.inf
    while best.schedules and enough < best.value < before and not options.out_of_time:
        before, columns = best.value - _CLOSE * search.size, likely_columns(search, 0)
        for slot, own in zip(search.slots, columns, strict=True):
            for schedule in dict.fromkeys(best.schedules[number] for number in slot.rounds):
                own += slot.columns_near(schedule, search.centre, options)
        gap, seconds = _CLOSE * search.size, options.seconds_left / 2
        chosen = choose(search.slots, columns, search.limits, gap, seconds).schedules
        if best.offer(chosen) < math.inf and chosen and not best.run.is_about_sets:
            retime(best, search.slots, chosen, search.centre, _CLOSE / 10, options)


def _choose_and_retime(
    best: BestPlan, search: PriceSearch, accuracy: float, options: Options
) -> None:
    if best.run.is_about_sets:
        _choose(best, search, accuracy, options)
    elif chosen := _choose(best, search, _FAR / 2, options.for_a_share(0.6)):
        retime(best, search.slots, chosen, search.centre, accuracy, options)


def retime(
    best: BestPlan,
    slots: Sequence[Slot],
    like: list[Schedule],
    prices: Floats,
    accuracy: float,
    options: Options,
) -> Floats:
    """Offers the plan that has these orders and the best batches. Returns their prices."""
    split = [
        replace(slot, rounds=[slot.rounds[place] for place in places], keeps_order=True)
        for slot in slots
        for places in places_of(like[number].order.tobytes() for number in slot.rounds).values()
    ]
    columns = [slot.column(slot.search.checked(like[slot.rounds[0]])) for slot in split]
    search = PriceSearch(split, best.run.limits, [columns], prices)
    _finish(best, search, accuracy, options)
    return search.centre


def _dive(best: BestPlan, search: PriceSearch, accuracy: float, options: Options) -> None:
    """Settle the orders that the mixture is surest of, and let the other rounds make up for it."""
    while not (search.has_run_away or options.out_of_time):
        search = _with_surest_orders(search)
        if all(slot.keeps_order for slot in search.slots):
            _finish(best, search, accuracy, options)
            return
        search.converge(_CLOSE / 3, options.for_a_share(0.3))


def _with_surest_orders(search: PriceSearch) -> PriceSearch:
    weights = search.share + 1e-9 * (
        search.cheapest_passes(search.centre) == np.c_[: len(search.passes)]
    )
    favourite: dict[int, tuple[float, Column]] = {}
    for place, slot in enumerate(search.slots):
        if not slot.keeps_order:
            own = weights[:, search.block[place]]
            used = [(own[number], search.passes[number][place]) for number in np.flatnonzero(own)]
            totals = [sum(share for share, other in used if _alike(one, other)) for _, one in used]
            favourite[place] = max(totals), used[int(np.argmax(totals))][1]
    surest = sorted(favourite, key=lambda place: -favourite[place][0])
    slots = list(search.slots)
    passes = [list(search.passes[number]) for number in np.flatnonzero(weights.any(axis=1))]
    for place in surest[: math.ceil(_FIXED_AT_ONCE * len(surest))]:
        slots[place], kept = replace(slots[place], keeps_order=True), favourite[place][1]
        for columns in passes:
            columns[place] = columns[place] if _alike(columns[place], kept) else kept
    return PriceSearch(slots, search.limits, passes, search.centre, search.radius)


def _alike(one: Column, other: Column) -> bool:
    return np.array_equal(one.schedule.order, other.schedule.order)


def _finish(best: BestPlan, search: PriceSearch, accuracy: float, options: Options) -> None:
    """With every order settled."""
    accuracy = _useful(accuracy, search)
    search.converge(accuracy, options.for_a_share(0.7))
    best.offer(search.pass_that_fits())
    if not search.has_run_away:
        _choose(best, search, accuracy, options)


def _choose(
    best: BestPlan, search: PriceSearch, accuracy: float, options: Options
) -> list[Schedule] | None:
    columns = likely_columns(search, _LIKELY_COLUMNS)
    gap = _useful(accuracy, search) * search.size
    chosen = choose(search.slots, columns, search.limits, gap, options.seconds_left).schedules
    best.offer(chosen)
    return chosen


def _useful(accuracy: float, search: PriceSearch) -> float:
    """With whole batches, the bound is for fractional ones, and so is seldom closer."""
    return max(accuracy, _CLOSE / 3) if search.slots[0].instance.integer else accuracy
