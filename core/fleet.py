"""The devices that may take part in a round."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wflopt.core.arrays import Floats
from wflopt.core.errors import DeviceError, InputError
from wflopt.core.extra_columns import ExtraColumns, plain_name, split_unit
from wflopt.core.tolerances import RULE_TOLERANCE

MAX_DEVICES = 10_000_000
# Within this range, no product that a method forms can overflow.
SMALLEST, LARGEST = 1e-30, 1e30
NUMBER_COLUMNS = ("rate", "upload_time", "weight", "heterogeneity", "max_batch")
OWN_COLUMNS = {plain_name(column): column for column in ("name", "round", *NUMBER_COLUMNS)}
"""The columns of a device file that wflopt reads, by their plain names."""
_SECONDS = ("s", "sec", "secs", "second", "seconds")
UNITS = {
    "rate": tuple(f"samples{per}{second}" for per in ("/", "per") for second in _SECONDS),
    "upload_time": _SECONDS,
    "weight": ("samples",),
    "max_batch": ("samples",),
}
"""A header may repeat the unit that its column has anyway. Errors name the first spelling."""


@dataclass(frozen=True, eq=False, init=False)
class Fleet:
    """The devices that may take part in a round.

    Each column of numbers becomes a read-only array, in the attribute of the same name. A single
    number stands for all devices. Orders and schedules name a device by its zero-based row.

    Parameters
    ----------
    rate : array_like
        C: samples computed in a second.
    upload_time : array_like
        M: seconds that one upload takes.
    weight : array_like
        p: the share in the non-IID loss, usually the size of the local data set. Only ratios count.
    heterogeneity : array_like
        tau: how far the local data is from everyone's.
    max_batch : array_like
        The most samples in one round; infinite for no cap.
    name : iterable, optional
        A unique label for each device: 1, 2, ... unless given.
    extra : mapping of str to array_like, optional
        Your own columns, by name. No built-in method reads them.

    Raises
    ------
    InputError
        If the columns differ in length, or a value is out of range.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=1.5, extra={"energy": [3, 4]})
    >>> len(fleet), fleet.upload_time, fleet.extra["energy"]
    (2, array([1.5, 1.5]), array([3., 4.]))
    """

    rate: Floats
    upload_time: Floats
    weight: Floats
    heterogeneity: Floats
    max_batch: Floats
    extra: Mapping[str, Floats]

    def __init__(
        self,
        rate: ArrayLike,
        upload_time: ArrayLike,
        weight: ArrayLike = 1.0,
        heterogeneity: ArrayLike = 0.0,
        max_batch: ArrayLike = np.inf,
        name: Iterable[object] | None = None,
        extra: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        given = (rate, upload_time, weight, heterogeneity, max_batch)
        columns = {
            key: _as_floats(key, values) for key, values in zip(NUMBER_COLUMNS, given, strict=True)
        }
        size = next((len(values) for values in columns.values() if values.ndim), 1)
        if size == 0:
            raise InputError("there are no devices")
        if size > MAX_DEVICES:
            raise InputError(f"there are {size:,} devices, and the limit is {MAX_DEVICES:,}")
        for column, values in columns.items():
            object.__setattr__(self, column, _for_each_device(column, values, size))
            _check_range(column, np.atleast_1d(values))
        if name is not None:
            object.__setattr__(self, "name", _as_names(name, size))
        object.__setattr__(self, "extra", _as_extra({} if extra is None else extra, size))

    @cached_property
    def name(self) -> tuple[str, ...]:
        """The devices' labels: 1, 2, ... unless given."""
        return tuple(map(str, range(1, len(self) + 1)))

    @cached_property
    def has_caps(self) -> bool:
        return bool(np.isfinite(self.max_batch).any())

    @cached_property
    def whole_caps(self) -> Floats:
        """The most whole samples under each cap. 0.3 / 0.1 is just below 3, and allows 3."""
        as_checked = np.floor(self.max_batch * (1 + RULE_TOLERANCE))
        return np.minimum(as_checked, np.ceil(self.max_batch))

    def __len__(self) -> int:
        return len(self.rate)

    def __reduce__(self) -> tuple[Any, ...]:
        # Rebuilding keeps the arrays read-only, which pickling alone does not.
        return Fleet, tuple(self._arguments().values())

    def called(self, row: int) -> str:
        """For a message. A number as a name, such as the default from 1, could pass for the row."""
        name = self.name[row]
        return f"device {name!r} (index {row})" if name.isdigit() else f"device {name!r}"

    def columns(self) -> dict[str, Floats]:
        return {column: getattr(self, column) for column in NUMBER_COLUMNS}

    def take(self, rows: ArrayLike, *, renamed: bool = False) -> "Fleet":
        """The fleet of the devices at these positions: under their own names, or `renamed`
        1, 2, ..., which lets a device be taken twice."""
        positions = np.asarray(rows, dtype=np.int64)
        columns: dict[str, Any] = {key: values[positions] for key, values in self.columns().items()}
        columns["extra"] = {key: values[positions] for key, values in self.extra.items()}
        if renamed:
            return Fleet(**columns)
        if "name" in vars(self):
            return Fleet(**columns, name=[self.name[row] for row in positions])
        return Fleet(**columns, name=positions % len(self) + 1)  # Without naming all the others.

    def replace(self, **columns: Any) -> "Fleet":
        """A copy with some columns changed."""
        return Fleet(**(self._arguments() | columns))

    def _arguments(self) -> dict[str, Any]:
        """Those that make this fleet, in their order."""
        return {**self.columns(), "name": vars(self).get("name"), "extra": dict(self.extra)}


def own_column(header: str) -> str | None:
    """Which of wflopt's columns it names. With another unit, as in `Rate (Mbit/s)`, none."""
    column = OWN_COLUMNS.get(plain_name(header), "")
    unit = split_unit(header)[1].replace(" ", "").lower()
    return column if column and unit in ("", *UNITS.get(column, ())) else None


def _as_extra(given: Mapping[str, ArrayLike], size: int) -> Mapping[str, Floats]:
    if not isinstance(given, Mapping):
        raise InputError(f"extra must map names to columns, but is {given!r:.60}")
    extra = {}
    for column, numbers in given.items():
        if not isinstance(column, str) or not column.strip():
            raise InputError(f"{column!r:.60} cannot be the name of an extra column")
        if own := own_column(column):
            raise InputError(
                f"{column!r:.60} cannot be the name of an extra column: it reads as {own}"
            )
        extra[column] = _for_each_device(column, _as_floats(column, numbers), size)
        if not (finite := np.isfinite(extra[column])).all():
            position = int(np.argmin(finite))
            cause = f"must be a finite number, but is {extra[column][position]:g}"
            raise DeviceError(position, column, cause)
    return ExtraColumns(extra)


def _as_floats(column: str, values: ArrayLike) -> Floats:
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{column} must hold numbers: {error}") from None
    if array.ndim > 1:
        raise InputError(f"{column} must be a flat list, but has the shape {array.shape}")
    return array


def require_length(field: str, values: Sized, size: int) -> None:
    if len(values) != size:
        raise InputError(f"{field} has {len(values)} values for {size} devices")


def _for_each_device(column: str, values: Floats, size: int) -> Floats:
    """A read-only view."""
    if values.ndim:
        require_length(column, values, size)
    return np.broadcast_to(values, size)


def _check_range(column: str, values: Floats) -> None:
    least = -LARGEST if column == "heterogeneity" else SMALLEST
    valid = (values >= least) & (values <= LARGEST)
    if column == "max_batch":
        valid |= values == np.inf
    if valid.all():
        return
    position = int(np.argmin(valid))
    value = values[position]
    if not np.isfinite(value):
        rule = "a finite number"
    elif value <= 0 < least:
        rule = "greater than 0"
    else:
        rule = f"between {least:g} and {LARGEST:g}"
    raise DeviceError(position, column, f"must be {rule}, but is {value:g}")


def _as_names(given: Iterable[object], size: int) -> tuple[str, ...]:
    names = tuple(map(str, given))
    require_length("name", names, size)
    hashes = np.sort(np.fromiter(map(hash, names), np.int64, size))  # Quicker than a large set.
    if (hashes[1:] == hashes[:-1]).any():
        seen: set[str] = set()
        for position, name in enumerate(names):
            if name in seen:
                raise DeviceError(position, "name", f"{name!r} is a duplicate; names are unique")
            seen.add(name)
    return names
