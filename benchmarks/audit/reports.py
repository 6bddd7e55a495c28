"""The report's files against the runs."""

import csv
import io
import math
from collections.abc import Collection
from contextlib import suppress
from itertools import zip_longest

from wflopt.benchmarks.archive.store import RESULTS_TABLE, Manifest, Record
from wflopt.benchmarks.archive.stored_sweep import StoredSweep
from wflopt.benchmarks.audit.findings import Audit, Finding
from wflopt.benchmarks.audit.first_reports import first_reports, is_of_first_version
from wflopt.benchmarks.audit.report_tables import Expected, ExpectedOfFirstVersion
from wflopt.benchmarks.audit.report_texts import Content, content_of
from wflopt.benchmarks.provenance.digests import digest_of
from wflopt.benchmarks.report.documents import csv_of, name_for
from wflopt.benchmarks.report.measures.run_table import run_table
from wflopt.benchmarks.report.report_files import KEPT, Choices, read_index
from wflopt.benchmarks.report.reporting import sweep_report, tables_of_runs
from wflopt.benchmarks.report.user_columns import with_user_columns
from wflopt.core import PROBLEMS, InputError
from wflopt.core.display import counted, listed
from wflopt.core.tables import csv_text
from wflopt.files.text_files import reading

Row = dict[str, str]
Key = tuple[str, str, str]
"""A row's instance, method and repeat, as results.csv spells them."""
_RELATIVE, _ABSOLUTE = 1e-9, 1e-12
"""A spreadsheet keeps 15 digits, and the gap between two equal costs is rounding noise."""
_NEEDED = ("instance", "method", "repeat", "version", "solve_seconds", "objective", "gap")
_REPORT_FILES = ("*.csv", "*.md", "*.tex", "tables/*.*", "*.html", f"{KEPT}/*", f"tables/{KEPT}/*")
_DOCUMENTS = (".tex", ".md", ".html")
_PAIRS = "paired.csv"
_MOST_NAMED = 8
_LONGEST_CELL = 2**31 - 1


def check_reports(evidence: StoredSweep, audit: Audit) -> None:
    folder = evidence.folder
    paths = (path for pattern in _REPORT_FILES for path in sorted(folder.glob(pattern)))
    if not (present := [path.relative_to(folder).as_posix() for path in paths]):
        audit.not_checked.append("the report, since the folder has none")
        return
    try:
        compared = _compare(evidence, present, audit)
    except InputError as error:
        audit.findings.append(Finding(str(error)))
        compared = []
    except Exception as error:  # The report's code takes its runs for true, and these may not be.
        audit.findings.append(Finding(f"no report follows from the stored runs: {error!r}"))
        compared = []
    if compared:
        audit.checked.append(f"against the runs: {_in_short(compared)}")
    others = [name for name in present if name not in compared]
    audit.not_checked.append(_in_short(["the report's figures", *others]))


def _in_short(names: list[str]) -> str:
    return listed(sorted(names, key=lambda name: name.endswith(".tex")), _MOST_NAMED)


def _compare(evidence: StoredSweep, present: list[str], audit: Audit) -> list[str]:
    """Returns the files that it compared. A referee may have been sent only some."""
    with reading(evidence.folder / RESULTS_TABLE) as file:
        header, rows = _results(file.read(), audit)
        if lacking := [column for column in _NEEDED if column not in header]:
            raise InputError(f"it has no column {lacking[0]}")
    manifest, records = evidence.manifest, evidence.runs
    if (earlier := _earlier_runs(evidence, rows)) is not None:
        manifest, records = _as_planned_then(manifest, earlier), earlier
        audit.not_checked.append(
            f"the present runs' report: the one in the folder is older, and has "
            f"{counted(len(rows), 'run')}. `wflopt report` renews it"
        )
    if not records:
        _compare_results(header, rows, ",".join(header), evidence, audit)
        return [RESULTS_TABLE]
    first = is_of_first_version(header)
    runs = with_user_columns(run_table(manifest, records, every_schedule=first), manifest, records)
    _compare_results(header, rows, csv_of(runs), evidence, audit)

    contents = _contents(evidence, present)
    choices = _choices_behind(evidence, contents)
    if first:
        reports = first_reports(evidence.folder, manifest, records, choices)
        audit.not_checked.append(
            "intervals, captions and models' gaps, since the report is of wflopt 0.1.0. It was "
            "held to that version's statistics, and `wflopt report` gives today's"
        )
    else:
        both = tables_of_runs(evidence.folder, manifest, records)
        reports = [sweep_report(evidence.folder, manifest, *both, choices)]
    expected = (ExpectedOfFirstVersion if first else Expected)(reports)
    compared = [name for name in contents if name in expected.files]
    for name in compared:
        faults = list(expected.false_cells(contents[name]))
        if earlier is None:  # An older report's sentences count runs that were planned then.
            faults += expected.false_sentences(contents[name])
        audit.findings += [Finding(fault, name) for fault in faults[:1]]
    if reworded := [name for name in compared if expected.has_other_words(contents[name])]:
        audit.not_checked.append(f"sentences that are not today's, in {_in_short(reworded)}")
    if unknown := [name for name in compared if expected.has_unknown_tables(name, contents[name])]:
        audit.not_checked.append(f"the numbers of tables unlike ours, in {_in_short(unknown)}")
    if _PAIRS not in present:
        return [RESULTS_TABLE, *compared]
    _compare_pairs(evidence, csv_of(reports[0].paired), ("low", "high") if first else (), audit)
    return [RESULTS_TABLE, _PAIRS, *compared]


def _as_planned_then(manifest: Manifest, earlier: list[Record]) -> Manifest:
    repeats = dict.fromkeys(manifest.methods, 0)
    for run in earlier:
        repeats[run.method] = max(repeats[run.method], run.repeat + 1)
    methods = {
        label: method.model_copy(update={"repeats": repeats[label]})
        for label, method in manifest.methods.items()
    }
    return manifest.model_copy(update={"methods": methods})


def _contents(evidence: StoredSweep, present: list[str]) -> dict[str, Content]:
    """A byte that is no text is in a user's own words, or else it spoils the cell that it is in."""
    documents = (name for name in present if name.endswith(_DOCUMENTS))
    return {
        name: content_of(name, (evidence.folder / name).read_text("utf-8", errors="replace"))
        for name in documents
    }


def _choices_behind(evidence: StoredSweep, contents: dict[str, Content]) -> Choices:
    """The tables themselves say whom they test against, so no index need be there, or true."""
    names = {name for content in contents.values() for name, _ in content.tables}
    against = [
        method
        for method in evidence.manifest.methods
        if any(
            name_for(f"{problem}: paired tests against {method}") in names for problem in PROBLEMS
        )
    ]
    x = None
    with suppress(InputError):
        x = read_index(evidence.folder).x
    return Choices(earlier_against=against, x=x)


def _compare_pairs(
    evidence: StoredSweep, text: str, unchecked: Collection[str], audit: Audit
) -> None:
    with reading(evidence.folder / _PAIRS) as file:
        found, right = (_rows(one)[1] for one in (file.read(), text))
    by_pair = {(row["problem"], row["method"], row["against"]): row for row in right}
    faults = []
    for row in found:
        pair = row.get("problem", ""), row.get("method", ""), row.get("against", "")
        name = "{1} against {2} on {0}".format(*pair)
        if (right_row := by_pair.pop(pair, None)) is None:
            faults.append(f"{name}: the runs give no such row")
            continue
        faults += [
            f"{name}: its {column} is {cell!r:.60}, but the runs give {right_row[column]!r:.60}"
            for column, cell in row.items()
            if column in right_row
            and column not in unchecked
            and not _same(cell, right_row[column])
        ]
    faults += ["{1} against {2} on {0}: its row is missing".format(*pair) for pair in by_pair]
    audit.findings += [Finding(fault, _PAIRS) for fault in faults[:1]]


def _rows(text: str) -> tuple[list[str], list[Row]]:
    before = csv.field_size_limit(_LONGEST_CELL)  # A user's statistic may be a long list.
    try:
        header, *lines = list(filter(None, csv.reader(io.StringIO(text, newline=None)))) or [[]]
    finally:
        csv.field_size_limit(before)
    return header, [dict(zip_longest(header, line[: len(header)], fillvalue="")) for line in lines]


def _results(text: str, audit: Audit) -> tuple[list[str], dict[Key, Row]]:
    header, listed_rows = _rows(text)
    rows: dict[Key, Row] = {}
    for row in listed_rows:
        key = row.get("instance", ""), row.get("method", ""), row.get("repeat", "")
        if key in rows:
            audit.findings.append(_of_row(key, "it has two rows"))
        rows[key] = row
    return header, rows


def _of_row(key: Key, what: str) -> Finding:
    instance, method, repeat = key
    return Finding(what, RESULTS_TABLE, instance, method, int(repeat) if repeat.isdecimal() else 0)


def _key_of(run: Record) -> Key:
    return str(csv_text(run.instance)), str(csv_text(run.method)), str(run.repeat)


def _is_row_of(row: Row, run: Record) -> bool:
    """Of this line of the log, and not of another with the same key."""
    same_instance = row.get("instance_digest", "") == (run.instance_digest or "")
    same_method = row["version"] == run.version
    return same_instance and same_method and _same(row["solve_seconds"], run.solve_seconds)


def _earlier_runs(evidence: StoredSweep, rows: dict[Key, Row]) -> list[Record] | None:
    """The runs of an earlier state of the sweep, if the rows are those and not the present ones.

    The log only grows. So each such row has its line there, and every present run that the rows
    lack comes after the last of those lines.
    """
    manifest = evidence.manifest
    is_finished = all(method.finished for method in manifest.methods.values() if method.reported)
    if is_finished and digest_of(str(evidence.folder / RESULTS_TABLE)) != manifest.earlier_results:
        return None  # It was written after the last run.
    place: dict[Key, int] = {}
    for position, run in enumerate(evidence.log):
        if (key := _key_of(run)) in rows and _is_row_of(rows[key], run):
            place[key] = position
    if not rows or len(place) < len(rows):
        return None
    earlier = [evidence.log[position] for position in place.values()]
    shown, present = set(map(id, earlier)), set(map(id, evidence.runs))
    up_to_then = set(map(id, evidence.log[: max(place.values())]))
    methods = {run.method for run in earlier}
    # A method that was left out of the report for a while has lines from before it, but no rows.
    omitted = (run for run in evidence.runs if id(run) in up_to_then and id(run) not in shown)
    if shown == present or any(run.method in methods for run in omitted):
        return None
    return earlier


def _compare_results(
    header: list[str], rows: dict[Key, Row], text: str, evidence: StoredSweep, audit: Audit
) -> None:
    right_header, right_rows = _results(text, audit)
    for column in header:
        if column not in right_header:
            audit.findings.append(Finding(f"no run has its column {column}", RESULTS_TABLE))
    lacking = [column for column in right_header if column not in header]
    if lacking and evidence.has_archive:
        audit.not_checked.append(f"columns that {RESULTS_TABLE} lacks: {', '.join(lacking)}")
    for key, row in rows.items():
        if (right := right_rows.get(key)) is None:
            audit.findings.append(_of_row(key, "it has a row, but no such run is stored"))
            continue
        for column, cell in row.items():
            if column in right and not _same(cell, right[column]):
                what = f"its {column} is {cell!r:.60}, but the runs give {right[column]!r:.60}"
                audit.findings.append(_of_row(key, what))
    audit.findings += [_of_row(key, "its row is missing") for key in right_rows if key not in rows]


def _same(cell: str, right: str | float) -> bool:
    if cell == right:
        return True
    with suppress(ValueError):
        return math.isclose(float(cell), float(right), rel_tol=_RELATIVE, abs_tol=_ABSOLUTE)
    return False
