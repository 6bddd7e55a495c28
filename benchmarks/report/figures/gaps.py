"""The mean gap along an axis, and any panel whose height is a mean gap."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.transforms import offset_copy

from wflopt.benchmarks.report.figures.chart import (
    BROKEN,
    Captioned,
    Chart,
    broken_at,
    marked_points,
)
from wflopt.benchmarks.report.measures.axes import Axis, GapCurves
from wflopt.benchmarks.report.measures.intervals import INTERVALS
from wflopt.core import Floats
from wflopt.plots.picture import Style
from wflopt.plots.scales import Levels, percents, round_values, set_ticks

LEAST_DECADE = 1e-4
"""Smaller gaps get no decade of their own on a log axis."""
SHADE = 0.2
"""The opacity of a range."""
BAND = "A marker in the grey band stands for a mean that lacks a run's result."
RANGES = (
    "Where no optimum is proved, a gap is a range: shading rises from the gap to the best schedule "
    "to the gap to the best bound, or to the top if there is no bound."
)
_WIDE = 30
"""On a linear axis, a gap that is this many times below the largest looks like none."""
_ROW, _MOST_BAND = 0.07, 0.45
"""The height of a method's row in the band, and of the whole band, as shares of the axis."""
_SHIFT, _MOST_SHIFT = 0.5, 3
"""How far one curve is moved sideways from the next, and the first from the last, in markers."""


@dataclass(frozen=True)
class Curve:
    label: str
    x: Floats
    points: Floats
    """A row for each x, with the four numbers of a `MeanGap`. NaN where nothing is drawn."""
    marked: list[int]
    """The points that get a marker and an interval."""
    missed: list[float] = field(default_factory=list)
    """The x at which a run has no result."""


def gaps_along(runs: pd.DataFrame, axis: Axis, style: Style) -> Captioned:
    chart = Chart(runs, style, axis, has_panel=axis.levels)
    broken = missed = level = barred = False
    for panel, own in chart.panels():
        found = GapCurves(own, axis)
        levels = Levels.of(found.levels)
        levels.set_on(panel)
        curves = [
            _curve(found, label, levels.places, number / len(found.points))
            for number, label in enumerate(found.points)
        ]
        draw_gaps(chart, panel, curves, over_time=False)
        missed |= any(curve.missed for curve in curves)
        barred |= any(points["low"].count() for points in found.points.values())
        level |= bool(found.level_lines)
        broken |= bool(found.breaks)

    along = f"parameter {axis.title}" if axis.column in ("method", "family") else axis.title
    sentences = [
        f"Mean gap to the optimum against the {along}.",
        "Only the families that have this parameter count." if axis.column == "family" else "",
        "Curves are set slightly apart sideways.",
        f"Thin bars are {INTERVALS}." if barred else "",
        RANGES if chart.drawn["optimum"].hasnans else "",
        "Methods without this parameter are level lines." if level else "",
        BAND if missed else "",
        BROKEN if broken else "",
    ]
    return chart.finished(_capitalised(axis.title), height_label(chart), sentences)


def height_label(chart: Chart) -> str:
    return "Range of the mean gap" if chart.drawn["optimum"].hasnans else "Mean gap"


def _capitalised(title: str) -> str:
    """A single letter is a symbol, and keeps its case."""
    return title[0].upper() + title[1:] if len(title.partition(" ")[0]) > 1 else title


def _curve(found: GapCurves, label: str, places: Floats, phase: float) -> Curve:
    x, points = places[found.points[label].index], found.points[label].to_numpy()
    missed = list(x[np.isnan(points[:, 0])])
    if label in found.level_lines:
        return Curve(label, x, points, [0, len(x) - 1], missed)
    x, points = broken_at(places[found.breaks], x, points)
    return Curve(label, x, points, marked_points(points[:, 0], phase), missed)


def draw_gaps(chart: Chart, panel: Any, curves: list[Curve], *, over_time: bool) -> None:
    """Over time a mean holds until the next moment: a slope would show gains before they were
    made. Elsewhere curves are moved a little sideways, so that equal gaps and their bars show."""
    rows_in_band = iter(_set_scale(panel, curves))
    size = chart.style.marker_size
    apart = 0 if over_time else size * min(_SHIFT, _MOST_SHIFT / len(curves))
    step, joined = ("post", "steps-post") if over_time else (None, "default")
    for number, curve in enumerate(curves):
        shift = apart * (number - (len(curves) - 1) / 2)
        moved = {"transform": offset_copy(panel.transData, chart.picture, shift, units="points")}
        look, x, marked = chart.looks[curve.label], curve.x, curve.marked
        mean, most, low, high = curve.points.T
        line = {"label": curve.label, "markevery": marked, "drawstyle": joined}
        chart.plot(panel, x, mean, look | moved | line)
        behind = moved | {"color": look["color"], "zorder": 1.8}
        if (most > mean).any():
            most = np.minimum(most, panel.get_ylim()[1])
            panel.fill_between(x, mean, most, step=step, alpha=SHADE / 2, linewidth=0, **behind)
            # A broad bar at each marker shows the range of a point that has no neighbour too.
            ends = mean[marked], most[marked]
            panel.vlines(x[marked], *ends, alpha=2 * SHADE, linewidth=size / 2, **behind)
        if wide := [k for k in marked if high[k] > low[k]]:
            bars = np.column_stack([low, high, np.full(len(x), np.nan)])[wide].ravel()
            thin = {"linewidth": 0.6 * chart.style.line_width, "markersize": 2.5, "marker": "_"}
            chart.plot(panel, x[wide].repeat(3), bars, behind | thin)
        if curve.missed:
            heights = [next(rows_in_band)] * len(curve.missed)
            chart.plot(panel, curve.missed, heights, look, linestyle="none")


def _set_scale(panel: Any, curves: list[Curve]) -> list[float]:
    """Returns the height in the band of each curve that misses a result."""
    means, mosts = np.concatenate([curve.points[:, :2] for curve in curves]).T
    highs = np.concatenate([means, mosts, *(curve.points[curve.marked, 3] for curve in curves)])
    top = highs[np.isfinite(highs)].max(initial=LEAST_DECADE)
    least = max(means[means > LEAST_DECADE / 100].min(initial=top), LEAST_DECADE)
    if top > _WIDE * least:
        first_decade = float(f"1e{math.floor(math.log10(least))}")
        top = float(f"1e{math.ceil(math.log10(top))}")
        panel.set_yscale("symlog", linthresh=first_decade, linscale=linear_part(first_decade, top))
        marks = [0, *round_values(first_decade, top, log=True)]
    else:
        marks = round_values(0, top, log=False)
    scale = panel.yaxis.get_transform()

    def at(share: float) -> float:
        """Margins and the band are measured along the axis as it is drawn."""
        return float(scale.inverted().transform(share * scale.transform([top]))[0])

    missing = sum(bool(curve.missed) for curve in curves)
    floor = ceiling = 1.05
    row = min(_ROW, _MOST_BAND / (missing + 1))
    set_ticks(panel.yaxis, marks, percents(marks))
    if missing:
        ceiling += row * (missing + 1)
        panel.axhspan(at(floor), at(ceiling), color="0.92", linewidth=0, zorder=0)
        set_ticks(panel.yaxis, [*marks, at((floor + ceiling) / 2)], [*percents(marks), "no result"])
        panel.yaxis.get_major_ticks()[-1].gridline.set_visible(False)
    panel.set_ylim(at(-0.05), at(ceiling))
    return [at(floor + row * (number + 1)) for number in range(missing)]


def linear_part(first_decade: float, top: float) -> float:
    """How many decades' room the part from 0 needs, for the label 0 to stand apart."""
    return max(0.7, math.log10(top / first_decade) / 7)
