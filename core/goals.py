"""What a schedule is judged by.

Every goal has the same five numbers, so code can read them without asking which goal it has:
`loss_weight`, `time_weight` and `drift_weight` price the objective's terms, and `deadline` and
`total_batch` are limits, or None.

Each goal also has its two formulas for problem (3), in which a set of devices is a *line*: it
collects `rate` V - `lost` samples in a round of length V. docs/algorithms-iid.md derives them. They
serve the searches, and the checker uses neither.
"""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

import numpy as np

from wflopt.core.arrays import Floats
from wflopt.core.errors import InputError
from wflopt.core.tolerances import DEADLINE_SLACK, LONG_ROUNDING

SMALLEST, LARGEST = 1e-100, 1e100
"""Within this range, a product of three numbers still fits into a float."""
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
    """The goal of least weighted sum of loss and round time.

    Parameters
    ----------
    loss_weight : float
        A, above 0, in cost times samples: D pooled samples cost A / D.
    time_weight : float
        B, above 0: the cost of one second of the round.
    drift_weight : float
        w, at least 0: the cost of one unit of mean heterogeneity. The problem `iid` ignores it.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> goal = wflopt.Weights(loss_weight=80, time_weight=1)
    >>> result = wflopt.solve(wflopt.Instance(fleet, "iid", goal))
    >>> result.loss, result.round_time, result.objective
    (2.0, 3.0, 5.0)
    """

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
    """The goal of least loss in a round that ends by a deadline.

    Parameters
    ----------
    deadline : float
        The longest that the round may take, in seconds.
    loss_weight, drift_weight : float
        A and w, as in `Weights`.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> result = wflopt.solve(wflopt.Instance(fleet, "iid", wflopt.Deadline(3)))
    >>> result.schedule.batch
    array([40.])
    """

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
    """The goal of the shortest round that collects enough samples. Only for the problem `iid`.

    Parameters
    ----------
    total_batch : float
        The least sum of the batches, in samples.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> wflopt.solve(wflopt.Instance(fleet, "iid", wflopt.TotalBatch(40))).round_time
    3.0
    """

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
    """The constants of a training run, from which each round's `Weights` follow.

    Parameters
    ----------
    xi : float
        The weight of the loss, strictly between 0 and 1. A second has the weight 1 - xi.
    smoothness : float
        L, the Lipschitz constant of the loss function's gradient.
    strong_convexity : float
        mu, above 0 and at most L.
    step_size : float
        eta, the learning rate: above 0, at most 1 / L, and with mu eta below 1.
    sigma : float
        Its square bounds the variance of one sample's gradient.
    rounds : int
        T, the number of rounds.

    Examples
    --------
    >>> import wflopt
    >>> constants = wflopt.Constants(
    ...     xi=0.5, smoothness=2, strong_convexity=1, step_size=0.5, sigma=20, rounds=3
    ... )
    >>> constants.weights(round=3)
    Weights(loss_weight=50.0, time_weight=0.5, drift_weight=0.5)
    """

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


def spare_seconds(round_time: float, uploads: float) -> float:
    """The time before the first upload. Three uploads of 0.3 s just fill a round of 0.9 s, as 0.1
    and 0.2 s fill 0.3 s, whichever way their sums are rounded."""
    spare = round_time - uploads
    return 0.0 if abs(spare) <= LONG_ROUNDING * uploads else spare
