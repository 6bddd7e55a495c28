"""The mean of both bounds against time, where a sweep races searches for a proof."""

import pandas as pd

from wflopt.benchmarks.report.figures.chart import Captioned, Chart
from wflopt.benchmarks.report.measures.run_table import Bounds
from wflopt.benchmarks.report.measures.scoring import TIMED_OUT
from wflopt.plots.bounds import HEIGHT_LABEL, draw_bounds
from wflopt.plots.picture import Style

_CAPTION = (
    "Both bounds against time, as mean gaps to the best schedule of any method, on the "
    "controllable part. Each method's best schedule so far is above 0, and its lower bound below. "
    "A run counts as 100% until it has one, and keeps its last when it has ended. A model's start "
    "counts as its schedule."
)


def bounds(runs: pd.DataFrame, style: Style) -> Captioned | None:
    """Of the methods that give bounds. None unless some problem has a race."""
    runs = runs[runs["bounds"].notna() & runs["controllable_best"].notna()]
    rises = runs["bounds"].map(lambda bounds: len(bounds.rises)).astype(int)
    runs = runs.assign(rises=rises)[rises.groupby(runs["method"]).transform("max") > 0]
    if runs.empty or not (chart := Chart(runs, style, has_panel=_has_a_race)).runs:
        return None
    for panel, own in chart.panels():
        own = own.assign(course=own["bounds"].map(Bounds.course))
        curves = [
            (chart.looks[method], list(zip(its["course"], its["controllable_best"], strict=True)))
            for method, its in own.groupby("method", sort=False)
        ]
        draw_bounds(panel, curves, own["seconds"].max())
    return chart.finished("Time (s)", HEIGHT_LABEL, [_CAPTION])


def _has_a_race(runs: pd.DataFrame) -> bool:
    """`exact` is in every sweep, so its own bound is of interest only if it falls short."""
    of_interest = (runs["method"] != "exact") | (runs["trouble"] == TIMED_OUT)
    return bool((of_interest & ((runs["rises"] > 1) | runs["model_help"].notna())).any())
