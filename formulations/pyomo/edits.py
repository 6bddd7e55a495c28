"""Finding a user's edits in a Pyomo model, and carrying them over to another."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap, ComponentSet
from pyomo.core.expr import identify_variables

from wflopt.formulations.edits import COST_EDITED, PUBLIC, ROW_REMOVED, SLACK, Edits
from wflopt.formulations.pyomo.contents import LinearRow, active, why_not_passed_on


class PyomoEditor:
    """Made when the model is new, to remember what it held then."""

    def __init__(self, built: Any) -> None:
        self.built, self.model = built, built.model
        model = self.model
        self.cost = model.cost.expr
        self.rows = ComponentMap((row, row.expr) for row in active(model, pyo.Constraint))
        self.expressions = ComponentMap((part, part.expr) for part in active(model, pyo.Expression))
        self.variables = ComponentMap((x, (x.bounds, x.domain)) for x in active(model, pyo.Var))
        self.stands_for = ComponentMap(
            (variable, name)
            for name in PUBLIC
            if model.component(name) is not None
            for entry in model.component(name).values()
            for variable in identify_variables(entry)
        )

    def edits(self) -> Edits:
        edits = Edits(refusal=self._why_refused())
        if edits.refusal:
            return edits
        kept = 0
        for row in active(self.model, pyo.Constraint):
            if self.rows.get(row) is row.expr:
                kept += 1
            elif row.parent_component() is self.built.tangents:
                continue
            elif linear := LinearRow.of(row):
                edits.rows.append(_enlarged(linear))
            else:
                edits.refusal = (
                    f"the constraint {row.name} is not linear, as the pyomo models need. "
                    "The cvxpy models take convex ones too"
                )
        edits.rows += self._changed_bounds()
        for row in edits.rows:
            edits.refusal = edits.refusal or row.why_out_of_range()
            for variable in row.variables:
                if variable in self.variables:
                    edits.mention(variable.name, self.stands_for.get(variable))
        for variable, (_, domain) in self.variables.items():
            if variable.domain is not domain:
                edits.doubt = f"the domain of {variable.name} was changed"
        if kept < len(self.rows):
            edits.doubt = ROW_REMOVED
        return edits

    def _why_refused(self) -> str | None:
        if self.built.model is not self.model:
            return "`model` was replaced by another. Edit or transform it in place"
        objectives = active(self.model, pyo.Objective)
        if (
            len(objectives) != 1
            or objectives[0].expr is not self.cost
            or not objectives[0].is_minimizing()
        ):
            return COST_EDITED
        for part, meaning in self.expressions.items():
            if part.expr is not meaning:
                return f"only constraints may be edited, not the expression {part.name}"
        for variable in self.variables:
            if variable.fixed and variable.value is None:
                return f"{variable.name} is fixed, but has no value"
        return why_not_passed_on(self.model, takes_sos=False)

    def _changed_bounds(self) -> Iterator[LinearRow]:
        for x, ((lower, upper), _) in self.variables.items():
            if x.fixed:
                yield LinearRow(f"that fixes {x.name}", x.value, x.value, (x,), (1.0,))
            if x.lb is not None and x.lb != lower:
                yield LinearRow(f"that bounds {x.name}", x.lb, math.inf, (x,), (1.0,))
            if x.ub is not None and x.ub != upper:
                yield LinearRow(f"that bounds {x.name}", -math.inf, x.ub, (x,), (1.0,))

    def carry_over(self, edits: Edits, other: Any) -> None:
        """Add the edits to another model in the same units."""
        twins, model = ComponentMap(self._twins(other)), other.model
        users_own = [x for row in edits.rows for x in row.variables if x not in self.variables]
        model.users_variables = pyo.Reference(list(ComponentSet(users_own)), ctype=pyo.Var)
        model.edits = pyo.ConstraintList()
        for row in edits.rows:
            variables = [twins.get(x, x) for x in row.variables]
            terms = zip(row.coefficients, variables, strict=True)
            if variables:
                model.edits.add((row.lower, pyo.quicksum(c * x for c, x in terms), row.upper))
            elif not row.lower - SLACK <= 0 <= row.upper + SLACK:
                model.edits.add(pyo.Constraint.Infeasible)

    def copy_values_from(self, other: Any) -> None:
        for variable, twin in self._twins(other):
            if not variable.fixed:
                variable.set_value(twin.value, skip_validation=True)

    @staticmethod
    def broken_row(edits: Edits) -> str | None:
        """The name of an added row that the variables' values break, once integers are rounded."""
        for row in edits.rows:
            terms = list(zip(row.coefficients, row.variables, strict=True))
            whole = sum(c * round(x.value or 0) for c, x in terms if x.is_integer())
            rest = [c * (x.value or 0) for c, x in terms if not x.is_integer()]
            slack = SLACK * max([1, *map(abs, rest)])
            if not row.lower - slack <= whole + sum(rest) <= row.upper + slack:
                return str(row.name)
        return None

    def _twins(self, other: Any) -> list[tuple[Any, Any]]:
        return [
            (variable, family[variable.index()])
            for variable in self.variables
            if (family := other.model.component(variable.parent_component().name)) is not None
        ]


def _enlarged(row: LinearRow) -> LinearRow:
    """A solver's tolerance is absolute, so it would not notice a row of small numbers."""
    size = min(1.0, max(map(abs, row.coefficients), default=1.0))
    coefficients = tuple(coefficient / size for coefficient in row.coefficients)
    return replace(row, lower=row.lower / size, upper=row.upper / size, coefficients=coefficients)
