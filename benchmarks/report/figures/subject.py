"""What all figures of a report share: the runs, and each method's title and look."""

from collections.abc import Iterable
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.statistics import GAP_COLUMNS
from wflopt.core.display import starred
from wflopt.plots.labels import grids
from wflopt.plots.looks import Look, looks
from wflopt.plots.sheet import Sheet, Style
from wflopt.plots.style import Picture
from wflopt.plots.titles import PROBLEM_TITLES, method_titles

Captioned = tuple[str, Picture]
CLOCK_TICK = 1e-6
"""Seconds. A log axis has no place for a time of 0."""
_LARGEST_WHOLE_GRID, _POINTS_OF_A_LARGER = 12, 6
"""More curves of one hue could not be told apart."""
_NEEDED = [
    *("instance", "problem", "family", "size", "setting", "goal", "rules", "optimum"),
    *("method", *GAP_COLUMNS, "best", "bound", "controllable_gap", "outside_claim"),
    *("seconds", "charged", "stopped_with_answer", "anytime", "trace"),
]


@dataclass(frozen=True)
class Cast:
    """The curves of a figure, each by its label."""

    titles: dict[str, str]
    """Of all, drawn or not."""
    looks: dict[str, Look]
    """Of those that are drawn."""

    @classmethod
    def of(cls, titles: dict[str, str]) -> "Cast":
        drawn = [label for points in grids(titles).values() for label in _spread(points)]
        return cls(titles, looks(drawn))


def _spread(points: list[str]) -> list[str]:
    if len(points) <= _LARGEST_WHOLE_GRID:
        return points
    return [points[round(k)] for k in np.linspace(0, len(points) - 1, _POINTS_OF_A_LARGER)]


@dataclass(frozen=True)
class Subject:
    style: Style
    cast: Cast
    all_runs: dict[str, pd.DataFrame]
    """By problem."""
    runs: dict[str, pd.DataFrame]
    """By problem, those of the methods that are drawn, whose `curve` is the method."""

    @classmethod
    def of(cls, runs: pd.DataFrame, style: Style) -> "Subject":
        cast = Cast.of(method_titles(runs["method"].unique()))
        runs = runs[_NEEDED].assign(curve=runs["method"]).reset_index(drop=True)
        by_problem = dict(iter(runs.groupby("problem", sort=False)))
        drawn = dict(iter(only_drawn(runs, cast).groupby("problem", sort=False)))
        return cls(style, cast, by_problem, drawn)

    def sheet(self, problems: Iterable[str]) -> Sheet:
        return Sheet(self.style, list(panel_titles(problems).values()))


def only_drawn(runs: pd.DataFrame, cast: Cast) -> pd.DataFrame:
    return runs[runs["curve"].isin(list(cast.looks))]


def panel_titles(problems: Iterable[str]) -> dict[str, str]:
    titles = {problem: PROBLEM_TITLES[problem] for problem in problems}
    if len(titles) == 1:
        return titles
    lettered = zip(ascii_lowercase, titles.items(), strict=False)
    return {problem: f"({letter}) {title}" for letter, (problem, title) in lettered}


def legend_keys(cast: Cast, runs: dict[str, pd.DataFrame]) -> dict[str, tuple[str, Look]]:
    """By curve in these runs, its text and look. A star marks runs outside the paper's claim."""
    present = {label for own in runs.values() for label in own["curve"].unique()}
    outside = outside_claim(runs)
    return {
        label: (starred(cast.titles[label], outside.get(label)), look)
        for label, look in cast.looks.items()
        if label in present
    }


def outside_claim(runs: dict[str, pd.DataFrame]) -> dict[str, str]:
    """By curve, a reason why some run of it is outside the paper's claim."""
    reasons: dict[str, str] = {}
    for own in runs.values():
        reasons.update(own.groupby("curve")["outside_claim"].first().dropna().items())
    return reasons
