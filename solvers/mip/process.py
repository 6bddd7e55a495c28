"""Keeping a solve from disturbing the rest of the process.

The tools and their solvers keep state for the whole process: the standard streams, HiGHS's thread
pool, Pyomo's marks on variables. So a thread holds `model_lock` while it is at a model, and only
then may it hide what a solver prints. What other threads print stays.
"""

import os
import re
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from typing import Any

from wflopt.core.pauses import paused

_LOCK = threading.RLock()
_NOTICE = re.compile(
    rb"Cannot set \w+ tolerance to small value .*\n|EMAISM: .*\n|\[\w+\.c(pp)?:\d+\] ERROR: .*\n"
)


@contextmanager
def model_lock() -> Iterator[None]:
    """Wait until no other thread is at a model. The clock stands still meanwhile."""
    with paused():
        _LOCK.acquire()
    try:
        yield
    finally:
        _LOCK.release()


class _OtherThreadsOnly:
    """Standard output, less what the thread that made this writes."""

    def __init__(self) -> None:
        self.stream, self.muted = sys.stdout, threading.current_thread()

    def write(self, text: str) -> int:
        if threading.current_thread() is self.muted:
            return len(text)
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def without_own_prints() -> AbstractContextManager[Any]:
    """For a solver that prints its log or its licence through Python."""
    return redirect_stdout(_OtherThreadsOnly())


@contextmanager
def without_scip_notices() -> Iterator[None]:
    """SCIP's LP solver writes there about its tolerances, whatever SCIP is told. So the stream is
    held back, and all else that came, from other threads say, is passed on afterwards."""
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as original:
        try:
            os.dup2(held.fileno(), 2)
            yield
        finally:
            os.dup2(original.fileno(), 2)
            held.seek(0)
            original.write(_NOTICE.sub(b"", held.read()))
