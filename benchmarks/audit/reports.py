"""The report's files against the runs: the report is made again, and the two are compared."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from wflopt.benchmarks.archive.store import RESULTS_TABLE, Manifest, Record
from wflopt.benchmarks.archive.stored_sweep import StoredSweep
from wflopt.benchmarks.audit.findings import Audit, Finding
from wflopt.benchmarks.audit.first_reports import ExpectedOfFirstVersion, first_reports
from wflopt.benchmarks.audit.report_rows import OF_A_RUN, Rows, earlier_runs
from wflopt.benchmarks.audit.report_texts import Content, Expected
from wflopt.benchmarks.report.documents import name_for
from wflopt.benchmarks.report.index import Choices, read_index
from wflopt.benchmarks.report.measures.run_table import run_table
from wflopt.benchmarks.report.measures.scoring import described, scored
from wflopt.benchmarks.report.reporting import sweep_report
from wflopt.core import PROBLEMS, InputError
from wflopt.core.display import counted, listed
from wflopt.core.progress import stage
from wflopt.files.new_files import KEPT
from wflopt.files.text_files import reading

_NEEDED = (*OF_A_RUN, "version", "solve_seconds", "objective", "gap")
_REPORT_FILES = ("*.csv", "*.md", "*.tex", "tables/*.*", "*.html", f"{KEPT}/*", f"tables/{KEPT}/*")
_KEYS = {
    "paired.csv": (("method", "against", "problem"), "{} against {} on {}"),
    "marks.csv": (("submission",), "{}"),
}
"""The columns whose cells are a row's key, and how a finding names that row."""
_MOST_NAMED = 8


@stage("checking the report")
def check_reports(sweep: StoredSweep, audit: Audit) -> None:
    folder = sweep.folder
    paths = (path for pattern in _REPORT_FILES for path in sorted(folder.glob(pattern)))
    if not (present := [path.relative_to(folder).as_posix() for path in paths]):
        audit.not_checked.append("the report, since the folder has none")
        return
    compared = []
    try:
        compared = _compare(sweep, present, audit)
        audit.checked.append(f"against the runs: {_in_short(compared)}")
    except InputError as error:
        audit.findings.append(Finding(str(error)))
    except Exception as error:  # The report's code takes its runs for true, and these may not be.
        audit.findings.append(Finding(f"no report follows from the stored runs: {error!r}"))
    others = [name for name in present if name not in compared]
    audit.not_checked.append(_in_short(["the report's figures", *others]))


def _in_short(names: list[str]) -> str:
    return listed(sorted(names, key=lambda name: name.endswith(".tex")), _MOST_NAMED)


def _compare(sweep: StoredSweep, present: list[str], audit: Audit) -> list[str]:
    """Returns the files that it compared. A referee may have been sent only some."""
    folder, manifest = sweep.folder, sweep.manifest
    with reading(folder / RESULTS_TABLE) as file:
        results = Rows(file, OF_A_RUN)
        if lacking := [column for column in _NEEDED if column not in results.header]:
            raise InputError(f"it has no column {lacking[0]}")
    if earlier := earlier_runs(sweep, results):
        manifest = _as_planned_then(manifest, earlier)
        audit.not_checked.append(
            f"the present runs' report: the one in the folder is older, and has "
            f"{counted(len(earlier), 'run')}. `wflopt report` renews it"
        )
    is_first_version = "late" not in results.header
    place = {name: number for number, name in enumerate(manifest.instances)}
    planned = (run for run in earlier or sweep.runs if run.instance in place)
    in_order = sorted(planned, key=lambda run: place[run.instance])
    table = run_table(manifest, in_order, every_schedule=is_first_version)
    _compare_results(results, Rows.of_table(table.rows, OF_A_RUN), sweep, audit)
    if table.rows.empty:
        return [RESULTS_TABLE]

    # A byte that is no text is in a user's own words, or else it spoils the cell that it is in.
    contents = {
        name: Content(name, (folder / name).read_text("utf-8", errors="replace"))
        for name in present
        if name.endswith((".tex", ".md", ".html"))
    }
    choices, runs = _choices_behind(sweep, contents), described(table, folder, manifest)
    if is_first_version:
        expected: Expected = ExpectedOfFirstVersion(
            *first_reports(folder, manifest, table.rows, runs, choices)
        )
        audit.not_checked.append(
            "intervals, captions and models' gaps, since the report is of wflopt 0.1.0. It was "
            "held to that version's statistics, and `wflopt report` gives today's"
        )
    else:
        counted_runs = scored(runs, manifest)
        expected = Expected(sweep_report(folder, manifest, table.rows, counted_runs, choices))
    contents = {name: content for name, content in contents.items() if name in expected.files}
    # An older report's sentences count runs that were planned then.
    _compare_documents(contents, expected, audit, sentences_too=not earlier)
    others = [name for name in expected.report.csv_tables() if name in _KEYS and name in present]
    for name in others:
        _compare_rows(folder / name, expected, audit)
    return [RESULTS_TABLE, *others, *contents]


def _as_planned_then(manifest: Manifest, earlier: list[Record]) -> Manifest:
    then = manifest.model_copy(deep=True)
    repeats = {run.method: run.repeat + 1 for run in sorted(earlier, key=lambda run: run.repeat)}
    for label, method in then.methods.items():
        method.repeats = repeats.get(label, 0)
    return then


def _choices_behind(sweep: StoredSweep, contents: dict[str, Content]) -> Choices:
    """The tables themselves say whom they test against, so no index need be there, or true."""
    names = {name for content in contents.values() for name, _ in content.tables}
    choices = Choices()
    for method in sweep.manifest.methods:
        if names & {name_for(f"{problem}: paired tests against {method}") for problem in PROBLEMS}:
            choices.earlier_against.append(method)
    with suppress(InputError):
        choices.x = read_index(sweep.folder).x
    return choices


def _compare_results(results: Rows, right: Rows, sweep: StoredSweep, audit: Audit) -> None:
    for column in results.header:
        if column not in right.header:
            audit.findings.append(Finding(f"no run has its column {column}", RESULTS_TABLE))
    lacking = [column for column in right.header if column not in results.header]
    if lacking and sweep.has_archive:
        audit.not_checked.append(f"columns that {RESULTS_TABLE} lacks: {', '.join(lacking)}")
    for (instance, method, repeat), fault in results.faults(right):
        number = int(repeat) if repeat.isdecimal() else 0
        audit.findings.append(Finding(fault, RESULTS_TABLE, instance, method, number))


def _compare_rows(path: Path, expected: Expected, audit: Audit) -> None:
    key_columns, in_words = _KEYS[path.name]
    with reading(path) as file:
        rows = Rows(file, key_columns)
    right = Rows.of_table(expected.report.csv_tables()[path.name], key_columns)
    for key, fault in islice(rows.faults(right, expected.unchecked_columns), 1):
        audit.findings.append(Finding(f"{in_words.format(*key)}: {fault}", path.name))


def _compare_documents(
    contents: dict[str, Content], expected: Expected, audit: Audit, *, sentences_too: bool
) -> None:
    for name, content in contents.items():
        faults = list(expected.false_cells(content))
        if sentences_too:
            faults += expected.false_sentences(content)
        audit.findings += [Finding(fault, name) for fault in faults[:1]]
    if reworded := [name for name, own in contents.items() if expected.other_sentences(own)]:
        audit.not_checked.append(f"sentences that are not today's, in {_in_short(reworded)}")
    if unknown := [name for name, own in contents.items() if expected.hides_tables(name, own)]:
        audit.not_checked.append(f"the numbers of tables unlike ours, in {_in_short(unknown)}")
