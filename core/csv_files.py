"""Fleets as CSV files, in the forms that spreadsheets and people save them."""

import csv
import io
import itertools
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from .arrays import Rows
from .csv_header import REQUIRED, Header, find_header
from .csv_numbers import decimal_mark, parse_column
from .errors import DeviceError, InputError
from .fleet import MAX_DEVICES, Fleet
from .text_files import SAVE_AS_UTF8, reading

_HEAD_LINES = 200
"""The header must be among these."""
_SUMMARY_NAMES = ("total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean")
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
            "Choose one with the paper's constants and --round, or use wflopt plan"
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
    body = file.buffer.read()  # pandas decodes it; a copy as text would take as long as parsing.
    if len(body) > len("1,1\n") * MAX_DEVICES and body.count(b"\n") > MAX_DEVICES + _HEAD_LINES:
        raise InputError(f"it has more than {MAX_DEVICES:,} rows, which is the limit")
    if b"\0" in body:  # pandas would cut the cell short there
        raise InputError(f"it holds NUL characters, so it is not UTF-8 text. {SAVE_AS_UTF8}")
    head = list(itertools.islice(io.TextIOWrapper(io.BytesIO(body), file.encoding), _HEAD_LINES))
    try:
        header = find_header(head)
        dialect: dict[str, Any] = {"delimiter": header.delimiter, "skipinitialspace": True}
        first_rows = list(csv.reader(head[header.lines :], **dialect))
    except csv.Error as error:
        raise InputError(f"cannot read its first rows: {error}") from None
    if not first_rows and len(head) < _HEAD_LINES:
        raise InputError("there are no devices below the header")

    numbers = {column: index for column, index in header.position.items() if column != "name"}
    cells = (row[index] for row in first_rows for index in numbers.values() if index < len(row))
    mark = decimal_mark(cells, header.delimiter)
    width = max([header.width, *map(len, first_rows)])
    # pandas reads plain numbers quickly. All else is read as text, one cell at a time.
    plain_mark = mark or ("." if header.delimiter == "," else None)
    try:
        table = _read_table(body, header, width, plain_mark)
    except _NotPlainNumbersError:
        table = _read_table(body, header, width, plain_mark := None)

    rows: Rows = table.index.to_numpy() + header.row + 1
    with _naming_rows(rows):
        if plain_mark:
            columns = {column: table[index].to_numpy() for column, index in numbers.items()}
        else:
            texts = {column: table[index].fillna("").tolist() for column, index in numbers.items()}
            mark = decimal_mark(itertools.chain(*texts.values()), header.delimiter)
            columns = {column: parse_column(column, texts[column], mark) for column in texts}
        columns = _settle_empty_cells(columns)
        if "name" in header.position:
            columns |= _names(table[header.position["name"]])
    _report_ignored(header, table)
    return columns, rows


class _NotPlainNumbersError(Exception):
    pass


def _read_table(body: bytes, header: Header, width: int, mark: str | None) -> pd.DataFrame:
    """The rows that are not empty. With a decimal mark, the number columns are parsed too."""
    types = {
        index: float if mark and column != "name" else object
        for column, index in header.position.items()
    }
    rest = io.BytesIO(body)
    # pandas' own skiprows loses an empty first cell after a bare carriage return.
    rest.seek(next(itertools.islice(re.finditer(rb"\r\n?|\n", body), header.lines - 1, None)).end())
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            table = pd.read_csv(
                rest,
                sep=header.delimiter,
                names=range(width),
                dtype=types,
                decimal=mark or ".",
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,  # a phone may be called NA
                na_values=[""],
            )
    except pd.errors.ParserError as error:
        raise _explain(str(error), header) from None
    except UnicodeDecodeError:
        raise
    except ValueError:
        raise _NotPlainNumbersError from None
    if mark and _may_be_words(body, table, header):
        raise _NotPlainNumbersError

    beyond = table.iloc[:, header.width :].notna().any(axis="columns")
    if beyond.any():
        raise _too_many_cells(header.row + 1 + int(beyond.idxmax()), header)
    rate = table[header.position["rate"]]
    suspects = table[rate.isna() if mark else rate.fillna("").str.strip() == ""]
    blank = suspects.map(lambda cell: pd.isna(cell) or not str(cell).strip()).all(axis="columns")
    return table.drop(suspects.index[blank]) if blank.any() else table


def _may_be_words(body: bytes, table: pd.DataFrame, header: Header) -> bool:
    """pandas reads a column of TRUE and FALSE as ones and zeros."""
    numbers = [index for column, index in header.position.items() if column != "name"]
    binary = any(table[index].head(_HEAD_LINES).dropna().isin((0, 1)).all() for index in numbers)
    return binary and any(word in body for word in (b"RUE", b"rue", b"ALSE", b"alse"))


def _explain(message: str, header: Header) -> InputError:
    if match := re.search(r"fields in line (\d+)", message):
        return _too_many_cells(header.row + int(match[1]), header)
    if match := re.search(r"inside string starting at row (\d+)", message):
        return InputError(f"row {header.row + 1 + int(match[1])}: a quotation mark is never closed")
    return InputError(f"cannot be read as a table: {message.strip()}")


def _too_many_cells(row: int, header: Header) -> InputError:
    return InputError(
        f"row {row} has more cells than the header's {header.width}. "
        f"Put quotes around a name or number that contains {header.delimiter!r}"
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
    names = list(map(str.strip, cells.to_numpy()))
    if len(names) > 1 and names[-1].lower().rstrip(":") in _SUMMARY_NAMES:
        cause = f"{names[-1]!r} looks like a summary and not a device. Delete the row, or rename it"
        raise DeviceError(len(names) - 1, "name", cause)
    return {"name": names}


def _report_ignored(header: Header, table: pd.DataFrame) -> None:
    others = [index for index in range(header.width) if index not in header.position.values()]
    labels = [
        repr(label) if label else f"number {index + 1} (no header)"
        for index, label in zip(others, header.ignored, strict=True)
        if label or table[index].notna().any()
    ]
    if labels:
        _log.warning("ignored columns: %s", ", ".join(labels))
