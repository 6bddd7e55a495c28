"""The cells of a workbook's first sheet, as its user sees them.

They come from openpyxl itself. pandas would hand over an error such as #DIV/0!, or a formula that
was never calculated, as an empty cell, which in max_batch means no cap.
"""

import datetime
import functools
import io
import logging
import re
import warnings
import zipfile
from itertools import islice
from typing import Any, NamedTuple

from openpyxl.reader.excel import ExcelReader

from wflopt.core.display import some_of
from wflopt.core.errors import InputError
from wflopt.files.text_files import DEVICE_FILES, MAX_FILE_BYTES
from wflopt.files.workbook_layout import Area, Layout, layout_of

_MOST_ROWS = 1_048_576  # Excel's own limit
# The parts of a number format: "text", an escaped letter, and what only colours or pads.
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|(%)|\[[^\]]*\]|[_*].')
_SHOWN_IN_THOUSANDS = re.compile(r"[0#?],+(?![,0#?])")
_ASIAN_DATE_FORMATS = {*range(27, 37), *range(50, 59), *range(71, 82)}
"""Excel's own, by their numbers. openpyxl takes a date in one of them for a plain number."""
_log = logging.getLogger("wflopt")


class Cell(NamedTuple):
    text: str
    """What a CSV file would have."""
    number: float | None = None
    """The stored value with all its digits, if the cell shows a plain number."""
    fault: str = ""
    """Why the cell cannot be used, if it cannot."""


Grid = dict[int, dict[int, Cell]]
"""The cells that are not empty, by row and then by column."""
UNCALCULATED = Cell(
    "=formula without a stored result",
    fault="the formula has no stored result. Open the workbook in a spreadsheet program, "
    "recalculate all (in LibreOffice: Ctrl+Shift+F9) and save it; or type the number",
)
_COVERED = Cell("", fault="it is merged with the cell to its left. Give each column its own cell")


def first_sheet(content: bytes) -> tuple[str, Grid, Layout]:
    """Its title, cells and layout."""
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


def _read(content: bytes) -> tuple[str, Grid, Layout]:
    reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    reader.read()
    # A hidden sheet has no tab, so it is not the first that a user sees.
    first, *others = (sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible")
    if others:
        _log.warning("ignored sheets: %s", some_of([sheet.title for sheet in others]))
    layout = layout_of(reader, first.title)
    if layout.last_row > _MOST_ROWS:
        raise InputError(f"it has more than {_MOST_ROWS:,} rows, which no workbook can")
    first.reset_dimensions()  # Some programs state too few rows.
    # After the rows, openpyxl would go on to the filters, some of which it cannot read.
    grid = {
        row: {index: _cell(one) for index, one in enumerate(cells) if _has_value(one)}
        for row, cells in enumerate(islice(first.rows, layout.last_row), start=1)
    }
    for area in layout.uncalculated:
        for row, column in area.places(len(grid)):
            grid[row][column] = UNCALCULATED
    _spread_merged_cells(layout.merged, grid)
    return first.title, {row: cells for row, cells in grid.items() if cells}, layout


def _spread_merged_cells(merged: list[Area], grid: Grid) -> None:
    """A merged cell's value holds for each row that it spans. But a row that shows nothing of its
    own stays empty: it only makes the one above it taller."""
    # A title may be merged across all 16,384 columns.
    width = max((max(cells) + 1 for cells in grid.values() if cells), default=0)
    merged = [Area(down, range(across.start, min(across.stop, width))) for down, across in merged]
    for area in merged:
        for row, column in islice(area.places(len(grid)), 1, None):
            grid[row].pop(column, None)  # It may still hold what it did before the merge.
    for area in merged:
        top, left = area.rows.start, area.columns.start
        if shown := grid.get(top, {}).get(left):
            for row, column in area.places(len(grid)):
                if grid[row]:
                    grid[row][column] = shown if column == left else _COVERED


def _has_value(stored: Any) -> bool:
    return stored.value is not None and bool(str(stored.value).strip())


def _cell(stored: Any) -> Cell:
    cell = _shown(stored)
    if stored.has_style and stored.font.strike:
        return Cell(cell.text, fault="it is struck through. Delete it, or remove the line")
    return cell


def _shown(stored: Any) -> Cell:
    value = stored.value
    if isinstance(value, bool):
        return Cell(str(value).upper())
    if isinstance(value, int | float):
        if stored.style_array.numFmtId in _ASIAN_DATE_FORMATS:
            return Cell(str(value), fault="it is a date or a time. Type a plain number, or text")
        return _number(value, stored.number_format)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time.min:
        return Cell(value.date().isoformat())
    return Cell(str(value))


def _number(value: float, number_format: str) -> Cell:
    """A format may pad 7 to the name 007. One that shows 240 as 240 ms makes it no plain number."""
    unit = _unit(number_format)
    if unit == "%":
        return Cell(f"{100 * value:.15g}%")
    text = str(value) if isinstance(value, int) else f"{value:.15g}"
    if unit:
        return Cell(f"{text} {unit}")
    if _disguises(number_format):
        return Cell(text, fault=f"it holds {text}, which its format {number_format} does not show")
    if set(number_format) == {"0"}:
        text = text.zfill(len(number_format))
    return Cell(text, float(value))


@functools.cache
def _disguises(number_format: str) -> bool:
    """The format ;;; shows nothing, and a comma after the digits shows 20000 as 20."""
    digits = _FORMAT_PART.sub("", number_format.split(";")[0])
    return number_format.startswith(";") or bool(_SHOWN_IN_THOUSANDS.search(digits))


@functools.cache
def _unit(number_format: str) -> str:
    """The word or percent sign that a format writes beside a positive number."""
    parts = _FORMAT_PART.findall(number_format.split(";")[0])
    added = "".join(text for part in parts for text in part).strip()
    return added if added == "%" or any(map(str.isalpha, added)) else ""
