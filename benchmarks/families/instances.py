"""From a family's fleet to an instance, or to the rounds of a run."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from wflopt.benchmarks.families.family import FamilyLike, draw_fleet, find_family
from wflopt.core import Fleet, InputError, Instance, Weights
from wflopt.core.goals import require_positive

TIME_WEIGHT = 0.5
DEFAULT_LOAD = 100.0
_DRIFT_SHARE = 0.3
_ALL_DIGITS = 17
"""So many give any float back as it is."""


def weights_for(fleet: Fleet, load: float, digits: int | None = None) -> Weights:
    """Weights that mean the same in any units: A = load B C M^2, for the median C and M.

    A median device alone would compute for sqrt(load) upload times, and among equal devices
    about (4 load)^(1/3) are selected. The drift weight is 30% of the time weight times that span.
    """
    span = float(np.median(fleet.upload_time)) * require_positive("load", load) ** 0.5
    loss_weight = TIME_WEIGHT * float(np.median(fleet.rate)) * span**2
    return Weights(*_rounded([loss_weight, TIME_WEIGHT, _DRIFT_SHARE * TIME_WEIGHT * span], digits))


def generate(
    family: FamilyLike = "uniform",
    size: int = 20,
    problem: str = "iid",
    *,
    load: float = DEFAULT_LOAD,
    seed: int = 0,
    parameters: Mapping[str, Any] | None = None,
    digits: int | None = None,
) -> Instance:
    """Draw a random instance, which depends on these arguments alone.

    Parameters
    ----------
    family : str or callable
        A built-in family such as `lognormal`, a device file to sample, or your own function
        `mine(size, rng, **parameters)`: itself, or as `file.py:function` or `module:function`.
    size : int
        The number of devices.
    problem : str
        As in `Instance`.
    load : float
        It has no unit, and sets the goal's `Weights`: in `iid`, a median device alone would
        compute for sqrt(load) upload times. A higher load favours more devices.
    seed : int
        For the draw.
    parameters : mapping, optional
        The family's own parameters, by name.
    digits : int, optional
        Round the devices' numbers and the weights to so many significant digits.

    Returns
    -------
    Instance
        With fractional batches and no constraints. If the family changes, this is its round 1.

    Examples
    --------
    >>> import wflopt
    >>> instance = wflopt.generate("lognormal", size=30, load=3000, seed=1)
    >>> len(instance.fleet), instance.goal.time_weight
    (30, 0.5)
    """
    fleet = with_digits(draw_fleet(family, size, seed, parameters), digits)
    return Instance(fleet, problem, weights_for(fleet, load, digits))


def with_digits(fleet: Fleet, digits: int | None) -> Fleet:
    """Each number to so many significant digits, for working by hand."""
    if digits is None:
        return fleet
    own, extra = (
        {name: _rounded(values, digits) for name, values in columns.items()}
        for columns in (fleet.columns(), fleet.extra)
    )
    return fleet.replace(**own, extra=extra)


def _rounded(values: Iterable[float], digits: int | None) -> list[float]:
    if digits is not None and (not isinstance(digits, Integral) or not 1 <= digits <= _ALL_DIGITS):
        raise InputError(f"digits must be a whole number from 1 to {_ALL_DIGITS}, not {digits!r}")
    return [float(f"{value:.{digits or _ALL_DIGITS}g}") for value in values]


def generate_rounds(
    family: FamilyLike,
    size: int,
    rounds: int,
    *,
    seed: int = 0,
    parameters: Mapping[str, Any] | None = None,
) -> list[Fleet]:
    """Draw the devices of each round of a run, for `plan`, `compare_plans` and `train`.

    Parameters
    ----------
    family : str or callable
        As in `generate`. One that yields fleets, as `cell` does, changes from round to round.
        One that returns a fleet has that fleet in every round.
    size : int
        The number of devices.
    rounds : int
        At most 100,000. A longer run starts with the rounds of a shorter one.
    seed : int
        For the draw.
    parameters : mapping, optional
        The family's own parameters, by name.

    Returns
    -------
    list of Fleet
        The first is the fleet that `generate` gives.

    Examples
    --------
    >>> import wflopt
    >>> first, second = wflopt.generate_rounds("cell", size=5, rounds=2)
    >>> all(first.rate == second.rate), any(first.upload_time == second.upload_time)
    (True, False)
    """
    return find_family(family).with_parameters(parameters or {}).draw_rounds(size, seed, rounds)
