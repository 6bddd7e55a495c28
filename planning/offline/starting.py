"""The first prices and the first columns of a search."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wflopt.core import Floats, Result, Rows, WholeRun
from wflopt.core.whole_run import TIME_BUDGET
from wflopt.planning.offline.columns import Column, Slot
from wflopt.planning.offline.prices import PriceSearch
from wflopt.solvers.base.options import Options
from wflopt.solvers.methods.registry import METHODS
from wflopt.solvers.priced.search import priced_instance, usual_order
from wflopt.solvers.run.solving import prepare, run_checked

_LONG_RUN, _SAMPLED_ROUNDS = 400, 100
_SAMPLE_ACCURACY = 1e-4
_MARGIN = 1.1
"""Slightly high prices may give a plan at once, should there be no time for another."""
_HURRIED = 0.2
"""As a share of the time limit."""


def first_prices(run: WholeRun, slots: Sequence[Slot], options: Options) -> Floats:
    """In a long run, those that suit a sample of its rounds, so that few passes are needed. Raises
    LimitReachedError at a limit."""
    prices = np.zeros(len(run.limits))
    if run.time_budget is not None:  # This price would fill it if uploads took no time.
        root = math.fsum(
            len(slot.rounds) * math.sqrt(slot.instance.loss_weight / slot.instance.fleet.rate.sum())
            for slot in slots
        )
        price = (root / run.time_budget) ** 2
        prices[run.limits.number_of[TIME_BUDGET]] = np.clip(price, 1e-80, 1e80)
    if len(slots) <= _LONG_RUN:
        return prices

    slot_of = {number: slot for slot in slots for number in slot.rounds}
    step = len(run.rounds) // _SAMPLED_ROUNDS
    numbers = range(step // 2, len(run.rounds), step)
    sample = [replace(slot_of[number], rounds=[place]) for place, number in enumerate(numbers)]
    if isinstance(columns := first_columns(sample, prices, options), Result):
        return prices
    share, limits = len(sample) / len(run.rounds), run.limits
    limits = replace(limits, at_least=share * limits.at_least, at_most=share * limits.at_most)
    search = PriceSearch(sample, limits, [columns], prices)
    search.converge(_SAMPLE_ACCURACY, options.for_a_share(0.15))
    if search.has_run_away:
        return prices
    return np.where(search.centre == 0, prices, _MARGIN * search.centre)


def first_columns(slots: Sequence[Slot], prices: Floats, options: Options) -> list[Column] | Result:
    """One for each slot, or else the result of a round that has no schedule even on its own.
    Raises LimitReachedError at a limit."""
    columns: list[Column] = []
    order: Rows | None = None
    for place, slot in enumerate(slots):
        options.raise_at_limit(0)
        fleet, last = slot.instance.fleet, slots[place - 1].instance.fleet
        # In a hurry, the last order will do as a start on another fleet of the same size.
        will_do = len(fleet) == len(last) and options.elapsed > _HURRIED * options.time_limit
        if order is None or not (fleet is last or will_do):
            instance, _ = priced_instance(slot.instance, slot.prices_of(prices))
            order = usual_order(instance, options.for_a_share(0.2))
        if (column := slot.best(prices, order, options)) is None:
            instance = slot.instance
            own = options.for_round(options.seconds_left / 2, options.seed, options.history)
            result = run_checked(instance, "exact", prepare(METHODS["exact"], instance), own)
            if result.schedule is None:
                return replace(result, reason=f"round {slot.rounds[0] + 1}: {result.reason}")
            column = slot.column(slot.search.checked(result.schedule))
        columns.append(column)
        order = column.schedule.order
    return columns
