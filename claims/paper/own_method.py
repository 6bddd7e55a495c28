"""The 1/3 as a claim about any method, so that it is tested as Algorithm 1's readings are."""

import shlex
import statistics
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from wflopt.claims.oracle import Oracle
from wflopt.claims.paper.claim import Finding, numbered
from wflopt.claims.paper.entrants import FAILURES, SKIPPED, Entrant, ending, is_given_up
from wflopt.claims.paper.guarantee_claims import Gain, best_gain, gain_of
from wflopt.claims.paper.parameters import as_flags
from wflopt.claims.paper.verdicts import Verdict
from wflopt.core import Result
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.solvers.run.runner import RUN_LIMIT, Runner

_SEEDS_TO_TELL, _TRIALS_TO_TELL = 10, 30
"""A method is random if so many runs on one instance differ. A search looks only at its start."""
_SEEDS_FOR_A_MEAN = 400
_ODDS = 1_000_000
"""A random method that keeps the 1/3 is refuted by bad luck at most once in so many tests."""
_STAKES = (0.1, 0.25, 0.5, 0.95)
_SEEDS_APART = 1000


class MethodTest:
    """h(X) >= h(S*)/3, where X comes from a method. A random one is judged by its mean."""

    def __init__(self, runner: Runner, seed: int, searching: bool) -> None:
        self.runner, self.searching = runner, searching
        self.seeds = range(seed * _SEEDS_APART, (seed + 1) * _SEEDS_APART)
        self.random, self.calls = False, 0
        self.failures: dict[tuple[Any, ...], str] = {}
        """By an instance's numbers, so that confirming a hang does not wait for it again."""

    def __call__(self, oracle: Oracle) -> Finding | None:
        columns = (oracle.fleet.rate, oracle.fleet.upload_time, *oracle.fleet.extra.values())
        key = (oracle.instance.goal, *(column.tobytes() for column in columns))
        worse_than_any_schedule = oracle.number("inf")
        if key in self.failures:
            return Finding(worse_than_any_schedule, self.failures[key])
        if best_gain(oracle) is None or (is_given_up(self.runner) and not oracle.precise):
            return None
        seeds, results = self._results(oracle)
        for seed, result in zip(seeds, results, strict=False):
            if ending(result) == SKIPPED:
                return None
            if words := FAILURES.get(ending(result)):
                text = f"with seed {seed} it {words} ({result.reason}), so it gains nothing"
                self.failures[key] = text
                return Finding(worse_than_any_schedule, text)
        if _differ(results):
            return _mean_gain(oracle, results)
        assert results[0].schedule is not None
        chosen = numbered(sorted(results[0].schedule.order.tolist()))
        return gain_of(oracle, f"X = {chosen}", oracle.cost_of(results[0].schedule))

    def _results(self, oracle: Oracle) -> tuple[range, list[Result]]:
        self.calls += 1
        careful = oracle.precise or not self.searching
        several = careful or self.random or self.calls <= _TRIALS_TO_TELL
        seeds = self.seeds[: _SEEDS_TO_TELL if several else 1]
        results = self.runner.solve(oracle.instance, seeds)
        if any(result.schedule is None for result in results):
            return seeds, results
        self.random |= _differ(results)
        if careful and self.random:  # A climb has sought bad luck for the first seeds.
            seeds = self.seeds[-_SEEDS_FOR_A_MEAN:]
            results = self.runner.solve(oracle.instance, seeds)
        return seeds, results

    def notes(self) -> list[str]:
        notes = []
        if self.random:
            notes.append(
                "It is random, so it is judged by its mean. That refutes it only if it is so far "
                f"below 1/3 that bad luck would do it at most once in {_ODDS:,} tests."
            )
        if is_given_up(self.runner):
            notes.append("The test ended early, since the method kept losing its process.")
        return notes


def _differ(results: list[Result]) -> bool:
    values = [result.objective for result in results if result.objective is not None]
    return max(values) - min(values) > PROOF_TOLERANCE * min(values)


def _mean_gain(oracle: Oracle, results: list[Result]) -> Gain:
    costs = [oracle.cost_of(result.schedule) for result in results if result.schedule]
    mean = gain_of(oracle, f"the mean of {len(costs)} runs", statistics.mean(costs))
    # A climb needs only the direction, and its few runs could not be sure.
    if not mean.fails or len(costs) < _SEEDS_FOR_A_MEAN:
        return mean
    shortfalls = [float((cost - oracle.f_of_best) / best_gain(oracle)) for cost in costs]
    if _are_beyond_luck(shortfalls):
        return mean
    return replace(mean, excess=oracle.number(0), text=f"{mean.text}. That may be bad luck")


def _are_beyond_luck(shortfalls: list[float]) -> bool:
    """Whether the mean of 1 - ratio, which is never negative, is surely above 2/3.

    Before each run, stake a share of a fortune on a bet that pays shortfall / (2/3). If the method
    keeps the 1/3, no fortune grows on average. So by Markov's inequality it grows _ODDS times with
    a chance of at most 1 / _ODDS, however rare the method's good runs are.
    """
    payouts = np.maximum(shortfalls, 0) / (2 / 3)
    fortunes = [np.log(1 - stake + stake * payouts).sum() for stake in _STAKES]
    return bool(np.logaddexp.reduce(fortunes) >= np.log(_ODDS * len(_STAKES)))


@dataclass(kw_only=True)
class MethodVerdict(Verdict):
    entrant: Entrant = field(repr=False)
    seed: int
    run_limit: float
    random: bool

    @property
    def method(self) -> str:
        return self.entrant.label

    @property
    def ratio(self) -> float | None:
        """On the counterexample, or else on the closest call among a user's instances."""
        reading = self.readings[""]
        find = reading.counterexample or reading.worst
        return find.finding.ratio if find and isinstance(find.finding, Gain) else None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"method": self.method, "ratio": self.ratio}

    def _command(self, file: Path) -> str:
        method, parameters = self.entrant.method, self.entrant.parameters
        has_a_place = method.built_in or isinstance(method.function, str)
        flags = as_flags(parameters)
        if flags is None or not has_a_place:
            name = repr(method.name) if has_a_place else method.name
            return (
                f"wflopt.verify('theorem4', instance=wflopt.read_instance({file.as_posix()!r}), "
                f"method={name}, parameters={dict(parameters)!r}, seed={self.seed}, "
                f"run_limit={self.run_limit!r})"
            )
        if self.seed:
            flags += ["--seed", str(self.seed)]
        if self.run_limit != RUN_LIMIT:
            flags += ["--run-limit", repr(self.run_limit)]
        return f"{super()._command(file)} {shlex.join(['--method', method.name, *flags])}"
