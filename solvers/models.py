"""A formulation in a user's hands: build it, read it, edit it, solve it, export it."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo

from ..core import InputError, Instance, Result, TotalBatch
from ..core.checker import fixed_cost
from ..core.errors import unknown_name
from ..formulations import catalogue
from ..formulations.mathematics import Mathematics, mathematics
from ..formulations.pyomo_model import PyomoModel
from .batches import why_no_schedule
from .method import DEFAULT_TIME_LIMIT, Options, Outcome
from .proof import known_schedule, prove
from .pyomo_driver import PyomoDriver
from .solving import check_limits, run_checked
from .table import METHODS

_CONVEX = "cvxpy-convex"
_MODELS = [name for name in METHODS if name.startswith(("pyomo", "cvxpy")) and name != _CONVEX]
_COMMENT_MARKS = {".lp": "\\", ".mps": "*"}


def build_model(instance: Instance, method: str = "pyomo", *, dominance: bool = False) -> Any:
    """A PyomoModel or CvxpyModel, to add constraints to and pass to `solve_model`.

    `dominance` adds the rules and bounds that make the unedited model quick. They assume that a
    better device can always replace a worse one, so after an edit they may cut off the optimum.
    """
    if method not in _MODELS:
        raise unknown_name("formulation", method, _MODELS)
    _require_fit(instance, method)
    tool, _, variant = method.partition("-")
    known = known_schedule(instance, Options())
    return catalogue.build(instance, known, tool, variant or "best", dominance=dominance)


def solve_model(
    built: Any, *, time_limit: float = DEFAULT_TIME_LIMIT, solver: str | None = None
) -> Result:
    """Solve a model as it now stands. `optimal` means optimal under the added constraints.
    The checker tests the schedule against the instance; those constraints are the solver's."""
    check_limits(time_limit)
    driver: Any = PyomoDriver
    if not isinstance(built, PyomoModel):
        from .cvxpy_driver import CvxpyDriver as driver

    def run(instance: Instance, options: Options) -> Outcome:
        return prove(driver(built, options), options, edited=True)

    options = Options(time_limit, solver=solver)
    return run_checked(built.data.instance, "edited model", run, options)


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
    if (mark := _COMMENT_MARKS.get(path.suffix.lower())) is None:
        raise InputError(f"a model's file must end in .lp, .mps or .tex, but is {path}")
    if not method.startswith("pyomo"):
        raise InputError("LP and MPS files hold no cones, so only the pyomo models can be exported")
    check_limits(time_limit)
    built = build_model(instance, method, dominance=True)
    data, model = built.data, built.model

    def run(instance: Instance, options: Options) -> Outcome:
        return prove(PyomoDriver(built, options), options)

    result = run_checked(instance, method, run, Options(time_limit))
    model.del_component("excluded")  # Those rows cut off schedules that are feasible.
    model.cost.expr = data.cost_unit * model.cost.expr + fixed_cost(instance)
    model.write(
        str(path), format=path.suffix[1:].lower(), io_options={"symbolic_solver_labels": True}
    )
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
