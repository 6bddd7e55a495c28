"""What CVXPY leaves to each solver: its settings, and where to read its bound."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import islice, pairwise
from typing import Any

import cvxpy as cp
import highspy
import numpy as np
from cvxpy.reductions.solvers.conic_solvers.conic_solver import dims_to_solver_dict
from cvxpy.reductions.solvers.conic_solvers.scip_conif import SCIP
from cvxpy.reductions.solvers.defines import INSTALLED_MI_SOLVERS, INSTALLED_SOLVERS
from pyscipopt import SCIP_EVENTTYPE, SCIP_PARAMSETTING, quicksum

from wflopt.core import InputError
from wflopt.core.errors import unknown_name
from wflopt.core.interrupts import heeds_interrupts, raise_if_interrupted
from wflopt.formulations.cvxpy.contents import name_of
from wflopt.solvers.base.linear import WITHOUT_ELIMINATION
from wflopt.solvers.base.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.mip.chatter import without_own_prints, without_scip_notices
from wflopt.solvers.mip.endings import Ending, Solved, failed, without_optimum

_NO_LIMIT = 1e20
_WITHOUT_OPTIMUM = {
    cp.INFEASIBLE: Ending.INFEASIBLE,
    cp.UNBOUNDED: Ending.UNBOUNDED,
    cp.settings.INFEASIBLE_OR_UNBOUNDED: Ending.INFEASIBLE_OR_UNBOUNDED,
}
SCIP_SETTINGS: dict[str, Any] = {
    "limits/gap": 0.0,
    "numerics/feastol": 1e-7,
    # At their defaults, SCIP can cut off the optimum when the losses span many decades.
    "numerics/epsilon": 1e-11,
    "numerics/sumepsilon": 1e-9,
    "numerics/dualfeastol": 1e-9,
    "numerics/lpfeastolfactor": 0.1,  # An LP as coarse as the cones' test branches forever.
    "nlp/disable": True,  # SCIP's NLP code can abort the process.
    "misc/usesymmetry": 0,  # Its search for symmetry can hang, deaf to the time limit.
    "heuristics/shiftandpropagate/freq": -1,  # On a large model, it is as deaf for seconds.
    "misc/allowstrongdualreds": False,  # With cones, these can cut off the optimum.
    "presolving/maxrounds": 0,  # It rewrites cones into forms that are slower to close.
    # Accept the shallow cuts that close the last 1e-4 of the gap.
    "separating/minefficacy": 1e-8,
    "separating/minefficacyroot": 1e-8,
    "nlhdlr/soc/mincutefficacy": 1e-8,
    # These serve non-convex models or general integers. Here they only take time.
    "propagating/obbt/freq": -1,
    **{f"nlhdlr/{name}/enabled": False for name in ("quadratic", "bilinear", "perspective")},
    **{f"separating/{name}/freq": -1 for name in ("rlt", "minor", "aggregation", "gomory")},
}


class Backend:
    """Any solver, with its own defaults. Its bound is not read, so nothing is called optimal."""

    seconds_per_coefficient = 1e-5
    """To build a model and hand it over, which cannot be interrupted. See `Options.can_afford`."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.cutoff = math.inf
        self.cones = 0
        """In the last problem, once CVXPY had rewritten it."""
        self.listener: Callable[[Any], None] | None = None
        """Gets each better solution during a solve, in the form of a finished one. Only SCIP's."""

    @property
    def seconds_left(self) -> float:
        return min(max(self.options.seconds_left, 0), _NO_LIMIT)

    @property
    def solver(self) -> Any:
        return self.name  # Unnamed, CVXPY would pick any solver that happens to be installed.

    @heeds_interrupts
    def solve(
        self, problem: Any, gap: float, cutoff: float = math.inf, hear: Callable[[], object] = list
    ) -> Solved:
        """The steps of Problem.solve, one by one: it raises when time runs out with no solution,
        and hides the constant that the solver's bound leaves out. SCIP looks only below `cutoff`,
        and calls `hear` whenever the variables hold a better solution."""
        matrices, chain, inverse = self._compile(problem)
        constant = float(inverse[-1][cp.settings.OFFSET])
        self.cutoff, self.cones = cutoff - constant, len(matrices[cp.settings.DIMS].soc)

        def hear_solution(raw: Any) -> None:
            problem.unpack(chain.invert(raw, inverse))
            hear()

        self.listener = hear_solution
        if self.options.out_of_time:
            return Solved(Ending.STOPPED)
        try:
            with self.surroundings():
                raw = chain.solve_via_data(problem, matrices, solver_opts=self.settings(gap))
        except LimitReachedError:
            return Solved(Ending.STOPPED)
        solution = chain.invert(raw, inverse)
        has_solution = solution.status in cp.settings.SOLUTION_PRESENT
        solved = self.report(raw, solution.status, has_solution and bool(solution.primal_vars))
        if solved.has_solution:
            problem.unpack(solution)
        return solved._replace(
            bound=solved.bound + constant, root_bound=solved.root_bound + constant
        )

    def _compile(self, problem: Any) -> Any:
        """Raises SolverError, naming the first part that this solver cannot take."""
        if compiled := self._if_taken(problem):
            return compiled
        parts = {"the non-linear objective": cp.Problem(problem.objective)}
        for row in problem.constraints:
            parts[f"the non-linear constraint {name_of(row)}"] = cp.Problem(cp.Minimize(0), [row])
        refused = (name for name, part in parts.items() if not self._if_taken(part))
        culprit = next(refused, "this model's cones or squares beside its integer variables")
        raise cp.SolverError(f"the CVXPY solver {self.name} cannot take {culprit}")

    def _if_taken(self, problem: Any) -> Any:
        with suppress(cp.SolverError), np.errstate(divide="ignore"):  # It bounds 1 / x from 0.
            return problem.get_problem_data(self.solver)

    def settings(self, gap: float) -> dict[str, Any]:
        return {}

    def report(self, raw: Any, status: str, has_solution: bool) -> Solved:
        """From the solver's own answer and CVXPY's status for it."""
        if status in _WITHOUT_OPTIMUM:
            return Solved(_WITHOUT_OPTIMUM[status], failure=failed(self.name, status).failure)
        if self.options.out_of_time:
            return Solved(Ending.STOPPED, has_solution)
        if status == cp.OPTIMAL:
            return Solved(Ending.SOLVED, has_solution)
        return failed(self.name, status, has_solution)

    def surroundings(self) -> AbstractContextManager[Any]:
        return without_own_prints()  # Some solvers print their licence.


class QuietBackend(Backend):
    """A solver that prints nothing through Python."""

    def surroundings(self) -> AbstractContextManager[Any]:
        return nullcontext()


class Scip(QuietBackend):
    seconds_per_coefficient = 1.5e-6  # Only the build cannot be interrupted.

    @property
    def solver(self) -> Any:
        return _QuickScip(self)

    def settings(self, gap: float) -> dict[str, Any]:
        return SCIP_SETTINGS | {"limits/absgap": gap}

    def report(self, raw: Any, status: str, has_solution: bool) -> Solved:
        # CVXPY's own status does not tell a gap that was reached from time that ran out.
        model, own_status = raw["model"], raw["scip_status"]
        if own_status == "userinterrupt":
            raise KeyboardInterrupt
        if status in _WITHOUT_OPTIMUM:
            ending = _WITHOUT_OPTIMUM[status]
            bound = min(without_optimum(ending).bound, self.cutoff)
        elif own_status in ("optimal", "gaplimit", "timelimit"):
            ending = Ending.STOPPED if own_status == "timelimit" else Ending.SOLVED
            bound = _or_infinite(model.getDualbound())
        else:
            return failed(self.name, own_status, has_solution)
        root_bound = min(_or_infinite(model.getDualboundRoot()), bound)
        return Solved(ending, has_solution, bound, root_bound, model.getNTotalNodes())


def _or_infinite(value: float) -> float:
    return value if abs(value) < _NO_LIMIT else math.copysign(math.inf, value)


class Gurobi(Backend):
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

    def report(self, raw: Any, status: str, has_solution: bool) -> Solved:
        from gurobipy import GRB

        model = raw["model"]
        if model.Status == GRB.INTERRUPTED:
            raise KeyboardInterrupt
        if status in _WITHOUT_OPTIMUM:
            return without_optimum(_WITHOUT_OPTIMUM[status])
        has_solution = has_solution and model.SolCount > 0
        if model.Status not in (GRB.OPTIMAL, GRB.TIME_LIMIT):
            return failed(self.name, model.Status, has_solution)
        ending = Ending.SOLVED if model.Status == GRB.OPTIMAL else Ending.STOPPED
        if model.IsMIP:
            return Solved(ending, has_solution, model.ObjBound, nodes=int(model.NodeCount))
        return Solved(ending, has_solution, model.ObjVal if ending is Ending.SOLVED else -math.inf)


class Highs(QuietBackend):
    """It has no cones, but under a total batch some models have none either."""

    def settings(self, gap: float) -> dict[str, Any]:
        return {
            "time_limit": self.seconds_left,
            "mip_rel_gap": 0.0,
            "mip_abs_gap": gap,
            "mip_feasibility_tolerance": 1e-8,
            **WITHOUT_ELIMINATION,
        }

    def report(self, raw: Any, status: str, has_solution: bool) -> Solved:
        own_status, info = raw["model_status"], raw["info"]
        if status in _WITHOUT_OPTIMUM:
            return without_optimum(_WITHOUT_OPTIMUM[status])
        # At any limit CVXPY offers the variables' values, whether or not they are a solution.
        has_solution = (
            has_solution and info.primal_solution_status == highspy.kSolutionStatusFeasible
        )
        if own_status not in ("kOptimal", "kTimeLimit"):
            return failed(self.name, own_status, has_solution)
        ending = Ending.SOLVED if own_status == "kOptimal" else Ending.STOPPED
        if info.mip_node_count >= 0:
            return Solved(ending, has_solution, info.mip_dual_bound, nodes=info.mip_node_count)
        bound = info.objective_function_value if ending is Ending.SOLVED else -math.inf
        return Solved(ending, has_solution, bound, root_bound=bound)  # It has no integers.

    @contextmanager
    def surroundings(self) -> Iterator[None]:
        """CVXPY makes the solver itself, and one that would hear Ctrl-C only once it has ended."""
        usual = highspy.Highs
        highspy.Highs = _AttentiveHighs
        try:
            yield
        finally:
            highspy.Highs = usual


class _AttentiveHighs(highspy.Highs):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.HandleKeyboardInterrupt = True


class Scipy(QuietBackend):
    """HiGHS again, but with no way to set its tolerances, so its bound is not read."""

    def settings(self, gap: float) -> dict[str, Any]:
        return {"scipy_options": {"time_limit": self.seconds_left}}


BACKENDS: dict[str, type[Backend]] = {
    "SCIP": Scip,
    "GUROBI": Gurobi,
    "HIGHS": Highs,
    "SCIPY": Scipy,
}


def find_backend(options: Options) -> Backend:
    """The solver that the options name, or the reason that it cannot be used."""
    name = (options.solver or "SCIP").upper()
    if name not in INSTALLED_SOLVERS:
        raise unknown_name("installed CVXPY solver", name, INSTALLED_SOLVERS)
    # Also where dominance happens to leave no binary, so that the refusal does not come and go.
    if name not in INSTALLED_MI_SOLVERS:
        raise InputError(f"the CVXPY solver {name} cannot take integer variables; SCIP can")
    return BACKENDS.get(name, Backend)(name, options)


class _QuickScip(SCIP):  # type: ignore[misc]
    """CVXPY's link to SCIP, whose own way of handing rows over would overrun a time limit:
    it scans the whole matrix for each cone, and never looks at the clock."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.backend = backend

    def name(self) -> str:
        return "SCIP_FOR_WFLOPT"

    def solve_via_data(
        self, data: Any, warm_start: bool, verbose: bool, solver_opts: Any, solver_cache: Any = None
    ) -> Any:
        """SCIP's LP solver can fail on rows with coefficients far apart. Presolving mends those."""
        raw = super().solve_via_data(data, warm_start, verbose, dict(solver_opts))
        raise_if_interrupted()  # CVXPY swallows one that came while SCIP told of a solution.
        if raw["scip_status"] != "unknown":
            return raw
        presolving = {**solver_opts, "presolving/maxrounds": -1}
        return super().solve_via_data(data, warm_start, verbose, presolving)

    def _define_data(self, data: dict[str, Any]) -> tuple[Any, ...]:
        dims = dims_to_solver_dict(data[cp.settings.DIMS])
        return data[cp.settings.A].tocsr(), data[cp.settings.B], data[cp.settings.C], dims

    def _create_variables(self, model: Any, data: dict[str, Any], c: Any) -> Any:
        """CVXPY would forget the bounds of a binary."""
        variables = super()._create_variables(model, data, c)
        lower, upper = data[cp.settings.LOWER_BOUNDS], data[cp.settings.UPPER_BOUNDS]
        for column in data[cp.settings.BOOL_IDX]:
            if lower is not None and lower[column] > 0:
                model.addCons(variables[column] >= lower[column])
            if upper is not None and upper[column] < 1:
                model.addCons(variables[column] <= upper[column])
        return variables

    def _add_constraints(self, model: Any, variables: Any, A: Any, b: Any, dims: Any) -> list[Any]:
        """The entries of b - A x are 0, then at least 0, then in one cone after another."""
        rows = zip(self._left_sides(A, variables), b.tolist(), strict=True)
        added = [
            model.addCons(left == right) for left, right in islice(rows, dims[cp.settings.EQ_DIM])
        ]
        added += [
            model.addCons(left <= right) for left, right in islice(rows, dims[cp.settings.LEQ_DIM])
        ]
        for size in dims[cp.settings.SOC_DIM]:
            sides = [model.addVar(lb=0), *(model.addVar(lb=None) for _ in range(size - 1))]
            for side, (left, right) in zip(sides, islice(rows, size), strict=True):
                added.append(model.addCons(side == right - left))
            squares = quicksum(side * side for side in sides[1:])
            added.append(model.addCons(squares <= sides[0] * sides[0]))
            variables += sides
        return added

    def _left_sides(self, matrix: Any, variables: list[Any]) -> Iterator[Any]:
        columns, values = matrix.indices.tolist(), matrix.data.tolist()
        for first, end in pairwise(matrix.indptr.tolist()):
            if self.backend.options.out_of_time:
                raise LimitReachedError(OUT_OF_TIME)
            yield quicksum(values[k] * variables[columns[k]] for k in range(first, end))

    def _set_params(self, model: Any, *rest: Any) -> None:
        model.setHeuristics(SCIP_PARAMSETTING.FAST)  # First, as it resets each heuristic.
        super()._set_params(model, *rest)

    def _solve(self, model: Any, variables: list[Any], *rest: Any) -> Any:
        """Read the clock after the model has been handed over, which can take seconds."""
        model.setParam("limits/time", self.backend.seconds_left)
        model.setObjlimit(min(self.backend.cutoff, _NO_LIMIT))
        if (listener := self.backend.listener) is not None:

            def tell_listener(model: Any, event: Any) -> None:
                best = model.getBestSol()
                primal = np.array([model.getSolVal(best, variable) for variable in variables])
                unread = dict.fromkeys(("value", cp.settings.SOLVE_TIME, cp.settings.NUM_ITERS), 0)
                listener({"status": cp.OPTIMAL, "primal": primal, **unread})

            model.attachEventHandlerCallback(tell_listener, [SCIP_EVENTTYPE.BESTSOLFOUND])
        with without_scip_notices():
            raw = super()._solve(model, variables, *rest)
        if raw["status"] in cp.settings.SOLUTION_PRESENT and "primal" not in raw:
            raw["status"] = cp.SOLVER_ERROR  # At most limits, CVXPY assumes a solution.
        return raw
