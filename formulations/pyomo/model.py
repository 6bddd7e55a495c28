"""A built Pyomo model with its cones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.modeling import unique_component_name

from wflopt.core import Rows, Schedule
from wflopt.core.constraint_rows import ConstraintRows
from wflopt.core.costs import Charges
from wflopt.formulations.data.encoding import DECISIONS, Values, encode
from wflopt.formulations.data.scaling import Scaled
from wflopt.formulations.pyomo.cone import Cone, Span


@dataclass
class PyomoModel:
    """`model` holds the linear rows. HiGHS has no cones, so those are met by adding tangents."""

    data: Scaled
    model: Any
    cones: list[Cone]
    prepare_file: Callable[["PyomoModel"], dict[str, Span]] = lambda built: {}
    """Adds any rows that only an exported file needs, and gives the slopes that the cones can
    have, by name. A cone that it leaves out gets tangents of every slope."""
    fixed_before: Any = 0
    """The pairs whose order is settled, and so have no variable."""
    start_unit: Any = 1.0
    """The units of the variable `start`, where they differ from the model's unit of time."""
    encode_more: Callable[[Values], Values] = lambda values: {}
    """From a schedule's values of the usual variables, those of the model's own."""
    tangents: Any = None
    """The rows that solving has added."""
    editor: Any = None
    """In a model that is handed to a user, this finds their edits."""

    @property
    def problem(self) -> Any:
        """What a solver is given."""
        return self.model

    def variables(self) -> list[Any]:
        return list(self.model.component_data_objects(pyo.Var))

    def size(self) -> dict[str, int]:
        size = size_of(self.model, self.variables()) | {"cones": len(self.cones)}
        if self.tangents is not None:
            size["constraints"] -= len(self.tangents)
        return size

    def make_batches_whole(self) -> None:
        model, data = self.model, self.data
        model.whole_batch = pyo.Var(data.counted.tolist(), domain=pyo.NonNegativeIntegers)
        root_unit = np.sqrt(data.batch_unit)  # Divided by this, no coefficient is far from 1.

        @model.Constraint(data.counted.tolist())
        def whole_samples(m: Any, i: int) -> Any:
            return root_unit[i] * m.scaled_batch[i] == m.whole_batch[i] / root_unit[i]

        @model.Constraint(data.counted.tolist())
        def one_sample(m: Any, i: int) -> Any:
            return m.whole_batch[i] >= (m.selected[i] if data.instance.selects else 1)

    def add_constraints(self, rows: ConstraintRows) -> None:
        """They go by number, since a name may be any text, and two may be the same."""
        model, selects = self.model, self.data.instance.selects

        @model.Constraint(range(len(rows)))
        def constraint(m: Any, row: int) -> Any:
            terms = [rows.round_time[row] * m.round_time]
            terms += [factor * m.batch[i] for i, factor in _entries(rows.batch, row)]
            for i, factor in _entries(rows.selected, row):
                terms.append(factor * m.selected[i] if selects else factor)
            return rows.at_least[row], pyo.quicksum(terms), rows.at_most[row]

    def add_costs(self, charges: Charges) -> None:
        m, instance = self.model, self.data.instance
        if instance.selects:
            m.cost.expr += pyo.quicksum(
                charges.selected[i] * x + charges.left_out[i] * (1 - x)
                for i, x in m.selected.items()
            )
        if instance.charges_samples:
            m.cost.expr += pyo.quicksum(charges.batch[i] * m.scaled_batch[i] for i in m.DEVICES)

    def add_tangent(self, cone: Cone, slope: float) -> None:
        if self.tangents is None:
            self.tangents = pyo.Constraint(pyo.Any)
            self.model.add_component(unique_component_name(self.model, "tangent"), self.tangents)
        self.tangents[cone.name, len(self.tangents)] = cone.tangent(slope)

    def exclude(self, order: Rows) -> None:
        """Demand another set, or another order."""
        m, rows = self.model, order.tolist()
        if m.component("excluded") is None:
            m.excluded = pyo.ConstraintList()
        changes = []
        if self.data.instance.selects:
            changes += [1 - x if i in rows else x for i, x in m.selected.items()]
        if m.component("before") is not None:
            changes += [1 - m.before[arc] for arc in combinations(rows, 2) if arc in m.ARCS]
        m.excluded.add(sum(changes) >= 1)

    def values(self, value_of: Callable[[Any], float] = lambda entry: entry.value or 0.0) -> Values:
        """The variables' values, as arrays by row. By default, those that they now hold."""
        values: Values = {}
        for variable in self.model.component_objects(pyo.Var):
            if variable.name in DECISIONS:
                array = np.zeros((self.data.size,) * variable.dim())
                for index, entry in variable.items():
                    array[() if index is None else index] = value_of(entry)
                values[variable.name] = array
        if "before" in values:
            values["before"] += self.fixed_before
        return values

    def assign_schedule(self, schedule: Schedule) -> None:
        values = encode(self.data, schedule)
        values |= {"start": values["start"] / self.start_unit} | self.encode_more(values)
        for name, array in values.items():
            variable = self.model.component(name)
            if variable is None:
                continue
            for index, entry in variable.items():
                if not entry.fixed:  # A fixed variable's value is a user's constraint.
                    value = array if index is None else array[index]
                    entry.set_value(float(value), skip_validation=True)


def size_of(model: Any, variables: list[Any]) -> dict[str, int]:
    return {
        "variables": len(variables),
        "binaries": sum(variable.is_binary() for variable in variables),
        "constraints": model.nconstraints(),
        "cones": 0,
    }


def _entries(matrix: Any, row: int) -> Iterator[tuple[int, float]]:
    """The columns and values of one row of a sparse matrix."""
    places = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return zip(matrix.indices[places].tolist(), matrix.data[places].tolist(), strict=True)
