"""One worker process, seen from outside: started, watched and killed.

It is a plain subprocess, which a Dask worker may start too, and which never imports the user's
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
from pathlib import Path
from typing import Any

import psutil

from wflopt.benchmarks.archive.store import KILLED_FOR_MEMORY
from wflopt.benchmarks.provenance.used_files import FileLog, Inputs
from wflopt.benchmarks.runner.worker import LOG_VARIABLE, Request, forward, main
from wflopt.core import Status

_ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
} | {"VECLIB_MAXIMUM_THREADS": "1"}
_SAME_HASHES = {"PYTHONHASHSEED": "0"}
"""Otherwise a set of texts has another order in each process."""
_WATCH_SECONDS = 0.05


class WorkerLostError(Exception):
    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Worker:
    def __init__(self, owner: str | None, folder: Path) -> None:
        self.owner = owner
        """The label of the user's method that it serves, or None for the built-in ones."""
        folder = folder if folder.is_dir() else Path.cwd()  # A cluster's machine may not have it.
        self.file_log = None if owner is None else FileLog(folder)
        watch = {} if self.file_log is None else {LOG_VARIABLE: self.file_log.path}
        # -P keeps a user's random.py in the current folder from replacing Python's own.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {main.__module__} import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=os.environ | _ONE_THREAD | _SAME_HASHES | watch,
            start_new_session=True,
        )
        self.request_number = 0
        self.replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as stream:
            forward(stream, self.replies)  # type: ignore[arg-type]

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def send(self, request: Request) -> None:
        assert self.process.stdin is not None
        self.request_number += 1
        with contextlib.suppress(OSError, ValueError):  # `receive` reports a worker that has died.
            self.process.stdin.write(pickle.dumps((self.request_number, request)))
            self.process.stdin.flush()

    def receive(self, seconds: float, megabytes: float, since: float | None = None) -> Any:
        """The next reply to the last request. Raises WorkerLostError if the worker dies first,
        or must be killed. The seconds count from now, or `since` that reading of the clock."""
        started = time.perf_counter() if since is None else since
        while True:
            if (reply := self._next_reply()) is not None:
                return reply
            if not self.alive:
                lost = Status.ERROR, f"the process died with exit code {self.process.returncode}"
            elif time.perf_counter() - started > seconds:
                lost = Status.TIME_LIMIT, f"killed after {seconds:.3g} s"
            elif self._uses_more_than(megabytes * 1e6):
                lost = Status.ERROR, f"{KILLED_FOR_MEMORY} {megabytes:g} MB of memory"
            else:
                continue
            self.kill()
            raise WorkerLostError(*lost)

    def _next_reply(self) -> Any:
        try:
            numbered = self.replies.get(timeout=_WATCH_SECONDS)
        except queue.Empty:
            return None
        if numbered is None:  # The pipe has closed, so the exit code is about to come.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(1)
            return None
        number, reply = numbered
        return reply if number == self.request_number else None

    def _family(self) -> list[psutil.Process]:
        """The worker, and all that its method has started."""
        family = []
        with contextlib.suppress(psutil.Error):
            family.append(psutil.Process(self.process.pid))
            family += _descendants(family[0])
        return family

    def _uses_more_than(self, limit: float) -> bool:
        """Resident sizes are quick to read, but count again each page that a fork shares."""
        family = self._family()
        if sum(map(_resident_bytes, family)) <= limit:
            return False
        return _resident_bytes(family[0]) + sum(map(_unshared_bytes, family[1:])) > limit

    def new_inputs(self) -> Inputs:
        """What its method has read since the last call."""
        return Inputs() if self.file_log is None else self.file_log.new_inputs()

    def kill(self) -> None:
        for member in self._family() if self.alive else []:
            with contextlib.suppress(psutil.Error):
                member.kill()
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)  # Children whose parent has ended.
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()  # type: ignore[union-attr]

    def close(self) -> None:
        self.kill()
        if self.file_log is not None:
            self.file_log.close()


def _descendants(parent: psutil.Process) -> list[psutil.Process]:
    try:
        return list(parent.children(recursive=True))
    except psutil.AccessDenied:  # Of one of them. The slower `process_iter` passes over such.
        parents = {process: process.info["ppid"] for process in psutil.process_iter(["ppid"])}
    family = [parent]
    for member in family:
        family += [process for process, pid in parents.items() if pid == member.pid]
    return family[1:]


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:  # It has just ended, or the system will not say.
        return 0


def _unshared_bytes(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().uss)
    except psutil.Error:  # macOS tells this only to root.
        return _resident_bytes(process)
