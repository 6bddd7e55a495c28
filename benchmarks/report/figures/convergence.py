"""The mean gap against time, for methods that improve their answer as they run."""

import math
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.figures.chart import CLOCK_TICK, Captioned, Chart
from wflopt.benchmarks.report.figures.gaps import BAND, RANGES, Curve, draw_gaps, height_label
from wflopt.benchmarks.report.measures.intervals import INTERVALS, mean_interval
from wflopt.core import Floats
from wflopt.plots.picture import Style
from wflopt.plots.scales import fit_axis

_MOMENTS = 40
_MOST_MARKERS = 4
_MARKERS_APART = 2
"""The least ratio of the times of two markers on a curve."""


def convergence(runs: pd.DataFrame, style: Style) -> Captioned | None:
    """With a panel for each problem on which some method has a trace. None if there is none."""
    chart = Chart(runs, style, has_panel=_has_trace)
    if not chart.runs:
        return None
    for panel, own in chart.panels():
        _draw(chart, panel, own)
    sentences = [
        "Mean gap to the optimum against time. A method's first marker is where all its runs "
        "have an answer, and a run that has ended keeps its last. For a method that answers once, "
        f"a thin line goes back to its median time. Thin bars are {INTERVALS}.",
        RANGES if chart.drawn["optimum"].hasnans else "",
        BAND if chart.drawn["gap_to_best"].hasnans else "",
    ]
    return chart.finished("Time (s)", height_label(chart), sentences)


def _has_trace(runs: pd.DataFrame) -> bool:
    """Any run records its one answer, so a trace is more than that, or an anytime method's."""
    longer = (isinstance(trace, list) and len(trace) > 1 for trace in runs["trace"])
    return bool(runs["anytime"].eq(True).any()) or any(longer)


def _draw(chart: Chart, panel: Any, runs: pd.DataFrame) -> None:
    by_method = runs.groupby("method", sort=False)
    end = max(runs["seconds"].max(), CLOCK_TICK)
    curves, times = [], [end]
    for number, (method, own) in enumerate(by_method):
        if own["gap_to_best"].hasnans:
            times.append(own["charged"].fillna(end).clip(lower=CLOCK_TICK).median())
            curves.append(Curve(method, np.empty(0), np.empty((0, 4)), [], missed=times[-1:]))
            continue
        first_answers, moments, held = _answers_in_hand(own)
        points = _mean_gaps(own, held)
        # It goes on to the panel's end, where the methods can be compared.
        x, points = np.append(moments, max(end, moments[-1])), np.vstack([points, points[-1]])
        curves.append(Curve(method, x, points, _marked(moments, number / len(by_method))))
        times += [x[0], x[-1]]
        if not _has_trace(own):  # Otherwise this gap is better than those at the median time.
            times.append(np.median(first_answers))
            thin = {"color": chart.looks[method]["color"], "linewidth": chart.style.line_width / 3}
            chart.plot(panel, [times[-1], x[0]], [points[0, 0]] * 2, thin)
    fit_axis(panel.xaxis, times, log=True)
    draw_gaps(chart, panel, curves, over_time=True)


def _answers_in_hand(runs: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
    """The time of each run's first answer; moments from the last of those to the last improvement;
    and the objectives then, with a row for each run and a column for each moment."""
    traces = [
        trace if isinstance(trace, list) and trace else [[seconds, objective]]
        for trace, seconds, objective in runs[["trace", "seconds", "objective"]].to_numpy()
    ]
    lengths = np.array([len(trace) for trace in traces])
    starts = lengths.cumsum() - lengths
    numbers = chain.from_iterable(chain.from_iterable(traces))
    times, objectives = np.fromiter(numbers, float, 2 * lengths.sum()).reshape(-1, 2).T
    times = times.clip(min=CLOCK_TICK)

    first, last = times[starts].max(), times.max()
    moments = np.unique(np.geomspace(first, last, _MOMENTS).clip(first, last))
    cells = np.repeat(np.arange(len(runs)), lengths) * len(moments) + moments.searchsorted(times)
    arrivals = np.bincount(cells, minlength=len(runs) * len(moments)).reshape(len(runs), -1)
    return times[starts], moments, objectives[starts[:, None] + arrivals.cumsum(axis=1) - 1]


def _mean_gaps(runs: pd.DataFrame, held: Floats) -> Floats:
    """The points of a curve, from the objectives in hand at each moment."""
    ends = runs[["objective", "gap_to_best", "gap_at_most", "best", "bound"]]
    final, least, most, best, bound = ends.to_numpy(float).T[:, :, None]
    # Counted back from the final gap, which has more digits than a difference of objectives.
    gaps = least + (held - final) / np.abs(best)
    at_most = np.where(np.isinf(most), np.inf, most + (held - final) / np.abs(bound))
    draws = pd.factorize(runs["draw"])[0]
    proven = np.where(runs[["optimum"]].isna(), np.nan, gaps)
    intervals = [mean_interval(then, draws, least=0) for then in proven.T]
    return np.column_stack([gaps.mean(axis=0), at_most.mean(axis=0), intervals])


def _marked(moments: Floats, phase: float) -> list[int]:
    """The first, and a few more that `phase` sets apart from those of other curves."""
    count = min(int(math.log(moments[-1] / moments[0], _MARKERS_APART)), _MOST_MARKERS)
    return [0, *(round((k + 1 - phase / 2) / count * (len(moments) - 1)) for k in range(count))]
