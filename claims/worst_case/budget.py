"""When each step of the search must stop: at its share of the time or the trials, or at Ctrl-C."""

import math
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType

from wflopt.claims.worst_case.meter import SECONDS_FOR_A_PROOF, Meter
from wflopt.core.display import counted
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
        self.limits = Options(self.seconds)
        """Every moment of the search is a reading of its clock."""
        self.interrupted_at = math.inf

    @property
    def interrupted(self) -> bool:
        return self.interrupted_at < math.inf

    @property
    def too_many_processes_lost(self) -> bool:
        return self.meter.runner.processes_lost >= _MOST_PROCESSES_LOST

    @property
    def seconds_to_conclude(self) -> float:
        """More, if the search has left some."""
        return max((1 - _SEARCH_SHARE) * self.seconds, self.limits.seconds_left / 2)

    @property
    def most_trials(self) -> float:
        return self.trials_if_random if self.meter.random else self.trials

    def progress(self) -> str:
        of = f" of {self.most_trials:,}" if self.most_trials < math.inf else ""
        return f"{self.meter.trials:,}{of} trials, {self.limits.time_used()}"

    def has_used(self, share: float) -> bool:
        """Whether so much of the search is over. All of it is, if it has to end early."""
        return (
            self.meter.trials >= share * self.most_trials
            or self.too_many_processes_lost
            or self.interrupted
            or self._is_past(share * _SEARCH_SHARE * self.seconds)
        )

    def step(self, seconds: float) -> Callable[[], bool]:
        """Says when a step after the search, which starts now, must stop."""
        end = self.limits.elapsed + seconds
        last = self.meter.instances + max(self.trials, _LEAST_TRIALS_TO_SHRINK)
        return lambda: self.meter.instances >= last or self._overdue() or self._is_past(end)

    def _is_past(self, moment: float) -> bool:
        """A yes cuts the search short, which another run may then do elsewhere."""
        past = self.limits.elapsed >= moment
        self.limits.clock.cut_short |= past
        return past

    def _overdue(self) -> bool:
        return self.limits.elapsed >= self.interrupted_at + _SECONDS_AFTER_INTERRUPT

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
            self.interrupted_at = min(self.interrupted_at, self.limits.elapsed)

        signal.signal(signal.SIGINT, hear)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)

    def caveats(self, size: int, gap_by_size: Mapping[int, float]) -> list[str]:
        """So that a reader does not read too much into a search of up to `size` devices."""
        meter, notes = self.meter, []
        if self.interrupted:
            notes.append("The search was interrupted. This is what it had found.")
        if self.limits.clock.cut_short:
            notes.append(
                "The clock decided how far the search went, so this seed may give another "
                "result. With a number of trials and no time limit, it does not."
            )
        if self.too_many_processes_lost:
            notes.append("The search ended early, since the method kept losing its process.")
        elif meter.stopped:
            notes.append(
                f"In {counted(meter.stopped, 'trial')} the method used its whole run limit of "
                f"{meter.runner.run_limit:g} s. A shorter one allows more trials."
            )
        if gap_by_size and max(gap_by_size) < size:
            largest = counted(max(gap_by_size), "device")
            notes.append(f"No gap was measured on more than {largest}, of the {size} asked for.")
        if meter.unproved:
            notes.append(
                f"It passed over {counted(meter.unproved, 'instance')} whose optimum was not "
                f"proved in {SECONDS_FOR_A_PROOF:g} s, or was not confirmed in high precision."
            )
        if meter.random and meter.failures.keys() - {"false-bound"}:
            notes.append(
                "An instance on which any seed fails has no mean gap, so the failures may hide far "
                "larger gaps."
            )
        return notes
