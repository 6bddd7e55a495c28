"""A built CVXPY model."""

from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import cvxpy as cp
import numpy as np

from wflopt.core.constraint_rows import ConstraintRows
from wflopt.formulations.catalogue import ModelMethod
from wflopt.formulations.cvxpy.edits import CvxpyEditor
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
    method: ModelMethod | None = None
    editor: CvxpyEditor | None = None
    """These two are set in a model that is handed to a user."""

    @property
    def problem(self) -> Any:
        problem = cp.Problem(cp.Minimize(self.model.cost), self.constraints)
        problem.in_own_units = True
        return problem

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

    def watch_for_edits(self, method: ModelMethod) -> None:
        self.method, self.editor = method, CvxpyEditor(self)

    def values(self) -> Values:
        """The variables' current values, as arrays by row."""
        return {name: part.value for name, part in vars(self.model).items() if name in DECISIONS}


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
