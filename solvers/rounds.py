"""Solving many rounds. They are independent, but for IID data one envelope serves them all."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from ..core import Instance, Result
from .method import LimitReachedError, Options, Outcome, Run
from .solving import prepare, run_checked
from .table import METHODS, Method

_LEAST_SECONDS = 1e-3


def solve_rounds(instances: Sequence[Instance], method: Method, options: Options) -> list[Result]:
    """The rounds share the time limit. Equal rounds, as the earliest are, are solved once."""
    distinct = list(dict.fromkeys(instances))
    by_fleet: dict[Any, list[Instance]] = defaultdict(list)
    for instance in distinct:
        by_fleet[instance.fleet].append(instance)
    results: dict[Instance, Result] = {}
    for group in by_fleet.values():
        run, claim = prepare(method, group[0]), method.outside_claim(group[0])
        if method is METHODS["exact"] and len(group) > 1:
            run = _from_one_envelope(group, options) or run
        for instance in group:
            share = max(options.seconds_left / (len(distinct) - len(results)), _LEAST_SECONDS)
            own = Options(share, options.memory_limit, options.seed + len(results), options.solver)
            result = run_checked(instance, method.name, run, own)
            results[instance] = replace(result, outside_claim=claim) if claim else result
    return [results[instance] for instance in instances]


def _from_one_envelope(group: list[Instance], options: Options) -> Run | None:
    """The optimal round never gets shorter as the loss weighs more, so the heaviest round's
    shortlist and horizon hold for all."""
    from .iid_envelope import envelope
    from .iid_shortlist import shortlist

    if group[0].problem != "iid" or group[0].fleet.has_caps:
        return None
    short = shortlist(max(group, key=lambda one: one.loss_weight / one.time_weight))
    half = replace(options, time_limit=options.elapsed + options.seconds_left / 2)
    try:
        curve = envelope(group[0].fleet, short.devices, 0.0, short.longest, half)
    except LimitReachedError:
        return None
    order_of = cache(curve.order)

    def run(instance: Instance, _: Options) -> Outcome:
        line, optimum = curve.best_line(instance.goal)
        return Outcome(order_of(line), optimum)

    return run


def total(results: Sequence[Result], field: str) -> float | None:
    """The sum over all rounds, if each has that value."""
    values = [getattr(result, field) for result in results]
    return None if None in values else math.fsum(values)
