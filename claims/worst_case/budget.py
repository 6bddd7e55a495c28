"""When each step of the search must stop: at its share of the time or the trials, or at Ctrl-C."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType

from wflopt.claims.worst_case.meter import Meter
from wflopt.solvers.base.options import Options

_SEARCH_SHARE = 0.75
"""Of the time. The rest is for shrinking."""
_MOST_PROCESSES_LOST = 2
"""Each costs seconds, which are then better spent on shrinking the cause."""
_LEAST_TRIALS_TO_SHRINK = 200
"""Enough for a few devices, however short the search was."""
_SECONDS_AFTER_INTERRUPT = 3.0


@dataclass
class Budget:
    meter: Meter
    seconds: float
    trials: float
    trials_if_random: float

    def __post_init__(self) -> None:
        self.whole = Options(self.seconds)
        self.after_interrupt: Options | None = None
        self.cut_by_clock = False
        """Whether the clock has ended a step, which another run may then end elsewhere."""

    @property
    def interrupted(self) -> bool:
        return self.after_interrupt is not None

    @property
    def too_many_processes_lost(self) -> bool:
        return self.meter.runner.processes_lost >= _MOST_PROCESSES_LOST

    @property
    def seconds_to_conclude(self) -> float:
        """More, if the search has left some."""
        return max((1 - _SEARCH_SHARE) * self.seconds, self.whole.seconds_left / 2)

    def has_used(self, share: float) -> bool:
        """Whether so much of the search is over. All of it is, if it has to end early."""
        trials = self.trials_if_random if self.meter.random else self.trials
        return (
            self.meter.trials >= share * trials
            or self.too_many_processes_lost
            or self.interrupted
            or self._is_past(self.whole, share * _SEARCH_SHARE)
        )

    def step(self, seconds: float) -> Callable[[], bool]:
        """Says when a step after the search, which starts now, must stop."""
        own = Options(seconds)
        last = self.meter.instances + max(self.trials, _LEAST_TRIALS_TO_SHRINK)
        return lambda: self.meter.instances >= last or self._overdue() or self._is_past(own)

    def _is_past(self, limit: Options, share: float = 1.0) -> bool:
        past = limit.elapsed >= share * limit.time_limit
        self.cut_by_clock |= past
        return past

    def _overdue(self) -> bool:
        return self.after_interrupt is not None and self.after_interrupt.out_of_time

    @contextmanager
    def ended_by_interrupt(self) -> Iterator[None]:
        """Inside, Ctrl-C leaves a few seconds to conclude. After those, it acts as usual."""
        usual = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is not threading.main_thread() or not callable(usual):
            yield  # No Ctrl-C can come here.
            return

        def hear(number: int, frame: FrameType | None) -> None:
            if self._overdue():
                usual(number, frame)
            self.after_interrupt = self.after_interrupt or Options(_SECONDS_AFTER_INTERRUPT)

        signal.signal(signal.SIGINT, hear)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)
