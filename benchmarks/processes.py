"""Worker processes, seen from outside: started, reused, watched and killed.

They are plain subprocesses, which a Dask worker may start too, and which never import the user's
main script.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from typing import Any

import psutil

from ..core import InputError, Status
from . import machine
from .fingerprints import fingerprint
from .suite import Entry
from .worker import LOADING_SECONDS, READY, Task, forward

_ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
} | {"VECLIB_MAXIMUM_THREADS": "1"}
_WATCH_SECONDS = 0.05


class WorkerLostError(Exception):
    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Worker:
    def __init__(self) -> None:
        # -P keeps a user's random.py in the current folder from replacing Python's own.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__package__}.worker import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
            start_new_session=True,
        )
        self.replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as stream:
            forward(stream, self.replies)  # type: ignore[arg-type]

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def send(self, request: Task | Entry) -> None:
        assert self.process.stdin is not None
        with contextlib.suppress(OSError, ValueError):  # `receive` reports a worker that has died.
            self.process.stdin.write(pickle.dumps(request))
            self.process.stdin.flush()

    def receive(self, seconds: float, megabytes: float) -> Any:
        """The next reply. Raises WorkerLostError if it dies first, or must be killed."""
        started = time.monotonic()
        while True:
            try:
                if (reply := self.replies.get(timeout=_WATCH_SECONDS)) is not None:
                    return reply
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self.process.wait(1)
            except queue.Empty:
                pass
            if not self.alive:
                lost = Status.ERROR, f"the process died with exit code {self.process.returncode}"
            elif time.monotonic() - started > seconds:
                lost = Status.TIME_LIMIT, f"killed after {seconds:.3g} s"
            elif self._megabytes() > megabytes:
                lost = Status.ERROR, f"killed for using more than {megabytes:g} MB of memory"
            else:
                continue
            self.kill()
            raise WorkerLostError(*lost)

    def _megabytes(self) -> float:
        try:
            own = psutil.Process(self.process.pid)
            # On Windows, a virtual environment's python.exe only starts the real one.
            family = [own, *own.children()] if sys.platform == "win32" else [own]
            return float(sum(member.memory_info().rss for member in family)) / 1e6
        except psutil.Error:
            return 0.0

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGKILL)  # With what the method has started.
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()  # type: ignore[union-attr]


# By sweep, since a cluster's process can serve several, and outlives them.
_all: dict[str, set[Worker]] = defaultdict(set)
_idle: dict[str, list[Worker]] = defaultdict(list)
_lock = threading.Lock()


def execute(sweep: str, task: Task) -> dict[str, Any]:
    """Run a task in one of the sweep's workers. Returns the fields of its record."""
    with _lock:
        worker = _idle[sweep].pop() if _idle[sweep] else None
        if worker is None or not worker.alive:
            worker = Worker()
            _all[sweep].add(worker)
    started = time.perf_counter()
    try:
        worker.send(task)
        reply = worker.receive(LOADING_SECONDS, task.memory_limit)
        if reply == READY:
            started = time.perf_counter()
            reply = worker.receive(task.kill_after, task.memory_limit)
        fields = (
            reply if isinstance(reply, dict) else {"status": Status.ERROR, "reason": str(reply)}
        )
        _idle[sweep].append(worker)
    except WorkerLostError as lost:
        _all[sweep].discard(worker)
        seconds = time.perf_counter() - started
        fields = {"status": lost.status, "reason": str(lost), "solve_seconds": seconds}
    return fields | {"processor": machine.processor(), "packages": machine.packages()}


def stop_workers(sweep: str) -> None:
    with _lock:
        _idle.pop(sweep, None)
        workers = list(_all.pop(sweep, ()))
    for worker in workers:
        worker.kill()


def fingerprints(entries: list[Entry], megabytes: float) -> dict[str, str]:
    """By label. A user's method that cannot be loaded is refused here, before anything runs."""
    found = {}
    for entry in entries:
        if not entry.is_plugin:
            found[entry.label] = fingerprint(entry)
            continue
        worker = Worker()
        try:
            worker.send(entry)
            found[entry.label] = worker.receive(LOADING_SECONDS, megabytes)
        except WorkerLostError as lost:
            raise InputError(f"cannot load {entry.label}: {lost}") from None
        finally:
            worker.kill()
        if isinstance(error := found[entry.label], Exception):
            raise error
    return found
