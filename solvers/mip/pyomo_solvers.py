"""What Pyomo leaves to each solver: its settings, its output, its clock and its count of nodes."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import highspy
import pyomo.environ as pyo
import pyscipopt
from pyomo.common import tee
from pyomo.common.enums import CaptureOutputMode
from pyomo.contrib.solver.common.base import PersistentSolverBase
from pyomo.contrib.solver.common.factory import SolverFactory
from pyomo.contrib.solver.solvers import highs
from pyomo.contrib.solver.solvers.scip.scip_persistent import ScipPersistent
from pyomo.core.expr import RangedExpression

from wflopt.core import InputError
from wflopt.core.errors import unknown_name
from wflopt.core.interrupts import heeds_interrupts
from wflopt.formulations.pyomo.model import size_of
from wflopt.solvers.base.linear import WITHOUT_ELIMINATION
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.mip.process import model_lock, without_own_prints, without_scip_notices
from wflopt.solvers.mip.pyomo_contents import active, require_usable, used_variables
from wflopt.solvers.mip.scip_events import watch_bound, watch_solutions
from wflopt.solvers.mip.solver import SAFE_SCIP, Ending, Solver, SolverResult

# The direct links would hand the whole model over again for each round of tangents.
_ALIASES = {
    "gurobi": "gurobi_persistent",
    "scip": "scip_persistent",
    "xpress": "xpress_persistent",
}
_LEAST_SECONDS = 1e-3
_ROWS_AT_ONCE = 200
_ROOT_ROUNDS = 25
_LEAST_ROOT_GAIN = 1e-5
"""Two rounds of rows that raise the relaxation's bound by less are the last that it gets. One may
only move the solution to another that is as cheap."""


class PyomoSolver(Solver):
    """Any solver, with its own tolerances. Pyomo hides its log, and all else printed meanwhile."""

    seconds_per_coefficient = 3e-5
    endings: ClassVar = {
        "convergenceCriteriaSatisfied": Ending.SOLVED,
        "maxTimeLimit": Ending.STOPPED,
        "provenInfeasible": Ending.INFEASIBLE,
        "unbounded": Ending.UNBOUNDED,
        "infeasibleOrUnbounded": Ending.INFEASIBLE_OR_UNBOUNDED,
        "interrupted": Ending.INTERRUPTED,
    }
    settings: ClassVar[dict[str, Any]] = {}
    without_sub_searches: ClassVar[dict[str, Any]] = {}
    without_presolve: ClassVar[dict[str, Any]] = {}
    node_count = ""
    """The name of that count among Pyomo's extra results."""
    takes_sos, only_linear = False, False
    """Whether its link is known to pass SOS constraints on, and to take only linear rows."""

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        self.link, self.has_model = self._new_link(), False

    @property
    def takes_start(self) -> bool:
        return "warmstart_discrete_vars" in self.link.config

    @heeds_interrupts
    def solve(
        self, model: Any, gap: float, cutoff: float = math.inf, has_start: bool = False
    ) -> SolverResult:
        try:
            with self._surroundings():
                results = self._run(model, gap, has_start)
        except LimitReachedError:
            return SolverResult(Ending.STOPPED)
        has_solution = results.incumbent_objective is not None
        result = self.ended(results.termination_condition.name, has_solution)
        if result.has_solution:
            results.solution_loader.load_vars()
        if not result.has_bound:
            return result
        bound = -math.inf if results.objective_bound is None else float(results.objective_bound)
        nodes = max(0, int(getattr(results.extra_info, self.node_count, 0)))
        return result._replace(bound=bound, nodes=nodes)

    def relax(self, model: Any, tighten: Callable[[], bool] = lambda: False) -> float:
        bounds = [-math.inf, -math.inf]
        with _relaxed(model):
            for _ in range(_ROOT_ROUNDS):
                if self.options.out_of_time:
                    break
                result = self.solve(model, gap=0)
                if result.ending is not Ending.SOLVED or not result.has_solution:
                    break
                bounds.append(result.bound)
                self.on_bound(result.bound)
                if not tighten() or bounds[-1] - bounds[-3] < _LEAST_ROOT_GAIN:
                    break
        return bounds[-1]

    def require_usable(self, model: Any) -> None:
        require_usable(model, takes_sos=self.takes_sos, only_linear=self.only_linear)

    def size_of(self, model: Any) -> dict[str, int]:
        return size_of(model, used_variables(model))

    @contextmanager
    def with_objective_times(self, model: Any, factor: float) -> Iterator[Any]:
        (objective,) = active(model, pyo.Objective)
        cost = objective.expr
        objective.expr = factor * cost
        try:
            yield model
        finally:
            objective.expr = cost

    def _run(self, model: Any, gap: float, has_start: bool) -> Any:
        """Pyomo's results. Raises LimitReachedError if time ran out before the solver began."""
        self._hand_over(model)
        self.options.raise_at_limit(0)
        seconds = max(self.options.seconds_left, _LEAST_SECONDS)
        settings = self.settings | ({} if self.sub_searches else self.without_sub_searches)
        return self.link.solve(
            model,
            threads=1,
            time_limit=None if math.isinf(seconds) else seconds,
            rel_gap=0,
            abs_gap=gap,
            load_solutions=False,
            raise_exception_on_nonoptimal_result=False,
            solver_options=settings | ({} if self.presolves else self.without_presolve),
            **({"warmstart_discrete_vars": True} if has_start else {}),
        )

    def _new_link(self) -> Any:
        return SolverFactory(self.name)

    def _hand_over(self, model: Any) -> None:
        """A solver's own clock starts after this step, so take it before reading ours."""
        if isinstance(self.link, PersistentSolverBase) and not self.has_model:
            self.link.set_instance(model)
            self.has_model = True

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        yield


class Highs(PyomoSolver):
    settings: ClassVar = {
        "mip_feasibility_tolerance": 1e-8,
        "primal_feasibility_tolerance": 1e-8,
        **WITHOUT_ELIMINATION,
    }
    without_sub_searches: ClassVar = {
        "mip_heuristic_run_rins": False,
        "mip_heuristic_run_rens": False,
        "mip_heuristic_run_root_reduced_cost": False,
    }
    without_presolve: ClassVar = {"presolve": "off"}
    node_count = "mip_node_count"
    only_linear = True
    seconds_per_coefficient = 6e-6  # Only the build cannot be interrupted.

    def _new_link(self) -> Any:
        return _TimelyHighs(self)

    def _hand_over(self, model: Any) -> None:
        """This solver reads the clock itself, after it has taken the model."""

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        # HiGHS keeps one thread pool for the process, and fails if asked for another size.
        highspy.Highs.resetGlobalScheduler(True)
        try:
            with _streams_left_alone():
                yield
        finally:
            highspy.Highs.resetGlobalScheduler(True)


class Scip(PyomoSolver):
    settings: ClassVar = {
        "display/verblevel": 0,
        "numerics/feastol": 1e-8,
        **SAFE_SCIP,
        "constraints/SOS1/boundcutsfreq": -1,  # These cuts can remove the optimum.
    }
    node_count = "NNodes"
    takes_sos = True
    takes_start = False  # Pyomo offers it to a model that is already solved, which SCIP refuses.

    def _new_link(self) -> Any:
        return _ScipWithRanges()

    def _hand_over(self, model: Any) -> None:
        is_new = not self.has_model
        super()._hand_over(model)
        if is_new:
            watch_bound(self.link._solver_model, lambda bound: self.on_bound(bound))
            watch_solutions(self.link._solver_model, self._tell_listener)

    def _tell_listener(self, value_of: Callable[[Any], float]) -> None:
        if self.listener is not None:
            known = self.link._pyomo_var_to_solver_var_map
            self.listener(lambda x: value_of(known[x]) if x in known else 0.0)

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        with _streams_left_alone(), without_scip_notices():
            yield


class Gurobi(PyomoSolver):
    settings: ClassVar = {"FeasibilityTol": 1e-8, "IntFeasTol": 1e-8}
    node_count = "NodeCount"
    takes_sos = True

    def _new_link(self) -> Any:
        link = super()._new_link()
        if link.available():
            # One that never held a model gives back a licence that another is still using.
            link.set_instance(pyo.ConcreteModel())
        return link

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        with _streams_left_alone(), without_own_prints():
            yield


_SOLVERS: dict[str, type[PyomoSolver]] = {"highs": Highs, "scip": Scip, "gurobi": Gurobi}
"""By the first word of Pyomo's name for the solver."""


def find_pyomo_solver(options: Options) -> PyomoSolver:
    asked = (options.solver or "highs").lower()
    if asked not in SolverFactory and asked not in _ALIASES:
        raise unknown_name("Pyomo solver", asked, sorted([*SolverFactory, *_ALIASES]))
    maker = asked.partition("_")[0]
    with model_lock():  # Pyomo redirects the standard streams while it checks a licence.
        solver = _SOLVERS.get(maker, PyomoSolver)(_ALIASES.get(maker, asked), options)
        if not solver.link.available():
            raise InputError(f"the Pyomo solver {asked!r} is not installed, or has no licence")
    config = solver.link.config
    if "rel_gap" not in config:
        raise InputError(f"the Pyomo solver {asked!r} gives no bound for integer models")
    if "auto_updates" in config:
        # Rows are only ever added here, so Pyomo need not compare the old ones each time.
        config.auto_updates.update_constraints = False
        config.auto_updates.update_named_expressions = False
    return solver


@contextmanager
def _relaxed(model: Any) -> Iterator[None]:
    """Meanwhile, integers may take fractions, and SOS constraints do not count."""
    variables, sets = model.component_data_objects(pyo.Var), active(model, pyo.SOSConstraint)
    integers = [(x, x.domain, (x.lower, x.upper)) for x in variables if x.is_integer()]
    for x, _, bounds in integers:
        x.domain, x.bounds = pyo.Reals, bounds
    for one in sets:
        one.deactivate()
    try:
        yield
    finally:
        for x, domain, _ in integers:
            x.domain = domain
        for one in sets:
            one.activate()


@contextmanager
def _streams_left_alone() -> Iterator[None]:
    """Pyomo would swallow what any thread prints. These solvers can be kept quiet without that."""
    usual = tee.OVERRIDE_CAPTURE_OUTPUT
    tee.OVERRIDE_CAPTURE_OUTPUT = CaptureOutputMode.DISABLE
    try:
        yield
    finally:
        tee.OVERRIDE_CAPTURE_OUTPUT = usual


class _ScipWithRanges(ScipPersistent):  # type: ignore[misc]
    """Pyomo's own link moves the constant of `a <= x + constant <= b` to the upper limit alone."""

    def _add_constraint(self, con: Any) -> None:
        lower, body, upper = con.to_bounded_expression(evaluate_bounds=True)
        if not isinstance(con.expr, RangedExpression) or lower is None:
            super()._add_constraint(con)
            return
        terms = pyscipopt.Expr() + self._expr_visitor.walk_expression(body)
        row = pyscipopt.ExprCons(terms, lower, upper)
        self._pyomo_con_to_solver_con_map[con] = self._solver_model.addCons(row)


class _TimelyHighs(highs.Highs):  # type: ignore[misc]
    """Pyomo's link to HiGHS, made quiet, and watching the clock while it hands rows over."""

    def __init__(self, solver: Solver | None = None, **settings: Any) -> None:
        super().__init__(**settings)
        if solver is not None:  # Pyomo calls this again for each new model, without it.
            self.solver = solver

    def add_block(self, block: Any) -> None:
        self._solver_model.setOptionValue("output_flag", False)
        self._solver_model.cbMipImprovingSolution.subscribe(self._tell_listener)
        self._solver_model.cbMipInterrupt.subscribe(self._tell_bound)
        super().add_block(block)

    def _tell_bound(self, event: Any) -> None:
        self.solver.on_bound(event.data_out.mip_dual_bound)

    def _tell_listener(self, event: Any) -> None:
        if self.solver.listener is not None:
            solution, column = event.data_out.mip_solution, self._pyomo_var_to_solver_var_map
            # Pyomo leaves out a variable that is in no row.
            self.solver.listener(lambda x: solution[column[id(x)]] if id(x) in column else 0.0)

    def add_constraints(self, cons: list[Any]) -> None:
        for first in range(0, len(cons), _ROWS_AT_ONCE):
            self.solver.options.raise_at_limit(0)
            super().add_constraints(cons[first : first + _ROWS_AT_ONCE])

    def _solve(self) -> Any:
        seconds = max(self.solver.options.seconds_left, _LEAST_SECONDS)
        if not any(variable.is_integer() for variable, *_ in self._vars.values()):
            seconds += self._solver_model.getRunTime()  # It counts earlier runs against an LP.
        self._active_config.time_limit = seconds
        return super()._solve()
