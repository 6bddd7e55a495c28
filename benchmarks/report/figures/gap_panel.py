"""A panel whose height is a mean gap: its curves, their intervals, and the band of no result."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.transforms import ScaledTranslation

from wflopt.core import Floats
from wflopt.plots import ticks
from wflopt.plots.looks import Look
from wflopt.plots.sheet import POINTS_PER_INCH, Sheet

LEAST_DECADE = 1e-4
"""Smaller gaps get no decade of their own on a log axis."""
_WIDE = 30
"""On a linear axis, a gap that is this many times below the largest looks like none."""
_MOST_MARKERS = 12
_FEW_MARKERS = 5
_ROW, _MOST_BAND = 0.07, 0.45
"""The height of a method's row in the band, and of the whole band, as shares of the axis."""
_SHIFT, _MOST_SHIFT = 0.5, 3
"""How far one curve is moved sideways from the next, and the first from the last, in markers."""
BAND = "A marker in the grey band stands for a mean that lacks a run's result."
RANGES = (
    "Where no optimum is proved, a gap is a range: shading rises from the gap to the best schedule "
    "to the gap to the best bound, or to the top if there is no bound."
)
SHADE = 0.2
"""The opacity of a range."""


@dataclass(frozen=True)
class Curve:
    label: str
    look: Look
    x: Floats
    mean: Floats
    """NaN where nothing is drawn."""
    most: Floats
    """Above the mean where that is only the lower end of a range."""
    low: Floats
    high: Floats
    missed: Floats
    """The x at which a run has no result."""
    marked: list[int]
    """The points that get a marker and an interval."""


def draw_gaps(sheet: Sheet, panel: Any, curves: list[Curve], shifted: bool) -> None:
    """Shifted curves are moved a little sideways, so that equal gaps and their bars all show."""
    rows = iter(_set_scale(sheet, panel, curves))
    step = sheet.style.marker_size * min(_SHIFT, _MOST_SHIFT / max(len(curves), 1))
    for number, curve in enumerate(curves):
        shift = step * (number - (len(curves) - 1) / 2) / POINTS_PER_INCH if shifted else 0
        moved = panel.transData + ScaledTranslation(shift, 0, sheet.figure.dpi_scale_trans)
        settings = {"label": curve.label, "markevery": curve.marked, "transform": moved}
        sheet.plot(panel, curve.x, curve.mean, curve.look, **settings)
        if (curve.most > curve.mean).any():
            _shade(sheet, panel, curve, moved)
        if wide := [k for k in curve.marked if curve.high[k] > curve.low[k]]:
            ends = curve.low[wide], curve.high[wide]
            sheet.bars(panel, curve.x[wide], *ends, curve.look, transform=moved)
        if len(curve.missed):
            heights = np.full(len(curve.missed), next(rows))
            sheet.plot(panel, curve.missed, heights, curve.look, linestyle="none")


def _shade(sheet: Sheet, panel: Any, curve: Curve, moved: Any) -> None:
    """A broad bar at each marker shows the range of a point that has no neighbour too."""
    most, color = np.minimum(curve.most, panel.get_ylim()[1]), curve.look["color"]
    step = "post" if curve.look.get("drawstyle") == "steps-post" else None
    shade = {"color": color, "transform": moved, "zorder": 1.8}
    panel.fill_between(curve.x, curve.mean, most, step=step, alpha=SHADE / 2, linewidth=0, **shade)
    x, ends = curve.x[curve.marked], (curve.mean[curve.marked], most[curve.marked])
    panel.vlines(x, *ends, alpha=2 * SHADE, linewidth=sheet.style.marker_size / 2, **shade)


def marked_points(heights: Floats, phase: float) -> list[int]:
    """All of a few points. Of many, some, from a start that `phase` makes differ between curves,
    and any that no line would show."""
    drawn = np.isfinite(heights)
    points = np.flatnonzero(drawn)
    if len(points) <= _MOST_MARKERS:
        return [int(point) for point in points]
    step = math.ceil(len(points) / _FEW_MARKERS)
    alone = drawn & ~np.append(drawn[1:], False) & ~np.append(False, drawn[:-1])
    chosen = np.union1d(points[int(phase * step) :: step], np.flatnonzero(alone))
    return [int(point) for point in chosen]


def _set_scale(sheet: Sheet, panel: Any, curves: list[Curve]) -> list[float]:
    """Returns the height in the band of each curve that misses a result."""
    means = np.concatenate([[0], *(curve.mean for curve in curves)])
    highs = [curve.high[curve.marked] for curve in curves]
    highs += [curve.most[np.isfinite(curve.most)] for curve in curves]
    top = np.nanmax(np.concatenate([[LEAST_DECADE], means, *highs]))
    least = max(means[means > LEAST_DECADE / 100].min(initial=top), LEAST_DECADE)
    if top > _WIDE * least:
        first_decade = float(f"1e{math.floor(math.log10(least))}")
        top = float(f"1e{math.ceil(math.log10(top))}")
        panel.set_yscale("symlog", linthresh=first_decade, linscale=linear_part(first_decade, top))
        marks = [0, *ticks.logarithmic(first_decade, top)]
    else:
        marks = ticks.linear(0, top)
    labels = ticks.percents(marks)

    # Margins and the band are measured along the axis as it is drawn.
    scale = panel.yaxis.get_transform()
    length = scale.transform(np.array([top]))[0]

    def at(share: float) -> float:
        return float(scale.inverted().transform(np.array([share * length]))[0])

    missing = sum(len(curve.missed) > 0 for curve in curves)
    floor = ceiling = 1.05
    row = min(_ROW, _MOST_BAND / (missing + 1))
    if missing:
        ceiling += row * (missing + 1)
        panel.axhspan(at(floor), at(ceiling), color="0.92", linewidth=0, zorder=0)
        marks, labels = [*marks, at((floor + ceiling) / 2)], [*labels, "no result"]
    sheet.y_ticks(panel, marks, labels)
    panel.set_ylim(at(-0.05), at(ceiling))
    if missing:
        panel.yaxis.get_major_ticks()[-1].gridline.set_visible(False)
    return [at(floor + row * (number + 1)) for number in range(missing)]


def linear_part(first_decade: float, top: float) -> float:
    """How many decades' room the part from 0 needs, for the label 0 to stand apart."""
    return max(0.7, math.log10(top / first_decade) / 7)
