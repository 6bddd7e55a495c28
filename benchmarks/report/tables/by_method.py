"""The tables that have a row for each method, and that of the worst runs."""

import shlex
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from wflopt.benchmarks.archive.store import Manifest
from wflopt.benchmarks.report.measures import statistics as stats
from wflopt.benchmarks.report.measures.axes import Axis, GapCurves
from wflopt.benchmarks.report.measures.growth import MIN_SIZES, Growth
from wflopt.benchmarks.report.measures.intervals import INTERVALS
from wflopt.benchmarks.report.measures.scoring import BROKE_A_RULE, FAILED, FOUND_NONE, TIMED_OUT
from wflopt.benchmarks.report.tables import cells, notes
from wflopt.benchmarks.suites.suite import RunSetting
from wflopt.core import Status
from wflopt.core.display import listed, printable
from wflopt.core.tables import Table
from wflopt.plots.scales import level_texts

_Columns = dict[str, Callable[[pd.DataFrame], object]]
"""By heading, what gives the cell from one method's runs."""
_LARGEST_GAPS = 3
_MEAN_NOTE = (
    "A mean that lacks runs counts them in brackets, and cannot be compared with a mean over all."
)
_CAUSES = {
    BROKE_A_RULE: "Broke a rule: the chosen devices cannot meet it, as is to be expected of a "
    "method that was not made for it. wflopt fits the batches, but never changes the devices.",
    FOUND_NONE: "Found none: the method gave no schedule, since it saw no way to meet the rules.",
}
_IN_WHOLE_RUNS = {
    BROKE_A_RULE: "Broke a rule: the checker rejects the answer. wflopt fits the batches to the "
    "rules of one round, but a rule for a whole run is left to the method.",
}


def _table(title: str, runs: pd.DataFrame, columns: _Columns, below: list[str]) -> Table:
    columns = {"method": cells.label} | columns
    rows = [[str(cell(own)) for cell in columns.values()] for _, own in stats.by_method(runs)]
    return Table(title, list(columns), rows, below)


def ranking_table(runs: pd.DataFrame) -> Table:
    """Short enough for a terminal, a phone, or one column of a journal."""
    columns: _Columns = {
        "mean gap": cells.mean_gap,
        "median": cells.median_gap,
        "worst": cells.worst_gap,
        "optimal": cells.share_optimal,
        "seconds": cells.typical_seconds,
    }
    below = [*notes.anytime(runs), *notes.skips(runs), *notes.failures(runs)]
    below += [*notes.claims(runs), *notes.within_claims(runs)]
    if runs["objective"].isna().any():
        below.insert(0, "A run without a result ranks last, and counts as the whole time limit.")
    return _table("the methods, best first", runs, columns, below)


def gap_table(runs: pd.DataFrame, time_limit: float) -> Table:
    columns: _Columns = {
        "runs": cells.runs_made,
        "mean gap [95%]": lambda own: cells.mean_gap(own, interval=True),
        "median gap": cells.median_gap,
        "worst": cells.worst_gap,
        "controllable": cells.controllable_gap,
        "optimal": cells.share_optimal,
        "timeouts": lambda own: (own["trouble"] == TIMED_OUT).sum(),
        "failures": lambda own: (own["trouble"] == FAILED).sum(),
        "broken rules": cells.broken_rules,
        "seconds": cells.typical_seconds,
    }
    below = [
        _MEAN_NOTE,
        "In the median, the worst and the share within 1e-6 of the optimum, a run without a result "
        "ranks last.",
        f"In square brackets are {INTERVALS}. Failures are errors, invalid schedules and no "
        "schedule.",
        f"Seconds are the geometric mean shifted by {cells.TIME_SHIFT:g} s. A run that failed, "
        f"timed out or was skipped counts as at least the time limit, {time_limit:g} s.",
    ]
    if (runs["problem"] == "noniid").all():
        below.append("Controllable is the mean gap without the uploads and drift, which all pay.")
    else:  # The whole objective is controllable.
        del columns["controllable"]
    if runs["broken_constraint"].count():
        below.append("Broken rules counts the failures whose answer broke a constraint, by name.")
    else:
        del columns["broken rules"]
    below += [*notes.anytime(runs), *notes.claims(runs), *notes.within_claims(runs)]
    return _table("gap to the optimum", runs, columns, below)


def unproved_table(runs: pd.DataFrame) -> Table | None:
    def mean(own: pd.DataFrame, end: str) -> str:
        gap = own[end].mean()
        return cells.with_missing("no bound" if gap == np.inf else cells.percent(gap), own)

    if (runs := runs[runs["optimum"].isna()]).empty:
        return None
    columns: _Columns = {
        "runs": lambda own: len(stats.attempted(own)),
        "mean gap at least": lambda own: mean(own, "gap_to_best"),
        "mean gap at most": lambda own: mean(own, "gap_at_most"),
    }
    below = [_MEAN_NOTE, *notes.claims(runs)]
    return _table("instances without a proven optimum", runs, columns, below)


def breakdown_table(runs: pd.DataFrame, by: str) -> Table | None:
    if len(groups := runs[by].unique()) < 2:
        return None
    below, rows = [_MEAN_NOTE], []
    if by == "variant":
        trouble = runs["trouble"].mask(runs["broken_constraint"].notna(), BROKE_A_RULE)
        runs = runs.assign(trouble=trouble.mask(runs["status"] == Status.NO_SCHEDULE, FOUND_NONE))
        causes = (
            _CAUSES | _IN_WHOLE_RUNS if runs["goal_kind"].eq(RunSetting.kind).any() else _CAUSES
        )
        below += [note for cause, note in causes.items() if (runs["trouble"] == cause).any()]
        below += [*notes.anytime(runs), *notes.skips(runs), *notes.failures(runs)]
    for method, own in stats.by_method(runs[["method", by, *stats.GAP_COLUMNS, "outside_claim"]]):
        parts = _parts(own, by, groups)
        rows.append([method, *(cells.mean_gap(part) + cells.scope_mark(part) for part in parts)])
    optima = runs[[by, "instance", "controllable_gap", "selected", "size"]]
    footer = ["(devices in the optimum)", *map(cells.share_selected, _parts(optima, by, groups))]
    header = ["method", *map(cells.variant if by == "variant" else str, groups)]
    below += notes.claims(runs)
    return Table(f"mean gap by {by}", header, rows, below, footer=[footer])


def _parts(runs: pd.DataFrame, by: str, groups: Iterable[object]) -> list[pd.DataFrame]:
    """The runs of each group, which may be none."""
    rows = runs.groupby(by).indices
    return [runs.take(rows.get(group, [])) for group in groups]


def runtime_table(runs: pd.DataFrame, manifest: Manifest) -> Table | None:
    if len(sizes := sorted(runs["size"].unique())) < 2:
        return None
    rows = []
    needed = runs[["method", "size", "family", "setting", "trouble", "charged"]]
    for method, own in stats.by_method(needed):
        growth, times = Growth.of(own), map(cells.median_seconds, _parts(own, "size", sizes))
        rows.append([method, *times, growth.fit, growth.words])
    below = [
        "A run that failed, timed out or was skipped counts as at least the time limit.",
        f"An exponent is given only where a power law fits {MIN_SIZES} or more sizes, up to the "
        "largest, well above the overhead, and the method never timed out.",
        *notes.implementations(runs, manifest),
    ]
    header = ["method", *(f"{size:,}" for size in sizes), "exponent", "growth"]
    return Table("median seconds by number of devices", header, rows, below, (0, len(header) - 1))


def axis_table(runs: pd.DataFrame, axis: Axis) -> Table | None:
    """None unless the runs have two values."""
    if len(axis.levels(runs)) < 2:
        return None
    curves, titles = GapCurves(runs, axis), axis.curve_titles(runs)
    plain = str.maketrans({"\N{MINUS SIGN}": "-", "\N{INFINITY}": "inf"})
    values = [text.translate(plain) for text in level_texts(curves.levels)]
    header = ["method", *values]
    rows = [[titles[curve], *_along(curves, curve)] for curve in curves.points]
    if len(values) > len(rows):  # A page has more room for rows than for columns.
        header, *rows = map(list, zip([axis.title, *values], *rows, strict=True))

    below = [f"In brackets are {INTERVALS}."]
    if curves.level_lines:
        below.append(f"A method without the parameter {axis.name} has one mean, which is repeated.")
    if curves.breaks:
        steps = ", ".join(f"{values[place - 1]} to {values[place]}" for place in curves.breaks)
        below.append(f"The families, sizes or settings also change from {steps}.")
    if starred := stats.outside_claim(runs):
        below.append(f"Not all instances are within the paper's claim for {listed(starred)}.")
    return Table(f"mean gap by {axis.title}", header, rows, below)


def _along(curves: GapCurves, curve: str) -> list[str]:
    """A cell for each level."""
    row = ["-"] * len(curves.levels)
    for place, least, most, low, high in curves.points[curve].itertuples():
        row[place] = cells.with_interval(cells.span(least, most), low, high)
        if np.isnan(least):
            there = (curves.runs["curve"] == curve) & curves.runs["place"].isin((place, -1))
            row[place] = cells.with_missing(cells.NO_RESULT, curves.runs[there])
    return row


class WorstRun(NamedTuple):
    problem: str
    method: str
    instance: str
    seed: int
    """Of the method's random generator."""
    gap: str
    """Or what went wrong."""

    @property
    def flags(self) -> str:
        """Of `wflopt replay`, quoted for a shell."""
        words = []
        for flag, value in (("--instance", self.instance), ("--method", self.method)):
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
        return shlex.join([*words, "--seed", str(self.seed)])

    def command(self, folder: str = ".") -> str:
        return f"wflopt replay {folder} {printable(self.flags)}"


def worst_runs(runs: pd.DataFrame) -> list[WorstRun]:
    """For each method: its smallest instance without a result, and then its largest gaps."""
    runs = stats.attempted(runs)
    failed = runs[runs["objective"].isna()].sort_values("size", kind="stable")
    behind = runs[runs["gap_to_best"].notna() & ~stats.reached_best(runs)]
    behind = behind.sort_values("gap_to_best", ascending=False, kind="stable")
    largest = stats.by_method(behind.drop_duplicates(["method", "instance"])).head(_LARGEST_GAPS)
    found = []
    for run in pd.concat([failed.drop_duplicates("method"), largest]).itertuples():
        span = cells.span(run.gap_to_best, run.gap_at_most)
        gap = run.trouble if pd.isna(run.objective) else span
        found.append(WorstRun(run.problem, run.method, run.instance, int(run.method_seed), gap))
    methods = list(runs["method"].unique())
    return sorted(found, key=lambda run: methods.index(run.method))


def worst_table(worst: list[WorstRun]) -> Table | None:
    header = ["method", "gap", "instance", "seed"]
    rows = [[run.method, run.gap, run.instance, str(run.seed)] for run in worst]
    note = "The seed is that of the method's random generator."
    return Table("the worst instances", header, rows, [note], text_columns=(0, 2)) if rows else None
