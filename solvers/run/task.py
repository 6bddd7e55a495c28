"""What a worker process is asked to do: run one method on one instance, under limits."""

import faulthandler
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from wflopt.core import InputError, Instance, Result
from wflopt.core.pauses import LONGEST_PAUSE, until_loaded
from wflopt.solvers.base.answers import Run
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import DEFAULT_MEMORY_LIMIT, Options, last_moment
from wflopt.solvers.methods.warm_up import warm_up
from wflopt.solvers.run.calling import load_method
from wflopt.solvers.run.seeding import seed_new_processes
from wflopt.solvers.run.solving import OnProgress, run_checked
from wflopt.solvers.run.traces import MOST_TRACE_POINTS

LOADING_SECONDS = LONGEST_PAUSE
_LOADING_A_SUBMISSION = 20.0
"""Its file is not tried before a sweep, so an endless loop in it holds up each of its runs."""
_PATIENCE = 10
"""A replayed anytime method gets so many times its limit, in case this machine is slower."""


@dataclass(frozen=True)
class PackedMethod:
    """A method on its way to a worker, which knows it by its label."""

    label: str
    built_in: bool
    pickled: bytes = field(compare=False)
    import_path: tuple[str, ...] = field(compare=False)
    loading_seconds: float = field(compare=False)

    @classmethod
    def of(cls, method: Method, label: str) -> "PackedMethod":
        try:
            # Unlike pickle, this can send a function from a notebook or a script.
            pickled = cloudpickle.dumps(method)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"{label} cannot be sent to another process: {error}") from None
        is_from_here = callable(method.function) and not method.built_in
        seconds = _LOADING_A_SUBMISSION if method.submission else LOADING_SECONDS
        return cls(
            label, method.built_in, pickled, tuple(sys.path) if is_from_here else (), seconds
        )

    def unpacked(self) -> Method:
        sys.path += [folder for folder in self.import_path if folder not in sys.path]
        method: Method = pickle.loads(self.pickled)
        return method

    def prepare(self, instance: Instance) -> Run:
        """It is loaded once for each worker, so that an edit meanwhile cannot change it."""
        if self not in _loaded:
            method = self.unpacked()
            _loaded[self] = method, load_method(method)
        method, run = _loaded[self]
        warm_up(method, run, instance)
        return run


_loaded: dict[PackedMethod, tuple[Method, Run]] = {}


class Heard(NamedTuple):
    """A result on its way back from a worker."""

    result: Result
    """Without its instance, which the other side has."""
    answers: int | None
    """How often an anytime method has yielded, if this is only its best so far."""


Reply = Callable[[Heard | float | None], None]
PreparedRun = Callable[[Options, OnProgress], Result]


@dataclass(frozen=True)
class Task:
    instance: Instance
    method: PackedMethod
    seeds: Sequence[int]
    """A run for each."""
    time_limit: float
    memory_limit: float = 2 * DEFAULT_MEMORY_LIMIT
    """Megabytes for the whole process. Half of them are for the search tables of `exact`."""
    extra_seconds: float = 0.0
    """Before it is killed, for a first call in which the method may import or compile."""
    patient: bool = False
    """For a replay: an anytime method is told its limit, but not held to it."""
    stop_after: int | None = None
    """For a replay: so many of its answers count."""
    import_from: str | None = None
    """For a replay: the folder with the copy of the method's module."""

    @property
    def rounds(self) -> Sequence[Instance]:
        return [self.instance]

    @property
    def seconds_allowed(self) -> float:
        return _PATIENCE * self.time_limit if self.patient else self.time_limit

    @property
    def kill_after(self) -> float:
        """The limit and a short grace, in which a method can still hand in its best."""
        return last_moment(self.seconds_allowed, our_search=True) + self.extra_seconds

    def repeating(self, answers: int | None, was_stopped: bool) -> "Task":
        """With an anytime method stopped where the clock stopped it in an earlier run."""
        if answers is None:
            return self
        return replace(self, patient=True, stop_after=answers if was_stopped else None)

    def perform(self, reply: Reply) -> None:
        """In the worker. The reply None says that the method is loaded and warm, and a run starts.
        A number is seconds by which the run may take longer, since its clock has paused."""
        if self.import_from is not None:
            sys.path.insert(0, self.import_from)
        run = self.prepared()
        extend_limit = partial(self._extend_limit, os.getpid(), reply)
        for seed in self.seeds:
            attempt = partial(self._run_once, run, seed, reply)
            result = until_loaded(attempt, lambda: not self.method.built_in, extend_limit)
            reply(_heard(result, None))

    def _run_once(self, run: PreparedRun, seed: int, reply: Reply) -> Result:
        reply(None)
        exit_after(self.kill_after)
        seed_new_processes(seed)
        options = Options(self.seconds_allowed, self.memory_limit / 2, seed)
        return run(options, lambda so_far, answers: reply(_heard(so_far, answers)))

    def _extend_limit(self, worker_id: int, reply: Reply, seconds: float) -> None:
        if os.getpid() == worker_id:  # Not in a process that the method has forked.
            exit_after(self.kill_after + max(seconds, 0))
            reply(seconds)

    def prepared(self) -> PreparedRun:
        """Loads and warms the method, and returns what makes one run."""
        run = self.method.prepare(self.instance)

        def told_its_limit(instance: Instance, options: Options) -> Any:
            return run(instance, replace(options, time_limit=self.time_limit))

        return lambda options, on_progress: run_checked(
            self.instance,
            self.method.label,
            told_its_limit,
            options,
            users_own=not self.method.built_in,
            on_progress=on_progress,
            most_answers=self.stop_after,
        )


def _heard(result: Result, answers: int | None) -> Heard:
    """Of a long trace, only the first and last points, and others evenly between them."""
    trace = result.trace
    if len(trace) > MOST_TRACE_POINTS:
        kept = np.linspace(0, len(trace) - 1, MOST_TRACE_POINTS).round()
        trace = [trace[int(position)] for position in kept]
    return Heard(replace(result, instance=None, trace=trace), answers)  # type: ignore[arg-type]


def exit_after(seconds: float) -> None:
    """And a few more. It is for when the parent, which should kill the worker by then, has died,
    and a method holds the interpreter: this timer runs in C."""
    faulthandler.dump_traceback_later(min(seconds + 5, 1e6), exit=True)
