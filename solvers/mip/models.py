"""A formulation in a user's hands: build it, read it, edit it, solve it."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pyomo.environ as pyo

from wflopt.core import InputError, Instance, TotalBatch
from wflopt.core.errors import unknown_name
from wflopt.core.goals import require_positive
from wflopt.formulations import catalogue
from wflopt.formulations.mathematics import Mathematics, mathematics
from wflopt.formulations.pyomo.edits import PyomoEditor
from wflopt.solvers.batches import why_no_schedule
from wflopt.solvers.mip.outer_approximation import known_schedule
from wflopt.solvers.options import Options
from wflopt.solvers.registry import METHODS, MODEL, tagged

_CONVEX = "cvxpy-convex"
_MODELS = tagged(MODEL)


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
    from wflopt.formulations.cvxpy.edits import CvxpyEditor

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


def _require_fit(instance: Instance, method: str) -> None:
    if method not in (*_MODELS, _CONVEX):
        raise unknown_name("formulation", method, [*_MODELS, _CONVEX])
    if instance.integer:
        raise InputError("the models have fractional batches: leave out whole batches")
    if reason := METHODS[method].why_unfit(instance) or why_no_schedule(instance):
        raise InputError(f"{method} does not fit this instance: {reason}")
