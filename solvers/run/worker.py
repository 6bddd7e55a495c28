"""A process in which methods run under limits, so that a hang or a crash can do no harm.

It is a plain subprocess, which a Dask worker may start too, and which never imports the user's
main script.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeVar

from wflopt.core import InputError, Result, Status
from wflopt.solvers.run import process_tree
from wflopt.solvers.run.task import LOADING_SECONDS, Task
from wflopt.solvers.run.worker_program import LOG_VARIABLE, forward, main

_ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
} | {"VECLIB_MAXIMUM_THREADS": "1"}
_SAME_HASHES = {"PYTHONHASHSEED": "0"}
"""Otherwise a set of texts has another order in each process."""
_WATCH_SECONDS = 0.05
_Value = TypeVar("_Value")


class Ended(NamedTuple):
    result: Result
    """If the run was killed, it has an anytime method's best schedule until then."""
    answers: int | None = None
    """How often an anytime method had yielded when its best came."""
    killed_for_memory: bool = False


class _LostError(Exception):
    def __init__(self, status: Status, reason: str, for_memory: bool = False) -> None:
        super().__init__(reason)
        self.status, self.for_memory = status, for_memory


class Worker:
    def __init__(self, folder: Path, file_log: str | None = None) -> None:
        """It works in `folder`, and notes the files that it uses in `file_log`. Close it."""
        watch = {} if file_log is None else {LOG_VARIABLE: file_log}
        # -P keeps a user's random.py in the current folder from replacing Python's own.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {main.__module__} import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=os.environ | _ONE_THREAD | _SAME_HASHES | watch,
            start_new_session=True,
        )
        self.lost = False
        """Whether a request has cost the process its life."""
        self.request_number, self.last_weighed = 0, time.perf_counter()
        self.replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        pipe = self.process.stdout
        threading.Thread(target=forward, args=(pipe, self.replies), daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def load(self, label: str, loading: Callable[[], _Value], megabytes: float) -> _Value:
        """Call a function that loads the method `label`. Raises InputError if that fails."""
        self._send(loading)
        try:
            value: _Value = self._receive(time.perf_counter(), LOADING_SECONDS, megabytes)
        except _LostError as lost:
            raise InputError(f"cannot load {label}: {lost}") from None
        return value

    def run(self, task: Task) -> list[Ended]:
        """A run for each seed, up to the first that costs the process its life. A run's time
        counts from when the method is loaded and warm, or the run before has ended."""
        runs: list[Ended] = []
        nothing = so_far = Ended(Result(task.instance, task.method.label, Status.ERROR))
        started = time.perf_counter()
        self._send(task)
        try:
            self._receive(started, task.method.loading_seconds, task.memory_limit)
            started = time.perf_counter()
            while len(runs) < len(task.seeds):
                reply = self._receive(started, task.kill_after, task.memory_limit)
                if reply is None:
                    so_far, started = nothing, time.perf_counter()
                    continue
                if isinstance(reply, float):
                    started += reply
                    # `_receive` looks only in a silence, which a method's pauses may never leave.
                    if self.replies.empty():
                        self._enforce_limits(started, task.kill_after, task.memory_limit)
                    continue
                heard, answers = reply
                result = replace(heard, instance=task.instance)
                if answers is None:
                    runs.append(Ended(result, so_far.answers))
                    so_far, started = nothing, time.perf_counter()
                else:
                    so_far = Ended(result, answers)
        except InputError as error:
            runs.append(Ended(replace(nothing.result, reason=str(error))))
        except _LostError as lost:
            seconds = max(time.perf_counter() - started, 0.0)
            result = replace(so_far.result, status=lost.status, reason=str(lost))
            result = replace(result, build_seconds=0.0, solve_seconds=seconds)
            runs.append(Ended(result, so_far.answers, lost.for_memory))
        return runs

    def _send(self, request: object) -> None:
        assert self.process.stdin is not None
        self.request_number += 1
        with suppress(OSError, ValueError):  # `_receive` reports a worker that has died.
            self.process.stdin.write(pickle.dumps((self.request_number, request)))
            self.process.stdin.flush()

    def _receive(self, since: float, seconds: float, megabytes: float) -> Any:
        """The next reply to the last request, unless the worker dies first or must be killed."""
        while (message := self._next_message()) is None or message[0] != self.request_number:
            if not self.alive:
                code = self.process.returncode
                self._give_up(_LostError(Status.ERROR, f"the process died with exit code {code}"))
            self._enforce_limits(since, seconds, megabytes)
        if isinstance(reply := message[1], InputError):
            raise reply
        return reply

    def _enforce_limits(self, since: float, seconds: float, megabytes: float) -> None:
        if (now := time.perf_counter()) - since > seconds:
            self._give_up(_LostError(Status.TIME_LIMIT, f"killed after {seconds:.3g} s"))
        if now - self.last_weighed >= _WATCH_SECONDS:
            self.last_weighed = now
            if process_tree.uses_more_than(self.process.pid, megabytes):
                reason = f"killed for using more than {megabytes:g} MB of memory"
                self._give_up(_LostError(Status.ERROR, reason, for_memory=True))

    def _give_up(self, lost: _LostError) -> NoReturn:
        self.lost = True
        self.close()
        raise lost

    def _next_message(self) -> tuple[int, Any] | None:
        with suppress(queue.Empty, subprocess.TimeoutExpired):
            message: tuple[int, Any] | None = self.replies.get(timeout=_WATCH_SECONDS)
            if message is not None:
                return message
            self.process.wait(1)  # The pipe has closed, so the exit code is about to come.
        return None

    def close(self) -> None:
        process_tree.kill(self.process)
        with suppress(OSError):
            self.process.stdin.close()  # type: ignore[union-attr]
