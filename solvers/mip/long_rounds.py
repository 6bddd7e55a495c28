"""Proving a model whose horizon, the big-M on the round time, may be too short for its rows."""

import math
from collections.abc import Callable
from dataclasses import replace

from wflopt.core import Schedule
from wflopt.core.checker import check
from wflopt.formulations.data.scaling import Scaled
from wflopt.solvers.base.answers import Outcome

_LONGER = 1000.0
"""If no schedule fits into the model's longest round, one so many times as long is tried."""


def prove_with_enough_time(
    data: Scaled, build_and_prove: Callable[[Scaled], Outcome], horizon_is_safe: bool
) -> Outcome:
    """Unless the horizon is safe, lengthen it until a schedule fits, and then until a longer round
    would cost more than that schedule for its time alone."""
    if horizon_is_safe:
        return build_and_prove(data)
    first = data.horizon_in_seconds
    for seconds in (first, first * _LONGER):
        outcome = build_and_prove(data.with_longest_round(seconds))
        if outcome.answer is not None or outcome.stopped:
            break
    if not isinstance(outcome.answer, Schedule):
        return none_within(outcome, seconds)
    needed = data.longest_round_under(check(data.instance, outcome.answer).objective)
    if needed <= seconds or outcome.stats["solver_bound"] is None:  # Then no bound rests on it.
        return outcome
    longer = build_and_prove(data.with_longest_round(needed))
    if longer.answer is not None:
        return longer
    stats = {**longer.stats, "solver_found": outcome.stats["solver_found"]}
    return replace(longer, answer=outcome.answer, stats=stats)


def least_cost_of_longer_rounds(data: Scaled) -> float:
    """A horizon that was set from outside may cut off schedules, but none that costs less."""
    if data.longest_round is None:
        return math.inf
    return data.instance.time_weight * data.longest_round + data.instance.least_drift


def none_within(outcome: Outcome, seconds: float) -> Outcome:
    """A model without a schedule proves nothing of longer rounds. If it is infeasible, the
    statistic `longest_round` says how far it looked."""
    if not outcome.infeasible:
        return replace(outcome, controllable_bound=None)
    reason = f"none was found that meets the constraints within {seconds:.6g} s a round"
    stats = {**outcome.stats, "longest_round": seconds}
    return replace(outcome, reason=reason, stats=stats, infeasible=False)
