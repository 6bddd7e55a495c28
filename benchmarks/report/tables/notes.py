"""Notes that several tables carry. Each function gives those that the runs call for."""

from collections.abc import Iterator

import pandas as pd

from wflopt.benchmarks.archive.store import Manifest
from wflopt.benchmarks.report.measures import statistics as stats
from wflopt.benchmarks.report.measures.judging import method_of
from wflopt.benchmarks.report.measures.scoring import FAILED, SKIPPED, TIMED_OUT
from wflopt.benchmarks.report.tables import cells
from wflopt.core.display import counted, listed, significant
from wflopt.solvers.methods.registry import METHODS

_MOST_NAMED, _MOST_GOALS = 10, 6


def anytime(runs: pd.DataFrame) -> Iterator[str]:
    stopped = runs["stopped_with_answer"] & runs["anytime"].eq(True)
    for method, own, total in stats.among_all(runs, stopped):
        yield (
            f"{method} was stopped at the limit in {len(own)} of {total} runs. Its best answer "
            "until then counts in every gap, and came after a median of "
            f"{significant(own['seconds_to_best'].median())} s."
        )


def skips(runs: pd.DataFrame) -> Iterator[str]:
    for method, own, total in stats.among_all(runs, runs["trouble"] == SKIPPED):
        reasons = own["reason"].fillna("no reason was stored")
        # Each size past a method's limit would be a reason of its own.
        counts = reasons.str.replace(r", not [\d,]+$", "", regex=True).value_counts(sort=False)
        why = "; ".join(f"{reason} ({count})" for reason, count in counts.items())
        yield f"{method} skipped {len(own)} of {total} runs: {why}."


def failures(runs: pd.DataFrame) -> Iterator[str]:
    for method, own, _ in stats.among_all(runs, runs["trouble"] == FAILED):
        # With one full stop, since LaTeX sets notes as one paragraph.
        yield f"First failure of {method}: {own['reason'].iloc[0]!s:.200}".removesuffix(".") + "."


def claims(runs: pd.DataFrame) -> Iterator[str]:
    for scope in runs["outside_claim"].dropna().unique():
        yield f"* Includes instances outside the method's scope: {scope}."


def within_claims(runs: pd.DataFrame) -> Iterator[str]:
    starred = runs["method"].isin(stats.outside_claim(runs))
    within = runs["outside_claim"].isna() & runs["status"].notna()  # Pending runs have no scope.
    for method, own, _ in stats.among_all(runs, starred & within):
        yield (
            f"* On the {own['instance'].nunique()} instances within its scope, {method} has a "
            f"mean gap of {cells.mean_gap(own)} and is optimal on {cells.share_optimal(own)}."
        )


def implementations(runs: pd.DataFrame, manifest: Manifest) -> Iterator[str]:
    """Interpreted code is slower by a factor that says nothing about its algorithm."""
    labels: dict[str, list[str]] = {}
    for label in runs["method"].unique():
        row = METHODS.get(method_of(label, manifest))
        kind = row.implementation if row and row.implementation else "the user's own code"
        labels.setdefault(kind, []).append(label)
    if len(labels) > 1:
        kinds = "; ".join(f"{kind}: {listed(own, _MOST_NAMED)}" for kind, own in labels.items())
        yield f"Times depend on how a method is written ({kinds})."


def footing(runs: pd.DataFrame, *, pooled: bool = True) -> Iterator[str]:
    """What a reader needs to know of any table, even of one that is pasted alone."""
    optima = runs.drop_duplicates("instance")["optimum"]
    if optima.hasnans:
        yield (
            f"No optimum is proved on {optima.isna().sum():,} of {counted(len(optima), 'instance')}"
            ", so a gap is a range: from the gap to the best schedule to the gap to the best bound."
        )
    if timeouts := list(stats.among_all(runs, runs["trouble"] == TIMED_OUT)):
        counts = [f"{method} in {len(own):,} of {total:,} runs" for method, own, total in timeouts]
        text = f"There were timeouts: {listed(counts, _MOST_NAMED)}."
        if late := runs["late"].eq(True).sum():
            text += f" An answer after the limit does not count; {late:,} came late."
        yield text
    if borrowed := list(stats.among_all(runs, runs["borrowed"].eq(True))):
        counts = [f"{method} ({counted(len(own), 'run')})" for method, own, _ in borrowed]
        text = (
            "A built-in model starts from the schedule of wflopt's heuristic. Where its solver "
            f"neither bettered that nor proved it optimal, it has no result: {listed(counts)}."
        )
        if any(own["solver_found"].hasnans for _, own, _ in borrowed):
            text += " Where a run does not record who found its schedule, only a proof counts."
        yield text
    yield variant_note(runs, pooled=pooled)


def variant_note(runs: pd.DataFrame, *, pooled: bool = True) -> str:
    """The goals and the rules of the instances."""
    kinds = runs[["rules", "goal"]].drop_duplicates().groupby("rules", sort=False)["goal"]
    parts = [
        f"{listed(list(goals), _MOST_GOALS)}, with {rules or 'no constraints'}"
        for rules, goals in kinds
    ]
    several = f"This pools {len(parts)} variants" if pooled else "Variants"
    opening = "Variant" if len(parts) == 1 else several
    return f"{opening}: {'; '.join(parts)}."
