"""The mean gap along an axis."""

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.axis import Axis
from wflopt.benchmarks.report.figures.captions import BROKEN, caption
from wflopt.benchmarks.report.figures.gap_panel import BAND, RANGES, Curve, draw_gaps, marked_points
from wflopt.benchmarks.report.figures.subject import (
    Captioned,
    Cast,
    Subject,
    legend_keys,
    only_drawn,
)
from wflopt.benchmarks.report.gap_curves import GapCurves, curve_titles, on_axis
from wflopt.benchmarks.report.intervals import INTERVALS
from wflopt.core import Floats
from wflopt.plots.looks import Look
from wflopt.plots.scales import Levels


def gaps_along(subject: Subject, axis: Axis) -> Captioned:
    cast = Cast.of(curve_titles(list(subject.cast.titles), axis))
    runs = _runs_to_draw(subject, axis, cast)
    sheet = subject.sheet(runs)
    broken = missed = level = ranges = barred = False
    for panel, own in zip(sheet.panels, runs.values(), strict=True):
        found = GapCurves.of(own, axis)
        levels = Levels.of(found.levels)
        levels.set_on(sheet, panel)
        curves = [
            _curve(found, label, cast.looks[label], levels.places, number / len(found.points))
            for number, label in enumerate(found.points)
        ]
        draw_gaps(sheet, panel, curves, shifted=True)
        missed |= any(len(curve.missed) for curve in curves)
        ranges |= own["optimum"].hasnans
        barred |= any(np.isfinite(curve.low).any() for curve in curves)
        level |= bool(found.level_lines)
        broken |= bool(found.breaks)

    along = f"parameter {axis.title}" if axis.column in ("method", "family") else axis.title
    sentences = [f"Mean gap to the optimum against the {along}."]
    if axis.column == "family":
        sentences.append("Only the families that have this parameter count.")
    sentences.append("Curves are set slightly apart sideways.")
    if barred:
        sentences.append(f"Thin bars are {INTERVALS}.")
    if ranges:
        sentences.append(RANGES)
    if level:
        sentences.append("Methods without this parameter are level lines.")
    if missed:
        sentences.append(BAND)
    if broken:
        sentences.append(BROKEN)
    height = "Range of the mean gap" if ranges else "Mean gap"
    figure = sheet.finished(_capitalised(axis.title), height, legend_keys(cast, runs).values())
    return caption(sentences, cast, runs), figure


def _runs_to_draw(subject: Subject, axis: Axis, cast: Cast) -> dict[str, pd.DataFrame]:
    """By problem. One without a value has no panel."""
    curves = {method: axis.curve_of(method) for method in subject.cast.titles}
    runs = {
        problem: only_drawn(on_axis(own.assign(curve=own["method"].map(curves)), axis), cast)
        for problem, own in subject.all_runs.items()
    }
    return {problem: own for problem, own in runs.items() if axis.levels(own)}


def _curve(found: GapCurves, label: str, look: Look, places: Floats, phase: float) -> Curve:
    points = found.points[label]
    x, heights = places[points.index], points.to_numpy()
    missed = x[np.isnan(heights[:, 0])]
    if label in found.level_lines:
        marked = [0, len(x) - 1]
    else:
        cuts = np.unique(points.index.searchsorted(found.breaks))
        x, heights = np.insert(x, cuts, np.nan), np.insert(heights, cuts, np.nan, axis=0)
        marked = marked_points(heights[:, 0], phase)
    mean, most, low, high = heights.T
    return Curve(label, look, x, mean, most, low, high, missed, marked)


def _capitalised(title: str) -> str:
    """A single letter is a symbol, and keeps its case."""
    return title[0].upper() + title[1:] if len(title.partition(" ")[0]) > 1 else title
