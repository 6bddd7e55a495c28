"""Finding a user's edits in a CVXPY model, and carrying them over to another."""

import pickle
from typing import Any

import cvxpy as cp
import numpy as np

from wflopt.formulations.catalogue import ModelMethod
from wflopt.solvers.mip import cvxpy_contents as contents
from wflopt.solvers.modelling.edits import (
    COST_EDITED,
    EXPRESSION_EDITED,
    ROW_REMOVED,
    SLACK,
    Editor,
)


class CvxpyEditor(Editor):
    def __init__(self, built: Any, method: ModelMethod) -> None:
        super().__init__(built, method)
        self.parts = dict(vars(built.model))
        self.rows = {id(row): row for row in built.constraints}
        self.limits = [(variable, _limits(variable)) for variable in self.variables.values()]

    def added_rows(self) -> list[Any]:
        self._require_only_rows_edited()
        added = [row for row in self.built.constraints if id(row) not in self.rows]
        for row in added:
            if not isinstance(row, cp.Constraint):
                raise ValueError(f"{row!r:.60} was added to the constraints, but is not one")
            contents.require_convex(row)
        rows = [contents.enlarged(row) for row in added]
        contents.require_rows_in_range(rows)
        for row in rows:
            contents.require_modest_big_m(row)
        return rows

    def own_parts_changed(self) -> str | None:
        return ROW_REMOVED if self.rows.keys() - set(map(id, self.built.constraints)) else None

    def variables_in(self, row_or_part: Any) -> list[Any]:
        return list(row_or_part.variables())

    def add_rows(self, other: Any, rows: list[Any], twin_by_id: dict[int, Any]) -> None:
        other.constraints += [row.tree_copy(twin_by_id) for row in rows]

    def set_value(self, variable: Any, value: Any) -> None:
        variable.save_value(value)

    def broken_row(self, rows: list[Any]) -> str | None:
        for row in rows:
            rounded = row.tree_copy({id(x): _rounded(x) for x in row.variables()})
            size = max(1, *(np.abs(side.value).max() for side in rounded.args))
            if np.max(rounded.residual) > SLACK * size:
                return contents.name_of(row)
        return None

    def _require_only_rows_edited(self) -> None:
        built, parts = self.built, vars(self.built.model)
        if parts.get("cost") is not self.parts["cost"]:
            raise ValueError(COST_EDITED)
        for name, part in self.parts.items():
            if parts.get(name) is not part:
                raise ValueError(EXPRESSION_EDITED.format(name))
        for x, limits in self.limits:
            if _limits(x) != limits:
                raise ValueError(f"the bounds or the kind of {x} changed. Add a row instead")
        stated = set(map(id, built.constraints)) | self.rows.keys()
        for name, part in (*parts.items(), *built.rows.items()):
            for row in part if isinstance(part, list | tuple) else [part]:
                if isinstance(row, cp.Constraint) and id(row) not in stated:
                    raise ValueError(
                        f"{name} holds a constraint, which counts only once it is in `constraints`"
                    )


def _limits(variable: Any) -> bytes:
    return pickle.dumps((variable.attributes, variable.bounds))


def _rounded(variable: Any) -> Any:
    """Projecting a value onto its variable's domain rounds the entries that are integers."""
    return cp.Constant(variable.project(variable.value))
