"""Short texts that change whenever a fleet or an instance does."""

import hashlib
import json
from collections.abc import Iterable

from wflopt.core import Fleet, Instance


def digest(parts: Iterable[bytes]) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part)
    return hashed.hexdigest()[:16]


def json_digest(content: object) -> str:
    return digest([json.dumps(content, sort_keys=True).encode()])


def fleet_digest(fleet: Fleet) -> str:
    """Of every number in the fleet, its extra columns included."""
    parts = [values.tobytes() for values in fleet.columns().values()]
    for name in sorted(fleet.extra):
        parts += [json.dumps(name).encode(), fleet.extra[name].tobytes()]
    return digest(parts)


def instance_digest(instance: Instance) -> str:
    """Of all that a method can see."""
    return json_digest(
        [
            fleet_digest(instance.fleet),
            own_names(instance.fleet),
            instance.problem,
            instance.goal.name,
            {field: float(value) for field, value in vars(instance.goal).items()},
            instance.integer,
            [vars(constraint) for constraint in instance.constraints],
        ]
    )


def own_names(fleet: Fleet) -> tuple[str, ...] | None:
    """None for 1, 2, ..., which a fleet spells out only when it is asked, as that is slow."""
    names: tuple[str, ...] | None = vars(fleet).get("name")
    if names is None or all(name == str(place) for place, name in enumerate(names, start=1)):
        return None
    return names
