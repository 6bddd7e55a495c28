"""A user's own rules, as linear rows over who takes part, the batches and the round time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wflopt.core.errors import InputError
from wflopt.core.fleet import require_length

Coefficients = float | tuple[float, ...] | dict[int, float]
"""One number for all devices, one for each device, or numbers by row with 0 for the rest."""
LARGEST = 1e60


@dataclass(frozen=True, init=False)
class Constraint:
    """A linear rule that every schedule of an instance must meet.

    It is the row `at_least <= sum selected_i x_i + sum batch_i D_i + round_time V <= at_most`,
    where x_i is 1 if device i takes part, D_i is its batch, and V is the round time.

    Parameters
    ----------
    name : str
        What results call the rule when it is broken.
    selected : float, array_like or dict
        What a device adds by taking part: one number for all, one for each device, or
        `{row: number}` with zero-based rows and 0 for the rest.
    batch : float, array_like or dict
        What each sample of a device adds, in the same forms.
    round_time : float
        What each second of the round adds.
    at_least, at_most : float
        The limits on the sum, in the rule's own unit, such as joules. Give one or both.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> both = wflopt.Constraint("two devices", selected=1, at_least=2)
    >>> instance = wflopt.Instance(fleet, "iid", wflopt.Weights(80, 1), constraints=[both])
    >>> wflopt.solve(instance).selected
    2
    """

    name: str
    selected: Coefficients
    batch: Coefficients
    round_time: float
    at_least: float
    at_most: float

    def __init__(
        self,
        name: str,
        selected: ArrayLike | Mapping[int, float] = 0,
        batch: ArrayLike | Mapping[int, float] = 0,
        round_time: float = 0,
        at_least: float = -math.inf,
        at_most: float = math.inf,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"a constraint's first argument is its name, but is {name!r:.60}")
        try:
            fields = {
                "name": name,
                "selected": _coefficients("selected", selected),
                "batch": _coefficients("batch", batch),
                "round_time": _number("round_time", round_time),
                "at_least": _number("at_least", at_least, or_else=-math.inf),
                "at_most": _number("at_most", at_most, or_else=math.inf),
            }
        except InputError as error:
            raise InputError(f"the constraint {name!r}: {error}") from None
        for field, value in fields.items():
            object.__setattr__(self, field, value)
        if self.at_least == -math.inf and self.at_most == math.inf:
            raise InputError(f"the constraint {name!r} needs at_least or at_most")
        if self.at_least > self.at_most:
            raise InputError(f"the constraint {name!r} has an at_least above its at_most")

    def __hash__(self) -> int:
        return hash((self.name, self.at_least, self.at_most))

    def require_fit(self, size: int) -> None:
        """Raises InputError unless the coefficients are for a fleet of this size."""
        for field, given in (("selected", self.selected), ("batch", self.batch)):
            named = f"the constraint {self.name!r}: {field}"
            if isinstance(given, tuple):
                require_length(named, given, size)
            elif isinstance(given, dict) and max(given, default=0) >= size:
                raise InputError(f"{named} names the row {max(given)}, but the last is {size - 1}")


def device_count(at_least: int | None, at_most: int | None) -> list[Constraint]:
    """The rows of `--min-devices` and `--max-devices`."""
    for field, count in (("min_devices", at_least), ("max_devices", at_most)):
        if count is not None and count < 1:
            raise InputError(f"{field} must be at least 1, but is {count}")
    if at_least is not None and at_most is not None and at_least > at_most:
        raise InputError(f"min_devices is {at_least}, which is above max_devices, {at_most}")
    rows = []
    if at_least is not None:
        rows.append(Constraint("min_devices", selected=1, at_least=at_least))
    if at_most is not None:
        rows.append(Constraint("max_devices", selected=1, at_most=at_most))
    return rows


def _coefficients(field: str, given: Any) -> Coefficients:
    if isinstance(given, Mapping):
        for row in given:
            if not isinstance(row, Integral) or int(row) < 0:
                raise InputError(f"{field} has the key {row!r:.40}, which is no zero-based row")
        return {int(row): _number(field, value) for row, value in given.items()}
    try:
        values = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        values = np.array([[]])
    if values.ndim > 1 or given is None:
        raise InputError(
            f"{field} is a number, a list with one for each device, or {{row: number}}, "
            f"but this is {given!r:.60}"
        )
    if values.size:
        _number(field, values.flat[np.argmax(~(np.abs(values) <= LARGEST))])
    return tuple(values.tolist()) if values.ndim else float(values)


def _number(field: str, value: Any, or_else: float | None = None) -> float:
    if not isinstance(value, Real | np.bool_):
        raise InputError(f"{field} must be a number, but is {value!r:.60}")
    if value != or_else and not abs(value) <= LARGEST:  # type: ignore[operator]
        raise InputError(f"{field} must be finite and at most {LARGEST:g} in size, but is {value}")
    return float(value)
