"""Finding the header of a device file, and which of its columns mean what."""

import csv
import re
from dataclasses import dataclass

from .errors import InputError
from .fleet import NUMBER_COLUMNS
from .text_files import SAVE_AS_UTF8

REQUIRED = ("rate", "upload_time")
_DELIMITERS = ",;\t|"
_COLUMNS = {column.replace("_", ""): column for column in ("name", "round", *NUMBER_COLUMNS)}
_SECONDS = ("s", "sec", "secs", "second", "seconds")
# A header may repeat the unit that the column has anyway. The first is the one that errors name.
_UNITS = {
    "rate": tuple(f"samples{per}{second}" for per in ("/", "per") for second in _SECONDS),
    "upload_time": _SECONDS,
    "weight": ("samples",),
    "max_batch": ("samples",),
}
_LABEL_AND_UNIT = re.compile(r"(.*?)\s*[(\[](.*)[)\]]\s*", re.DOTALL)


@dataclass(frozen=True)
class Header:
    delimiter: str
    row: int
    """Counted from 1, as a spreadsheet does."""
    lines: int
    """How many lines of text come before the first device."""
    width: int
    position: dict[str, int]
    """Where each known column is."""
    ignored: list[str]

    @property
    def numbers(self) -> dict[str, int]:
        return {column: index for column, index in self.position.items() if column != "name"}


def find_header(lines: list[str]) -> Header:
    """The first row that names the required columns, under whichever delimiter it uses."""
    closest: list[str] = []
    closest_row = 0
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for row, cells in enumerate(reader, start=1):
            if _required_in(cells) == len(REQUIRED):
                position, ignored = _match_columns(row, cells)
                return Header(delimiter, row, reader.line_num, len(cells), position, ignored)
            if _required_in(cells) > _required_in(closest):
                closest, closest_row = cells, row
    if closest:
        missing = next(column for column in REQUIRED if column not in map(_column_of, closest))
        found = ", ".join(repr(cell) for cell in closest[:12])
        raise InputError(
            f"row {closest_row}: the column {missing} is missing from the header, which has {found}"
        )
    if not "".join(lines).strip():
        raise InputError("the file is empty: there are no devices")
    raise InputError(
        "found no header with the columns rate and upload_time, separated by commas, semicolons "
        f"or tabs. If there is one, the file is not plain UTF-8 text. {SAVE_AS_UTF8}"
    )


def _required_in(cells: list[str]) -> int:
    return len(set(REQUIRED).intersection(map(_column_of, cells)))


def _split_unit(cell: str) -> tuple[str, str]:
    match = _LABEL_AND_UNIT.fullmatch(cell)
    return (match[1], match[2]) if match else (cell, "")


def _column_of(cell: str) -> str | None:
    return _COLUMNS.get(re.sub(r"[\s_.#-]", "", _split_unit(cell)[0]).lower())


def _match_columns(row: int, cells: list[str]) -> tuple[dict[str, int], list[str]]:
    position: dict[str, int] = {}
    ignored = []
    for index, cell in enumerate(cells):
        column = _column_of(cell)
        if column is None:
            ignored.append(cell.strip())
            continue
        if column in position:
            twin = cells[position[column]]
            raise InputError(f"row {row}: {twin!r} and {cell!r} both read as the column {column}")
        unit, units = _split_unit(cell)[1], _UNITS.get(column, ())
        if unit and column != "name" and unit.replace(" ", "").lower() not in units:
            wanted = f"in {units[0]}" if units else "without a unit"
            raise InputError(
                f"row {row}, column {column}: the header gives the unit {unit!r}. "
                f"Give the values {wanted}, and name the column {column}"
            )
        position[column] = index
    return position, ignored
