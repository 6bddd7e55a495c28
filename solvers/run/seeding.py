"""The global random generators, which much of users' code draws from in place of its `rng`."""

import itertools
import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

from wflopt.solvers.plugins.pools import call_in_new_processes, next_argument


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Inside, `random` and `np.random` start from this seed. Afterwards they go on from where they
    were, so that a caller who draws fleets from them does not get one fleet again and again."""
    pythons, numpys = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
    _seed(seed)
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002


def seed_new_processes(seed: int) -> None:
    """Those that a method starts: each with the next seed, so that they draw apart."""
    _seed_forks()
    call_in_new_processes(_seed_process, itertools.count(seed))


def _seed(seed: int) -> None:
    random.seed(int(seed))
    np.random.seed(seed % 2**32)  # noqa: NPY002


def _seed_process(seed: int) -> None:
    _seed(seed)
    seed_new_processes(random.Random(seed).getrandbits(32))


@cache
def _seed_forks() -> None:
    """A fork keeps its parent's `np.random`, but Python seeds its `random` afresh."""
    seeds = [0]

    def take_a_seed() -> None:
        seeds[0] = next_argument(_seed_process)

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=take_a_seed, after_in_child=lambda: random.seed(seeds[0]))
