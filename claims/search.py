"""Looking for a counterexample: at random, then uphill, and then for the smallest.

Every trial is in whole numbers, with B = 1. Large ones stand in for fractions, since no claim
about the optimum depends on the units.
"""

import decimal
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from wflopt.claims.claim import Claim, Finding, Test
from wflopt.claims.oracle import DIGITS, Oracle
from wflopt.core import Fleet, Instance, Weights

_MOST_DEVICES = 5
_LARGEST_VALUE, _LARGEST_LOSS_WEIGHT = 1000, 10**9
_CLIMBS = 8
_CLEAR_EXCESS = 1e-3
"""Shrinking keeps a failure at least this large, if it was, so that it shows in a few digits."""


@dataclass(frozen=True)
class Trial:
    columns: tuple[tuple[int, ...], ...]
    """The rates, the upload times and the weights."""
    loss_weight: int
    equal: int | None
    """The column that is the same for all devices."""

    def instance(self, problem: str) -> Instance:
        rate, upload_time, weight = self.columns
        return Instance(Fleet(rate, upload_time, weight), problem, Weights(self.loss_weight, 1))

    def value(self, column: int, device: int) -> int:
        """Column -1 is the loss weight."""
        return self.loss_weight if column < 0 else self.columns[column][device]

    def with_value(self, column: int, device: int, value: float) -> "Trial":
        whole = int(
            np.clip(round(value), 1, _LARGEST_VALUE if column >= 0 else _LARGEST_LOSS_WEIGHT)
        )
        if column < 0:
            return replace(self, loss_weight=whole)
        columns = [list(values) for values in self.columns]
        for row in range(len(columns[0])) if column == self.equal else [device]:
            columns[column][row] = whole
        return replace(self, columns=tuple(map(tuple, columns)))


@dataclass(frozen=True)
class Find:
    instance: Instance
    finding: Finding


def confirmed(test: Test, instance: Instance) -> Finding | None:
    """The finding in high precision, if the claim fails there too."""
    with decimal.localcontext(prec=DIGITS):
        finding = test(Oracle(instance, precise=True))
    return finding if finding and finding.refutes else None


class Search:
    def __init__(self, claim: Claim, test: Test, rng: Generator) -> None:
        self.claim, self.test, self.rng = claim, test, rng
        self.applicable = 0
        """The trials about which the claim says something."""
        self.columns = 2 if claim.problem == "iid" else 3

    def run(self, trials: int) -> tuple[Find, Find] | None:
        """The worst failure found and a small one, both confirmed; or None."""
        at_random = [self._random() for _ in range((trials + 1) // 2)]
        scored = sorted(((self._excess(trial), trial) for trial in at_random), key=lambda s: -s[0])
        steps = np.array_split(np.arange(trials // 2), min(_CLIMBS, len(scored)))
        peaks = [self._climb(*start, len(own)) for start, own in zip(scored, steps, strict=False)]
        failures = [
            (trial, Find(instance, finding))
            for excess, trial in sorted(peaks, key=lambda peak: -peak[0])
            if excess > 0 and (finding := confirmed(self.test, instance := self._instance(trial)))
        ]
        if not failures:
            return None
        least = min(_CLEAR_EXCESS, failures[0][1].finding.excess / 2)
        shrunk = [self._shrink(trial, find, least) for trial, find in failures[:3]]
        small = min(shrunk, key=lambda pair: (len(pair[0].columns[0]), np.sum(pair[0].columns)))
        return failures[0][1], small[1]

    def _instance(self, trial: Trial) -> Instance:
        return trial.instance(self.claim.problem)

    def _excess(self, trial: Trial) -> float:
        finding = self.test(Oracle(self._instance(trial)))
        self.applicable += finding is not None
        return -np.inf if finding is None else finding.excess

    def _random(self) -> Trial:
        rng, size = self.rng, self.rng.integers(2, _MOST_DEVICES + 1)
        columns = np.ceil(rng.choice([4, 20, 300], (3, 1)) ** rng.uniform(-0.2, 1, (3, size)))
        columns[self.columns :] = 1
        equal = None
        if self.claim.equal:
            equal = ("rate", "upload_time").index(str(rng.choice(self.claim.equal)))
            columns[equal] = columns[equal, 0]
        load = columns[0].mean() * columns[1].mean() ** 2 * 10 ** rng.uniform(-1.5, 2.5)
        trial = Trial(tuple(map(tuple, columns.astype(int).tolist())), 1, equal)
        return trial.with_value(-1, 0, load)

    def _climb(self, excess: float, trial: Trial, steps: int) -> tuple[float, Trial]:
        for _ in range(steps):
            column = int(self.rng.integers(-1, self.columns))
            device = int(self.rng.integers(len(trial.columns[0])))
            factor = np.exp(self.rng.normal(0, 0.5))
            value = trial.value(column, device) * factor + np.sign(factor - 1) / 2
            if (
                other_excess := self._excess(other := trial.with_value(column, device, value))
            ) >= excess:
                excess, trial = other_excess, other
        return excess, trial

    def _shrink(self, trial: Trial, find: Find, least: float) -> tuple[Trial, Find]:
        while True:
            for smaller in self._smaller(trial):
                instance = self._instance(smaller)
                rough = self.test(Oracle(instance))
                if rough and rough.excess >= least and (finding := confirmed(self.test, instance)):
                    trial, find = smaller, Find(instance, finding)
                    break
            else:
                return trial, find

    def _smaller(self, trial: Trial) -> Iterator[Trial]:
        """Fewer devices first, then smaller units, then one smaller number."""
        size = len(trial.columns[0])
        for device in range(size if size > 2 else 0):
            columns = tuple(values[:device] + values[device + 1 :] for values in trial.columns)
            for factor in (1, 0.5, 0.1):
                yield replace(trial, columns=columns).with_value(-1, 0, trial.loss_weight * factor)
        for factor in (0.1, 0.5, 0.75):
            for column, power in enumerate((1, 2, 0)):  # A is in units of C M^2.
                scaled = trial.with_value(-1, 0, trial.loss_weight * factor**power)
                for device in range(size):
                    scaled = scaled.with_value(column, device, trial.value(column, device) * factor)
                if scaled != trial:
                    yield scaled
        for column, device in [(-1, 0), *np.ndindex(self.columns, size)]:
            value = trial.value(column, device)
            for smaller in sorted({1, value // 2, value * 9 // 10, value - 1} - {0, value}):
                yield trial.with_value(column, device, smaller)
