"""The coefficients of a user's CVXPY constraints, as a solver would get them."""

from typing import Any

import cvxpy as cp
import numpy as np

from wflopt.formulations.coefficients import why_out_of_range

_WIDEST_SPREAD = 1e6


def name_of(row: Any) -> str:
    return f"{row!s:.80}"


def why_rows_out_of_range(rows: list[Any]) -> str | None:
    """Compiling takes long, so the rows are tried one by one only to name the culprit."""
    rows = [row for row in rows if _is_linear(row)]
    if not (rows and _why_out_of_range("", rows)):
        return None
    return next(filter(None, (_why_out_of_range(name_of(row), [row]) for row in rows)), None)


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


def why_big_m_is_too_big(row: Any) -> str | None:
    """SCIP's tolerance grows with a row's numbers. Beyond this spread, its bounds can be false."""
    if not _is_linear(row):
        return None
    data = _compiled([row.expr == 0])
    sizes = abs(data[cp.settings.A][: row.size]).tocsc()
    is_whole = np.zeros(sizes.shape[1], dtype=bool)
    is_whole[[*data[cp.settings.BOOL_IDX], *data[cp.settings.INT_IDX]]] = True
    on_whole, on_others = sizes @ is_whole, sizes @ ~is_whole
    if not ((on_others > 0) & (on_whole > _WIDEST_SPREAD * on_others)).any():
        return None
    return f"in the constraint {name_of(row)}, the solver needs a smaller big-M"


def _is_linear(row: Any) -> bool:
    is_relation = isinstance(row, cp.constraints.Equality | cp.constraints.Inequality)
    return is_relation and row.expr.is_affine() and bool(row.variables())


def _why_out_of_range(name: str, rows: list[Any]) -> str | None:
    data = _compiled(rows)
    entries, count = data[cp.settings.A].tocoo(), len(data[cp.settings.C])
    ends = (data[cp.settings.LOWER_BOUNDS], data[cp.settings.UPPER_BOUNDS])
    reach = np.max([np.full(count, np.inf) if end is None else abs(end) for end in ends], axis=0)
    reach[list(data[cp.settings.BOOL_IDX])] = 1
    return why_out_of_range(name, entries.data, reach[entries.col])


def _compiled(rows: list[Any]) -> Any:
    return cp.Problem(cp.Minimize(0), rows).get_problem_data(cp.SCIP)[0]
