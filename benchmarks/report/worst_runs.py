"""Each method's worst instances, with the commands that show them again."""

import shlex
from typing import NamedTuple

import pandas as pd

from wflopt.benchmarks.report.measures import statistics as stats
from wflopt.benchmarks.report.tables import cells
from wflopt.core.tables import Table

_LARGEST_GAPS = 3


class WorstRun(NamedTuple):
    problem: str
    method: str
    instance: str
    seed: int
    """Of the method's random generator."""
    gap: str
    """Or what went wrong."""

    @property
    def flags(self) -> str:
        """Of `wflopt replay`, quoted for a shell."""
        words = []
        for flag, value in (("--instance", self.instance), ("--method", self.method)):
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
        return shlex.join([*words, "--seed", str(self.seed)])

    def command(self, folder: str = ".") -> str:
        folder = f"./{folder}" if folder.startswith("-") else folder
        return f"wflopt replay {shlex.quote(folder)} {self.flags}"


def worst_runs(problem: str, runs: pd.DataFrame) -> list[WorstRun]:
    """For each method: its smallest instance without a result, and then its largest gaps."""
    runs = stats.attempted(runs)
    failed = stats.without_result(runs).sort_values("size", kind="stable").drop_duplicates("method")
    behind = runs[runs["gap_to_best"].notna() & ~stats.reached_best(runs)]
    behind = behind.sort_values("gap_to_best", ascending=False, kind="stable")
    largest = stats.by_method(behind.drop_duplicates(["method", "instance"])).head(_LARGEST_GAPS)
    found: dict[str, list[WorstRun]] = {method: [] for method in runs["method"].unique()}
    for run in pd.concat([failed, largest]).itertuples():
        gap = (
            run.trouble if pd.isna(run.objective) else cells.span(run.gap_to_best, run.gap_at_most)
        )
        worst = WorstRun(problem, run.method, run.instance, int(run.method_seed), gap)
        found[run.method].append(worst)
    return [run for own in found.values() for run in own]


def worst_table(problem: str, worst: list[WorstRun]) -> Table | None:
    if not worst:
        return None
    rows = [[run.method, run.gap, run.instance, str(run.seed)] for run in worst]
    note = "The seed is that of the method's random generator."
    header = ["method", "gap", "instance", "seed"]
    return Table(f"{problem}: the worst instances", header, rows, [note], text_columns=(0, 2))
