"""Checks of a student's answers against the proven optimum. They never give the answer away."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, permutations
from numbers import Real
from typing import Any

import numpy as np

from ..claims.verification import verify
from ..closed_form.iid import upload_order
from ..core import Deadline, Instance, InvalidScheduleError, Result, Status, display
from ..solvers.solving import evaluate, solve

TOLERANCE = 1e-4
"""What a solver's default settings can be trusted to."""
Rule = Callable[[set[int]], bool]
"""An extra condition on the set of devices that take part, in problem (3)."""


@dataclass(frozen=True)
class Grade:
    correct: bool
    comment: str

    def __bool__(self) -> bool:
        return self.correct

    def __repr__(self) -> str:
        return ("Correct. " if self.correct else "Not yet. ") + self.comment


_UNANSWERED = Grade(False, "Fill in your answer in the cell above, and run both cells again.")


def order(instance: Instance, answer: Any, rule: Rule | None = None) -> Grade:
    """Is this upload order, or this result's, an optimal one?"""
    if isinstance(answer, Result):
        if answer.schedule is None:
            return Grade(False, f"That result has no schedule: {answer.reason}.")
        answer = answer.schedule.order
    if answer is None:
        return _UNANSWERED
    try:
        cost = evaluate(instance, answer)
    except InvalidScheduleError as error:
        return Grade(False, f"That is no order for this fleet: {error}.")
    if cost == np.inf:
        return Grade(False, "No schedule in that order can meet the goal.")
    if rule and not rule({int(device) for device in answer}):
        return Grade(False, "Those devices break the exercise's rule.")
    counted = isinstance(instance.goal, Deadline) and instance.problem == "iid"
    gives = (
        f"That gives {instance.loss_weight / cost:.6g} samples"
        if counted
        else f"That gives {cost:.6g}"
    )
    if (gap := cost / _optimum(instance, rule) - 1) > TOLERANCE:
        return Grade(False, f"{gives}, {display.percent(gap)} worse than the optimum.")
    return Grade(True, f"{gives}, which is the proven optimum.")


def dominance(instance: Instance, dominates: Callable[[int, int], bool] | None) -> Grade:
    """Is each pair that the rule names safe, and does it name all that are?"""
    if dominates is None:
        return _UNANSWERED
    fleet, missed = instance.fleet, 0
    for i, j in permutations(range(len(fleet)), 2):
        safe = fleet.rate[i] >= fleet.rate[j] and fleet.upload_time[i] <= fleet.upload_time[j]
        if dominates(i, j) and not safe:
            return Grade(False, f"Could phone {i} really take phone {j}'s place in any schedule?")
        missed += bool(safe and not dominates(i, j))
    if missed:
        return Grade(False, f"That is safe, but it misses {missed} pairs that are safe too.")
    return Grade(True, "In each such pair, the first can take the second's place.")


def optimum(instance: Instance, answer: Any, rule: Rule | None = None) -> Grade:
    """Is this number the optimal objective?"""
    return _number(answer, _optimum(instance, rule), "the optimum")


def first_start(instance: Instance, answer: Any) -> Grade:
    """Is this when the optimal schedule's first upload starts?"""
    schedule = _proved(instance).schedule
    assert schedule is not None
    return _number(answer, schedule.upload_start[0], "the optimal first start")


def counterexample(claim: str, answer: Instance | None, reading: str, devices: int) -> Grade:
    """Does the claim fail on this instance, of so many devices?"""
    if answer is None:
        return _UNANSWERED
    if not isinstance(answer, Instance) or len(answer.fleet) != devices:
        return Grade(False, f"The answer is an Instance with {devices} phones.")
    found = verify(claim, instance=answer).readings[reading]
    if found.counterexample:
        return Grade(True, f"{found.counterexample.finding.text}.")
    if found.worst:
        return Grade(False, f"The claim holds there: {found.worst.finding.text}.")
    return Grade(False, "The claim says nothing there. Is taking every device optimal?")


def _number(answer: Any, right: float, what: str) -> Grade:
    if answer is None:
        return _UNANSWERED
    if not isinstance(answer, Real) or not np.isfinite(float(answer)):
        return Grade(False, f"The answer is one finite number, but this is {answer!r:.60}.")
    if abs(float(answer) / right - 1) <= TOLERANCE:
        return Grade(True, f"{float(answer):.6g} is {what}.")
    return Grade(
        False, f"{float(answer):.6g} is {'above' if float(answer) > right else 'below'} {what}."
    )


def _proved(instance: Instance) -> Result:
    if (result := solve(instance)).status != Status.OPTIMAL:
        raise RuntimeError(f"this exercise's optimum was not proved: {result.reason}")
    return result


def _optimum(instance: Instance, rule: Rule | None) -> float:
    if rule is None:
        return _proved(instance).objective or 0.0
    everyone = range(len(instance.fleet))
    sets = (chosen for size in everyone for chosen in combinations(everyone, size + 1))
    orders = (
        upload_order(instance.fleet, np.array(chosen)) for chosen in sets if rule(set(chosen))
    )
    return min(evaluate(instance, rows) for rows in orders)
