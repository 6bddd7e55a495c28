"""A built CVXPY model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import cvxpy as cp
import numpy as np

from wflopt.core import Rows
from wflopt.core.constraint_rows import ConstraintRows
from wflopt.core.costs import Charges
from wflopt.formulations.data.encoding import DECISIONS, Values
from wflopt.formulations.data.scaling import Scaled


@dataclass
class CvxpyModel:
    """`model` holds the variables by name, as a Pyomo model does. Append to `constraints`."""

    data: Scaled
    model: Any = field(default_factory=SimpleNamespace)
    constraints: list[Any] = field(default_factory=list)
    rows: dict[str, list[Any]] = field(default_factory=dict)
    """The model's own constraints, under the names that they have in Pyomo."""
    editor: Any = None
    """In a model that is handed to a user, this finds their edits."""
    cones = ()
    """Those that need tangents. A solver is given CVXPY's as they are."""

    @property
    def problem(self) -> Any:
        problem = cp.Problem(cp.Minimize(self.model.cost), self.constraints)
        problem.in_own_units = True
        return problem

    def variables(self) -> list[Any]:
        return list(self.problem.variables())

    def size(self) -> dict[str, int]:
        return size_of(self.problem)

    def require(self, name: str, *constraints: Any) -> None:
        self.rows.setdefault(name, []).extend(constraints)
        self.constraints += constraints

    def make_batches_whole(self) -> None:
        m, data, counted = self.model, self.data, self.data.counted
        if len(counted) == 0:
            return
        m.whole_batch = cp.Variable(len(counted), integer=True, name="whole_batch")
        root_unit = np.sqrt(data.batch_unit[counted])  # As in Pyomo, it balances the row.
        in_samples = cp.multiply(root_unit, m.scaled_batch[counted]) == m.whole_batch / root_unit
        self.require("whole_samples", in_samples)
        taking_part = m.selected[counted] if data.instance.selects else 1
        self.require("one_sample", m.whole_batch >= taking_part)

    def add_constraints(self, rows: ConstraintRows) -> None:
        m, data = self.model, self.data
        selected = m.selected if data.instance.selects else np.ones(data.size)
        batch = m.batch if data.has_rows_on_batches else np.zeros(data.size)
        self.require("constraint", *stated(rows, selected, batch, m.round_time))

    def add_costs(self, charges: Charges) -> None:
        m, instance = self.model, self.data.instance
        if instance.selects:
            m.cost += charges.selected @ m.selected + charges.left_out @ (1 - m.selected)
        if instance.charges_samples:
            m.cost += charges.batch @ m.scaled_batch

    def exclude(self, order: Rows) -> None:
        """Demand another set, or another order."""
        m, changes = self.model, 0
        if self.data.instance.selects:
            changes += cp.sum(m.selected) + cp.sum(1 - 2 * m.selected[order])
        if hasattr(m, "before") and len(order) > 1:
            first, second = order[np.array(np.triu_indices(len(order), k=1))]
            changes += cp.sum(1 - m.before[first, second])
        self.constraints.append(changes >= 1)

    def values(self, value_of: Callable[[Any], Any] = lambda part: part.value) -> Values:
        """The variables' values, as arrays by row. By default, those that they now hold."""
        parts = vars(self.model)
        return {name: value_of(parts[name]) for name in DECISIONS if name in parts}


def size_of(problem: Any) -> dict[str, int]:
    variables, rows = problem.variables(), problem.constraints
    return {
        "variables": int(sum(x.size for x in variables)),
        "binaries": int(sum(x.size for x in variables if x.attributes["boolean"])),
        "constraints": int(sum(row.size for row in rows if not isinstance(row, cp.SOC))),
        "cones": int(sum(row.num_cones() for row in rows if isinstance(row, cp.SOC))),
    }


def stated(rows: ConstraintRows, selected: Any, batch: Any, round_time: Any) -> list[Any]:
    """An instance's constraints, over these expressions in its own units."""
    total = rows.round_time * round_time + rows.selected @ selected + rows.batch @ batch
    equal = rows.at_least == rows.at_most
    below, above = ~equal & (rows.at_least > -np.inf), ~equal & (rows.at_most < np.inf)
    constraints = []
    if equal.any():
        constraints.append(total[equal] == rows.at_most[equal])
    if below.any():
        constraints.append(total[below] >= rows.at_least[below])
    if above.any():
        constraints.append(total[above] <= rows.at_most[above])
    return constraints
