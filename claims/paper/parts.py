"""Parts of a user's fleet, so that one fleet can give many trials."""

import math
from itertools import combinations

from numpy.random import Generator

Part = tuple[int, ...]
"""Rows of the fleet, in its order."""


def distinct_parts(devices: int, most_devices: int, wanted: int, rng: Generator) -> list[Part]:
    """So many, or all that there are. The whole fleet is first, unless it is too large; then the
    parts are as large as they may be, while there are enough of those."""
    if devices > most_devices:
        whole, sizes = [], range(most_devices, most_devices + 1)
        if math.comb(devices, most_devices) < wanted:
            sizes = range(2, most_devices + 1)
    else:
        whole, sizes = [tuple(range(devices))], range(2, devices)
    return whole + _drawn(devices, sizes, wanted - len(whole), rng)


def _drawn(devices: int, sizes: range, wanted: int, rng: Generator) -> list[Part]:
    # Drawing until none repeats is slow only where most parts are wanted.
    if _are_few(devices, sizes, 2 * wanted):
        every = [part for size in sizes for part in combinations(range(devices), size)]
        return [every[place] for place in rng.permutation(len(every))[:wanted]]
    parts: dict[Part, None] = {}
    while len(parts) < wanted:
        rows = rng.choice(devices, rng.choice(sizes), replace=False)
        parts[tuple(sorted(rows.tolist()))] = None
    return list(parts)


def _are_few(devices: int, sizes: range, limit: int) -> bool:
    count = 0
    for size in sizes:
        count += math.comb(devices, size)
        if count > limit:
            return False
    return True
