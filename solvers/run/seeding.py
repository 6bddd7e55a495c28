"""The global random generators, which much of users' code draws from in place of its `rng`."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Inside, `random` and `np.random` start from this seed. Afterwards they go on from where they
    were, so that a caller who draws fleets from them does not get one fleet again and again."""
    pythons, numpys = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
    random.seed(int(seed))
    np.random.seed(seed % 2**32)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002
