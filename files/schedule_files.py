"""A schedule in a user's file: a stored result, CSV, or the table that `solve` prints."""

import csv
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from wflopt.core import Fleet, Floats, InputError, Schedule
from wflopt.core.errors import DeviceError, naming_rows
from wflopt.core.extra_columns import plain_name
from wflopt.core.schedule import rows_named
from wflopt.files.json_files import stored_uploads
from wflopt.files.text_files import DELIMITERS, reading
from wflopt.files.written_numbers import decimal_mark, last_digit, parse_column

_NUMBERS = ("batch", "upload_start", "upload_end")
_COLUMNS = {plain_name(column): column for column in ("name", *_NUMBERS)}
_COLUMNS |= {"device": "name", "phone": "name", "start": "upload_start", "end": "upload_end"}
_REQUIRED = {"name", "batch", "upload_start"}
_HALF = 0.501
"""Of the last digit. A number that lay at the very half must still pass."""
_MOST_OF_A_WHOLE_NUMBER = 0.01
"""A start of 4 s is meant as that, and not as anything up to 4.5."""


class Written(NamedTuple):
    schedule: Schedule
    leeway: Floats
    """How far rounding may have moved each batch, each start and each end, as three rows."""


def read_schedule(path: str | Path, fleet: Fleet) -> Schedule:
    """Read a schedule, with its numbers as they are written.

    Parameters
    ----------
    path : str or Path
        A JSON file with what `wflopt solve --json` prints, which is `Result.to_dict()`; the table
        that `solve` prints; or a CSV file with the columns `name`, `batch` and `upload_start`.
    fleet : Fleet
        The devices that the file names.

    Returns
    -------
    Schedule
        Not yet checked: give it to `check`.

    Raises
    ------
    InputError
        If the file cannot be read, or holds no schedule.
    InvalidScheduleError
        If it names a device that is not in the fleet.

    Examples
    --------
    >>> import json
    >>> from pathlib import Path
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> instance = wflopt.Instance(fleet, "iid", wflopt.Weights(80, 1))
    >>> _ = Path("result.json").write_text(json.dumps(wflopt.solve(instance).to_dict()))
    >>> wflopt.check(instance, wflopt.read_schedule("result.json", fleet)).objective
    5.0
    """
    return read_written(path, fleet).schedule


def read_written(path: str | Path, fleet: Fleet) -> Written:
    with reading(path) as file:
        text = file.read()
        if Path(path).suffix.lower() != ".json" and not text.lstrip().startswith(("{", "[")):
            return _from_table(text, fleet)
        uploads = stored_uploads(text)
    order = rows_named(fleet, [upload.name for upload in uploads])
    numbers = ([getattr(upload, column) for upload in uploads] for column in _NUMBERS)
    return Written(Schedule(order, *numbers), np.zeros((len(_NUMBERS), len(order))))


def _from_table(text: str, fleet: Fleet) -> Written:
    """The uploads are in the order of their starts, whatever that of the rows."""
    delimiter, table = _cells(text)
    texts = {column: table[column] for column in _NUMBERS if column in table}
    mark = decimal_mark(texts, delimiter)
    with naming_rows(table.index):
        numbers = np.array([_filled(column, cells, mark) for column, cells in texts.items()])
    leeway = np.zeros((len(_NUMBERS), len(table)))
    leeway[: len(texts)] = [
        _leeway(*one, mark) for one in zip(texts.values(), numbers, strict=True)
    ]
    by_start = np.argsort(numbers[1], kind="stable")
    order = rows_named(fleet, list(table["name"]))[by_start]
    return Written(Schedule(order, *numbers[:, by_start]), leeway[:, by_start])


def _leeway(cells: pd.Series, numbers: Floats, mark: str | None) -> Floats:
    """A spreadsheet drops the decimals of 1.0, so a whole number has those of its column."""
    half = _HALF * np.array([last_digit(cell, mark) for cell in cells])
    of_the_column = half.min() if half.min() < _HALF else 0
    if_whole = np.clip(_MOST_OF_A_WHOLE_NUMBER * np.abs(numbers), of_the_column, half)
    return np.where(half < _HALF, half, if_whole)


def _filled(column: str, cells: pd.Series, mark: str | None) -> Floats:
    values = parse_column(column, cells, mark)
    if np.isnan(values).any():
        cause = "the cell is empty. Give a device that is left out no row"
        raise DeviceError(int(np.isnan(values).argmax()), column, cause)
    return values


def _cells(text: str) -> tuple[str, pd.DataFrame]:
    """The delimiter, and the known columns as text, by their row in the file."""
    for delimiter, rows in _readings(text):
        numbered = enumerate(([cell.strip() for cell in cells] for cells in rows), start=1)
        for _, header in numbered:
            columns = [_COLUMNS.get(plain_name(cell)) for cell in header]
            if _REQUIRED.issubset(columns):
                return delimiter, _table(columns, {row: one for row, one in numbered if any(one)})
    raise InputError(
        "found no header with the columns name, batch and upload_start. A schedule is a CSV file "
        "with those, or what `wflopt solve` prints, with or without --json"
    )


def _readings(text: str) -> Iterator[tuple[str, list[list[str]]]]:
    """The rows, as each delimiter cuts them into cells."""
    lines = text.splitlines(keepends=True)
    for delimiter in DELIMITERS:
        try:
            yield delimiter, list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"cannot be read as a table: {error}") from None
    # A printed table has decimal points, a rule below its header, and the status below its rows.
    printed = takewhile(lambda line: not re.match(r".+: [a-z_]+( \(.*\))?$", line), lines)
    yield ",", [_printed_cells(line) if line.strip("- \n") else [] for line in printed]


def _printed_cells(line: str) -> list[str]:
    """Two or more spaces part its four cells, and may be within the first as well."""
    return [cell[::-1] for cell in re.split(" {2,}", line.strip()[::-1], maxsplit=3)][::-1]


def _table(columns: list[str | None], rows: dict[int, list[str]]) -> pd.DataFrame:
    known = {place: column for place, column in enumerate(columns) if column}
    if len(set(known.values())) < len(known):
        raise InputError("two columns of the header mean the same")
    if not rows:
        raise InputError("there are no uploads below the header")
    for row, cells in rows.items():
        if len(cells) <= max(known) or any(cells[len(columns) :]):
            raise InputError(f"row {row} has {len(cells)} cells, and the header {len(columns)}")
    by_column = {column: [one[place] for one in rows.values()] for place, column in known.items()}
    return pd.DataFrame(by_column, index=list(rows), dtype=object)
