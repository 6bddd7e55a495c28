"""What a user's CVXPY rows hold, and whether a solver would honour all of it."""

from typing import Any

import cvxpy as cp
import numpy as np

from wflopt.core import Floats
from wflopt.solvers.mip.solver import in_range, require_in_range

_WIDEST_SPREAD = 1e6


def name_of(row: Any) -> str:
    return f"{row!s:.80}"


def require_usable(problem: Any) -> None:
    if not isinstance(problem.objective, cp.Minimize):
        raise ValueError("a Model must minimise the instance's objective")
    if not problem.variables():
        raise ValueError("the Model has no variable")
    if not problem.objective.is_dcp():
        raise ValueError("the objective is not convex by CVXPY's rules")
    for row in problem.constraints:
        require_convex(row)
    require_rows_in_range(problem.constraints)


def require_convex(row: Any) -> None:
    if not row.is_dcp():
        raise ValueError(f"the constraint {name_of(row)} is not convex by CVXPY's rules")


def require_rows_in_range(rows: list[Any]) -> None:
    """Compiling takes long, so the rows are tried one by one only to name the culprit."""
    rows = [row for row in rows if _is_linear(row)]
    if rows and not in_range(*_coefficients(rows)).all():
        for row in rows:
            require_in_range(name_of(row), *_coefficients([row]))


def enlarged(row: Any) -> Any:
    """A solver's tolerance is absolute, so it would not notice a linear row of small numbers."""
    if not _is_linear(row):
        return row
    matrix = _compiled([row.expr == 0])[cp.settings.A][: row.size]
    sizes = abs(matrix).max(axis=1).toarray().reshape(row.shape, order="F")
    sizes = np.where(sizes > 0, np.minimum(sizes, 1), 1)
    if (sizes == 1).all():
        return row
    return row.copy([cp.multiply(1 / sizes, side) for side in row.args])


def require_modest_big_m(row: Any) -> None:
    """SCIP's tolerance grows with a row's numbers. Beyond this spread, its bounds can be false."""
    if not _is_linear(row):
        return
    data = _compiled([row.expr == 0])
    sizes = abs(data[cp.settings.A][: row.size]).tocsc()
    is_whole = np.zeros(sizes.shape[1], dtype=bool)
    is_whole[[*data[cp.settings.BOOL_IDX], *data[cp.settings.INT_IDX]]] = True
    on_whole, on_others = sizes @ is_whole, sizes @ ~is_whole
    if ((on_others > 0) & (on_whole > _WIDEST_SPREAD * on_others)).any():
        raise ValueError(f"in the constraint {name_of(row)}, the solver needs a smaller big-M")


def _is_linear(row: Any) -> bool:
    is_relation = isinstance(row, cp.constraints.Equality | cp.constraints.Inequality)
    return is_relation and row.expr.is_affine() and bool(row.variables())


def _coefficients(rows: list[Any]) -> tuple[Floats, Floats]:
    """With the largest size that each one's variable can have."""
    data = _compiled(rows)
    entries, count = data[cp.settings.A].tocoo(), len(data[cp.settings.C])
    ends = (data[cp.settings.LOWER_BOUNDS], data[cp.settings.UPPER_BOUNDS])
    reach = np.max([np.full(count, np.inf) if end is None else abs(end) for end in ends], axis=0)
    reach[list(data[cp.settings.BOOL_IDX])] = 1
    return entries.data, reach[entries.col]


def _compiled(rows: list[Any]) -> Any:
    return cp.Problem(cp.Minimize(0), rows).get_problem_data(cp.SCIP)[0]
