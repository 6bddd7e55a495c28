"""The study's figures, as numbers and as tables. A run that failed ranks last."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from wflopt.claims.paper.entrants import FAILURES, NOBODY, NOT_RUN, PAPERS, SKIPPED, UNPROVED
from wflopt.core import display
from wflopt.core.tables import Table

_QUANTILES = {"worst": 0, "5%": 0.05, "25%": 0.25, "median": 0.5}
_RATIO_DECIMALS = 9
"""Further ones are rounding."""
_RARE_COUNTS = {
    "unproved": "Unproved counts the instances with no proven optimum. No method ran on them.",
    "skipped": "Skipped counts the other instances that are too large for a method. Its figures "
    "leave them out.",
    "failed": "Failed counts the runs that have a ratio to meet and broke down, as listed below. "
    "They too are below 1/3.",
}
"""Each has a column only if it is not all 0."""


def summary_of(method: str, runs: pd.DataFrame) -> dict[str, Any]:
    defined, gap = runs.dropna(subset="below"), _ranked_gaps(runs)
    ratio = defined["ratio"].fillna(-np.inf)
    worst = None if defined.empty else runs.loc[ratio.idxmin()]
    nobody = _count(defined, NOBODY)
    return {
        "method": method,
        "instances": len(runs),
        "undefined": int(runs["everyone_is_best"].sum()),
        "unproved": _count(runs, UNPROVED),
        "skipped": _count(runs[~runs["everyone_is_best"]], SKIPPED),
        "nobody": nobody,
        "failed": len(failed(defined)) - nobody,
        "no_schedule": len(failed(runs)),
        "failures": {kind: _count(runs, kind) for kind in FAILURES},
        "share_below_third": _finite(runs["below"].mean()),
        "ratio": {
            name: _finite(ratio.quantile(share, interpolation="lower"))
            for name, share in _QUANTILES.items()
        },
        "gap": {
            "median": _finite(gap.median()),
            "mean": _finite(gap.mean()),
            "worst": _finite(gap.max()),
        },
        "worst_instance": None if worst is None else worst["instance"],
        "worst_seed": None if worst is None else int(worst["seed"]),
    }


def _count(runs: pd.DataFrame, outcome: str) -> int:
    return int((runs["outcome"] == outcome).sum())


def failed(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["outcome"].isin(list(FAILURES))]


def word_for_failures(runs: pd.DataFrame) -> str:
    """What stands in place of a figure that these runs cannot give."""
    kinds = set(failed(runs)["outcome"])
    if not kinds:
        return "-"
    return "nobody" if kinds == {NOBODY} else "failed"


def _ranked_gaps(runs: pd.DataFrame) -> pd.Series:
    return runs["gap"].mask(runs["outcome"].isin(list(FAILURES)), np.inf).dropna()


def share_below(runs: pd.DataFrame) -> str:
    share = _finite(runs["below"].mean())
    return "-" if share is None else display.significant_percent(share)


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def overall_table(runs: pd.DataFrame) -> Table:
    by_method = dict(list(runs.groupby("method", sort=False)))
    summary = [summary_of(str(method), own) for method, own in by_method.items()]
    rare = [count for count in _RARE_COUNTS if any(row[count] for row in summary)]
    counts = ["instances", "undefined", "nobody", *rare]
    header = ["method", *counts, "below 1/3", "worst ratio", "5%", "25%", "median"]
    header += ["median gap", "mean gap", "worst gap"]

    rows, findings = [], []
    for row in summary:
        own = by_method[row["method"]]
        no_ratio = word_for_failures(own.dropna(subset="below"))
        rows.append(
            [
                _starred(row["method"]),
                *(str(row[count]) for count in counts),
                share_below(own),
                *(no_ratio if one is None else _ratio_text(one) for one in row["ratio"].values()),
                *(_gap_text(gap, own) for gap in row["gap"].values()),
            ]
        )
        if row["worst_instance"] is not None:
            seed = "" if row["method"] in PAPERS else f", run with seed {row['worst_seed']}"
            findings.append(f"Worst ratio of {row['method']}{seed}: {row['worst_instance']}")
        findings += _failure_notes(row["method"], own)

    notes = [
        "The ratio is undefined where taking everyone is optimal, so that h(S*) = 0. Nobody "
        "counts the other instances on which no device was selected. They gain nothing, so "
        "they are below 1/3.",
        *(_RARE_COUNTS[count] for count in rare),
        "A run without a schedule ranks last in the quantiles and the worst values, and leaves "
        "its method without a mean gap. Gaps include the instances whose ratio is undefined.",
        "The ratio tends to 1 as f(all) grows, however poor X is: read the gap in f beside it.",
        "* The paper claims greedy only for equal rates or equal upload times.",
    ]
    if len(by_method) > len(PAPERS):
        notes.append(
            "A method runs once on each instance, with a new seed, so a random one's figures "
            "include its unlucky runs."
        )
    return Table("h(X)/h(S*), and the gap in f", header, rows, notes + findings)


def _failure_notes(method: str, runs: pd.DataFrame) -> Iterator[str]:
    """Each way in which it failed, with the smallest instance on which it did."""
    for kind, own in failed(runs).groupby("outcome", sort=False):
        note = f"{method} {FAILURES[str(kind)]} on {len(own):,} of all {len(runs):,} instances"
        if kind in (NOBODY, NOT_RUN):
            yield f"{note}."
        else:
            first = own.sort_values("devices", kind="stable").iloc[0]
            yield f"{note} ({first['reason']}), as with seed {first['seed']}: {first['instance']}"


def breakdown_table(runs: pd.DataFrame, by: str) -> Table:
    rows = [
        [f"{group:g}" if by == "load" else str(group)]
        + [_breakdown_cell(own) for _, own in part.groupby("method", sort=False)]
        for group, part in runs.groupby(by, sort=by != "family")
    ]
    header = [by, *map(_starred, runs["method"].unique())]
    return Table(f"Share below 1/3 by {by} (median gap in f)", header, rows)


def _breakdown_cell(runs: pd.DataFrame) -> str:
    details = [_gap_text(_finite(_ranked_gaps(runs).median()), runs)]
    if failures := len(failed(runs)):
        details.append(f"{failures}/{len(runs)} {word_for_failures(runs)}")
    for outcome in (SKIPPED, UNPROVED):
        if count := _count(runs, outcome):
            details.append(f"{count}/{len(runs)} {outcome}")
    return f"{share_below(runs)} ({'; '.join(details)})"


def _starred(method: str) -> str:
    return "greedy *" if method == "greedy" else method


def _ratio_text(ratio: float) -> str:
    return display.significant(round(ratio, _RATIO_DECIMALS))


def _gap_text(gap: float | None, runs: pd.DataFrame) -> str:
    return word_for_failures(runs) if gap is None else display.significant_percent(gap)
