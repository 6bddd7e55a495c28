"""All that a report says about one problem, and first which method is best."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import pandas as pd

from wflopt.benchmarks.archive.store import Manifest
from wflopt.benchmarks.report.measures import statistics as stats
from wflopt.benchmarks.report.measures.axes import Axis
from wflopt.benchmarks.report.measures.judging import is_users, method_of
from wflopt.benchmarks.report.measures.paired import TIED
from wflopt.benchmarks.report.tables import by_method, cells, notes
from wflopt.benchmarks.report.tables.comparisons import Comparisons
from wflopt.benchmarks.report.tables.model_table import model_table
from wflopt.core.display import counted, listed
from wflopt.core.tables import Table
from wflopt.plots.labels import PROBLEM_TITLES

BREAKDOWNS = ("variant", "family", "setting")
_MOST_NAMED = 6


@dataclass(frozen=True)
class Section:
    heading: str
    sentences: list[str]
    tables: list[Table]
    details: list[Table] = field(default_factory=list)
    """Tables for the files, but not for the terminal."""
    findings: dict[str, list[str]] = field(default_factory=dict)
    """By a table's title, what it shows in sentences."""
    worst: list[by_method.WorstRun] = field(default_factory=list)
    users_methods: list[str] = field(default_factory=list)
    """With only the best point of each grid. The terminal shows the worst run of each."""


def section(
    comparisons: Comparisons,
    manifest: Manifest,
    against: Sequence[str],
    axes: list[Axis],
    *,
    finished: bool,
) -> Section:
    """Each of `against` gets a table of paired tests, as the best method does. The last leads."""
    problem, runs, methods = comparisons.problem, comparisons.runs, comparisons.methods
    yardsticks = _yardsticks(comparisons, manifest)
    contenders = [method for method in methods if method not in yardsticks]
    asked = [method for method in against if method in methods]
    baselines = list(dict.fromkeys([*reversed(asked), (contenders or methods)[0]]))
    users, worst = _users_best(methods, manifest), by_method.worst_runs(runs)

    variants = {
        cells.variant(name): comparisons.among(own) for name, own in stats.by_variant(runs).items()
    }
    verdict = [] if variants else list(_verdict(comparisons, yardsticks))
    for name, own in variants.items():
        first = islice(_verdict(own, _yardsticks(own, manifest)), 1)
        verdict += [f"{name}: {text}" for text in first]
    verdict += [comparisons.sentence(one, baselines[0]) for one in users if one != baselines[0]]
    verdict = list(dict.fromkeys(verdict))
    if verdict and not finished:
        verdict[0] += " The sweep is unfinished, so this may change."

    breakdowns = [by for by in BREAKDOWNS if not (variants and by == "variant")]
    # A mean over several variants is of no problem that a reader has, so it does not lead.
    leading: list[Table | None] = [] if variants else [by_method.ranking_table(runs)]
    details = [
        by_method.ranking_table(runs) if variants else None,
        by_method.gap_table(runs, manifest.time_limit),
        by_method.unproved_table(runs),
        *(by_method.breakdown_table(runs, by) for by in breakdowns),
        *(by_method.axis_table(runs, axis) for axis in axes),
        comparisons.matrix(),
        by_method.worst_table(worst),
    ]
    findings = {}
    for baseline in reversed(baselines):
        if paired := comparisons.table(baseline):
            (leading if asked[-1:] == [baseline] else details).insert(1, paired)
            sentences = [comparisons.sentence(one, baseline) for one in methods if one != baseline]
            findings[f"{problem}: {paired.title}"] = sentences
    # A sweep that drops methods at their time limit is about time.
    about_time = [by_method.runtime_table(runs, manifest), model_table(runs)]
    (leading if manifest.scaling else details).extend(about_time)

    footing, in_words = list(notes.footing(runs)), notes.footing(runs, pooled=not variants)
    overview, rankings = _by_variant(comparisons, variants)
    return Section(
        heading=f"{problem}: {PROBLEM_TITLES[problem]}",
        sentences=[*verdict, _what_is_proved(runs), " ".join(in_words)],
        tables=overview + standing_alone(leading, problem, footing),
        details=rankings + standing_alone(details, problem, footing),
        findings=findings,
        worst=worst,
        users_methods=users,
    )


def _yardsticks(comparisons: Comparisons, manifest: Manifest) -> list[str]:
    """`exact` is the yardstick and no contender, unless something beats it."""
    runs = comparisons.runs
    always_best = stats.reached_best(runs).groupby(runs["method"]).all()
    return [
        one
        for one in comparisons.methods
        if always_best[one] and method_of(one, manifest) == "exact"
    ]


def _by_variant(
    comparisons: Comparisons, variants: dict[str, Comparisons]
) -> tuple[list[Table], list[Table]]:
    """The table with a column for each variant, and each variant's own ranking."""
    if not variants:
        return [], []
    problem, runs, rankings = comparisons.problem, comparisons.runs, []
    for name, own in variants.items():
        table = by_method.ranking_table(own.runs)
        table = replace(table, title=f"{table.title} ({name})")
        rankings += standing_alone([table], problem, list(notes.footing(own.runs)))
    footing = list(notes.footing(runs, pooled=False))
    return standing_alone([by_method.breakdown_table(runs, "variant")], problem, footing), rankings


def standing_alone(tables: Iterable[Table | None], problem: str, footing: list[str]) -> list[Table]:
    return [
        replace(table, title=f"{problem}: {table.title}", notes=[*footing, *table.notes])
        for table in filter(None, tables)
    ]


def _users_best(ranked: list[str], manifest: Manifest) -> list[str]:
    best: dict[str, str] = {}
    for label in ranked:
        if is_users(label, manifest):
            best.setdefault(manifest.methods[label].entry.get("listed_as") or label, label)
    return list(best.values())


def _verdict(comparisons: Comparisons, yardsticks: list[str]) -> Iterator[str]:
    ranked = [method for method in comparisons.methods if method not in yardsticks]
    by_name = stats.by_method(comparisons.runs)
    missed = 1 - by_name["objective"].count() / by_name.size()
    means = by_name["gap_to_best"].mean()

    def standing(method: str) -> str:
        mean_gap = cells.mean_gap(by_name.get_group(method))
        return cells.NO_RESULT if missed[method] == 1 else f"a mean gap of {mean_gap}"

    if not ranked:
        return
    apart = f" apart from {listed(yardsticks)}" if yardsticks else ""
    if (missed[ranked] == 1).all():
        yield f"No method has a result{apart}."
        return
    best = ranked[0]
    tied = [one for one in ranked if one == best or comparisons.pair(best, one).verdict == TIED]
    text = f"{best} is best" if len(ranked) > 1 else f"{best} is the only method"
    if len(tied) > 1:
        text = f"{listed(tied, _MOST_NAMED)} tie for best"
    text += f"{apart}, with {standing(best)}."
    if (second := next((method for method in ranked if method not in tied), None)) is None:
        yield text
        return
    text += f" Next is {second}, with {standing(second)}."
    if means[second] < means[best] and missed[second] > missed[best]:
        text += " It ranks lower because more of its runs have no result."
    yield from (text, comparisons.sentence(best, second))


def _what_is_proved(runs: pd.DataFrame) -> str:
    optima = runs.drop_duplicates("instance")["optimum"]
    text = f"The optimum is proved on {optima.count():,} of {counted(len(optima), 'instance')}."
    if starred := stats.outside_claim(runs):
        text += f" Not all are within the paper's claim for {listed(starred)} (*)."
    return text
