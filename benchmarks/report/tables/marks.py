"""The table with a row for each submission: each file that a pattern of methods has named."""

import pandas as pd

from wflopt.benchmarks.archive.store import Manifest
from wflopt.benchmarks.report.measures import statistics as stats
from wflopt.benchmarks.report.tables import cells
from wflopt.core.tables import Table
from wflopt.solvers.base.calls import CALLS

_HEADER = [
    "submission",
    "answered",
    "optimal",
    "mean gap",
    "worst",
    "calls wflopt",
    "first failure",
]
_LONGEST_REASON = 120
_NOTES = [
    "Answered counts the instances with a checked schedule in time. The gaps are over those.",
    "Calls wflopt names those of its solvers that the submission ran.",
]


def marks_table(runs: pd.DataFrame, manifest: Manifest) -> Table | None:
    """Over all the problems, and in the order of the names."""
    labels = [label for label, one in manifest.methods.items() if one.entry.get("submission")]
    rows = [_row(label, own) for label, own in runs[runs["method"].isin(labels)].groupby("method")]
    return Table("marks", _HEADER, rows, _NOTES, text_columns=(0, 5, 6)) if rows else None


def _row(label: str, runs: pd.DataFrame) -> list[str]:
    answered = runs[runs["objective"].notna()]
    calls = {
        name for one in runs.get(CALLS, []) if isinstance(one, str) for name in one.split(", ")
    }
    reasons = runs.loc[runs["objective"].isna(), "reason"].dropna()
    return [
        label,
        f"{len(answered)} of {len(runs)}",
        str(stats.reached_optimum(runs).sum()),
        cells.mean_gap(answered) if len(answered) else "",
        cells.worst_gap(answered) if len(answered) else "",
        ", ".join(sorted(calls)),
        reasons.iloc[0][:_LONGEST_REASON] if len(reasons) else "",
    ]
