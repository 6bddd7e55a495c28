"""Statistics over scored runs, in which a run without a result never helps its method."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from wflopt.benchmarks.report.measures.intervals import mean_interval
from wflopt.benchmarks.report.measures.scoring import PENDING, SKIPPED
from wflopt.core.tolerances import PROOF_TOLERANCE

GAP_COLUMNS = ("gap", "gap_to_best", "gap_at_most", "draw", "objective", "trouble")
"""All that a mean gap and its tally need. A narrow table is much quicker to slice."""


def by_method(runs: pd.DataFrame) -> Any:
    return runs.groupby("method", sort=False)


def by_variant(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The runs of each variant, where a suite draws its fleets under several. Otherwise none: a
    library or a list of files is one collection, whatever rules its instances have."""
    if runs["variant"].nunique() < 2 or not runs["drawn"].all():
        return {}
    return dict(list(runs.sort_index().groupby("variant", sort=False)))


def attempted(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[~runs["trouble"].isin((SKIPPED, PENDING))]


def among_all(runs: pd.DataFrame, chosen: pd.Series) -> Iterator[tuple[str, pd.DataFrame, int]]:
    """Each method that has some of the chosen runs, with those, and with how many it has in all."""
    for method, own in chosen.groupby(runs["method"], sort=False):
        if own.any():
            yield method, runs.loc[own.index[own]], len(own)


def outside_claim(runs: pd.DataFrame) -> list[str]:
    """The methods that have run where the paper does not claim them."""
    return list(runs.loc[runs["outside_claim"].notna(), "method"].unique())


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


def best_first(runs: pd.DataFrame) -> pd.DataFrame:
    """In the order of their methods: by the share without a result, the mean gap, and the time."""
    measures = {
        "without_result": runs["objective"].isna(),
        "gap": runs["gap_to_best"].mask(reached_best(runs), 0),
        "seconds": runs["charged"],
    }
    means = pd.DataFrame(measures).groupby(runs["method"], sort=False).mean()
    order = means.sort_values(list(measures)).index
    return runs.sort_values("method", key=order.get_indexer, kind="stable")
