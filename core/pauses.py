"""Time that is no method's own, such as that of compiling. The clocks of a thread leave it out."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

LONGEST_PAUSE = 300.0
_POLL_SECONDS = 0.01


@dataclass(eq=False)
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
    saw_loading: bool = False
    """Whether a pause has imported, compiled or loaded code, which a process does only once."""
    open_pauses: list[Pauses] = field(default_factory=list)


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
    told, modules = _watchers.copy(), len(sys.modules)
    try:
        for watcher in told:
            watcher.open_pauses.append(_of_thread.pauses)
            watcher.extend_limit(LONGEST_PAUSE)
        yield
    finally:
        _of_thread.is_paused = False
        seconds = time.perf_counter() - started
        _of_thread.pauses.seconds += seconds
        for watcher in told:
            watcher.saw_loading |= len(sys.modules) > modules
            watcher.extend_limit(seconds - LONGEST_PAUSE)
            watcher.open_pauses.remove(_of_thread.pauses)


def note_loading() -> None:
    for watcher in _watchers:
        watcher.saw_loading = True


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """At its end, it waits for the pauses of any thread that a method has left running."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)
        while watcher.open_pauses:
            time.sleep(_POLL_SECONDS)
