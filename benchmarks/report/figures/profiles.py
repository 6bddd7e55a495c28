"""Profiles: the share of each method's runs whose gap, or time, is at most x."""

from typing import Any

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.figures.chart import CLOCK_TICK, Captioned, Chart
from wflopt.benchmarks.report.figures.gaps import LEAST_DECADE, SHADE, linear_part
from wflopt.benchmarks.report.measures.statistics import reached_optimum
from wflopt.core import Floats
from wflopt.plots.picture import Style
from wflopt.plots.scales import percents, round_values, set_ticks

MOST_STEPS = 200
"""A thinned profile is never above the true one, and at most about 1/200 below it."""
_MARKERS = 4
_SHARES = (0, 0.25, 0.5, 0.75, 1)


def time_profile(runs: pd.DataFrame, style: Style) -> Captioned:
    answered_in_time = runs["trouble"].isna() | runs["stopped_with_answer"]
    seconds = runs["seconds"].where(reached_optimum(runs) & answered_in_time).clip(lower=CLOCK_TICK)
    # The quickest may be a method that is not drawn.
    ratios = seconds / seconds.groupby(runs["instance"]).transform("min")
    chart = Chart(runs.assign(ratio=ratios), style)
    for panel, own in chart.panels():
        most = 2 * np.nanmax(own["ratio"].to_numpy(float), initial=1)
        panel.set(xscale="log", xlim=(1, most))
        set_ticks(panel.xaxis, round_values(1, most, log=True))
        _draw(chart, panel, own["ratio"].groupby(own["method"], sort=False))
    explanation = (
        "Performance profile: the share of all runs that reached a proven optimum within a factor "
        "of the time of the quickest method that did."
    )
    return chart.finished("Time to the optimum, over the quickest", "Share of runs", [explanation])


def gap_profile(runs: pd.DataFrame, style: Style) -> Captioned:
    chart = Chart(runs, style)
    for panel, own in chart.panels():
        ends = own[["gap_to_best", "gap_at_most"]].mask(reached_optimum(own), 0, axis=0)
        ends = ends.clip(lower=0).replace(np.inf, np.nan)
        most = 2 * np.nanmax(ends.to_numpy(float), initial=50 * LEAST_DECADE)
        room = 1.5 * linear_part(LEAST_DECADE, most)  # Labels are wider than they are high.
        panel.set_xscale("symlog", linthresh=LEAST_DECADE, linscale=room)
        panel.set_xlim(0, most)
        marks = [0, *round_values(LEAST_DECADE, most, log=True, most=4)]
        set_ticks(panel.xaxis, marks, percents(marks))
        by_method = ends.groupby(own["method"], sort=False)
        _draw(chart, panel, by_method["gap_at_most"])
        if own["optimum"].hasnans:
            _shade(chart, panel, by_method)
    sentences = [
        "The share of all runs that are proved to be within each gap of the optimum. The scale is "
        "linear below 0.01%."
    ]
    if chart.drawn["optimum"].hasnans:
        sentences.append(
            "Where no optimum is proved, a gap is a range: shading rises to the share that is so "
            "close to the best schedule."
        )
    return chart.finished("Gap at most", "Share of runs", sentences)


def _draw(chart: Chart, panel: Any, by_method: Any) -> None:
    """Markers are evenly spaced, each method's at other places, so that equal profiles all show."""
    limits, scale = np.array(panel.get_xlim()), panel.xaxis.get_transform()
    start, end = scale.transform(limits)
    for number, (method, measure) in enumerate(by_method):
        along = (np.arange(_MARKERS) + (number + 0.5) / len(by_method)) / _MARKERS
        markers = scale.inverted().transform(start + along * (end - start))
        x, share = _steps(measure, np.append(limits, markers))
        settings = {"markevery": x.searchsorted(markers), "drawstyle": "steps-post"}
        chart.plot(panel, x, share, chart.looks[method], label=method, **settings)
    set_ticks(panel.yaxis, _SHARES, percents(_SHARES))
    panel.set_ylim(-0.04, 1.04)


def _shade(chart: Chart, panel: Any, by_method: Any) -> None:
    """From the runs that are proved to be within each gap, to those that may be."""
    for method, ends in by_method:
        steps = [_steps(ends[end], np.array(panel.get_xlim())) for end in ends]
        x = np.union1d(*(places for places, _ in steps))
        shares = (share[places.searchsorted(x, side="right") - 1] for places, share in steps)
        color = chart.looks[method]["color"]
        panel.fill_between(x, *shares, step="post", color=color, alpha=SHADE, linewidth=0)


def _steps(measure: pd.Series, also_at: Floats) -> tuple[Floats, Floats]:
    """A run without a measure is a miss."""
    values = np.sort(measure.dropna().to_numpy(float))
    kept = np.linspace(0, len(values) - 1, min(len(values), MOST_STEPS)).round().astype(int)
    x = np.union1d(values[kept], also_at)
    return x, values.searchsorted(x, side="right") / len(measure)
