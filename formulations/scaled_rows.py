"""An instance's constraints at a size that a solver can handle."""

from dataclasses import replace

import numpy as np

from wflopt.core.constraint_rows import ConstraintRows
from wflopt.formulations.data.scaling import Scaled

_MOST_COEFFICIENT = 1e6
_MOST_LIMIT = 1e15
"""Solvers refuse a limit that is not far above this."""


def scaled_rows(data: Scaled) -> ConstraintRows:
    """The same rows over `selected`, `batch` and `round_time`, each divided by its size.

    That is its largest term. Where this is a big-M, which the reference schedule does not pay,
    the terms that it does pay count instead, so that the solver's tolerance does not hide them.
    """
    rows, schedule = data.instance.constraint_rows, data.reference.schedule
    largest_term = np.maximum.reduce([
        abs(rows.selected).max(axis=1).toarray().ravel(),
        abs(rows.batch).multiply(data.batch_unit).max(axis=1).toarray().ravel(),
        np.abs(rows.round_time) * data.time_unit,
    ])  # fmt: skip
    paid = rows.values(schedule.order, schedule.batch, data.time_unit)[1]
    nearest_limit = np.minimum(np.abs(rows.at_least), np.abs(rows.at_most))
    usual = np.maximum(paid, nearest_limit)
    size = np.clip(usual, largest_term / _MOST_COEFFICIENT, largest_term)
    size = np.where(usual > 0, size, largest_term)
    size = np.where(size > 0, size, np.where(usual > 0, usual, 1))  # For a row without terms.
    at_least, at_most = rows.at_least / size, rows.at_most / size
    return replace(
        rows,
        selected=rows.selected.multiply(1 / size[:, None]).tocsr(),
        batch=rows.batch.multiply(1 / size[:, None]).tocsr(),
        round_time=rows.round_time / size,
        at_least=np.minimum(at_least, _MOST_LIMIT),
        at_most=np.maximum(at_most, -_MOST_LIMIT),
    )
