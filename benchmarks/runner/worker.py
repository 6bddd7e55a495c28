"""The program inside a worker process. Requests come pickled on its input, replies on its output.

For a task it replies twice: when the method is loaded and warm, and when it has run. The time limit
counts from the first reply, and an anytime method's progress comes between the two. Each reply
carries the number of its request.
"""

import faulthandler
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, BinaryIO, NamedTuple, NoReturn

import numpy as np

from wflopt.benchmarks.archive.store import Record
from wflopt.benchmarks.runner.fingerprints import fingerprint
from wflopt.benchmarks.suites.entries import Entry
from wflopt.core import InputError, Instance, Result, Status
from wflopt.solvers.base.answers import Run
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import Options, last_moment
from wflopt.solvers.methods.warm_up import warm_up
from wflopt.solvers.plugins.file_watch import watch
from wflopt.solvers.plugins.pools import seed_new_processes
from wflopt.solvers.run.calling import load_method
from wflopt.solvers.run.solving import run_checked

LOG_VARIABLE = "WFLOPT_FILE_LOG"
"""The environment variable that tells a worker where to note the files that it uses."""
READY = "ready"
LOADING_SECONDS = 300.0
MOST_TRACE_POINTS = 100
"""Enough to draw, and about four times the size of the rest of a stored run."""
_IDLE_SECONDS = 600.0
_PATIENCE = 10
"""A replayed anytime method gets so many times its limit, in case this machine is slower."""


@dataclass(frozen=True)
class Task:
    instance: Instance
    entry: Entry
    seed: int
    time_limit: float
    memory_limit: float
    patient: bool = False
    """For a replay: an anytime method is told its limit, but not held to it."""
    stop_after: int | None = None
    """For a replay: so many of its answers count."""
    import_from: str | None = None
    """For a replay: the folder with the copy of the method's module."""

    @property
    def seconds_allowed(self) -> float:
        return _PATIENCE * self.time_limit if self.patient else self.time_limit

    @property
    def kill_after(self) -> float:
        """The limit and a short grace, in which a method can still hand in its best."""
        return last_moment(self.seconds_allowed, our_search=True)

    def repeating(self, stored: Record) -> "Task":
        """With an anytime method stopped where the clock stopped it in the stored run."""
        if stored.answers is None:
            return self
        was_stopped = stored.status == Status.TIME_LIMIT
        return replace(self, patient=True, stop_after=stored.answers if was_stopped else None)


Request = Task | Entry | Callable[[Callable[[Any], None]], Any]
"""A run; a method to take the fingerprint of; or a function to call with the means to reply."""


class Progress(NamedTuple):
    """An anytime method's best result so far, which counts if the run is then killed."""

    fields: dict[str, Any]
    answers: int
    """How often it has yielded."""


def forward(stream: BinaryIO, messages: "queue.SimpleQueue[Any]") -> None:
    """Pass on what arrives, until the other side closes the pipe or dies."""
    try:
        while True:
            messages.put(pickle.load(stream))
    except (EOFError, OSError, pickle.UnpicklingError):
        messages.put(None)


@cache
def _loaded(entry_json: str) -> tuple[Method, Run]:
    """Once for each worker, so that an edit during the sweep cannot change the method."""
    method = Entry.model_validate_json(entry_json).as_method()
    return method, load_method(method)


class _Counted:
    """A method whose answers are counted, so that a replay can stop where the clock stopped it."""

    def __init__(self, run: Run, task: Task) -> None:
        self.run, self.task, self.answers = run, task, 0

    def __call__(self, instance: Instance, options: Options) -> Any:
        reply = self.run(instance, replace(options, time_limit=self.task.time_limit))
        return self._one_by_one(reply) if isinstance(reply, Generator) else reply

    def _one_by_one(self, replies: Generator[Any, None, Any]) -> Generator[Any, None, Any]:
        with closing(replies):
            while self.answers != self.task.stop_after:
                self.answers += 1
                try:
                    reply = next(replies)
                except StopIteration as end:
                    return end.value
                yield reply
        return None


def _run(task: Task, reply: Callable[[Any], None]) -> dict[str, Any]:
    if task.import_from is not None:
        sys.path.insert(0, task.import_from)
    method, run = _loaded(task.entry.model_dump_json())
    warm_up(method, run, task.instance)
    reply(READY)
    _exit_after(task.kill_after + 5)
    seed_new_processes(task.seed)
    counted = _Counted(run, task)
    options = Options(task.seconds_allowed, task.memory_limit / 2, task.seed)
    result = run_checked(
        task.instance,
        task.entry.label,
        counted,
        options,
        users_own=not method.built_in,
        on_progress=lambda so_far: reply(Progress(_fields(so_far), counted.answers)),
    )
    return _fields(result)


def _fields(result: Result) -> dict[str, Any]:
    return result.summary() | {"trace": _thinned(result.trace), "schedule": result.schedule}


def _thinned(trace: list[list[float]]) -> list[list[float]]:
    """The first and last points, and others evenly between them."""
    if len(trace) <= MOST_TRACE_POINTS:
        return trace
    kept = np.linspace(0, len(trace) - 1, MOST_TRACE_POINTS).round()
    return [trace[int(position)] for position in kept]


def _exit_after(seconds: float) -> None:
    """For when the sweep has died and a method holds the interpreter: this timer runs in C."""
    faulthandler.dump_traceback_later(min(seconds, 1e6), exit=True)


def _exit_with_children() -> NoReturn:
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # A worker leads a process group of its own.
    os._exit(0)


def _serve(request: Request, reply: Callable[[Any], None]) -> Any:
    if isinstance(request, Entry):
        return fingerprint(request)
    return _run(request, reply) if isinstance(request, Task) else request(reply)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Keep the pipes to ourselves: what a method prints goes to standard error.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        forward(inbox, requests)
        _exit_with_children()  # The sweep is gone, so stop whatever the method is doing.

    def reply_to(number: int, message: Any) -> None:
        outbox.write(pickle.dumps((number, message)))
        outbox.flush()

    threading.Thread(target=listen, daemon=True).start()
    sys.dont_write_bytecode = True  # Cached bytecode can miss an edit within the same second.
    if log_path := os.environ.pop(LOG_VARIABLE, None):
        watch(log_path)
    while True:
        try:
            number, request = requests.get(timeout=_IDLE_SECONDS)
        except (queue.Empty, TypeError):  # Nothing came, or the None that ends the stream.
            _exit_with_children()
        reply = partial(reply_to, number)
        _exit_after(LOADING_SECONDS + 5)
        try:
            reply(_serve(request, reply))
        except InputError as error:
            reply(InputError(str(error)))
        except Exception as error:
            reply(InputError(f"{type(error).__name__}: {error}"))
        faulthandler.cancel_dump_traceback_later()
