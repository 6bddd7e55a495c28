"""Finding the family that a name stands for, and drawing fleets from it."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wflopt.benchmarks.catalogue import FAMILIES
from wflopt.benchmarks.families.synthetic import sample_of
from wflopt.benchmarks.user_functions import UserFunction, anchored, names_a_function
from wflopt.core import Fleet, InputError
from wflopt.core.errors import unknown_name
from wflopt.core.fleet import MAX_DEVICES
from wflopt.files.device_files import read_devices
from wflopt.solvers.plugins.loading import call_users_function, load_function, require_callable_as

FamilyLike = str | Path | Fleet | Callable[..., Fleet]
"""A built-in name; a function, or its place as `file.py:function` or `module:function`; or a fleet
or device file to sample from."""


@dataclass(frozen=True)
class Family:
    name: str
    function: Callable[..., Any]
    users_own: bool = False
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def with_parameters(self, parameters: Mapping[str, Any]) -> "Family":
        """Raises InputError unless the function can be called with them."""
        require_callable_as(self.function, f"the family {self.name}", ("size", "rng"), parameters)
        return replace(self, parameters=parameters)

    def draw(self, size: int, seed: int) -> Fleet:
        if not 1 <= size <= MAX_DEVICES:
            raise InputError(
                f"the number of devices must be from 1 to {MAX_DEVICES:,}, but is {size}"
            )
        if seed < 0:
            raise InputError(f"seed must be at least 0, but is {seed}")
        rng = np.random.default_rng([seed, size])
        parameters = copy.deepcopy(dict(self.parameters))  # The function may change a list.
        if self.users_own:
            fleet = call_users_function(self.function, size, rng, **parameters)
        else:
            fleet = self.function(size, rng, **parameters)
        if not isinstance(fleet, Fleet):
            found = "None" if fleet is None else f"a {type(fleet).__name__}"
            raise InputError(f"the family {self.name} must return a Fleet, but returned {found}")
        if len(fleet) != size:
            raise InputError(
                f"the family {self.name} was asked for {size:,} devices, "
                f"but returned {len(fleet):,}"
            )
        return fleet


def find_family(family: FamilyLike, folder: Path = Path()) -> Family:
    """Paths start from `folder`."""
    if isinstance(family, Fleet):
        return _samples("of a fleet's samples", family)
    if callable(family):
        return _users(UserFunction(family))
    if not isinstance(family, str | Path):
        raise InputError(f"a family is a name, a function or a Fleet, but this is {family!r:.60}")
    name, path = str(family), folder / family
    if name in FAMILIES:
        return Family(name, load_function(FAMILIES[name]))
    if names_a_function(name) and not path.is_file():
        return _users(UserFunction(anchored(name, folder), name))
    if path.suffix == ".py":
        raise InputError(f"name the family's function too, as in {name}:function")
    if path.suffix or path.is_file():
        return _samples(name, read_devices(path).fleet())
    raise unknown_name("family", name, [*FAMILIES, "path/to/file.py:function", "a device file"])


def draw_fleet(
    family: FamilyLike, size: int, seed: int = 0, parameters: Mapping[str, Any] | None = None
) -> Fleet:
    return find_family(family).with_parameters(parameters or {}).draw(size, seed)


def _users(function: UserFunction) -> Family:
    return Family(function.__name__, function, users_own=True)


def _samples(name: str, fleet: Fleet) -> Family:
    return Family(name, partial(sample_of, fleet))
