"""What a claim is, and what testing it on one instance gives."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from wflopt.claims.oracle import Number, Oracle

TOLERANCE = 1e-9
"""A smaller relative failure may be rounding."""
_MOST_LISTED, _LISTED_IF_MORE = 12, 10


@dataclass(frozen=True)
class Finding:
    excess: float
    """By how much the claim fails, relatively. At most 0 where it holds; the search climbs it."""
    text: str

    @property
    def refutes(self) -> bool:
        return self.excess > TOLERANCE


Test = Callable[[Oracle], Finding | None]
"""Gives None where the claim says nothing about the instance."""


@dataclass(frozen=True)
class Claim:
    name: str
    statement: str
    problem: str
    readings: Mapping[str, Test]
    """By name, where the claim can be read in several ways; else under the empty name."""
    equal: tuple[str, ...] = ()
    """The claim assumes that one of these columns is the same for all devices."""
    most_devices: int = 2000
    """A larger fleet of a user's is tested on samples of this size."""
    trials: int = 2000
    condition: str = "more devices"
    """What an instance lacks if a test gives None."""


def above(value: Number, limit: Number, text: str) -> Finding:
    """The finding for a claim that `value` is at most `limit`. `text` has a place for each."""
    return Finding(float(value / limit - 1), text.format(shown(value), shown(limit)))


def worst(findings: Iterable[Finding | None]) -> Finding | None:
    return max(filter(None, findings), key=lambda finding: finding.excess, default=None)


def shown(value: Number) -> str:
    return f"{float(value):.8g}"


def listed(devices: Iterable[int]) -> str:
    """Counted from 1, as the paper does."""
    numbers = [str(i + 1) for i in devices]
    if len(numbers) > _MOST_LISTED:
        numbers = [*numbers[:_LISTED_IF_MORE], "..."]
    return f"({', '.join(numbers)})"
