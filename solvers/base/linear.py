"""A small linear program, handed straight to HiGHS. A modelling tool would take far longer to
state it than HiGHS takes to solve it."""

import itertools
import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wflopt.core import Floats
from wflopt.core.pauses import paused
from wflopt.solvers.base.options import Options

with paused():  # They are slow to import, and may first be needed in the middle of a run.
    import highspy
    from scipy import sparse

WITHOUT_ELIMINATION = {"presolve_rule_off": 1 << 22}
"""On dense rows, HiGHS's Fourier-Motzkin elimination fills the memory and heeds no time limit."""
_SETTINGS = WITHOUT_ELIMINATION | {
    "output_flag": False,
    # Well inside the checker's tolerance, so that it accepts what HiGHS does.
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "mip_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,
    "mip_rel_gap": 1e-6,
    "mip_abs_gap": 0.0,
    "mip_max_nodes": 2000,
}
_OTHER_SETTINGS = {"presolve": "off", "mip_feasibility_tolerance": 1e-8}
"""With the settings above, its search over the integers now and then cuts off the optimum."""
_MOST_STEPS = 10_000
"""Among unbounded integers, HiGHS can dive without end, and counts no nodes while it does."""
_NO_SUB_SEARCHES = {
    f"mip_heuristic_run_{name}": False for name in ("rins", "rens", "root_reduced_cost")
}
"""They can dive too, and their steps cannot be counted."""
_NOISE = 1e-14
_SECONDS_PER_ROW, _SECONDS_PER_ENTRY = 1.5e-5, 1e-6
"""To hand a matrix to a solver and take its first step, which cannot be interrupted."""
_ENDS_WITH_A_BOUND = (
    highspy.HighsModelStatus.kOptimal,
    highspy.HighsModelStatus.kTimeLimit,
    highspy.HighsModelStatus.kInterrupt,
    highspy.HighsModelStatus.kSolutionLimit,  # Its word for the limit on nodes.
)


def has_time_to_solve(options: Options, rows: int, entries: int) -> bool:
    """Whether a solver may still be started on a matrix of this size."""
    estimate = rows * _SECONDS_PER_ROW + entries * _SECONDS_PER_ENTRY
    return not options.overdue and options.can_afford(estimate)


class Solved(NamedTuple):
    point: Floats | None
    """The best that HiGHS found, if any."""
    bound: float
    """From its search over the integers. Infinite if it calls the program infeasible."""
    prices: Floats
    """Of each row, and positive for an upper limit. If there is no point, they show why."""


class LinearRows:
    """Rows `at_least <= matrix x <= at_most`. The matrix is a list of its entries."""

    def __init__(self) -> None:
        self.row, self.column = np.zeros((2, 0), dtype=np.int64)
        self.coefficient, self.at_least, self.at_most = np.zeros((3, 0))

    def __len__(self) -> int:
        return len(self.at_least)

    def add_rows(
        self,
        terms: Sequence[tuple[Any, Any, Any]],
        at_least: ArrayLike = -math.inf,
        at_most: ArrayLike = math.inf,
    ) -> None:
        """Each term is (row, variable, coefficient), with rows counted from 0 for this call.
        Its three parts are broadcast together, and so are the two limits."""
        for term in terms:
            row, column, coefficient = np.broadcast_arrays(*term)
            self.row = np.append(self.row, row + len(self))
            self.column = np.append(self.column, column)
            self.coefficient = np.append(self.coefficient, coefficient)
        at_least, at_most = np.broadcast_arrays(at_least, at_most)
        self.at_least = np.append(self.at_least, at_least)
        self.at_most = np.append(self.at_most, at_most)

    def sums(self, point: Floats) -> Floats:
        return self._by_row(self.coefficient * point[self.column])

    def sizes(self, point: Floats) -> Floats:
        """The sum of the sizes of each row's terms."""
        return self._by_row(np.abs(self.coefficient * point[self.column]))

    def _by_row(self, terms: Floats) -> Floats:
        return np.bincount(self.row, terms, len(self)).astype(np.float64)


class LinearProgram(LinearRows):
    """Everything is given in the instance's own units. HiGHS works to absolute tolerances, so it
    gets each variable divided by its `unit`, and each row and the cost divided by their sizes."""

    def __init__(self, unit: Floats, lower: Floats, upper: Floats) -> None:
        super().__init__()
        self.unit, self.lower, self.upper = unit, lower, upper
        self.whole = np.zeros(len(unit), dtype=bool)
        """The variables that are integers. Their unit must be 1."""

    def minimise(
        self,
        cost: Floats,
        seconds: float = math.inf,
        gap: float | None = None,
        doubt_from: float | None = None,
    ) -> Solved:
        """With integers, it ends within this absolute `gap` of the optimum, or else 1e-6 of it. A
        bound of `doubt_from` or more stands only if a search with other settings agrees."""
        if doubt_from is None:
            return self._solve(cost, seconds, gap, {})
        started = time.perf_counter()
        if (first := self._solve(cost, seconds, gap, {})).bound < doubt_from:
            return first
        second = self._solve(cost, seconds - (time.perf_counter() - started), gap, _OTHER_SETTINGS)
        return second if second.bound < first.bound else first

    def _solve(
        self, cost: Floats, seconds: float, gap: float | None, other: dict[str, Any]
    ) -> Solved:
        coefficient = self.coefficient * self.unit[self.column]
        size = np.zeros(len(self))
        np.maximum.at(size, self.row, np.abs(coefficient))
        # An empty row must be seen to fail, however small its limit.
        missed = np.maximum(self.at_least, -self.at_most)
        size = np.where(size > 0, size, np.where(missed > 0, missed, 1))
        shape = (len(self), len(self.unit))
        matrix = sparse.csc_array((coefficient / size[self.row], (self.row, self.column)), shape)
        cost_size = np.abs(cost * self.unit).max() or 1

        program = highspy.HighsLp()
        program.num_row_, program.num_col_ = shape
        program.col_cost_ = cost * self.unit / cost_size
        program.col_lower_, program.col_upper_ = self.lower / self.unit, self.upper / self.unit
        program.row_lower_, program.row_upper_ = self.at_least / size, self.at_most / size
        columns = program.a_matrix_
        columns.start_, columns.index_, columns.value_ = matrix.indptr, matrix.indices, matrix.data
        settings: dict[str, Any] = _SETTINGS | other | {"time_limit": float(max(seconds, 0))}
        if gap is not None:
            settings |= {"mip_rel_gap": 0.0, "mip_abs_gap": float(gap / cost_size)}
        if has_integers := self.whole.any():
            program.integrality_ = [highspy.HighsVarType(int(flag)) for flag in self.whole]
        else:
            settings["presolve"] = "off"  # It takes longer than the solve.
        if np.isinf(self.upper[self.whole]).any():
            settings |= _NO_SUB_SEARCHES
        highs, steps = highspy.Highs(), itertools.count()
        # Python runs here, and so does Ctrl-C.
        highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(next(steps) > _MOST_STEPS))
        for name, value in settings.items():
            highs.setOptionValue(name, value)
        highs.passModel(program)
        highs.run()

        status, info, solution = highs.getModelStatus(), highs.getInfo(), highs.getSolution()
        if status == highspy.HighsModelStatus.kInfeasible:
            ray = np.zeros(len(self)) if has_integers else highs.getDualRay()[2]
            return Solved(None, math.inf, _as_prices(ray) / size)
        found = info.primal_solution_status == highspy.kSolutionStatusFeasible
        has_bound = has_integers and status in _ENDS_WITH_A_BOUND
        return Solved(
            np.array(solution.col_value) * self.unit if found else None,
            info.mip_dual_bound * cost_size if has_bound else -math.inf,
            _as_prices(solution.row_dual if solution.dual_valid else 0.0) * cost_size / size,
        )


def _as_prices(duals: ArrayLike) -> Floats:
    """HiGHS has the other sign, and leaves rounding errors on rows that play no part."""
    size = np.abs(duals)
    return np.where(size > _NOISE * size.max(initial=0), np.negative(duals), 0)
