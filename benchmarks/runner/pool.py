"""A sweep's worker processes on one machine.

The built-in methods share workers. Each of a user's methods has its own, so that nothing it leaves
behind can reach another method's run, and every file that its workers read is its own input.
"""

import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wflopt.benchmarks.provenance.used_files import Inputs
from wflopt.benchmarks.runner import machine
from wflopt.benchmarks.runner.fingerprints import Fingerprint, fingerprint
from wflopt.benchmarks.runner.processes import Worker, WorkerLostError
from wflopt.benchmarks.runner.worker import LOADING_SECONDS, READY, Progress, Task
from wflopt.benchmarks.suites.entries import Entry
from wflopt.core import InputError, Schedule, Status


@dataclass(frozen=True)
class Finished:
    fields: dict[str, Any]
    """Those of the run's record that the run decides."""
    schedule: Schedule | None = None
    inputs: Inputs = field(default_factory=Inputs)


class _Pool:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.idle: list[Worker] = []
        self.busy: set[Worker] = set()
        self.closed = False

    def take(self, owner: str | None, folder: Path) -> Worker:
        with self.lock:
            if self.closed:  # A task was on its way when Ctrl-C came.
                raise InputError("the sweep has stopped")
            for worker in [one for one in self.idle if one.owner != owner or not one.alive]:
                self.idle.remove(worker)
                worker.close()
            worker = self.idle.pop() if self.idle else Worker(owner, folder)
            self.busy.add(worker)
            return worker

    def give_back(self, worker: Worker) -> None:
        with self.lock:
            self.busy.discard(worker)
            self.idle.append(worker)

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for worker in [*self.idle, *self.busy]:
                worker.close()
            self.idle, self.busy = [], set()


_pools: dict[str, _Pool] = defaultdict(_Pool)
"""By sweep, since a cluster's process can serve several, and outlives them."""


def execute(sweep: str, folder: Path, task: Task) -> Finished:
    """Run a task in one of the sweep's workers, whose current folder is `folder`."""
    pool = _pools[sweep]
    worker = pool.take(task.entry.owner, folder)
    started = time.perf_counter()
    so_far: dict[str, Any] = {}
    answers = None
    try:
        worker.send(task)
        reply = worker.receive(LOADING_SECONDS, task.memory_limit)
        if reply == READY:
            started = time.perf_counter()
        while reply == READY or isinstance(reply, Progress):
            if isinstance(reply, Progress):
                so_far, answers = reply.fields, reply.answers
            reply = worker.receive(task.kill_after, task.memory_limit, since=started)
        if isinstance(reply, Exception):
            reply = {"status": Status.ERROR, "reason": str(reply)}
    except WorkerLostError as lost:
        seconds = time.perf_counter() - started
        reply = so_far | {"status": lost.status, "reason": str(lost)}
        reply |= {"build_seconds": 0.0, "solve_seconds": seconds}
    measured_on = {"processor": machine.processor(), "packages": machine.packages()}
    fields = reply | measured_on | {"anytime": bool(so_far), "answers": answers}
    schedule = fields.pop("schedule", None)
    finished = Finished(fields, schedule, worker.new_inputs())
    pool.give_back(worker)
    return finished


def stop_workers(sweep: str) -> None:
    _pools[sweep].close()


def fingerprints(entries: list[Entry], megabytes: float, folder: Path) -> dict[str, Fingerprint]:
    """By label. A user's method that cannot be loaded is refused here, before anything runs."""
    return {
        entry.label: _in_a_worker(entry, megabytes, folder) if entry.owner else fingerprint(entry)
        for entry in entries
    }


def _in_a_worker(entry: Entry, megabytes: float, folder: Path) -> Fingerprint:
    worker = Worker(entry.owner, folder)
    try:
        worker.send(entry)
        reply: Fingerprint | Exception = worker.receive(LOADING_SECONDS, megabytes)
    except WorkerLostError as lost:
        raise InputError(f"cannot load {entry.label}: {lost}") from None
    finally:
        worker.close()
    if isinstance(reply, Exception):
        raise reply
    return reply
