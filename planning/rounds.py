"""Solving many rounds. They are independent, but for IID data one envelope serves them all."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from wflopt.core import Fleet, Instance, Result, Status
from wflopt.solvers.answers import Outcome, Run
from wflopt.solvers.method import Method
from wflopt.solvers.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.registry import METHODS
from wflopt.solvers.restricted.whole_orders import search_then_round
from wflopt.solvers.solving import prepare, run_checked

_LEAST_SECONDS = 1e-3
_GRACE_SECONDS = 0.3
_SECONDS_TO_BORROW = 2e-4
"""About what it takes to check one round's schedule for another."""


def solve_rounds(instances: Sequence[Instance], method: Method, options: Options) -> list[Result]:
    """The rounds share the time limit. Equal rounds, as the earliest are, are solved once.

    If time runs short, the rounds that are left borrow the schedule of a nearby round on the same
    fleet. It is feasible for them too, since only the weights differ.
    """
    distinct = list(dict.fromkeys(instances))
    by_fleet: dict[Fleet, list[Instance]] = defaultdict(list)
    for instance in distinct:
        by_fleet[instance.fleet].append(instance)
    seeds = {instance: options.seed + number for number, instance in enumerate(distinct)}
    results: dict[Instance, Result] = {}
    for group in by_fleet.values():
        run, claim = prepare(method, group[0]), method.outside_claim(group[0])
        if method is METHODS["exact"]:
            run = _exact_for_rounds(group, options)
        for place, nearby in _coarse_to_fine(len(group)):
            instance, waiting = group[place], len(distinct) - len(results)
            spare = options.seconds_left - min(waiting * _SECONDS_TO_BORROW, options.time_limit / 2)
            if results and options.seconds_left < -_GRACE_SECONDS:
                result = Result(instance, method.name, Status.TIME_LIMIT, reason=OUT_OF_TIME)
            elif spare <= 0 and nearby is not None:
                result = _borrowed(instance, results[group[nearby]])
            else:
                share = max(spare / waiting, _LEAST_SECONDS)
                own = Options(share, options.memory_limit, seeds[instance], options.solver)
                result = run_checked(instance, method.name, run, own, users_own=not method.built_in)
            results[instance] = replace(result, outside_claim=claim) if claim else result
    return [results[instance] for instance in instances]


def _coarse_to_fine(count: int) -> Iterator[tuple[int, int | None]]:
    """The places 0, 8, 4, 12, 2, 6, ..., each with a nearby one that came before it."""
    yield 0, None
    for power in reversed(range(count.bit_length())):
        step = 2**power
        for place in range(step, count, 2 * step):
            yield place, place - step


def _borrowed(instance: Instance, nearby: Result) -> Result:
    outcome = Outcome(nearby.schedule, stopped=OUT_OF_TIME)
    return run_checked(instance, nearby.method, lambda *_: outcome, Options())


def _exact_for_rounds(group: list[Instance], options: Options) -> Run:
    """In full, `exact` would use up the time limit of most plans with whole batches or caps."""
    from wflopt.solvers.exact import exact_briefly

    shared = _from_one_envelope(group, options) if len(group) > 1 else None
    return shared or exact_briefly


def _from_one_envelope(group: list[Instance], options: Options) -> Run | None:
    """The optimal round never gets shorter as the loss weighs more, so the heaviest round's
    shortlist and horizon hold for all."""
    from wflopt.solvers.iid.envelope import envelope
    from wflopt.solvers.iid.shortlist import shortlist

    if not group[0].pooled or group[0].fleet.has_caps or group[0].constraints:
        return None
    short = shortlist(max(group, key=lambda one: one.loss_weight / one.time_weight))
    half = replace(options, time_limit=options.elapsed + options.seconds_left / 2)
    try:
        curve = envelope(group[0].fleet, short.devices, 0.0, short.longest, half)
    except LimitReachedError:
        return None
    order_of = cache(curve.order)

    def search(instance: Instance, _: Options) -> Outcome:
        line, optimum = curve.best_line(instance.goal)
        return Outcome(order_of(line), controllable_bound=optimum)

    return partial(search_then_round, search)


def total(results: Sequence[Result], field: str) -> float | None:
    """The sum over all rounds, if each has that value."""
    values = [getattr(result, field) for result in results]
    return None if None in values else math.fsum(values)
