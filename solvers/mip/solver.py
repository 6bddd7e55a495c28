"""What is asked of a solver and what it answers, in both tools, for our models and for users'."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple

import numpy as np

from wflopt.core import Flags, Floats
from wflopt.solvers.base.options import Options

SOLVER_GAP = 2e-7
"""The relative gap that a solver is asked for, well inside what `optimal` needs."""
SAFE_SCIP: dict[str, Any] = {
    # At their defaults, these can cut off the optimum under our tight tolerance on rows.
    "numerics/epsilon": 1e-11,
    "numerics/sumepsilon": 1e-9,
    "numerics/dualfeastol": 1e-9,
    "misc/allowstrongdualreds": False,
    "misc/usesymmetry": 0,  # Its search for symmetry can hang, deaf to the time limit.
}
"""SCIP's settings in both tools."""
_SMALLEST, _LARGEST = 1e-9, 1e15
_HARMLESS = 1e-8
"""A term that is never larger than this is within a solver's tolerance anyway."""
_USUAL_REACH = 1e6
"""Taken for a variable without bounds, so that a mere rounding error is harmless there too."""


class Ending(Enum):
    SOLVED = auto()
    STOPPED = auto()
    """At the time limit."""
    INFEASIBLE = auto()
    UNBOUNDED = auto()
    INFEASIBLE_OR_UNBOUNDED = auto()
    INTERRUPTED = auto()
    FAILED = auto()
    """Any other way, such as a stall or a numerical error. Nothing is proved."""


class SolverResult(NamedTuple):
    ending: Ending
    has_solution: bool = False
    """If so, the model's variables hold it."""
    bound: float = -math.inf
    root_bound: float = -math.inf
    nodes: int = 0
    failure: str | None = None
    """If it failed, the words for that, with the solver's own status."""

    @property
    def has_bound(self) -> bool:
        """Whether it ended in a way after which the solver's bound holds."""
        return self.ending in (Ending.SOLVED, Ending.STOPPED)


class Solver(ABC):
    """One solver in one tool. A model is a Pyomo model or a cvxpy.Problem."""

    seconds_per_coefficient: ClassVar[float]
    """To build a model and hand it over, which cannot be interrupted. See `Options.can_afford`."""
    endings: ClassVar[Mapping[Any, Ending]] = {}
    """By the solver's status. Any other is a failure."""
    refusals: ClassVar[tuple[type[Exception], ...]] = ()
    """What `solve` raises at a model that this solver cannot take."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.listener: Callable[[Callable[[Any], Any]], object] | None = None
        """Some solvers call it at each better solution, with a function from variable to value."""
        self.on_bound: Callable[[float], None] = lambda bound: None
        """HiGHS and SCIP call it with their bound on the model while they work."""
        self.sub_searches = True
        """Whether it may solve smaller integer models in search of solutions."""
        self.presolves = True
        """Whether HiGHS may simplify the model first."""

    @property
    def takes_start(self) -> bool:
        return False

    @abstractmethod
    def solve(
        self, model: Any, gap: float, cutoff: float = math.inf, has_start: bool = False
    ) -> SolverResult:
        """To this absolute gap. Only a solution below `cutoff` is of interest. With `has_start`,
        the variables hold a solution to start from."""

    def relax(self, model: Any, tighten: Callable[[], bool] = lambda: False) -> float:
        """The bound with fractions for integers, found again as long as `tighten` adds rows.
        A solver may give a `root_bound` in its result instead."""
        return -math.inf

    @abstractmethod
    def require_usable(self, model: Any) -> None:
        """Raises ValueError, naming the part, unless all of a user's model would be honoured."""

    @abstractmethod
    def size_of(self, model: Any) -> dict[str, int]:
        """The counts of variables, binaries, constraints and cones in a user's solved model."""

    @abstractmethod
    def with_objective_times(self, model: Any, factor: float) -> AbstractContextManager[Any]: ...

    def ended(self, status: Any, has_solution: bool) -> SolverResult:
        """What a status says by itself."""
        ending = self.endings.get(status, Ending.FAILED)
        if ending is Ending.INTERRUPTED:
            raise KeyboardInterrupt  # The solver took the signal for itself.
        if ending is Ending.FAILED:
            failure = f"the solver {self.name} ended without a proof, with the status {status}"
            return SolverResult(ending, has_solution, failure=failure)
        if ending in (Ending.INFEASIBLE, Ending.INFEASIBLE_OR_UNBOUNDED):
            return SolverResult(ending, bound=math.inf)  # Our models' costs are bounded below.
        return SolverResult(ending, has_solution and ending is not Ending.UNBOUNDED)


def in_range(coefficients: Floats, reach: Floats) -> Flags:
    """HiGHS leaves out any other coefficient, or its row, in silence. `reach` is the largest size
    that each coefficient's variable can have."""
    sizes = np.abs(coefficients)
    matters = sizes * np.where(np.isfinite(reach), reach, _USUAL_REACH) > _HARMLESS
    return (sizes < _LARGEST) & ~((sizes <= _SMALLEST) & matters)


def require_in_range(name: str, coefficients: Floats, reach: Floats) -> None:
    if len(lost := coefficients[~in_range(coefficients, reach)]):
        raise ValueError(
            f"the constraint {name} has the coefficient {lost[0]:.3g}, but solvers hold only sizes "
            f"between {_SMALLEST:g} and {_LARGEST:g}. Choose other units, or a smaller big-M"
        )
