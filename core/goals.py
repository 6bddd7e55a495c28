"""What a schedule is judged by.

Every goal has the same five numbers, so code can read them without asking which goal it has:
`loss_weight`, `time_weight` and `drift_weight` price the objective's terms, and `deadline` and
`total_batch` are limits, or None.

Each goal also has its two formulas for problem (3), in which a set of devices is a *line*: it
collects `rate` V - `lost` samples in a round of length V. docs/algorithms.md derives them. They
serve the searches, and the checker uses neither.
"""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

import numpy as np

from wflopt.core.arrays import Floats
from wflopt.core.errors import InputError

SMALLEST, LARGEST = 1e-100, 1e100
"""Within this range, a product of three numbers still fits into a float."""
DEADLINE_SLACK = 1 + 1e-15
"""Covers the rounding in a deadline less nearly as many seconds, so that a bound stays true."""
DECAY_FLOOR = 1e-30
"""The least value of (1 - mu eta)^(T - r), which underflows in long runs."""
_RANGE_MARGIN = 1e-9
"""Widens a range of round times, so that rounding cannot put the optimum outside it."""


def require_positive(field: str, value: float, *, or_zero: bool = False) -> float:
    """`value` as a float, or an error that names the field."""
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{field} must be a finite number, but is {value!r}")
    if value == 0 and or_zero:
        return 0.0
    if value <= 0:
        rule = "at least 0" if or_zero else "greater than 0"
        raise InputError(f"{field} must be {rule}, but is {value:g}")
    if not SMALLEST <= value <= LARGEST:
        raise InputError(f"{field} must be between {SMALLEST:g} and {LARGEST:g}, but is {value:g}")
    return float(value)


def _validate(goal: object) -> None:
    for field, value in vars(goal).items():
        number = require_positive(field, value, or_zero=field == "drift_weight")
        object.__setattr__(goal, field, number)


def _widened(shortest: float, longest: float) -> tuple[float, float]:
    return shortest * (1 - _RANGE_MARGIN), longest * (1 + _RANGE_MARGIN)


@dataclass(frozen=True)
class Weights:
    """Minimise the weighted sum of loss and round time: the paper's A, B and w."""

    loss_weight: float
    time_weight: float
    drift_weight: float = 0.0

    name: ClassVar[str] = "weights"
    deadline: ClassVar[None] = None
    total_batch: ClassVar[None] = None

    def __post_init__(self) -> None:
        _validate(self)

    def line_values(self, rate: Floats, lost: Floats) -> Floats:
        """Each line's objective at its best round time."""
        root: Floats = np.sqrt(self.loss_weight * self.time_weight / rate)
        return 2 * root + self.time_weight * (lost / rate)

    def round_time_range(self, value: float, most_rate: float) -> tuple[float, float]:
        """The shortest and the longest that an optimal round can be, if some schedule costs
        `value` and no useful set has more than `most_rate`."""
        # At an optimum the loss is B times the mean computing time, which is sqrt(A / (B c)).
        computing = math.sqrt(self.loss_weight / (self.time_weight * most_rate))
        return _widened(computing, value / self.time_weight - computing)


@dataclass(frozen=True)
class Deadline:
    """Minimise the loss terms of a round that ends within `deadline` seconds."""

    deadline: float
    loss_weight: float = 1.0
    drift_weight: float = 0.0

    name: ClassVar[str] = "deadline"
    time_weight: ClassVar[float] = 0.0
    total_batch: ClassVar[None] = None

    def __post_init__(self) -> None:
        _validate(self)

    def line_values(self, rate: Floats, lost: Floats) -> Floats:
        """Each line's loss at the deadline; infinite if it collects nothing by then."""
        computing = np.maximum(self.deadline * DEADLINE_SLACK - lost / rate, 0)
        with np.errstate(divide="ignore"):
            return self.loss_weight / (rate * computing)

    def round_time_range(self, value: float, most_rate: float) -> tuple[float, float]:
        """An optimal round lasts until the deadline."""
        return self.deadline, self.deadline


@dataclass(frozen=True)
class TotalBatch:
    """Minimise the time of a round that collects `total_batch` samples."""

    total_batch: float

    name: ClassVar[str] = "total-batch"
    loss_weight: ClassVar[float] = 0.0
    time_weight: ClassVar[float] = 1.0
    drift_weight: ClassVar[float] = 0.0
    deadline: ClassVar[None] = None

    def __post_init__(self) -> None:
        _validate(self)

    def line_values(self, rate: Floats, lost: Floats) -> Floats:
        """The round time at which each line reaches the total batch."""
        return self.total_batch / rate + lost / rate

    def round_time_range(self, value: float, most_rate: float) -> tuple[float, float]:
        """From the time that `most_rate` needs without uploads, to `value`, a known round time."""
        return _widened(self.total_batch / most_rate, value)


Goal = Weights | Deadline | TotalBatch
GOALS: dict[str, type[Goal]] = {kind.name: kind for kind in (Weights, Deadline, TotalBatch)}


@dataclass(frozen=True)
class Constants:
    """The paper's xi, L, mu, eta, sigma and T, from which each round's weights follow."""

    xi: float
    smoothness: float
    strong_convexity: float
    step_size: float
    sigma: float
    rounds: int

    def __post_init__(self) -> None:
        if not (isinstance(self.xi, Real) and 0 < self.xi < 1):
            raise InputError(f"xi must be strictly between 0 and 1, but is {self.xi!r}")
        for field in ("smoothness", "strong_convexity", "step_size", "sigma"):
            require_positive(field, getattr(self, field))
        if not (isinstance(self.rounds, Integral) and 1 <= self.rounds <= 10**15):
            raise InputError(f"rounds must be from 1 to 1e15, but is {self.rounds!r:.30}")
        if self.strong_convexity > self.smoothness:
            raise InputError(f"strong_convexity must be at most smoothness ({self.smoothness:g})")
        if self.step_size > 1 / self.smoothness:
            raise InputError(f"step_size must be at most 1/smoothness ({1 / self.smoothness:g})")
        if self.strong_convexity * self.step_size >= 1:
            raise InputError("strong_convexity times step_size must be less than 1")

    def decay(self, rounds_left: int) -> float:
        """(1 - mu eta)^rounds_left: how much of a round's noise is left at the end."""
        return max((1 - self.strong_convexity * self.step_size) ** rounds_left, DECAY_FLOOR)

    def weights(self, round: int) -> Weights:
        """The weights of round 1, 2, ..., T in problems (3) and (5)."""
        if not (isinstance(round, Integral) and 1 <= round <= self.rounds):
            raise InputError(f"round must be from 1 to {self.rounds}, but is {round!r}")
        common = self.xi * self.smoothness * self.step_size**2 * self.decay(self.rounds - round)
        return Weights(common * self.sigma**2 / 2, 1 - self.xi, common * self.smoothness)
