"""How long plans, reading and the runner take."""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd

from speed.measures import PROBLEMS, Lines, peak_megabytes, seconds
from wflopt import Constants, Instance, Weights, bench, generate, plan, read_fleet, report, solve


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
        fleet = generate("lognormal", size).fleet
        table = pd.DataFrame({"name": [f"phone {k}" for k in range(size)]})
        for column in ("rate", "upload_time", "weight", "heterogeneity"):
            table[column] = getattr(fleet, column)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "fleet.csv"
            table.to_csv(path, index=False)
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
