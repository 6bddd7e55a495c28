"""What a user has changed in a built model."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Edits:
    rows: list[Any] = field(default_factory=list)
    """The added constraints, in the tool's own form."""
    touched: set[str] = field(default_factory=set)
    """Which of `selected`, `before`, `round_time` and `batch` they mention."""
    refusal: str | None = None
    """Why the model can no longer be solved, if that is so."""
    doubt: str | None = None
    """Why its optimum need no longer be the best schedule, if that is so."""

    def mention(self, variable: str, stands_for: str | None) -> None:
        """Note that an edit uses one of the model's own variables."""
        if stands_for is None:
            self.doubt = f"an edit uses {variable}, which is a step in the model's derivation"
        else:
            self.touched.add(stands_for)


PUBLIC = ("selected", "before", "round_time", "batch")
"""What a row may mention and still mean the same in any model of the problem."""
SLACK = 1e-5
"""An added row is broken if it is missed by more than this share of its terms, or of 1."""
COST_EDITED = "only constraints may be edited, not the cost"
ROW_REMOVED = "one of the model's own rows was changed or removed"
