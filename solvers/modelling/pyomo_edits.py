"""Finding a user's edits in a Pyomo model, and carrying them over to another."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap, ComponentSet
from pyomo.core.expr import identify_variables

from wflopt.formulations.catalogue import ModelMethod
from wflopt.solvers.mip.pyomo_contents import LinearRow, active, require_passed_on
from wflopt.solvers.modelling.edits import (
    COST_EDITED,
    EXPRESSION_EDITED,
    ROW_REMOVED,
    SLACK,
    Editor,
)


class PyomoEditor(Editor):
    def __init__(self, built: Any, method: ModelMethod) -> None:
        super().__init__(built, method)
        self.model = model = built.model
        model.in_own_units = True
        self.cost = model.cost.expr
        self.rows = ComponentMap((row, row.expr) for row in active(model, pyo.Constraint))
        self.expressions = [(part, part.expr) for part in active(model, pyo.Expression)]
        self.limits = [(x, x.bounds, x.domain) for x in self.variables.values()]

    def added_rows(self) -> list[LinearRow]:
        self._require_only_rows_edited()
        rows = [
            _enlarged(row)
            for row in active(self.model, pyo.Constraint)
            if self.rows.get(row) is not row.expr
            and row.parent_component() is not self.built.tangents
        ]
        rows += self._changed_bounds()
        for row in rows:
            row.require_in_range()
        return rows

    def own_parts_changed(self) -> str | None:
        kept = sum(self.rows.get(row) is row.expr for row in active(self.model, pyo.Constraint))
        if kept < len(self.rows):
            return ROW_REMOVED
        for variable, _, domain in self.limits:
            if variable.domain is not domain:
                return f"the domain of {variable.name} was changed"
        return None

    def variables_in(self, row_or_part: Any) -> Iterable[Any]:
        if isinstance(row_or_part, LinearRow):
            return row_or_part.variables
        return [x for entry in row_or_part.values() for x in identify_variables(entry)]

    def add_rows(self, other: Any, rows: list[LinearRow], twin_by_id: dict[int, Any]) -> None:
        model = other.model
        users_own = [x for row in rows for x in row.variables if id(x) not in self.variables]
        model.users_variables = pyo.Reference(list(ComponentSet(users_own)), ctype=pyo.Var)
        model.edits = pyo.ConstraintList()
        for row in rows:
            variables = [twin_by_id.get(id(x), x) for x in row.variables]
            terms = zip(row.coefficients, variables, strict=True)
            if variables:
                model.edits.add((row.lower, pyo.quicksum(c * x for c, x in terms), row.upper))
            elif not row.lower - SLACK <= 0 <= row.upper + SLACK:
                model.edits.add(pyo.Constraint.Infeasible)

    def set_value(self, variable: Any, value: Any) -> None:
        if not variable.fixed:
            variable.set_value(value, skip_validation=True)

    def broken_row(self, rows: list[LinearRow]) -> str | None:
        for row in rows:
            terms = list(zip(row.coefficients, row.variables, strict=True))
            whole = sum(c * round(x.value or 0) for c, x in terms if x.is_integer())
            rest = [c * (x.value or 0) for c, x in terms if not x.is_integer()]
            slack = SLACK * max([1, *map(abs, rest)])
            if not row.lower - slack <= whole + sum(rest) <= row.upper + slack:
                return row.name
        return None

    def _require_only_rows_edited(self) -> None:
        if self.built.model is not self.model:
            raise ValueError("`model` was replaced by another. Edit or transform it in place")
        costs = active(self.model, pyo.Objective)
        if len(costs) != 1 or costs[0].expr is not self.cost or not costs[0].is_minimizing():
            raise ValueError(COST_EDITED)
        for part, meaning in self.expressions:
            if part.expr is not meaning:
                raise ValueError(EXPRESSION_EDITED.format(part.name))
        for variable in self.variables.values():
            if variable.fixed and variable.value is None:
                raise ValueError(f"{variable.name} is fixed, but has no value")
        require_passed_on(self.model, takes_sos=False)

    def _changed_bounds(self) -> Iterator[LinearRow]:
        for x, (lower, upper), _ in self.limits:
            if x.fixed:
                yield LinearRow(f"that fixes {x.name}", x.value, x.value, (x,), (1.0,))
            if x.lb is not None and x.lb != lower:
                yield LinearRow(f"that bounds {x.name}", x.lb, math.inf, (x,), (1.0,))
            if x.ub is not None and x.ub != upper:
                yield LinearRow(f"that bounds {x.name}", -math.inf, x.ub, (x,), (1.0,))


def _enlarged(constraint: Any) -> LinearRow:
    """A solver's tolerance is absolute, so it would not notice a row of small numbers."""
    if (row := LinearRow.of(constraint)) is None:
        raise ValueError(
            f"the constraint {constraint.name} is not linear, as the pyomo models need. "
            "The cvxpy models take convex ones too"
        )
    size = min(1.0, max(map(abs, row.coefficients), default=1.0))
    coefficients = tuple(coefficient / size for coefficient in row.coefficients)
    return replace(row, lower=row.lower / size, upper=row.upper / size, coefficients=coefficients)
