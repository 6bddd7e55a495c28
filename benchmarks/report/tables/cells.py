"""The text of a report's cells and labels. A figure over only some runs says which it lacks."""

from collections import Counter

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.measures import statistics as stats
from wflopt.benchmarks.report.measures.scoring import FAILED, PENDING, SKIPPED, TROUBLES
from wflopt.core import display

NO_RESULT = "no result"
TIME_SHIFT = 0.001
"""Seconds. Differences well below this hardly move the shifted geometric mean."""
_MOST_RULES_NAMED = 3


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
        f"{counts[cause]}/{len(causes)} {cause}" for cause in TROUBLES if cause in counts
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


def median_gap(runs: pd.DataFrame) -> str:
    """A run without a result is the worst."""
    return span(*runs[["gap_to_best", "gap_at_most"]].fillna(np.inf).median())


def worst_gap(runs: pd.DataFrame) -> str:
    return span(*runs[["gap_to_best", "gap_at_most"]].fillna(np.inf).max())


def controllable_gap(runs: pd.DataFrame) -> str:
    cost, best = runs["controllable"], runs["controllable_best"]
    floor = best.where(runs["optimum"].notna(), runs["controllable_best_bound"])
    most = (cost / floor - 1).where(floor > 0, np.inf).where(cost.notna())
    return with_missing(span((cost / best - 1).mean(), most.mean()), runs)


def median_seconds(runs: pd.DataFrame) -> str:
    troubles = set(runs["trouble"].tolist())
    if troubles <= {FAILED, SKIPPED} or troubles <= {SKIPPED, PENDING}:
        return tally(runs["trouble"])
    return with_tally(display.significant(runs["charged"].median()), runs["trouble"])


def typical_seconds(runs: pd.DataFrame) -> str:
    if stats.attempted(runs).empty:
        return "-"
    return display.significant(np.exp(np.log(runs["charged"] + TIME_SHIFT).mean()) - TIME_SHIFT)


def runs_made(runs: pd.DataFrame) -> str:
    made = len(stats.attempted(runs))
    return str(made) if made == len(runs) else f"{made} of {len(runs)}"


def broken_rules(runs: pd.DataFrame) -> str:
    """Such as "5 (energy: 3, min_devices: 2)". A user may have a rule for each device."""
    counts = runs["broken_constraint"].value_counts()
    named = [f"{rule}: {count}" for rule, count in counts.head(_MOST_RULES_NAMED).items()]
    if others := counts.iloc[_MOST_RULES_NAMED:].sum():
        named.append(f"others: {others}")
    return f"{counts.sum()} ({', '.join(named)})" if named else "0"


def on_some(mean: str, known: int, total: int) -> str:
    """A mean over the values that are known."""
    if known == 0:
        return "-"
    return mean if known == total else f"{mean} (on {known} of {total})"


def share_selected(runs: pd.DataFrame) -> str:
    """Of the devices, in the optimum."""
    best = runs[stats.reached_optimum(runs)].drop_duplicates("instance")
    share = (best["selected"] / best["size"]).mean()
    return on_some(f"{share:.0%}", len(best), runs["instance"].nunique())


def variant(rules: str) -> str:
    return rules or "plain"


def scope_mark(runs: pd.DataFrame) -> str:
    return " *" if runs["outside_claim"].notna().any() else ""


def label(runs: pd.DataFrame) -> str:
    """The name of the method that made these runs."""
    return str(runs["method"].iloc[0]) + scope_mark(runs)
