"""The devices on the first sheet of an .xlsx workbook, under the rules of a CSV file."""

import pandas as pd

from wflopt.core.arrays import Floats
from wflopt.core.errors import DeviceError, InputError
from wflopt.core.fleet import Fleet
from wflopt.files.csv.header import HEAD_LINES, REQUIRED, Header, find_header_among
from wflopt.files.csv.numbers import decimal_mark, parse_column
from wflopt.files.device_rows import columns_in, fleets_of
from wflopt.files.other_columns import starting_with_numbers
from wflopt.files.workbook_cells import EMPTY, UNCALCULATED, Cell, Sheet, first_sheet
from wflopt.files.workbook_layout import Layout, address


def devices_in_workbook(content: bytes) -> Fleet | list[Fleet]:
    sheet = first_sheet(content)
    try:
        return _devices(sheet)
    except InputError as error:
        raise InputError(f"first sheet {sheet.title!r}: {error}") from None


def _devices(sheet: Sheet) -> Fleet | list[Fleet]:
    if not sheet.rows:
        raise InputError("it is empty: there are no devices")
    # A sheet is a rectangle, so a note to the right of the table is in a column without a header.
    width = max(map(len, sheet.rows.values()))
    header = _header(sheet, width)
    body = {row: cells for row, cells in sheet.rows.items() if row > header.row}
    if not body:
        raise InputError("there are no devices below the header")
    columns = [
        [cells[index] if index < len(cells) else EMPTY for cells in body.values()]
        for index in range(width)
    ]
    _refuse_what_is_hidden(sheet.layout, header, set(body))
    _refuse_totals(sheet.layout, header, set(body))
    for column, index in header.position.items():
        for row, cell in zip(body, columns[index], strict=True):
            if cell.fault:
                raise _refusal(row, column, index, cell.fault)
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


def _header(sheet: Sheet, width: int) -> Header:
    head = [sheet.rows.get(row, []) for row in range(1, HEAD_LINES + 1)]
    texts = [[cell.text for cell in cells] + [""] * (width - len(cells)) for cells in head]
    header = find_header_among(texts)
    if UNCALCULATED in (cells := sheet.rows[header.row]):
        raise InputError(f"{address(header.row, cells.index(UNCALCULATED))}: {UNCALCULATED.fault}")
    return header


def _refuse_what_is_hidden(layout: Layout, header: Header, rows: set[int]) -> None:
    """People hide rows to leave them out, but also to get a better view of the others."""
    if hidden := rows & layout.hidden_rows:
        raise InputError(
            f"row {min(hidden)} is hidden or filtered out, so it may or may not be a device. "
            "Show all rows, and delete those that you do not want"
        )
    for column, index in header.numbers.items():
        if column not in REQUIRED and any(index in span for span in layout.hidden_columns):
            raise _refusal(header.row, column, index, "the column is hidden. Show it, or delete it")


def _refuse_totals(layout: Layout, header: Header, rows: set[int]) -> None:
    rate = header.position["rate"]
    for (row,), columns in layout.totals_rows:
        if row in rows and rate in columns:
            cause = "this is a table's totals row, and not a device. Switch that row off"
            raise _refusal(row, "rate", rate, cause)
    required = {header.position[column]: column for column in REQUIRED}
    for row, index in layout.over_own_column:
        if row in rows and index in required:
            cause = (
                "the formula combines other rows, as a sum or an average does. "
                "Delete the row; or, if it is a device, type the number"
            )
            raise _refusal(row, required[index], index, cause)


def _refusal(row: int, column: str, index: int, cause: str) -> InputError:
    return InputError(f"row {row}, column {column}: {cause} (cell {address(row, index)})")


def _stored_as_text(cells: list[Cell]) -> list[str]:
    return [cell.text if cell.number is None else "" for cell in cells]


def _mark(positions: dict[str, int], columns: list[list[Cell]]) -> str | None:
    """Only numbers that are stored as text have a decimal mark to find."""
    texts = {column: _stored_as_text(columns[index]) for column, index in positions.items()}
    return decimal_mark(texts, delimiter="")


def _numbers(column: str, cells: list[Cell], mark: str | None) -> Floats:
    numbers = parse_column(column, _stored_as_text(cells), mark)
    for position, cell in enumerate(cells):
        if cell.fault:
            raise DeviceError(position, column, cell.fault)
        if cell.number is not None:
            numbers[position] = cell.number
    return numbers
