"""Looking for a counterexample to a claim.

Every trial is in whole numbers. Large ones stand in for fractions, since no claim about the optimum
depends on the units. Only a method that may read a family's columns gets that family's devices.
"""

from dataclasses import dataclass, replace

from numpy.random import Generator

from wflopt.benchmarks.families import Family
from wflopt.claims.oracle import Oracle
from wflopt.claims.paper.claim import Claim, Finding, Test, judged
from wflopt.claims.search.climbing import NO_SCORE, Search, shrink
from wflopt.claims.search.space import Space
from wflopt.claims.search.trial import Range, Trial
from wflopt.claims.worst_case.spaces import of_family
from wflopt.core import Instance

_SIZES = range(2, 6)
_VALUES, _LOSS_WEIGHTS = Range(1, 1000, whole=True), Range(1, 10**9, whole=True)
_ANY_GOAL = {"loss_weight": Range(1e-9, 1e18)}
_CLIMBS = 8
"""Half of the trials are random. The others go uphill from so many of the best."""
_FAILURES_SHRUNK = 3
_CLEAR_EXCESS = 1e-3
"""Shrinking keeps a failure at least this large, if it was, so that it shows in a few digits."""


@dataclass(frozen=True)
class Find:
    instance: Instance
    finding: Finding


def counterexample(test: Test, instance: Instance) -> Find | None:
    finding = judged(test, instance)
    return Find(instance, finding) if finding and finding.refutes else None


class Refutation:
    """An attempt at one reading of a claim."""

    def __init__(self, claim: Claim, test: Test, rng: Generator, family: Family | None) -> None:
        columns = ["rate", "upload_time"]
        if claim.problem != "iid":  # Pooled batches have no use for the weights.
            columns.append("weight")
        ranges = dict.fromkeys(columns, _VALUES)
        self.space = Space(
            claim.problem, _SIZES, ranges, {"loss_weight": _LOSS_WEIGHTS}, claim.equal
        )
        if family is not None:
            self.space = of_family(replace(self.space, goal=_ANY_GOAL), family, columns)
        self.test, self.search = test, Search(self.space, self._counted_excess, rng)
        self.applicable = 0
        """The trials about which the claim says something."""

    def run(self, trials: int) -> tuple[Find, Find] | None:
        """The worst failure found and a small one, both confirmed; or None."""
        peaks = self.search.peaks((trials + 1) // 2, trials // 2, _CLIMBS)
        failures = [
            (peak.trial, find)
            for peak in peaks
            if peak.score > 0 and (find := self._confirmed(peak.trial))
        ]
        if not failures:
            return None
        worst = failures[0][1]
        least_excess = min(_CLEAR_EXCESS, float(worst.finding.excess) / 2)

        def still_fails(trial: Trial) -> bool:
            return self._excess(trial) >= least_excess and self._confirmed(trial) is not None

        shrunk = [shrink(self.space, one, still_fails) for one, _ in failures[:_FAILURES_SHRUNK]]
        smallest = self._confirmed(min(shrunk, key=lambda trial: trial.complexity))
        return worst, smallest or worst

    def _confirmed(self, trial: Trial) -> Find | None:
        return counterexample(self.test, self.space.instance(trial))

    def _excess(self, trial: Trial) -> float:
        finding = self.test(Oracle(self.space.instance(trial)))
        return NO_SCORE if finding is None else float(finding.excess)

    def _counted_excess(self, trial: Trial) -> float:
        excess = self._excess(trial)
        self.applicable += excess > NO_SCORE
        return excess
