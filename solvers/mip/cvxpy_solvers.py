"""What CVXPY leaves to each solver: its settings, and where to read its bound."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any, ClassVar

import cvxpy as cp
import highspy
import numpy as np
from cvxpy.reductions.solvers.defines import INSTALLED_MI_SOLVERS, INSTALLED_SOLVERS

from wflopt.core import InputError
from wflopt.core.errors import unknown_name
from wflopt.core.interrupts import heeds_interrupts, raise_if_interrupted
from wflopt.formulations.cvxpy.model import size_of
from wflopt.solvers.base.linear import WITHOUT_ELIMINATION
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.mip.cvxpy_contents import name_of, require_usable
from wflopt.solvers.mip.process import without_own_prints, without_scip_notices
from wflopt.solvers.mip.scip import scip_model
from wflopt.solvers.mip.scip_events import watch_bound, watch_solutions
from wflopt.solvers.mip.solver import Ending, Solver, SolverResult

_NO_LIMIT = 1e20
_WITHOUT_OPTIMUM = {
    cp.INFEASIBLE: Ending.INFEASIBLE,
    cp.UNBOUNDED: Ending.UNBOUNDED,
    cp.settings.INFEASIBLE_OR_UNBOUNDED: Ending.INFEASIBLE_OR_UNBOUNDED,
}


class Compiled:
    """A problem as matrices for one solver, and the way back from that solver's answer."""

    def __init__(self, problem: Any, solver: str) -> None:
        self.problem = problem
        with np.errstate(divide="ignore"):  # CVXPY bounds 1 / x from 0.
            self.matrices, self.chain, self.inverse = problem.get_problem_data(solver)
        self.constant = float(self.inverse[-1][cp.settings.OFFSET])
        """The part of the objective that the solver does not see."""

    def load(self, raw: Any) -> None:
        self.problem.unpack(self.chain.invert(raw, self.inverse))


class CvxpySolver(Solver):
    """Any solver, with its own defaults. Its bound is not read, so nothing is called optimal."""

    seconds_per_coefficient = 1e-5
    refusals = (cp.SolverError,)
    cones = 0
    """In the last problem, once CVXPY had rewritten it."""

    @property
    def seconds_left(self) -> float:
        return min(max(self.options.seconds_left, 0), _NO_LIMIT)

    @heeds_interrupts
    def solve(
        self, model: Any, gap: float, cutoff: float = math.inf, has_start: bool = False
    ) -> SolverResult:
        """The steps of Problem.solve, one by one: it raises when time runs out with no solution,
        and hides the constant that the solver's bound leaves out."""
        compiled = self._compile(model)
        constant, self.cones = compiled.constant, len(compiled.matrices[cp.settings.DIMS].soc)
        if self.options.out_of_time:
            return SolverResult(Ending.STOPPED)
        result = self._run(compiled, gap, cutoff - constant)
        return result._replace(
            bound=result.bound + constant, root_bound=result.root_bound + constant
        )

    def require_usable(self, model: Any) -> None:
        require_usable(model)

    def size_of(self, model: Any) -> dict[str, int]:
        return size_of(model) | {"cones": self.cones}

    def with_objective_times(self, model: Any, factor: float) -> AbstractContextManager[Any]:
        if factor != 1:
            model = cp.Problem(factor * model.objective, model.constraints)
        return nullcontext(model)

    def settings(self, gap: float) -> dict[str, Any]:
        return {}

    def _compile(self, problem: Any) -> Compiled:
        """Raises SolverError, naming the first part that this solver cannot take."""
        if compiled := self._if_taken(problem):
            return compiled
        parts = {"the non-linear objective": cp.Problem(problem.objective)}
        for row in problem.constraints:
            parts[f"the non-linear constraint {name_of(row)}"] = cp.Problem(cp.Minimize(0), [row])
        refused = (name for name, part in parts.items() if not self._if_taken(part))
        culprit = next(refused, "this model's cones or squares beside its integer variables")
        raise cp.SolverError(
            f"the CVXPY solver {self.name} cannot take {culprit}; SCIP takes cones"
        )

    def _if_taken(self, problem: Any) -> Compiled | None:
        try:
            return Compiled(problem, self.name)
        except cp.SolverError:
            return None

    def _run(self, compiled: Compiled, gap: float, cutoff: float) -> SolverResult:
        problem, chain = compiled.problem, compiled.chain
        with self._surroundings(compiled):
            raw = chain.solve_via_data(problem, compiled.matrices, solver_opts=self.settings(gap))
        solution = chain.invert(raw, compiled.inverse)
        has_solution = solution.status in cp.settings.SOLUTION_PRESENT
        result = self._read(raw, solution.status, has_solution and bool(solution.primal_vars))
        if result.has_solution:
            problem.unpack(solution)
        return result

    def _read(self, raw: Any, status: str, has_solution: bool) -> SolverResult:
        """From the solver's own answer and CVXPY's status for it."""
        failed = self.ended(status, has_solution)
        if status in _WITHOUT_OPTIMUM:
            return failed._replace(ending=_WITHOUT_OPTIMUM[status])
        if self.options.out_of_time:
            return SolverResult(Ending.STOPPED, has_solution)
        return SolverResult(Ending.SOLVED, has_solution) if status == cp.OPTIMAL else failed

    def _surroundings(self, compiled: Compiled) -> AbstractContextManager[Any]:
        return without_own_prints()  # Some solvers print their licence.


class Scip(CvxpySolver):
    seconds_per_coefficient = 1.5e-6  # Only the build cannot be interrupted.
    endings: ClassVar = {
        "optimal": Ending.SOLVED,
        "gaplimit": Ending.SOLVED,
        "timelimit": Ending.STOPPED,
        "infeasible": Ending.INFEASIBLE,
        "unbounded": Ending.UNBOUNDED,
        "inforunbd": Ending.INFEASIBLE_OR_UNBOUNDED,
        "userinterrupt": Ending.INTERRUPTED,
    }

    def settings(self, gap: float) -> dict[str, Any]:
        return {"limits/absgap": gap, "limits/time": self.seconds_left}

    def _run(
        self, compiled: Compiled, gap: float, cutoff: float, presolving: bool = False
    ) -> SolverResult:
        try:
            model, variables = scip_model(compiled.matrices, self.options)
        except LimitReachedError:
            return SolverResult(Ending.STOPPED)
        model.setParams(self.settings(gap))  # Only now, as the handing over can take seconds.
        model.setObjlimit(min(cutoff, _NO_LIMIT))
        if presolving:
            model.setParam("presolving/maxrounds", -1)

        def load_best() -> None:
            best = model.getBestSol()
            primal = np.array([model.getSolVal(best, variable) for variable in variables])
            unread = dict.fromkeys(("value", cp.settings.SOLVE_TIME, cp.settings.NUM_ITERS), 0)
            compiled.load({"status": cp.OPTIMAL, "primal": primal, **unread})

        if (listener := self.listener) is not None:

            def tell_listener(_: object) -> None:
                load_best()
                listener(lambda part: part.value)

            watch_solutions(model, tell_listener)
        at_the_root = [-math.inf]  # SCIP's own figure for that can rise later, up to the optimum.

        def tell_bound(bound: float) -> None:
            if model.getNTotalNodes() <= 1:
                at_the_root.append(bound)
            # It says nothing of solutions above the cutoff.
            self.on_bound(min(bound, cutoff) + compiled.constant)

        watch_bound(model, tell_bound)
        with without_scip_notices(), suppress(Exception):  # After an error, its status is unknown.
            model.optimize()
        raise_if_interrupted()  # SCIP swallows one that came while it told of a solution.
        if model.getStatus() == "unknown" and not presolving:
            # Its LP solver can fail on rows with coefficients far apart. Presolving mends those.
            return self._run(compiled, gap, cutoff, presolving=True)

        result = self.ended(model.getStatus(), model.getNSols() > 0)
        if result.has_solution:
            load_best()
        if result.failure:
            return result
        # It calls a model infeasible that has no solution below the cutoff.
        bound = (
            _or_infinite(model.getDualbound()) if result.has_bound else min(result.bound, cutoff)
        )
        nodes = model.getNTotalNodes()
        root_bound = min(at_the_root[-1], bound) if nodes > 1 else bound
        return result._replace(bound=bound, root_bound=root_bound, nodes=nodes)


def _or_infinite(value: float) -> float:
    return value if abs(value) < _NO_LIMIT else math.copysign(math.inf, value)


class Gurobi(CvxpySolver):
    endings: ClassVar = {
        2: Ending.SOLVED,
        9: Ending.STOPPED,
        11: Ending.INTERRUPTED,
        **_WITHOUT_OPTIMUM,
    }
    """The numbers are its statuses OPTIMAL, TIME_LIMIT and INTERRUPTED."""

    def settings(self, gap: float) -> dict[str, Any]:
        return {
            "TimeLimit": self.seconds_left,
            "Threads": 1,
            "MIPGap": 0,
            "MIPGapAbs": gap,
            "FeasibilityTol": 1e-8,
            "IntFeasTol": 1e-8,
            "QCPDual": 0,
        }

    def _read(self, raw: Any, status: str, has_solution: bool) -> SolverResult:
        model = raw["model"]
        own_status = status if status in _WITHOUT_OPTIMUM else model.Status
        result = self.ended(own_status, has_solution and model.SolCount > 0)
        if result.has_bound and model.IsMIP:
            return result._replace(bound=model.ObjBound, nodes=int(model.NodeCount))
        return result._replace(bound=model.ObjVal) if result.ending is Ending.SOLVED else result


class Highs(CvxpySolver):
    """It has no cones, but under a total batch some models have none either."""

    endings: ClassVar = {
        "kOptimal": Ending.SOLVED,
        "kTimeLimit": Ending.STOPPED,
        **_WITHOUT_OPTIMUM,
    }

    def settings(self, gap: float) -> dict[str, Any]:
        return {
            "time_limit": self.seconds_left,
            "mip_rel_gap": 0.0,
            "mip_abs_gap": gap,
            "mip_feasibility_tolerance": 1e-8,
            **WITHOUT_ELIMINATION,
        }

    def _read(self, raw: Any, status: str, has_solution: bool) -> SolverResult:
        info = raw["info"]
        own_status = status if status in _WITHOUT_OPTIMUM else raw["model_status"]
        # At any limit CVXPY offers the variables' values, whether or not they are a solution.
        is_feasible = info.primal_solution_status == highspy.kSolutionStatusFeasible
        result = self.ended(own_status, has_solution and is_feasible)
        if result.has_bound and info.mip_node_count >= 0:
            return result._replace(bound=info.mip_dual_bound, nodes=info.mip_node_count)
        if result.ending is Ending.SOLVED:  # It has no integers.
            optimum = info.objective_function_value
            return result._replace(bound=optimum, root_bound=optimum)
        return result

    @contextmanager
    def _surroundings(self, compiled: Compiled) -> Iterator[None]:
        """CVXPY makes the solver itself, and one that would hear Ctrl-C only once it has ended."""
        usual = highspy.Highs

        def attentive() -> Any:
            solver = usual()
            solver.HandleKeyboardInterrupt = True
            solver.cbMipInterrupt.subscribe(partial(self._tell_bound, compiled))
            solver.cbMipImprovingSolution.subscribe(partial(self._tell_listener, compiled))
            return solver

        highspy.Highs = attentive
        try:
            yield
        finally:
            highspy.Highs = usual

    def _tell_bound(self, compiled: Compiled, event: Any) -> None:
        self.on_bound(event.data_out.mip_dual_bound + compiled.constant)

    def _tell_listener(self, compiled: Compiled, event: Any) -> None:
        if self.listener is not None:
            solution = highspy.HighsSolution()
            solution.col_value = event.data_out.mip_solution
            unread = {"info": highspy.HighsInfo(), "run_time": 0}
            compiled.load({"model_status": "kOptimal", "solution": solution, **unread})
            self.listener(lambda part: part.value)


class Scipy(CvxpySolver):
    """HiGHS again, but with no way to set its tolerances, so its bound is not read."""

    def settings(self, gap: float) -> dict[str, Any]:
        return {"scipy_options": {"time_limit": self.seconds_left}}


_SOLVERS = {"SCIP": Scip, "GUROBI": Gurobi, "HIGHS": Highs, "SCIPY": Scipy}


def find_cvxpy_solver(options: Options) -> CvxpySolver:
    name = (options.solver or "SCIP").upper()  # Unnamed, CVXPY would pick any that is installed.
    if name not in INSTALLED_SOLVERS:
        raise unknown_name("installed CVXPY solver", name, INSTALLED_SOLVERS)
    # Also where dominance happens to leave no binary, so that the refusal does not come and go.
    if name not in INSTALLED_MI_SOLVERS:
        raise InputError(f"the CVXPY solver {name} cannot take integer variables; SCIP can")
    return _SOLVERS.get(name, CvxpySolver)(name, options)
