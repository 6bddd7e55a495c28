"""What a method may give back. Built-in methods and users' keep to the same contract.

A method is a function `mine(instance, rng, **parameters)`. It returns an upload order, a
`Schedule`, `None`, an `Outcome` or a `Model`; or it yields any number of these.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from wflopt.core import Instance, Rows, Schedule
from wflopt.core.schedule import as_rows
from wflopt.solvers.options import Options


@dataclass(frozen=True)
class Outcome:
    """A method's answer, with its own account of the search."""

    answer: ArrayLike | Schedule | None
    """An upload order or a whole schedule."""
    bound: float | None = None
    """A lower bound on the objective."""
    stats: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    controllable_bound: float | None = None
    """In place of `bound`: one on the objective less `Instance.fixed_cost`, with more digits."""
    stopped: str | None = None
    """The limit that cut the search short."""
    reason: str | None = None
    """Why there is no answer."""
    build_seconds: float = 0.0

    @property
    def order(self) -> Rows:
        """The answer's upload order. There must be an answer."""
        assert self.answer is not None
        return self.answer.order if isinstance(self.answer, Schedule) else as_rows(self.answer)


@dataclass(frozen=True)
class Model:
    """A user's own Pyomo model or `cvxpy.Problem`, for wflopt to solve."""

    model: Any
    read_order: Callable[[], ArrayLike | Schedule | None]
    """Called once the model's variables hold a solution."""


Search = Callable[[Instance, Options], Outcome]
"""One of our own algorithms."""
Run = Callable[[Instance, Options], Any]
"""A method that is ready to be called: it has its parameters, and makes its own `rng`."""
