"""The text of a report's cells and labels. A figure over only some runs says which it lacks."""

from collections import Counter

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.measures import statistics as stats
from wflopt.benchmarks.report.measures.run_table import FAILED, PENDING, SKIPPED, TIMED_OUT
from wflopt.core import display

NO_RESULT = "no result"


def percent(share: float) -> str:
    if share == np.inf:
        return NO_RESULT
    return "-" if np.isnan(share) else display.significant_percent(share)


def span(least: float, most: float) -> str:
    """A share that is known to lie between these two."""
    if np.isfinite(least) and most == np.inf:
        return f"at least {percent(least)}"
    if least == -np.inf and np.isfinite(most):
        return f"at most {percent(most)}"
    return _from_to(percent(least), percent(most))


def _from_to(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"


def with_interval(text: str, low: float, high: float) -> str:
    return text if np.isnan(low) else f"{text} [{percent(low)}, {percent(high)}]"


def share_optimal(runs: pd.DataFrame) -> str:
    """From the runs that are proved to be optimal, to those that nothing has beaten."""
    proved = stats.reached_optimum(runs)
    return _from_to(_share(proved), _share(proved | stats.reached_best(runs)))


def _share(flags: pd.Series) -> str:
    """Never rounded to all or to none."""
    part = flags.mean()
    return f"{part:.0%}" if part in (0, 1) else display.significant_percent(min(part, 0.999))


def tally(causes: pd.Series) -> str:
    """Such as "2/8 failed, 1/8 skipped", from each run's cause. Empty if no run has one."""
    counts = Counter(causes.tolist())
    return ", ".join(
        f"{counts[cause]}/{len(causes)} {cause}"
        for cause in (FAILED, TIMED_OUT, SKIPPED, PENDING)
        if cause in counts
    )


def with_tally(text: str, causes: pd.Series) -> str:
    counted = tally(causes)
    return f"{text} ({counted})" if counted else text


def with_missing(text: str, runs: pd.DataFrame) -> str:
    """With a tally of the runs that have no result."""
    return with_tally(text, runs["trouble"].where(runs["objective"].isna()))


def mean_gap(runs: pd.DataFrame, *, interval: bool = False) -> str:
    mean = stats.MeanGap.of(runs)
    text = span(mean.least, mean.most)
    return with_missing(with_interval(text, mean.low, mean.high) if interval else text, runs)


def median_seconds(runs: pd.DataFrame) -> str:
    troubles = set(runs["trouble"].tolist())
    if troubles <= {FAILED, SKIPPED} or troubles <= {SKIPPED, PENDING}:
        return tally(runs["trouble"])
    return with_tally(display.significant(runs["charged"].median()), runs["trouble"])


def typical_seconds(runs: pd.DataFrame) -> str:
    if stats.attempted(runs).empty:
        return "-"
    return display.significant(stats.shifted_geometric_mean(runs["charged"].dropna()))


def variant(rules: str) -> str:
    return rules or "plain"


def scope_mark(runs: pd.DataFrame) -> str:
    return " *" if runs["outside_claim"].notna().any() else ""


def label(runs: pd.DataFrame) -> str:
    """The name of the method that made these runs."""
    return str(runs["method"].iloc[0]) + scope_mark(runs)
