"""The devices on the first sheet of an .xlsx workbook, under the rules of a CSV file."""

import pandas as pd

from wflopt.core.arrays import Floats
from wflopt.core.errors import InputError
from wflopt.core.fleet import Fleet
from wflopt.files.csv.header import HEAD_LINES, find_header_among
from wflopt.files.csv.numbers import decimal_mark, parse_column
from wflopt.files.device_rows import columns_in, fleets_of
from wflopt.files.other_columns import starting_with_numbers
from wflopt.files.workbook_cells import EMPTY, Cell, first_sheet


def devices_in_workbook(content: bytes) -> Fleet | list[Fleet]:
    title, rows = first_sheet(content)
    try:
        return _devices(rows)
    except InputError as error:
        raise InputError(f"first sheet {title!r}: {error}") from None


def _devices(rows: list[list[Cell]]) -> Fleet | list[Fleet]:
    if not any(rows):
        raise InputError("it is empty: there are no devices")
    # A sheet is a rectangle, so a note to the right of the table is in a column without a header.
    width = max(map(len, rows))
    head = [cells + [EMPTY] * (width - len(cells)) for cells in rows[:HEAD_LINES]]
    header = find_header_among([[cell.text for cell in cells] for cells in head])
    body = {row: cells for row, cells in enumerate(rows, start=1) if row > header.row and cells}
    if not body:
        raise InputError("there are no devices below the header")
    columns = [
        [cells[index] if index < len(cells) else EMPTY for cells in body.values()]
        for index in range(width)
    ]
    for column, index in header.position.items():
        for row, cell in zip(body, columns[index], strict=True):
            if cell.uncalculated:
                raise InputError(
                    f"row {row}, column {column}: the formula has no stored result. "
                    "Open the workbook in a spreadsheet program, and save it"
                )
    texts = {index: [cell.text or None for cell in cells] for index, cells in enumerate(columns)}
    table = pd.DataFrame(texts, index=list(body), dtype=object)
    mark = _mark(header.numbers, columns)
    others = {header.others[index]: index for index in starting_with_numbers(header, table)}
    mark_of_others = mark or _mark(others, columns)

    def numbers() -> dict[str, Floats]:
        own = header.numbers.items()
        return {column: _numbers(column, columns[index], mark) for column, index in own}

    def other_numbers(index: int) -> Floats:
        return _numbers(header.others[index], columns[index], mark_of_others)

    return fleets_of(columns_in(header, table, numbers, other_numbers))


def _stored_as_text(cells: list[Cell]) -> list[str]:
    return [cell.text if cell.number is None else "" for cell in cells]


def _mark(positions: dict[str, int], columns: list[list[Cell]]) -> str | None:
    """Only numbers that are stored as text have a decimal mark to find."""
    texts = {column: _stored_as_text(columns[index]) for column, index in positions.items()}
    return decimal_mark(texts, delimiter="")


def _numbers(column: str, cells: list[Cell], mark: str | None) -> Floats:
    numbers = parse_column(column, _stored_as_text(cells), mark)
    for position, cell in enumerate(cells):
        if cell.number is not None:
            numbers[position] = cell.number
    return numbers
