"""The speed figures of docs/speed.md, measured in one run: `python -m wflopt.benchmarks.speed`.

Times are those of `solve`, checker included, on one thread, after compilation.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wflopt.benchmarks.families import draw_fleet, generate
from wflopt.benchmarks.report.reporting import report
from wflopt.benchmarks.sweep import bench
from wflopt.core import PROBLEMS, Constants, Fleet, Instance, Result, Weights
from wflopt.files.device_files import fleet_to_csv, read_fleet
from wflopt.planning.plans import plan
from wflopt.solvers.solving import solve

_SEEDS = range(3)
Lines = Iterator[str]


def seconds(action: Callable[[], Any], repeats: int = 5) -> float:
    """The median of a few calls."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def peak_megabytes(action: Callable[[], Any]) -> float:
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _instance(family: str, size: int, problem: str, loss_weight: float, seed: int = 0) -> Instance:
    return Instance(draw_fleet(family, size, seed), problem, Weights(loss_weight, 0.5))


def _tally(results: list[Result]) -> str:
    proved = sum(result.status == "optimal" for result in results)
    times = [result.seconds for result in results]
    return (
        f"{proved}/{len(results)} proved, median {np.median(times):.3g} s, most {max(times):.3g} s"
    )


def compilation(files: argparse.Namespace) -> Lines:
    code = "import wflopt; [wflopt.solve(wflopt.generate(size=3, problem=p)) for p in {}]"
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", code.format(PROBLEMS)]
        run = partial(subprocess.run, command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
        cold, cached = seconds(run, 1), seconds(run, 1)
    yield f"a new process, all three problems: {cold:.1f} s at first, {cached:.1f} s once cached"


def models(files: argparse.Namespace) -> Lines:
    """Both tools, with 20 s each; and at n = 100, `exact` against the quicker of them."""
    for problem, family, size, loss_weights in (
        ("iid", "uniform", 100, (1e3, 1e5, 1e7)),
        ("iid", "correlated", 100, (1e3, 1e5, 1e7)),
        ("noniid", "uniform", 20, (1e2, 1e4)),
        ("noniid-select", "uniform", 10, (1e2, 1e4)),
    ):
        instances = [_instance(family, size, problem, a, s) for a in loss_weights for s in _SEEDS]
        quickest = np.full(len(instances), np.inf)
        for tool in ("pyomo", "cvxpy"):
            results = [solve(instance, tool, time_limit=20) for instance in instances]
            quickest = np.minimum(quickest, [result.seconds for result in results])
            yield f"{tool}, {problem}, {family}, n = {size}: {_tally(results)}"
        if problem == "iid":
            ratio = quickest / [seconds(partial(solve, instance), 21) for instance in instances]
            yield f"  exact is {np.median(ratio):.0f} times faster (least {ratio.min():.0f})"


def million(files: argparse.Namespace) -> Lines:
    instance = _instance("uniform", 1_000_000, "iid", 1e5)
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
            solve(_instance(family, size, problem, a, s)) for a in loss_weights for s in _SEEDS
        ]
        yield f"exact, {problem}, {family}, n = {size:,}: {_tally(results)}"
    results = [
        solve(generate("lognormal", 25, "noniid-select", load=load, seed=seed))
        for load in (10, 100, 1e3, 1e4, 1e6)
        for seed in range(10)
    ]
    yield f"exact, noniid-select, lognormal with drift, n = 25: {_tally(results)}"


def selection(files: argparse.Namespace) -> Lines:
    """`exact` on large fleets of `noniid-select`, with 60 s each."""
    for size, seeds in ((1000, _SEEDS), (10_000, range(1))):
        results = [
            solve(generate(family, size, "noniid-select", load=load, seed=seed))
            for family in ("lognormal", "uniform")
            for load in (1e2, 1e4, 1e6)
            for seed in seeds
        ]
        widest = max(result.proven_gap or 0.0 for result in results)
        yield f"n = {size:,}: {_tally(results)}, proven gap at most {widest:.3%}"

    results = []
    for seed in _SEEDS:
        five = generate("lognormal", 5, "noniid-select", load=1e6, seed=seed)
        copies = five.fleet.take(np.arange(1000) % 5, renamed=True)
        results.append(solve(replace(five, fleet=copies)))
    taken = [len(result.schedule.order) for result in results if result.schedule]
    yield f"five kinds in 200 copies: {_tally(results)}, taking {min(taken)} to {max(taken)}"

    for loss_weight in (1e2, 1e4, 1e6) if files.fleet else ():
        result = solve(
            Instance(read_fleet(files.fleet), "noniid-select", Weights(loss_weight, 0.5))
        )
        figures = f"{result.status}, {result.objective:.9f}, {result.seconds:.2g} s"
        yield f"own fleet, A = {loss_weight:g}: {figures}"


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
        tally = _tally([result for result, _ in found])
        yield f"{method}, {problem}: mean gap {gaps.mean():.1e}, most {gaps.max():.1e}; {tally}"


def own_fleet(files: argparse.Namespace) -> Lines:
    for problem in ("iid", "noniid") if files.fleet else ():
        result = solve(Instance(read_fleet(files.fleet), problem, Weights(10_000, 0.5)))
        yield f"exact, {problem}: {result.status}, {result.objective:.9f}, {result.seconds:.2g} s"


def capped_and_planned(files: argparse.Namespace) -> Lines:
    """On the user's fleet: caps equal to the weights, and 1,000 rounds against the last alone."""
    if not files.fleet:
        return
    fleet = read_fleet(files.fleet)
    for problem in PROBLEMS:
        instance = Instance(fleet.replace(max_batch=fleet.weight), problem, Weights(10_000, 0.5))
        result = solve(instance, time_limit=5)
        yield f"caps, {problem}: proven gap {result.proven_gap:.3%}, {result.seconds:.2g} s"

    constants = Constants(0.999, 2, 0.05, 0.4, 10, 1000)
    whole = seconds(partial(plan, fleet, constants, integer=False))
    last = seconds(partial(solve, Instance(fleet, "iid", constants.weights(1000))))
    yield f"plan, in Python: {whole:.3f} s, {whole / last:.0f} times the last round's solve"
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in vars(constants).items()]
    whole, last = (
        seconds(
            partial(
                subprocess.run,
                [sys.executable, "-m", "wflopt", *words, files.fleet, *flags],
                capture_output=True,
                check=True,
            )
        )
        for words in (["plan", "--fractional"], ["solve", "--round=1000"])
    )
    yield f"plan, as a command: {whole:.2f} s, {whole / last:.2f} times the last round's solve"


def reading(files: argparse.Namespace) -> Lines:
    for size in (100_000, 1_000_000):
        fleet = draw_fleet("lognormal", size).replace(name=(f"phone {k}" for k in range(size)))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "fleet.csv"
            path.write_text(fleet_to_csv(fleet), encoding="utf-8")
            read = partial(read_fleet, path)
            ours, plain, peak = (
                seconds(read),
                seconds(partial(pd.read_csv, path)),
                peak_megabytes(read),
            )
        yield f"{size:,} rows: {ours:.3f} s, {ours / plain:.1f} times pandas alone, {peak:.0f} MB"


def runner(files: argparse.Namespace) -> Lines:
    """The wall time of a sweep of trivial runs on one job, less the runs' own seconds."""
    for count in (1000, 10_000, 30_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "first.py").write_text("def first(instance, rng):\n    return [0]\n")
            suite = (
                f'methods = ["first.py:first"]\n[[instances]]\nsizes = [3]\ncount = {count // 2}'
            )
            (folder / "trivial.toml").write_text(suite)
            wall = seconds(partial(bench, folder / "trivial.toml", out=folder / "out", jobs=1), 1)
            started = time.perf_counter()
            own = report(folder / "out").runs["seconds"].sum()
            reporting = time.perf_counter() - started
        each = 1000 * (wall - own) / count
        yield f"{count:,} runs: {each:.2f} ms a run; the report takes {reporting:.1f} s"


PARTS = {
    part.__name__: part
    for part in (
        compilation,
        models,
        million,
        exact,
        selection,
        reference,
        own_fleet,
        capped_and_planned,
        reading,
        runner,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    parser.add_argument(
        "--reference", type=Path, nargs="+", default=[], help="cases with known optima"
    )
    parser.add_argument("--fleet", type=Path, help="a device file, for the parts that need one")
    files = parser.parse_args()
    for name in files.only:
        for line in PARTS[name](files):
            print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
