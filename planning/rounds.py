"""Solving many rounds. For IID data, one envelope serves them all."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from wflopt.core import Fleet, Instance, Result, Status, WholeRun
from wflopt.core.interrupts import heeds_interrupts
from wflopt.solvers.base.answers import Outcome, Run
from wflopt.solvers.base.history import History, Standing, extended
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.batches.whole_orders import search_then_round
from wflopt.solvers.methods.registry import BASELINE, METHODS, ONLINE, PAPER
from wflopt.solvers.run.calling import has_history
from wflopt.solvers.run.solving import prepare, run_checked

_LEAST_SECONDS = 1e-3
_SECONDS_TO_BORROW = 2e-4
"""About what it takes to check one round's schedule for another."""
_Any = TypeVar("_Any")


def places_of(keys: Iterable[_Any]) -> dict[_Any, list[int]]:
    """For each distinct key, the places at which it stands."""
    places: dict[_Any, list[int]] = {}
    for place, key in enumerate(keys):
        places.setdefault(key, []).append(place)
    return places


def by_round(groups: Iterable[tuple[Iterable[int], _Any]]) -> list[_Any]:
    """A value for each round, from groups of rounds' numbers that each share one."""
    of_round = {number: value for numbers, value in groups for number in numbers}
    return [of_round[number] for number in range(len(of_round))]


@heeds_interrupts
def solve_rounds(whole: WholeRun, method: Method, options: Options) -> list[Result]:
    """One by one, with no price on the rules that span them. The rounds share the time limit. A
    method with `history` gets them in their order. Equal rounds, as the earliest are, count as one,
    unless the method is random or remembers.

    If time runs short, the rounds that are left borrow the schedule of a nearby round on the same
    fleet. It is feasible for them too, since only the weights differ.
    """
    remembers = has_history(method)
    keys = range(len(whole.rounds)) if method.random or remembers else whole.rounds
    alike = places_of(keys).values()
    distinct = [whole.rounds[numbers[0]] for numbers in alike]
    # The others soon end by themselves, and a share of a millisecond would only cut them short.
    needs_shares = not {BASELINE, ONLINE, PAPER} & set(method.tags)
    by_fleet = places_of(instance.fleet for instance in distinct)

    @cache
    def prepared(fleet: Fleet) -> tuple[Run, str | None]:
        group = [distinct[place] for place in by_fleet[fleet]]
        run, claim = prepare(method, group[0]), method.outside_claim(group[0])
        if method is METHODS["exact"]:
            run = _exact_for_rounds(group, options)
        return run, claim

    results: dict[int, Result] = {}
    history, used = History(), np.zeros(len(whole.limits))
    copied: dict[int, Any] = {}  # Shared by all copies, so that each fleet is copied once.
    for place, nearby in _in_order(distinct) if remembers else _spread_out(by_fleet.values()):
        instance, waiting = distinct[place], len(distinct) - len(results)
        run, claim = prepared(instance.fleet)
        spare = options.seconds_left - min(waiting * _SECONDS_TO_BORROW, options.time_limit / 2)
        if remembers:
            standing = Standing(whole.constants, whole.terms[instance.fleet], used.copy())
            history = replace(history, standing=standing)
        too_late = bool(results) and options.overdue
        if too_late:
            result = Result(instance, method.name, Status.TIME_LIMIT, reason=OUT_OF_TIME)
        elif spare <= 0 and nearby is not None:
            result = _borrowed(instance, results[nearby])
        else:
            share = max(spare / waiting if needs_shares else spare, _LEAST_SECONDS)
            own = options.for_round(share, options.seed + place, history)
            result = run_checked(instance, method.name, run, own, users_own=not method.built_in)
        results[place] = replace(result, outside_claim=claim) if claim else result
        if remembers and not too_late:
            if whole.limits and result.schedule is not None and result.round_time is not None:
                used += whole.terms[instance.fleet].usage(result.schedule, result.round_time)
            # A user's method gets copies, as NumPy's read-only flag does not stop every write.
            history = extended(history, result if method.built_in else deepcopy(result, copied))
    return by_round((numbers, results[place]) for place, numbers in enumerate(alike))


def _in_order(instances: list[Instance]) -> Iterator[tuple[int, int | None]]:
    """Each place, with the last one before it that has the same fleet."""
    last: dict[Fleet, int] = {}
    for place, instance in enumerate(instances):
        yield place, last.get(instance.fleet)
        last[instance.fleet] = place


def _spread_out(groups: Iterable[list[int]]) -> Iterator[tuple[int, int | None]]:
    """Each group in turn, coarse to fine: its members 0, 8, 4, 12, 2, 6 and so on, each with a
    nearby one that came before it."""
    for group in groups:
        yield group[0], None
        for power in reversed(range(len(group).bit_length())):
            step = 2**power
            for member in range(step, len(group), 2 * step):
                yield group[member], group[member - step]


def _borrowed(instance: Instance, nearby: Result) -> Result:
    outcome = Outcome(nearby.schedule, stopped=OUT_OF_TIME)
    return run_checked(instance, nearby.method, lambda *_: outcome, Options())


def _exact_for_rounds(group: list[Instance], options: Options) -> Run:
    """In full, `exact` would use up the time limit of most plans with whole batches or caps."""
    from wflopt.solvers.methods.exact import exact_briefly

    shared = _from_one_envelope(group, options) if len(group) > 1 else None
    return shared or exact_briefly


def _from_one_envelope(group: list[Instance], options: Options) -> Run | None:
    """The optimal round never gets shorter as the loss weighs more, so the heaviest round's
    shortlist and horizon hold for all."""
    from wflopt.solvers.iid.envelope import envelope
    from wflopt.solvers.iid.shortlist import shortlist

    if not group[0].pooled or group[0].features - {"integer"}:
        return None
    short = shortlist(max(group, key=lambda one: one.loss_weight / one.time_weight))
    half = options.for_another_instance(options.seconds_left / 2)
    try:
        curve = envelope(group[0].fleet, short.devices, 0.0, short.longest, half)
    except LimitReachedError:
        return None
    order_of = cache(curve.order)

    def search(instance: Instance, _: Options) -> Outcome:
        line, optimum = curve.best_line(instance.goal)
        return Outcome(order_of(line), controllable_bound=optimum)

    return partial(search_then_round, search)
