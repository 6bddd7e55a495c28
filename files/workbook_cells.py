"""The cells of a workbook's first sheet.

They come from openpyxl itself. pandas would hand over an error such as #DIV/0!, or a formula that
was never calculated, as an empty cell, which in max_batch means no cap.
"""

import datetime
import functools
import io
import re
import warnings
import zipfile
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import openpyxl

from wflopt.core.errors import InputError
from wflopt.files.text_files import DEVICE_FILES, MAX_FILE_BYTES

_MOST_ROWS = 1_048_576  # Excel's own limit
# The parts of a number format: "text", an escaped letter, and what only colours or pads.
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|(%)|\[[^\]]*\]|[_*].')


@dataclass(frozen=True, slots=True)
class Cell:
    text: str = ""
    """What a CSV file would have."""
    number: float | None = None
    """The stored value with all its digits, if the cell shows a plain number."""
    uncalculated: bool = False
    """A formula without a stored result, as programs write them."""


EMPTY = Cell()


def first_sheet(content: bytes) -> tuple[str, list[list[Cell]]]:
    """Its title, and its rows from row 1 on."""
    try:
        _require_workbook(content)
        # openpyxl warns of the styles and extensions that it drops, and none holds a value.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return _read(content)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML readers raise.
        raise InputError(
            f"this is no .xlsx workbook, or a damaged one ({str(error)[:100]}). "
            "Save it again, as .xlsx or as CSV"
        ) from None


def _require_workbook(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names, size = archive.namelist(), sum(part.file_size for part in archive.infolist())
    if "content.xml" in names:
        raise InputError("this is an OpenDocument file, such as .ods. Save it as .xlsx or as CSV")
    if "xl/workbook.bin" in names:
        raise InputError("this is a binary workbook, .xlsb. Save it as .xlsx or as CSV")
    if not any(name.startswith("xl/") for name in names):
        raise InputError(f"this is a ZIP archive, but no workbook. {DEVICE_FILES}")
    if size > MAX_FILE_BYTES:
        raise InputError(f"it unpacks to {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}")


def _read(content: bytes) -> tuple[str, list[list[Cell]]]:
    """openpyxl gives either the results or the formulas, so the sheet is read both ways."""
    load = functools.partial(openpyxl.load_workbook, read_only=True, keep_links=False)
    with (
        closing(load(io.BytesIO(content), data_only=True)) as results,
        closing(load(io.BytesIO(content))) as formulas,
    ):
        # A hidden sheet has no tab, so it is not the first that a user sees.
        title = next(sheet.title for sheet in results.worksheets if sheet.sheet_state == "visible")
        for book in (results, formulas):
            book[title].reset_dimensions()  # Some programs state too few rows.
        rows: list[list[Cell]] = []
        for shown, written in zip(results[title].rows, formulas[title].rows, strict=True):
            if len(rows) == _MOST_ROWS:
                raise InputError(f"it has more than {_MOST_ROWS:,} rows, which no workbook can")
            cells = list(map(_cell, shown, written))
            while cells and cells[-1] is EMPTY:
                cells.pop()
            rows.append(cells)
        return title, rows


def _cell(shown: Any, written: Any) -> Cell:
    value = shown.value
    if value is None:
        # A formula whose result is the empty text has the type "str".
        if written.data_type == "f" and shown.data_type != "str":
            return Cell("=formula without a stored result", uncalculated=True)
        return EMPTY
    if isinstance(value, bool):
        return Cell(str(value).upper())
    if isinstance(value, int | float):
        return _number(value, shown.number_format)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time.min:
        return Cell(value.date().isoformat())
    return Cell(str(value)) if str(value).strip() else EMPTY


def _number(value: float, number_format: str) -> Cell:
    """A format may pad 7 to the name 007. One that shows 240 as 240 ms makes it no plain number."""
    unit = _unit(number_format)
    if unit == "%":
        return Cell(f"{100 * value:.15g}%")
    text = str(value) if isinstance(value, int) else f"{value:.15g}"
    if unit:
        return Cell(f"{text} {unit}")
    if set(number_format) == {"0"}:
        text = text.zfill(len(number_format))
    return Cell(text, float(value))


@functools.cache
def _unit(number_format: str) -> str:
    """The word or percent sign that a format writes beside a positive number."""
    parts = _FORMAT_PART.findall(number_format.split(";")[0])
    added = "".join(text for part in parts for text in part).strip()
    return added if added == "%" or any(map(str.isalpha, added)) else ""
