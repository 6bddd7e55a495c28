"""The sentences that say what a figure leaves out. Runs are given by problem."""

from collections.abc import Iterable

import pandas as pd

from wflopt.benchmarks.report import cells
from wflopt.benchmarks.report.figures.subject import Cast, outside_claim, panel_titles
from wflopt.benchmarks.report.notes import variant_note
from wflopt.plots.labels import grids
from wflopt.plots.titles import method_titles

_MOST_LISTED = 8
"""A caption must leave room on its page for the figure."""
BROKEN = (
    "A line is broken between points whose instances also differ in family, size or setting, and "
    "so cannot be compared."
)


def caption(sentences: Iterable[str], cast: Cast, runs: dict[str, pd.DataFrame]) -> str:
    """These sentences, less empty ones, and then the notes that any figure may need."""
    notes = [*sentences, _unproved(runs), _troubles(cast, runs), *_thinned_grids(cast)]
    if outside_claim(runs):
        notes.append("An asterisk marks a method also run where the paper does not claim it.")
    notes.append(variant_note(pd.concat(runs.values())) if runs else "")
    return " ".join(filter(None, notes))


def in_panel(problem: str, problems: Iterable[str]) -> str:
    """Such as " in (b)", and nothing if there is one panel."""
    titles = panel_titles(problems)
    return f" in {titles[problem].split()[0]}" if len(titles) > 1 else ""


def listed(opening: str, parts: list[str]) -> str:
    if not parts:
        return ""
    if len(parts) > _MOST_LISTED:
        parts = [*parts[:_MOST_LISTED], f"and {len(parts) - _MOST_LISTED:,} more in the tables"]
    return f"{opening}: {'; '.join(parts)}."


def _unproved(runs: dict[str, pd.DataFrame]) -> str:
    parts = []
    for problem, own in runs.items():
        if unproved := own.loc[own["optimum"].isna(), "instance"].nunique():
            parts.append(f"{unproved:,} of {own['instance'].nunique():,}{in_panel(problem, runs)}")
    return listed("Instances without a proven optimum", parts)


def _troubles(cast: Cast, runs: dict[str, pd.DataFrame]) -> str:
    parts = [
        f"{cast.titles[curve]}{in_panel(problem, runs)}, {cells.tally(troubles)}"
        for problem, own in runs.items()
        for curve, troubles in own.groupby("curve", sort=False)["trouble"]
        if troubles.notna().any()
    ]
    return listed("Runs that did not finish", parts)


def _thinned_grids(cast: Cast) -> list[str]:
    by_name = grids(cast.titles)
    names = method_titles(by_name)
    return [
        f"Of the {len(labels):,} settings of {names[name]}, {drawn} are drawn; the tables have all."
        for name, labels in by_name.items()
        if (drawn := sum(label in cast.looks for label in labels)) < len(labels)
    ]
