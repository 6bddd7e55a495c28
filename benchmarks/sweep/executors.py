"""Where a sweep's tasks run: on this machine, or on a Dask cluster."""

import logging
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wflopt.benchmarks.provenance import machine
from wflopt.benchmarks.suites.entries import Entry
from wflopt.benchmarks.sweep.fingerprints import Fingerprint, fingerprints
from wflopt.benchmarks.sweep.pool import Finished, execute, stop_workers
from wflopt.core import InputError
from wflopt.core.interrupts import uninterrupted
from wflopt.solvers.run.task import Task

HOW_TO_RESUME = "Finished runs are stored, and the same command resumes the sweep"
SECONDS_WITHOUT_WORKERS = 30.0
"""Long enough for a cluster to restart a worker that has died."""
_log = logging.getLogger("wflopt")


@dataclass(frozen=True)
class Executor:
    submit: Callable[[Task], "Future[Finished]"]
    slots: int
    check: Callable[[], None] = lambda: None
    """Called while nothing finishes. Raises InputError if nothing ever will."""


@contextmanager
def local(jobs: int) -> Iterator[Executor]:
    if jobs > machine.cores():
        _log.warning("%d jobs share %d cores, so times will be too long", jobs, machine.cores())
    sweep, threads, folder = uuid.uuid4().hex, ThreadPoolExecutor(jobs), Path.cwd()
    try:
        yield Executor(lambda task: threads.submit(execute, sweep, folder, task), jobs)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        uninterrupted(stop_workers, sweep)


@contextmanager
def cluster(
    address: str, entries: list[Entry], expected: dict[str, Fingerprint], megabytes: float
) -> Iterator[Executor]:
    """Each thread of the cluster drives one worker process. Dask reruns the tasks of a lost one."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install ".[cluster]" in the clone') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler at {address}: {error}") from None
    link = Cluster(client, address)
    try:
        if not (slots := link.threads()):
            raise InputError(f"the cluster at {address} has no workers")
        link.require_same_code(entries, expected, megabytes)
        yield Executor(link.submit, slots, link.check)
    finally:
        link.close()


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.futures = client.get_executor(pure=False)
        self.sweep, self.folder = uuid.uuid4().hex, Path.cwd()
        self.empty_since: float | None = None

    @contextmanager
    def _connection(self) -> Iterator[None]:
        """Dask raises one of many errors once its scheduler is gone, by how far it has noticed."""
        try:
            yield
        except Exception as error:
            lost = f"lost the Dask scheduler at {self.address} ({type(error).__name__})"
            raise InputError(f"{lost}. {HOW_TO_RESUME}") from None

    def threads(self) -> int:
        with self._connection():
            return int(sum(self.client.nthreads().values()))

    def require_same_code(
        self, entries: list[Entry], expected: dict[str, Fingerprint], megabytes: float
    ) -> None:
        with self._connection():
            replies = self.client.run(
                fingerprints, entries, megabytes, self.folder, on_error="return"
            )
        for worker, found in replies.items():
            if isinstance(found, Exception):
                raise InputError(f"the cluster's worker {worker} cannot run this sweep: {found}")
            if stale := [
                label for label, one in expected.items() if found[label].digest != one.digest
            ]:
                raise InputError(f"the cluster's worker {worker} has other code for {stale[0]}")

    def submit(self, task: Task) -> "Future[Finished]":
        with self._connection():
            future: Future[Finished] = self.futures.submit(execute, self.sweep, self.folder, task)
        return future

    def check(self) -> None:
        if self.threads():
            self.empty_since = None
        elif self.empty_since is None:
            self.empty_since = time.monotonic()
            _log.warning("The cluster has no workers. Waiting %g s", SECONDS_WITHOUT_WORKERS)
        elif time.monotonic() - self.empty_since > SECONDS_WITHOUT_WORKERS:
            raise InputError(f"the cluster at {self.address} has no workers. {HOW_TO_RESUME}")

    def close(self) -> None:
        # If the scheduler is gone, that has been said, and idle workers end by themselves.
        with suppress(InputError), self._connection():
            self.futures.shutdown(wait=False)
            self.client.run(stop_workers, self.sweep, on_error="ignore")
        self.client.close()
