"""How one call of a solver ended, in the same words for both tools and every solver."""

import math
from enum import Enum, auto
from typing import NamedTuple

from wflopt.formulations.data.encoding import Values
from wflopt.solvers.mip.proof import Attempt


class Ending(Enum):
    SOLVED = auto()
    STOPPED = auto()
    """At the time limit."""
    INFEASIBLE = auto()
    UNBOUNDED = auto()
    INFEASIBLE_OR_UNBOUNDED = auto()
    FAILED = auto()
    """Any other way, such as a stall or a numerical error. Nothing is proved."""


class Solved(NamedTuple):
    ending: Ending
    has_solution: bool = False
    """If so, the model's variables hold it."""
    bound: float = -math.inf
    root_bound: float = -math.inf
    nodes: int = 0
    failure: str | None = None
    """If it failed, the words for that, with the solver's own status."""

    def as_attempt(self, values: Values | None) -> Attempt:
        stopped = self.ending is Ending.STOPPED
        return Attempt(values, self.bound, stopped, self.nodes, failure=self.failure)


def failed(solver: str, status: object, has_solution: bool = False) -> Solved:
    failure = f"the solver {solver} ended without a proof, with the status {status}"
    return Solved(Ending.FAILED, has_solution, failure=failure)


def without_optimum(ending: Ending) -> Solved:
    """Our models' costs are bounded below, so for them "infeasible or unbounded" is infeasible."""
    return Solved(ending, bound=-math.inf if ending is Ending.UNBOUNDED else math.inf)
