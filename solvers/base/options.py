"""The limits and settings of one run, and its clock."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from wflopt.core import InputError, Rows, Schedule
from wflopt.core.goals import require_positive
from wflopt.core.interrupts import raise_if_interrupted
from wflopt.core.pauses import pauses_of_this_thread
from wflopt.solvers.base.history import History

DEFAULT_TIME_LIMIT = 60.0
DEFAULT_MEMORY_LIMIT = 2000.0
OUT_OF_TIME = "stopped at the time limit"
OUT_OF_MEMORY = "stopped at the memory limit"
LATE = "answered after the time limit"
_SHARE_MORE, _SECONDS_MORE = 0.1, 1.0
_SECONDS_PER_DEVICE = 4e-6
"""The most that a step which cannot be interrupted takes: some sorts, or a few dozen passes."""
_GRACE_SECONDS = 0.1
"""A step may end so long after the limit. A machine ten times slower then keeps to a second."""
_TRIAL_STEPS, _TRIAL_SECONDS = 600_000, 0.017
"""A loop, and its time on the idle machine on which all estimates were measured."""
_MOST_SLOWNESS = 20
"""With so many times its estimate to spare, a step is not worth that trial."""


class Clock:
    """Shared by all the steps of one run."""

    def __init__(self) -> None:
        self.pauses = pauses_of_this_thread()
        self.started = self.now()
        self.cut_short = False
        """Whether `Options.must_stop` has made the method leave work undone."""

    def now(self) -> float:
        return time.perf_counter() - self.pauses.seconds

    @cached_property
    def slowness(self) -> float:
        """How many times as long as its estimate a step takes on this machine, as busy as it is."""
        started = time.perf_counter()
        sum(step * step for step in range(_TRIAL_STEPS))
        return max(1.0, (time.perf_counter() - started) / _TRIAL_SECONDS)


@dataclass(frozen=True)
class Options:
    time_limit: float = DEFAULT_TIME_LIMIT
    """Seconds, counted from when the options are made."""
    memory_limit: float = DEFAULT_MEMORY_LIMIT
    """Megabytes, for the search tables of `exact`."""
    seed: int = 0
    solver: str | None = None
    """For `pyomo` and `cvxpy`: another solver, by the tool's own name for it."""
    clock: Clock = field(default_factory=Clock)
    report: Callable[[Rows | Schedule], None] = lambda answer: None
    """A search hands each better answer to this as it finds it, for the result's trace."""
    history: History = field(default_factory=History)
    """The earlier rounds of a plan."""
    plan: "Options | None" = None
    """For a round, whose limit is only its share: the whole plan's, which say what is late."""
    report_bound: Callable[[float], None] = lambda bound: None
    """As `report`, for each bound that it proves on the controllable part of the whole instance."""

    def for_a_relaxation(self, seconds: float = math.inf) -> "Options":
        """For a step that solves a looser instance, whose bounds hold but whose answers may not."""
        return replace(self.for_another_instance(seconds), report_bound=self.report_bound)

    def for_another_instance(self, seconds: float = math.inf) -> "Options":
        """For a step that solves a related instance, within at most so many more seconds."""
        time_limit = min(self.time_limit, self.elapsed + seconds)
        return replace(self, time_limit=time_limit, report=_unheard, report_bound=_unheard)

    def for_a_share(self, share: float) -> "Options":
        """The same, within this share of the time that is left."""
        return self.for_another_instance(share * self.seconds_left)

    def for_round(self, seconds: float, seed: int, history: History) -> "Options":
        """For one round of a plan, with a clock of its own."""
        plan = self.plan or self
        return Options(seconds, self.memory_limit, seed, self.solver, history=history, plan=plan)

    @property
    def elapsed(self) -> float:
        return self.clock.now() - self.clock.started

    def time_used(self) -> str:
        """For the line of progress."""
        limit = f" of {self.time_limit:.0f} s" if self.time_limit < math.inf else ""
        return f"{self.elapsed:.0f} s{limit}"

    @property
    def seconds_left(self) -> float:
        raise_if_interrupted()
        return self.time_limit - self.elapsed

    @property
    def out_of_time(self) -> bool:
        return self.seconds_left <= 0

    @property
    def overdue(self) -> bool:
        """Whether it is too late even for very short steps."""
        return self.seconds_left < -_GRACE_SECONDS

    def must_stop(self) -> bool:
        """To be asked before each step that can be left out. A yes sets the status `time_limit`."""
        self.clock.cut_short |= self.out_of_time
        return self.clock.cut_short

    def can_afford(self, estimate: float) -> bool:
        """Would a step that cannot be interrupted end about in time? A very short one does."""
        available = max(self.seconds_left, 0) + _GRACE_SECONDS
        if estimate <= _GRACE_SECONDS or estimate * _MOST_SLOWNESS <= available:
            return True
        return estimate <= available and estimate * self.clock.slowness <= available

    def has_time_for(self, devices: int) -> bool:
        """For a step over so many devices that cannot be interrupted."""
        return self.can_afford(devices * _SECONDS_PER_DEVICE)

    def raise_at_limit(self, bytes_used: float) -> None:
        if self.out_of_time:
            raise LimitReachedError(OUT_OF_TIME)
        if bytes_used > self.memory_limit * 1e6:
            raise LimitReachedError(OUT_OF_MEMORY)


def _unheard(news: object) -> None:
    pass


class LimitReachedError(Exception):
    """Unwinds a search to the place that holds its best schedule and bound."""


def last_moment(time_limit: float, *, our_search: bool) -> float:
    """The seconds after which a new answer does not count for its method, in a run or a report.

    Code that works until the limit has a tenth more, to hand in its best. A built-in method, or
    our solver on a user's model, stops itself at the limit. But it may be in a step that cannot be
    interrupted, so it has a second on top.
    """
    return (1 + _SHARE_MORE) * time_limit + (_SECONDS_MORE if our_search else 0.0)


def check_limits(time_limit: float, memory_limit: float = math.inf, seed: int = 0) -> None:
    """Raises InputError for a limit or seed that cannot be used."""
    for name, limit in (("time_limit", time_limit), ("memory_limit", memory_limit)):
        if limit != math.inf:
            require_positive(name, limit)
    if seed < 0:
        raise InputError(f"seed must be at least 0, but is {seed}")
