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
        self.extend_limit: Callable[[float], None] = lambda seconds: None


_of_thread = _OfThread()


def pauses_of_this_thread() -> Pauses:
    return _of_thread.pauses


@contextmanager
def paused() -> Iterator[None]:
    if _of_thread.is_paused:
        yield
        return
    started, _of_thread.is_paused = time.perf_counter(), True
    try:
        _of_thread.extend_limit(LONGEST_PAUSE)
        yield
    finally:
        _of_thread.is_paused = False
        seconds = time.perf_counter() - started
        _of_thread.pauses.seconds += seconds
        _of_thread.extend_limit(seconds - LONGEST_PAUSE)


@contextmanager
def pauses_told_to(extend_limit: Callable[[float], None]) -> Iterator[None]:
    """For a watcher in another process. A pause asks for the most seconds that it may take, and at
    its end gives back the rest, as a negative number."""
    usual, _of_thread.extend_limit = _of_thread.extend_limit, extend_limit
    try:
        yield
    finally:
        _of_thread.extend_limit = usual
