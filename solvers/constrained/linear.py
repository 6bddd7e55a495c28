"""A small linear program, handed straight to HiGHS. A modelling tool would take far longer to
state it than HiGHS takes to solve it."""

import math
from collections.abc import Sequence
from typing import Any

import highspy
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from wflopt.core import Floats

_SETTINGS = {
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


class LinearProgram:
    """Everything is given in the instance's own units. HiGHS works to absolute tolerances, so it
    gets each variable divided by its `unit`, and each row and the cost divided by their sizes."""

    def __init__(self, unit: Floats, lower: Floats, upper: Floats) -> None:
        self.unit, self.lower, self.upper = unit, lower, upper
        self.whole = np.zeros(len(unit), dtype=bool)
        """The variables that are integers. Their unit must be 1."""
        self.blocks: list[tuple[ArrayLike, ...]] = []
        self.row_count = 0
        self.infeasible = False
        """After `minimise`: whether HiGHS proved that there is no solution."""

    def add_rows(
        self,
        terms: Sequence[tuple[Any, Any, Any]],
        at_least: ArrayLike = -math.inf,
        at_most: ArrayLike = math.inf,
    ) -> None:
        """Each term is (row, variable, coefficient), with rows counted from 0 for this call.
        Its three parts are broadcast together, and so are the two limits."""
        at_least, at_most = np.broadcast_arrays(np.atleast_1d(at_least), np.atleast_1d(at_most))
        parts = zip(
            *(np.broadcast_arrays(*map(np.atleast_1d, term)) for term in terms), strict=True
        )
        row, variable, coefficient = (np.concatenate(part) for part in parts)
        self.blocks.append((row + self.row_count, variable, coefficient, at_least, at_most))
        self.row_count += len(at_least)

    def minimise(self, cost: Floats, seconds: float = math.inf) -> Floats | None:
        """The best solution that HiGHS finds, if any."""
        row, variable, coefficient, at_least, at_most = map(
            np.concatenate, zip(*self.blocks, strict=True)
        )
        coefficient = coefficient * self.unit[variable]
        size = np.zeros(self.row_count)
        np.maximum.at(size, row, np.abs(coefficient))
        size[size == 0] = 1
        shape = (self.row_count, len(self.unit))
        matrix = sparse.csc_array((coefficient / size[row], (row, variable)), shape)
        cost = cost * self.unit

        program = highspy.HighsLp()
        program.num_row_, program.num_col_ = shape
        program.col_cost_ = cost / (np.abs(cost).max() or 1)
        program.col_lower_, program.col_upper_ = self.lower / self.unit, self.upper / self.unit
        program.row_lower_, program.row_upper_ = at_least / size, at_most / size
        columns = program.a_matrix_
        columns.start_, columns.index_, columns.value_ = matrix.indptr, matrix.indices, matrix.data
        highs = highspy.Highs()
        for name, value in (_SETTINGS | {"time_limit": float(max(seconds, 0))}).items():
            highs.setOptionValue(name, value)
        if self.whole.any():
            program.integrality_ = [highspy.HighsVarType(int(flag)) for flag in self.whole]
        else:
            highs.setOptionValue("presolve", "off")  # It takes longer than the solve.
        highs.passModel(program)
        highs.run()
        self.infeasible = highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible
        if highs.getInfo().primal_solution_status != highspy.kSolutionStatusFeasible:
            return None
        solution: Floats = np.array(highs.getSolution().col_value) * self.unit
        return solution
