"""Looking for a counterexample: at random, then uphill, and then for the smallest.

Every trial is in whole numbers, with B = 1. Large ones stand in for fractions, since no claim
about the optimum depends on the units.
"""

import decimal
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from wflopt.claims.claim import Claim, Finding, Test
from wflopt.claims.oracle import DIGITS, Oracle
from wflopt.core import Fleet, Instance, Weights

_MOST_DEVICES = 5
_LARGEST_VALUE, _LARGEST_LOSS_WEIGHT = 1000, 10**9
_CLIMBS = 8
"""Half of the trials are random. The others go uphill from so many of the best."""
_STEP_SPREAD = 0.5
"""A step multiplies one number by a log-normal factor of this spread."""
_FAILURES_SHRUNK = 3
_CLEAR_EXCESS = 1e-3
"""Shrinking keeps a failure at least this large, if it was, so that it shows in a few digits."""
_COLUMNS = ("rate", "upload_time", "weight")
_LOSS_WEIGHT = -1
"""In place of a column's index."""
_POWER_IN_LOSS_WEIGHT = (1, 2, 0)
"""For each column: A is in units of C M^2."""


@dataclass(frozen=True)
class Trial:
    columns: tuple[tuple[int, ...], ...]
    """The values of `_COLUMNS`."""
    loss_weight: int
    equal: int | None
    """The column that is the same for all devices."""

    @property
    def size(self) -> int:
        return len(self.columns[0])

    def instance(self, problem: str) -> Instance:
        rate, upload_time, weight = self.columns
        return Instance(Fleet(rate, upload_time, weight), problem, Weights(self.loss_weight, 1))

    def value(self, column: int, device: int) -> int:
        return self.loss_weight if column == _LOSS_WEIGHT else self.columns[column][device]

    def with_value(self, column: int, device: int, value: float) -> "Trial":
        if column == _LOSS_WEIGHT:
            return self.with_loss_weight(value)
        columns = [list(values) for values in self.columns]
        changed = range(self.size) if column == self.equal else [device]
        for row in changed:
            columns[column][row] = _whole(value, _LARGEST_VALUE)
        return replace(self, columns=tuple(map(tuple, columns)))

    def with_loss_weight(self, value: float) -> "Trial":
        return replace(self, loss_weight=_whole(value, _LARGEST_LOSS_WEIGHT))


def _whole(value: float, largest: int) -> int:
    return min(max(round(value), 1), largest)


@dataclass(frozen=True)
class Find:
    instance: Instance
    finding: Finding


class _Scored(NamedTuple):
    trial: Trial
    excess: float


class _Failure(NamedTuple):
    """A trial, and its confirmed finding."""

    trial: Trial
    find: Find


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
        """How many of `_COLUMNS` matter: pooled batches have no use for the weights."""

    def run(self, trials: int) -> tuple[Find, Find] | None:
        """The worst failure found and a small one, both confirmed; or None."""
        failures = []
        for trial, excess in self._peaks(trials):
            if excess > 0 and (failure := self._confirmed(trial)):
                failures.append(failure)
        if not failures:
            return None
        worst = failures[0].find
        least_excess = min(_CLEAR_EXCESS, worst.finding.excess / 2)
        shrunk = [self._shrink(failure, least_excess) for failure in failures[:_FAILURES_SHRUNK]]
        smallest = min(shrunk, key=lambda one: (one.trial.size, np.sum(one.trial.columns)))
        return worst, smallest.find

    def _peaks(self, trials: int) -> list[_Scored]:
        """Where the climbs from the best random trials end, the highest first."""
        at_random = [self._random() for _ in range((trials + 1) // 2)]
        scored = [_Scored(trial, self._excess(trial)) for trial in at_random]
        starts = sorted(scored, key=lambda one: -one.excess)[:_CLIMBS]
        shares = np.array_split(np.arange(trials // 2), len(starts))
        peaks = [
            self._climb(start, len(share)) for start, share in zip(starts, shares, strict=True)
        ]
        return sorted(peaks, key=lambda peak: -peak.excess)

    def _confirmed(self, trial: Trial) -> _Failure | None:
        instance = self._instance(trial)
        finding = confirmed(self.test, instance)
        return None if finding is None else _Failure(trial, Find(instance, finding))

    def _instance(self, trial: Trial) -> Instance:
        return trial.instance(self.claim.problem)

    def _excess(self, trial: Trial) -> float:
        finding = self.test(Oracle(self._instance(trial)))
        if finding is None:
            return -np.inf
        self.applicable += 1
        return finding.excess

    def _random(self) -> Trial:
        """Each column is narrow, middling or wide, and the load spans four powers of ten."""
        rng, size = self.rng, self.rng.integers(2, _MOST_DEVICES + 1)
        largest = rng.choice([4, 20, 300], (len(_COLUMNS), 1))
        # Negative powers round up to 1, which makes ties common.
        columns = np.ceil(largest ** rng.uniform(-0.2, 1, (len(_COLUMNS), size)))
        columns[self.columns :] = 1
        equal = None
        if self.claim.equal:
            equal = _COLUMNS.index(str(rng.choice(self.claim.equal)))
            columns[equal] = columns[equal, 0]
        rate, upload_time, _ = columns
        loss_weight = rate.mean() * upload_time.mean() ** 2 * 10 ** rng.uniform(-1.5, 2.5)
        values = tuple(map(tuple, columns.astype(int).tolist()))
        return Trial(values, _whole(loss_weight, _LARGEST_LOSS_WEIGHT), equal)

    def _climb(self, best: _Scored, steps: int) -> _Scored:
        """Change one number at a time, and keep each change that does not lower the excess."""
        for _ in range(steps):
            column = int(self.rng.integers(_LOSS_WEIGHT, self.columns))
            device = int(self.rng.integers(best.trial.size))
            factor = np.exp(self.rng.normal(0, _STEP_SPREAD))
            # The added half keeps rounding from undoing the step.
            value = best.trial.value(column, device) * factor + np.sign(factor - 1) / 2
            trial = best.trial.with_value(column, device, value)
            excess = self._excess(trial)
            if excess >= best.excess:
                best = _Scored(trial, excess)
        return best

    def _shrink(self, failure: _Failure, least_excess: float) -> _Failure:
        while smaller := self._smaller_failure(failure.trial, least_excess):
            failure = smaller
        return failure

    def _smaller_failure(self, trial: Trial, least_excess: float) -> _Failure | None:
        for smaller in self._smaller(trial):
            rough = self.test(Oracle(self._instance(smaller)))
            if rough and rough.excess >= least_excess and (failure := self._confirmed(smaller)):
                return failure
        return None

    def _smaller(self, trial: Trial) -> Iterator[Trial]:
        """Fewer devices first, then smaller units, then one smaller number."""
        if trial.size > 2:
            for device in range(trial.size):
                columns = tuple(values[:device] + values[device + 1 :] for values in trial.columns)
                fewer = replace(trial, columns=columns)
                for factor in (1, 0.5, 0.1):
                    yield fewer.with_loss_weight(trial.loss_weight * factor)
        for factor in (0.1, 0.5, 0.75):
            for column, power in enumerate(_POWER_IN_LOSS_WEIGHT):
                scaled = trial.with_loss_weight(trial.loss_weight * factor**power)
                for device in range(trial.size):
                    scaled = scaled.with_value(column, device, trial.value(column, device) * factor)
                if scaled != trial:
                    yield scaled
        for column, device in [(_LOSS_WEIGHT, 0), *np.ndindex(self.columns, trial.size)]:
            value = trial.value(column, device)
            for smaller in sorted({1, value // 2, value * 9 // 10, value - 1} - {0, value}):
                yield trial.with_value(column, device, smaller)
