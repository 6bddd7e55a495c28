"""Finding the header of a device file, and which of its columns mean what."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from wflopt.core.display import some_of
from wflopt.core.errors import InputError
from wflopt.core.extra_columns import plain_name, split_unit
from wflopt.core.fleet import OWN_COLUMNS, UNITS, own_column
from wflopt.core.tables import csv_text
from wflopt.files.text_files import DEVICE_FILES

HEAD_LINES = 200
"""The header must be among these."""
REQUIRED = ("rate", "upload_time")
_MEANINGS = {"rate": "samples a second", "upload_time": "seconds for one upload"}


@dataclass(frozen=True)
class Header:
    delimiter: str
    """Empty in a workbook."""
    row: int
    """Counted from 1, as a spreadsheet does."""
    width: int
    position: dict[str, int]
    """Where each known column is."""
    others: dict[int, str]
    """By position, the header of each other column."""

    @property
    def numbers(self) -> dict[str, int]:
        return {column: index for column, index in self.position.items() if column != "name"}


def find_header(readings: Mapping[str, Iterable[list[str]]]) -> Header:
    """The first row that names the required columns. `readings` has the first rows, as each
    delimiter cuts them into cells."""
    seen = []
    for delimiter, rows in readings.items():
        for row, cells in enumerate(rows, start=1):
            if _required_in(cells) == len(REQUIRED):
                return Header(delimiter, row, len(cells), *_match_columns(row, cells))
            seen.append((row, cells))
    if not any(cell.strip() for _, cells in seen for cell in cells):
        raise InputError(f"found no header: it must be among the first {HEAD_LINES} rows")
    cause = _why_no_header(seen)
    if len(readings) > 1 and not any(_required_in(cells) for _, cells in seen):
        cause += f", with commas, semicolons or tabs between cells. {DEVICE_FILES}"
    raise InputError(cause)


def _why_no_header(rows: list[tuple[int, list[str]]]) -> str:
    """What the row that is most like a header has, and what it lacks."""

    def likeness(numbered: tuple[int, list[str]]) -> tuple[int, int]:
        cells = numbered[1]
        return _required_in(cells), sum(cell.strip()[:1].isalpha() for cell in cells)

    row, cells = max(rows, key=likeness)
    missing = [column for column in REQUIRED if column not in map(_column_of, cells)]
    lack = (
        f"column {missing[0]} is" if len(missing) == 1 else f"columns {' and '.join(missing)} are"
    )
    needed = " and ".join(f"{column} ({_MEANINGS[column]})" for column in missing)
    return (
        f"row {row}: the {lack} missing from the header, which has {some_of(cells)}. "
        f"It needs {needed}"
    )


def _required_in(cells: list[str]) -> int:
    return len(set(REQUIRED).intersection(map(_column_of, cells)))


def _column_of(cell: str) -> str | None:
    return OWN_COLUMNS.get(plain_name(cell))


def _label(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it as a formula."""
    label = cell.strip()
    return label[1:] if csv_text(label[1:]) == label else label


def _match_columns(row: int, cells: list[str]) -> tuple[dict[str, int], dict[int, str]]:
    """Beside `rate`, `Rate (Mbit/s)` is one of the user's other columns. Alone, it is refused."""
    exact = set(map(own_column, cells))
    position: dict[str, int] = {}
    others = {}
    for index, cell in enumerate(cells):
        column, other_unit = _column_of(cell), own_column(cell) is None
        if column is None or (other_unit and column in exact):
            others[index] = _label(cell)
        elif column in position:
            twin = cells[position[column]]
            raise InputError(f"row {row}: {twin!r} and {cell!r} both read as the column {column}")
        elif other_unit and column != "name":
            wanted = f"in {UNITS[column][0]}" if column in UNITS else "without a unit"
            raise InputError(
                f"row {row}, column {column}: the header gives the unit {split_unit(cell)[1]!r}. "
                f"Give the values {wanted} in a column named {column}, "
                "or rename this one if it holds something else"
            )
        else:
            position[column] = index
    return position, others
