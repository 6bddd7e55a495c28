"""The rules for the rows of a device table, whether a CSV file or a workbook holds it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wflopt.core.arrays import Floats, Rows
from wflopt.core.errors import DeviceError, InputError
from wflopt.core.fleet import Fleet
from wflopt.files.csv.header import REQUIRED, Header
from wflopt.files.other_columns import extra_columns
from wflopt.files.summary_rows import refuse_summary_labels, refuse_summary_values


class Columns(NamedTuple):
    """A table's values. They hold on to nothing of the file, which may be large."""

    rows: Rows
    """Each device's row in the file."""
    own: dict[str, Any]
    extra: dict[str, Floats]


def columns_in(
    header: Header,
    table: pd.DataFrame,
    numbers: Callable[[], dict[str, Floats]],
    other_numbers: Callable[[int], Floats],
) -> Columns:
    """`table` has the rows that are not empty, indexed by their row in the file. `numbers` parses
    our number columns, and `other_numbers` one other column, with NaN for an empty cell."""
    rows: Rows = table.index.to_numpy()
    with _naming_rows(rows):
        refuse_summary_labels(header, table)
        own = _settle_empty_cells(numbers())
        refuse_summary_values(header, table, own)
        if "name" in header.position:
            own |= _names(table[header.position["name"]])
        return Columns(rows, own, extra_columns(header, table, other_numbers))


def fleets_of(columns: Columns) -> Fleet | list[Fleet]:
    """One fleet; or, with the column `round`, the fleet of each round in turn."""
    rows, own, extra = columns.rows, dict(columns.own), columns.extra
    with _naming_rows(rows):
        if "round" not in own:
            return Fleet(**own, extra=extra)
        rounds = _positions_by_round(own.pop("round"))
    if "name" in own:
        own["name"] = np.array(own["name"], dtype=object)
    fleets = []
    for positions in rounds:
        with _naming_rows(rows[positions]):
            fleets.append(Fleet(**_at(positions, own), extra=_at(positions, extra)))
    return fleets


def _at(positions: Rows, columns: dict[str, Any]) -> dict[str, Any]:
    return {column: values[positions] for column, values in columns.items()}


def _positions_by_round(number: Floats) -> list[Rows]:
    if (bad := (number < 1) | (number != np.floor(number)) | np.isinf(number)).any():
        cause = f"must be a whole number from 1, but is {number[bad.argmax()]:g}"
        raise DeviceError(int(bad.argmax()), "round", cause)
    listed, counts = np.unique(number, return_counts=True)
    if listed[-1] != len(listed):
        absent = 1 + np.argmax(listed != np.arange(1, len(listed) + 1))
        raise InputError(f"round {absent} has no devices. List every round's own, in full")
    return np.split(np.argsort(number, kind="stable"), counts.cumsum()[:-1])


@contextmanager
def _naming_rows(rows: Rows) -> Iterator[None]:
    try:
        yield
    except DeviceError as error:
        place = f"row {rows[error.position]}, column {error.column}"
        raise InputError(f"{place}: {error.cause}") from None


def _settle_empty_cells(columns: dict[str, Any]) -> dict[str, Any]:
    """An empty cap is no cap, and a wholly empty optional column is no column."""
    settled = {}
    for column, values in columns.items():
        empty = np.isnan(values)
        if column == "max_batch":
            settled[column] = np.where(empty, np.inf, values)
        elif not empty.any():
            settled[column] = values
        elif column in REQUIRED or not empty.all():
            raise DeviceError(int(empty.argmax()), column, "the cell is empty")
    return settled


def _names(cells: pd.Series) -> dict[str, Any]:
    empty = cells.isna().to_numpy()
    if empty.all():
        return {}
    if empty.any():
        raise DeviceError(int(empty.argmax()), "name", "the cell is empty")
    return {"name": list(map(str.strip, cells.to_numpy()))}
