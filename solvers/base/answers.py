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
from wflopt.solvers.base.options import Options

NO_SCHEDULE_EXISTS = "no schedule meets the constraints"
"""The reason that a method gives when it has proved so, and not just found none."""


@dataclass(frozen=True)
class Outcome:
    """What a method returns to give its answer with its own account of the search.

    Parameters
    ----------
    answer : array_like, Schedule or None
        An upload order as zero-based rows, or a whole schedule; None if none was found.
    bound : float, optional
        A lower bound on the objective. Yours sets the run's status, but no gap rests on it.
    stats : mapping, optional
        Statistics by name, for `Result.stats` and a sweep's results.csv.
    controllable_bound : float, optional
        In place of `bound`: one on the objective less `Instance.fixed_cost`, with more digits.
    stopped : str, optional
        The limit that cut the search short, in words. The status is then `time_limit`.
    reason : str, optional
        Why there is no answer.
    build_seconds : float
        How much of the method's time went into building a model.
    infeasible : bool
        No schedule exists. A result says so only if a built-in method has proved it.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> instance = wflopt.Instance(fleet, "iid", wflopt.Weights(80, 1))
    >>> def first_alone(instance, rng):
    ...     return wflopt.Outcome([0], bound=4, stats={"tries": 1})
    >>> result = wflopt.solve(instance, first_alone)
    >>> result.objective, result.lower_bound, result.stats["tries"]
    (5.0, 4.0, 1)
    """

    answer: ArrayLike | Schedule | None
    bound: float | None = None
    stats: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    controllable_bound: float | None = None
    stopped: str | None = None
    reason: str | None = None
    build_seconds: float = 0.0
    infeasible: bool = False

    @property
    def order(self) -> Rows:
        """The answer's upload order. There must be an answer."""
        assert self.answer is not None
        return self.answer.order if isinstance(self.answer, Schedule) else as_rows(self.answer)


@dataclass(frozen=True)
class Model:
    """What a method returns to have wflopt solve a model of its own.

    Parameters
    ----------
    model : pyomo.environ.ConcreteModel or cvxpy.Problem
        It minimises the instance's objective, in the instance's units.
    read_order : callable
        Called without arguments once the model's variables hold a solution. It returns an upload
        order, a `Schedule` or None.
    solver : str, optional
        By the tool's own name for it. A `solver` among the method's parameters takes its place.

    Examples
    --------
    This model chooses the one device that collects the total batch soonest.

    >>> import cvxpy as cp
    >>> import wflopt
    >>> def one_device(instance, rng):
    ...     fleet = instance.fleet
    ...     seconds = instance.goal.total_batch / fleet.rate + fleet.upload_time
    ...     chosen = cp.Variable(len(fleet), boolean=True)
    ...     problem = cp.Problem(cp.Minimize(seconds @ chosen), [cp.sum(chosen) == 1])
    ...     return wflopt.Model(problem, lambda: [chosen.value.argmax()])
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> wflopt.solve(wflopt.Instance(fleet, "iid", wflopt.TotalBatch(40)), one_device).objective
    3.0
    """

    model: Any
    read_order: Callable[[], ArrayLike | Schedule | None]
    solver: str | None = None


def none_exists() -> Outcome:
    return Outcome(None, reason=NO_SCHEDULE_EXISTS, infeasible=True)


Run = Callable[[Instance, Options], Any]
"""A method that is ready to be called: it has its parameters, and makes its own `rng`."""
