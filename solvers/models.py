"""A formulation in a user's hands: build it, read it, edit it, solve it, export it."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.opt import ProblemFormat

from ..core import InputError, Instance, Result, TotalBatch
from ..core.checker import fixed_cost
from ..core.errors import unknown_name
from ..core.goals import require_positive
from ..formulations import catalogue
from ..formulations.mathematics import Mathematics, mathematics
from ..formulations.pyomo_edits import PyomoEditor
from ..formulations.scaling import KNOWN_COST
from .batches import why_no_schedule
from .method import DEFAULT_TIME_LIMIT, Options, Outcome
from .proof import SOLVER_GAP, known_schedule, prove
from .pyomo_driver import PyomoDriver
from .solving import check_limits, run_checked
from .table import METHODS

_CONVEX = "cvxpy-convex"
_MODELS = [name for name in METHODS if name.startswith(("pyomo", "cvxpy")) and name != _CONVEX]
_FORMATS = {".lp": (ProblemFormat.cpxlp, "\\"), ".mps": (ProblemFormat.mps, "*")}
_SMALL_COST_UNIT = 1e-3
_LARGEST_EXPORTED = 1e15
"""Solvers take costs not far above this for infinite."""


def build_model(
    instance: Instance,
    method: str = "pyomo",
    *,
    dominance: bool = False,
    longest_round: float | None = None,
) -> Any:
    """A PyomoModel or CvxpyModel, to add constraints to and pass to `solve_model`.

    `dominance` adds the rules and bounds that make the unedited model quick. They assume that a
    better device can always replace a worse one, so after an edit they may cut off the optimum.
    `longest_round` replaces the big-M on the round time, for an edit that forces a long round.
    """
    if method not in _MODELS:
        raise unknown_name("formulation", method, _MODELS)
    _require_fit(instance, method)
    if longest_round is not None:
        require_positive("longest_round", longest_round)
    tool, _, variant = method.partition("-")
    known = known_schedule(instance, Options())
    built = catalogue.build(
        instance, known, tool, variant or "best", dominance=dominance, longest_round=longest_round
    )
    built.variant = variant or "best"
    built.editor = PyomoEditor(built) if tool == "pyomo" else _cvxpy_editor(built)
    return built


def _cvxpy_editor(built: Any) -> Any:
    from ..formulations.cvxpy_edits import CvxpyEditor

    return CvxpyEditor(built)


def describe_model(instance: Instance, method: str = "pyomo") -> Mathematics:
    """The mathematics of a formulation, with its size on this instance."""
    _require_fit(instance, method)
    if method == _CONVEX:
        sizes = Counter(compute_first=len(instance.fleet), one_at_a_time=len(instance.fleet))
        sizes["cap"] = int(np.isfinite(instance.fleet.max_batch).sum())
        sizes["enough_samples"] = isinstance(instance.goal, TotalBatch)
        return mathematics("convex", +sizes, instance.goal, instance.describe())
    twin = build_model(instance, method.replace("cvxpy", "pyomo"), dominance=True)
    sizes = Counter({rows.name: len(rows) for rows in twin.model.component_objects(pyo.Constraint)})
    sizes.update(re.sub(r"_\d+$", "", cone.name) for cone in twin.cones)
    variables = list(twin.model.component_data_objects(pyo.Var))
    size = (
        f"For {instance.describe()}: {len(variables)} variables "
        f"({sum(x.is_binary() for x in variables)} binary), "
        f"{twin.model.nconstraints()} linear rows and {len(twin.cones)} cones."
    )
    kind = catalogue.model_kind(instance, method.partition("-")[2] or "best")
    return mathematics(kind, sizes, instance.goal, size)


def export_model(
    instance: Instance,
    path: str | Path,
    method: str = "pyomo",
    *,
    time_limit: float = DEFAULT_TIME_LIMIT,
) -> Result:
    """Solve a Pyomo model, and write it with its tangents as LP or MPS. If the result is optimal,
    the file's optimum is the instance's; otherwise it is a lower bound on it."""
    path = Path(path)
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"a model's file must end in .lp, .mps or .tex, but is {path}")
    if not method.startswith("pyomo"):
        raise InputError("LP and MPS files hold no cones, so only the pyomo models can be exported")
    check_limits(time_limit)
    built = build_model(instance, method, dominance=True)
    data, model = built.data, built.model

    def run(instance: Instance, options: Options) -> Outcome:
        return prove(PyomoDriver(built, options), options)

    result = run_checked(instance, method, run, Options(time_limit))
    if abs(result.objective or 0) > _LARGEST_EXPORTED:
        raise InputError(
            "the objective is above 1e15, which solvers cannot take. Scale the weights"
        )
    model.del_component("excluded")  # Those rows cut off schedules that are feasible.
    if data.cost_unit < _SMALL_COST_UNIT and result.controllable is not None:
        # In such units, a solver's absolute tolerances would let any schedule pass as optimal.
        attained = result.controllable / data.cost_unit + SOLVER_GAP * KNOWN_COST
        model.no_worse_than_found = pyo.Constraint(expr=model.cost.expr <= attained)
    model.cost.expr = data.cost_unit * model.cost.expr + fixed_cost(instance)
    file_format, mark = _FORMATS[path.suffix.lower()]
    model.write(str(path), format=file_format, io_options={"symbolic_solver_labels": True})
    comments = [
        f"wflopt {method}: {instance.describe()}",
        "The objective is in the instance's own units. Indices are zero-based rows of the fleet.",
        f"makespan is in units of {data.time_unit!r} s, and work of {data.sample_unit!r} samples.",
        "Tangents stand in for the cones: they fix the optimal value, but the times only roughly.",
    ]
    text = "".join(f"{mark} {line}\n" for line in comments) + path.read_text(encoding="utf-8")
    path.write_text(text, encoding="utf-8")
    return result


def _require_fit(instance: Instance, method: str) -> None:
    if method not in (*_MODELS, _CONVEX):
        raise unknown_name("formulation", method, [*_MODELS, _CONVEX])
    if instance.integer:
        raise InputError("the models have fractional batches: leave out whole batches")
    if reason := METHODS[method].why_unfit(instance) or why_no_schedule(instance):
        raise InputError(f"{method} does not fit this instance: {reason}")
