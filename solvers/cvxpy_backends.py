"""What CVXPY leaves to each solver: its settings, and where to read its bound."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from cvxpy.reductions.solvers.conic_solvers.scip_conif import SCIP
from pyscipopt import SCIP_PARAMSETTING

from .method import Options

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

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.cutoff = math.inf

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


class Scip(Backend):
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


BACKENDS: dict[str, type[Backend]] = {"SCIP": Scip, "GUROBI": Gurobi}


class _QuickScip(SCIP):  # type: ignore[misc]
    """CVXPY's link to SCIP, less two costs that would overrun a time limit."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.backend = backend
        self.entries_by_row: dict[int, dict[tuple[int, int], float]] = defaultdict(dict)

    def name(self) -> str:
        return "SCIP_FOR_WFLOPT"

    def add_model_soc_constr(self, model: Any, variables: Any, rows: Any, A: Any, b: Any) -> Any:
        """The original scans the whole matrix for each cone. Hand it the cone's rows alone."""
        if not self.entries_by_row:
            for place, value in A.items():
                self.entries_by_row[place[0]][place] = value
        own = {place: value for row in rows for place, value in self.entries_by_row[row].items()}
        return super().add_model_soc_constr(model, variables, rows, own, b)

    def _solve(self, model: Any, *rest: Any) -> Any:
        """Read the clock after the model has been handed over, which can take seconds."""
        model.setParam("limits/time", self.backend.seconds_left)
        model.setHeuristics(SCIP_PARAMSETTING.FAST)
        model.setObjlimit(min(self.backend.cutoff, _NO_LIMIT))
        with _without_error_stream():
            return super()._solve(model, *rest)


@contextmanager
def _without_error_stream() -> Iterator[None]:
    """SCIP's LP solver writes notices about its tolerances there, whatever SCIP is told."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
