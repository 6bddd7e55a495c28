"""The mean gap against time, for methods that improve their answer as they run."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.figures.captions import caption
from wflopt.benchmarks.report.figures.gap_panel import BAND, RANGES, Curve, draw_gaps
from wflopt.benchmarks.report.figures.subject import CLOCK_TICK, Captioned, Subject, legend_keys
from wflopt.benchmarks.report.intervals import INTERVALS, mean_interval
from wflopt.core import Floats
from wflopt.plots.looks import Look
from wflopt.plots.scales import fit_axis
from wflopt.plots.sheet import Sheet

_MOMENTS = 40
_MOST_MARKERS = 4
_MARKERS_APART = 2
"""The least ratio of the times of two markers on a curve."""
_EXPLANATION = (
    "Mean gap to the optimum against time. A method's first marker is where all its runs "
    "have an answer, and a run that has ended keeps its last. For a method that answers once, a "
    f"thin line goes back to its median time. Thin bars are {INTERVALS}."
)


def convergence(subject: Subject) -> Captioned | None:
    """With a panel for each problem on which some method has a trace. None if there is none."""
    runs = {problem: own for problem, own in subject.runs.items() if _has_trace(own)}
    if not runs:
        return None
    sheet = subject.sheet(runs)
    for panel, own in zip(sheet.panels, runs.values(), strict=True):
        _draw(sheet, panel, own, subject.cast.looks)
    missed = any(own["gap_to_best"].hasnans for own in runs.values())
    ranges = any(own["optimum"].hasnans for own in runs.values())
    height = "Range of the mean gap" if ranges else "Mean gap"
    figure = sheet.finished("Time (s)", height, legend_keys(subject.cast, runs).values())
    sentences = [_EXPLANATION, RANGES if ranges else "", BAND if missed else ""]
    return caption(sentences, subject.cast, runs), figure


def _has_trace(runs: pd.DataFrame) -> bool:
    """Any run records its one answer, so a trace is more than that, or an anytime method's."""
    longer = (isinstance(trace, list) and len(trace) > 1 for trace in runs["trace"])
    return bool(runs["anytime"].eq(True).any()) or any(longer)


@dataclass(frozen=True)
class _Progress:
    """Of one method, all of whose runs have an answer."""

    half_answered: float
    moments: Floats
    """From the last run's first answer to the last improvement."""
    gaps: Floats
    gaps_at_most: Floats
    """The two ends of each gap, with a row for each run and a column for each moment."""

    @classmethod
    def of(cls, runs: pd.DataFrame) -> "_Progress":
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
        cells = np.repeat(np.arange(len(runs)), lengths) * len(moments) + moments.searchsorted(
            times
        )
        arrivals = np.bincount(cells, minlength=len(runs) * len(moments)).reshape(len(runs), -1)
        held = objectives[starts[:, None] + arrivals.cumsum(axis=1) - 1]
        # Counted back from the final gap, which has more digits than a difference of objectives.
        ends = runs[["objective", "gap_to_best", "gap_at_most", "best", "bound"]]
        final, least, most, best, bound = ends.to_numpy(float).T[:, :, None]
        gaps = least + (held - final) / np.abs(best)
        at_most = np.where(np.isinf(most), np.inf, most + (held - final) / np.abs(bound))
        return cls(float(np.median(times[starts])), moments, gaps, at_most)


def _draw(sheet: Sheet, panel: Any, runs: pd.DataFrame, looks: dict[str, Look]) -> None:
    by_method = runs.groupby("method", sort=False)
    end = max(runs["seconds"].max(), CLOCK_TICK)
    curves, times = [], [end]
    for number, (method, own) in enumerate(by_method):
        look = looks[method]
        if own["gap_to_best"].hasnans:
            seconds = own["charged"].fillna(end).clip(lower=CLOCK_TICK).median()
            none = np.empty(0)
            curves.append(
                Curve(method, look, none, none, none, none, none, np.array([seconds]), [])
            )
            times.append(seconds)
            continue
        progress = _Progress.of(own)
        curve = _curve(method, look, progress, own, end, number / len(by_method))
        curves.append(curve)
        times += [curve.x[0], curve.x[-1]]
        if not _has_trace(own):  # Otherwise this gap is better than those at the median time.
            thin = {"color": look["color"], "linewidth": sheet.style.line_width / 3}
            sheet.plot(panel, [progress.half_answered, curve.x[0]], [curve.mean[0]] * 2, thin)
            times.append(progress.half_answered)
    fit_axis(sheet, panel, "x", times, log=True)
    draw_gaps(sheet, panel, curves, shifted=False)


def _curve(
    method: str, look: Look, progress: _Progress, runs: pd.DataFrame, end: float, phase: float
) -> Curve:
    """It goes on to the panel's end, where the methods can be compared."""
    draws = pd.factorize(runs["draw"])[0]
    proven = np.where(runs[["optimum"]].isna(), np.nan, progress.gaps)
    intervals = [mean_interval(gaps, draws, least=0) for gaps in proven.T]
    points = np.column_stack([progress.gaps.mean(0), progress.gaps_at_most.mean(0), intervals])
    mean, most, low, high = np.vstack([points, points[-1]]).T
    x = np.append(progress.moments, max(end, progress.moments[-1]))
    # A mean holds until the next moment: a slope would show gains before they were made.
    steps = look | {"drawstyle": "steps-post"}
    marked = _marked(progress.moments, phase)
    return Curve(method, steps, x, mean, most, low, high, np.empty(0), marked)


def _marked(moments: Floats, phase: float) -> list[int]:
    """The first, and a few more that `phase` sets apart from those of other curves."""
    count = min(int(math.log(moments[-1] / moments[0], _MARKERS_APART)), _MOST_MARKERS)
    return [0, *(round((k + 1 - phase / 2) / count * (len(moments) - 1)) for k in range(count))]
