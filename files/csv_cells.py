"""From the bytes of a CSV file to its cells, with no row lost and no cell shifted.

pandas decodes the bytes itself: a copy as text would take as long as parsing.
"""

import csv
import io
import re
import warnings
from contextlib import suppress
from functools import partial
from itertools import islice

import pandas as pd

from wflopt.core.errors import InputError
from wflopt.core.fleet import MAX_DEVICES
from wflopt.files.cells import Cells
from wflopt.files.header import HEAD_LINES, Header, find_header
from wflopt.files.text_files import DELIMITERS, DEVICE_FILES, ENCODING, SAVE_AS_UTF8
from wflopt.files.written_numbers import decimal_mark


def cells_in_csv(content: bytes) -> Cells:
    """pandas reads plain numbers quickly. If ours are not all plain, every cell is left as text."""
    header, header_lines, first_rows = _head(content)
    read = partial(_table, content, header, header_lines, _width(header, first_rows))
    first_numbers = {
        column: pd.Series([row[index] for row in first_rows if index < len(row)], dtype=object)
        for column, index in header.numbers.items()
    }
    table, mark = None, decimal_mark(first_numbers, header.delimiter)
    # Without a number such as 1.234, a wrong guess of the point cannot misread anything.
    if mark or (header.delimiter == "," and not re.search(rb"\.\d{3}\b", content)):
        with suppress(ValueError):  # Any other trouble shows again when it is read as text.
            table = read(mark or ".")
    if table is None or _may_be_words(content, header, table):
        table, mark = read(None), None
    if (beyond := table.iloc[:, header.width :].notna().any(axis="columns")).any():
        raise _too_many_cells(header, beyond.idxmax())
    if b'"' in content:
        _refuse_swallowed_rows(header, table)
    return Cells(header, _without_blank_rows(header, table), mark)


def _head(content: bytes) -> tuple[Header, int, list[list[str]]]:
    """The header, how many lines of text come before the first device, and the first rows."""
    may_be_long = len(content) > len("1,1\n") * MAX_DEVICES
    if may_be_long and content.count(b"\n") > MAX_DEVICES + HEAD_LINES:
        raise InputError(f"it has more than {MAX_DEVICES:,} rows, which is the limit")
    if b"\0" in content:  # pandas would cut the cell short there
        raise InputError(
            f"this is a binary file, or text that is not UTF-8. {DEVICE_FILES}. {SAVE_AS_UTF8}"
        )
    lines = list(islice(io.TextIOWrapper(io.BytesIO(content), ENCODING), HEAD_LINES))
    if not "".join(lines).strip():
        raise InputError("the file is empty: there are no devices")
    readers = {one: csv.reader(lines, delimiter=one, skipinitialspace=True) for one in DELIMITERS}
    try:
        header = find_header(readers)
        reader = readers[header.delimiter]  # It has stopped at the header.
        return header, reader.line_num, list(reader)
    except csv.Error as error:
        raise InputError(f"cannot read its first rows: {error}") from None


def _width(header: Header, first_rows: list[list[str]]) -> int:
    """Rows may end in a delimiter that the header lacks. But if the last column can be empty,
    that is also how a row looks whose cells a stray comma has shifted."""
    filled = [index for column, index in header.position.items() if column != "max_batch"]
    for row, cells in enumerate(first_rows, start=header.row + 1):
        if len(cells) > header.width and header.width - 1 not in filled:
            raise _too_many_cells(header, row)
    return max([header.width, *map(len, first_rows)])


def _table(
    content: bytes, header: Header, header_lines: int, width: int, mark: str | None
) -> pd.DataFrame:
    """With a decimal mark, numbers are parsed, and a ValueError says that ours are not plain."""
    types: dict[int, type] = dict.fromkeys(range(header.width), object)
    if mark:  # pandas finds out for itself which other columns hold numbers.
        types = {i: object if name == "name" else float for name, i in header.position.items()}
    body = io.BytesIO(content)
    # pandas' own skiprows loses an empty first cell after a bare carriage return.
    line_ends = re.finditer(rb"\r\n?|\n|\Z", content)
    body.seek(next(islice(line_ends, header_lines - 1, None)).end())
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            warnings.filterwarnings("ignore", "The 'float_precision' argument is deprecated")
            table = pd.read_csv(
                body,
                sep=header.delimiter,
                names=range(width),
                dtype=types,
                decimal=mark or ".",
                float_precision="round_trip",  # Before 3.1, pandas would misread the last digit.
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,  # a phone may be called NA
                na_values=[""],
            )
    except pd.errors.ParserError as error:
        raise _explained(header, str(error)) from None
    table.index += header.row + 1
    return table


def _may_be_words(content: bytes, header: Header, table: pd.DataFrame) -> bool:
    """pandas reads a column of TRUE and FALSE as ones and zeros."""
    starts = (table[index].head(HEAD_LINES).dropna() for index in header.numbers.values())
    binary = any(start.isin((0, 1)).all() for start in starts)
    return binary and any(word in content for word in (b"RUE", b"rue", b"ALSE", b"alse"))


def _without_blank_rows(header: Header, table: pd.DataFrame) -> pd.DataFrame:
    rate = table[header.position["rate"]]
    suspects = table[rate.isna() if rate.dtype == float else rate.fillna("").str.strip() == ""]
    blank = suspects.map(lambda cell: pd.isna(cell) or not str(cell).strip()).all(axis=1)
    return table.drop(suspects.index[blank]) if blank.any() else table


def _refuse_swallowed_rows(header: Header, table: pd.DataFrame) -> None:
    """Between two stray quotation marks, whole rows become the text of one cell."""

    def is_like_a_row(line: str) -> bool:
        return line.count(header.delimiter) >= header.width - 1 and bool(re.search(r"\d", line))

    for _, column in table.select_dtypes(exclude=["number", "bool"]).items():
        if "\n" not in (joined := "".join(map(str, column.to_numpy()))) and "\r" not in joined:
            continue
        for row, cell in column.items():
            if len(lines := str(cell).splitlines()) > 1 and any(map(is_like_a_row, lines)):
                raise InputError(f"row {row}: a quotation mark here swallows the rows after it")


def _explained(header: Header, message: str) -> InputError:
    if match := re.search(r"fields in line (\d+)", message):
        return _too_many_cells(header, header.row + int(match[1]))
    if match := re.search(r"inside string starting at row (\d+)", message):
        return InputError(f"row {header.row + 1 + int(match[1])}: a quotation mark is never closed")
    return InputError(f"cannot be read as a table: {message.strip()}")


def _too_many_cells(header: Header, row: int) -> InputError:
    return InputError(
        f"row {row} has more cells than the header's {header.width}. "
        f"Put quotes around a name or number that contains {header.delimiter!r}"
    )
