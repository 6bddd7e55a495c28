"""The median time against the number of devices."""

from typing import Any

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.figures.chart import (
    BROKEN,
    Captioned,
    Chart,
    broken_at,
    caption_list,
    marked_points,
)
from wflopt.benchmarks.report.measures.axes import Axis
from wflopt.benchmarks.report.measures.growth import Growth
from wflopt.benchmarks.report.measures.scoring import FAILED, TIMED_OUT
from wflopt.plots.looks import Look
from wflopt.plots.picture import Style
from wflopt.plots.scales import Levels, fit_axis

_MARKS = {TIMED_OUT: "x", FAILED: "+"}


def runtime(runs: pd.DataFrame, style: Style) -> Captioned:
    chart, axis = Chart(runs, style), Axis.of_size(runs)
    growths, broken = {}, False
    for problem, (panel, own) in zip(chart.runs, chart.panels(), strict=True):
        sizes, breaks = axis.levels(own), axis.breaks(own)
        broken |= bool(breaks)
        # A slope is an exponent only if both axes are log.
        levels = Levels(sizes, "log" if len(sizes) > 1 else "even")
        growths[problem] = _draw(chart, panel, own, levels, breaks)

    keys = [(text + _slopes(name, growths), look) for name, (text, look) in chart.keys().items()]
    troubles = set(chart.drawn["trouble"])
    keys += [(f"A run {what}", _mark(style, what)) for what in _MARKS if what in troubles]
    fits = [
        f"{chart.titles[method]}{chart.in_panel(problem)}, {growth.fit} {growth.words}"
        for problem, by_method in growths.items()
        for method, growth in by_method.items()
        if growth.exponent is not None
    ]
    by_panel = ", panel by panel" if len(growths) > 1 else ""
    sentences = [
        "Median time against the number of devices. A run that failed or timed out counts as at "
        "least the time limit.",
        caption_list(f"The legend rounds the slopes{by_panel}, where a power law fits", fits),
        BROKEN if broken else "",
    ]
    return chart.finished("Number of devices", "Median time (s)", sentences, keys)


def _draw(
    chart: Chart, panel: Any, runs: pd.DataFrame, levels: Levels, breaks: list[int]
) -> dict[str, Growth]:
    growths = {}
    place_of = pd.Series(levels.places, index=levels.values)
    for number, (method, own) in enumerate(runs.groupby("method", sort=False)):
        growths[method] = Growth.of(own)
        seconds = growths[method].seconds
        all_failed = (own["trouble"] == FAILED).groupby(own["size"]).all()
        heights = seconds.mask(all_failed[seconds.index]).to_numpy()
        x, y = broken_at(levels.places[breaks], place_of[seconds.index].to_numpy(), heights)
        marked = marked_points(y, number / len(chart.looks))
        chart.plot(panel, x, y, chart.looks[method], label=method, markevery=marked)
        for trouble in _MARKS:
            if len(sizes := own.loc[own["trouble"] == trouble, "size"].unique()):
                chart.plot(panel, place_of[sizes], seconds[sizes], _mark(chart.style, trouble))
    fit_axis(panel.yaxis, np.concatenate([one.seconds for one in growths.values()]), log=True)
    levels.set_on(panel)
    return growths


def _mark(style: Style, trouble: str) -> Look:
    size = 2 * style.marker_size
    return {"marker": _MARKS[trouble], "markersize": size, "color": "red", "linestyle": "none"}


def _slopes(method: str, growths: dict[str, dict[str, Growth]]) -> str:
    """What follows a title in the legend, with a place for each panel."""
    slopes = [own[method].rounded if method in own else None for own in growths.values()]
    if all(slope is None for slope in slopes):
        return ""
    texts = ["\N{EN DASH}" if one is None else f"\N{ALMOST EQUAL TO}{one:g}" for one in slopes]
    return f" ({'slope' if len(slopes) == 1 else 'slopes'} {', '.join(texts)})"
