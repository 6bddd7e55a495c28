"""The numbers that a constraint or a cost has for the devices, in the forms that users give."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from wflopt.core.arrays import Floats
from wflopt.core.errors import InputError
from wflopt.core.fleet import require_length

Coefficients = float | tuple[float, ...] | dict[int, float]
"""One number for all devices, one for each device, or numbers by row with 0 for the rest."""
LARGEST = 1e60


def as_coefficients(field: str, given: Any) -> Coefficients:
    if isinstance(given, Mapping):
        for row in given:
            if not isinstance(row, Integral) or int(row) < 0:
                raise InputError(f"{field} has the key {row!r:.40}, which is no zero-based row")
        return {int(row): as_number(field, value) for row, value in given.items()}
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
        as_number(field, values.flat[np.argmax(~(np.abs(values) <= LARGEST))])
    return tuple(values.tolist()) if values.ndim else float(values)


def as_number(field: str, value: Any, or_else: float | None = None) -> float:
    if not isinstance(value, Real | np.bool_):
        raise InputError(f"{field} must be a number, but is {value!r:.60}")
    if value != or_else and not abs(value) <= LARGEST:  # type: ignore[operator]
        raise InputError(f"{field} must be finite and at most {LARGEST:g} in size, but is {value}")
    return float(value)


def require_fit(named: str, given: Coefficients, size: int) -> None:
    """Raises InputError unless they are for a fleet of this size."""
    if isinstance(given, tuple):
        require_length(named, given, size)
    elif isinstance(given, dict) and max(given, default=0) >= size:
        raise InputError(f"{named} names the row {max(given)}, but the last is {size - 1}")


def for_each_device(given: Coefficients, size: int) -> Floats:
    values = np.zeros(size)
    if isinstance(given, dict):
        values[list(given)] = list(given.values())
    else:
        values[:] = given
    return values
