"""Statistics over scored runs, in which a run without a result never helps its method."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.measures.intervals import mean_interval
from wflopt.benchmarks.report.measures.run_table import PENDING, SKIPPED
from wflopt.core import Floats
from wflopt.core.tolerances import PROOF_TOLERANCE

TIME_SHIFT = 0.001
"""Seconds. Differences well below this hardly move the shifted geometric mean."""
GAP_COLUMNS = ("gap", "gap_to_best", "gap_at_most", "draw", "objective", "trouble")
"""All that a mean gap and its tally need. A narrow table is much quicker to slice."""


def by_method(runs: pd.DataFrame) -> Any:
    return runs.groupby("method", sort=False)


def attempted(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[~runs["trouble"].isin((SKIPPED, PENDING))]


def proved(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs on instances with a proven optimum."""
    return runs[runs["optimum"].notna()]


def without_result(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["objective"].isna()]


def reached_optimum(runs: pd.DataFrame) -> pd.Series:
    return runs["controllable_gap"] <= PROOF_TOLERANCE


def reached_best(runs: pd.DataFrame) -> pd.Series:
    """Whether a run is as good as the best schedule of any method, proved or not."""
    best = runs["controllable_best"]
    return runs["controllable"] - best <= PROOF_TOLERANCE * best.abs()


class MeanGap(NamedTuple):
    """The plain mean over the runs that have a result. It is the only mean gap of a report."""

    least: float
    most: float
    """The two are equal if every optimum is proved."""
    low: float
    high: float
    """The interval, which needs a proven gap from every run."""

    @classmethod
    def of(cls, runs: pd.DataFrame) -> "MeanGap":
        interval = mean_interval(runs["gap"], runs["draw"], least=0)
        return cls(runs["gap_to_best"].mean(), runs["gap_at_most"].mean(), *interval)


def ranked_gaps(runs: pd.DataFrame) -> pd.DataFrame:
    """Both ends of each gap, for a median or a maximum. A run without a result is the worst."""
    return runs[["gap_to_best", "gap_at_most"]].fillna(np.inf)


def shifted_geometric_mean(seconds: Floats) -> float:
    return float(np.exp(np.log(seconds + TIME_SHIFT).mean()) - TIME_SHIFT)
