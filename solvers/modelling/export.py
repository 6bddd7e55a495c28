"""Writing a Pyomo model as an LP or MPS file, for any solver of linear integer models."""

import math
import shutil
import tempfile
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyomo.environ as pyo

from wflopt.core import InputError, Instance, Result, Schedule, Status
from wflopt.files.new_files import replacing
from wflopt.formulations.catalogue import MODEL_METHODS, MOST_FOR_PAIRS, ModelMethod, Tool
from wflopt.formulations.data.scaling import REFERENCE_COST, ReferenceSchedule
from wflopt.formulations.pyomo.file_rows import (
    TIME_ROOM,
    bound_whole_batches,
    cover_cones,
    forbid_zero_batches,
)
from wflopt.formulations.pyomo.model import PyomoModel
from wflopt.solvers.base.answers import Outcome, none_exists
from wflopt.solvers.base.options import DEFAULT_TIME_LIMIT, OUT_OF_TIME, Options, check_limits
from wflopt.solvers.mip.long_rounds import none_within
from wflopt.solvers.mip.process import model_lock
from wflopt.solvers.mip.proof import needs_new_units, prove, reference_may_be_poor
from wflopt.solvers.mip.reference import find_reference, reference_of
from wflopt.solvers.mip.search import search
from wflopt.solvers.mip.solver import SOLVER_GAP
from wflopt.solvers.mip.tools import find_solver
from wflopt.solvers.modelling.models import CONVEX, fitting_method
from wflopt.solvers.run.solving import run_checked

_COMMENT_MARKS = {".lp": "\\", ".mps": "*"}
_SMALLEST_EXPORTED = 1e-3
"""HiGHS stops within 1e-6 of the optimum, which is more than 0.1% of any smaller objective."""
_COARSE_BELOW = 1e-2
"""Below this, that 1e-6 is also more than HiGHS's relative gap of 1e-4."""
_LARGEST_EXPORTED = 1e15
"""Solvers take costs not far above this for infinite."""
_SMALL_COST_UNIT = 1e-3
"""Below this, a solver's absolute gap is wider than the gap of a proof."""
_COMMENT_WIDTH = 90
"""Some readers refuse a long line."""


def export_model(
    instance: Instance,
    path: str | Path,
    method: str = "pyomo",
    *,
    time_limit: float = DEFAULT_TIME_LIMIT,
    dominance: bool = False,
) -> Result:
    """Solve a Pyomo model, and write it as LP or MPS with tangents in place of its cones.

    The file's optimum is at most 0.1% below the true one, also after an edit of who takes part or
    in what order. If the result is optimal, the unedited file's optimum is the instance's.

    Parameters
    ----------
    instance : Instance
        The round to model. With whole batches, the model has integer variables.
    path : str or Path
        It ends in `.lp` or `.mps`. A file that is there is replaced.
    method : str
        `pyomo`, `pyomo-textbook` or `pyomo-free-order`.
    time_limit : float
        Seconds for the solve.
    dominance : bool
        Write a quicker file that must not be edited, and whose optimum is only a lower bound
        unless the result is optimal.

    Returns
    -------
    Result
        Of the solve. The file's objective is the instance's times `stats["objective_scale"]`,
        which is 1 unless solvers would take it for 0.

    Raises
    ------
    InputError
        If the ending or the formulation is another, or the model does not fit the instance.

    Examples
    --------
    >>> import wflopt
    >>> print(wflopt.export_model(wflopt.generate(size=3), "round.lp").status)
    optimal
    """
    if not isinstance(instance, Instance):
        raise InputError(
            f"export_model takes an Instance, not a {type(instance).__name__}. To export rows of "
            "your own, give them to the instance as constraints, or add them to the file"
        )
    path = Path(path)
    if path.suffix.lower() not in _COMMENT_MARKS:
        raise InputError(
            f"an exported model's file must end in .lp or .mps, but is {path}. For LaTeX, use "
            "`wflopt model --out FILE.tex` or `describe_model(instance).latex()`"
        )
    if method == CONVEX or (method in MODEL_METHODS and MODEL_METHODS[method].tool is Tool.CVXPY):
        raise InputError("LP and MPS files hold no cones, so only the pyomo models can be exported")
    check_limits(time_limit)
    if not dominance:
        _require_small_enough(instance)
    with replacing(path) as draft, model_lock():
        chosen, options = fitting_method(instance, method), Options(time_limit)
        reference = _best_reference(instance, chosen, options)
        with options.clock.paused():
            built = chosen.build(chosen.scaled(instance, reference, editable=not dominance))
        scale = _objective_scale(built, dominance)
        result = run_checked(instance, method, lambda _, options: _prove(built, options), options)
        model = built.model
        model.del_component("excluded")  # Those rows cut off schedules that are feasible.
        bound_whole_batches(built)
        if dominance:
            _cap_cost(built, result)
        else:
            cover_cones(built)
        if reference.none_exists:
            forbid_zero_batches(built)
        model.cost.expr = scale * (built.data.cost_unit * model.cost.expr + instance.fixed_cost)
        _write(model, draft, _first_lines(built, result, scale, dominance))
    return replace(result, stats=result.stats | {"objective_scale": scale})


def _prove(built: PyomoModel, options: Options) -> Outcome:
    """The file is to keep the tangents of this proof, so the model cannot be built again."""
    data = built.data
    if data.reference.none_exists:
        return none_exists()
    outcome = prove(built, find_solver(Tool.PYOMO, options))
    if not isinstance(outcome.answer, Schedule):
        return outcome if data.horizon_is_safe else none_within(outcome, data.horizon_in_seconds)
    if needs_new_units(data, reference_of(data.instance, outcome.answer)):
        return replace(outcome, stopped=OUT_OF_TIME)  # The first solve left poor units.
    return outcome


def _best_reference(instance: Instance, method: ModelMethod, options: Options) -> ReferenceSchedule:
    """Where the heuristic may give poor units or none, a first solve gives them."""
    if reference_may_be_poor(instance):
        outcome = search(instance, options.for_another_instance(options.time_limit / 2), method)
        if isinstance(outcome.answer, Schedule):
            return reference_of(instance, outcome.answer)
        if outcome.infeasible and instance.constraints:
            stand_in = find_reference(instance.without_constraints(), options)
            return replace(stand_in, feasible=False, none_exists=True)
    with options.clock.paused():  # A file's units must not depend on the time limit.
        return find_reference(instance, Options())


def _require_small_enough(instance: Instance) -> None:
    if not instance.selects and len(instance.fleet) > MOST_FOR_PAIRS:
        raise InputError(
            f"a file that may be edited has a row for every three devices, so it takes at most "
            f"{MOST_FOR_PAIRS}, not {len(instance.fleet):,}. With --dominance (in Python, "
            "dominance=True), the file is smaller but must not be edited"
        )


def _objective_size(built: PyomoModel) -> float:
    return REFERENCE_COST * built.data.cost_unit + abs(built.data.instance.fixed_cost)


def _objective_scale(built: PyomoModel, dominance: bool) -> float:
    """1, or the power of ten that brings too small an objective to between 1 and 10."""
    size = _objective_size(built)
    if size > _LARGEST_EXPORTED:
        raise InputError(
            "the objective is above 1e15, which solvers cannot take. Scale the weights"
        )
    if dominance or size >= _SMALLEST_EXPORTED:  # With dominance, the cap on the cost serves.
        return 1.0
    return float(f"1e{-math.floor(math.log10(size))}")


def _cap_cost(built: PyomoModel, result: Result) -> None:
    """With a small objective, absolute tolerances would let dearer schedules pass as optimal."""
    cost_unit, model = built.data.cost_unit, built.model
    if cost_unit < _SMALL_COST_UNIT and result.controllable is not None:
        attained = result.controllable / cost_unit + SOLVER_GAP * REFERENCE_COST
        model.no_worse_than_found = pyo.Constraint(expr=model.cost.expr <= attained)


def _first_lines(built: PyomoModel, result: Result, scale: float, dominance: bool) -> list[str]:
    data = built.data
    lines = [f"wflopt {result.method}: {data.instance.describe()}"]
    if scale == 1:
        lines.append("The objective is in the instance's own units.")
    else:
        lines.append(f"The objective is the instance's times {scale:.0e}: divide it by that.")
    if dominance:
        lines.append("Do not edit: dominance rules and bounds here hold only for this very model.")
    else:
        lines += [
            "Tangents stand in for the cones. The optimum is at most 0.1% below the true one,",
            "also after an edit of who takes part or in what order, or one that makes",
            f"computing times up to {TIME_ROOM:g} times shorter.",
        ]
        if scale * _objective_size(built) < _COARSE_BELOW:
            lines.append("A solver's absolute gap, often 1e-6, can add up to 0.1% to that optimum.")
    if result.status == Status.OPTIMAL:
        lines.append("Unedited, the optimal value is exact, but the times are only rough.")
    elif result.status == Status.NO_SCHEDULE:
        lines.append(f"No schedule: {result.reason}.")
    elif dominance:
        lines.append("The solve did not finish, so the optimal value is only a lower bound.")
    return [
        *lines,
        "Indices are zero-based rows of the fleet.",
        f"scaled_round_time is in units of {data.time_unit!r} s.",
        *_lines_on_batches(built),
        *_lines_on_constraints(built),
    ]


def _lines_on_batches(built: PyomoModel) -> list[str]:
    data = built.data
    if built.model.component("scaled_batch") is None:
        return []
    lines = ["whole_batch is in samples."] if len(data.counted) else []
    if data.instance.pooled:
        return [*lines, f"scaled_batch is in units of {data.sample_unit!r} samples."]
    units = enumerate(data.batch_unit.tolist())
    return lines + [f"scaled_batch({i}) is in units of {unit!r} samples." for i, unit in units]


def _lines_on_constraints(built: PyomoModel) -> list[str]:
    """A name is quoted in ASCII, and only in a comment, so that no reader can take it for a row."""
    data = built.data
    if not data.instance.constraints:
        return []
    lines = ["The constraints are rescaled, and bounds follow from them: do not loosen one here."]
    if not data.horizon_is_safe:
        lines.append("After an edit they may need a longer round than scaled_round_time allows.")
    for number, name in enumerate(data.instance.constraint_rows.names):
        lines += textwrap.wrap(f"constraint({number}) is {name!a}", _COMMENT_WIDTH)
    return lines


def _write(model: Any, path: Path, comments: list[str]) -> None:
    ending, options = path.suffix.lower(), {"symbolic_solver_labels": True}
    if ending == ".mps":  # GLPK refuses the section OBJSENSE. Without it, every solver minimises.
        options["skip_objective_sense"] = True
    with tempfile.TemporaryDirectory() as folder:
        body = Path(folder) / "body"
        model.write(str(body), format=ending[1:], io_options=options)
        with path.open("w", encoding="utf-8") as file, body.open(encoding="utf-8") as rows:
            file.writelines(f"{_COMMENT_MARKS[ending]} {line}\n" for line in comments)
            shutil.copyfileobj(rows, file)
