"""Handing a problem that CVXPY has compiled to SCIP.

CVXPY's own link would overrun a time limit: it scans the whole matrix for each cone, and never
looks at the clock.
"""

import math
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import pyscipopt
from cvxpy import settings as key

from wflopt.solvers.base.options import Options
from wflopt.solvers.mip.solver import SAFE_SCIP

SCIP_SETTINGS: dict[str, Any] = {
    **SAFE_SCIP,
    "limits/gap": 0.0,
    "numerics/feastol": 1e-7,
    "numerics/lpfeastolfactor": 0.1,  # An LP as coarse as the cones' test branches forever.
    "nlp/disable": True,  # SCIP's NLP code can abort the process.
    "heuristics/shiftandpropagate/freq": -1,  # On a large model, it is as deaf for seconds.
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


def scip_model(matrices: Any, options: Options) -> tuple[Any, list[Any]]:
    """The model, and a variable for each column. Raises LimitReachedError if time runs out."""
    model = pyscipopt.Model()
    model.redirectOutput()
    model.hideOutput()
    model.setHeuristics(pyscipopt.SCIP_PARAMSETTING.FAST)  # First, as it resets each heuristic.
    model.setParams(SCIP_SETTINGS)
    variables = list(_new_variables(model, matrices))

    # The entries of b - A x are 0, then at least 0, then in one cone after another.
    left_sides = _left_sides(matrices[key.A].tocsr(), variables, options)
    rows, counts = zip(left_sides, matrices[key.B].tolist(), strict=True), matrices[key.DIMS]
    for left, right in islice(rows, counts.zero):
        model.addCons(left == right)
    for left, right in islice(rows, counts.nonneg):
        model.addCons(left <= right)
    for size in counts.soc:
        sides = [model.addVar(lb=0), *(model.addVar(lb=None) for _ in range(size - 1))]
        for side, (left, right) in zip(sides, islice(rows, size), strict=True):
            model.addCons(side == right - left)
        squares = pyscipopt.quicksum(side * side for side in sides[1:])
        model.addCons(squares <= sides[0] * sides[0])
    return model, variables


def _new_variables(model: Any, matrices: Any) -> Iterator[Any]:
    lowers, uppers = matrices[key.LOWER_BOUNDS], matrices[key.UPPER_BOUNDS]
    for column, cost in enumerate(matrices[key.C]):
        lower = -math.inf if lowers is None else lowers[column]
        upper = math.inf if uppers is None else uppers[column]
        if column not in matrices[key.BOOL_IDX]:
            kind = "INTEGER" if column in matrices[key.INT_IDX] else "CONTINUOUS"
            yield model.addVar(f"x_{column}", kind, lower, upper, cost)
            continue
        binary = model.addVar(f"x_{column}", "BINARY", 0, 1, cost)
        if lower > 0:
            model.addCons(binary >= lower)
        if upper < 1:
            model.addCons(binary <= upper)
        yield binary


def _left_sides(matrix: Any, variables: list[Any], options: Options) -> Iterator[Any]:
    columns, values = matrix.indices.tolist(), matrix.data.tolist()
    for first, end in pairwise(matrix.indptr.tolist()):
        options.raise_at_limit(0)
        yield pyscipopt.quicksum(values[k] * variables[columns[k]] for k in range(first, end))
