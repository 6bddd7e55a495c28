"""Checks of a student's answers against the proven optimum. They never give the answer away."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np

from ..claims.verification import verify
from ..closed_form.iid import upload_order
from ..core import Instance, InvalidScheduleError, Result, Status, display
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
    if (gap := cost / _optimum(instance, rule) - 1) > TOLERANCE:
        return Grade(False, f"That gives {cost:.6g}, {display.percent(gap)} above the optimum.")
    return Grade(True, f"That gives {cost:.6g}, which is the proven optimum.")


def optimum(instance: Instance, answer: Any, rule: Rule | None = None) -> Grade:
    """Is this number the optimal objective?"""
    return _number(answer, _optimum(instance, rule), "the optimum")


def first_start(instance: Instance, answer: Any) -> Grade:
    """Is this when the optimal schedule's first upload starts?"""
    schedule = _proved(instance).schedule
    assert schedule is not None
    return _number(answer, schedule.upload_start[0], "the optimal first start")


def counterexample(claim: str, answer: Instance | None, reading: str = "") -> Grade:
    """Does the claim fail on this instance?"""
    if answer is None:
        return _UNANSWERED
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
