"""Checks of a student's answers against the proven optimum. They never give the answer away."""

import html
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, permutations
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wflopt.claims.paper.verification import verify
from wflopt.closed_form.iid import upload_order
from wflopt.core import Fleet, InputError, Instance, InvalidScheduleError, Result, Status, display
from wflopt.core.checker import check
from wflopt.lessons import read
from wflopt.lessons.edits import require_back_to_back as require_back_to_back
from wflopt.lessons.edits import require_big_m as require_big_m
from wflopt.lessons.edits import require_fixed_order as require_fixed_order
from wflopt.lessons.naming import named, shown
from wflopt.lessons.read import Refusal as Refusal
from wflopt.solvers.batches.step import best_schedule
from wflopt.solvers.run.solving import evaluate, solve

TOLERANCE = 1e-4
"""For an order's cost: what a solver's default settings can be trusted to."""
NUMBER_TOLERANCE = 1e-3
"""For a number: room for a solver's answer, rounded to four significant digits."""
MOST_TO_PERMUTE = 8
"""So many phones have 40,320 orders, which take seconds to try."""
METHOD_SECONDS = 2.0
"""On one fleet, so that a method which yields orders without end is stopped."""
Rule = Callable[[Any], bool]
"""An extra condition on what there is to choose: the set of places, or in "noniid" their order."""
Rules = Rule | Mapping[str, Rule] | None
"""One rule, or several under the words that a comment quotes."""

_ORDER_PRECISION = f"Any order within {TOLERANCE:.2%} of the optimum is accepted."
_NUMBER_PRECISION = (
    f"Any number within {NUMBER_TOLERANCE:.1%} is accepted, so four significant digits are enough."
)


@dataclass(frozen=True)
class Grade:
    correct: bool
    comment: str

    def __bool__(self) -> bool:
        return self.correct

    def __repr__(self) -> str:
        return ("Correct. " if self.correct else "Not yet. ") + self.comment

    def _repr_html_(self) -> str:
        """As a paragraph, so that a long comment wraps between words."""
        return f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(repr(self))}</p>'


def everyone(fleet: Fleet) -> Rules:
    """The rule that no phone is left out."""
    return {"every phone takes part": lambda phones: len(phones) == len(fleet)}


def order(instance: Instance, answer: Any, rule: Rules = None) -> Grade:
    """Is this upload order, or this result's, an optimal one?"""
    try:
        phones = read.order(instance, answer)
        cost = check(instance, best_schedule(instance, np.array(phones))).objective
        least = _optimum(instance, rule)
    except Refusal as refusal:
        return Grade(False, f"{refusal} {_ORDER_PRECISION}")
    except InvalidScheduleError as error:
        return Grade(False, f"That order has no schedule: {error}.")
    names = shown(instance.fleet, *phones)
    if broken := _broken(instance, rule, phones):
        which = "this rule" if len(broken) == 1 else "these rules"
        return Grade(False, f"The order {names} breaks {which}: {'; '.join(broken)}.")
    gives = f"The order {names} gives {cost:.6g}"
    if instance.pooled and instance.goal.deadline is not None:
        gives = f"The order {names} gives {instance.loss_weight / cost:.6g} samples"
    if cost <= least * (1 + TOLERANCE):
        return Grade(True, f"{gives}, which is the proven optimum to {TOLERANCE:.2%}.")
    comment = f"{gives}, {display.percent(cost / least - 1)} worse than the optimum."
    if instance.pooled:
        reordered = [place for place in upload_order(instance.fleet) if place in phones]
        if evaluate(instance, reordered) <= least * (1 + TOLERANCE):
            comment += " These are the right phones, in the wrong order."
    return Grade(False, f"{comment} {_ORDER_PRECISION}")


def dominance(instance: Instance, dominates: Any) -> Grade:
    """Is each pair that the rule names safe, and does it name all that are?"""
    try:
        read.function(dominates, "i and j")
    except Refusal as refusal:
        return Grade(False, str(refusal))
    fleet, missed = instance.fleet, 0
    dominated: dict[int, list[int]] = {i: [] for i in range(len(fleet))}
    for i, j in permutations(range(len(fleet)), 2):
        try:
            claimed = bool(dominates(i, j))
        except (Exception, SystemExit) as error:
            return Grade(False, f"dominates({i}, {j}) fails with {type(error).__name__}: {error}.")
        safe = _no_worse(fleet, i, j)
        if claimed and not safe:
            step = "computes" if fleet.rate[i] < fleet.rate[j] else "uploads"
            return Grade(
                False,
                f"dominates({i}, {j}) is true, but {shown(fleet, i)} {step} more slowly than "
                f"{shown(fleet, j)}, and so cannot stand in for it in every schedule.",
            )
        if claimed:
            dominated[i].append(j)
        elif safe and not _no_worse(fleet, j, i):
            missed += 1
    try:
        TopologicalSorter(dominated).prepare()
    except CycleError as error:
        first, second = (shown(fleet, place) for place in sorted(error.args[1][:2]))
        return Grade(False, f"{first} and {second} are alike, and your rule takes both or neither.")
    if missed:
        pairs = display.counted(missed, "safe pair")
        return Grade(False, f"That is safe, but it must name them all, and it misses {pairs}.")
    return Grade(True, "In each such pair, the first can stand in for the second.")


def optimum(instance: Instance, answer: Any, rule: Rules = None) -> Grade:
    """Is this number the optimal objective?"""
    try:
        return _number(answer, _optimum(instance, rule), "the optimum")
    except Refusal as refusal:
        return Grade(False, str(refusal))


def objective(instance: Instance, order: ArrayLike, answer: Any) -> Grade:
    """Is this number the least objective of that upload order?"""
    return _number(answer, evaluate(instance, order), "the optimum of that order")


def first_start(instance: Instance, answer: Any) -> Grade:
    """Is this the best start of the first upload, if the phones upload as they are listed?"""
    schedule = best_schedule(instance, np.arange(len(instance.fleet)))
    return _number(answer, schedule.upload_start[0], "the optimal first start")


def counterexample(claim: str, answer: Any, reading: str, devices: int) -> Grade:
    """Does the claim fail on this instance, of so many devices? `reading` names a method."""
    try:
        instance = read.pooled_instance(answer, devices)
        found = verify(claim, instance=instance).readings[reading]
    except Refusal as refusal:
        return Grade(False, str(refusal))
    except InputError as error:
        return Grade(False, f"The claim says nothing there, as {error}.")
    if not (found.counterexample or found.worst):
        return Grade(False, "The claim says nothing there. Is taking every phone optimal?")
    if all(name.isdigit() for name in instance.fleet.name):  # The student gave no names.
        instance = named(instance)
    taking_all = evaluate(instance, upload_order(instance.fleet))
    facts = (
        f"the algorithm takes {_saving(solve(instance, reading), taking_all)}, "
        f"and the best set is {_saving(solve(instance), taking_all)}"
    )
    if found.counterexample:
        return Grade(True, f"The claim fails there: {facts}.")
    return Grade(False, f"The claim holds there: {facts}.")


def runs(instances: Sequence[Instance], answer: Any) -> bool:
    """Whether this is a method that gives a schedule for each of the instances."""
    return bool(heuristic(instances, answer, math.inf))


def heuristic(instances: Sequence[Instance], answer: Any, target: float) -> Grade:
    """Is this method's mean gap to the optimum at most `target`, which is a share?"""
    wanted = f"A mean gap of at most {100 * target:g}% is accepted."
    try:
        method = read.method(answer)
        gaps = [_gap(instance, method) for instance in instances]
    except Refusal as refusal:
        return Grade(False, f"{refusal} {wanted}")
    mean = fmean(gaps)
    found = f"Its mean gap on the {len(gaps)} fleets is {display.significant_percent(mean)}."
    return Grade(mean <= target, f"{found} {wanted}")


def _gap(instance: Instance, method: Any) -> float:
    try:
        result = solve(instance, method, time_limit=METHOD_SECONDS)
    except InputError as error:
        raise Refusal(f"That function cannot be used: {error}.") from None
    if result.status not in (Status.FEASIBLE, Status.OPTIMAL):
        size = len(instance.fleet)
        raise Refusal(f"It must return an order of all {size} places, and fails: {result.reason}.")
    assert result.objective is not None
    return result.objective / _optimum(instance, None) - 1


def _saving(result: Result, taking_all: float) -> str:
    assert result.objective is not None
    assert result.schedule is not None
    names = shown(result.instance.fleet, *result.schedule.order)
    return f"{{{names}}} with h = {taking_all - result.objective:.6g}"


def _no_worse(fleet: Fleet, i: int, j: int) -> bool:
    return bool(fleet.rate[i] >= fleet.rate[j] and fleet.upload_time[i] <= fleet.upload_time[j])


def _number(answer: Any, right: float, what: str) -> Grade:
    if right == math.inf:
        return Grade(False, "With these numbers no schedule exists, so there is no answer.")
    try:
        value = read.number(answer)
    except Refusal as refusal:
        return Grade(False, f"{refusal} {_NUMBER_PRECISION}")
    if abs(value - right) <= NUMBER_TOLERANCE * right:
        return Grade(True, f"{value:.6g} is {what}, to {NUMBER_TOLERANCE:.1%}.")
    side = "above" if value > right else "below"
    return Grade(False, f"{value:.6g} is {side} {what}. {_NUMBER_PRECISION}")


def _broken(instance: Instance, rule: Rules, phones: Sequence[int]) -> list[str]:
    if rule is None:
        return []
    rules = rule if isinstance(rule, Mapping) else {"see the exercise": rule}
    choice = set(phones) if instance.selects else list(phones)
    return [words for words, holds in rules.items() if not holds(choice)]


def _optimum(instance: Instance, rule: Rules) -> float:
    """Infinite if no schedule exists."""
    if rule is None:
        result = solve(instance)
        if result.status not in (Status.OPTIMAL, Status.NO_SCHEDULE):
            raise Refusal(f"With these numbers the check cannot prove an optimum: {result.reason}.")
        return math.inf if result.objective is None else result.objective
    allowed = (phones for phones in _candidates(instance) if not _broken(instance, rule, phones))
    return min((evaluate(instance, phones) for phones in allowed), default=math.inf)


def _candidates(instance: Instance) -> Iterable[Sequence[int]]:
    """Each set in its best order; or, if all take part, each order."""
    size = len(instance.fleet)
    if instance.selects:
        phones = upload_order(instance.fleet).tolist()
        return (chosen for count in range(size) for chosen in combinations(phones, count + 1))
    if size > MOST_TO_PERMUTE:
        raise Refusal(
            f"This check tries every order, so it takes at most {MOST_TO_PERMUTE} phones."
        )
    return permutations(range(size))
