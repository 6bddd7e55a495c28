"""From the bytes of a device file to a table of its rows, with none lost and no cell shifted."""

import csv
import io
import itertools
import re
import warnings
from dataclasses import dataclass

import pandas as pd

from wflopt.core.errors import InputError
from wflopt.core.fleet import MAX_DEVICES
from wflopt.files.csv.header import HEAD_LINES, Header, find_header
from wflopt.files.text_files import DEVICE_FILES, ENCODING, SAVE_AS_UTF8


@dataclass(frozen=True)
class Sheet:
    content: bytes
    """pandas decodes it; a copy as text would take as long as parsing."""
    header: Header
    first_rows: list[list[str]]

    @classmethod
    def read(cls, content: bytes) -> "Sheet":
        may_be_long = len(content) > len("1,1\n") * MAX_DEVICES
        if may_be_long and content.count(b"\n") > MAX_DEVICES + HEAD_LINES:
            raise InputError(f"it has more than {MAX_DEVICES:,} rows, which is the limit")
        if b"\0" in content:  # pandas would cut the cell short there
            raise InputError(
                f"this is a binary file, or text that is not UTF-8. {DEVICE_FILES}. {SAVE_AS_UTF8}"
            )
        lines = io.TextIOWrapper(io.BytesIO(content), ENCODING)
        head = list(itertools.islice(lines, HEAD_LINES))
        try:
            header = find_header(head)
            rest = head[header.lines :]
            rows = list(csv.reader(rest, delimiter=header.delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"cannot read its first rows: {error}") from None
        if not rows and len(head) < HEAD_LINES:
            raise InputError("there are no devices below the header")
        return cls(content, header, rows)

    def table(self, mark: str | None) -> pd.DataFrame | None:
        """The rows that are not empty, indexed by their row in the file. With a decimal mark the
        number columns are parsed, and there is no table unless all are plain numbers."""
        header, numbers = self.header, self.header.numbers.values()
        types: dict[int, type] = dict.fromkeys(range(header.width), object)
        if mark:  # pandas finds out for itself which other columns hold numbers.
            types = {i: float if i in numbers else object for i in header.position.values()}
        body = io.BytesIO(self.content)
        # pandas' own skiprows loses an empty first cell after a bare carriage return.
        line_ends = re.finditer(rb"\r\n?|\n", self.content)
        body.seek(next(itertools.islice(line_ends, header.lines - 1, None)).end())
        names = range(self._width())
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                table = pd.read_csv(
                    body,
                    sep=header.delimiter,
                    names=names,
                    dtype=types,
                    decimal=mark or ".",
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    keep_default_na=False,  # a phone may be called NA
                    na_values=[""],
                )
        except pd.errors.ParserError as error:
            raise self._explain(str(error)) from None
        except ValueError as error:
            if isinstance(error, UnicodeDecodeError):
                raise
            return None
        if mark and self._may_be_words(table):
            return None

        table.index += header.row + 1
        if (beyond := table.iloc[:, header.width :].notna().any(axis="columns")).any():
            raise self._too_many_cells(beyond.idxmax())
        self._refuse_swallowed_rows(table)
        rate = table[header.position["rate"]]
        suspects = table[rate.isna() if mark else rate.fillna("").str.strip() == ""]
        blank = suspects.map(lambda cell: pd.isna(cell) or not str(cell).strip()).all(axis=1)
        if blank.sum() == len(table):
            raise InputError("there are no devices below the header")
        return table.drop(suspects.index[blank]) if blank.any() else table

    def _width(self) -> int:
        """Rows may end in a delimiter that the header lacks. But if the last column can be empty,
        that is also how a row looks whose cells a stray comma has shifted."""
        header = self.header
        filled = [index for column, index in header.position.items() if column != "max_batch"]
        for row, cells in enumerate(self.first_rows, start=header.row + 1):
            if len(cells) > header.width and header.width - 1 not in filled:
                raise self._too_many_cells(row)
        return max([header.width, *map(len, self.first_rows)])

    def _may_be_words(self, table: pd.DataFrame) -> bool:
        """pandas reads a column of TRUE and FALSE as ones and zeros."""
        starts = (table[index].head(HEAD_LINES).dropna() for index in self.header.numbers.values())
        binary = any(start.isin((0, 1)).all() for start in starts)
        return binary and any(word in self.content for word in (b"RUE", b"rue", b"ALSE", b"alse"))

    def _refuse_swallowed_rows(self, table: pd.DataFrame) -> None:
        """Between two stray quotation marks, whole rows become the text of one cell."""
        header = self.header
        texts = table.select_dtypes(exclude=["number", "bool"]) if b'"' in self.content else {}
        for _, column in texts.items():
            if "\n" not in (joined := "".join(map(str, column.to_numpy()))) and "\r" not in joined:
                continue
            for row, cell in column.items():
                lines = str(cell).splitlines()
                rowlike = (
                    x.count(header.delimiter) >= header.width - 1
                    for x in lines
                    if re.search(r"\d", x)
                )
                if len(lines) > 1 and any(rowlike):
                    raise InputError(f"row {row}: a quotation mark here swallows the rows after it")

    def _explain(self, message: str) -> InputError:
        if match := re.search(r"fields in line (\d+)", message):
            return self._too_many_cells(self.header.row + int(match[1]))
        if match := re.search(r"inside string starting at row (\d+)", message):
            row = self.header.row + 1 + int(match[1])
            return InputError(f"row {row}: a quotation mark is never closed")
        return InputError(f"cannot be read as a table: {message.strip()}")

    def _too_many_cells(self, row: int) -> InputError:
        return InputError(
            f"row {row} has more cells than the header's {self.header.width}. "
            f"Put quotes around a name or number that contains {self.header.delimiter!r}"
        )
