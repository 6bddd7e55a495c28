"""The method under test, in a process of its own, where a hang or a crash can do no harm."""

import pickle
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle

from wflopt.benchmarks.runner.processes import Worker, WorkerLostError
from wflopt.benchmarks.runner.worker import LOADING_SECONDS, READY
from wflopt.core import InputError, Instance, Result
from wflopt.solvers.base.answers import Run
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import DEFAULT_MEMORY_LIMIT, Options, last_moment
from wflopt.solvers.methods.warm_up import warm_up
from wflopt.solvers.plugins.pools import seed_new_processes
from wflopt.solvers.run.calling import load_method
from wflopt.solvers.run.solving import run_checked

_MEGABYTES = 2 * DEFAULT_MEMORY_LIMIT
_FIRST_CALL_SECONDS = 8.0
"""Added for a process's first call, in which a user's method may import or compile."""


@cache
def _loaded(packed: bytes, import_path: tuple[str, ...]) -> tuple[Method, Run]:
    sys.path += [folder for folder in import_path if folder not in sys.path]
    method = pickle.loads(packed)
    return method, load_method(method)


@dataclass(frozen=True)
class _Request:
    """Called in the worker."""

    packed: bytes
    import_path: tuple[str, ...]
    instance: Instance
    seeds: Sequence[int]
    time_limit: float

    def __call__(self, reply: Callable[[Any], None]) -> str:
        method, run = _loaded(self.packed, self.import_path)
        warm_up(method, run, self.instance)
        reply(READY)
        for seed in self.seeds:
            seed_new_processes(seed)
            options = Options(self.time_limit, seed=seed)
            result = run_checked(
                self.instance, method.name, run, options, users_own=not method.built_in
            )
            reply({**vars(result), "instance": None})
        return READY


class Sandbox:
    def __init__(self, method: Method, time_limit: float) -> None:
        self.method, self.time_limit = method, time_limit
        try:
            # Unlike pickle, this can send a function from a notebook or a script.
            self.packed = cloudpickle.dumps(method)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"{method.name} cannot be sent to another process: {error}") from None
        self.worker: Worker | None = None
        self.called = False
        self.answered: Instance | None = None
        """One that the method is known to finish."""
        self.processes_lost = 0

    def load(self, instance: Instance) -> None:
        """Start the process for instances like this. Raises InputError for a method that is bad."""
        for result in self._exchange(instance, []):
            raise InputError(f"cannot load {self.method.name}: {result.reason}")

    def solve(self, instance: Instance, seeds: Sequence[int]) -> list[Result]:
        """A result for each seed, up to the first that costs the process its life."""
        if self.worker is None and self.answered is not None:
            self._exchange(self.answered, [0])  # It takes the first call's allowance.
        results = self._exchange(instance, seeds)
        if self.worker is not None:
            self.answered = instance
        outside_claim = self.method.outside_claim(instance)
        return [replace(result, outside_claim=outside_claim) for result in results]

    def _exchange(self, instance: Instance, seeds: Sequence[int]) -> list[Result]:
        seconds = last_moment(self.time_limit, our_search=True)
        if self.worker is None:
            self.worker, self.called = Worker(None, Path.cwd()), False
        if seeds and not self.called:
            seconds, self.called = seconds + _FIRST_CALL_SECONDS, True
        import_path = tuple(sys.path) if callable(self.method.function) else ()
        self.worker.send(_Request(self.packed, import_path, instance, seeds, self.time_limit))
        results = []
        try:
            self._receive(LOADING_SECONDS)
            for _ in seeds:
                results.append(Result(**self._receive(seconds) | {"instance": instance}))
            self._receive(seconds)  # The request has ended.
        except WorkerLostError as lost:
            results.append(Result(instance, self.method.name, lost.status, reason=str(lost)))
            self.processes_lost += 1
            self.close()
        return results

    def _receive(self, seconds: float) -> Any:
        assert self.worker is not None
        reply = self.worker.receive(seconds, _MEGABYTES)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self) -> None:
        if self.worker is not None:
            self.worker.close()
            self.worker = None
