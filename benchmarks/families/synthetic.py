"""The built-in families that are made of plain random numbers."""

import numpy as np
from numpy.random import Generator

from wflopt.core import Fleet, Floats


def uniform(size: int, rng: Generator) -> Fleet:
    """Rates U(50, 500), upload times U(0.05, 0.5), weights from a flat Dirichlet."""
    rate, upload_time = rng.uniform(50, 500, size), rng.uniform(0.05, 0.5, size)
    return Fleet(rate, upload_time, rng.dirichlet(np.ones(size)), rng.uniform(0, 1, size))


def lognormal(size: int, rng: Generator) -> Fleet:
    """Like real phones: the medians and spreads of FedScale's devices and FEMNIST's writers."""
    rate, upload_time, weight = (
        rng.lognormal(np.log(median), spread, size)
        for median, spread in ((8.3, 0.9), (1.4, 1.1), (178, 0.5))
    )
    return Fleet(rate, upload_time, weight, rng.uniform(0, 1, size))


def _near_one(size: int, rng: Generator) -> Floats:
    return rng.uniform(0.95, 1.05, size)


def correlated(size: int, rng: Generator) -> Fleet:
    """Uniform, with the upload time within 5% of rate / 1000. Hard for selection in (3)."""
    fleet = uniform(size, rng)
    return fleet.replace(upload_time=fleet.rate / 1000 * _near_one(size, rng))


def proportional(size: int, rng: Generator) -> Fleet:
    """Uniform, with weight^2 / rate within 5% of proportional to the upload time. Hard for (5)."""
    fleet = uniform(size, rng)
    return fleet.replace(weight=np.sqrt(fleet.rate * fleet.upload_time * _near_one(size, rng)))


def wide(size: int, rng: Generator) -> Fleet:
    """Log-uniform over four decades of rate and upload time, and three of weight."""
    rate, upload_time, weight = 10 ** rng.uniform([[0], [-2], [0]], [[4], [2], [3]], (3, size))
    return Fleet(rate, upload_time, weight, rng.uniform(0, 1, size))


def equal_rate(size: int, rng: Generator) -> Fleet:
    """Uniform, with every rate 275."""
    return uniform(size, rng).replace(rate=275)


def equal_upload(size: int, rng: Generator) -> Fleet:
    """Uniform, with every upload time 0.275."""
    return uniform(size, rng).replace(upload_time=0.275)


def repeated(size: int, rng: Generator) -> Fleet:
    """Copies of ten phone-like models."""
    return sample_of(lognormal(10, rng), size, rng, repeats=True)


def sample_of(fleet: Fleet, size: int, rng: Generator, *, repeats: bool = False) -> Fleet:
    """Rows of a fleet at random; the same row twice only if asked or if the fleet is too small."""
    rows = rng.choice(len(fleet), size, replace=repeats or size > len(fleet))
    return fleet.take(rows, renamed=True)
