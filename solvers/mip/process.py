"""Threads take turns at the models.

The tools and their solvers keep state for the whole process: the standard streams, HiGHS's thread
pool, Pyomo's marks on variables. SCIP also stops every other thread while it runs.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from wflopt.solvers.base.options import Options

_TURN = threading.RLock()


@contextmanager
def model_lock(options: Options | None = None) -> Iterator[None]:
    """Wait until no other thread is at a model. The clock of `options` stands still meanwhile."""
    with nullcontext() if options is None else options.clock.paused():
        _TURN.acquire()
    try:
        yield
    finally:
        _TURN.release()
