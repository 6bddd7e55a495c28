"""Reading a student's answer, which may be of any type. A Refusal says what is wrong with it."""

import math
from numbers import Integral, Real
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from wflopt.core import Fleet, InputError, Instance, Result, display
from wflopt.lessons.naming import shown


class Refusal(InputError):
    """What a lesson cannot go on with, in whole sentences for a student."""


def number(answer: Any) -> float:
    wanted = "one finite number"
    if isinstance(answer, np.ndarray) and answer.size == 1:  # as CVXPY gives a value
        answer = answer.item()
    if isinstance(answer, bool) or not isinstance(answer, Real):
        raise _wrong_type(answer, wanted)
    try:
        value = float(answer)
    except OverflowError:
        raise Refusal(f"The answer is {wanted}, but this one is too large.") from None
    if not math.isfinite(value):
        raise Refusal(f"The answer is {wanted}, but this is {value}.")
    return value


def order(instance: Instance, answer: Any) -> list[int]:
    """The places of the phones in a list of names or places, or in a result's schedule."""
    if isinstance(answer, Result):
        if answer.schedule is None:
            raise Refusal(f"That result has no schedule: {answer.reason}.")
        answer = answer.schedule.order
    if isinstance(answer, np.ndarray | pd.Series | pd.Index):
        answer = answer.tolist()
    if not isinstance(answer, list | tuple | range):
        raise _wrong_type(answer, "a list of phones in upload order, by name or by place")
    fleet = instance.fleet
    places: list[int] = []
    for entry in answer:
        place = _place(fleet, entry)
        if place in places:
            raise Refusal(f"{shown(fleet, place)} uploads twice.")
        places.append(place)
    if not places:
        raise Refusal("That list is empty, but at least one phone must take part.")
    absent = [shown(fleet, place) for place in range(len(fleet)) if place not in places]
    if absent and not instance.selects:
        raise Refusal(f"Every phone takes part here, but that leaves out {display.listed(absent)}.")
    return places


def function(answer: Any, parameters: str) -> Any:
    if not callable(answer):
        raise _wrong_type(answer, f"a function of {parameters}")
    return answer


def method(answer: Any) -> Any:
    """A function that `wflopt.worst_case` can send to its own process."""
    function(answer, "instance and rng")
    try:
        cloudpickle.dumps(answer)
    except Exception as error:  # An object may raise anything when it is copied.
        raise Refusal(f"That function uses something that cannot be copied: {error}.") from None
    return answer


def pooled_instance(answer: Any, size: int) -> Instance:
    if not isinstance(answer, Instance):
        raise _wrong_type(answer, "a wflopt.Instance")
    if len(answer.fleet) != size:
        raise Refusal(f"The fleet must have {size} phones, but this one has {len(answer.fleet)}.")
    if not answer.pooled:
        raise Refusal(f'The problem must be "iid", but this one is "{answer.problem}".')
    return answer


def _place(fleet: Fleet, entry: Any) -> int:
    if isinstance(entry, str):
        if entry not in fleet.name:
            raise Refusal(
                f"No phone is called {entry!r:.40}: choose from {display.some_of(fleet.name)}."
            )
        return fleet.name.index(entry)
    if isinstance(entry, bool) or not isinstance(entry, Integral):
        raise Refusal(
            "Each phone in the list is a name or a whole number, "
            f"but one is of type {type(entry).__name__}."
        )
    if not 0 <= int(entry) < len(fleet):
        first, last = shown(fleet, 0), shown(fleet, -1)
        raise Refusal(f"Places run from 0, which is {first}, to {len(fleet) - 1}, which is {last}.")
    return int(entry)


def _wrong_type(answer: Any, wanted: str) -> Refusal:
    if answer is None:
        return Refusal(
            f"Fill in your answer in the cell above, and run both again. It is {wanted}."
        )
    return Refusal(f"The answer is {wanted}, but this is of type {type(answer).__name__}.")
