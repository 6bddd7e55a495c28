"""The rows of a report's CSV files, against those that the runs give."""

import csv
import io
import math
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, repeat

import pandas as pd

from wflopt.benchmarks.archive.store import RESULTS_TABLE, Record
from wflopt.benchmarks.archive.stored_sweep import StoredSweep
from wflopt.benchmarks.provenance.digests import digest_of
from wflopt.benchmarks.report.documents import csv_in_parts
from wflopt.core.tables import csv_text

Key = tuple[str, ...]
OF_A_RUN = ("instance", "method", "repeat")
"""The columns whose cells are a row's key in results.csv."""
_RELATIVE, _ABSOLUTE = 1e-9, 1e-12
"""A spreadsheet keeps 15 digits, and the gap between two equal costs is rounding noise."""
_LONGEST_CELL = 2**31 - 1


class Rows:
    """Those of a CSV table, by their keys."""

    def __init__(self, lines: Iterable[str], key_columns: Sequence[str]) -> None:
        before = csv.field_size_limit(_LONGEST_CELL)  # A user's statistic may be a long list.
        try:
            # Most cells repeat, and interning keeps one copy of each.
            rows = [tuple(map(sys.intern, row)) for row in csv.reader(lines) if row]
        finally:
            csv.field_size_limit(before)
        self.header = rows.pop(0) if rows else ()
        self.by_key: dict[Key, tuple[str, ...]] = {}
        self.repeated: list[Key] = []
        for row in rows:
            cells = self._named(row)
            if (key := tuple(cells.get(column, "") for column in key_columns)) in self.by_key:
                self.repeated.append(key)
            self.by_key[key] = row

    @classmethod
    def of_table(cls, table: pd.DataFrame, key_columns: Sequence[str]) -> "Rows":
        """As a report would write them."""
        parts = (io.StringIO(part, newline=None) for part in csv_in_parts(table))
        return cls(chain.from_iterable(parts), key_columns)

    def cells(self, key: Key) -> dict[str, str]:
        return self._named(self.by_key[key])

    def _named(self, row: tuple[str, ...]) -> dict[str, str]:
        """A short row ends in empty cells."""
        return dict(zip(self.header, chain(row, repeat("")), strict=False))

    def faults(self, right: "Rows", unchecked: Collection[str] = ()) -> Iterator[tuple[Key, str]]:
        """In the columns that both have."""
        columns = [one for one in self.header if one in right.header and one not in unchecked]
        yield from ((key, "it has two rows") for key in self.repeated)
        for key in self.by_key:
            if key not in right.by_key:
                yield key, "it has a row, but no such run is stored"
                continue
            cells, true_cells = self.cells(key), right.cells(key)
            for column in columns:
                if not _same(cell := cells[column], true := true_cells[column]):
                    yield key, f"its {column} is {cell!r:.60}, but the runs give {true!r:.60}"
        yield from ((key, "its row is missing") for key in right.by_key if key not in self.by_key)


def _same(cell: str, right: str | float) -> bool:
    try:
        return cell == right or math.isclose(
            float(cell), float(right), rel_tol=_RELATIVE, abs_tol=_ABSOLUTE
        )
    except ValueError:
        return False


def earlier_runs(sweep: StoredSweep, results: Rows) -> list[Record] | None:
    """The runs of an earlier state of the sweep, if the rows are those and not the present ones.

    The log only grows. So each such row has its line there, and every present run that the rows
    lack comes after the last of those lines.
    """
    manifest, log = sweep.manifest, sweep.log
    is_finished = all(method.finished for method in manifest.methods.values() if method.reported)
    if is_finished and digest_of(str(sweep.folder / RESULTS_TABLE)) != manifest.earlier_results:
        return None  # It was written after the last run.
    line_of = {key: line for line, run in enumerate(log) if (key := _row_of(run, results))}
    if not line_of or len(line_of) < len(results.by_key):
        return None
    shown, counted = set(line_of.values()), set(map(id, sweep.runs))
    present = {line for line, run in enumerate(log) if id(run) in counted}
    # A method that was left out of the report for a while has lines from before it, but no rows.
    last, methods = max(shown), {log[line].method for line in shown}
    omitted = (line for line in present - shown if line < last and log[line].method in methods)
    if shown == present or list(omitted):
        return None
    return [log[line] for line in line_of.values()]


def _row_of(run: Record, results: Rows) -> Key | None:
    """The key of the row that is of this line of the log, and not of another with the same key."""
    key = str(csv_text(run.instance)), str(csv_text(run.method)), str(run.repeat)
    if key not in results.by_key or (row := results.cells(key))["version"] != run.version:
        return None
    same_instance = row.get("instance_digest", "") == (run.instance_digest or "")
    return key if same_instance and _same(row["solve_seconds"], run.solve_seconds) else None
