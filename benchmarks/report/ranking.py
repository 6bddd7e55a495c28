"""Which method is best on a problem, and by how much. Each function takes its scored runs."""

from collections.abc import Collection

import pandas as pd

from wflopt.benchmarks.report.measures import statistics as stats
from wflopt.benchmarks.report.measures.paired import TIED
from wflopt.benchmarks.report.tables import cells, notes
from wflopt.benchmarks.report.tables.comparisons import Comparisons
from wflopt.core import display
from wflopt.core.tables import Table

_MOST_NAMED = 6


def best_first(runs: pd.DataFrame) -> pd.DataFrame:
    """In the order of their methods: by the share without a result, the mean gap, and the time."""
    measures = pd.DataFrame(
        {
            "without_result": runs["objective"].isna(),
            "gap": runs["gap_to_best"].mask(stats.reached_best(runs), 0),
            "seconds": runs["charged"],
        }
    )
    means = measures.groupby(runs["method"], sort=False).mean()
    place = {method: index for index, method in enumerate(means.sort_values(list(means)).index)}
    return runs.sort_values("method", key=lambda methods: methods.map(place), kind="stable")


def contenders(runs: pd.DataFrame, arbiters: Collection[str]) -> list[str]:
    """Best first. `exact` is the yardstick and no contender, unless something beats it."""
    always_best = stats.reached_best(runs).groupby(runs["method"], sort=False).all()
    return [method for method, best in always_best.items() if not (best and method in arbiters)]


def verdict(comparisons: Comparisons, ranked: list[str]) -> list[str]:
    """From runs that are best first, and their contenders."""
    runs = comparisons.runs
    if runs["objective"].isna().all():
        return ["No method has a result."]
    if not ranked:
        return []

    best = ranked[0]
    tied = [best, *(other for other in ranked[1:] if comparisons.pair(best, other).verdict == TIED)]
    beaten = [method for method in ranked if method not in tied]
    yardsticks = [method for method in runs["method"].unique() if method not in ranked]
    if runs.loc[runs["method"].isin(ranked), "objective"].isna().all():
        return [f"No method has a result apart from {display.listed(yardsticks)}."]
    text = f"{best} is best" if len(ranked) > 1 else f"{best} is the only method"
    if len(tied) > 1:
        text = f"{display.listed(tied, _MOST_NAMED)} tie for best"
    if yardsticks:
        text += f" apart from {display.listed(yardsticks)}"
    text += f", with {_standing(runs, best)}."
    if not beaten:
        return [text]
    text += f" Next is {beaten[0]}, with {_standing(runs, beaten[0])}."
    means = stats.by_method(runs)["gap_to_best"].mean()
    missed = runs["objective"].isna().groupby(runs["method"]).mean()
    if means[beaten[0]] < means[best] and missed[beaten[0]] > missed[best]:
        text += " It ranks lower because more of its runs have no result."
    return [text, comparisons.sentence(best, beaten[0])]


def footing(runs: pd.DataFrame) -> list[str]:
    """What the verdict rests on."""
    instances = runs.drop_duplicates("instance")
    text = (
        f"The optimum is proved on {len(stats.proved(instances)):,} of "
        f"{display.counted(len(instances), 'instance')}."
    )
    if starred := list(runs.loc[runs["outside_claim"].notna(), "method"].unique()):
        text += f" Not all are within the paper's claim for {display.listed(starred)} (*)."
    return [text, " ".join(notes.footing(runs))]


def _standing(runs: pd.DataFrame, method: str) -> str:
    own = runs[runs["method"] == method]
    if own["objective"].isna().all():
        return cells.NO_RESULT
    return f"a mean gap of {cells.mean_gap(own)}"


def ranking_table(problem: str, runs: pd.DataFrame) -> Table:
    """Short enough for a terminal, a phone, or one column of a journal."""
    rows = []
    for _, own in stats.by_method(runs):
        gaps = stats.ranked_gaps(own)
        rows.append([
            cells.label(own),
            cells.mean_gap(own),
            cells.span(*gaps.median()),
            cells.span(*gaps.max()),
            cells.share_optimal(own),
            cells.typical_seconds(own),
        ])  # fmt: skip
    header = ["method", "mean gap", "median", "worst", "optimal", "seconds"]
    own_notes = []
    if runs["objective"].isna().any():
        own_notes.append("A run without a result ranks last, and counts as the whole time limit.")
    own_notes += [*notes.anytime_notes(runs), *notes.skip_notes(runs), *notes.failure_notes(runs)]
    own_notes += [*notes.claim_note(runs), *notes.scope_notes(runs)]
    return Table(f"{problem}: the methods, best first", header, rows, own_notes)
