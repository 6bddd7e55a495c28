"""The instances of the study, each with the command that makes it again."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wflopt.benchmarks import catalogue
from wflopt.benchmarks.families.family import Family, FamilyLike, find_family
from wflopt.benchmarks.families.instances import weights_for
from wflopt.claims.paper.parameters import Parameters, as_flags, shared_out
from wflopt.core import Fleet, InputError, Instance
from wflopt.files.device_files import read_devices
from wflopt.files.new_files import numbered
from wflopt.plots.labels import labelled

FAMILIES = ("uniform", "lognormal", "correlated", "wide", "equal-rate", "equal-upload")
SIZES = (2, 3, 5, 10, 30, 100)
LOADS = (0.1, 1, 10, 100, 1e3, 1e4, 1e5, 1e6)


@dataclass(frozen=True)
class Drawn:
    instance: Instance
    family: str
    load: float
    command: str


def draw_instances(
    families: Sequence[FamilyLike], parameters: Parameters, seeds: Sequence[int]
) -> list[Drawn]:
    made: dict[str, list[Drawn]] = {}
    for given, family in _found(families, parameters):
        name = labelled("fleet" if isinstance(given, Fleet) else family.name, family.parameters)
        label = next(label for label in numbered(name) if label not in made)
        made[label] = list(_instances_of(given, family, label, seeds))
    return [one for own in made.values() for one in own]


def with_own_columns(families: Sequence[FamilyLike], parameters: Parameters) -> Family | None:
    """The first that has any. A method may read them, and would fail on a fleet without them."""
    found = (family for _, family in _found(families, parameters))
    return next((family for family in found if family.draw(min(SIZES), 0).extra), None)


def _found(
    families: Sequence[FamilyLike], parameters: Parameters
) -> Iterator[tuple[FamilyLike, Family]]:
    """Each as it was given, and with the parameters that it takes."""
    named = list(dict.fromkeys(families))
    if parameters and not named:
        raise InputError("parameters are given for a family, but no family is named")
    named = named or list(FAMILIES)
    found = [find_family(given) for given in named]
    shares = shared_out(parameters, [family.function for family in found], "family")
    for given, family, own in zip(named, found, shares, strict=True):
        yield given, family.with_parameters(own)


def _instances_of(
    given: FamilyLike, family: Family, label: str, seeds: Sequence[int]
) -> Iterator[Drawn]:
    for size in _sizes(given, family):
        fleets = _distinct_fleets(family, size, seeds)
        for load in LOADS:
            for seed, fleet in fleets.items():
                instance = Instance(fleet, "iid", weights_for(fleet, load))
                yield Drawn(instance, label, load, _command(given, family, size, load, seed))


def _sizes(given: FamilyLike, family: Family) -> list[int]:
    """A list of devices is never filled up with copies: its own size is the largest."""
    if isinstance(given, Fleet):
        devices = len(given)
    elif family.users_own or family.name in catalogue.FAMILIES:
        devices = max(SIZES)
    else:
        devices = len(read_devices(Path(family.name)).fleet())
    return sorted({min(size, devices) for size in SIZES})


def _distinct_fleets(family: Family, size: int, seeds: Sequence[int]) -> dict[int, Fleet]:
    """By seed. The same devices drawn again are no new evidence."""
    fleets, seen = {}, set()
    for seed in seeds:
        fleet = family.draw(size, seed)
        if fleet.has_caps:
            raise InputError(
                f"the paper has no max_batch: leave it out of the family {family.name}"
            )
        devices = tuple(sorted(zip(fleet.rate.tolist(), fleet.upload_time.tolist(), strict=True)))
        if devices not in seen:
            seen.add(devices)
            fleets[seed] = fleet
    return fleets


def _command(given: FamilyLike, family: Family, size: int, load: float, seed: int) -> str:
    """For a shell; or for Python, if the family or a parameter exists only there."""
    flags = as_flags(family.parameters)
    if isinstance(given, str | Path) and flags is not None:
        words = ["wflopt", "generate", "--family", str(given), *flags, "-n", str(size)]
        return shlex.join([*words, "--load", f"{load:g}", "--seed", str(seed)])
    if isinstance(given, Fleet):
        name = "fleet"
    else:
        name = family.name if callable(given) else repr(str(given))
    own = f", parameters={dict(family.parameters)!r}" if family.parameters else ""
    return f"wflopt.generate({name}, {size}, load={load:g}, seed={seed}{own})"
