"""The tables of a report. Each function takes the scored runs of one problem."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from wflopt.benchmarks.archive.store import Manifest
from wflopt.benchmarks.report.measures import statistics as stats
from wflopt.benchmarks.report.measures.growth import MIN_SIZES, Growth
from wflopt.benchmarks.report.measures.intervals import INTERVALS
from wflopt.benchmarks.report.measures.run_table import FAILED, TIMED_OUT
from wflopt.benchmarks.report.tables import cells
from wflopt.benchmarks.report.tables.notes import (
    MEAN_NOTE,
    anytime_notes,
    claim_note,
    implementation_note,
    scope_notes,
)
from wflopt.core.tables import Table

_MOST_RULES_NAMED = 3


def gap_table(problem: str, runs: pd.DataFrame, time_limit: float) -> Table:
    rows = [_gap_row(own) for _, own in stats.by_method(runs)]
    header = list(rows[0])
    if problem != "noniid":  # Elsewhere the whole objective is controllable.
        header.remove("controllable")
    if runs["broken_constraint"].isna().all():
        header.remove("broken rules")
    notes = [
        MEAN_NOTE,
        "In the median, the worst and the share within 1e-6 of the optimum, a run without a result "
        "ranks last.",
        f"In square brackets are {INTERVALS}. Failures are errors, invalid schedules and no "
        "schedule.",
        f"Seconds are the geometric mean shifted by {stats.TIME_SHIFT:g} s. A run that failed, "
        f"timed out or was skipped counts as at least the time limit, {time_limit:g} s.",
    ]
    if problem == "noniid":
        notes.append("Controllable is the mean gap without the uploads and drift, which all pay.")
    if "broken rules" in header:
        notes.append("Broken rules counts the failures whose answer broke a constraint, by name.")
    notes += [*anytime_notes(runs), *claim_note(runs), *scope_notes(runs)]
    body = [[row[heading] for heading in header] for row in rows]
    return Table(f"{problem}: gap to the optimum", header, body, notes)


def _gap_row(runs: pd.DataFrame) -> dict[str, str]:
    """One method's cells, by heading."""
    gaps, made = stats.ranked_gaps(runs), len(stats.attempted(runs))
    return {
        "method": cells.label(runs),
        "runs": str(made) if made == len(runs) else f"{made} of {len(runs)}",
        "mean gap [95%]": cells.mean_gap(runs, interval=True),
        "median gap": cells.span(*gaps.median()),
        "worst": cells.span(*gaps.max()),
        "controllable": _controllable_gap(runs),
        "optimal": cells.share_optimal(runs),
        "timeouts": str((runs["trouble"] == TIMED_OUT).sum()),
        "failures": str((runs["trouble"] == FAILED).sum()),
        "broken rules": _broken_rules(runs),
        "seconds": cells.typical_seconds(runs),
    }


def _controllable_gap(runs: pd.DataFrame) -> str:
    cost, best = runs["controllable"], runs["controllable_best"]
    floor = best.where(runs["optimum"].notna(), runs["controllable_best_bound"])
    most = (cost / floor - 1).where(floor > 0, np.inf).where(cost.notna())
    return cells.with_missing(cells.span((cost / best - 1).mean(), most.mean()), runs)


def _broken_rules(runs: pd.DataFrame) -> str:
    """Such as "5 (energy: 3, min_devices: 2)". A user may have a rule for each device."""
    counts = runs["broken_constraint"].value_counts()
    if counts.empty:
        return "0"
    named = [f"{rule}: {count}" for rule, count in counts.head(_MOST_RULES_NAMED).items()]
    if others := counts.iloc[_MOST_RULES_NAMED:].sum():
        named.append(f"others: {others}")
    return f"{counts.sum()} ({', '.join(named)})"


def unproved_table(problem: str, runs: pd.DataFrame) -> Table | None:
    runs = runs[runs["optimum"].isna()]
    rows = []
    for _, own in stats.by_method(runs):
        mean = stats.MeanGap.of(own)
        at_most = "no bound" if mean.most == np.inf else cells.percent(mean.most)
        ends = (cells.with_missing(end, own) for end in (cells.percent(mean.least), at_most))
        rows.append([cells.label(own), str(len(stats.attempted(own))), *ends])
    header = ["method", "runs", "mean gap at least", "mean gap at most"]
    title = f"{problem}: instances without a proven optimum"
    return Table(title, header, rows, [MEAN_NOTE, *claim_note(runs)]) if rows else None


def breakdown_table(problem: str, runs: pd.DataFrame, by: str) -> Table | None:
    if len(groups := runs[by].unique()) < 2:
        return None
    rows = []
    needed = runs[["method", by, *stats.GAP_COLUMNS, "outside_claim"]]
    for method, own in stats.by_method(needed):
        parts = _parts(own, by, groups)
        rows.append([method, *(cells.mean_gap(part) + cells.scope_mark(part) for part in parts)])
    optima = runs[[by, "instance", "controllable_gap", "selected", "size"]]
    shares = map(_share_selected, _parts(optima, by, groups))
    footer = [["(devices in the optimum)", *shares]]
    title = f"{problem}: mean gap by {by}"
    headings = map(cells.variant if by == "variant" else str, groups)
    notes = [MEAN_NOTE, *claim_note(runs)]
    return Table(title, ["method", *headings], rows, notes, footer=footer)


def _parts(runs: pd.DataFrame, by: str, groups: Iterable[object]) -> list[pd.DataFrame]:
    """The runs of each group, which may be none."""
    rows = runs.groupby(by).indices
    return [runs.take(rows.get(group, [])) for group in groups]


def _share_selected(runs: pd.DataFrame) -> str:
    best = runs[stats.reached_optimum(runs)].drop_duplicates("instance")
    if best.empty:
        return "-"
    text, instances = f"{(best['selected'] / best['size']).mean():.0%}", runs["instance"].nunique()
    return text if len(best) == instances else f"{text} (on {len(best)} of {instances})"


def runtime_table(problem: str, runs: pd.DataFrame, manifest: Manifest) -> Table | None:
    if len(sizes := sorted(runs["size"].unique())) < 2:
        return None
    rows = []
    needed = runs[["method", "size", "family", "setting", "trouble", "charged"]]
    for method, own in stats.by_method(needed):
        growth = Growth.of(own)
        exponent = (
            "-" if growth.exponent is None else f"{growth.exponent:.1f} +/- {growth.error:.1f}"
        )
        times = map(cells.median_seconds, _parts(own, "size", sizes))
        rows.append([method, *times, exponent, growth.words])
    notes = [
        "A run that failed, timed out or was skipped counts as at least the time limit.",
        f"An exponent is given only where a power law fits {MIN_SIZES} or more sizes, up to the "
        "largest, well above the overhead, and the method never timed out.",
        *implementation_note(runs, manifest),
    ]
    header = ["method", *(f"{size:,}" for size in sizes), "exponent", "growth"]
    title = f"{problem}: median seconds by number of devices"
    return Table(title, header, rows, notes, text_columns=(0, len(header) - 1))
