"""Threads take turns at the models.

The tools and their solvers keep state for the whole process: the standard streams, HiGHS's thread
pool, Pyomo's marks on variables. SCIP also stops every other thread while it runs.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from wflopt.solvers.method import Options

_TURN = threading.RLock()


@contextmanager
def own_turn(options: Options | None = None) -> Iterator[None]:
    """Wait until no other thread is at a model. The clock of `options` stands still meanwhile."""
    asked = time.perf_counter()
    with _TURN:
        if options is not None:
            # In place, since the caller reads this run's seconds from the same frozen object.
            object.__setattr__(options, "started", options.started + time.perf_counter() - asked)
        yield
