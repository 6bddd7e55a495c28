"""An order's program, handed straight to Clarabel, which takes `limit - matrix x` to lie in cones.

A term a / x becomes a variable e. In units where that says e x >= 1, it is a cone: e + x is at
least the length of (e - x, 2).
"""

from typing import Any

import clarabel
import numpy as np
from scipy import sparse

from wflopt.core import Floats
from wflopt.solvers.batches.order_program import OrderProgram

_PRECISION = 1e-11
"""Well inside the checker's tolerance, so that it mostly accepts what Clarabel does."""


def solve_cones(program: OrderProgram, unit: Floats, seconds: float) -> tuple[Floats, Floats]:
    """Clarabel's last point and the prices of the rows, however it ended. They are only as good
    as `unit`, the guess at the size of each unknown."""
    # Equations come first, then upper limits, then lower ones with their signs turned.
    is_equation = program.at_least == program.at_most
    equations = np.flatnonzero(is_equation)
    upper = np.append(equations, np.flatnonzero(np.isfinite(program.at_most) & ~is_equation))
    lower = np.flatnonzero(np.isfinite(program.at_least) & ~is_equation)
    source = np.append(upper, lower)
    limit = np.append(program.at_most[upper], program.at_least[lower])
    sign = np.repeat([1, -1], [len(upper), len(lower)])
    factor = sign / np.maximum(program.sizes(unit)[source], np.abs(limit))

    unknowns, lossy = program.unknowns, program.lossy
    width = unknowns + len(lossy)
    entries = (program.coefficient * unit[program.column], (program.row, program.column))
    rows = sparse.diags_array(factor) @ sparse.csr_array(entries, (len(program), width))[source]
    not_negative = -sparse.eye_array(unknowns, width, format="csr")
    cost = np.append(program.slope * unit, program.numerator[lossy] / unit[lossy])

    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.time_limit = False, 1, max(seconds, 0)
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = _PRECISION
    solution = clarabel.DefaultSolver(
        sparse.csc_array((width, width)),  # The cost has no squares.
        cost / cost.sum(),
        sparse.vstack((rows, not_negative, _cone_rows(program)), format="csr").tocsc(),
        np.concatenate((factor * limit, np.zeros(unknowns), np.tile([0, 0, 2], len(lossy)))),
        [
            clarabel.ZeroConeT(len(equations)),
            clarabel.NonnegativeConeT(len(source) - len(equations) + unknowns),
            *[clarabel.SecondOrderConeT(3)] * len(lossy),
        ],
        settings,
    ).solve()
    prices = np.bincount(source, factor * solution.z[: len(source)], len(program)) * cost.sum()
    return unit * solution.x[:unknowns], prices


def _cone_rows(program: OrderProgram) -> Any:
    """For each term -(e + x), then -(e - x), and an empty row. Each e follows the unknowns."""
    count = len(program.lossy)
    e, x, first = program.unknowns + np.arange(count), program.lossy, 3 * np.arange(count)
    places = np.concatenate((first, first, first + 1, first + 1)), np.concatenate((e, x, e, x))
    signs = np.repeat([-1.0, -1.0, -1.0, 1.0], count)
    return sparse.csr_array((signs, places), (3 * count, program.unknowns + count))
