"""A Pyomo model with its cones, and the parts that several models share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from wflopt.core import Schedule
from wflopt.formulations.encoding import Values, encode
from wflopt.formulations.precedence import Precedence, index_tuples
from wflopt.formulations.scaling import Scaled


@dataclass(frozen=True)
class Cone:
    """x y >= z^2 with x, y, z >= 0, where each is linear in the variables."""

    name: str
    x: Any
    y: Any
    z: Any

    @property
    def parts(self) -> tuple[Any, Any, Any]:
        return self.x, self.y, self.z

    def tangent(self, slope: float) -> Any:
        """A linear row that the whole cone satisfies, and that is tight where z / y = slope."""
        return self.x >= 2 * slope * self.z - slope**2 * self.y


@dataclass
class PyomoModel:
    """`model` holds the linear rows. HiGHS has no cones, so those are met by adding tangents."""

    data: Scaled
    model: Any
    cones: list[Cone]
    fixed_before: Any = 0
    """The pairs whose order is settled, and so have no variable."""
    start_unit: Any = 1.0
    """The units of the variable `start`, where they differ from the model's unit of time."""
    variant: str = "best"
    editor: Any = None
    """Set in a model that is handed to a user."""

    def values(self) -> Values:
        """The variables' current values, as arrays by row."""
        values: Values = {}
        for variable in self.model.component_objects(pyo.Var):
            if variable.name in ("selected", "before", "lead", "makespan", "work"):
                array = np.zeros((self.data.size,) * variable.dim())
                for index, entry in variable.items():
                    array[() if index is None else index] = entry.value or 0.0
                values[variable.name] = array
        if "before" in values:
            values["before"] += self.fixed_before
        return values

    def assign_schedule(self, schedule: Schedule) -> None:
        values = encode(self.data, schedule)
        self.assign(values | {"start": values["start"] / self.start_unit})

    def assign(self, values: Values) -> None:
        for name, array in values.items():
            variable = self.model.component(name)
            for index, entry in () if variable is None else variable.items():
                if not entry.fixed:  # A fixed variable's value is a user's constraint.
                    value = array if index is None else array[index]
                    entry.set_value(float(value), skip_validation=True)


def new_model(name: str, data: Scaled) -> Any:
    model = pyo.ConcreteModel(name)
    model.DEVICES = pyo.Set(initialize=range(data.size))
    return model


def add_selection(model: Any, data: Scaled) -> None:
    """Someone takes part, and the round ends within the horizon."""
    model.selected = pyo.Var(model.DEVICES, domain=pyo.Binary)
    model.makespan = pyo.Var(bounds=(0, data.horizon))
    model.round_time = pyo.Expression(expr=data.time_unit * model.makespan)
    model.someone = pyo.Constraint(expr=pyo.quicksum(model.selected.values()) >= 1)


def uploads(model: Any, data: Scaled) -> Any:
    """The upload time of all who take part."""
    return pyo.quicksum(data.upload_time[i] * model.selected[i] for i in model.DEVICES)


def add_before(model: Any, precedence: Precedence, arcs: Any) -> None:
    """A binary for each of these ordered pairs, with no three of them in a cycle."""
    model.ARCS = pyo.Set(initialize=index_tuples(np.argwhere(arcs)), dimen=2)
    model.before = pyo.Var(model.ARCS, domain=pyo.Binary)

    @model.Constraint(index_tuples(precedence.cycles()))
    def no_cycle(m: Any, i: int, j: int, k: int) -> Any:
        around = (m.before[arc] if arc in m.ARCS else 1 for arc in ((i, j), (j, k), (k, i)))
        return sum(around) <= 2


def add_order_of_selected(model: Any, precedence: Precedence) -> None:
    """Two devices are ordered, one way or the other, exactly when both take part."""
    add_before(model, precedence, precedence.possible)

    def ordered(m: Any, i: int, j: int) -> Any:
        return sum(m.before[arc] for arc in ((i, j), (j, i)) if arc in m.ARCS)

    pairs = [(i, j) for i in model.DEVICES for j in model.DEVICES if i != j]

    @model.Constraint([(i, j) for i, j in pairs if i < j])
    def ordered_if_both(m: Any, i: int, j: int) -> Any:
        return ordered(m, i, j) >= m.selected[i] + m.selected[j] - 1

    @model.Constraint(pairs)
    def ordered_only_if_selected(m: Any, i: int, j: int) -> Any:
        return ordered(m, i, j) <= m.selected[i]
