"""Checks of a student's answers against the proven optimum. They never give the answer away."""

import html
import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import permutations
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wflopt.claims.paper.verification import verify
from wflopt.closed_form.iid import upload_order
from wflopt.core import Fleet, InputError, Instance, InvalidScheduleError, Result, Status, display
from wflopt.core.checker import check
from wflopt.lessons import read, rules
from wflopt.lessons.edits import require_back_to_back as require_back_to_back
from wflopt.lessons.edits import require_big_m as require_big_m
from wflopt.lessons.edits import require_fixed_order as require_fixed_order
from wflopt.lessons.naming import named, shown
from wflopt.lessons.read import Refusal as Refusal
from wflopt.lessons.rules import Rules
from wflopt.lessons.rules import everyone as everyone
from wflopt.solvers.batches.step import best_schedule
from wflopt.solvers.methods.registry import find_method
from wflopt.solvers.run.evaluating import evaluate
from wflopt.solvers.run.runner import Runner
from wflopt.solvers.run.solving import solve

TOLERANCE = 1e-4
"""For an order's cost: what a solver's default settings can be trusted to."""
NUMBER_TOLERANCE = 1e-3
"""For a number: room for a solver's answer, rounded to four significant digits."""
METHOD_SECONDS = 2.0
"""On one fleet. A method that takes longer is stopped."""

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


def order(instance: Instance, answer: Any, rule: Rules = None) -> Grade:
    """Is this upload order, or this result's, an optimal one?"""
    try:
        phones = read.order(instance, answer)
        cost = check(instance, best_schedule(instance, np.array(phones))).objective
        least = rules.least_cost(instance, rule)
    except Refusal as refusal:
        return Grade(False, f"{refusal} {_ORDER_PRECISION}")
    except InvalidScheduleError as error:
        return Grade(False, f"That order has no schedule: {error}.")
    names = shown(instance.fleet, *phones)
    if broken := rules.broken(instance, rule, phones):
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
        return _number(answer, rules.least_cost(instance, rule), "the optimum")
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


def runs(instances: Sequence[Instance], answer: Any) -> list[Result]:
    """This method's result on each of the instances, or none at all if it fails on one."""
    try:
        return _runs(instances, answer)
    except Refusal:
        return []


def heuristic(instances: Sequence[Instance], answer: Any, target: float) -> Grade:
    """Is this method's mean gap to the optimum at most `target`, which is a share?"""
    wanted = f"A mean gap of at most {100 * target:g}% is accepted."
    try:
        gaps = [_gap(result) for result in _runs(instances, answer)]
    except Refusal as refusal:
        return Grade(False, f"{refusal} {wanted}")
    mean = fmean(gaps)
    found = f"Its mean gap on the {len(gaps)} fleets is {display.significant_percent(mean)}."
    return Grade(mean <= target, f"{found} {wanted}")


def _runs(instances: Sequence[Instance], answer: Any) -> list[Result]:
    """In a process of its own, where an endless loop can be stopped."""
    method, results = find_method(read.method(answer)), []
    try:
        with closing(Runner(method, METHOD_SECONDS)) as runner:
            runner.load(instances[0])
            for instance in instances:
                results += runner.solve(instance, seeds=[0])
                if results[-1].status not in (Status.FEASIBLE, Status.OPTIMAL):
                    break
            else:
                return results
    except InputError as error:
        raise Refusal(f"That function cannot be used: {error}.") from None
    raise Refusal(_why_it_failed(results[-1]))


def _why_it_failed(result: Result) -> str:
    size = len(result.instance.fleet)
    if result.status == Status.TIME_LIMIT:
        return (
            f"It ran past the time limit of {METHOD_SECONDS:g} s on a fleet of {size}. "
            "Does each of its loops end?"
        )
    if result.status == Status.ERROR:
        return f"It crashes on a fleet of {size}: {result.reason}."
    return f"It must return an order of all {size} places, and fails: {result.reason}."


def _gap(result: Result) -> float:
    assert result.objective is not None
    return result.objective / rules.least_cost(result.instance) - 1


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
