"""Solving a model whose big-M on the round time may be too short for its constraints."""

from collections.abc import Callable
from dataclasses import replace

from wflopt.core import Schedule
from wflopt.core.checker import check
from wflopt.formulations.data.scaling import Scaled
from wflopt.solvers.base.answers import Outcome

SolveWithin = Callable[[float], Outcome]
"""Builds and solves the model in which no round is longer than so many seconds."""
_LONGER = 1000.0
"""If no schedule fits into the model's longest round, one so many times as long is tried."""


def find_schedule(data: Scaled, solve_within: SolveWithin) -> tuple[Outcome, float]:
    """The outcome, and the longest round for which its bound holds."""
    seconds = data.horizon * data.time_unit
    outcome = solve_within(seconds)
    if outcome.answer is None and not outcome.stopped:
        seconds *= _LONGER
        outcome = solve_within(seconds)
    if outcome.answer is None:
        reason = f"none was found that meets the constraints within {seconds:.6g} s a round"
        stats = {**outcome.stats, "longest_round": seconds}
        outcome = replace(
            outcome, controllable_bound=None, reason=reason, stats=stats, infeasible=False
        )
    return outcome, seconds


def find_optimum(data: Scaled, solve_within: SolveWithin) -> Outcome:
    """A round whose time alone costs more than some schedule cannot be better."""
    outcome, seconds = find_schedule(data, solve_within)
    if not isinstance(outcome.answer, Schedule):
        return outcome
    needed = data.longest_round_under(check(data.instance, outcome.answer).objective)
    if needed <= seconds:
        return outcome
    longer = solve_within(needed)
    return longer if longer.answer is not None else replace(longer, answer=outcome.answer)
