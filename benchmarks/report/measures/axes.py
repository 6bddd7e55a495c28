"""The axes along which a sweep can be studied, and the table of gaps along each."""

import json
import math
import re
from collections import Counter
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.axis import Axis
from wflopt.benchmarks.report.gap_curves import GapCurves, curve_titles
from wflopt.benchmarks.report.measures.intervals import INTERVALS
from wflopt.benchmarks.report.tables import cells
from wflopt.core import InputError
from wflopt.core.display import listed
from wflopt.core.errors import unknown_name
from wflopt.core.tables import Table
from wflopt.plots.scales import Level, level_texts

_GOAL = re.compile(r"(?P<name>load|loss_weight|deadline|total_batch)=(?P<value>[^,]+)")
_OWNERS = ("method", "family")
_STORED_AS_TEXT = {"Infinity": math.inf, "-Infinity": -math.inf}


def find_axes(runs: pd.DataFrame, key: str | None) -> list[Axis]:
    """The one with this key, or else the size; and then the others that vary in a problem.

    `runs` are scored, and have the columns `method.NAME` and `family.NAME`.
    """
    axes = _all_axes(runs)
    first = _named("size" if key is None else key, axes)
    return [first, *(axis for axis in axes if axis is not first and _varies(axis, runs))]


def _named(key: str, axes: list[Axis]) -> Axis:
    for axis in axes:
        if key == axis.key or (axis.column in _OWNERS and key == f"{axis.column}.{axis.name}"):
            return axis
    if meant := [axis.key for axis in axes if axis.name == key]:
        raise InputError(f"the axis {key!r} could be {' or '.join(meant)}. Give one of those")
    raise unknown_name("axis", key, [axis.key for axis in axes])


def _all_axes(runs: pd.DataFrame) -> list[Axis]:
    """A parameter's key is its bare name, unless another axis has that too."""
    fixed, parameters = [Axis.of_size(runs), *_goal_axes(runs)], _parameter_axes(runs)
    uses = Counter(axis.name for axis in fixed + parameters)
    uses.update(axis.key for axis in parameters)
    return fixed + [
        replace(axis, key=axis.name) if uses[axis.name] == 1 else axis for axis in parameters
    ]


def _goal_axes(runs: pd.DataFrame) -> list[Axis]:
    axes: dict[str, Axis] = {}
    for setting in runs["setting"].unique():
        if goal := _GOAL.match(setting):
            axis = axes.setdefault(goal["name"], Axis(goal["name"], goal["name"], "setting", {}))
            axis.values[setting] = float(goal["value"])
    return list(axes.values())


def _parameter_axes(runs: pd.DataFrame) -> list[Axis]:
    axes = []
    for column in runs.columns:
        owner, dot, name = column.partition(".")
        if dot and owner in _OWNERS:
            given = runs[[owner, column]].dropna().drop_duplicates(owner)
            values = dict(zip(given[owner], map(_level, given[column]), strict=True))
            if values:
                axes.append(Axis(column, name, owner, values))
    return axes


def _level(value: object) -> Level:
    if isinstance(value, bool | np.bool_):
        return json.dumps(bool(value))
    if isinstance(value, Real):
        return float(value)
    return _STORED_AS_TEXT.get(str(value), str(value))


def _varies(axis: Axis, runs: pd.DataFrame) -> bool:
    distinct = runs[["problem", axis.column]].drop_duplicates()
    return any(len(axis.levels(own)) > 1 for _, own in distinct.groupby("problem"))


def axis_table(problem: str, runs: pd.DataFrame, axis: Axis) -> Table | None:
    """From one problem's scored runs. None unless they have two values."""
    curves = GapCurves.of(runs, axis)
    if len(curves.levels) < 2 or not curves.points:
        return None
    titles = curve_titles(list(runs["method"].unique()), axis)
    names = [titles[curve] for curve in curves.points]
    values = [text.replace("\N{MINUS SIGN}", "-") for text in level_texts(curves.levels)]
    values = [text.replace("\N{INFINITY}", "inf") for text in values]
    body = _cells(curves)
    if len(values) <= len(names):
        header = ["method", *values]
        rows = [[name, *row] for name, row in zip(names, body, strict=True)]
    else:  # A page has more room for rows than for columns.
        header = [axis.title, *names]
        rows = [list(row) for row in zip(values, *body, strict=True)]

    notes = [f"In brackets are {INTERVALS}."]
    if curves.level_lines:
        notes.append(f"A method without the parameter {axis.name} has one mean, which is repeated.")
    if curves.breaks:
        steps = ", ".join(f"{values[place - 1]} to {values[place]}" for place in curves.breaks)
        notes.append(f"The families, sizes or settings also change from {steps}.")
    if len(starred := runs.loc[runs["outside_claim"].notna(), "method"].unique()):
        notes.append(f"Not all instances are within the paper's claim for {listed(list(starred))}.")
    return Table(f"{problem}: mean gap by {axis.title}", header, rows, notes)


def _cells(curves: GapCurves) -> list[list[str]]:
    """A row for each curve, and a cell for each level."""
    runs = curves.runs
    causes = runs["trouble"].where(runs["objective"].isna()).groupby([runs["curve"], runs["place"]])
    rows = []
    for curve, points in curves.points.items():
        row = ["-"] * len(curves.levels)
        for place, least, most, low, high in points.itertuples():
            if np.isnan(least):
                own = causes.get_group((curve, -1 if curve in curves.level_lines else place))
                row[place] = cells.with_tally(cells.NO_RESULT, own)
            else:
                row[place] = cells.with_interval(cells.span(least, most), low, high)
        rows.append(row)
    return rows
