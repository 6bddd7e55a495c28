"""How long the methods take, and how near they come to known optima."""

import argparse
import json
from functools import partial
from typing import Any

import numpy as np

from speed.measures import PROBLEMS, SEEDS, Lines, drawn_instance, peak_megabytes, seconds, tally
from wflopt import (
    Fleet,
    Instance,
    Result,
    Weights,
    evaluate,
    evaluate_many,
    generate,
    read_fleet,
    solve,
)


def swaps(files: argparse.Namespace) -> Lines:
    """All the swaps in an order of 50 devices, one by one and at once."""
    one, other = np.triu_indices(50, k=1)
    orders, each = np.tile(np.arange(50), (len(one), 1)), np.arange(len(one))
    orders[each, one], orders[each, other] = other, one
    for problem in PROBLEMS:
        instance = generate("cell", 50, problem)
        singly = seconds(partial(_one_by_one, instance, orders))
        at_once = seconds(partial(evaluate_many, instance, orders), 51)
        yield f"{problem}: {len(orders) / at_once:,.0f} a second, {singly / at_once:.0f} times"


def _one_by_one(instance: Instance, orders: Any) -> list[float]:
    return [evaluate(instance, order) for order in orders]


def models(files: argparse.Namespace) -> Lines:
    """Both tools, with 20 s each; and at n = 100, `exact` against the quicker of them."""
    for problem, family, size, loss_weights in (
        ("iid", "uniform", 100, (1e3, 1e5, 1e7)),
        ("iid", "correlated", 100, (1e3, 1e5, 1e7)),
        ("noniid", "uniform", 20, (1e2, 1e4)),
        ("noniid-select", "uniform", 10, (1e2, 1e4)),
    ):
        instances = [
            drawn_instance(family, size, problem, a, s) for a in loss_weights for s in SEEDS
        ]
        quickest = np.full(len(instances), np.inf)
        for tool in ("pyomo", "cvxpy"):
            results = [solve(instance, tool, time_limit=20) for instance in instances]
            quickest = np.minimum(quickest, [result.seconds for result in results])
            yield f"{tool}, {problem}, {family}, n = {size}: {tally(results)}"
        if problem == "iid":
            ratio = quickest / [seconds(partial(solve, instance), 21) for instance in instances]
            yield f"  exact is {np.median(ratio):.0f} times faster (least {ratio.min():.0f})"


def million(files: argparse.Namespace) -> Lines:
    instance = drawn_instance("uniform", 1_000_000, "iid", 1e5)
    status, run = solve(instance).status, partial(solve, instance)
    ours, sort = seconds(run), seconds((instance.fleet.rate / instance.fleet.upload_time).argsort)
    yield (
        f"exact, iid, n = 1,000,000: {status}, {ours:.3g} s, {ours / sort:.1f} times an argsort, "
        f"{peak_megabytes(run):.0f} MB of arrays"
    )


def exact(files: argparse.Namespace) -> Lines:
    for problem, family, size, loss_weights in (
        ("iid", "correlated", 10_000, (1e7,)),
        ("iid", "repeated", 100_000, (1e7,)),
        ("noniid", "uniform", 2000, (1e2, 1e4, 1e7)),
        ("noniid", "proportional", 100, (1e2, 1e4, 1e7)),
        ("noniid", "repeated", 10_000, (1e2, 1e4, 1e7)),
    ):
        results = [
            solve(drawn_instance(family, size, problem, a, s)) for a in loss_weights for s in SEEDS
        ]
        yield f"exact, {problem}, {family}, n = {size:,}: {tally(results)}"
    results = [
        solve(generate("lognormal", 25, "noniid-select", load=load, seed=seed))
        for load in (10, 100, 1e3, 1e4, 1e6)
        for seed in range(10)
    ]
    yield f"exact, noniid-select, lognormal with drift, n = 25: {tally(results)}"


def reference(files: argparse.Namespace) -> Lines:
    """`exact` and `fast` against the optima in files like tests/reference.json."""
    for path in files.reference:
        for line in _against_optima(json.loads(path.read_text(encoding="utf-8"))):
            yield f"{path.name}: {line}"


def _against_optima(cases: list[dict[str, Any]]) -> Lines:
    runs: dict[tuple[str, str], list[tuple[Result, float]]] = {}
    for case in cases:
        columns = (case.get("weight", 1), case.get("heterogeneity", 0))
        goal = Weights(case["loss_weight"], case["time_weight"], case.get("drift_weight", 0))
        instance = Instance(
            Fleet(case["rate"], case["upload_time"], *columns), case["problem"], goal
        )
        for method in ("exact", "fast"):
            run = solve(instance, method), case["optimum"]
            runs.setdefault((method, instance.problem), []).append(run)
    for (method, problem), found in sorted(runs.items()):
        gaps = np.abs([(result.objective or np.inf) / optimum - 1 for result, optimum in found])
        proofs = tally([result for result, _ in found])
        yield f"{method}, {problem}: mean gap {gaps.mean():.1e}, most {gaps.max():.1e}; {proofs}"


def own_fleet(files: argparse.Namespace) -> Lines:
    for problem in ("iid", "noniid") if files.fleet else ():
        result = solve(Instance(read_fleet(files.fleet), problem, Weights(10_000, 0.5)))
        yield f"exact, {problem}: {result.status}, {result.objective:.9f}, {result.seconds:.2g} s"
