"""Progress: one line on a terminal, which comes after a wait and leaves nothing behind.

Any code may name the `stage` that it is in, which costs next to nothing. Only inside `shown`, as in
every command, does a thread look at the stages, and draw those that have lasted a while.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TextIO, TypeVar

from wflopt.core.display import printable

Item = TypeVar("Item")
_WAIT_SECONDS, _REDRAW_SECONDS = 1.5, 0.5
_SECONDS_BETWEEN_LOG_LINES = 10


@dataclass(eq=False)
class _Stage:
    text: str | Callable[[], str]
    started: float = field(default_factory=time.monotonic)

    def __str__(self) -> str:
        return self.text if isinstance(self.text, str) else self.text()


_stages: list[_Stage] = []
_writing = threading.RLock()
if hasattr(os, "register_at_fork"):  # A child must not inherit it from a thread that it lacks.
    os.register_at_fork(
        before=_writing.acquire, after_in_parent=_writing.release, after_in_child=_writing.release
    )


@contextmanager
def stage(text: str | Callable[[], str]) -> Iterator[None]:
    """A function is called whenever the line is drawn, from another thread."""
    _stages.append(own := _Stage(text))
    try:
        yield
    finally:
        _stages.remove(own)


@contextmanager
def counting(
    total: int, things: str, done: int = 0, *, logged: bool = False
) -> Iterator[Callable[[], None]]:
    """A stage of so many steps. Gives the function to call after each.

    Work that can take hours is `logged`: where there is no terminal, it prints now and then.
    """
    at_first, started = done, time.monotonic()
    last_step = last_line = started

    def text() -> str:
        if done == at_first:
            return f"{done:,} of {total:,} {things}"
        left = (last_step - started) / (done - at_first) * (total - done)
        return f"{done:,} of {total:,} {things}, about {timedelta(seconds=round(left))} left"

    def advance() -> None:
        nonlocal done, last_step, last_line
        done, last_step = done + 1, time.monotonic()
        is_due = logged and last_step - last_line > _SECONDS_BETWEEN_LOG_LINES
        if is_due and not isinstance(sys.stderr, _Stream):
            print(text(), file=sys.stderr)
            last_line = last_step

    with stage(text):
        yield advance


def each(items: Collection[Item], things: str) -> Iterator[Item]:
    """For a loop that is a stage."""
    with counting(len(items), things) as advance:
        for item in items:
            yield item
            advance()


@contextmanager
def shown() -> Iterator[None]:
    """Only if standard error is a terminal, and nothing has taken its place."""
    if sys.__stderr__ is None or sys.stderr is not sys.__stderr__ or not os.isatty(2):
        yield
        return
    # A descriptor of our own, since some solvers divert the usual one while they work.
    with os.fdopen(os.dup(2), "w", encoding=sys.__stderr__.encoding, errors="replace") as terminal:
        line = _Line(terminal)
        threading.Thread(target=line.keep_drawn, daemon=True).start()
        try:
            with (
                redirect_stdout(_Stream(sys.stdout, line)),
                redirect_stderr(_Stream(sys.stderr, line)),
            ):
                yield
        finally:
            line.ended.set()
            line.erase()


class _Line:
    """Rich's own live display would take over the streams, and reformat what users print."""

    def __init__(self, terminal: TextIO) -> None:
        from rich.console import Console

        self.console = Console(file=terminal, highlight=False)
        self.started, self.ended = time.monotonic(), threading.Event()
        self.is_drawn = self.is_taken = False
        """It is taken by a print that has not ended its line, such as a question."""

    def keep_drawn(self) -> None:
        while self.console.is_interactive and not self.ended.wait(_REDRAW_SECONDS):
            if (long_ago := time.monotonic() - _WAIT_SECONDS) > self.started:
                self.draw([str(one) for one in _stages.copy() if one.started < long_ago])

    def draw(self, stages: list[str]) -> None:
        from rich.cells import set_cell_size

        clock = timedelta(seconds=int(time.monotonic() - self.started))
        text = printable(f"{clock}  {' | '.join(stages) or 'working'}")
        with _writing, self.console:  # Which writes it all at once.
            if not (self.is_taken or self.ended.is_set()):
                self.erase()
                # At full width, so that what another process prints starts on a line of its own.
                self.console.out(set_cell_size(text, self.console.width), end="")
                self.is_drawn = True

    def erase(self) -> None:
        from rich.control import Control
        from rich.segment import ControlType

        with _writing:
            if self.is_drawn:
                whole_line = (ControlType.ERASE_IN_LINE, 2)
                self.console.control(Control(ControlType.CARRIAGE_RETURN, whole_line))
                self.is_drawn = False


@dataclass(eq=False)
class _Stream:
    """A standard stream, for which the line makes way."""

    stream: Any
    line: _Line

    def write(self, text: str) -> int:
        with _writing:
            if text:
                self.line.erase()
                self.line.is_taken = not text.endswith("\n")
            return int(self.stream.write(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)
