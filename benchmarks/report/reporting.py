"""The report on a sweep, finished or not."""

from pathlib import Path

import pandas as pd

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.report import preface
from wflopt.benchmarks.report.documents import Report
from wflopt.benchmarks.report.figures import figures
from wflopt.benchmarks.report.index import Choices, basis_of, read_index
from wflopt.benchmarks.report.measures.axes import find_axes
from wflopt.benchmarks.report.measures.paired import COLUMNS, Pairing
from wflopt.benchmarks.report.measures.run_table import run_table
from wflopt.benchmarks.report.measures.scoring import are_known, described, scored
from wflopt.benchmarks.report.paper_report import paper_report
from wflopt.benchmarks.report.report_files import write_report
from wflopt.benchmarks.report.tables.comparisons import Comparisons
from wflopt.benchmarks.report.tables.marks import marks_table
from wflopt.benchmarks.report.tables.sections import Section, section
from wflopt.core.errors import InputError, unknown_name
from wflopt.core.progress import shown, stage


@shown()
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
    manifest = store.read_manifest(folder := Path(folder))
    choices = read_index(folder).with_flags(against, x, style)
    basis = basis_of(folder, manifest)  # First, since a running sweep may store more meanwhile.
    if not manifest.instances:
        made = paper_report(folder, manifest, choices.style)
    else:
        table = run_table(manifest, store.read_records(folder, manifest))
        labels = list(table.rows.loc[~are_known(table.rows, manifest), "method"].unique())
        if not labels:
            apart = ", apart from a library's results" if len(table.rows) else ""
            raise InputError(f"{folder} holds no finished run yet{apart}")
        if against is not None and against not in labels:
            raise unknown_name("method to compare with", against, labels)
        counted = scored(described(table, folder, manifest), manifest)
        if x is not None:
            find_axes(counted, x)  # Which refuses an unknown one.
        made = sweep_report(folder, manifest, table.rows, counted, choices)
    write_report(made, folder, choices, basis)
    return made


@stage("making the tables and figures")
def sweep_report(
    folder: Path,
    manifest: store.Manifest,
    runs: pd.DataFrame,
    counted: pd.DataFrame,
    choices: Choices,
    *,
    drawn: bool = True,
    pairing: type[Pairing] = Pairing,
) -> Report:
    """From the rows of results.csv and the scored runs. A choice that the sweep cannot meet is
    passed over."""
    try:
        axes = find_axes(counted, choices.x)
    except InputError:
        axes = find_axes(counted, None)
    pictures = figures(counted, axes, choices.style, choices.x is not None) if drawn else {}
    finished = len(runs) == preface.planned_runs(manifest)
    sections, pairs = [], []
    for problem, own in counted.groupby("problem", sort=False):
        comparisons = Comparisons(problem, own, pairing)
        sections.append(section(comparisons, manifest, choices.baselines, axes, finished=finished))
        if len(comparisons.pairs):
            pairs.append(comparisons.pairs)
    if marks := marks_table(counted, manifest):
        sections.append(Section("Marks", ["They are also in marks.csv."], [marks]))
    return Report(
        title=f"wflopt benchmark: {manifest.suite}",
        facts=list(preface.facts(runs, manifest)),
        runs=runs,
        answers=sections,
        figures=pictures,
        paired=pd.concat(pairs, ignore_index=True) if pairs else pd.DataFrame(columns=COLUMNS),
        terms=preface.terms(manifest, list(counted["method"].unique())),
        contradictions=preface.contradictions(runs),
        false_bounds=preface.false_bounds(runs),
        new_bests=list(preface.new_bests(runs, manifest)),
        marks=marks,
        folder=folder,
    )
