"""The numbers of a small instance: the values that each may take, and how they are spelt out."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from wflopt.core import Instance

_DIGITS = 3
"""Enough to make near ties, and few enough to print."""
_MOST_SPELT_OUT = 10
"""The numbers of a larger fleet would not fit on a line."""
_SYMBOLS = {"loss_weight": "A", "time_weight": "B", "deadline": "V", "total_batch": "D"}


class Range(NamedTuple):
    least: float
    most: float
    whole: bool = False
    or_zero: bool = False

    def nearest(self, value: float) -> float:
        if self.or_zero and value < self.least / 2:
            return 0.0
        value = min(max(value, self.least), self.most)
        rounded = round(value) if self.whole else with_digits(value, _DIGITS)
        return float(min(max(rounded, self.least), self.most))


@dataclass(frozen=True)
class Trial:
    columns: Mapping[str, tuple[float, ...]]
    """A value for each device."""
    goal: Mapping[str, float]
    equal: str | None = None
    """A column that is the same for all devices."""

    @property
    def size(self) -> int:
        return len(self.columns["rate"])

    def places(self) -> list[tuple[str, int]]:
        """Each number's name and device. The goal's have the device 0."""
        places = [(name, 0) for name in self.goal]
        return places + [(name, device) for name in self.columns for device in range(self.size)]

    def value(self, name: str, device: int) -> float:
        return self.goal[name] if name in self.goal else self.columns[name][device]

    def with_value(self, name: str, device: int, value: float) -> "Trial":
        if name in self.goal:
            return replace(self, goal={**self.goal, name: value})
        column = tuple(
            value if row == device or name == self.equal else old
            for row, old in enumerate(self.columns[name])
        )
        return replace(self, columns={**self.columns, name: column})

    def take(self, devices: Iterable[int]) -> "Trial":
        rows = list(devices)
        columns = {name: tuple(own[row] for row in rows) for name, own in self.columns.items()}
        return replace(self, columns=columns)

    def mapped(self, change: Callable[[str, float], float]) -> "Trial":
        """With `change(name, value)` in place of each number."""
        columns = {
            name: tuple(change(name, value) for value in own) for name, own in self.columns.items()
        }
        goal = {name: change(name, value) for name, value in self.goal.items()}
        return replace(self, columns=columns, goal=goal)

    def scaled(self, factors: Mapping[str, float]) -> "Trial":
        return self.mapped(lambda name, value: value * factors.get(name, 1))

    def rounded(self, digits: int) -> "Trial":
        return self.mapped(lambda _, value: with_digits(value, digits))

    @property
    def complexity(self) -> tuple[int, float, float]:
        """Lower is simpler: fewer devices, then fewer digits, then smaller numbers."""
        values = [abs(self.value(*place)) for place in self.places()]
        values = [value for value in values if 0 < value < math.inf]
        return self.size, sum(map(_length, values)), sum(values)


def with_digits(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _length(value: float) -> float:
    """Its digits, with a zero that only marks a place counting half."""
    digits, _, exponent = f"{value:.11e}".partition("e")
    return len(digits.replace(".", "").rstrip("0")) + abs(int(exponent)) / 2


def describe(instance: Instance) -> str:
    """A small instance in the paper's symbols."""
    fleet, goal = instance.fleet, instance.goal
    if len(fleet) > _MOST_SPELT_OUT:
        return instance.describe()
    columns = {"C": fleet.rate, "M": fleet.upload_time}
    if not instance.pooled:
        columns["p"] = fleet.weight
    numbers = {_SYMBOLS[name]: value for name, value in vars(goal).items() if name in _SYMBOLS}
    if instance.drift_weight and fleet.heterogeneity.any():
        columns["tau"], numbers["w"] = fleet.heterogeneity, instance.drift_weight
    if fleet.has_caps:
        columns["max_batch"] = fleet.max_batch
    for name, charges in instance.charges_by_name.items():
        columns |= {f"{name}.{key}": own for key, own in charges._asdict().items() if own.any()}
    parts = [
        f"{key} = ({', '.join(f'{x:g}' for x in values)})"
        for key, values in [*columns.items(), *fleet.extra.items()]
    ]
    return ", ".join([*parts, *(f"{key} = {value:.10g}" for key, value in numbers.items())])
