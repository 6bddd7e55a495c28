"""The devices in a CSV file, in the forms that spreadsheets and people save it."""

import re
from functools import cached_property

import pandas as pd

from wflopt.core.arrays import Floats
from wflopt.files.csv.numbers import decimal_mark, parse_column
from wflopt.files.csv.table import Sheet
from wflopt.files.device_rows import Columns, columns_in
from wflopt.files.other_columns import starting_with_numbers


def columns_in_csv(content: bytes) -> Columns:
    cells = _Cells(Sheet.read(content))
    return columns_in(cells.header, cells.table, cells.numbers, cells.other_numbers)


class _Cells:
    """pandas reads plain numbers quickly. All else is read as text, one cell at a time."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.header = sheet, sheet.header
        first = {
            column: [row[index] for row in sheet.first_rows if index < len(row)]
            for column, index in self.header.numbers.items()
        }
        mark = decimal_mark(first, self.header.delimiter)
        if (
            not mark
            and self.header.delimiter == ","
            and not re.search(rb"\.\d{3}\b", sheet.content)
        ):
            mark = "."
        self.parsed = sheet.table(mark) if mark else None
        self.table = self._as_text if self.parsed is None else self.parsed

    def numbers(self) -> dict[str, Floats]:
        columns = self.header.numbers.items()
        if self.parsed is not None:
            return {column: self.parsed[index].to_numpy() for column, index in columns}
        return {
            column: parse_column(column, self._texts(index), self._mark)
            for column, index in columns
        }

    def other_numbers(self, index: int) -> Floats:
        if self.parsed is not None and self.parsed[index].dtype.kind in "iuf":
            values: Floats = self.parsed[index].to_numpy(dtype=float)
            return values
        return parse_column(self.header.others[index], self._texts(index), self._mark_of_others)

    @cached_property
    def _as_text(self) -> pd.DataFrame:
        return self.sheet.table(None)

    def _texts(self, index: int) -> list[str]:
        texts: list[str] = self._as_text[index].fillna("").tolist()
        return texts

    @cached_property
    def _mark(self) -> str | None:
        """From our own columns alone, so that no other column can change how they read."""
        texts = {column: self._texts(index) for column, index in self.header.numbers.items()}
        return decimal_mark(texts, self.header.delimiter)

    @cached_property
    def _mark_of_others(self) -> str | None:
        if self._mark:
            return self._mark
        others = starting_with_numbers(self.header, self._as_text)
        texts = {self.header.others[index]: self._texts(index) for index in others}
        return decimal_mark(texts, self.header.delimiter)
