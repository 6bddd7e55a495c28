"""Who uploads when, and on how many samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike

from wflopt.core.arrays import Floats, Rows
from wflopt.core.display import some_of
from wflopt.core.errors import InvalidScheduleError
from wflopt.core.fleet import Fleet
from wflopt.core.tables import csv_text


@dataclass(frozen=True, eq=False, init=False)
class Schedule:
    """The devices that take part, in upload order. Only `check` says if it is feasible.

    Each parameter has a value for each upload, and becomes a read-only array of the same name.

    Parameters
    ----------
    order : array_like of int
        The devices' zero-based rows in the fleet.
    batch : array_like
        The samples that each computes.
    upload_start : array_like
        Seconds from the start of the round.
    upload_end : array_like, optional
        Also in seconds. If left out, each upload ends one upload time after its start.

    Raises
    ------
    InvalidScheduleError
        If `order` is no list of integers, or the lengths differ.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> wflopt.Schedule(order=[1, 0], batch=[10, 120], upload_start=[1, 6]).ends(fleet)
    array([6., 7.])
    """

    order: Rows
    batch: Floats
    upload_start: Floats
    upload_end: Floats | None

    def __init__(
        self,
        order: ArrayLike,
        batch: ArrayLike,
        upload_start: ArrayLike,
        upload_end: ArrayLike | None = None,
    ) -> None:
        rows = as_rows(order)
        object.__setattr__(self, "order", rows)
        object.__setattr__(self, "upload_end", None)
        columns = {"batch": batch, "upload_start": upload_start}
        if upload_end is not None:
            columns["upload_end"] = upload_end
        for column, values in columns.items():
            array = np.array(values, dtype=np.float64)
            if array.shape != rows.shape:
                raise InvalidScheduleError(f"{column} needs one value for each device in the order")
            array.flags.writeable = False
            object.__setattr__(self, column, array)

    @classmethod
    def back_to_back(cls, fleet: Fleet, order: ArrayLike, first_start: float) -> "Schedule":
        """Uploads without gaps; each device computes until its upload starts or its cap is met."""
        rows = as_rows(order)
        start = np.concatenate(([first_start], fleet.upload_time[rows]))[:-1].cumsum()
        return cls(rows, np.minimum(fleet.rate[rows] * start, fleet.max_batch[rows]), start)

    @classmethod
    def earliest(cls, fleet: Fleet, order: Rows, batch: Floats) -> "Schedule":
        """The shortest round in which these batches are computed and uploaded in this order."""
        wait = cls.back_to_back(fleet, order, 0.0).upload_start
        first_start = float((batch / fleet.rate[order] - wait).max())
        return cls.back_to_back(fleet, order, first_start).with_batch(batch)

    def __len__(self) -> int:
        return len(self.order)

    def with_batch(self, batch: ArrayLike) -> "Schedule":
        return Schedule(self.order, batch, self.upload_start, self.upload_end)

    def ends(self, fleet: Fleet) -> Floats:
        """When each upload ends."""
        if self.upload_end is not None:
            return self.upload_end
        return self.upload_start + fleet.upload_time[self.order]


def as_rows(order: ArrayLike) -> Rows:
    """An upload order as a read-only array. Masks and fractions are refused, not converted."""
    try:
        rows = np.array(order)
    except ValueError:  # lists of unequal lengths
        rows = np.array(None)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        hint = ": fleet.name.index(name) gives a name's row" if rows.dtype.kind == "U" else ""
        raise InvalidScheduleError(
            f"an order is a list of zero-based row positions, but this is {order!r:.60}{hint}"
        )
    rows = rows.astype(np.int64, copy=False)
    rows.flags.writeable = False
    return rows


def rows_or_names(fleet: Fleet, order: ArrayLike) -> Rows:
    """As `as_rows`, but a text in the order is a device's name."""
    try:
        return as_rows(order)
    except InvalidScheduleError:
        entries = np.array(order, dtype=object)
        if entries.ndim != 1:
            raise
    names = [entry for entry in entries if isinstance(entry, str)]
    rows = iter(rows_named(fleet, names))
    return as_rows([next(rows) if isinstance(entry, str) else entry for entry in entries])


def rows_named(fleet: Fleet, names: Sequence[str]) -> Rows:
    """Also by the names that `generate` writes to CSV, where none may look like a formula."""
    row_of = {csv_text(name): row for row, name in enumerate(fleet.name)}
    for form in ("NFD", "NFC"):  # Keyboards and programs differ in how they store an accent.
        row_of |= {normalize(form, name): row for row, name in enumerate(fleet.name)}
    row_of |= {name: row for row, name in enumerate(fleet.name)}
    for name in names:
        if name not in row_of:
            raise InvalidScheduleError(
                f"device {name!r} is not in the fleet, which has {some_of(fleet.name)}"
            )
    return np.array([row_of[name] for name in names], dtype=np.int64)
