"""A built CVXPY model."""

from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import cvxpy as cp

from wflopt.formulations.catalogue import ModelMethod
from wflopt.formulations.cvxpy.edits import CvxpyEditor
from wflopt.formulations.encoding import DECISIONS, Values
from wflopt.formulations.scaling import Scaled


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
        return cp.Problem(cp.Minimize(self.model.cost), self.constraints)

    def require(self, name: str, *constraints: Any) -> None:
        self.rows.setdefault(name, []).extend(constraints)
        self.constraints += constraints

    def watch_for_edits(self, method: ModelMethod) -> None:
        self.method, self.editor = method, CvxpyEditor(self)

    def values(self) -> Values:
        """The variables' current values, as arrays by row."""
        return {name: part.value for name, part in vars(self.model).items() if name in DECISIONS}
