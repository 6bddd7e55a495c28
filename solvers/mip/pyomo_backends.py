"""What Pyomo leaves to each solver: its settings, its output, its clock and its count of nodes."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import highspy
import pyomo.environ as pyo
from pyomo.common import tee
from pyomo.common.enums import CaptureOutputMode
from pyomo.contrib.solver.common.base import PersistentSolverBase
from pyomo.contrib.solver.common.factory import SolverFactory
from pyomo.contrib.solver.common.results import TerminationCondition
from pyomo.contrib.solver.solvers import highs

from wflopt.core import InputError
from wflopt.core.errors import unknown_name
from wflopt.core.interrupts import heeds_interrupts
from wflopt.solvers.base.linear import WITHOUT_ELIMINATION
from wflopt.solvers.base.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.mip.chatter import without_own_prints, without_scip_notices
from wflopt.solvers.mip.endings import Ending, Solved, failed, without_optimum
from wflopt.solvers.mip.process import model_lock

# The direct links would hand the whole model over again for each round of tangents.
_ALIASES = {
    "gurobi": "gurobi_persistent",
    "scip": "scip_persistent",
    "xpress": "xpress_persistent",
}
_WITH_A_BOUND = {
    TerminationCondition.convergenceCriteriaSatisfied: Ending.SOLVED,
    TerminationCondition.maxTimeLimit: Ending.STOPPED,
}
_WITHOUT_OPTIMUM = {
    TerminationCondition.provenInfeasible: Ending.INFEASIBLE,
    TerminationCondition.unbounded: Ending.UNBOUNDED,
    TerminationCondition.infeasibleOrUnbounded: Ending.INFEASIBLE_OR_UNBOUNDED,
}
_LEAST_SECONDS = 1e-3
_ROWS_AT_ONCE = 200
Listener = Callable[[Callable[[Any], float]], object]
"""It is given a function from a Pyomo variable to its value in a solution."""


class Backend:
    """Any solver, with its own tolerances. Pyomo hides its log, and all else printed meanwhile."""

    settings: ClassVar[dict[str, Any]] = {}
    without_sub_searches: ClassVar[dict[str, Any]] = {}
    """The settings that stop it solving smaller integer models in search of solutions."""
    node_count = ""
    """The name of that count among Pyomo's extra results."""
    takes_sos, only_linear = False, False
    """Whether its link is known to pass SOS constraints on, and to take only linear rows."""
    seconds_per_coefficient = 3e-5
    """To build a model and hand it over, which cannot be interrupted. See `Options.can_afford`."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.has_model = False
        self.sub_searches = True
        self.solver = self._new_solver()

    @property
    def takes_warm_start(self) -> bool:
        return "warmstart_discrete_vars" in self.solver.config

    @heeds_interrupts
    def solve(self, model: Any, **gaps_and_start: Any) -> Solved:
        try:
            results = self._run(model, gaps_and_start)
        except LimitReachedError:
            return Solved(Ending.STOPPED)
        condition = results.termination_condition
        if condition == TerminationCondition.interrupted:
            raise KeyboardInterrupt  # The solver took the signal for itself.
        if condition in _WITHOUT_OPTIMUM:
            return without_optimum(_WITHOUT_OPTIMUM[condition])
        if has_solution := results.incumbent_objective is not None:
            results.solution_loader.load_vars()
        if condition not in _WITH_A_BOUND:
            return failed(self.name, condition.name, has_solution)
        bound = -math.inf if results.objective_bound is None else float(results.objective_bound)
        nodes = max(0, int(getattr(results.extra_info, self.node_count, 0)))
        return Solved(_WITH_A_BOUND[condition], has_solution, bound, nodes=nodes)

    def _run(self, model: Any, gaps_and_start: dict[str, Any]) -> Any:
        """Pyomo's results. Raises LimitReachedError if time ran out before the solver began."""
        with self._surroundings():
            self._hand_over(model)
            if self.options.out_of_time:
                raise LimitReachedError(OUT_OF_TIME)
            seconds = max(self.options.seconds_left, _LEAST_SECONDS)
            settings = self.settings
            if not self.sub_searches:
                settings = settings | self.without_sub_searches
            return self.solver.solve(
                model,
                threads=1,
                time_limit=None if math.isinf(seconds) else seconds,
                load_solutions=False,
                raise_exception_on_nonoptimal_result=False,
                solver_options=settings,
                **gaps_and_start,
            )

    def on_solution(self, listener: Listener) -> None:
        """From now on, tell of each better solution during a solve. Only HiGHS does."""

    def _new_solver(self) -> Any:
        return SolverFactory(self.name)

    def _hand_over(self, model: Any) -> None:
        """A solver's own clock starts after this step, so take it before reading ours."""
        if isinstance(self.solver, PersistentSolverBase) and not self.has_model:
            self.solver.set_instance(model)
            self.has_model = True

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        yield


class Highs(Backend):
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
    node_count = "mip_node_count"
    only_linear = True
    seconds_per_coefficient = 6e-6  # Only the build cannot be interrupted.

    def _new_solver(self) -> Any:
        return _TimelyHighs(self.options)

    def on_solution(self, listener: Listener) -> None:
        self.solver.listener = listener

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


class Scip(Backend):
    settings: ClassVar = {
        "display/verblevel": 0,
        "numerics/feastol": 1e-8,
        "misc/usesymmetry": 0,  # Its search for symmetry can hang, deaf to the time limit.
        "constraints/SOS1/boundcutsfreq": -1,  # These cuts can remove the optimum.
    }
    node_count = "NNodes"
    takes_sos = True

    @property
    def takes_warm_start(self) -> bool:
        return False  # Pyomo offers it to a model that is already solved, which SCIP refuses.

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        with _streams_left_alone(), without_scip_notices():
            yield


class Gurobi(Backend):
    settings: ClassVar = {"FeasibilityTol": 1e-8, "IntFeasTol": 1e-8}
    node_count = "NodeCount"
    takes_sos = True

    def _new_solver(self) -> Any:
        solver = super()._new_solver()
        if solver.available():
            # One that never held a model gives back a licence that another is still using.
            solver.set_instance(pyo.ConcreteModel())
        return solver

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        with _streams_left_alone(), without_own_prints():
            yield


BACKENDS: dict[str, type[Backend]] = {"highs": Highs, "scip": Scip, "gurobi": Gurobi}
"""By the first word of Pyomo's name for the solver."""


def find_backend(options: Options) -> Backend:
    """The solver that the options name, or the reason that it cannot be used."""
    asked = (options.solver or "highs").lower()
    if asked not in SolverFactory and asked not in _ALIASES:
        raise unknown_name("Pyomo solver", asked, sorted([*SolverFactory, *_ALIASES]))
    maker = asked.partition("_")[0]
    with model_lock(options):  # Pyomo redirects the standard streams while it checks a licence.
        backend = BACKENDS.get(maker, Backend)(_ALIASES.get(maker, asked), options)
        if not backend.solver.available():
            raise InputError(f"the Pyomo solver {asked!r} is not installed, or has no licence")
    config = backend.solver.config
    if "rel_gap" not in config:
        raise InputError(f"the Pyomo solver {asked!r} gives no bound for integer models")
    if "auto_updates" in config:
        # Rows are only ever added here, so Pyomo need not compare the old ones each time.
        config.auto_updates.update_constraints = False
        config.auto_updates.update_named_expressions = False
    return backend


@contextmanager
def _streams_left_alone() -> Iterator[None]:
    """Pyomo would swallow what any thread prints. These solvers can be kept quiet without that."""
    usual = tee.OVERRIDE_CAPTURE_OUTPUT
    tee.OVERRIDE_CAPTURE_OUTPUT = CaptureOutputMode.DISABLE
    try:
        yield
    finally:
        tee.OVERRIDE_CAPTURE_OUTPUT = usual


class _TimelyHighs(highs.Highs):  # type: ignore[misc]
    """Pyomo's link to HiGHS, made quiet, and watching the clock while it hands rows over."""

    listener: Listener | None = None

    def __init__(self, options: Options | None = None, **settings: Any) -> None:
        super().__init__(**settings)
        if options is not None:  # Pyomo calls this again for each new model, without them.
            self.run_options = options

    def add_block(self, block: Any) -> None:
        self._solver_model.setOptionValue("output_flag", False)
        self._solver_model.cbMipImprovingSolution.subscribe(self._tell_listener)
        super().add_block(block)

    def _tell_listener(self, event: Any) -> None:
        if self.listener is not None:
            solution, column = event.data_out.mip_solution, self._pyomo_var_to_solver_var_map
            # Pyomo leaves out a variable that is in no row.
            self.listener(lambda x: solution[column[id(x)]] if id(x) in column else 0.0)

    def add_constraints(self, cons: list[Any]) -> None:
        for first in range(0, len(cons), _ROWS_AT_ONCE):
            if self.run_options.out_of_time:
                raise LimitReachedError(OUT_OF_TIME)
            super().add_constraints(cons[first : first + _ROWS_AT_ONCE])

    def _solve(self) -> Any:
        seconds = max(self.run_options.seconds_left, _LEAST_SECONDS)
        if not any(variable.is_integer() for variable, *_ in self._vars.values()):
            seconds += self._solver_model.getRunTime()  # It counts earlier runs against an LP.
        self._active_config.time_limit = seconds
        return super()._solve()
