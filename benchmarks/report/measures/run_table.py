"""The rows of results.csv: one for each stored run, with its gaps."""

import json
import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wflopt.benchmarks.archive.store import Manifest, Record
from wflopt.benchmarks.report.measures import judging
from wflopt.core import InputError, Status
from wflopt.solvers.run.gaps import Reference
from wflopt.solvers.run.traces import Course, Trace

_MODEL_STATS = ("root_bound", "nodes", "variables", "binaries", "constraints", "cones", "tangents")
_COLUMNS = (
    *("instance", "method", "status", "objective", "gap", "controllable_gap", "seconds", "format"),
    *("problem", "family", "size", "setting", "seed", "repeat", "method_seed", "lower_bound"),
    *("controllable", "controllable_bound", "round_time", "selected", "build_seconds"),
    *("solve_seconds", "reason", "outside_claim", "version", "fleet_digest", "processor"),
    *("gap_to_best", "gap_to_bound", "optimum", "controllable_optimum", *_MODEL_STATS, "packages"),
    # The columns of format 1 end here, and keep their places.
    *("memory_limit", "contradiction", "variant", "instance_digest", "infeasible"),
    *("broken_constraint", "users_bound", "false_bound", "controllable_best", "anytime"),
    *("seconds_to_best", "late", "controllable_best_bound"),
    *("borrowed", "solver_found", "solver_bound", "model_help"),
)
_FLOATS = (
    *("objective", "controllable", "selected", "optimum", "controllable_optimum", "gap"),
    *("controllable_gap", "gap_to_best", "gap_to_bound", "controllable_bound", "controllable_best"),
    *("seconds_to_best", "controllable_best_bound", "solver_found", "solver_bound", *_MODEL_STATS),
    *("seconds", "build_seconds", "solve_seconds", "lower_bound", "round_time", "memory_limit"),
)
"""Even if all their cells are empty."""
_UNLISTED = ("trace", "bounds", "goal_setting", "goal_kind", "goal_value", "variant_parts", "drawn")
_PREFIXES = {"method_parameters": "method.", "family_parameters": "family.", "costs": "cost."}
"""Each key of these fields gets a column."""
_EMPTY: dict[str, Any] = {}
"""One for all runs, to save memory."""
INTEGRAL = "primal_dual_integral"
ROWS_AT_A_TIME = 5000
_LARGEST_EXACT = 2**53
"""Above this, a column of floats would change a whole number's last digits."""


class RunTable(NamedTuple):
    rows: pd.DataFrame
    unlisted: dict[str, pd.Series]
    """Further columns, which tables and figures need."""


class Bounds(NamedTuple):
    """A run's `Course`, which is worked out only where it is needed. A start counts in it, even if
    it is not the model's result. The bound of ours with which a model's run may end does not."""

    trace: Trace
    rises: Trace
    fixed_cost: float
    solver_bound: float | None

    @classmethod
    def of(cls, run: Record, is_false: bool, solver_bound: float | None) -> "Bounds | None":
        if run.bound_trace is None:
            return None
        pairs = (run.objective, run.controllable), (run.lower_bound, run.controllable_bound)
        fixed = (whole - part for whole, part in pairs if whole is not None and part is not None)
        return cls(run.trace, [] if is_false else run.bound_trace, next(fixed, 0.0), solver_bound)

    def course(self) -> Course:
        course = Course.of(self.trace, self.rises, self.fixed_cost)
        if self.solver_bound is None:
            return course
        return replace(course, bounds=course.bounds.clip(max=[math.inf, self.solver_bound]))

    def integral(self, time_limit: float) -> float:
        """Without a bound, the gap is 1 all along."""
        return self.course().integral(time_limit) if self.rises else time_limit


def run_table(
    manifest: Manifest, records: Iterable[Record], *, every_schedule: bool = False
) -> RunTable:
    """The records come instance by instance. One that contradicts the optimum becomes a failure.

    A schedule that is late or borrowed helps to know the optimum. But it is not its method's
    result, unless `every_schedule` is.
    """
    cells = _by_column(_cells_of_each(records, manifest, every_schedule))
    listed = {name: cells[name] for name in _COLUMNS}
    if cells["bounds"].count():  # Those of an older sweep were not recorded.
        integrals = [one and one.integral(manifest.time_limit) for one in cells["bounds"]]
        listed[INTEGRAL] = pd.Series(integrals, dtype=float).mask(cells["infeasible"])
    rows = pd.DataFrame(listed | _users_columns(cells), copy=False)
    return RunTable(rows, {name: cells[name] for name in _UNLISTED})


def _by_column(rows: Iterator[dict[str, Any]]) -> dict[str, pd.Series]:
    """A few rows at a time, since a row takes many times the memory of its cells in columns."""
    names = [*_COLUMNS, *_UNLISTED, *_PREFIXES, "stats"]
    parts = {name: [np.empty(0, float if name in _FLOATS else object)] for name in names}
    while some := list(map(itemgetter(*names), islice(rows, ROWS_AT_A_TIME))):
        for own, cells in zip(parts.values(), zip(*some, strict=True), strict=True):
            own.append(np.fromiter(cells, own[0].dtype))
    return {name: pd.Series(np.concatenate(parts.pop(name))).infer_objects() for name in names}


def _cells_of_each(
    records: Iterable[Record], manifest: Manifest, every_schedule: bool
) -> Iterator[dict[str, Any]]:
    place = {label: index for index, label in enumerate(manifest.methods)}
    for name, group in groupby(records, key=lambda run: run.instance):
        runs = sorted(group, key=lambda run: (place[run.method], run.repeat))
        if len({run.fleet_digest for run in runs}) > 1:
            raise InputError(
                f"the runs on {name} had different fleets. Run `wflopt bench` with a new --out"
            )
        yield from _judged(runs, manifest, every_schedule)


def _judged(
    runs: list[Record], manifest: Manifest, every_schedule: bool
) -> Iterator[dict[str, Any]]:
    """The cells of each run on one instance."""
    why = judging.contradictions(runs, manifest)
    runs = [judging.set_aside(run, why[run.key]) if run.key in why else run for run in runs]
    reference = Reference.of(runs)
    bounds = (run.controllable_bound for run in runs if not run.users_bound)
    of_the_instance = {
        "optimum": reference.objective if reference.proved else None,
        "controllable_optimum": reference.controllable if reference.proved else None,
        "controllable_best": reference.controllable,
        "controllable_best_bound": max((b for b in bounds if b is not None), default=None),
        "infeasible": any(run.infeasible for run in runs),
    }
    for run in runs:
        false_bound = judging.false_bound(run, reference)
        if false_bound and run.status == Status.OPTIMAL:  # It keeps its schedule, and so its gap.
            run = run.model_copy(update={"status": Status.FEASIBLE, "reason": false_bound})
        credit = judging.credit(run, manifest)
        credit["bounds"] = Bounds.of(run, bool(false_bound), credit["solver_bound"])
        if not every_schedule:
            run = judging.without_result(run) if credit["borrowed"] else run
            run = judging.within_limit(run, manifest)
        doubts = {"contradiction": why.get(run.key), "false_bound": false_bound}
        yield {
            **vars(run),
            **_own_cells(run, reference, manifest),
            **credit,
            **doubts,
            **of_the_instance,
        }


def _own_cells(run: Record, reference: Reference, manifest: Manifest) -> dict[str, object]:
    gaps = reference.gaps(run)
    to_best, to_bound = gaps.gap_range or (gaps.gap, gaps.gap)
    of_a_model = {name: value for name, value in run.stats.items() if _has_a_column(name, value)}
    has_others = run.is_of_a_whole_run or judging.is_users(run.method, manifest)
    others = run.stats.items() if has_others else ()
    return {
        "status": run.status.value,
        "seconds": run.build_seconds + run.solve_seconds,
        "gap": gaps.gap,
        "controllable_gap": gaps.controllable_gap,
        "gap_to_best": to_best,
        "gap_to_bound": to_bound,
        "seconds_to_best": run.trace[-1][0] if run.trace else None,
        "packages": sys.intern(", ".join(map(" ".join, run.packages.items()))),
        "stats": {name: value for name, value in others if name not in of_a_model} or _EMPTY,
        **{field: getattr(run, field) or _EMPTY for field in _PREFIXES},
        **dict.fromkeys(_MODEL_STATS),
        **of_a_model,
    }


def _has_a_column(statistic: str, value: object) -> bool:
    return statistic in _MODEL_STATS and _is_number_or_none(value)


def _is_number_or_none(value: object) -> bool:
    """A user's statistic may be anything that JSON holds."""
    return isinstance(value, float | None) or (type(value) is int and abs(value) <= _LARGEST_EXACT)


def _users_columns(cells: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """A statistic keeps its own name, or is `stats.NAME` where another column has that."""
    columns: dict[str, pd.Series] = {}
    for field, prefix in _PREFIXES.items():
        columns |= _columns(cells[field].tolist(), prefix)
    stats = _columns(cells["stats"].tolist())
    for name, values in stats.items():
        if not name.strip() or name in (*_COLUMNS, INTEGRAL, *columns):
            name = f"stats.{name}"
            while name in columns or name in stats:
                name = f"stats.{name}"
        columns[name] = values
    return columns


def _columns(rows: list[dict[str, Any]], prefix: str = "") -> dict[str, pd.Series]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {prefix + name: _column([row.get(name) for row in rows]) for name in names}


def _column(values: list[Any]) -> pd.Series:
    """Whole numbers stay whole beside an empty cell, and a list is written as JSON."""
    cells = [json.dumps(value) if isinstance(value, list | dict) else value for value in values]
    column = pd.Series(cells, dtype=object)
    return column.convert_dtypes() if all(map(_is_number_or_none, cells)) else column
