"""Finding a user's edits in a Pyomo model, and carrying them over to another."""

from typing import Any

import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap
from pyomo.core.expr import identify_variables, replace_expressions

from wflopt.formulations.edits import COST_EDITED, PUBLIC, ROW_REMOVED, Edits

_ADDED_BY_SOLVING = ("tangent", "excluded")


class PyomoEditor:
    """Made when the model is new, to remember what it held then."""

    def __init__(self, built: Any) -> None:
        self.model = model = built.model
        self.cost = model.cost.expr
        self.rows = ComponentMap((row, row.expr) for row in _active(model, pyo.Constraint))
        self.variables = ComponentMap(
            (variable, (variable.bounds, variable.domain)) for variable in _active(model, pyo.Var)
        )
        self.stands_for = ComponentMap(
            (variable, name)
            for name in PUBLIC
            if model.component(name) is not None
            for entry in model.component(name).values()
            for variable in identify_variables(entry)
        )

    def edits(self) -> Edits:
        edits, objectives = Edits(), _active(self.model, pyo.Objective)
        if (
            len(objectives) != 1
            or objectives[0].expr is not self.cost
            or not objectives[0].is_minimizing()
        ):
            edits.refusal = COST_EDITED
        kept = 0
        for row in _active(self.model, pyo.Constraint):
            if self.rows.get(row) is row.expr:
                kept += 1
            elif row.parent_component().name not in _ADDED_BY_SOLVING:
                edits.rows.append(row.expr)
                if row.body.polynomial_degree() not in (0, 1):
                    edits.refusal = (
                        f"the constraint {row.name} is not linear, and HiGHS takes only linear "
                        "rows. The cvxpy models take convex ones too"
                    )
        self._add_changed_bounds(edits)
        for expression in edits.rows:
            for variable in identify_variables(expression):
                if variable in self.variables:
                    edits.mention(variable.name, self.stands_for.get(variable))
        if kept < len(self.rows):
            edits.doubt = ROW_REMOVED
        return edits

    def _add_changed_bounds(self, edits: Edits) -> None:
        for variable, ((lower, upper), domain) in self.variables.items():
            if variable.fixed:
                edits.rows.append(variable == variable.value)
            if variable.lb is not None and variable.lb != lower:
                edits.rows.append(variable >= variable.lb)
            if variable.ub is not None and variable.ub != upper:
                edits.rows.append(variable <= variable.ub)
            if variable.domain is not domain:
                edits.doubt = f"the domain of {variable.name} was changed"

    def carry_over(self, edits: Edits, other: Any) -> None:
        """Add the edits to another model in the same units."""
        twins = {id(variable): twin for variable, twin in self._twins(other)}
        other.model.edits = pyo.ConstraintList()
        for expression in edits.rows:
            other.model.edits.add(replace_expressions(expression, twins))

    def copy_values_from(self, other: Any) -> None:
        for variable, twin in self._twins(other):
            if not variable.fixed:
                variable.set_value(twin.value, skip_validation=True)

    def _twins(self, other: Any) -> list[tuple[Any, Any]]:
        return [
            (variable, family[variable.index()])
            for variable in self.variables
            if (family := other.model.component(variable.parent_component().name)) is not None
        ]


def _active(model: Any, kind: Any) -> list[Any]:
    return list(model.component_data_objects(kind, active=True))
