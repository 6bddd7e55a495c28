"""Finding a user's edits in a CVXPY model, and carrying them over to another."""

import pickle
from typing import Any

import cvxpy as cp
import numpy as np

from wflopt.formulations.cvxpy.contents import (
    enlarged,
    name_of,
    why_big_m_is_too_big,
    why_rows_out_of_range,
)
from wflopt.formulations.edits import COST_EDITED, PUBLIC, ROW_REMOVED, SLACK, Edits


class CvxpyEditor:
    """Made when the model is new, to remember what it held then."""

    def __init__(self, built: Any) -> None:
        self.built, self.parts = built, dict(vars(built.model))
        self.rows = {id(row): row for row in built.constraints}
        self.variables = {id(variable): variable for variable in built.problem.variables()}
        self.limits = {key: _limits(variable) for key, variable in self.variables.items()}
        self.stands_for = {
            id(variable): name
            for name in PUBLIC
            if hasattr(built.model, name)
            for variable in getattr(built.model, name).variables()
        }

    def edits(self) -> Edits:
        added = [row for row in self.built.constraints if id(row) not in self.rows]
        if refusal := self._why_refused(added):
            return Edits(refusal=refusal)
        edits = Edits([enlarged(row) for row in added])
        edits.refusal = why_rows_out_of_range(edits.rows)
        for row in edits.rows:
            edits.refusal = edits.refusal or why_big_m_is_too_big(row)
            for variable in row.variables():
                if id(variable) in self.variables:
                    edits.mention(variable.name(), self.stands_for.get(id(variable)))
        if self.rows.keys() - set(map(id, self.built.constraints)):
            edits.doubt = ROW_REMOVED
        return edits

    def _why_refused(self, added: list[Any]) -> str | None:
        built, parts = self.built, vars(self.built.model)
        if parts.get("cost") is not self.parts["cost"]:
            return COST_EDITED
        for name, part in self.parts.items():
            if parts.get(name) is not part:
                return f"only constraints may be edited, not the expression {name}"
        for key, variable in self.variables.items():
            if _limits(variable) != self.limits[key]:
                return f"the bounds or the kind of {variable.name()} changed. Add a row instead"
        stated = set(map(id, built.constraints)) | self.rows.keys()
        for name, part in (*parts.items(), *built.rows.items()):
            for row in part if isinstance(part, list | tuple) else [part]:
                if isinstance(row, cp.Constraint) and id(row) not in stated:
                    return (
                        f"{name} holds a constraint, which counts only once it is in `constraints`"
                    )
        for row in added:
            if not isinstance(row, cp.Constraint):
                return f"{row!r:.60} was added to the constraints, but is not one"
            if not row.is_dcp():
                return f"the constraint {name_of(row)} is not convex by CVXPY's rules"
        return None

    def carry_over(self, edits: Edits, other: Any) -> None:
        """Add the edits to another model in the same units."""
        twins = {id(variable): twin for variable, twin in self._twins(other)}
        other.constraints += [row.tree_copy(twins) for row in edits.rows]

    def copy_values_from(self, other: Any) -> None:
        for variable, twin in self._twins(other):
            variable.save_value(twin.value)

    @staticmethod
    def broken_row(edits: Edits) -> str | None:
        """The name of an added row that the variables' values break, once integers are rounded."""
        for row in edits.rows:
            rounded = row.tree_copy({id(x): _rounded(x) for x in row.variables()})
            size = max(1, *(np.abs(side.value).max() for side in rounded.args))
            if np.max(rounded.residual) > SLACK * size:
                return name_of(row)
        return None

    def _twins(self, other: Any) -> list[tuple[Any, Any]]:
        by_name = {variable.name(): variable for variable in other.problem.variables()}
        return [
            (variable, by_name[variable.name()])
            for variable in self.variables.values()
            if variable.name() in by_name
        ]


def _limits(variable: Any) -> bytes:
    return pickle.dumps((variable.attributes, variable.bounds))


def _rounded(variable: Any) -> Any:
    """Projecting a value onto its variable's domain rounds the entries that are integers."""
    return cp.Constant(variable.project(variable.value))
