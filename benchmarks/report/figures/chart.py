"""What all figures of a report share: a panel for each problem, a legend, and a caption."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.measures.axes import Axis
from wflopt.benchmarks.report.tables import cells
from wflopt.benchmarks.report.tables.notes import variant_note
from wflopt.core import Floats
from wflopt.core.display import starred
from wflopt.plots.labels import PROBLEM_TITLES, grids, method_titles
from wflopt.plots.looks import Look, looks
from wflopt.plots.picture import Picture, Style

Captioned = tuple[str, Picture]
CLOCK_TICK = 1e-6
"""Seconds. A log axis has no place for a time of 0."""
BROKEN = (
    "A line is broken between points whose instances also differ in family, size or setting, and "
    "so cannot be compared."
)
_LARGEST_WHOLE_GRID, _POINTS_OF_A_LARGER = 12, 6
"""More curves of one hue could not be told apart."""
_MOST_MARKERS, _FEW_MARKERS = 12, 5
_MOST_LISTED = 8
"""A caption must leave room on its page for the figure."""


class Chart:
    """A figure in the making. Draw on its `panels`, and call `finished`.

    It has a curve for each method, or for all those that differ only along `axis`, and a panel
    for each problem whose runs `has_panel` accepts.
    """

    def __init__(
        self,
        runs: pd.DataFrame,
        style: Style,
        axis: Axis | None = None,
        has_panel: Callable[[pd.DataFrame], object] = len,
    ) -> None:
        self.axis = axis = axis or Axis.of_size(runs)
        self.style, self.titles = style, axis.curve_titles(runs)
        self.looks = looks(label for own in grids(self.titles).values() for label in _spread(own))
        self.runs: dict[str, pd.DataFrame] = {}
        """By problem, those that are drawn."""
        for problem, own in runs.groupby("problem", sort=False):
            own = axis.with_curves(own)
            if has_panel(own := own[own["curve"].isin(list(self.looks))]):
                self.runs[problem] = own
        self._letters = dict(zip(self.runs, ascii_lowercase, strict=False))

    @cached_property
    def picture(self) -> Picture:
        count = len(self.runs)
        rows, columns = (count, 1) if self.style.stacked else (1, count)
        picture = Picture(rows, columns, style=self.style)
        for panel, (problem, letter) in zip(picture.axes, self._letters.items(), strict=True):
            title = f"({letter}) " * (count > 1) + PROBLEM_TITLES[problem]
            panel.set_title(title, font=self.style.font, pad=4, y=1)
        return picture

    def panels(self) -> Iterator[tuple[Any, pd.DataFrame]]:
        return zip(self.picture.axes, self.runs.values(), strict=True)

    def plot(self, panel: Any, x: Any, y: Any, look: Look, **settings: Any) -> None:
        panel.plot(x, y, **self.picture.sized(look | settings))

    def in_panel(self, problem: str) -> str:
        """Such as " in (b)", and nothing if there is one panel."""
        return f" in ({self._letters[problem]})" if len(self.runs) > 1 else ""

    @cached_property
    def drawn(self) -> pd.DataFrame:
        """The runs of all panels."""
        return pd.concat(self.runs.values())

    def keys(self) -> dict[str, tuple[str, Look]]:
        """By curve, its text and look. A star marks runs outside the paper's claim."""
        outside = self.drawn.groupby("curve")["outside_claim"].first().fillna("")
        return {
            curve: (starred(self.titles[curve], outside[curve]), look)
            for curve, look in self.looks.items()
            if curve in outside
        }

    def finished(
        self,
        x_label: str,
        y_label: str,
        sentences: Iterable[str],
        keys: Iterable[tuple[str, Look]] | None = None,
    ) -> Captioned:
        """The caption has these sentences, less empty ones, and then says what is left out."""
        self.picture.label_panels(x_label, y_label)
        self.picture.add_legend(keys or self.keys().values())
        return " ".join(filter(None, [*sentences, *self._notes()])), self.picture

    def _notes(self) -> Iterator[str]:
        unproved, troubles = [], []
        for problem, runs in self.runs.items():
            place = self.in_panel(problem)
            if count := runs.loc[runs["optimum"].isna(), "instance"].nunique():
                unproved.append(f"{count:,} of {runs['instance'].nunique():,}{place}")
            for curve, causes in runs.groupby("curve", sort=False)["trouble"]:
                if tally := cells.tally(causes):
                    troubles.append(f"{self.titles[curve]}{place}, {tally}")
        yield caption_list("Instances without a proven optimum", unproved)
        yield caption_list("Runs that did not finish", troubles)
        names = method_titles(by_name := grids(self.titles))
        for name, points in by_name.items():
            if len(points) > _LARGEST_WHOLE_GRID:
                yield (
                    f"Of the {len(points):,} settings of {names[name]}, {_POINTS_OF_A_LARGER} are "
                    "drawn; the tables have all."
                )
        if self.drawn["outside_claim"].notna().any():
            yield "An asterisk marks a method also run where the paper does not claim it."
        yield variant_note(self.drawn, pooled=self.axis.column != "variant")


def _spread(points: list[str]) -> list[str]:
    if len(points) <= _LARGEST_WHOLE_GRID:
        return points
    return [points[round(k)] for k in np.linspace(0, len(points) - 1, _POINTS_OF_A_LARGER)]


def caption_list(opening: str, parts: list[str]) -> str:
    """A sentence for a caption, or nothing if there are no parts."""
    if len(parts) > _MOST_LISTED:
        parts = [*parts[:_MOST_LISTED], f"and {len(parts) - _MOST_LISTED:,} more in the tables"]
    return f"{opening}: {'; '.join(parts)}." if parts else ""


def broken_at(breaks: Floats, x: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """With a NaN before each of these x, at which Matplotlib lifts its pen."""
    cuts = np.unique(x.searchsorted(breaks))
    return np.insert(x, cuts, np.nan), np.insert(heights, cuts, np.nan, axis=0)


def marked_points(heights: Floats, phase: float) -> list[int]:
    """All of a few points. Of many, some, from a start that `phase` makes differ between curves,
    and any that no line would show."""
    drawn = np.isfinite(heights)
    points = np.flatnonzero(drawn)
    if len(points) > _MOST_MARKERS:
        step = math.ceil(len(points) / _FEW_MARKERS)
        alone = drawn & ~np.append(drawn[1:], False) & ~np.append(False, drawn[:-1])
        points = np.union1d(points[int(phase * step) :: step], np.flatnonzero(alone))
    return [int(point) for point in points]
