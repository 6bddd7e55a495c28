"""Numbers as spreadsheets write them: decimal points or commas, and grouped thousands."""

import re
from collections.abc import Mapping
from decimal import Decimal

import numpy as np
import pandas as pd

from wflopt.core.arrays import Floats
from wflopt.core.errors import DeviceError

_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAMES = {".": "point", ",": "comma"}
_SPACERS = " '\u2019\u00a0\u202f"
_COUNTS = ("weight", "max_batch", "round")
_TWO_READINGS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)


def _number_pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}([{_OTHER_MARK[mark]}{_SPACERS}])\d{{3}}(?:\1\d{{3}})*"
    digits = rf"(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)"
    return re.compile(rf"[+-]?{digits}(?:[eE][+-]?\d+)?", re.ASCII)


_NUMBER = {mark: _number_pattern(mark) for mark in ".,"}
_TO_PYTHON = {mark: str.maketrans(mark, ".", _OTHER_MARK[mark] + _SPACERS) for mark in ".,"}


def decimal_mark(columns: Mapping[str, pd.Series], delimiter: str) -> str | None:
    """The mark of the first number that can be read in one way only, such as 0,39 or 25.5."""
    point_seen = False
    for column, cells in columns.items():
        for cell in () if _is_read(cells) else map(_text, cells):
            marks = [mark for mark in ".," if _NUMBER[mark].fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
            point_seen |= "." in cell and column not in _COUNTS
    # Where commas separate the cells, a measurement of 1.234 has a decimal point.
    return "." if delimiter == "," and point_seen else None


def may_be_number(cell: object) -> bool:
    """Whether the cell is empty, or a number under either decimal mark."""
    text = "" if pd.isna(cell) else _text(str(cell))
    return not text or any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def parse_column(column: str, cells: pd.Series, mark: str | None) -> Floats:
    """The cells as numbers, with NaN for an empty one."""
    if _is_read(cells):
        return np.asarray(cells, dtype=float)
    values = np.array([cell if isinstance(cell, float) else np.nan for cell in cells.tolist()])
    texts = list(map(_text, cells.tolist()))
    # 1,234 among decimal points is a thousand only in a column of whole counts.
    whole_counts = column in _COUNTS and mark is not None and not any(mark in t for t in texts)
    for position, cell in enumerate(texts):
        if _TWO_READINGS.fullmatch(cell) and cell[-4] != mark and not whole_counts:
            whole, fraction = cell[:-4], cell[-3:]
            raise DeviceError(
                position,
                column,
                f"{cell!r} can be read in two ways. "
                f"Write {whole}{fraction} or {whole}{mark or cell[-4]}{fraction}0",
            )
        if _NUMBER[mark or "."].fullmatch(cell):
            values[position] = float(cell.translate(_TO_PYTHON[mark or "."]))
        elif column == "max_batch" and cell.lower() in ("inf", "infinity"):
            values[position] = np.inf
        elif cell:
            raise DeviceError(position, column, _why_no_number(cell, mark or "."))
    return values


def last_digit(cell: str, mark: str | None) -> float:
    """The place of a number's last written digit: 0.01 for 3.40, and 100 for 1.2e3."""
    exponent = Decimal(_text(cell).translate(_TO_PYTHON[mark or "."])).as_tuple().exponent
    return float(f"1e{exponent}")


def _is_read(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf"


def _text(cell: object) -> str:
    """What is left to read: nothing of a float, which NaN in an empty cell is too."""
    return "" if isinstance(cell, float) else str(cell).strip().replace("\u2212", "-")


def _why_no_number(cell: str, mark: str) -> str:
    other = _OTHER_MARK[mark]
    if _NUMBER[other].fullmatch(cell):
        return (
            f"{cell!r} has a decimal {_MARK_NAMES[other]}, "
            f"but other numbers in the file have a decimal {_MARK_NAMES[mark]}"
        )
    hint = "; write it without a unit or other text" if re.search(r"\d", cell) else ""
    return f"{cell[:40]!r} is not a finite number{hint}"
