"""What CVXPY leaves to each solver: its settings, and where to read its bound."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import islice, pairwise
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from cvxpy.reductions.solvers.conic_solvers.conic_solver import dims_to_solver_dict
from cvxpy.reductions.solvers.conic_solvers.scip_conif import SCIP
from cvxpy.reductions.solvers.defines import INSTALLED_MI_SOLVERS, INSTALLED_SOLVERS
from pyscipopt import SCIP_EVENTTYPE, SCIP_PARAMSETTING, quicksum

from wflopt.core import InputError
from wflopt.core.errors import unknown_name
from wflopt.solvers.mip.chatter import without_own_prints, without_scip_notices
from wflopt.solvers.options import OUT_OF_TIME, LimitReachedError, Options

_NO_LIMIT = 1e20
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


class Report(NamedTuple):
    bound: float = -math.inf
    stopped: bool = False
    nodes: int = 0
    root_bound: float = -math.inf


class Backend:
    """Any solver, with its own defaults. Its bound is not read, so nothing is called optimal."""

    seconds_per_coefficient = 1e-5
    """To build a model and hand it over, which cannot be interrupted. See `pace.fits`."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.cutoff = math.inf
        self.listener: Callable[[Any], None] | None = None
        """Gets each better solution during a solve, in the form of a finished one. Only SCIP's."""

    @property
    def seconds_left(self) -> float:
        return min(max(self.options.seconds_left, 0), _NO_LIMIT)

    @property
    def solver(self) -> Any:
        return self.name  # Unnamed, CVXPY would pick any solver that happens to be installed.

    def settings(self, gap: float) -> dict[str, Any]:
        return {}

    def report(self, raw: Any) -> Report:
        return Report()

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

    def report(self, raw: Any) -> Report:
        # CVXPY's own status does not tell a gap that was reached from time that ran out.
        model, status = raw["model"], raw["scip_status"]
        if status == "userinterrupt":
            raise KeyboardInterrupt
        if status in ("infeasible", "inforunbd"):
            bound = self.cutoff
            return Report(
                bound, False, model.getNTotalNodes(), min(model.getDualboundRoot(), bound)
            )
        if status not in ("optimal", "gaplimit", "timelimit"):
            return Report()
        bound, root = model.getDualbound(), model.getDualboundRoot()
        if model.isInfinity(-bound):
            return Report(stopped=status == "timelimit")
        return Report(bound, status == "timelimit", model.getNTotalNodes(), min(root, bound))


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

    def report(self, raw: Any) -> Report:
        from gurobipy import GRB

        model = raw["model"]
        if model.Status == GRB.INTERRUPTED:
            raise KeyboardInterrupt
        if model.Status in (GRB.INFEASIBLE, GRB.INF_OR_UNBD):
            return Report(math.inf)
        if model.Status not in (GRB.OPTIMAL, GRB.TIME_LIMIT):
            return Report()
        bound = getattr(model, "ObjBound", -math.inf)
        return Report(bound, model.Status == GRB.TIME_LIMIT, int(model.NodeCount))


class Highs(QuietBackend):
    """It has no cones, but under a total batch some models have none either."""

    def settings(self, gap: float) -> dict[str, Any]:
        return {
            "time_limit": self.seconds_left,
            "mip_rel_gap": 0.0,
            "mip_abs_gap": gap,
            "mip_feasibility_tolerance": 1e-8,
        }

    def report(self, raw: Any) -> Report:
        status, info = raw["model_status"], raw["info"]
        if status == "kInfeasible":
            return Report(math.inf)
        if status not in ("kOptimal", "kTimeLimit"):
            return Report()
        return Report(info.mip_dual_bound, status == "kTimeLimit", max(0, info.mip_node_count))


class Scipy(QuietBackend):
    """HiGHS again, but with no way to set its tolerances, so its bound is not read."""

    def settings(self, gap: float) -> dict[str, Any]:
        return {"scipy_options": {"time_limit": self.seconds_left}}

    def report(self, raw: Any) -> Report:
        return Report(stopped=self.options.out_of_time)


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
        if raw["scip_status"] != "unknown":
            return raw
        presolving = {**solver_opts, "presolving/maxrounds": -1}
        return super().solve_via_data(data, warm_start, verbose, presolving)

    def _define_data(self, data: dict[str, Any]) -> tuple[Any, ...]:
        dims = dims_to_solver_dict(data[cp.settings.DIMS])
        return data[cp.settings.A].tocsr(), data[cp.settings.B], data[cp.settings.C], dims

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
            return super()._solve(model, variables, *rest)
