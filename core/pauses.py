"""Time that is no method's own, such as that of compiling. The clocks of a thread leave it out."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

Value = TypeVar("Value")
LONGEST_PAUSE = 300.0
_POLL_SECONDS = 0.01
_MOST_ATTEMPTS = 10
"""Each may get further than the last, and so need more of our code."""


@dataclass(eq=False)
class Pauses:
    seconds: float = 0.0
    """Of all that have ended."""


class _OfThread(threading.local):
    def __init__(self) -> None:
        self.pauses = Pauses()
        self.is_paused = False


@dataclass(eq=False)
class _Watcher:
    """Hears of the pauses of every thread."""

    extend_limit: Callable[[float], None]
    """A pause asks for the most seconds that it may take, and at its end gives back the rest, as a
    negative number."""
    loading_threads: set[int] = field(default_factory=set)
    """Those that have imported, compiled or loaded code, which a process does only once."""
    open_pauses: list[Pauses] = field(default_factory=list)


_of_thread = _OfThread()
_watchers: list[_Watcher] = []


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
            if len(sys.modules) > modules:
                watcher.loading_threads.add(threading.get_ident())
            watcher.extend_limit(seconds - LONGEST_PAUSE)
            watcher.open_pauses.remove(_of_thread.pauses)


def note_loading() -> None:
    for watcher in _watchers.copy():
        watcher.loading_threads.add(threading.get_ident())


def until_loaded(
    attempt: Callable[[], Value],
    is_affected: Callable[[], bool],
    extend_limit: Callable[[float], None] = lambda seconds: None,
) -> Value:
    """Repeat an attempt that had to wait for our code to load, if that may have changed its value:
    a user's method may go by a clock of its own, which no pause stops. Loading in another thread
    always may have, since a pause there stops no clock of this one."""
    for _ in range(_MOST_ATTEMPTS):
        _watchers.append(watcher := _Watcher(extend_limit))
        try:
            value = attempt()
        finally:
            _watchers.remove(watcher)
        while watcher.open_pauses:  # Of a thread that the attempt has left running.
            time.sleep(_POLL_SECONDS)
        in_another_thread = watcher.loading_threads - {threading.get_ident()}
        if not (in_another_thread or (watcher.loading_threads and is_affected())):
            break
    return value
