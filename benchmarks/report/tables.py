"""The tables of a report. Each function takes the scored runs of one problem."""

from typing import Any

import pandas as pd

from wflopt.benchmarks.report import cells
from wflopt.benchmarks.report import statistics as stats
from wflopt.benchmarks.report.growth import MIN_SIZES, Growth
from wflopt.benchmarks.report.run_table import FAILED, SKIPPED, TIMED_OUT
from wflopt.core.tables import Table

_MEAN_NOTE = (
    "A mean that lacks runs counts them in brackets, and cannot be compared with a mean over all."
)
_MOST_RULES_NAMED = 3


def gap_table(problem: str, runs: pd.DataFrame, time_limit: float) -> Table:
    rows = [_gap_row(own) for _, own in _by_method(runs)]
    header = list(rows[0])
    if problem != "noniid":  # Elsewhere the whole objective is controllable.
        header.remove("controllable")
    if runs["broken_constraint"].isna().all():
        header.remove("broken rules")
    instances = runs.drop_duplicates("instance")
    notes = [
        f"Gaps are to the optimum, proved on {len(stats.proved(instances))} of {len(instances)} "
        "instances. Runs counts those made on them.",
        _MEAN_NOTE,
        "In the median, the worst and the share within 1e-6 of the optimum, a run without a result "
        "ranks last.",
        f"Intervals are by bootstrap, and need {stats.MIN_FLEETS} fleets and a result from every "
        "run. Failures are errors, invalid schedules and no schedule.",
        f"Seconds are the geometric mean shifted by {stats.TIME_SHIFT:g} s. A run that failed, "
        f"timed out or was skipped counts as at least the time limit, {time_limit:g} s.",
    ]
    if problem == "noniid":
        notes.append("Controllable is the mean gap without the uploads and drift, which all pay.")
    if "broken rules" in header:
        notes.append("Broken rules counts the failures whose answer broke a constraint, by name.")
    notes += [*_anytime_notes(runs), *_skip_notes(runs), *_failure_notes(runs)]
    notes += [*_variant_note(runs), *_claim_note(runs), *_scope_notes(runs)]
    body = [[row[heading] for heading in header] for row in rows]
    return Table(f"{problem}: gap to the optimum", header, body, notes)


def _gap_row(runs: pd.DataFrame) -> dict[str, str]:
    """One method's cells, by heading."""
    judged, gaps = stats.proved(runs), stats.ranked_gaps(runs)
    made = len(stats.attempted(judged))
    mean, median = cells.percent(runs["gap"].mean()), cells.percent(gaps.median())
    if _has_intervals(judged):
        mean, median = (
            f"{value} [{cells.percent(low)}, {cells.percent(high)}]"
            for value, (low, high) in zip((mean, median), stats.bootstrap(judged), strict=True)
        )
    seconds = "-"
    if len(stats.attempted(runs)):
        seconds = f"{stats.shifted_geometric_mean(runs['charged'].dropna()):.3g}"
    optimal = cells.share(stats.reached_optimum(judged))
    if 0 < len(judged) < len(runs):
        optimal += f" (on {len(judged)} of {len(runs)})"
    return {
        "method": cells.label(runs),
        "runs": str(made) if made == len(runs) else f"{made} of {len(runs)}",
        "mean gap [95%]": cells.with_tally(mean, cells.why_no_gap(runs)),
        "median gap [95%]": median,
        "worst": cells.percent(gaps.max()),
        "controllable": cells.mean_gap(runs, "controllable_gap"),
        "optimal": optimal,
        "timeouts": str((runs["trouble"] == TIMED_OUT).sum()),
        "failures": str((runs["trouble"] == FAILED).sum()),
        "broken rules": _broken_rules(runs),
        "seconds": seconds,
    }


def _broken_rules(runs: pd.DataFrame) -> str:
    """Such as "5 (energy: 3, min_devices: 2)". A user may have a rule for each device."""
    counts = runs["broken_constraint"].value_counts()
    if counts.empty:
        return "0"
    named = [f"{rule}: {count}" for rule, count in counts.head(_MOST_RULES_NAMED).items()]
    if others := counts.iloc[_MOST_RULES_NAMED:].sum():
        named.append(f"others: {others}")
    return f"{counts.sum()} ({', '.join(named)})"


def _has_intervals(runs: pd.DataFrame) -> bool:
    enough = runs["fleet_digest"].nunique() >= stats.MIN_FLEETS
    return bool(enough and runs["gap"].notna().all() and cells.percent(runs["gap"].max()) != "0%")


def _anytime_notes(runs: pd.DataFrame) -> list[str]:
    notes = []
    for method, own in _by_method(runs):
        if len(stopped := own[own["stopped_with_answer"] & own["anytime"].eq(True)]):
            notes.append(
                f"{method} was stopped at the limit in {len(stopped)} of {len(own)} runs. Its best "
                "answer until then counts in every gap, and came after a median of "
                f"{stopped['seconds_to_best'].median():.3g} s."
            )
    return notes


def _skip_notes(runs: pd.DataFrame) -> list[str]:
    notes = []
    for method, own in _by_method(runs):
        reasons = own.loc[own["trouble"] == SKIPPED, "reason"].fillna("no reason was stored")
        if len(reasons):
            counts = reasons.value_counts(sort=False)
            listed = "; ".join(f"{reason} ({count})" for reason, count in counts.items())
            notes.append(f"{method} skipped {len(reasons)} of {len(own)} runs: {listed}.")
    return notes


def _failure_notes(runs: pd.DataFrame) -> list[str]:
    failed = runs[runs["trouble"] == FAILED].drop_duplicates("method")
    return [f"First failure of {run.method}: {run.reason!s:.200}" for run in failed.itertuples()]


def _scope_notes(runs: pd.DataFrame) -> list[str]:
    notes = []
    for method, own in _by_method(runs.dropna(subset="status")):  # A pending run has no scope yet.
        within = stats.proved(own[own["outside_claim"].isna()])
        if cells.scope_mark(own) and len(within):
            notes.append(
                f"* On the {within['instance'].nunique()} instances within its scope, {method} has "
                f"a mean gap of {cells.mean_gap(within)} and is optimal on "
                f"{cells.share(stats.reached_optimum(within))}."
            )
    return notes


def unproved_table(problem: str, runs: pd.DataFrame) -> Table | None:
    runs = runs[runs["optimum"].isna()]
    rows = []
    for _, own in _by_method(runs):
        # A mean over the runs that have a bound would be no upper limit for the others.
        at_most = own.loc[own["objective"].notna(), "gap_to_bound"].mean(skipna=False)
        rows.append([
            cells.label(own),
            str(len(stats.attempted(own))),
            cells.mean_gap(own, "gap_to_best"),
            cells.with_tally(cells.percent(at_most), cells.why_no_gap(own, "gap_to_best")),
        ])  # fmt: skip
    header = ["method", "runs", "mean gap at least", "mean gap at most"]
    notes = ["From the gap to the best schedule to the gap to the best bound.", _MEAN_NOTE]
    title = f"{problem}: instances without a proven optimum"
    return (
        Table(title, header, rows, notes + _variant_note(runs) + _claim_note(runs))
        if rows
        else None
    )


def breakdown_table(problem: str, runs: pd.DataFrame, by: str) -> Table | None:
    if len(groups := runs[by].unique()) < 2:
        return None
    rows = []
    for method, own in _by_method(runs):
        parts = (own[own[by] == group] for group in groups)
        rows.append([method, *(cells.mean_gap(part) + cells.scope_mark(part) for part in parts)])
    shares = (_share_selected(runs[runs[by] == group]) for group in groups)
    rows.append(["(devices in the optimum)", *shares])
    title = f"{problem}: mean gap by {by}"
    headings = map(cells.variant if by == "variant" else str, groups)
    pooled = _variant_note(runs) if by == "family" else []  # A setting includes its variant.
    return Table(title, ["method", *headings], rows, [_MEAN_NOTE, *pooled, *_claim_note(runs)])


def _share_selected(runs: pd.DataFrame) -> str:
    best = runs[stats.reached_optimum(runs)].drop_duplicates("instance")
    if best.empty:
        return "-"
    text, instances = f"{(best['selected'] / best['size']).mean():.0%}", runs["instance"].nunique()
    return text if len(best) == instances else f"{text} (on {len(best)} of {instances})"


def pair_table(problem: str, runs: pd.DataFrame) -> Table | None:
    methods = dict(iter(_by_method(runs)))
    if len(methods) < 2:
        return None
    values = stats.paired_values(runs)

    def score(first: str, second: str) -> str:
        if first == second:
            return ""
        return "/".join(map(str, stats.wins_ties_losses(values, first, second)))

    rows = [
        [
            f"({number}) {cells.label(own)}",
            *(score(first, second) for second in methods),
            str(len(stats.without_result(own))),
        ]
        for number, (first, own) in enumerate(methods.items(), start=1)
    ]
    header = ["method", *(f"({number + 1})" for number in range(len(methods))), cells.NO_RESULT]
    note = (
        "The row against the column, by instance. Within 1e-6 is a tie. A run without a result, "
        "skipped ones too, loses to any with one."
    )
    return Table(
        f"{problem}: wins/ties/losses",
        header,
        rows,
        [note, *_variant_note(runs), *_claim_note(runs)],
    )


def runtime_table(problem: str, runs: pd.DataFrame) -> Table | None:
    if len(sizes := sorted(runs["size"].unique())) < 2:
        return None
    rows = []
    for method, own in _by_method(runs):
        growth = Growth.of(own)
        exponent = "-" if growth.exponent is None else f"{growth.exponent:.2f}"
        times = (cells.median_seconds(own[own["size"] == size]) for size in sizes)
        rows.append([method, *times, exponent, growth.words])
    notes = [
        "A run that failed, timed out or was skipped counts as at least the time limit.",
        f"An exponent is given only where a power law fits {MIN_SIZES} or more sizes, up to the "
        "largest, well above the overhead, and the method never timed out.",
        *_variant_note(runs),
    ]
    header = ["method", *(f"{size:,}" for size in sizes), "exponent", "growth"]
    title = f"{problem}: median seconds by number of devices"
    return Table(title, header, rows, notes, text_columns=(0, len(header) - 1))


def _by_method(runs: pd.DataFrame) -> Any:
    return runs.groupby("method", sort=False)


def _variant_note(runs: pd.DataFrame) -> list[str]:
    if len(variants := runs["variant"].unique()) < 2:
        return []
    return [f"This pools {len(variants)} variants: {'; '.join(map(cells.variant, variants))}."]


def _claim_note(runs: pd.DataFrame) -> list[str]:
    scopes = runs["outside_claim"].dropna().unique()
    return [f"* Includes instances outside the method's scope: {scope}." for scope in scopes]
