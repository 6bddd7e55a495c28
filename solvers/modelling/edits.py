"""What a user has changed in a built model, whichever the tool."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from wflopt.formulations.catalogue import ModelMethod

PUBLIC = ("selected", "before", "round_time", "batch")
"""What a row may mention and still mean the same in any model of the problem."""
SLACK = 1e-5
"""An added row is broken if it is missed by more than this share of its terms, or of 1."""
COST_EDITED = "only constraints may be edited, not the cost"
EXPRESSION_EDITED = "only constraints may be edited, not the expression {}"
ROW_REMOVED = "one of the model's own rows was changed or removed"
Twins = list[tuple[Any, Any]]
"""Variables of the user's model, each with its namesake in another model."""


@dataclass
class Edits:
    rows: list[Any]
    """The added constraints, in the tool's own form."""
    touched: set[str] = field(default_factory=set)
    """Which of `selected`, `before`, `round_time` and `batch` they mention."""
    doubt: str | None = None
    """Why the model's optimum need no longer be the best schedule, if that is so."""


class Editor(ABC):
    """Made when the model is new, to remember what it held then."""

    def __init__(self, built: Any, method: ModelMethod) -> None:
        self.built, self.method = built, method
        self.variables = {id(variable): variable for variable in built.variables()}
        self.stands_for = {
            id(variable): name
            for name in PUBLIC
            if hasattr(built.model, name)
            for variable in self.variables_in(getattr(built.model, name))
        }

    def edits(self) -> Edits:
        """Raises ValueError, naming the part, unless a solver would honour them all."""
        edits = Edits(self.added_rows())
        for row in edits.rows:
            for x in self.variables_in(row):
                if id(x) in self.stands_for:
                    edits.touched.add(self.stands_for[id(x)])
                elif id(x) in self.variables:
                    edits.doubt = f"an edit uses {x}, which is a step in the model's derivation"
        edits.doubt = self.own_parts_changed() or edits.doubt
        return edits

    def carry_over(self, edits: Edits, other: Any) -> Twins:
        """Add the edits to another model in the same units."""
        named = {str(twin): twin for twin in other.variables()}  # Both tools print it as its name.
        twins = [(x, named[str(x)]) for x in self.variables.values() if str(x) in named]
        self.add_rows(other, edits.rows, {id(variable): twin for variable, twin in twins})
        return twins

    def check_solution(self, edits: Edits, twins: Twins) -> None:
        """Give the user's variables their twins' values, and test the added rows on them."""
        for variable, twin in twins:
            self.set_value(variable, twin.value)
        if name := self.broken_row(edits.rows):
            raise ValueError(
                f"the solver's solution breaks the constraint {name}, whose numbers are too far "
                "apart for its tolerances. Choose a smaller big-M, or other units"
            )

    @abstractmethod
    def added_rows(self) -> list[Any]: ...

    @abstractmethod
    def own_parts_changed(self) -> str | None:
        """How the model's own rows or variables have changed, if they have."""

    @abstractmethod
    def variables_in(self, row_or_part: Any) -> Iterable[Any]: ...

    @abstractmethod
    def add_rows(self, other: Any, rows: list[Any], twin_by_id: dict[int, Any]) -> None: ...

    @abstractmethod
    def set_value(self, variable: Any, value: Any) -> None: ...

    @abstractmethod
    def broken_row(self, rows: list[Any]) -> str | None:
        """The name of a row that the variables' values break, once integers are rounded."""
