"""Measuring a method's gap on one trial after another, and noting each way in which it fails.

Each gap gets a second look in high precision, and the last one an optimum from another method.
"""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from wflopt.claims.oracle import gap_of, precise_oracle
from wflopt.claims.search.climbing import NO_SCORE
from wflopt.claims.search.trial import Trial, describe
from wflopt.claims.worst_case.outcome import Failure
from wflopt.core import Instance, Result, Status
from wflopt.core.errors import ContradictionError
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.solvers.run.gaps import Reference
from wflopt.solvers.run.runner import Runner, failure_of
from wflopt.solvers.run.solving import solve

_SEEDS_FOR_A_MEAN = 6
_SEEDS_TO_TELL = 2
"""Each new record is run with so many more seeds, to see whether the method is random."""
_SEEDS_AT_A_TIME = 3
SECONDS_FOR_A_PROOF = 2.0
_SECONDS_FOR_A_SECOND_PROOF = 5.0


@dataclass(frozen=True)
class Measurement:
    optimum: Result
    results: dict[int, Result]
    gaps: dict[int, float]
    """Both by seed. A run without a schedule has no gap."""

    @property
    def failures(self) -> list[Failure]:
        """The first run that failed, and the first false bound, whose run keeps its gap."""
        failed, false_bounds = [], []
        for seed, result in self.results.items():
            if kind := failure_of(result):
                failed.append(Failure(kind, result.reason or "", result.instance, seed))
            if reason := _why_the_bound_is_false(result, self.optimum):
                false_bounds.append(Failure("false-bound", reason, result.instance, seed))
        return failed[:1] + false_bounds[:1]

    @property
    def mean_gap(self) -> float:
        """A mean that lacked the failed runs would mislead, so there is none then."""
        if not self.gaps or any(map(failure_of, self.results.values())):
            return NO_SCORE
        return math.fsum(self.gaps.values()) / len(self.gaps)


def _why_the_bound_is_false(result: Result, optimum: Result) -> str | None:
    if reference_for(optimum, result).refutes_bound(result):
        return f"its bound {result.lower_bound:.10g} is above the optimum, {optimum.objective:.10g}"
    return result.reason if result.bound_dropped else None


class Meter:
    def __init__(self, runner: Runner, prover: str, first_seed: int) -> None:
        self.runner, self.prover = runner, prover
        self._unused_seeds = itertools.count(first_seed)
        self.seeds = self.fresh_seeds(_SEEDS_FOR_A_MEAN)
        """The same for a whole climb, so that luck does not pass for a step uphill."""
        self.random = False
        self.record = 0.0
        self.instances = 0
        """All that were measured, in the search or after it."""
        self.trials = self.judged = self.stopped = 0
        """Of the search: all; those with a proven optimum; and those on which the method answered,
        but used all its time."""
        self.unproved = 0
        """Instances that have a schedule, or may have one, but no proof."""
        self.failures: dict[str, tuple[Trial, Failure]] = {}
        """By kind, the simplest so far."""

    def fresh_seeds(self, count: int) -> list[int]:
        return list(itertools.islice(self._unused_seeds, count))

    def change_seeds(self) -> None:
        self.seeds = self.fresh_seeds(_SEEDS_FOR_A_MEAN)

    def measure(
        self, instance: Instance, seeds: list[int], must_stop: Callable[[], bool] = lambda: False
    ) -> Measurement | None:
        """On the first few seeds, and on the rest until it must stop.

        None if the instance has no schedule, or its optimum is not proved and confirmed.
        """
        self.instances += 1
        optimum = solve(instance, self.prover, time_limit=SECONDS_FOR_A_PROOF)
        if optimum.status != Status.OPTIMAL:
            self.unproved += optimum.status != Status.NO_SCHEDULE
            return None
        results: list[Result] = []
        for start in range(0, len(seeds), _SEEDS_AT_A_TIME):
            results += self.runner.solve(instance, seeds[start : start + _SEEDS_AT_A_TIME])
            if self.runner.worker is None or must_stop():
                break
        by_seed = dict(zip(seeds, results, strict=False))
        gaps = confirmed_gaps(optimum, by_seed)
        if gaps is None:
            self.unproved += 1
            return None
        if gaps:
            least, most = min(gaps.values()), max(gaps.values())
            self.random |= most - least > PROOF_TOLERANCE * most
        return Measurement(optimum, by_seed, gaps)

    def gap(self, trial: Trial, instance: Instance) -> float:
        """The score of a search: the gap, or its mean if the method is random."""
        self.trials += 1
        if not self.random:  # With one lucky seed throughout, it might never show that it is.
            self.change_seeds()
        measured = self.measure(instance, self.seeds if self.random else self.seeds[:1])
        if measured is not None and not self.random and measured.mean_gap > self.record:
            self.record = measured.mean_gap
            measured = self.measure(instance, self.seeds[: 1 + _SEEDS_TO_TELL])
        if measured is None:
            return NO_SCORE
        self.judged += 1
        self.stopped += any(
            one.status == Status.TIME_LIMIT and one.schedule is not None
            for one in measured.results.values()
        )
        self.note_failure(trial, measured)
        return measured.mean_gap

    def note_failure(self, trial: Trial, measured: Measurement) -> None:
        for failed in measured.failures:
            earlier = self.failures.get(failed.kind)
            if earlier is None or trial.complexity < earlier[0].complexity:
                self.failures[failed.kind] = trial, failed


def reference_for(optimum: Result, other: Result) -> Reference:
    """Raises ContradictionError, with the instance, if a schedule refutes one of our bounds."""
    try:
        return Reference.of([optimum, other])
    except ContradictionError as error:
        raise ContradictionError(f"{error}, on {describe(optimum.instance)}") from None


def confirmed_gaps(optimum: Result, results: Mapping[int, Result]) -> dict[int, float] | None:
    """By seed, of the runs that have a schedule. Within the tolerance of a proof, a gap is 0.

    None if the optimum owes its cost to rounding or to the checker's slack, so that no gap to it
    would mean anything.
    """
    assert optimum.schedule is not None
    order = optimum.schedule.order.tolist()
    with precise_oracle(optimum.instance) as oracle:
        as_it_stands = oracle.cost_of(optimum.schedule)
        made_feasible = oracle.price(order, optimum.schedule.batch.tolist())
        if made_feasible / as_it_stands - 1 > PROOF_TOLERANCE / 10:
            return None
        least = max(as_it_stands, made_feasible) + oracle.drift(order)
        gaps = {}
        for seed, result in results.items():
            controllable_gap = reference_for(optimum, result).gaps(result).controllable_gap
            if result.schedule is not None and controllable_gap is not None:
                drift = oracle.drift(result.schedule.order.tolist())
                cost = oracle.cost_of(result.schedule) + drift
                gaps[seed] = gap_of(cost, least) if controllable_gap > PROOF_TOLERANCE else 0.0
    return gaps


def provers_of(optimum: Result) -> list[str]:
    """Its own method, and another that proves the same optimum, if one can in a few seconds.

    Raises ContradictionError if they disagree.
    """
    for method in ("enumerate", "exact", "cvxpy"):
        if method != optimum.method:
            second = solve(optimum.instance, method, time_limit=_SECONDS_FOR_A_SECOND_PROOF)
            reference_for(optimum, second)
            if second.status == Status.OPTIMAL:
                return [optimum.method, method]
    return [optimum.method]
