"""Where a sweep's tasks run: on this machine, or on a Dask cluster."""

import logging
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..core import InputError
from . import machine
from .processes import execute, fingerprints, stop_workers
from .suite import Entry
from .worker import Task

_log = logging.getLogger("wflopt")


@dataclass(frozen=True)
class Executor:
    submit: Callable[[Task], "Future[dict[str, Any]]"]
    slots: int


@contextmanager
def local(jobs: int) -> Iterator[Executor]:
    if jobs > machine.cores():
        _log.warning("%d jobs share %d cores, so times will be too long", jobs, machine.cores())
    sweep, threads = uuid.uuid4().hex, ThreadPoolExecutor(jobs)
    try:
        yield Executor(lambda task: threads.submit(execute, sweep, task), jobs)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        stop_workers(sweep)


@contextmanager
def cluster(
    address: str, entries: list[Entry], expected: dict[str, str], megabytes: float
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
    sweep = uuid.uuid4().hex
    with client:
        if not (slots := sum(client.nthreads().values())):
            raise InputError(f"the cluster at {address} has no workers")
        for worker, found in client.run(
            fingerprints, entries, megabytes, on_error="return"
        ).items():
            if isinstance(found, Exception):
                raise InputError(f"the cluster's worker {worker} cannot run this sweep: {found}")
            if stale := [label for label in expected if found[label] != expected[label]]:
                raise InputError(f"the cluster's worker {worker} has other code for {stale[0]}")
        futures = client.get_executor(pure=False)
        try:
            yield Executor(lambda task: futures.submit(execute, sweep, task), slots)
        finally:
            futures.shutdown(wait=False)
            client.run(stop_workers, sweep, on_error="ignore")
