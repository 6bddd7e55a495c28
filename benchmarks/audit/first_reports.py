"""The numbers of a report by wflopt 0.1.0, so that an honest one passes and a forged one fails.

That version counted a late or borrowed schedule, took a shuffled fleet for another, weighed all
draws alike in differences and curves, and gave equal ranks the p-value of unequal ones. Where no
optimum was proved, a table gave the lower end of a gap, or left the instance out.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from wflopt.benchmarks.archive.store import Manifest, Record
from wflopt.benchmarks.report import signed_ranks
from wflopt.benchmarks.report.axis import Axis
from wflopt.benchmarks.report.documents import Report
from wflopt.benchmarks.report.known_results import are_known
from wflopt.benchmarks.report.measures.axes import axis_table, find_axes
from wflopt.benchmarks.report.measures.paired import Margin, Pairing
from wflopt.benchmarks.report.measures.run_table import run_table, scored
from wflopt.benchmarks.report.measures.statistics import proved
from wflopt.benchmarks.report.report_files import Choices
from wflopt.benchmarks.report.reporting import sweep_report
from wflopt.benchmarks.report.tables import by_method as tables
from wflopt.benchmarks.report.user_columns import with_user_columns
from wflopt.core import Floats
from wflopt.core.tables import Table

_MOST_FOR_EXACT = 50


def is_of_first_version(results_header: Collection[str]) -> bool:
    return "late" not in results_header


class _FirstPairing(Pairing):
    def by_draw(self, differences: pd.DataFrame) -> pd.DataFrame:
        return differences.groupby(self.instances["draw"]).mean()

    def signed_ranks_test(self, by_draw: Floats) -> tuple[float, float, int]:
        untied = by_draw[np.abs(by_draw) > 0]
        ranks = np.sign(untied) * rankdata(np.abs(untied))
        p_value = signed_ranks.normal_p_value(ranks) if len(ranks) else 1.0
        if len(ranks) <= _MOST_FOR_EXACT:
            lesser_side = math.ceil(min(ranks[ranks > 0].sum(), -ranks[ranks < 0].sum()))
            chances = signed_ranks.chances_of_at_most(tuple(range(1, len(ranks) + 1)))
            p_value = min(2 * chances[min(lesser_side, len(chances) - 1)], 1.0)
        return p_value, np.sign(ranks.sum()), len(ranks)

    def margin(self, method: str, other: str, differences: Floats) -> Margin:
        mean = self.by_draw(pd.DataFrame(differences, self.instances.index))[0].mean()
        return Margin(mean, mean, mean)


def first_reports(
    folder: Path, manifest: Manifest, records: list[Record], choices: Choices
) -> list[Report]:
    """Between them, these have each number of that report, apart from its intervals."""
    runs = with_user_columns(run_table(manifest, records, every_schedule=True), manifest, records)
    ranked = runs[~are_known(runs, manifest)]
    counted = scored(ranked.assign(fleet=ranked["fleet_digest"], goal="", rules=""), manifest)
    counted["gap_at_most"] = counted["gap_at_most"].where(counted["gap_to_best"].isna(), np.inf)
    counted["gap_at_most"] = counted["gap"].fillna(counted["gap_at_most"])
    whole = sweep_report(
        folder, manifest, runs, counted, choices, drawn=False, pairing=_FirstPairing
    )
    others = [table for table in _other_tables(counted, manifest) if table]
    return [whole, replace(whole, answers=[], details=others)]


def _other_tables(counted: pd.DataFrame, manifest: Manifest) -> Iterator[Table | None]:
    axes = find_axes(counted, None)
    for problem, runs in counted.groupby("problem", sort=False):
        bounded = runs.assign(gap_at_most=runs["gap_to_bound"].fillna(runs["gap_at_most"]))
        yield tables.unproved_table(problem, bounded)
        if (on_proved := proved(runs)).empty:
            continue
        yield tables.gap_table(problem, on_proved, manifest.time_limit)
        # A part without a proven optimum keeps its place, and has no gap.
        blanked = runs.assign(gap_to_best=runs["gap"], gap_at_most=runs["gap"])
        for by in ("variant", "family", "setting"):
            yield tables.breakdown_table(problem, blanked, by)
        for axis in axes:
            yield axis_table(problem, _as_a_curve_weighed(runs, axis), axis)


def _as_a_curve_weighed(runs: pd.DataFrame, axis: Axis) -> pd.DataFrame:
    """With gaps whose plain mean at each point is the mean of its draws' means."""
    place, has_optimum = axis.places(runs, axis.levels(runs)), runs["optimum"].notna()
    runs = runs[has_optimum | ~place.isin(place[has_optimum])]
    point = [runs["method"].map(axis.curve_of), place]
    weight = 1 / runs.groupby([*point, "draw"])["draw"].transform("size")
    gap = runs["gap"] * weight / weight.groupby(point).transform("mean")
    return runs.assign(gap_to_best=gap, gap_at_most=gap)
