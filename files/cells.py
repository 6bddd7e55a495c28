"""From the cells of a device table to its fleet, whether a CSV file or a workbook holds them."""

import logging
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from wflopt.core import Fleet, Floats, InputError, Rows
from wflopt.core.errors import DeviceError, naming_rows
from wflopt.files.header import HEAD_LINES, REQUIRED, Header
from wflopt.files.summary_rows import refuse_summary_labels, refuse_summary_values
from wflopt.files.written_numbers import decimal_mark, may_be_number, parse_column

_PANDAS_INDEX = re.compile(r"Unnamed: \d+(\.\d+)?")
"""What pandas calls a column without a header, such as its own index, and writes out again."""
_log = logging.getLogger("wflopt")


@dataclass(frozen=True)
class Cells:
    header: Header
    table: pd.DataFrame
    """The rows below it that are not empty, by their row in the file. A cell is text, a number
    that is read already, or NaN if it is empty."""
    known_mark: str | None = None
    """The decimal mark of the numbers that are read already, if they showed one."""
    faults: dict[int, tuple[int, str]] = field(default_factory=dict)
    """By column, the position of the first cell that cannot be used, and why."""

    def refuse_fault(self, column: str, index: int) -> None:
        if index in self.faults:
            position, cause = self.faults[index]
            raise DeviceError(position, column, cause)

    def first_text(self, index: int) -> int | None:
        """Only the first rows are looked at, so that a long column of text costs nothing."""
        start = enumerate(self.table[index].head(HEAD_LINES))
        return next((position for position, cell in start if not may_be_number(cell)), None)

    @cached_property
    def mark(self) -> str | None:
        """From our own columns alone, so that no other column can change how they read."""
        own = {column: self.table[index] for column, index in self.header.numbers.items()}
        return self.known_mark or decimal_mark(own, self.header.delimiter)

    @cached_property
    def mark_of_others(self) -> str | None:
        """If ours show none, those may that start with numbers."""
        others = {
            label: self.table[index]
            for index, label in self.header.others.items()
            if label and self.first_text(index) is None
        }
        return self.mark or decimal_mark(others, self.header.delimiter)


def fleets_in(cells: Cells) -> Fleet | list[Fleet]:
    """One fleet; or, with the column `round`, the fleet of each round in turn."""
    rows: Rows = cells.table.index.to_numpy()
    if len(rows) == 0:
        raise InputError("there are no devices below the header")
    with naming_rows(rows):
        own, extra = _own_columns(cells), _other_columns(cells)
        if "round" not in own:
            return Fleet(**own, extra=extra)
        rounds = _positions_by_round(own.pop("round"))
    if "name" in own:
        own["name"] = np.array(own["name"], dtype=object)
    fleets = []
    for positions in rounds:
        with naming_rows(rows[positions]):
            fleets.append(Fleet(**_at(positions, own), extra=_at(positions, extra)))
    return fleets


def _own_columns(cells: Cells) -> dict[str, Any]:
    header, table = cells.header, cells.table
    for column, index in header.position.items():
        cells.refuse_fault(column, index)
    refuse_summary_labels(header, table)
    numbers = {
        column: parse_column(column, table[index], cells.mark)
        for column, index in header.numbers.items()
    }
    own: dict[str, Any] = {}
    for column, values in numbers.items():
        if column == "max_batch":  # An empty cap is no cap.
            own[column] = np.where(np.isnan(values), np.inf, values)
        elif _is_filled(column, values):
            own[column] = values
    refuse_summary_values(header, table, own)  # Before the names, since a summary may have none.
    if "name" in header.position and _is_filled("name", names := table[header.position["name"]]):
        own["name"] = list(map(str.strip, names.to_numpy()))
    return own


def _is_filled(column: str, values: Any) -> bool:
    """An optional column may be wholly empty, and is then no column."""
    empty = pd.isna(values)
    if empty.any() and (column in REQUIRED or not empty.all()):
        raise DeviceError(int(empty.argmax()), column, "the cell is empty")
    return not empty.any()


def _other_columns(cells: Cells) -> dict[str, Floats]:
    """Those with a number for every device, by header. None is a reason to refuse the file."""
    extra, ignored = {}, []
    for index, label in cells.header.others.items():
        try:
            if label:
                extra[label] = _other_column(cells, index, label)
            elif cells.table[index].notna().any():
                ignored.append(f"number {index + 1} (no header)")
        except DeviceError as error:
            ignored.append(f"{label!r} (row {cells.table.index[error.position]}: {error.cause})")
        except InputError as error:
            ignored.append(f"{label!r} ({error})")
    if kept := ", ".join(map(repr, extra)):
        _log.warning(
            "other columns, kept in fleet.extra for your methods and constraints: %s", kept
        )
    if ignored:
        _log.warning("ignored columns: %s", ", ".join(dict.fromkeys(ignored)))
    return extra


def _other_column(cells: Cells, index: int, label: str) -> Floats:
    if _PANDAS_INDEX.fullmatch(label):
        raise InputError("no header")
    if list(cells.header.others.values()).count(label) > 1:
        raise InputError("more than one column has this header")
    if (position := cells.first_text(index)) is not None:
        text = str(cells.table[index].iloc[position])
        raise DeviceError(position, label, f"{text[:40]!r} is not a number")
    cells.refuse_fault(label, index)
    values = parse_column(label, cells.table[index], cells.mark_of_others)
    if not _is_filled(label, values):
        raise InputError("it is empty")
    if (infinite := np.isinf(values)).any():
        raise DeviceError(int(infinite.argmax()), label, "the number is not finite")
    return values


def _positions_by_round(number: Floats) -> list[Rows]:
    if (bad := (number < 1) | (number != np.floor(number)) | np.isinf(number)).any():
        cause = f"must be a whole number from 1, but is {number[bad.argmax()]:g}"
        raise DeviceError(int(bad.argmax()), "round", cause)
    listed, counts = np.unique(number, return_counts=True)
    if listed[-1] != len(listed):
        absent = 1 + np.argmax(listed != np.arange(1, len(listed) + 1))
        raise InputError(f"round {absent} has no devices. List every round's own, in full")
    return np.split(np.argsort(number, kind="stable"), counts.cumsum()[:-1])


def _at(positions: Rows, columns: dict[str, Any]) -> dict[str, Any]:
    return {column: values[positions] for column, values in columns.items()}
