"""From stored runs to the numbers in tables and figures."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core import Floats, Status
from ..core.errors import ContradictionError, InputError
from ..core.result import PROOF_TOLERANCE
from ..solvers.comparison import Reference
from .store import Manifest, Record

TIME_SHIFT = 0.001
"""Seconds. Differences well below this hardly move the shifted geometric mean."""
RESAMPLES = 1000
FAILURES = (Status.ERROR, Status.INVALID, Status.NO_SCHEDULE)
MODEL_STATS = ("root_bound", "nodes", "variables", "binaries", "constraints", "cones", "tangents")
_LEADING = ("instance", "method", "status", "objective", "gap", "controllable_gap", "seconds")


def run_table(manifest: Manifest, records: list[Record]) -> pd.DataFrame:
    """A row per run, with its gaps. Raises ContradictionError if a value beats a proven bound."""
    by_instance: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_instance[record.instance].append(record)
    place = {label: index for index, label in enumerate(manifest.methods)}
    rows = []
    for name in manifest.instances:
        runs = sorted(by_instance[name], key=lambda run: (place[run.method], run.repeat))
        if len({run.fleet_digest for run in runs}) > 1:
            raise InputError(
                f"the runs on {name} had different fleets. Use --rerun, or a new --out"
            )
        try:
            reference = Reference.of(runs)
        except ContradictionError as error:
            raise ContradictionError(f"on {name}, {error}") from None
        rows += [_row(run, reference) for run in runs]
    table = pd.DataFrame(rows)
    table = table[[*_LEADING, *table.columns.difference(_LEADING, sort=False)]]
    optional = ["objective", "controllable", "selected", "optimum", "controllable_optimum"]
    optional += ["gap", "controllable_gap", "gap_to_best", "gap_to_bound", *MODEL_STATS]
    return table.astype(dict.fromkeys(optional, float))


def _row(run: Record, reference: Reference) -> dict[str, object]:
    gaps = reference.gaps(run)
    low, high = gaps.gap_range or (gaps.gap, gaps.gap)
    own = {key: value for key, value in vars(run).items() if key not in ("stats", "packages")}
    return own | {
        "status": run.status.value,
        "seconds": run.build_seconds + run.solve_seconds,
        "gap": gaps.gap,
        "controllable_gap": gaps.controllable_gap,
        "gap_to_best": low,
        "gap_to_bound": high,
        "optimum": reference.objective if reference.proved else None,
        "controllable_optimum": reference.controllable if reference.proved else None,
        **{key: run.stats.get(key) for key in MODEL_STATS},
        "packages": ", ".join(f"{name} {number}" for name, number in run.packages.items()),
    }


def attempted(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["status"] != Status.SKIPPED]


def reached_optimum(runs: pd.DataFrame) -> pd.Series:
    return runs["controllable_gap"] <= PROOF_TOLERANCE


def charged_seconds(runs: pd.DataFrame, time_limit: float) -> pd.Series:
    """A crash or an invalid schedule counts as the whole time limit, so it cannot look fast."""
    return runs["seconds"].mask(runs["status"].isin((Status.ERROR, Status.INVALID)), time_limit)


def shifted_geometric_mean(seconds: Floats) -> float:
    return float(np.exp(np.log(seconds + TIME_SHIFT).mean()) - TIME_SHIFT)


def bootstrap(runs: pd.DataFrame) -> tuple[Floats, Floats]:
    """95% intervals for the mean gap and the median gap. Runs on one fleet, under other weights
    or as repeats, are not independent, so whole fleets are resampled."""
    runs = runs.dropna(subset="gap").sort_values("gap")
    gap, (fleet, names) = runs["gap"].to_numpy(), pd.factorize(runs["fleet_digest"], sort=True)
    rng, estimates = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        copies = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))[fleet]
        ranks, size = copies.cumsum(), copies.sum()
        middle = ranks.searchsorted([(size - 1) // 2, size // 2], side="right")
        estimates.append((gap @ copies / size, gap[middle].mean()))
    mean, median = np.percentile(estimates, [2.5, 97.5], axis=0).T
    return mean, median


def paired_values(runs: pd.DataFrame) -> pd.DataFrame:
    """By instance and method, the mean over repeats; infinite if any had no schedule."""
    values = attempted(runs).fillna({"controllable": np.inf})
    keys = [values["instance"], values["method"]]
    failed = np.isinf(values["controllable"]).groupby(keys, sort=False).any()
    return values["controllable"].groupby(keys, sort=False).mean().mask(failed, np.inf).unstack()


def wins_ties_losses(values: pd.DataFrame, first: str, second: str) -> tuple[int, int, int]:
    """Over the instances that both were run on."""
    one, other = values[[first, second]].dropna().to_numpy().T
    tied = np.isclose(one, other, rtol=PROOF_TOLERANCE, atol=0)
    return int((~tied & (one < other)).sum()), int(tied.sum()), int((~tied & (one > other)).sum())


@dataclass(frozen=True)
class Growth:
    """A method's median seconds at each size."""

    seconds: pd.Series
    timed_out: pd.Series
    """Whether any run at that size reached the time limit."""

    @classmethod
    def of(cls, runs: pd.DataFrame) -> "Growth":
        runs = runs[~runs["status"].isin((Status.SKIPPED, Status.ERROR, Status.INVALID))]
        stopped = (runs["status"] == Status.TIME_LIMIT).groupby(runs["size"]).any()
        return cls(runs.groupby("size")["seconds"].median(), stopped)

    @property
    def exponent(self) -> float | None:
        """The slope on log axes over the three largest sizes without a timeout. Fixed costs
        flatten the smaller ones."""
        finished = self.seconds[~self.timed_out & (self.seconds > 0)].tail(3)
        if len(finished) < 2:
            return None
        return float(np.polyfit(np.log(finished.index), np.log(finished), 1)[0])
