"""What a sheet holds beside its values: formulas, merged cells, and what is hidden.

openpyxl tells these only if it loads the whole workbook, with every sheet, chart and pivot table.
It also reports a request to recalculate where there is none. So they are read from the XML.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring, iterparse

from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils import coordinate_to_tuple, get_column_letter, range_boundaries

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_YES, _NO = ("1", "true"), ("0", "false")
# A cell or a range of this sheet, such as $B$2 or B2:B9, and its first column.
_REFERENCE = re.compile(r"(?<![\w!:$])\$?([A-Z]{1,3})\$?\d+(:\$?[A-Z]{1,3}\$?\d+)?(?![\w(])")


class Area(NamedTuple):
    """A rectangle of cells. Rows count from 1, as on the screen, and columns from 0."""

    rows: range
    columns: range

    @classmethod
    def at(cls, address: str) -> "Area":
        left, top, right, bottom = range_boundaries(address)
        return cls(range(top, bottom + 1), range(left - 1, right))

    def places(self, last_row: int) -> Iterator[tuple[int, int]]:
        """Each row and column. An area may reach far below the last row that has cells."""
        return product(range(self.rows.start, min(self.rows.stop, last_row + 1)), self.columns)


@dataclass
class Layout:
    last_row: int = 0
    merged: list[Area] = field(default_factory=list)
    uncalculated: list[Area] = field(default_factory=list)
    """The formulas whose results the file does not hold."""
    over_own_column: list[tuple[int, int]] = field(default_factory=list)
    """The row and column of each formula that combines other cells of its column, as a sum does."""
    totals_rows: list[Area] = field(default_factory=list)
    """Those that a table marks as such."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: list[range] = field(default_factory=list)


def address(row: int, column: int) -> str:
    return f"{get_column_letter(column + 1)}{row}"


def layout_of(reader: Any, title: str) -> Layout:
    """`reader` is openpyxl's `ExcelReader`, which has found the parts of the workbook."""
    path = next(part.target for sheet, part in reader.parser.find_sheets() if sheet.name == title)
    layout, formulas = Layout(), _Formulas()
    for table in _tables(reader.archive, path):
        rows, columns = Area.at(table.attrib["ref"])
        if table.get("totalsRowCount", "0") != "0":
            layout.totals_rows.append(Area(rows[-1:], columns))
        for column, header in zip(columns, table.iter(f"{_MAIN}tableColumn"), strict=False):
            formulas.column_names[column].append(
                f"{table.get('displayName')}[{header.get('name')}]"
            )
    with reader.archive.open(path) as sheet:
        for _, element in iterparse(sheet):
            if element.tag == f"{_MAIN}row":
                row = layout.last_row = int(float(element.get("r", layout.last_row + 1)))
                if _is_hidden(element, size="ht"):
                    layout.hidden_rows.add(row)
                formulas.note_those_in(element, row)
                element.clear()
            elif element.tag == f"{_MAIN}col" and _is_hidden(element, size="width"):
                first, last = int(element.attrib["min"]), int(element.attrib["max"])
                layout.hidden_columns.append(range(first - 1, last))
            elif element.tag == f"{_MAIN}mergeCell":
                layout.merged.append(Area.at(element.attrib["ref"]))
    workbook = fromstring(reader.archive.read(reader.parser.workbook_part_name))
    layout.uncalculated = formulas.uncalculated(workbook)
    layout.over_own_column = formulas.over_own_column
    return layout


def _is_hidden(element: Element, size: str) -> bool:
    return element.get("hidden") in _YES or float(element.get(size, 1)) == 0


def _tables(archive: Any, sheet_path: str) -> Iterator[Element]:
    links = get_rels_path(sheet_path)
    for part in get_dependents(archive, links) if links in archive.namelist() else ():
        if part.Type.endswith("/table"):
            yield fromstring(archive.read(part.target))


@dataclass
class _Formulas:
    """A sheet's formulas, by what is stored as their result."""

    column_names: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    """What a formula may call a table's whole column, such as Table1[rate]."""
    without_result: list[Area] = field(default_factory=list)
    zeros: list[Area] = field(default_factory=list)
    any_other_result: bool = False
    over_own_column: list[tuple[int, int]] = field(default_factory=list)
    copied_over_own_column: set[str] = field(default_factory=set)
    """Of the copies of a formula, only the first has its text. The others give its number."""

    def uncalculated(self, workbook: Element) -> list[Area]:
        """In place of a result openpyxl stores nothing. XlsxWriter stores 0, and asks whoever opens
        the workbook to calculate. LibreOffice does not, and saves the zeros without the request."""
        asks = any(
            settings.get("fullCalcOnLoad") in _YES or settings.get("calcOnSave") in _NO
            for settings in workbook.iter(f"{_MAIN}calcPr")
        )
        by_libreoffice = workbook.find(f"{_MAIN}fileVersion[@appName='Calc']") is not None
        kept_zeros = by_libreoffice and len(self.zeros) > 1 and not self.any_other_result
        return self.without_result + (self.zeros if asks or kept_zeros else [])

    def note_those_in(self, cells: Element, row: int) -> None:
        if cells.find(f"*/{_MAIN}f") is None:
            return
        column = -1
        for cell in cells:
            column = coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else column + 1
            if (formula := cell.find(f"{_MAIN}f")) is None:
                continue
            fills = formula.get("ref") if formula.get("t") == "array" else None
            result = cell.findtext(f"{_MAIN}v")
            is_text = cell.get("t") == "str" and result is not None  # It may be the empty text.
            if is_text or result not in (None, "", "0"):
                self.any_other_result = True
            else:
                area = Area.at(fills or address(row, column))
                (self.zeros if result else self.without_result).append(area)
            if self._is_over_own_column(formula, column):
                self.over_own_column.append((row, column))

    def _is_over_own_column(self, formula: Element, column: int) -> bool:
        """=SUM(B2:B4) and =B2+B3 are, in column B. =2*B2 is only a device that is twice as fast."""
        if not formula.text:
            return formula.get("si") in self.copied_over_own_column
        letter = get_column_letter(column + 1)
        own = {found for found in _REFERENCE.finditer(formula.text) if found[1] == letter}
        combines = len({found[0] for found in own}) > 1 or any(found[2] for found in own)
        combines |= any(name in formula.text for name in self.column_names[column])
        if combines and "si" in formula.attrib:
            self.copied_over_own_column.add(formula.attrib["si"])
        return combines
