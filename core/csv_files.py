"""Fleets as CSV files, in the forms that spreadsheets and people save them."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from .arrays import Rows
from .csv_header import REQUIRED, Header
from .csv_numbers import decimal_mark, parse_column
from .csv_table import Sheet
from .errors import DeviceError, InputError
from .fleet import Fleet
from .text_files import reading

_SUMMARIES = (
    *("total", "totals", "subtotal", "grand total", "total result", "all"),
    *("sum", "summe", "gesamt", "average", "mean", "median"),
)
_SUMMARY_LABELS = [
    spelt + colon
    for word in _SUMMARIES
    for spelt in (word, word.title(), word.upper())
    for colon in ("", ":")
]
_log = logging.getLogger("wflopt")


def read_fleet(path: str | Path, round: int | None = None) -> Fleet:
    """The devices in a CSV file; if it lists several rounds, those of `round`.
    Columns that are ignored are named in a logged warning."""
    fleets = read_rounds(path)
    if isinstance(fleets, Fleet):
        return fleets
    if round is None and len(fleets) > 1:
        raise InputError(
            f"{path}: the column round lists {len(fleets)} rounds. "
            "This needs one fleet: keep one round's rows, or choose them with --round, or use plan"
        )
    if round is not None and not 1 <= round <= len(fleets):
        raise InputError(f"{path}: there are no devices for round {round}")
    return fleets[(round or 1) - 1]


def read_rounds(path: str | Path) -> Fleet | list[Fleet]:
    """One fleet; or, if the file has the column `round`, the fleet of each round in turn."""
    with reading(path) as file:
        columns, rows = _read_columns(file)
        if (number := columns.pop("round", None)) is None:
            with _naming_rows(rows):
                return Fleet(**columns)
        with _naming_rows(rows):
            if (bad := (number < 1) | (number != np.floor(number)) | np.isinf(number)).any():
                cause = f"must be a whole number from 1, but is {number[bad.argmax()]:g}"
                raise DeviceError(int(bad.argmax()), "round", cause)
        listed, counts = np.unique(number, return_counts=True)
        if listed[-1] != len(listed):
            absent = 1 + np.argmax(listed != np.arange(1, len(listed) + 1))
            raise InputError(f"round {absent} has no devices. List every round's own, in full")
        arrays = {
            column: np.array(values, dtype=object)
            for column, values in columns.items()
            if column == "name"
        }
        fleets = []
        for own in np.split(np.argsort(number, kind="stable"), counts.cumsum()[:-1]):
            with _naming_rows(rows[own]):
                fleets.append(
                    Fleet(**{key: values[own] for key, values in (columns | arrays).items()})
                )
        return fleets


def fleet_to_csv(fleet: Fleet) -> str:
    """A file that `read_fleet` reads back."""
    table = pd.DataFrame({"name": fleet.name, **fleet.columns()}).replace(np.inf, np.nan)
    return str(table.dropna(axis="columns", how="all").to_csv(index=False, lineterminator="\n"))


@contextmanager
def _naming_rows(rows: Rows) -> Iterator[None]:
    try:
        yield
    except DeviceError as error:
        place = f"row {rows[error.position]}, column {error.column}"
        raise InputError(f"{place}: {error.cause}") from None


def _read_columns(file: TextIO) -> tuple[dict[str, Any], Rows]:
    """The known columns, and the file's row number of each device."""
    sheet = Sheet.read(file)
    header, numbers = sheet.header, sheet.header.numbers
    first = {c: [row[i] for row in sheet.first_rows if i < len(row)] for c, i in numbers.items()}
    mark = decimal_mark(first, header.delimiter)
    if not mark and header.delimiter == "," and not re.search(rb"\.\d{3}\b", sheet.content):
        mark = "."
    # pandas reads plain numbers quickly. All else is read as text, one cell at a time.
    parsed = sheet.table(mark) if mark else None
    table = sheet.table(None) if parsed is None else parsed
    assert table is not None

    rows: Rows = table.index.to_numpy()
    with _naming_rows(rows):
        _refuse_summaries(header, table)
        if parsed is not None:
            columns = {column: table[index].to_numpy() for column, index in numbers.items()}
        else:
            texts = {column: table[index].fillna("").tolist() for column, index in numbers.items()}
            mark = decimal_mark(texts, header.delimiter)
            columns = {column: parse_column(column, texts[column], mark) for column in texts}
        columns = _settle_empty_cells(columns)
        if "name" in header.position:
            columns |= _names(table[header.position["name"]])
    _report_ignored(header, table)
    return columns, rows


def _refuse_summaries(header: Header, table: pd.DataFrame) -> None:
    """A total would read as the fastest device. Its label is the name, or in the first column."""
    name = header.position.get("name")
    for index in {0, name or 0}:
        if table[index].dtype.kind == "O" and (found := table[index].isin(_SUMMARY_LABELS)).any():
            position = int(found.argmax())
            cause = f"{table[index].iloc[position]!r} looks like a summary and not a device"
            raise DeviceError(
                position, "name" if index == name else "1", f"{cause}. Delete the row, or rename it"
            )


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


def _report_ignored(header: Header, table: pd.DataFrame) -> None:
    others = [index for index in range(header.width) if index not in header.position.values()]
    labels = [
        repr(label) if label else f"number {index + 1} (no header)"
        for index, label in zip(others, header.ignored, strict=True)
        if label or table[index].notna().any()
    ]
    if labels:
        _log.warning("ignored columns: %s", ", ".join(labels))
