"""The report on a sweep, finished or not."""

from pathlib import Path

import pandas as pd

from wflopt.benchmarks.archive.store import (
    Manifest,
    Record,
    no_garbage_collection,
    read_manifest,
    read_records,
)
from wflopt.benchmarks.paper.suite import paper_report
from wflopt.benchmarks.report import false_bounds, known_results
from wflopt.benchmarks.report.documents import Report
from wflopt.benchmarks.report.draws import describe_instances
from wflopt.benchmarks.report.figures import figures
from wflopt.benchmarks.report.measures import judging as contradictions
from wflopt.benchmarks.report.measures.axes import find_axes
from wflopt.benchmarks.report.measures.paired import COLUMNS, Pairing
from wflopt.benchmarks.report.measures.run_table import keys_of, run_table, scored
from wflopt.benchmarks.report.report_files import Choices, read_index, write_report
from wflopt.benchmarks.report.tables.sections import section
from wflopt.benchmarks.report.terms import terms
from wflopt.benchmarks.report.user_columns import with_user_columns
from wflopt.core import InputError, display
from wflopt.core.errors import unknown_name


def report(
    folder: str | Path,
    *,
    against: str | None = None,
    x: str | None = None,
    style: str | None = None,
) -> Report:
    """Write the tables, figures and page of a sweep, finished or not, into its folder.

    Parameters
    ----------
    folder : str or Path
        What `bench` returned. An earlier report in it is renewed. Its choices hold unless others
        are given, and no file that was edited is lost.
    against : str, optional
        A method that gets tables of paired tests, as the best one does.
    x : str, optional
        The axis of the figure `gap`: `size`, `load`, or a parameter of a method or a family.
    style : str, optional
        `screen`, as at first, or `ieee` for figures that fit one column of a journal.

    Returns
    -------
    Report
        It prints as a summary. Its `runs` and `paired` are pandas DataFrames, with a row for each
        run and for each ordered pair of methods.

    Raises
    ------
    InputError
        If the folder holds no sweep, or no finished run, or lacks the method or the axis.

    Examples
    --------
    >>> from pathlib import Path
    >>> import wflopt
    >>> _ = Path("tiny.toml").write_text('''
    ... methods = ["greedy"]
    ... instances = [{ families = ["uniform"], sizes = [5], count = 2 }]
    ... ''')
    >>> report = wflopt.report(wflopt.bench("tiny.toml", out="sweep", jobs=1))
    >>> "greedy" in set(report.runs["method"]), Path("sweep/report.html").exists()
    (True, True)
    """
    manifest = read_manifest(folder := Path(folder))
    choices = read_index(folder).with_flags(against, x, style)
    with no_garbage_collection():
        if manifest.instances:
            runs, counted = tables_of_runs(folder, manifest, read_records(folder, manifest))
            _require_known(against, x, runs[~known_results.are_known(runs, manifest)], counted)
            made = sweep_report(folder, manifest, runs, counted, choices)
        else:
            made = paper_report(folder, manifest, choices.style)
        write_report(made, folder, choices)
    return made


def tables_of_runs(
    folder: Path, manifest: Manifest, records: list[Record]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of results.csv, and the scored runs of the methods that are ranked."""
    if not records:
        raise InputError(f"{folder} holds no finished run yet")
    runs = with_user_columns(run_table(manifest, records), manifest, records)
    is_ranked = ~known_results.are_known(runs, manifest)
    if not is_ranked.any():
        raise InputError(f"{folder} holds no finished run yet, apart from a library's results")
    traces = {record.key: record.trace for record in records}
    in_time = [
        [point for point in traces[key] if point[0] <= last]
        for key, last in zip(keys_of(runs), runs["seconds_to_best"], strict=True)
    ]
    described = runs.assign(trace=in_time, **describe_instances(folder, manifest, runs))
    return runs, scored(described[is_ranked], manifest)


def _require_known(
    against: str | None, x: str | None, ranked: pd.DataFrame, counted: pd.DataFrame
) -> None:
    if against not in (None, *(labels := list(ranked["method"].unique()))):
        raise unknown_name("method to compare with", str(against), labels)
    find_axes(counted, x)


def sweep_report(
    folder: Path,
    manifest: Manifest,
    runs: pd.DataFrame,
    counted: pd.DataFrame,
    choices: Choices,
    *,
    drawn: bool = True,
    pairing: type[Pairing] = Pairing,
) -> Report:
    """From the two `tables_of_runs`. A choice that the sweep cannot meet is passed over."""
    try:
        axes = find_axes(counted, choices.x)
    except InputError:
        axes = find_axes(counted, None)
    finished = len(runs) == _planned(manifest)
    sections = [
        section(problem, own, manifest, choices.baselines, axes, finished=finished, pairing=pairing)
        for problem, own in counted.groupby("problem", sort=False)
    ]
    pairs = [part.pairs for part in sections if len(part.pairs)]
    return Report(
        title=f"wflopt benchmark: {manifest.suite}",
        facts=_facts(runs, manifest),
        runs=runs,
        answers=[part.answer for part in sections],
        details=[table for part in sections for table in part.details],
        figures=figures(counted, axes, choices.style) if drawn else {},
        paired=pd.concat(pairs, ignore_index=True) if pairs else pd.DataFrame(columns=COLUMNS),
        findings={title: lines for part in sections for title, lines in part.findings.items()},
        worst=[run for part in sections for run in part.worst],
        terms=terms(manifest, list(counted["method"].unique())),
        contradictions=contradictions.summary(runs),
        false_bounds=false_bounds.summary(runs),
        new_bests=known_results.new_bests(runs, manifest),
        folder=folder,
    )


def _planned(manifest: Manifest) -> int:
    return sum(method.planned for method in manifest.methods.values() if method.reported)


def _facts(runs: pd.DataFrame, manifest: Manifest) -> list[str]:
    planned = _planned(manifest)
    state = "" if len(runs) == planned else f"UNFINISHED: {len(runs):,} of "
    machines = runs.loc[runs["processor"] != "", ["processor", "packages"]].drop_duplicates()
    return [
        *filter(None, [manifest.description]),
        f"{state}{display.counted(planned, 'run')} on "
        f"{display.counted(len(manifest.instances), 'instance')}, each on one thread "
        f"with a time limit of {manifest.time_limit:g} s.",
        *known_results.facts(runs, manifest),
        *_infeasible_facts(runs),
        *(f"Measured on {processor}; {packages}." for processor, packages in machines.to_numpy()),
    ]


def _infeasible_facts(runs: pd.DataFrame) -> list[str]:
    facts = []
    for problem, own in runs.drop_duplicates("instance").groupby("problem", sort=False):
        if len(names := own.loc[own["infeasible"], "instance"]):
            facts.append(
                f"No schedule exists on {len(names):,} of the {len(own):,} {problem} instances, "
                f"such as {names.iloc[0]}. Tables and figures leave them out."
            )
    return facts
