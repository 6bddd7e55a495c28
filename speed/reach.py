"""How far proofs reach in the hard cases: selection in (5), caps and whole batches."""

import argparse
import json
from dataclasses import replace

import numpy as np

from speed.measures import PROBLEMS, SEEDS, Lines, tally
from wflopt import Deadline, Fleet, Instance, Weights, generate, read_fleet, solve

_ROUNDING = 1e-4
"""In a tardiness, which is a whole number."""
_FAMILIES = ("lognormal", "uniform")


def selection(files: argparse.Namespace) -> Lines:
    """`exact` on large fleets of `noniid-select`, with 60 s each."""
    for size, seeds in ((1000, SEEDS), (10_000, range(1))):
        results = [
            solve(generate(family, size, "noniid-select", load=load, seed=seed))
            for family in _FAMILIES
            for load in (1e2, 1e4, 1e6)
            for seed in seeds
        ]
        widest = max(result.proven_gap or 0.0 for result in results)
        yield f"n = {size:,}: {tally(results)}, proven gap at most {widest:.3%}"

    results = []
    for seed in SEEDS:
        five = generate("lognormal", 5, "noniid-select", load=1e6, seed=seed)
        copies = five.fleet.take(np.arange(1000) % 5, renamed=True)
        results.append(solve(replace(five, fleet=copies)))
    taken = [len(result.schedule.order) for result in results if result.schedule]
    yield f"five kinds in 200 copies: {tally(results)}, taking {min(taken)} to {max(taken)}"

    for loss_weight in (1e2, 1e4, 1e6) if files.fleet else ():
        result = solve(
            Instance(read_fleet(files.fleet), "noniid-select", Weights(loss_weight, 0.5))
        )
        figures = f"{result.status}, {result.objective:.9f}, {result.seconds:.2g} s"
        yield f"own fleet, A = {loss_weight:g}: {figures}"


def subsets(files: argparse.Namespace) -> Lines:
    """Whole batches and binding caps, by `exact`; and small whole batches by both tools."""
    for problem in PROBLEMS:
        results = [solve(_whole(family, 20, problem)) for family in _FAMILIES]
        yield f"whole batches, {problem}, n = 20: {tally(results)}"
        results = [solve(_capped(family, 18, problem)) for family in _FAMILIES]
        yield f"caps, {problem}, n = 18: {tally(results)}"

    small = [_whole(family, 7, problem) for family in _FAMILIES for problem in PROBLEMS]
    optima = np.array([solve(instance).objective for instance in small])
    for tool in ("pyomo", "cvxpy"):
        results = [solve(instance, tool) for instance in small]
        apart = np.abs([result.objective for result in results] / optima - 1).max()
        yield f"whole batches, {tool}, n = 7: {tally(results)}, at most {apart:.0e} from exact"


def _whole(family: str, size: int, problem: str) -> Instance:
    return replace(generate(family, size, problem, load=1e4), integer=True)


def _capped(family: str, size: int, problem: str) -> Instance:
    """Each device is full after 5 to 50 median uploads, well within the round without caps."""
    instance = generate(family, size, problem, load=1e4)
    fleet = instance.fleet
    full_after = np.median(fleet.upload_time) * np.random.default_rng(0).uniform(5, 50, size)
    return replace(instance, fleet=fleet.replace(max_batch=fleet.rate * full_after))


def tardiness(files: argparse.Namespace) -> Lines:
    """Weighted tardiness instances as (3) with caps, with 5 s each. The file is a JSON list, and
    each entry has the lists `processing`, `weight` and `due`, and a whole `optimum`."""
    if not files.tardiness:
        return
    cases = json.loads(files.tardiness.read_text(encoding="utf-8"))
    reached = proved = false_bounds = 0
    for case in cases:
        length, weight, due = (np.array(case[key]) for key in ("processing", "weight", "due"))
        # In so long a round, every job is worth taking.
        deadline = 2 * length.sum() + length.max() * weight.sum() + due.max()
        caps = weight * (deadline - due)
        instance = Instance(Fleet(weight, length, max_batch=caps), "iid", Deadline(deadline))
        result = solve(instance, time_limit=5)
        assert result.objective is not None
        assert result.lower_bound is not None
        # The objective is 1 over the total batch, and the tardiness is what that lacks of the caps.
        reached += abs(caps.sum() - 1 / result.objective - case["optimum"]) < _ROUNDING
        false_bounds += caps.sum() - 1 / result.lower_bound > case["optimum"] + _ROUNDING
        proved += result.status == "optimal"
    yield f"{reached}/{len(cases)} optima reached, {proved} proved, {false_bounds} bounds too high"
