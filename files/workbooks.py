"""The devices on the first sheet of an .xlsx workbook, and what only a workbook can get wrong."""

import pandas as pd

from wflopt.core import Fleet, InputError
from wflopt.core.errors import naming
from wflopt.files.cells import Cells, fleets_in
from wflopt.files.header import HEAD_LINES, REQUIRED, Header, find_header
from wflopt.files.workbook_cells import UNCALCULATED, Grid, first_sheet
from wflopt.files.workbook_layout import Layout, address


def devices_in_workbook(content: bytes) -> Fleet | list[Fleet]:
    title, grid, layout = first_sheet(content)
    with naming(f"first sheet {title!r}"):
        header = _header(grid)
        body = {row: cells for row, cells in grid.items() if row > header.row}
        _refuse_what_is_hidden(layout, header, body)
        _refuse_totals(layout, header, body)
        return fleets_in(_cells(header, body))


def _header(grid: Grid) -> Header:
    if not grid:
        raise InputError("it is empty: there are no devices")
    # A sheet is a rectangle, so a note to the right of the table is in a column without a header.
    columns = range(max(map(max, grid.values())) + 1)
    head = (grid.get(row, {}) for row in range(1, HEAD_LINES + 1))
    texts = ([cells[i].text if i in cells else "" for i in columns] for cells in head)
    header = find_header({"": texts})
    for index, cell in grid[header.row].items():
        if cell is UNCALCULATED:
            raise InputError(f"{address(header.row, index)}: {cell.fault}")
    return header


def _cells(header: Header, body: Grid) -> Cells:
    name = header.position.get("name")
    values: list[list[str | float]] = [[float("nan")] * header.width for _ in body]
    faults: dict[int, tuple[int, str]] = {}
    for position, (row, cells) in enumerate(body.items()):
        for index, (text, number, fault) in cells.items():
            values[position][index] = text if number is None or index == name else number
            if fault:
                faults.setdefault(index, (position, f"{fault} (cell {address(row, index)})"))
    return Cells(header, pd.DataFrame(values, index=list(body), dtype=object), faults=faults)


def _refuse_what_is_hidden(layout: Layout, header: Header, body: Grid) -> None:
    """People hide rows to leave them out, but also to get a better view of the others."""
    if hidden := layout.hidden_rows.intersection(body):
        raise InputError(
            f"row {min(hidden)} is hidden or filtered out, so it may or may not be a device. "
            "Show all rows, and delete those that you do not want"
        )
    for column, index in header.numbers.items():
        if column not in REQUIRED and any(index in span for span in layout.hidden_columns):
            raise _refusal(header.row, column, index, "the column is hidden. Show it, or delete it")


def _refuse_totals(layout: Layout, header: Header, body: Grid) -> None:
    rate = header.position["rate"]
    for (row,), columns in layout.totals_rows:
        if row in body and rate in columns:
            cause = "this is a table's totals row, and not a device. Switch that row off"
            raise _refusal(row, "rate", rate, cause)
    required = {header.position[column]: column for column in REQUIRED}
    for row, index in layout.over_own_column:
        if row in body and index in required:
            cause = (
                "the formula combines other rows, as a sum or an average does. "
                "Delete the row; or, if it is a device, type the number"
            )
            raise _refusal(row, required[index], index, cause)


def _refusal(row: int, column: str, index: int, cause: str) -> InputError:
    return InputError(f"row {row}, column {column}: {cause} (cell {address(row, index)})")
