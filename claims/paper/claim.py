"""What a claim is, what testing it on one instance gives, and what it takes to refute it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from wflopt.claims.oracle import Number, Oracle, precise_oracle
from wflopt.core import Instance

TOLERANCE = 1e-9
"""A smaller relative failure may be rounding."""
_MOST_LISTED, _LISTED_IF_MORE = 12, 10


@dataclass(frozen=True)
class Finding:
    excess: Number
    """By how much the claim fails, relatively. At most 0 where it holds; the search climbs it."""
    text: str

    @property
    def fails(self) -> bool:
        return bool(self.excess > TOLERANCE)

    @property
    def refutes(self) -> bool:
        """Only in high precision. Python does not mix a Decimal with a float, so neither a float
        nor a solver's value can get into such an excess by mistake."""
        return isinstance(self.excess, Decimal) and self.fails


class Find(NamedTuple):
    instance: Instance
    finding: Finding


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


def judged(test: Test, instance: Instance) -> Finding | None:
    """The finding in high precision. Every refutation comes from here."""
    with precise_oracle(instance) as oracle:
        finding = test(oracle)
    if finding and not isinstance(finding.excess, Decimal):
        raise TypeError(f"a claim must be judged in the oracle's numbers, but gave {finding}")
    return finding


def counterexample(test: Test, instance: Instance) -> Find | None:
    finding = judged(test, instance)
    return Find(instance, finding) if finding and finding.refutes else None


def above(value: Number, limit: Number, text: str) -> Finding:
    """The finding for a claim that `value` is at most `limit`. `text` has a place for each."""
    excess = value / limit - 1
    digits = 12 if TOLERANCE < excess < 1e-6 else 8  # Enough to show a failure.
    return Finding(excess, text.format(shown(value, digits), shown(limit, digits)))


def worst(findings: Iterable[Finding | None]) -> Finding | None:
    return max(filter(None, findings), key=lambda finding: finding.excess, default=None)


def shown(value: Number, digits: int = 8) -> str:
    return f"{float(value):.{digits}g}"


def numbered(devices: Iterable[int]) -> str:
    """Counted from 1, as the paper does."""
    numbers = [str(i + 1) for i in devices]
    if len(numbers) > _MOST_LISTED:
        numbers = [*numbers[:_LISTED_IF_MORE], "..."]
    return f"({', '.join(numbers)})"
