"""Four waits, as ratios against an earlier commit in the same run."""

import argparse
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from statistics import median

from speed.measures import Lines
from speed.waits import run_command, run_python

_SWAP_SEARCH = """
import time
import numpy as np
import wflopt

instance = wflopt.generate("lognormal", 50, "{problem}", seed=77)
one, other = np.triu_indices(50, k=1)
order, each = np.arange(50), np.arange(len(one))
for step in range(11):
    if step == 1:  # The first has loaded the code.
        started = time.perf_counter()
    orders = np.tile(order, (len(one), 1))
    orders[each, one], orders[each, other] = order[other], order[one]
    if hasattr(wflopt, "evaluate_many"):
        costs = wflopt.evaluate_many(instance, orders)
    else:
        costs = [wflopt.evaluate(instance, neighbour) for neighbour in orders]
    order = orders[np.argmin(costs)]
print(10 * len(one) / (time.perf_counter() - started))
"""
_LARGE_SUITE = """
methods = [
    "exact", "fast", "greedy", "closed-form", "algorithm1", "algorithm1-zero",
    "algorithm1-reversed", { method = "greedy", label = "greedy-thrice", repeats = 3 },
]
[[instances]]
families = ["uniform", "lognormal"]
sizes = [4, 6]
loads = [10, 1000]
count = 1250
"""


def earlier(files: argparse.Namespace) -> Lines:
    """Each pair of figures is the earlier commit's, and then that of the installed code."""
    if files.commit is None:
        return
    with tempfile.TemporaryDirectory() as folder:
        packages = (_laid_out(files.commit, Path(folder)), "")
        for measure in (_first_solves, _swap_searches, _idle_bench, _large_report):
            yield from measure(folder, packages)


def _laid_out(commit: str, folder: Path) -> str:
    """The folder from which that commit's wflopt can be imported."""
    subprocess.run(["git", "archive", "--output", folder / "source.tar", commit], check=True)
    with tarfile.open(folder / "source.tar") as archive:
        archive.extractall(folder / "source", filter="data")
    laying_out = [sys.executable, ".ci/lay_out.py", str(folder / "package")]
    subprocess.run(laying_out, cwd=folder / "source", check=True)
    return str(folder / "package")


def _first_solves(folder: str, packages: tuple[str, str]) -> Lines:
    for family in ("lognormal", "uniform", "correlated"):
        fleet = f"--family {family} -n 50 --seed 77 --problem noniid-select"
        run_command(f"generate {fleet} --out {family}.json", folder, package=packages[0])
        old, new = (
            run_command(f"solve {family}.json", folder, tempfile.mkdtemp(dir=folder), one).seconds
            for one in packages
        )
        yield f"first solve, {family}: {old:.1f} and {new:.1f} s, {old / new:.1f} times"


def _swap_searches(folder: str, packages: tuple[str, str]) -> Lines:
    for problem in ("iid", "noniid", "noniid-select"):
        program = ["-c", _SWAP_SEARCH.format(problem=problem)]
        old, new = (float(run_python(program, folder, package=one).output) for one in packages)
        yield f"swaps, {problem}: {old:,.0f} and {new:,.0f} a second, {new / old:.0f} times"


def _idle_bench(folder: str, packages: tuple[str, str]) -> Lines:
    def seconds_again(package: str) -> float:
        words = f"bench smoke --out smoke{packages.index(package)}"
        _, *again = (run_command(words, folder, package=package).seconds for _ in range(6))
        return median(again)

    old, new = map(seconds_again, packages)
    yield f"bench smoke with nothing to do: {old:.2f} and {new:.2f} s, {old / new:.1f} times"


def _large_report(folder: str, packages: tuple[str, str]) -> Lines:
    """Both read a sweep of the earlier commit."""
    Path(folder, "large.toml").write_text(_LARGE_SUITE, encoding="utf-8")
    run_command("bench large.toml --out large", folder, package=packages[0])
    shutil.copytree(Path(folder, "large"), Path(folder, "copy"))
    old = run_command("report large", folder, package=packages[0])
    new = run_command("report copy", folder)
    yield (
        f"report on 100,000 runs: {old.megabytes:.0f} and {new.megabytes:.0f} MB, "
        f"{old.seconds:.0f} and {new.seconds:.0f} s"
    )
