"""Seeded families of fleets and instances."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from wflopt.core import Fleet, Floats, InputError, Instance, Weights
from wflopt.core.errors import unknown_name
from wflopt.core.fleet import MAX_DEVICES
from wflopt.core.goals import require_positive
from wflopt.files.device_files import read_devices

TIME_WEIGHT = 0.5
DEFAULT_LOAD = 100.0
_DRIFT_SHARE = 0.3


def _uniform(rng: Generator, size: int) -> Fleet:
    """Rates U(50, 500), upload times U(0.05, 0.5), weights from a flat Dirichlet."""
    rate, upload_time = rng.uniform(50, 500, size), rng.uniform(0.05, 0.5, size)
    return Fleet(rate, upload_time, rng.dirichlet(np.ones(size)), rng.uniform(0, 1, size))


def _lognormal(rng: Generator, size: int) -> Fleet:
    """Like real phones: the medians and spreads of FedScale's devices and FEMNIST's writers."""
    rate, upload_time, weight = (
        rng.lognormal(np.log(median), spread, size)
        for median, spread in ((8.3, 0.9), (1.4, 1.1), (178, 0.5))
    )
    return Fleet(rate, upload_time, weight, rng.uniform(0, 1, size))


def _near_one(rng: Generator, size: int) -> Floats:
    return rng.uniform(0.95, 1.05, size)


def _correlated(rng: Generator, size: int) -> Fleet:
    """Uniform, with the upload time within 5% of rate / 1000. Hard for selection in (3)."""
    fleet = _uniform(rng, size)
    return fleet.replace(upload_time=fleet.rate / 1000 * _near_one(rng, size))


def _proportional(rng: Generator, size: int) -> Fleet:
    """Uniform, with weight^2 / rate within 5% of proportional to the upload time. Hard for (5)."""
    fleet = _uniform(rng, size)
    return fleet.replace(weight=np.sqrt(fleet.rate * fleet.upload_time * _near_one(rng, size)))


def _wide(rng: Generator, size: int) -> Fleet:
    """Log-uniform over four decades of rate and upload time, and three of weight."""
    rate, upload_time, weight = 10 ** rng.uniform([[0], [-2], [0]], [[4], [2], [3]], (3, size))
    return Fleet(rate, upload_time, weight, rng.uniform(0, 1, size))


def _equal_rate(rng: Generator, size: int) -> Fleet:
    """Uniform, with every rate 275."""
    return _uniform(rng, size).replace(rate=275)


def _equal_upload(rng: Generator, size: int) -> Fleet:
    """Uniform, with every upload time 0.275."""
    return _uniform(rng, size).replace(upload_time=0.275)


def _repeated(rng: Generator, size: int) -> Fleet:
    """Copies of ten phone-like models."""
    return sample_of(_lognormal(rng, 10), rng, size, repeats=True)


FAMILIES: dict[str, Callable[[Generator, int], Fleet]] = {
    "uniform": _uniform,
    "lognormal": _lognormal,
    "correlated": _correlated,
    "proportional": _proportional,
    "wide": _wide,
    "equal-rate": _equal_rate,
    "equal-upload": _equal_upload,
    "repeated": _repeated,
}


def sample_of(fleet: Fleet, rng: Generator, size: int, *, repeats: bool = False) -> Fleet:
    """Rows of a fleet at random; the same row twice only if asked or if the fleet is too small."""
    rows = rng.choice(len(fleet), size, replace=repeats or size > len(fleet))
    return fleet.take(rows, renamed=True)


def find_family(name: str, folder: Path = Path()) -> str | Fleet:
    """A family's name as it is, or the fleet in the file that it names."""
    path = folder / name
    if name in FAMILIES or not (Path(name).suffix or path.is_file()):
        return name
    return read_devices(path).fleet()


def draw_fleet(family: str | Fleet, size: int, seed: int = 0) -> Fleet:
    """A fleet from a named family, or a sample of a user's fleet."""
    if not 1 <= size <= MAX_DEVICES:
        raise InputError(f"the number of devices must be from 1 to {MAX_DEVICES:,}, but is {size}")
    if seed < 0:
        raise InputError(f"seed must be at least 0, but is {seed}")
    rng = np.random.default_rng([seed, size])
    if isinstance(family, Fleet):
        return sample_of(family, rng, size)
    if family not in FAMILIES:
        raise unknown_name("family", family, FAMILIES)
    return FAMILIES[family](rng, size)


def weights_for(fleet: Fleet, load: float) -> Weights:
    """Weights that mean the same in any units: A = load B C M^2, for the median C and M.

    A median device alone would compute for sqrt(load) upload times, and among equal devices
    about (4 load)^(1/3) are selected. The drift weight is 30% of the time weight times that span.
    """
    span = float(np.median(fleet.upload_time)) * require_positive("load", load) ** 0.5
    loss_weight = TIME_WEIGHT * float(np.median(fleet.rate)) * span**2
    return Weights(loss_weight, TIME_WEIGHT, _DRIFT_SHARE * TIME_WEIGHT * span)


def generate(
    family: str | Fleet = "uniform",
    size: int = 20,
    problem: str = "iid",
    *,
    load: float = DEFAULT_LOAD,
    seed: int = 0,
) -> Instance:
    """An instance that depends on these arguments alone."""
    fleet = draw_fleet(family, size, seed)
    return Instance(fleet, problem, weights_for(fleet, load))
