"""Finding a user's edits in a CVXPY model, and carrying them over to another."""

from typing import Any

import cvxpy as cp

from wflopt.formulations.edits import COST_EDITED, PUBLIC, ROW_REMOVED, Edits


class CvxpyEditor:
    """Made when the model is new, to remember what it held then."""

    def __init__(self, built: Any) -> None:
        self.built, self.cost = built, built.model.cost
        self.rows = {id(row): row for row in built.constraints}
        self.variables = {id(variable): variable for variable in built.problem.variables()}
        self.stands_for = {
            id(variable): name
            for name in PUBLIC
            if hasattr(built.model, name)
            for variable in getattr(built.model, name).variables()
        }

    def edits(self) -> Edits:
        edits = Edits([row for row in self.built.constraints if id(row) not in self.rows])
        if self.built.model.cost is not self.cost:
            edits.refusal = COST_EDITED
        for row in edits.rows:
            if not isinstance(row, cp.Constraint):
                edits.refusal = f"{row!r:.60} was added to the constraints, but is not one"
                continue
            if not row.is_dcp():
                edits.refusal = f"the constraint {row!s:.80} is not convex by CVXPY's rules"
            for variable in row.variables():
                if id(variable) in self.variables:
                    edits.mention(variable.name(), self.stands_for.get(id(variable)))
        if self.rows.keys() - set(map(id, self.built.constraints)):
            edits.doubt = ROW_REMOVED
        return edits

    def carry_over(self, edits: Edits, other: Any) -> None:
        """Add the edits to another model in the same units."""
        twins = {id(variable): twin for variable, twin in self._twins(other)}
        other.constraints += [row.tree_copy(twins) for row in edits.rows]

    def copy_values_from(self, other: Any) -> None:
        for variable, twin in self._twins(other):
            variable.save_value(twin.value)

    def _twins(self, other: Any) -> list[tuple[Any, Any]]:
        by_name = {variable.name(): variable for variable in other.problem.variables()}
        return [
            (variable, by_name[variable.name()])
            for variable in self.variables.values()
            if variable.name() in by_name
        ]
