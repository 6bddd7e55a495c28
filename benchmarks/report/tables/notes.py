"""Notes that several tables carry. Each function takes the scored runs of one problem."""

import pandas as pd

from wflopt.benchmarks.archive.store import Manifest
from wflopt.benchmarks.report import model_credit
from wflopt.benchmarks.report.measures import statistics as stats
from wflopt.benchmarks.report.measures.run_table import FAILED, SKIPPED, TIMED_OUT
from wflopt.benchmarks.report.tables import cells
from wflopt.core import display
from wflopt.solvers.methods.registry import METHODS

_MOST_NAMED, _MOST_GOALS = 10, 6
MEAN_NOTE = (
    "A mean that lacks runs counts them in brackets, and cannot be compared with a mean over all."
)


def anytime_notes(runs: pd.DataFrame) -> list[str]:
    notes = []
    needed = runs[["method", "stopped_with_answer", "anytime", "seconds_to_best"]]
    for method, own in stats.by_method(needed):
        if len(stopped := own[own["stopped_with_answer"] & own["anytime"].eq(True)]):
            notes.append(
                f"{method} was stopped at the limit in {len(stopped)} of {len(own)} runs. Its best "
                "answer until then counts in every gap, and came after a median of "
                f"{display.significant(stopped['seconds_to_best'].median())} s."
            )
    return notes


def skip_notes(runs: pd.DataFrame) -> list[str]:
    notes = []
    for method, own in stats.by_method(runs[["method", "trouble", "reason"]]):
        reasons = own.loc[own["trouble"] == SKIPPED, "reason"].fillna("no reason was stored")
        if len(reasons):
            # Each size past a method's limit would be a reason of its own.
            reasons = reasons.str.replace(r", not [\d,]+$", "", regex=True)
            counts = reasons.value_counts(sort=False)
            listed = "; ".join(f"{reason} ({count})" for reason, count in counts.items())
            notes.append(f"{method} skipped {len(reasons)} of {len(own)} runs: {listed}.")
    return notes


def failure_notes(runs: pd.DataFrame) -> list[str]:
    failed = runs[runs["trouble"] == FAILED].drop_duplicates("method")
    notes = (f"First failure of {run.method}: {run.reason!s:.200}" for run in failed.itertuples())
    return [note.removesuffix(".") + "." for note in notes]  # LaTeX sets notes as one paragraph.


def scope_notes(runs: pd.DataFrame) -> list[str]:
    notes = []
    starred = runs["method"].isin(runs.loc[runs["outside_claim"].notna(), "method"].unique())
    made = runs["status"].notna()  # Pending runs have no scope.
    for method, own in stats.by_method(runs[starred & made]):
        within = own[own["outside_claim"].isna()]
        if len(within):
            notes.append(
                f"* On the {within['instance'].nunique()} instances within its scope, {method} has "
                f"a mean gap of {cells.mean_gap(within)} and is optimal on "
                f"{cells.share_optimal(within)}."
            )
    return notes


def implementation_note(runs: pd.DataFrame, manifest: Manifest) -> list[str]:
    """Interpreted code is slower by a factor that says nothing about its algorithm."""
    labels: dict[str, list[str]] = {}
    for label in runs["method"].unique():
        row = METHODS.get(manifest.methods[label].entry.get("method", label))
        kind = row.implementation if row and row.implementation else "the user's own code"
        labels.setdefault(kind, []).append(label)
    kinds = "; ".join(f"{kind}: {display.listed(own, _MOST_NAMED)}" for kind, own in labels.items())
    return [f"Times depend on how a method is written ({kinds})."] if len(labels) > 1 else []


def variant_note(runs: pd.DataFrame) -> str:
    """The goals and the rules of the instances."""
    kinds = runs[["rules", "goal"]].drop_duplicates().groupby("rules", sort=False)["goal"]
    parts = [
        f"{display.listed(list(goals), _MOST_GOALS)}, with {rules or 'no constraints'}"
        for rules, goals in kinds
    ]
    opening = "Variant" if len(parts) == 1 else f"This pools {len(parts)} variants"
    return f"{opening}: {'; '.join(parts)}."


def range_note(runs: pd.DataFrame) -> list[str]:
    instances = runs.drop_duplicates("instance")
    if not (unproved := instances["optimum"].isna().sum()):
        return []
    return [
        f"No optimum is proved on {unproved:,} of {display.counted(len(instances), 'instance')}, "
        "so a gap is a range: from the gap to the best schedule to the gap to the best bound."
    ]


def timeout_note(runs: pd.DataFrame) -> list[str]:
    timed_out = (runs["trouble"] == TIMED_OUT).groupby(runs["method"], sort=False)
    counts = [
        f"{method} in {own.sum():,} of {len(own):,} runs" for method, own in timed_out if own.any()
    ]
    if not counts:
        return []
    text = f"There were timeouts: {display.listed(counts, _MOST_NAMED)}."
    if late := runs["late"].eq(True).sum():
        text += f" An answer after the limit does not count; {late:,} came late."
    return [text]


def footing(runs: pd.DataFrame) -> list[str]:
    """What a reader needs to know of any table, even of one that is pasted alone."""
    return [*range_note(runs), *timeout_note(runs), *model_credit.notes(runs), variant_note(runs)]


def claim_note(runs: pd.DataFrame) -> list[str]:
    scopes = runs["outside_claim"].dropna().unique()
    return [f"* Includes instances outside the method's scope: {scope}." for scope in scopes]
