"""Exporting a Pyomo model for any solver: with its cones, or with tangents in their place."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import pyomo.environ as pyo

from wflopt.core import InputError, Instance, Result, Schedule, Status
from wflopt.core.errors import unknown_name
from wflopt.formulations.catalogue import MODEL_METHODS, MOST_FOR_PAIRS, Tool
from wflopt.formulations.data.scaling import REFERENCE_COST, ReferenceSchedule
from wflopt.formulations.pyomo.file_cones import state_cones
from wflopt.formulations.pyomo.file_rows import (
    bound_whole_batches,
    cover_cones,
    forbid_zero_batches,
    objective_size,
)
from wflopt.formulations.pyomo.model import PyomoModel
from wflopt.solvers.base.answers import Outcome, none_exists
from wflopt.solvers.base.options import DEFAULT_TIME_LIMIT, OUT_OF_TIME, Options, check_limits
from wflopt.solvers.mip.long_rounds import none_within
from wflopt.solvers.mip.process import model_lock
from wflopt.solvers.mip.proof import needs_new_units, prove
from wflopt.solvers.mip.reference import find_reference, reference_of
from wflopt.solvers.mip.solver import SOLVER_GAP
from wflopt.solvers.mip.tangents import Tangents
from wflopt.solvers.mip.tools import find_solver
from wflopt.solvers.modelling.file_comments import first_lines
from wflopt.solvers.modelling.model_files import FORMATS, drafts_of, format_of, write_model
from wflopt.solvers.modelling.models import CONVEX, fitting_method
from wflopt.solvers.run.solving import run_checked, solve

_BRIEF = 2.0
"""Seconds. That is enough for a schedule that gives good units, and mostly for a proof."""
_SMALLEST_EXPORTED = 1e-3
"""HiGHS stops within 1e-6 of the optimum, which is more than 0.1% of any smaller objective."""
_LARGEST_EXPORTED = 1e15
"""Solvers take costs not far above this for infinite."""
_USUAL_WITH_CONES = (1e-1, 1e6)
"""The objectives that suit the absolute tolerances to which SCIP closes a cone."""
_SMALL_COST_UNIT = 1e-3
"""Below this, a solver's absolute gap is wider than the gap of a proof."""


def export_model(
    instance: Instance,
    path: str | Path,
    method: str = "pyomo",
    *,
    time_limit: float | None = None,
    dominance: bool = False,
    cones: bool = False,
) -> Result:
    """Write a Pyomo model as an LP, MPS or NL file.

    A file with the cones is exact. With tangents in their place, its optimum is at most 0.1% below
    the true one, also after an edit of who takes part or in what order; and if the result is
    optimal, the unedited file's optimum is the instance's.

    Parameters
    ----------
    instance : Instance
        The round to model. With whole batches, the model has integer variables.
    path : str or Path
        It ends in `.lp`, `.mps` or `.nl`. A file that is there is replaced. An NL file has its
        names beside it, in `.col` and `.row`.
    method : str
        `pyomo`, or one of its variants, such as `pyomo-textbook`.
    time_limit : float, optional
        Seconds for the result: by default 2, or 60 if the model is solved.
    dominance : bool
        Write a quicker file that must not be edited. Without `cones`, the model is solved for its
        tangents, and the file's optimum is only a lower bound unless the result is optimal.
    cones : bool
        Write the cones as quadratic rows, and no tangents. An NL file always has them.

    Returns
    -------
    Result
        Of `exact`, whose schedule gives the file its units, or of the model if that is solved. The
        file's objective is the instance's times `stats["objective_scale"]`, which is 1 unless
        solvers need another size.

    Raises
    ------
    InputError
        If the ending or the formulation is another, or the model does not fit the instance.

    Examples
    --------
    >>> import wflopt
    >>> print(wflopt.export_model(wflopt.generate(size=3), "round.lp", cones=True).status)
    optimal
    """
    if not isinstance(instance, Instance):
        raise InputError(
            f"export_model takes an Instance, not a {type(instance).__name__}. To export rows of "
            "your own, give them to the instance as constraints, or add them to the file"
        )
    path = Path(path)
    if format_of(path) not in FORMATS:
        raise InputError(
            f"an exported model's file must end in .lp, .mps or .nl, but is {path}. For LaTeX, use "
            "`wflopt model --out FILE.tex` or `describe_model(instance).latex()`"
        )
    return Exporter(format_of(path), method, time_limit, dominance, cones).write(instance, path)


@dataclass
class Exporter:
    """What `export_model` is asked for, checked once for any number of instances."""

    format: str
    method: str
    time_limit: float | None
    dominance: bool
    cones: bool

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise unknown_name("format", self.format, FORMATS)
        in_pyomo = [name for name, method in MODEL_METHODS.items() if method.tool is Tool.PYOMO]
        if self.method not in (*MODEL_METHODS, CONVEX):
            raise unknown_name("formulation", self.method, in_pyomo)
        if self.method not in in_pyomo:
            raise InputError("Pyomo writes the files, so only the pyomo models can be exported")
        if self.time_limit is not None:
            check_limits(self.time_limit)
        self.cones = self.cones or self.format == "nl"

    @property
    def solves_the_model(self) -> bool:
        """A file that must not be edited needs only the tangents of a proof."""
        return self.dominance and not self.cones

    def write(self, instance: Instance, path: Path, known: Result | None = None) -> Result:
        """A result that is `known` takes the place of the run of `exact`."""
        if not self.dominance:
            _require_small_enough(instance)
        chosen = fitting_method(instance, self.method)
        seconds = _BRIEF if self.solves_the_model else self.time_limit or _BRIEF
        with drafts_of(path) as drafts, model_lock():
            result = known or solve(instance, time_limit=seconds)
            reference = _reference(result, hurried=seconds < _BRIEF)
            built = chosen.build(chosen.scaled(instance, reference, editable=not self.dominance))
            scale = self._objective_scale(objective_size(built.data))
            result = self._add_rows(built, result)
            cost = built.model.cost
            cost.expr = scale * (built.data.cost_unit * cost.expr + instance.fixed_cost)
            comments = first_lines(
                built, self.method, result, scale, cones=self.cones, dominance=self.dominance
            )
            write_model(built.model, drafts, comments)
        return replace(result, stats=result.stats | {"objective_scale": scale})

    def _add_rows(self, built: PyomoModel, result: Result) -> Result:
        """Those that only a file needs. Returns the result that speaks for the file."""
        if self.cones:
            state_cones(built)
        elif self.dominance:
            result = self._keep_tangents_of_a_proof(built)
        else:
            cover_cones(built)
            _make_optimum_exact(built, result)
        bound_whole_batches(built)
        if built.data.reference.none_exists:
            forbid_zero_batches(built)
        return result

    def _objective_scale(self, size: float) -> float:
        """1, or the power of ten that brings an objective of an odd size to between 1 and 10."""
        if self.cones:
            suits = _USUAL_WITH_CONES[0] <= size <= _USUAL_WITH_CONES[1]
        elif size > _LARGEST_EXPORTED:
            raise InputError(
                "the objective is above 1e15, which solvers cannot take. Scale the weights"
            )
        else:  # With dominance, the cap on the cost serves.
            suits = self.dominance or size >= _SMALLEST_EXPORTED
        return 1.0 if suits else float(f"1e{-math.floor(math.log10(size))}")

    def _keep_tangents_of_a_proof(self, built: PyomoModel) -> Result:
        limit = Options(self.time_limit or DEFAULT_TIME_LIMIT)
        instance = built.data.instance
        result = run_checked(instance, self.method, lambda _, timed: _prove(built, timed), limit)
        built.model.del_component("excluded")  # Those rows cut off schedules that are feasible.
        _cap_cost(built, result)
        return result


def _require_small_enough(instance: Instance) -> None:
    if not instance.selects and len(instance.fleet) > MOST_FOR_PAIRS:
        raise InputError(
            f"a file that may be edited has a row for every three devices, so it takes at most "
            f"{MOST_FOR_PAIRS}, not {len(instance.fleet):,}. With --dominance (in Python, "
            "dominance=True), the file is smaller but must not be edited"
        )


def _reference(result: Result, hurried: bool) -> ReferenceSchedule:
    """The result's schedule, unless it has none, or had too little time to give good units."""
    instance = result.instance
    if result.schedule is not None and (result.status == Status.OPTIMAL or not hurried):
        return reference_of(instance, result.schedule)
    if result.infeasible:
        stand_in = find_reference(instance.without_constraints(), Options(_BRIEF))
        return replace(stand_in, feasible=False, none_exists=True)
    return find_reference(instance, Options(_BRIEF))


def _make_optimum_exact(built: PyomoModel, result: Result) -> None:
    """Tangents at the optimum charge it in full. But those of `cover` may undercharge a schedule
    that is nearly as good, so a row holds every schedule to the proven bound."""
    data, model = built.data, built.model
    if built.cones and result.status == Status.OPTIMAL and result.controllable_bound is not None:
        Tangents(built, Options(math.inf)).add_at(data.reference.schedule)
        least = result.controllable_bound / data.cost_unit
        model.proven_bound = pyo.Constraint(expr=model.cost.expr >= least)


def _prove(built: PyomoModel, options: Options) -> Outcome:
    """The file is to keep the tangents of this proof, so the model cannot be built again."""
    data = built.data
    if data.reference.none_exists:
        return none_exists()
    outcome = prove(built, find_solver(Tool.PYOMO, options))
    if not isinstance(outcome.answer, Schedule):
        return outcome if data.horizon_is_safe else none_within(outcome, data.horizon_in_seconds)
    if needs_new_units(data, reference_of(data.instance, outcome.answer)):
        return replace(outcome, stopped=OUT_OF_TIME)  # The brief run left poor units.
    return outcome


def _cap_cost(built: PyomoModel, result: Result) -> None:
    """With a small objective, absolute tolerances would let dearer schedules pass as optimal."""
    cost_unit, model = built.data.cost_unit, built.model
    if cost_unit < _SMALL_COST_UNIT and result.controllable is not None:
        attained = result.controllable / cost_unit + SOLVER_GAP * REFERENCE_COST
        model.no_worse_than_found = pyo.Constraint(expr=model.cost.expr <= attained)
