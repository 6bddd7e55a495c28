"""From the worst trials of a search to findings: judged afresh, shrunk and confirmed."""

import math
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from wflopt.benchmarks.report.measures.intervals import mean_interval
from wflopt.claims.search.climbing import NO_SCORE, Scored, shrink
from wflopt.claims.search.space import Space
from wflopt.claims.search.trial import Trial
from wflopt.claims.worst_case.exploring import Cell
from wflopt.claims.worst_case.meter import Measurement, Meter, provers_of
from wflopt.claims.worst_case.outcome import Failure, Witness

_GAP_KEPT = 0.95
"""Fewer devices and rounder numbers may cost the rest of the gap."""
SEEDS_TO_CHOOSE, _SEEDS_TO_TELL = 30, 3
MOST_FINAL_SEEDS, _SEEDS_TO_REPEAT = 400, 12


@dataclass(frozen=True)
class Conclusion:
    space: Space
    meter: Meter
    must_stop: Callable[[], bool]

    def judged_afresh(self, worst: Mapping[Cell, Scored]) -> dict[Cell, Scored]:
        """A random method's records owe something to luck. The highest are judged first."""
        fresh: dict[Cell, Scored] = {}
        for cell, (trial, score) in sorted(worst.items(), key=lambda item: -item[1].score):
            if self.meter.random and score > 0 and not (fresh and self.must_stop()):
                score = self._mean_gap(trial, self.meter.fresh_seeds(SEEDS_TO_CHOOSE))
            if score > NO_SCORE:
                fresh[cell] = Scored(trial, score)
        return fresh

    def simplest(self, worst: Mapping[Cell, Scored]) -> Trial | None:
        """With about the largest gap. None if there is no gap."""
        enough = _GAP_KEPT * max((one.score for one in worst.values()), default=0)
        if enough <= 0:
            return None
        large = (one.trial for one in worst.values() if one.score >= enough)
        trial = min(large, key=lambda one: one.complexity)
        seeds = self.meter.fresh_seeds(SEEDS_TO_CHOOSE if self.meter.random else 1)
        if self.meter.random:
            enough = _GAP_KEPT * self._mean_gap(trial, seeds)

        def still_large(candidate: Trial) -> bool:
            gap = self._mean_gap(candidate, seeds)
            cut_short = self.meter.random and self.must_stop()  # A few seeds may be lucky.
            return gap >= enough > 0 and not cut_short

        return shrink(self.space, trial, still_large, self.must_stop)

    def witness(self, trial: Trial) -> Witness | None:
        measured = self._final(trial)
        if measured is None or not measured.gaps:
            return None
        optimum, gaps = measured.optimum, measured.gaps
        mean = statistics.fmean(gaps.values())
        seed = min(gaps, key=lambda seed: abs(gaps[seed] - mean))
        witness = Witness(mean, measured.results[seed], seed, optimum, provers_of(optimum))
        if not self.meter.random:
            return witness
        low, high = mean_interval(list(gaps.values()), least=0)
        interval = None if math.isnan(low) else (low, high)
        return replace(witness, seeds=len(gaps), interval=interval, repeats=self._repeats(measured))

    def _repeats(self, measured: Measurement) -> bool:
        """Whether the same seeds give the same costs again."""
        seeds = list(measured.results)[:_SEEDS_TO_REPEAT]
        again = self.meter.measure(measured.optimum.instance, seeds, self.must_stop)
        return again is None or all(
            result.objective == measured.results[seed].objective
            for seed, result in again.results.items()
        )

    def failures(self) -> list[Failure]:
        return [self._failure(kind) for kind in list(self.meter.failures)]

    def _failure(self, kind: str) -> Failure:
        trial, failed = self.meter.failures[kind]

        def still_fails(candidate: Trial) -> bool:
            nonlocal failed
            measured = self.meter.measure(self.space.instance(candidate), [failed.seed])
            for found in measured.failures if measured else []:
                if found.kind == kind:
                    failed = found
                    return True
            return False

        shrink(self.space, trial, still_fails, self.must_stop)
        return failed

    def _mean_gap(self, trial: Trial, seeds: list[int]) -> float:
        measured = self.meter.measure(self.space.instance(trial), seeds, self.must_stop)
        if measured is None:
            return NO_SCORE
        self.meter.note_failure(trial, measured)
        return measured.mean_gap

    def _final(self, trial: Trial) -> Measurement | None:
        """On seeds that have had no part in choosing the trial."""
        instance = self.space.instance(trial)
        measured = self.meter.measure(instance, self.meter.fresh_seeds(_SEEDS_TO_TELL))
        if measured and self.meter.random:
            seeds = self.meter.fresh_seeds(MOST_FINAL_SEEDS - len(measured.results))
            if more := self.meter.measure(instance, seeds, self.must_stop):
                results, gaps = measured.results | more.results, measured.gaps | more.gaps
                measured = replace(measured, results=results, gaps=gaps)
        if measured:
            self.meter.note_failure(trial, measured)
        return measured
