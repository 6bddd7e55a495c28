"""Which instances the search for a worst case may try."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from wflopt.benchmarks.families.family import Family
from wflopt.claims.search.space import Space
from wflopt.claims.search.trial import Range
from wflopt.core import Fleet, InputError, Instance

SPREADS = (10, 100, 1000, 10_000)
"""Each column runs from 1 to one of these."""
_ANY = Range(1e-9, 1e18)
_GOAL_NUMBERS = {"weights": "loss_weight", "deadline": "deadline", "total-batch": "total_batch"}
_LOADS = (-2, 4)


def spaces(space: Space, goal: str, caps: bool, family: Family | None) -> dict[int | None, Space]:
    """With the numbers to search, by spread, the narrowest first. A family has numbers of its own,
    and so no spread."""
    goal_ranges = {_GOAL_NUMBERS[goal]: _ANY}
    searched = ["rate", "upload_time"]
    if space.problem != "iid":
        searched.append("weight")
    if space.problem == "noniid-select":  # Elsewhere no schedule changes the drift.
        searched.append("heterogeneity")
        goal_ranges["loss_weight"] = _ANY
    space = replace(space, goal=goal_ranges, loads=_LOADS)
    if family is not None:
        return {None: of_family(space, family, searched)}

    def within(spread: int) -> Space:
        columns = {name: Range(1, spread, or_zero=name == "heterogeneity") for name in searched}
        if caps:
            columns["max_batch"] = _ANY._replace(least=1) if space.integer else _ANY
        return replace(space, columns=columns)

    return {spread: within(spread) for spread in SPREADS}


def of_family(space: Space, family: Family, searched: Iterable[str]) -> Space:
    """With the family's devices: the searched columns, their caps and their own columns."""
    columns = [*searched, "max_batch", *family.draw(space.sizes[-1], 0).extra]

    def draw(size: int, rng: Generator) -> Fleet:
        return family.draw(size, int(rng.integers(2**31)))

    return replace(space, columns=dict.fromkeys(columns, _ANY), family=draw)


def instance_of_size(space: Space, size: int) -> Instance:
    trial = space.random(np.random.default_rng(0))
    return space.instance(trial.take(np.arange(size) % trial.size))


def sizes_that_fit(space: Space) -> tuple[range, list[str]]:
    """The largest sizes for which the rules can be made, and a note if there are others.

    A rule about row 3 needs four devices. Raises InputError if no size will do.
    """
    errors = {}
    for size in space.sizes:
        try:
            instance_of_size(space, size)
        except InputError as error:
            errors[size] = error
    fitting = [size for size in space.sizes if size not in errors]
    if not fitting:
        raise errors[space.sizes[-1]]
    if not errors:
        return space.sizes, []
    most = fitting[-1]
    least = 1 + max((size for size in errors if size < most), default=space.sizes.start - 1)
    nearest = least - 1 if least - 1 in errors else most + 1
    searched = f"{least} to {most}" if least < most else str(most)
    note = f"Only fleets of size {searched} were searched. With {nearest}: {errors[nearest]}"
    return range(least, most + 1), [note]


def spread_of(fleet: Fleet) -> float:
    """The most by which two values of a searched column are apart, as a ratio."""
    columns = (fleet.rate, fleet.upload_time, fleet.weight, fleet.heterogeneity)
    positive = [column[column > 0] for column in columns if column.any()]
    return max(float(column.max() / column.min()) for column in positive)
