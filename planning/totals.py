"""What the rounds of a run add up to, and how evenly they are spread over the devices."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wflopt.core import Fleet, Result, Rows, Status
from wflopt.solvers.base.options import LATE

_SUMMED = ("objective", "lower_bound", "round_time", "controllable", "controllable_bound")
_WORST_FIRST = (Status.ERROR, Status.INVALID, Status.NO_SCHEDULE, Status.TIME_LIMIT)


def total(rounds: Sequence[Result], field: str) -> Any:
    """The sum over all rounds, or None unless each has that value."""
    values = [getattr(result, field) for result in rounds]
    return None if None in values else math.fsum(values)


def first(rounds: Sequence[Result], field: str) -> Any:
    """The value of the first round that has one, or None."""
    return next(filter(None, (getattr(result, field) for result in rounds)), None)


def costs(rounds: Sequence[Result]) -> dict[str, float]:
    """By name, each cost's sum over the rounds. Empty unless each round has a schedule."""
    if any(result.schedule is None for result in rounds):
        return {}
    names = dict.fromkeys(name for result in rounds for name in result.costs)
    return {name: math.fsum(result.costs.get(name, 0) for result in rounds) for name in names}


def whole_run(rounds: Sequence[Result]) -> Result:
    """The sums over the rounds, with the worst of their statuses."""
    proved = all(result.status == Status.OPTIMAL for result in rounds)
    status, reason = Status.OPTIMAL if proved else Status.FEASIBLE, first(rounds, "reason")
    for trouble in _WORST_FIRST:
        if numbers := [k for k, result in enumerate(rounds, start=1) if result.status == trouble]:
            where = f"in {len(numbers):,} of the rounds, first in round {numbers[0]}"
            status, reason = trouble, f"{where}: {rounds[numbers[0] - 1].reason}"
            break
    late = status == Status.TIME_LIMIT and any(result.late for result in rounds)
    return Result(
        rounds[-1].instance,
        rounds[-1].method,
        status,
        reason=LATE if late else reason,
        late=late,
        costs=costs(rounds),
        users_bound=any(result.users_bound for result in rounds),
        **{field: first(rounds, field) for field in ("outside_claim", "broken_constraint")},
        **{field: total(rounds, field) for field in _SUMMED},
    )


def participation(rounds: Sequence[Result]) -> dict[str, float]:
    """By name, the share of all rounds in which each device takes part."""
    orders: dict[Fleet, list[Rows]] = {}
    for result in rounds:
        own = orders.setdefault(result.instance.fleet, [np.zeros(0, dtype=np.int64)])
        if result.schedule is not None:
            own.append(result.schedule.order)
    turns: Counter[str] = Counter()
    for fleet, own in orders.items():
        counts = np.bincount(np.concatenate(own), minlength=len(fleet))
        turns.update(dict(zip(fleet.name, counts.tolist(), strict=True)))
    return {name: count / len(rounds) for name, count in turns.items()}


def jain_index(shares: Mapping[str, float]) -> float | None:
    """(sum x)^2 / (n sum x^2): 1 if all n shares are equal, and k / n if only k devices share
    equally. None if nobody ever takes part."""
    values = np.fromiter(shares.values(), np.float64)
    if not values.any():
        return None
    values /= values.max()  # So that equal shares give exactly 1.
    return float(values.sum() ** 2 / (len(values) * (values**2).sum()))
