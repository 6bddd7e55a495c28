"""Looking for a counterexample to a claim.

Every trial is in whole numbers. Large ones stand in for fractions, since no claim about the optimum
depends on the units. Only a method that may read a family's columns gets that family's devices.
"""

from dataclasses import replace

from numpy.random import Generator

from wflopt.benchmarks.families.family import Family
from wflopt.claims.oracle import Oracle
from wflopt.claims.paper import cuts
from wflopt.claims.paper.claim import Claim, Find, Test, counterexample
from wflopt.claims.paper.verdicts import ReadingResult, Verdict
from wflopt.claims.search.climbing import NO_SCORE, Search, shrink
from wflopt.claims.search.space import Space
from wflopt.claims.search.trial import Range, Trial
from wflopt.claims.worst_case.spaces import of_family
from wflopt.core.progress import counting

_SIZES = range(2, 6)
_VALUES, _LOSS_WEIGHTS = Range(1, 1000, whole=True), Range(1, 10**9, whole=True)
_ANY_GOAL = {"loss_weight": Range(1e-9, 1e18)}
_CLIMBS = 8
"""Half of the trials are random. The others go uphill from so many of the best."""
_FAILURES_SHRUNK = 3
_CLEAR_EXCESS = 1e-3
"""Shrinking keeps a failure at least this large, if it was, so that it shows in a few digits."""


def search_for_counterexamples(
    claim: Claim, trials: int, rng: Generator, family: Family | None
) -> Verdict:
    columns = ["rate", "upload_time"]
    if claim.problem != "iid":  # Pooled batches have no use for the weights.
        columns.append("weight")
    ranges = dict.fromkeys(columns, _VALUES)
    space = Space(claim.problem, _SIZES, ranges, {"loss_weight": _LOSS_WEIGHTS}, claim.equal)
    if family is not None:
        space = of_family(replace(space, goal=_ANY_GOAL), family, columns)
    readings = {name: _attempt(test, space, trials, rng) for name, test in claim.readings.items()}
    control = cuts.control(rng, trials) if claim.name == "theorem4-repaired" else None
    return Verdict(claim, readings, control)


def _attempt(test: Test, space: Space, trials: int, rng: Generator) -> ReadingResult:
    """With the worst failure found and a small one, both confirmed, if there are any."""
    reading = ReadingResult(trials=0)

    def excess(trial: Trial) -> float:
        finding = test(Oracle(space.instance(trial)))
        return NO_SCORE if finding is None else float(finding.excess)

    def counted_excess(trial: Trial) -> float:
        score = excess(trial)
        reading.trials += score > NO_SCORE
        advance()
        return score

    def confirmed(trial: Trial) -> Find | None:
        return counterexample(test, space.instance(trial))

    with counting(trials, "trials") as advance:
        peaks = Search(space, counted_excess, rng).peaks((trials + 1) // 2, trials // 2, _CLIMBS)
    failures = [(one, find) for one, score in peaks if score > 0 and (find := confirmed(one))]
    if not failures:
        return reading
    worst = failures[0][1]
    least_excess = min(_CLEAR_EXCESS, float(worst.finding.excess) / 2)

    def still_fails(trial: Trial) -> bool:
        return excess(trial) >= least_excess and confirmed(trial) is not None

    shrunk = [shrink(space, one, still_fails) for one, _ in failures[:_FAILURES_SHRUNK]]
    smallest = confirmed(min(shrunk, key=lambda trial: trial.complexity))
    return ReadingResult(reading.trials, smallest or worst, worst)
