"""From a baseline's ranking of the devices to a schedule: how many of the first take part."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wflopt.core import Instance, Rows
from wflopt.core.display import counted
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.baselines.orders import Orders
from wflopt.solvers.baselines.prefixes import meeting_the_set_rules

_EVERY_COUNT = 128
"""The smallest so many counts are all tried. Larger ones differ too little for that."""
_COUNT_STEP = 1.03
_MOST_ORDERED = _EVERY_COUNT * (_EVERY_COUNT + 1) // 2
"""The devices of all the sets that get their best order and batches, from the best estimate on."""
_LEAST_FINISHED = 8
"""So many sets may get them, however large they are."""
_NO_COUNT = "no number of devices from its ranking meets the goal and the constraints"


class Estimate(NamedTuple):
    """Of one count, over some rankings. The lesser is the better."""

    failures: int
    """The rankings that have no schedule with so many devices, or with fewer."""
    cost: float
    """The mean over the others."""


def first_of(instance: Instance, ranking: Rows, devices: int | None, options: Options) -> Outcome:
    """The first `devices` take part, or everyone in a smaller fleet. By default, it is the number
    that gives the least objective."""
    orders = Orders(instance, options)
    ranking = orders.admission.among(ranking)
    if devices is not None:
        chosen = ranking[:devices]
        orders.offer(chosen)
        cause = f"its {counted(len(chosen), 'device')} cannot meet the goal and the constraints"
        return _outcome(orders, cause)
    counts = set_counts(orders.instance, [ranking])
    costs = estimated_costs(orders, [ranking], counts)
    promising = sorted(costs, key=costs.__getitem__)
    if orders.moves_batches:  # Another order may meet a rule that the estimate's order breaks.
        promising += [count for count in counts.tolist() if count not in costs]
    finished: list[int] = []
    for count in promising:
        has_done_enough = len(finished) >= _LEAST_FINISHED and sum(finished) >= _MOST_ORDERED
        if (has_done_enough and orders.best.schedule) or (finished and options.must_stop()):
            break
        if not finished or orders.bound(ranking[:count]) < orders.best.value:
            orders.offer(ranking[:count])
            finished.append(count)
    return _outcome(orders, _NO_COUNT)


def first_feasible(orders: Orders, ranking: Rows, counts: Sequence[int]) -> Outcome:
    """The first of these counts that has a schedule."""
    for count in counts:
        if orders.usual_cost(ranking[:count]) < math.inf and orders.offer(ranking[:count]):
            break
        if orders.options.must_stop():
            break
    return _outcome(orders, _NO_COUNT)


def set_counts(
    instance: Instance, rankings: list[Rows], every: int = _EVERY_COUNT, step: float = _COUNT_STEP
) -> Rows:
    """The counts to try, rising, among those that the rules on who takes part allow: `every`
    one at first, and then each `step` times the last."""
    allowed = np.any([meeting_the_set_rules(instance, ranking) for ranking in rankings], axis=0)
    counts = np.flatnonzero(allowed) + 1
    if len(counts) <= every:
        return counts
    steps = 2 + int(math.log(len(counts) / every, step))
    larger = np.geomspace(every, len(counts), steps).round().astype(int)
    return counts[np.union1d(np.arange(every), larger - 1)]


def estimated_costs(orders: Orders, rankings: list[Rows], counts: Rows) -> dict[int, Estimate]:
    """By count. A ranking that is infeasible with so many devices is priced with fewer."""
    instance = orders.instance
    allowed = [meeting_the_set_rules(instance, ranking) for ranking in rankings]
    uploads = np.array([instance.fleet.upload_time[ranking].cumsum() for ranking in rankings])
    deadline, least_drift = instance.goal.deadline or math.inf, instance.least_drift
    # Whole batches delay a round by at most the time of one sample.
    rounding = instance.time_weight / instance.fleet.rate.min() if instance.integer else 0.0
    latest = [math.inf] * len(rankings)
    estimates: dict[int, Estimate] = {}
    best = Estimate(len(rankings), math.inf)
    for count in counts.tolist():
        seconds = uploads[:, count - 1]
        uploads_alone = instance.time_weight * seconds.mean() + least_drift
        too_dear = best.failures == 0 and uploads_alone > best.cost + rounding
        if too_dear or seconds.min() > deadline:
            break
        any_feasible = False
        for trial, ranking in enumerate(rankings):
            if (trial or count > counts[0]) and orders.options.must_stop():
                return estimates or {count: best}
            cost = orders.estimate(ranking[:count]) if allowed[trial][count - 1] else math.inf
            if cost < math.inf:
                latest[trial], any_feasible = cost, True
        if any_feasible:
            costs = [cost for cost in latest if cost < math.inf]
            estimates[count] = Estimate(len(latest) - len(costs), sum(costs) / len(costs))
            best = min(best, estimates[count])
    return estimates


def _outcome(orders: Orders, why_none: str) -> Outcome:
    if orders.best.schedule is not None:
        return Outcome(orders.best.schedule)
    # The search for the last set's batches may have been cut short.
    return Outcome(
        None, stopped=OUT_OF_TIME if orders.options.out_of_time else None, reason=why_none
    )
