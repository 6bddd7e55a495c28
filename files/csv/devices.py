"""The devices in a CSV file, in the forms that spreadsheets and people save it."""

import re

from wflopt.core.arrays import Floats
from wflopt.core.fleet import Fleet
from wflopt.files.csv.numbers import decimal_mark, parse_column
from wflopt.files.csv.table import Sheet
from wflopt.files.device_rows import fleets_in


def devices_in_csv(content: bytes) -> Fleet | list[Fleet]:
    sheet = Sheet.read(content)
    header, numbers = sheet.header, sheet.header.numbers
    first = {c: [row[i] for row in sheet.first_rows if i < len(row)] for c, i in numbers.items()}
    mark = decimal_mark(first, header.delimiter)
    if not mark and header.delimiter == "," and not re.search(rb"\.\d{3}\b", sheet.content):
        mark = "."
    # pandas reads plain numbers quickly. All else is read as text, one cell at a time.
    parsed = sheet.table(mark) if mark else None
    table = sheet.table(None) if parsed is None else parsed
    assert table is not None

    def parse() -> dict[str, Floats]:
        if parsed is not None:
            return {column: table[index].to_numpy() for column, index in numbers.items()}
        texts = {column: table[index].fillna("").tolist() for column, index in numbers.items()}
        mark_of_all = decimal_mark(texts, header.delimiter)
        return {column: parse_column(column, texts[column], mark_of_all) for column in texts}

    return fleets_in(header, table, parse)
