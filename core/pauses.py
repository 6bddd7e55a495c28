"""Time that is no method's own, such as that of compiling. The clocks of a thread leave it out."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

LONGEST_PAUSE = 300.0


@dataclass
class Pauses:
    seconds: float = 0.0
    """Of all that have ended."""


class _OfThread(threading.local):
    def __init__(self) -> None:
        self.pauses = Pauses()
        self.is_paused = False


@dataclass(eq=False)
class Watcher:
    """Hears of the pauses of every thread, for a process that makes one run at a time."""

    extend_limit: Callable[[float], None]
    """A pause asks for the most seconds that it may take, and at its end gives back the rest, as a
    negative number."""
    saw_compiling: bool = False


_of_thread = _OfThread()
_watchers: list[Watcher] = []


def pauses_of_this_thread() -> Pauses:
    return _of_thread.pauses


@contextmanager
def paused() -> Iterator[None]:
    if _of_thread.is_paused:
        yield
        return
    started, _of_thread.is_paused = time.perf_counter(), True
    told = _watchers.copy()
    try:
        for watcher in told:
            watcher.extend_limit(LONGEST_PAUSE)
        yield
    finally:
        _of_thread.is_paused = False
        seconds = time.perf_counter() - started
        _of_thread.pauses.seconds += seconds
        for watcher in told:
            if watcher in _watchers:  # A thread may outlast its run.
                watcher.extend_limit(seconds - LONGEST_PAUSE)


def note_compiling() -> None:
    for watcher in _watchers:
        watcher.saw_compiling = True


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)
