"""What every method is given, and what it gives back."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from wflopt.core import Instance, Rows, Schedule

DEFAULT_TIME_LIMIT = 60.0
DEFAULT_MEMORY_LIMIT = 2000.0
OUT_OF_TIME = "stopped at the time limit"
OUT_OF_MEMORY = "stopped at the memory limit"
_SECONDS_PER_DEVICE = 4e-6
"""The most that a step which cannot be interrupted takes: some sorts, or a few dozen passes."""
_GRACE_SECONDS = 0.1


@dataclass(frozen=True)
class Options:
    time_limit: float = DEFAULT_TIME_LIMIT
    """Seconds, counted from when the options are made."""
    memory_limit: float = DEFAULT_MEMORY_LIMIT
    """Megabytes, for the search tables of `exact`."""
    seed: int = 0
    solver: str | None = None
    """For `pyomo` and `cvxpy`: another solver, by the tool's own name for it."""
    started: float = field(default_factory=time.perf_counter)

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    @property
    def seconds_left(self) -> float:
        return self.time_limit - self.elapsed

    @property
    def out_of_time(self) -> bool:
        return self.seconds_left <= 0

    def can_afford(self, seconds: float) -> bool:
        """Would a step of this length end about in time? A very short one always does."""
        return seconds <= max(self.seconds_left, 0) + _GRACE_SECONDS

    def has_time_for(self, devices: int) -> bool:
        """For a step over so many devices that cannot be interrupted."""
        return self.can_afford(devices * _SECONDS_PER_DEVICE)

    def check_limits(self, bytes_used: float) -> None:
        if self.out_of_time:
            raise LimitReachedError(OUT_OF_TIME)
        if bytes_used > self.memory_limit * 1e6:
            raise LimitReachedError(OUT_OF_MEMORY)


@dataclass(frozen=True)
class Outcome:
    """A method's own account. `solve` fills in batches, checks it all and sets the status."""

    answer: Rows | Schedule | None
    """An upload order or a whole schedule."""
    bound: float | None = None
    """A proven lower bound on the controllable part of the objective."""
    stopped: str | None = None
    """The limit that cut the search short."""
    build_seconds: float = 0.0
    stats: dict[str, Any] = field(default_factory=dict)
    final: bool = False
    """The answer is judged as it is. Otherwise it is for fractional batches, and making them
    whole may change who takes part and in what order."""

    @property
    def order(self) -> Rows:
        assert self.answer is not None
        return self.answer.order if isinstance(self.answer, Schedule) else self.answer


class LimitReachedError(Exception):
    """Unwinds a search to the place that holds its best schedule and bound."""


Run = Callable[[Instance, Options], Outcome]
