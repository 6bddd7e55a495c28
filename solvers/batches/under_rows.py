"""The best batches for a given upload order, under any rows and costs, by general solvers.

Solvers suggest points and prices. The checker decides whether a point is a schedule, and
`OrderProgram` what the prices prove.
"""

import math
from dataclasses import replace
from typing import Any

import clarabel
import numpy as np
from scipy import sparse

from wflopt.core import Floats, Instance, Schedule
from wflopt.core.tolerances import CLEAR_GAIN
from wflopt.solvers.base.linear import has_time_to_solve
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.nudging import nudged_point
from wflopt.solvers.batches.order_program import FIRST_START, HAIR, Found, OrderProgram
from wflopt.solvers.batches.whole_under_rows import search_whole_batches

_MOST_SOLVES = 8
"""One or two are usual. Each takes its units from the one before."""
_FINER = 1e-6
"""Where a solver takes an unknown for 0, its unit may be too coarse, and shrinks by this much."""
_PRECISION = 1e-11
"""Well inside the checker's tolerance, so that it mostly accepts what Clarabel does."""


def search_batches(instance: Instance, usual: Schedule, options: Options) -> Found:
    """`usual` is the order's best schedule with fractions, and without constraints or costs. An
    order that misses the rows by a hair gets the batches that the checker accepts."""
    if not has_time_to_solve(options, 2 * len(usual), 3 * len(usual)):  # The devices' own rows.
        return Found(stopped=True)
    for leeway in (HAIR,) if instance.integer else (0, HAIR):
        program = OrderProgram(instance, usual.order, leeway)
        found = _Search(program, usual, options).run()
        if found.schedule is not None or found.bound == math.inf or options.overdue:
            break
    if instance.integer and found.schedule is not None:
        return search_whole_batches(instance, program, found, options)
    return found


class _Search:
    def __init__(self, program: OrderProgram, usual: Schedule, options: Options) -> None:
        self.program, self.options = program, options
        self.unit = program.point_of(usual)
        of_samples = float(program.slope[program.batches] @ usual.batch)
        self.found = Found(bound=program.cost(self.unit) - of_samples)
        if program.instance.pooled:  # The first start or a batch may be 0, which is no unit.
            self.unit[FIRST_START] += program.uploads
            self.unit[program.batches] = usual.batch.mean()
        self.unit[1:] = np.maximum(self.unit[1:], program.least_batch)

    def run(self) -> Found:
        program, first_unit = self.program, self.unit
        found = self._solve()
        has_shrunk = (self.unit < _FINER * first_unit)[program.lossy].any()
        if has_shrunk and found.bound < math.inf and not self.options.out_of_time:
            # The batches that were found may be nothing but rounding errors.
            _, prices = self._with_largest_batches(first_unit)
            if program.is_impossible_at(prices):
                return Found(bound=math.inf)
        return found

    def _solve(self) -> Found:
        program, found = self.program, self.found
        for _ in range(_MOST_SOLVES):
            if not has_time_to_solve(self.options, len(program), len(program.row)):
                return replace(found, stopped=True)
            point, prices = solve_cones(program, self.unit, self.options.seconds_left)
            if program.is_impossible_at(prices):
                return Found(bound=math.inf)
            self._offer(point)
            found.raise_bound(program.bound(prices, found.cost))
            if program.is_close(found, CLEAR_GAIN) or self.options.out_of_time:
                return found
            if found.schedule is None:
                any_point, prices = self._with_largest_batches(self.unit)
                if program.is_impossible_at(prices):
                    return Found(bound=math.inf)
                if any_point is None:
                    return found
                self.unit = np.maximum(any_point, _FINER * self.unit)
                self._offer(any_point)
        return found

    def _offer(self, rough: Floats) -> None:
        point = nudged_point(self.program, rough, self.unit, self.options)
        if point is not None:
            self.found.offer(self.program.schedule_at(point), self.program.cost(point))
            self.unit = np.where(point > 0, point, self.unit)

    def _with_largest_batches(self, unit: Floats) -> tuple[Floats | None, Floats]:
        """Whether any point has a finite loss is a linear question, which the simplex method
        settles more sharply: make the least lossy unknown large, as a share of its unit."""
        program, lossy = self.program, self.program.lossy
        origin, places = np.zeros(program.unknowns), np.arange(len(lossy))
        linear = program.moves_from(origin, np.append(unit, 1))
        linear.upper[-1] = 1
        at_least_the_share = [(places, lossy, 1), (places, program.unknowns, -unit[lossy])]
        linear.add_rows(at_least_the_share, at_least=np.zeros(len(lossy)))
        point, _, prices = linear.minimise(np.append(origin, -1), self.options.seconds_left)
        return None if point is None else point[:-1], prices[: len(program)]


def solve_cones(program: OrderProgram, unit: Floats, seconds: float) -> tuple[Floats, Floats]:
    """Clarabel's last point and the prices of the rows, however it ended. They are only as good
    as `unit`, the guess at the size of each unknown.

    It takes `limit - matrix x` to lie in cones. A term a / x becomes a variable e. In units where
    that says e x >= 1, it is a cone: e + x is at least the length of (e - x, 2).
    """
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
