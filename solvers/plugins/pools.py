"""Reaching the processes that a user's method starts with `multiprocessing`.

A forked process inherits all of its parent. One from `spawn` or `forkserver`, the defaults except
on Linux before Python 3.14, inherits only what is pickled for it.
"""

import itertools
import multiprocessing
import os
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np


@dataclass
class _Call:
    """Is made in the process that unpickles it."""

    function: Callable[[Any], None]
    arguments: Iterator[Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return _made, (self.function, next(self.arguments))


def _made(function: Callable[[Any], None], argument: Any) -> _Call | None:
    """Returns the call that the function has ordered for the next generation."""
    function(argument)
    return _inherited().get(function.__name__)


def _inherited() -> dict[str, Any]:
    """The settings that `multiprocessing` pickles for each process that this one starts."""
    return multiprocessing.current_process()._config  # type: ignore[attr-defined, no-any-return]


def call_in_new_processes(function: Callable[[Any], None], arguments: Iterator[Any]) -> None:
    """Have each process that is not forked begin with `function(next(arguments))`."""
    _inherited()[function.__name__] = _Call(function, arguments)


def seed_new_processes(seed: int) -> None:
    """Seed their `random` and `np.random`: each with the next seed, so that they draw apart."""
    _seed_forks()
    call_in_new_processes(_seed, itertools.count(seed))


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    seed_new_processes(random.Random(seed).getrandbits(32))


@cache
def _seed_forks() -> None:
    """A fork keeps its parent's `np.random`, but Python seeds its `random` afresh."""
    seeds = [0]

    def take_a_seed() -> None:
        seeds[0] = next(_inherited()[_seed.__name__].arguments)

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=take_a_seed, after_in_child=lambda: random.seed(seeds[0]))
