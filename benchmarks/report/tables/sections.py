"""All that a report says about one problem."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from wflopt.benchmarks.archive.store import Manifest
from wflopt.benchmarks.report import ranking
from wflopt.benchmarks.report.axis import Axis
from wflopt.benchmarks.report.documents import Answer
from wflopt.benchmarks.report.measures.axes import axis_table
from wflopt.benchmarks.report.measures.paired import Pairing
from wflopt.benchmarks.report.measures.run_table import arbiters_of, is_users
from wflopt.benchmarks.report.tables import by_method as tables
from wflopt.benchmarks.report.tables import notes
from wflopt.benchmarks.report.tables.comparisons import Comparisons
from wflopt.benchmarks.report.tables.model_table import model_table
from wflopt.benchmarks.report.worst_runs import WorstRun, worst_runs, worst_table
from wflopt.core.tables import Table
from wflopt.plots.labels import PROBLEM_TITLES


class Section(NamedTuple):
    answer: Answer
    details: list[Table]
    findings: dict[str, list[str]]
    pairs: pd.DataFrame
    worst: list[WorstRun]


def section(
    problem: str,
    runs: pd.DataFrame,
    manifest: Manifest,
    against: Sequence[str],
    axes: list[Axis],
    *,
    finished: bool,
    pairing: type[Pairing] = Pairing,
) -> Section:
    """From the problem's scored runs. Each of `against` gets a table of paired tests, as the best
    method does, and the last one leads."""
    runs = ranking.best_first(runs)
    methods = list(runs["method"].unique())
    contenders = ranking.contenders(runs, arbiters_of(manifest))
    asked = [method for method in against if method in methods]
    baselines = list(dict.fromkeys([*reversed(asked), (contenders or methods)[0]]))
    comparisons = Comparisons(problem, runs, pairing.of(runs))
    worst = worst_runs(problem, runs)

    users = _users_best(methods, manifest)
    verdict = ranking.verdict(comparisons, contenders)
    verdict += [comparisons.sentence(one, baselines[0]) for one in users if one != baselines[0]]
    verdict = list(dict.fromkeys(verdict))
    if verdict and not finished:
        verdict[0] += " The sweep is unfinished, so this may change."
    users_worst = {run.method: run for run in reversed(worst) if run.method in users}

    leading: list[Table | None] = [ranking.ranking_table(problem, runs)]
    details = [
        tables.gap_table(problem, runs, manifest.time_limit),
        tables.unproved_table(problem, runs),
        *(tables.breakdown_table(problem, runs, by) for by in ("variant", "family", "setting")),
        *(axis_table(problem, runs, axis) for axis in axes),
        comparisons.matrix(),
        worst_table(problem, worst),
    ]
    findings = {}
    for baseline in reversed(baselines):
        if paired := comparisons.table(baseline):
            (leading if asked[-1:] == [baseline] else details).insert(1, paired)
            others = (method for method in methods if method != baseline)
            findings[paired.title] = [comparisons.sentence(one, baseline) for one in others]
    # A sweep that drops methods at their time limit is about time.
    about_time = [tables.runtime_table(problem, runs, manifest), model_table(problem, runs)]
    (leading if manifest.scaling else details).extend(about_time)
    footing = notes.footing(runs)

    def standing_alone(made: list[Table | None]) -> list[Table]:
        return [replace(table, notes=[*footing, *table.notes]) for table in made if table]

    answer = Answer(
        f"{problem}: {PROBLEM_TITLES[problem]}",
        [*verdict, *ranking.footing(runs)],
        standing_alone(leading),
        list(users_worst.values())[::-1],
    )
    return Section(answer, standing_alone(details), findings, comparisons.pairs, worst)


def _users_best(ranked: list[str], manifest: Manifest) -> list[str]:
    """The user's own methods, with only the best point of each grid."""
    best: dict[str, str] = {}
    for label in ranked:
        if is_users(label, manifest):
            best.setdefault(manifest.methods[label].entry.get("listed_as") or label, label)
    return list(best.values())
