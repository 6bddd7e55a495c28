"""The tables of a report. Each function takes the runs of one problem."""

from typing import Any

import numpy as np
import pandas as pd

from ..core import Status, display
from ..core.tables import Table
from . import statistics as stats
from .statistics import attempted


def gap_table(problem: str, runs: pd.DataFrame, time_limit: float) -> Table:
    header = ["method", "runs", "mean gap [95%]", "median gap [95%]", "worst", "controllable"]
    header += ["optimal", "timeouts", "failures", "seconds"]
    rows = [_gap_row(own, time_limit) for _, own in _by_method(attempted(runs))]
    if problem != "noniid":
        header, *rows = [row[:5] + row[6:] for row in (header, *rows)]
    instances = runs.drop_duplicates("instance")
    proved = int(instances["optimum"].notna().sum())
    notes = [
        f"Gaps are to the optimum, proved on {proved} of {len(instances)} instances, over the runs "
        "with a schedule. Intervals are by bootstrap over fleets.",
        "Optimal is the share of runs on those instances within 1e-6 of it, failures included. "
        "Failures are errors, invalid schedules and no schedule.",
        f"Seconds are the geometric mean shifted by {stats.TIME_SHIFT:g} s. An error or invalid "
        f"schedule counts as the time limit, {time_limit:g} s.",
    ]
    if problem == "noniid":
        notes.append("Controllable is the mean gap without the uploads and drift, which all pay.")
    skipped = runs[runs["status"] == Status.SKIPPED].groupby("method", sort=False).size()
    if len(skipped):
        counts = ", ".join(f"{method} {count}" for method, count in skipped.items())
        notes.append(f"Runs not made, as too large or after a timeout: {counts}.")
    failed = runs[runs["status"].isin((Status.ERROR, Status.INVALID))].drop_duplicates("method")
    notes += [f"First failure of {run.method}: {run.reason!s:.200}" for run in failed.itertuples()]
    notes += _claim_note(runs)
    for method, own in _by_method(attempted(runs)):
        if _mark(own) and len(within := own[own["outside_claim"].isna() & own["optimum"].notna()]):
            notes.append(
                f"* On the {len(within)} instances within its scope, {method} has a mean gap of "
                f"{_percent(within['gap'].mean())} and is optimal on "
                f"{_share(stats.reached_optimum(within))}."
            )
    return Table(f"{problem}: gap to the optimum", header, rows, notes)


def _gap_row(runs: pd.DataFrame, time_limit: float) -> list[str]:
    gap, judged = runs["gap"].dropna(), runs[runs["optimum"].notna()]
    mean, median = _percent(gap.mean()), _percent(gap.median())
    if runs.loc[gap.index, "fleet_digest"].nunique() > 1 and gap.max() > 1e-12:
        mean, median = (
            f"{value} [{_percent(low)}, {_percent(high)}]"
            for value, (low, high) in zip((mean, median), stats.bootstrap(runs), strict=True)
        )
    return [
        _label(runs),
        str(len(runs)),
        mean,
        median,
        _percent(gap.max()),
        _percent(runs["controllable_gap"].mean()),
        _share(stats.reached_optimum(judged)),
        str((runs["status"] == Status.TIME_LIMIT).sum()),
        str(runs["status"].isin(stats.FAILURES).sum()),
        f"{stats.shifted_geometric_mean(stats.charged_seconds(runs, time_limit)):.3g}",
    ]


def unproved_table(problem: str, runs: pd.DataFrame) -> Table | None:
    runs = attempted(runs[runs["optimum"].isna() & runs["objective"].notna()])
    rows = [
        [_label(own), str(len(own))]
        + [_percent(own[end].mean(skipna=False)) for end in ("gap_to_best", "gap_to_bound")]
        for _, own in _by_method(runs)
    ]
    header = ["method", "runs", "mean gap at least", "mean gap at most"]
    note = "From the gap to the best schedule to the gap to the best bound."
    title = f"{problem}: instances without a proven optimum"
    return Table(title, header, rows, [note, *_claim_note(runs)]) if rows else None


def breakdown_table(problem: str, runs: pd.DataFrame, by: str) -> Table | None:
    runs = attempted(runs)
    if len(groups := runs[by].unique()) < 2:
        return None
    rows = []
    for method, own in _by_method(runs):
        cells = (own[own[by] == group] for group in groups)
        rows.append([method, *(_percent(cell["gap"].mean()) + _mark(cell) for cell in cells)])
    best = runs[stats.reached_optimum(runs)].drop_duplicates("instance")
    share = (best["selected"] / best["size"]).groupby(best[by]).mean().reindex(groups)
    rows.append(["(devices in the optimum)", *("-" if pd.isna(s) else f"{s:.0%}" for s in share)])
    title = f"{problem}: mean gap by {by}"
    return Table(title, ["method", *map(str, groups)], rows, _claim_note(runs))


def pair_table(problem: str, runs: pd.DataFrame) -> Table | None:
    labels = {method: _label(own) for method, own in _by_method(attempted(runs))}
    if len(labels) < 2:
        return None
    values = stats.paired_values(runs)

    def cell(first: str, second: str) -> str:
        score = "" if first == second else stats.wins_ties_losses(values, first, second)
        return "/".join(map(str, score))

    rows = [
        [f"({number}) {label}", *(cell(first, second) for second in labels)]
        for number, (first, label) in enumerate(labels.items(), start=1)
    ]
    header = ["method", *(f"({number + 1})" for number in range(len(labels)))]
    note = "The row against the column, by instance. Within 1e-6 is a tie, and no schedule loses."
    return Table(f"{problem}: wins/ties/losses", header, rows, [note, *_claim_note(runs)])


def runtime_table(problem: str, runs: pd.DataFrame) -> Table | None:
    if len(sizes := sorted(runs["size"].unique())) < 2:
        return None
    rows = []
    for method, own in _by_method(runs):
        growth = stats.Growth.of(own)
        cells = {
            size: f"{seconds:.3g}" + " T" * bool(growth.timed_out[size])
            for size, seconds in growth.seconds.items()
        }
        exponent = "-" if growth.exponent is None else f"{growth.exponent:.2f}"
        rows.append([method, *(cells.get(size, "-") for size in sizes), exponent])
    note = (
        "T marks a size at which a run timed out. The exponent is fitted to the three largest "
        "sizes without one."
    )
    header = ["method", *(f"{size:,}" for size in sizes), "exponent"]
    return Table(f"{problem}: median seconds by number of devices", header, rows, [note])


def model_table(problem: str, runs: pd.DataFrame) -> Table | None:
    runs = runs[runs["variables"].notna()]
    root_gap = 1 - runs["root_bound"] / runs["controllable_optimum"]
    counts = ["variables", "binaries", "constraints", "cones", "tangents", "nodes"]
    rows = [
        [
            method,
            str(size),
            f"{(own['status'] == Status.OPTIMAL).sum()}/{len(own)}",
            _percent(root_gap[own.index].mean()),
            *("-" if pd.isna(count) else f"{count:.0f}" for count in own[counts].mean()),
            f"{own['seconds'].median():.3g}",
        ]
        for (size, method), own in runs.sort_values("size", kind="stable").groupby(
            ["size", "method"], sort=False
        )
    ]
    note = (
        "Means, and median seconds. The root gap is on the controllable part: in Pyomo that of "
        "the LP with its tangents, and in CVXPY that of SCIP's root node, after its own cuts."
    )
    header = ["method", "n", "proved", "root gap", *counts, "seconds"]
    return Table(f"{problem}: the models", header, rows, [note]) if rows else None


def _by_method(runs: pd.DataFrame) -> Any:
    return runs.groupby("method", sort=False)


def _mark(runs: pd.DataFrame) -> str:
    return " *" if runs["outside_claim"].notna().any() else ""


def _label(runs: pd.DataFrame) -> str:
    return str(runs["method"].iloc[0]) + _mark(runs)


def _claim_note(runs: pd.DataFrame) -> list[str]:
    scopes = runs["outside_claim"].dropna().unique()
    return [f"* Includes instances outside the method's scope: {scope}." for scope in scopes]


def _percent(share: float) -> str:
    return display.percent(None if np.isnan(share) else share)


def _share(flags: pd.Series) -> str:
    """Never rounded to all or to none."""
    if flags.empty:
        return "-"
    share = flags.mean()
    return f"{share:.0%}" if share in (0, 1) else f"{np.clip(share, 0.001, 0.999):.1%}"
