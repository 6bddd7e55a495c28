"""The mean gap along an axis, as both its figure and its table show it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.axis import Axis
from wflopt.benchmarks.report.measures.statistics import GAP_COLUMNS, MeanGap
from wflopt.plots.labels import Label, method_titles
from wflopt.plots.scales import Level

_NEEDED = ["instance", "method", "family", "size", "setting", *GAP_COLUMNS]
_NO_MEAN = MeanGap(*[np.nan] * 4)


@dataclass(frozen=True)
class GapCurves:
    levels: list[Level]
    runs: pd.DataFrame
    """Each with its `curve` and its `place` among the levels."""
    points: dict[str, pd.DataFrame]
    """By curve, a `MeanGap` for each place at which it has runs. A point that lacks a run's result
    has none, since the mean of the others would flatter the method."""
    level_lines: set[str]
    """The methods that lack the axis's parameter, and so are the same at every place."""
    breaks: list[int]

    @classmethod
    def of(cls, runs: pd.DataFrame, axis: Axis) -> "GapCurves":
        """From one problem's scored runs."""
        levels = axis.levels(runs)
        runs = axis.with_curves(runs[_NEEDED])
        runs = runs.assign(place=axis.places(runs, levels))
        points = {curve: _points(own) for curve, own in runs.groupby("curve", sort=False)}
        level_lines = {curve for curve, own in points.items() if -1 in own.index}
        for curve in level_lines:
            points[curve] = points[curve].loc[[-1] * len(levels)].reset_index(drop=True)
        return cls(levels, runs, points, level_lines, axis.breaks(runs, levels))


def _points(runs: pd.DataFrame) -> pd.DataFrame:
    means = {
        place: _NO_MEAN if own["gap_to_best"].hasnans else MeanGap.of(own)
        for place, own in runs.groupby("place")
    }
    return pd.DataFrame(means.values(), index=list(means))


def curve_titles(methods: list[str], axis: Axis) -> dict[str, str]:
    """By curve, its title, which leaves out the parameter along the axis."""
    names = {method: method for method in methods}
    for method in methods:
        if (curve := axis.curve_of(method)) != method:
            del names[method]
            name = str(Label.of(method).without(axis.name))
            names[curve] = curve if name in methods and name != method else name
    titles = method_titles(names.values())
    return {curve: titles[name] for curve, name in names.items()}
