"""The exercises' further rules, and the optimum under them.

A rule on the set is a `Constraint`. It is made here, since in a notebook it would show the answer.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, permutations
from typing import Any

import numpy as np

from wflopt.closed_form.iid import upload_order
from wflopt.core import Constraint, Fleet, Instance, Status
from wflopt.core.checker import accepts_set
from wflopt.lessons.naming import phone
from wflopt.lessons.read import Refusal
from wflopt.solvers.run.evaluating import evaluate
from wflopt.solvers.run.solving import solve

MOST_TO_PERMUTE = 8
"""So many phones have 40,320 orders, which take seconds to try."""
MOST_TO_COMBINE = 14
"""Trying all sets of so many phones is quicker than compiling the search under constraints."""
Rule = Callable[[Any], bool]
"""A condition on what there is to choose: the set of places, or in "noniid" their order."""
Rules = list[Constraint] | Mapping[str, Rule] | Rule | None
"""Constraints on the set; or conditions, under the words that a comment quotes; or just one."""


def everyone(fleet: Fleet) -> list[Constraint]:
    return [Constraint("every phone takes part", selected=1, at_least=len(fleet))]


def at_most(count: int) -> Constraint:
    return Constraint(f"at most {count} phones take part", selected=1, at_most=count)


def share_a_charger(left: int, right: int) -> Constraint:
    words = f"{phone(left)} and {phone(right)} share a charger"
    return Constraint(words, selected={left: 1, right: 1}, at_most=1)


def only_if(lent: int, friend: int) -> Constraint:
    words = f"{phone(lent)} takes part only if {phone(friend)} does"
    return Constraint(words, selected={lent: 1, friend: -1}, at_most=0)


def broken(instance: Instance, rules: Rules, phones: Sequence[int]) -> list[str]:
    """The words of each rule that this order breaks."""
    choice = _choice(instance, phones)
    return [words for words, holds in _conditions(instance, rules).items() if not holds(choice)]


def least_cost(instance: Instance, rules: Rules = None) -> float:
    """Proven, and infinite if no schedule exists."""
    if rules is None:
        return _solved(instance)
    if isinstance(rules, list) and len(instance.fleet) > MOST_TO_COMBINE:
        return _solved(replace(instance, constraints=[*instance.constraints, *rules]))
    conditions = _conditions(instance, rules).values()
    costs = (
        evaluate(instance, phones)
        for phones in _candidates(instance)
        if all(holds(_choice(instance, phones)) for holds in conditions)
    )
    return min(costs, default=math.inf)


def _solved(instance: Instance) -> float:
    result = solve(instance)
    if result.status not in (Status.OPTIMAL, Status.NO_SCHEDULE):
        raise Refusal(f"With these numbers the check cannot prove an optimum: {result.reason}.")
    return math.inf if result.objective is None else result.objective


def _conditions(instance: Instance, rules: Rules) -> Mapping[str, Rule]:
    if isinstance(rules, list):
        return {row.name: partial(_meets, replace(instance, constraints=[row])) for row in rules}
    return {"see the exercise": rules} if callable(rules) else rules or {}


def _meets(ruled: Instance, phones: Iterable[int]) -> bool:
    return accepts_set(ruled, np.array(list(phones)))


def _choice(instance: Instance, phones: Sequence[int]) -> set[int] | list[int]:
    return set(phones) if instance.selects else list(phones)


def _candidates(instance: Instance) -> Iterable[Sequence[int]]:
    """Each set in its best order; or, if all take part, each order."""
    size = len(instance.fleet)
    what, most = ("set", MOST_TO_COMBINE) if instance.selects else ("order", MOST_TO_PERMUTE)
    if size > most:
        raise Refusal(f"This check tries every {what}, so it takes at most {most} phones.")
    if instance.selects:
        phones = upload_order(instance.fleet).tolist()
        return (chosen for count in range(size) for chosen in combinations(phones, count + 1))
    return permutations(range(size))
