"""Checks of a student's answers against the proven optimum. They never give the answer away."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, permutations
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wflopt.claims.verification import verify
from wflopt.closed_form.iid import upload_order
from wflopt.core import (
    Fleet,
    InputError,
    Instance,
    InvalidScheduleError,
    Result,
    Status,
    display,
)
from wflopt.lessons.edits import require_big_m as require_big_m
from wflopt.lessons.edits import require_fixed_order as require_fixed_order
from wflopt.solvers.batches import best_schedule
from wflopt.solvers.solving import evaluate, solve

TOLERANCE = 1e-4
"""For an order's cost: what a solver's default settings can be trusted to."""
NUMBER_TOLERANCE = 1e-3
"""For a number: room for a solver's answer, rounded to four significant digits."""
Rule = Callable[[set[int]], bool]
"""An extra condition on the set of devices that take part, in problem (3)."""
Rules = Rule | Mapping[str, Rule] | None
"""One rule, or several under the words that a comment quotes."""


@dataclass(frozen=True)
class Grade:
    correct: bool
    comment: str

    def __bool__(self) -> bool:
        return self.correct

    def __repr__(self) -> str:
        return ("Correct. " if self.correct else "Not yet. ") + self.comment


_UNANSWERED = Grade(False, "Fill in your answer in the cell above, and run both cells again.")


def everyone(fleet: Fleet) -> Rules:
    """The rule that no phone is left out."""
    return {"every phone takes part": lambda phones: len(phones) == len(fleet)}


def order(instance: Instance, answer: Any, rule: Rules = None) -> Grade:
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
    if cost == math.inf:
        return Grade(False, "No schedule in that order can meet the goal.")
    if broken := _broken(rule, {int(device) for device in answer}):
        return Grade(False, f"Those phones break the rule: {broken[0]}.")
    gives = f"That gives {cost:.6g}"
    if instance.pooled and instance.goal.deadline is not None:
        gives = f"That gives {instance.loss_weight / cost:.6g} samples"
    if (gap := cost / _optimum(instance, rule) - 1) > TOLERANCE:
        return Grade(False, f"{gives}, {display.percent(gap)} worse than the optimum.")
    return Grade(True, f"{gives}, which is the proven optimum to {TOLERANCE:.2%}.")


def dominance(instance: Instance, dominates: Any) -> Grade:
    """Is each pair that the rule names safe, and does it name all that are?"""
    if dominates is None:
        return _UNANSWERED
    if not callable(dominates):
        return Grade(False, f"The answer is a function of i and j, but this is {dominates!r:.60}.")
    fleet, missed = instance.fleet, 0
    named: dict[int, list[int]] = {i: [] for i in range(len(fleet))}
    for i, j in permutations(range(len(fleet)), 2):
        try:
            claimed = bool(dominates(i, j))
        except Exception as error:
            return Grade(False, f"dominates({i}, {j}) fails with {type(error).__name__}: {error}.")
        safe = _no_worse(fleet, i, j)
        if claimed and not safe:
            return Grade(False, f"Could phone {i} really take phone {j}'s place in any schedule?")
        if claimed:
            named[i].append(j)
        elif safe and not _no_worse(fleet, j, i):
            missed += 1
    try:
        TopologicalSorter(named).prepare()
    except CycleError as error:
        i, j = sorted(error.args[1][:2])
        return Grade(False, f"Phones {i} and {j} are alike, and your rule takes both or neither.")
    if missed:
        return Grade(False, f"That is safe, but it misses {missed} pairs that are safe too.")
    return Grade(True, "In each such pair, the first can take the second's place.")


def optimum(instance: Instance, answer: Any, rule: Rules = None) -> Grade:
    """Is this number the optimal objective?"""
    return _number(answer, _optimum(instance, rule), "the optimum")


def objective(instance: Instance, order: ArrayLike, answer: Any) -> Grade:
    """Is this number the least objective of that upload order?"""
    return _number(answer, evaluate(instance, order), "the optimum of that order")


def first_start(instance: Instance, answer: Any) -> Grade:
    """Is this the best start of the first upload, if the phones upload as they are listed?"""
    schedule = best_schedule(instance, np.arange(len(instance.fleet)))
    return _number(answer, schedule.upload_start[0], "the optimal first start")


def counterexample(claim: str, answer: Any, reading: str, devices: int) -> Grade:
    """Does the claim fail on this instance, of so many devices? `reading` names a method."""
    if answer is None:
        return _UNANSWERED
    if not isinstance(answer, Instance) or len(answer.fleet) != devices or not answer.pooled:
        return Grade(False, f'The answer is an "iid" Instance with {devices} phones.')
    try:
        found = verify(claim, instance=answer).readings[reading]
    except InputError as error:
        return Grade(False, f"The claim says nothing there, as {error}.")
    if not (found.counterexample or found.worst):
        return Grade(False, "The claim says nothing there. Is taking every phone optimal?")
    taking_all = evaluate(answer, upload_order(answer.fleet))
    facts = (
        f"the algorithm takes {_saving(solve(answer, reading), taking_all)}, "
        f"and the best set is {_saving(solve(answer), taking_all)}"
    )
    if found.counterexample:
        return Grade(True, f"The claim fails there: {facts}.")
    return Grade(False, f"The claim holds there: {facts}.")


def _saving(result: Result, taking_all: float) -> str:
    assert result.objective is not None
    names = ", ".join(display.printable(row["name"]) for row in result.schedule_rows())
    return f"{{{names}}} with h = {taking_all - result.objective:.6g}"


def _no_worse(fleet: Fleet, i: int, j: int) -> bool:
    return bool(fleet.rate[i] >= fleet.rate[j] and fleet.upload_time[i] <= fleet.upload_time[j])


def _number(answer: Any, right: float, what: str) -> Grade:
    if right == math.inf:
        return Grade(False, "With these numbers no schedule exists, so there is no answer.")
    if answer is None:
        return _UNANSWERED
    if isinstance(answer, bool) or not isinstance(answer, Real) or not math.isfinite(answer):
        return Grade(False, f"The answer is one finite number, but this is {answer!r:.60}.")
    value, precision = float(answer), f"{NUMBER_TOLERANCE:.1%}"
    if abs(value - right) <= NUMBER_TOLERANCE * right:
        return Grade(True, f"{value:.6g} is {what}, to {precision}.")
    side = "above" if value > right else "below"
    return Grade(
        False, f"{value:.6g} is more than {precision} {side} {what}. Give four significant digits."
    )


def _broken(rule: Rules, phones: set[int]) -> list[str]:
    if rule is None:
        return []
    rules = rule if isinstance(rule, Mapping) else {"see the exercise": rule}
    return [words for words, holds in rules.items() if not holds(phones)]


def _optimum(instance: Instance, rule: Rules) -> float:
    """Infinite if no schedule exists."""
    if rule is None:
        result = solve(instance)
        if result.status not in (Status.OPTIMAL, Status.NO_SCHEDULE):
            raise RuntimeError(f"this exercise's optimum was not proved: {result.reason}")
        return math.inf if result.objective is None else result.objective
    phones = upload_order(instance.fleet).tolist()
    orders = (chosen for size in range(len(phones)) for chosen in combinations(phones, size + 1))
    allowed = (chosen for chosen in orders if not _broken(rule, set(chosen)))
    return min((evaluate(instance, chosen) for chosen in allowed), default=math.inf)
