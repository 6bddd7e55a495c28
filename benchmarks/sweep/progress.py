"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(done: int, total: int) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each run."""
    console, stored = Console(stderr=True), done
    started = last_line = time.monotonic()
    console.print(f"{total - done:,} runs to do, {done:,} stored already", highlight=False)
    columns = (BarColumn(), "{task.description}")
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=total, completed=done)

        def advance() -> None:
            nonlocal done, last_line
            done, now = done + 1, time.monotonic()
            left = timedelta(seconds=round((now - started) / (done - stored) * (total - done)))
            text = f"{done:,} of {total:,} runs, about {left} left"
            bar.update(task, completed=done, description=text)
            if not console.is_terminal and now - last_line > _SECONDS_BETWEEN_LINES:
                console.print(text, highlight=False)
                last_line = now

        yield advance
