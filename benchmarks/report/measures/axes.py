"""The things that a sweep varies, and the mean gap along each, as a figure and a table show it."""

import json
import math
from collections import Counter
from dataclasses import dataclass, field, replace
from numbers import Real

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.measures.statistics import GAP_COLUMNS, MeanGap
from wflopt.core.errors import InputError, unknown_name
from wflopt.plots.labels import Label, method_titles
from wflopt.plots.scales import Level
from wflopt.solvers.base.method import SOLVER

KIND = ("family", "size", "goal_setting", "variant")
"""The columns in which the instances of a problem differ, apart from their random numbers."""
_MOST_CHANGE_OF_MIX = 0.1
"""Two points are comparable if at most this share of their instances differ in kind. So a few
instances without a schedule do not break a curve."""
_OWNERS = ("method", "family")
_OTHER_TITLES = ("family", "setting", "variant", "number of devices")
"""A report has tables by these, and tells its tables apart by their titles."""
_STORED_AS_TEXT = {"Infinity": math.inf, "-Infinity": -math.inf}
_NO_MEAN = MeanGap(*[np.nan] * 4)


@dataclass(frozen=True)
class Axis:
    key: str
    """What `--x` calls it."""
    name: str
    """As a suite spells it."""
    column: str
    """The column that decides a run's value: size, goal_setting, variant, method or family."""
    values: dict[str | int, Level] = field(repr=False)
    """By what that column holds. A run that is not listed has no value."""

    @classmethod
    def of_size(cls, runs: pd.DataFrame) -> "Axis":
        return cls("size", "size", "size", {size: float(size) for size in runs["size"].unique()})

    @property
    def title(self) -> str:
        words = "number of devices" if self.column == "size" else self.name.replace("_", " ")
        is_taken = self.key != self.name or (self.column in _OWNERS and words in _OTHER_TITLES)
        return f"{words} of the {self.column}" if is_taken else words

    def levels(self, runs: pd.DataFrame) -> list[Level]:
        """The values in these runs: numbers in rising order, then texts as they come."""
        found = [self.values[cell] for cell in runs[self.column].unique() if cell in self.values]
        texts = dict.fromkeys(value for value in found if isinstance(value, str))
        return [*sorted({value for value in found if value not in texts}), *texts]

    def places(self, runs: pd.DataFrame) -> pd.Series:
        """For each run, the index of its value among their levels, or -1."""
        index = {level: place for place, level in enumerate(self.levels(runs))}
        by_cell = {cell: index[value] for cell, value in self.values.items() if value in index}
        return runs[self.column].map(by_cell).fillna(-1).astype(int)

    def curve_of(self, method: str) -> str:
        """A label that is the same for the methods that differ only along this axis."""
        if self.column == "method" and method in self.values:
            return str(Label.of(method).with_setting(self.name, "any"))
        return method

    def with_curves(self, runs: pd.DataFrame) -> pd.DataFrame:
        """The runs on instances that have a value, each with its `curve`."""
        # A model that names no solver has its tool's own, and is not the same on every other.
        if self.column != "method" or self.name == SOLVER:
            runs = runs[runs[self.column].isin(list(self.values))]
        curves = {method: self.curve_of(method) for method in runs["method"].unique()}
        return runs.assign(curve=runs["method"].map(curves))

    def curve_titles(self, runs: pd.DataFrame) -> dict[str, str]:
        """By curve, its title, which leaves out this axis's parameter."""
        methods = list(runs["method"].unique())
        names = {method: method for method in methods if self.curve_of(method) == method}
        for method in methods:
            if (curve := self.curve_of(method)) != method:
                name = str(Label.of(method).without(self.name))
                names[curve] = curve if name in methods and name != method else name
        titles = method_titles(names.values())
        return {curve: titles[name] for curve, name in names.items()}

    def breaks(self, runs: pd.DataFrame) -> list[int]:
        """The places whose instances are of other families, sizes or settings than those of the
        place before, so that a line between the two would show more than this axis."""
        if self.column == "method":  # All methods meet the same instances.
            return []
        instances = runs.drop_duplicates("instance")
        kind = [instances[column] for column in KIND if column != self.column]
        if self.column == "family":
            kind.append(instances["family"].map(lambda own: str(Label.of(own).without(self.name))))
        kinds = instances.groupby(kind).ngroup().groupby(self.places(instances))
        mixes = kinds.value_counts(normalize=True).unstack(fill_value=0).loc[0:]
        return list(mixes.index[mixes.diff().abs().sum(axis=1) / 2 > _MOST_CHANGE_OF_MIX])


def find_axes(runs: pd.DataFrame, key: str | None) -> list[Axis]:
    """The one with this key, or else the size; and then the others that vary in a problem."""
    fixed, parameters = [Axis.of_size(runs), *_goal_axes(runs)], _parameter_axes(runs)
    # A parameter's key is its bare name, unless another axis has that too.
    uses = Counter([*(axis.name for axis in fixed + parameters), *(one.key for one in parameters)])
    axes = fixed + [
        replace(one, key=one.name) if uses[one.name] == 1 else one for one in parameters
    ]
    first = _named("size" if key is None else key, axes)
    return [first, *(axis for axis in axes if axis is not first and _varies(axis, runs))]


def _named(key: str, axes: list[Axis]) -> Axis:
    for axis in axes:
        if key == axis.key or (axis.column in _OWNERS and key == f"{axis.column}.{axis.name}"):
            return axis
    if meant := [axis.key for axis in axes if axis.name == key]:
        raise InputError(f"the axis {key!r} could be {' or '.join(meant)}. Give one of those")
    raise unknown_name("axis", key, [axis.key for axis in axes])


def _goal_axes(runs: pd.DataFrame) -> list[Axis]:
    axes: dict[str, Axis] = {}
    goals = runs[["goal_setting", "goal_kind", "goal_value"]].dropna().drop_duplicates()
    for goal, kind, value in goals.itertuples(index=False):
        axes.setdefault(kind, Axis(kind, kind, "goal_setting", {})).values[goal] = float(value)
    return list(axes.values())


def _parameter_axes(runs: pd.DataFrame) -> list[Axis]:
    axes = []
    for column in runs.columns:
        owner, dot, name = column.partition(".")
        if dot and owner in _OWNERS:
            given = runs[[owner, column]].dropna().drop_duplicates(owner)
            if values := dict(zip(given[owner], map(_level, given[column]), strict=True)):
                axes.append(Axis(column, name, owner, values))
    return axes


def _level(value: object) -> Level:
    if isinstance(value, bool | np.bool_):
        return json.dumps(bool(value))
    return float(value) if isinstance(value, Real) else _STORED_AS_TEXT.get(str(value), str(value))


def _varies(axis: Axis, runs: pd.DataFrame) -> bool:
    distinct = runs[["problem", axis.column]].drop_duplicates()
    return any(len(axis.levels(own)) > 1 for _, own in distinct.groupby("problem"))


class GapCurves:
    """From one problem's scored runs."""

    def __init__(self, runs: pd.DataFrame, axis: Axis) -> None:
        runs = axis.with_curves(runs[["instance", "method", *KIND, *GAP_COLUMNS]])
        self.levels, self.breaks = axis.levels(runs), axis.breaks(runs)
        self.runs = runs.assign(place=axis.places(runs))
        self.points: dict[str, pd.DataFrame] = {}
        """By curve, a `MeanGap` for each place at which it has runs. A point that lacks a run's
        result has none, since the mean of the others would flatter the method."""
        self.level_lines: set[str] = set()
        """The methods that lack the axis's parameter, and so are the same at every place."""
        for curve, its_runs in self.runs.groupby("curve", sort=False):
            means = {
                place: _NO_MEAN if own["gap_to_best"].hasnans else MeanGap.of(own)
                for place, own in its_runs.groupby("place")
            }
            if -1 in means:
                self.level_lines.add(curve)
                means = dict.fromkeys(range(len(self.levels)), means[-1])
            self.points[curve] = pd.DataFrame(means.values(), list(means), MeanGap._fields)
