"""Profiles: the share of each method's runs whose gap, or time, is at most x."""

from typing import Any

import numpy as np
import pandas as pd

from wflopt.benchmarks.report import statistics as stats
from wflopt.benchmarks.report.figures.captions import caption
from wflopt.benchmarks.report.figures.gap_panel import LEAST_DECADE, SHADE, linear_part
from wflopt.benchmarks.report.figures.subject import CLOCK_TICK, Captioned, Subject, legend_keys
from wflopt.core import Floats
from wflopt.plots import ticks
from wflopt.plots.looks import Look
from wflopt.plots.sheet import Sheet

MOST_STEPS = 200
"""A thinned profile is never above the true one, and at most about 1/200 below it."""
_MARKERS = 4
_SHARES = (0, 0.25, 0.5, 0.75, 1)


def time_profile(subject: Subject) -> Captioned:
    sheet = subject.sheet(subject.runs)
    for panel, (problem, drawn) in zip(sheet.panels, subject.runs.items(), strict=True):
        runs = subject.all_runs[problem]  # The quickest may be a method that is not drawn.
        answered_in_time = runs["trouble"].isna() | runs["stopped_with_answer"]
        seconds = runs["seconds"].where(stats.reached_optimum(runs) & answered_in_time)
        seconds = seconds.clip(lower=CLOCK_TICK)
        ratios = (seconds / seconds.groupby(runs["instance"]).transform("min"))[drawn.index]
        most = 2 * np.nanmax(ratios.to_numpy(float), initial=1)
        panel.set(xscale="log", xlim=(1, most))
        marks = ticks.logarithmic(1, most)
        sheet.x_ticks(panel, marks, ticks.numbers(marks))
        _draw(sheet, panel, ratios.groupby(drawn["method"], sort=False), subject.cast.looks)
    explanation = (
        "Performance profile: the share of all runs that reached a proven optimum within a factor "
        "of the time of the quickest method that did."
    )
    return _finished(subject, sheet, "Time to the optimum, over the quickest", explanation)


def gap_profile(subject: Subject) -> Captioned:
    sheet = subject.sheet(subject.runs)
    for panel, runs in zip(sheet.panels, subject.runs.values(), strict=True):
        ends = runs[["gap_to_best", "gap_at_most"]].mask(stats.reached_optimum(runs), 0, axis=0)
        ends = ends.clip(lower=0).replace(np.inf, np.nan)
        gaps = ends["gap_at_most"]
        most = 2 * np.nanmax(ends.to_numpy(float), initial=50 * LEAST_DECADE)
        room = 1.5 * linear_part(LEAST_DECADE, most)  # Labels are wider than they are high.
        panel.set_xscale("symlog", linthresh=LEAST_DECADE, linscale=room)
        panel.set_xlim(0, most)
        marks = [0, *ticks.logarithmic(LEAST_DECADE, most, most_ticks=4)]
        sheet.x_ticks(panel, marks, ticks.percents(marks))
        _draw(sheet, panel, gaps.groupby(runs["method"], sort=False), subject.cast.looks)
        if runs["optimum"].hasnans:
            _shade(panel, ends.groupby(runs["method"], sort=False), subject.cast.looks)
    explanation = (
        "The share of all runs that are proved to be within each gap of the optimum. The scale is "
        "linear below 0.01%."
    )
    if any(runs["optimum"].hasnans for runs in subject.runs.values()):
        explanation += (
            " Where no optimum is proved, a gap is a range: shading rises to the share that is so "
            "close to the best schedule."
        )
    return _finished(subject, sheet, "Gap at most", explanation)


def _finished(subject: Subject, sheet: Sheet, x_label: str, explanation: str) -> Captioned:
    keys = legend_keys(subject.cast, subject.runs).values()
    figure = sheet.finished(x_label, "Share of runs", keys)
    return caption([explanation], subject.cast, subject.runs), figure


def _draw(sheet: Sheet, panel: Any, by_method: Any, looks: dict[str, Look]) -> None:
    """Markers are evenly spaced, each method's at other places, so that equal profiles all show."""
    limits, scale = np.array(panel.get_xlim()), panel.xaxis.get_transform()
    start, end = scale.transform(limits)
    for number, (method, measure) in enumerate(by_method):
        along = (np.arange(_MARKERS) + (number + 0.5) / len(by_method)) / _MARKERS
        markers = scale.inverted().transform(start + along * (end - start))
        x, share = _steps(measure, np.append(limits, markers))
        settings = {"markevery": x.searchsorted(markers), "drawstyle": "steps-post"}
        sheet.plot(panel, x, share, looks[method], label=method, **settings)
    sheet.y_ticks(panel, _SHARES, ticks.percents(_SHARES))
    panel.set_ylim(-0.04, 1.04)


def _shade(panel: Any, by_method: Any, looks: dict[str, Look]) -> None:
    """From the runs that are proved to be within each gap, to those that may be."""
    for method, ends in by_method:
        steps = [_steps(ends[end], np.array(panel.get_xlim())) for end in ends]
        x = np.union1d(*(places for places, _ in steps))
        shares = (share[places.searchsorted(x, side="right") - 1] for places, share in steps)
        color = looks[method]["color"]
        panel.fill_between(x, *shares, step="post", color=color, alpha=SHADE, linewidth=0)


def _steps(measure: pd.Series, also_at: Floats) -> tuple[Floats, Floats]:
    """A run without a measure is a miss."""
    values = np.sort(measure.dropna().to_numpy(float))
    kept = np.linspace(0, len(values) - 1, min(len(values), MOST_STEPS)).round().astype(int)
    x = np.union1d(values[kept], also_at)
    return x, values.searchsorted(x, side="right") / len(measure)
