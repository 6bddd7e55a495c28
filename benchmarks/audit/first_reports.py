"""The numbers of a report by wflopt 0.1.0, so that an honest one passes and a forged one fails.

That version counted a late or borrowed schedule, took a shuffled fleet for another, weighed all
draws alike in differences and curves, and gave equal ranks the p-value of unequal ones. Where no
optimum was proved, a table gave the lower end of a gap, or left the instance out.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from wflopt.benchmarks.archive.store import Manifest
from wflopt.benchmarks.audit.report_texts import Columns, Expected, squeezed
from wflopt.benchmarks.report.documents import Report
from wflopt.benchmarks.report.index import Choices
from wflopt.benchmarks.report.measures import paired
from wflopt.benchmarks.report.measures.axes import Axis, find_axes
from wflopt.benchmarks.report.measures.scoring import scored
from wflopt.benchmarks.report.reporting import sweep_report
from wflopt.benchmarks.report.tables import by_method
from wflopt.benchmarks.report.tables.sections import BREAKDOWNS, Section, standing_alone
from wflopt.core import Floats
from wflopt.core.tables import Table

_MOST_FOR_EXACT = 50
_INTERVAL = re.compile(r" ?\[[^\]]*%\]| \(95% interval [^)]*\)")
_FIRST_FIGURE = re.compile(r"^(?:at least )?(.*?)(?: \(.*| to .*| of .*)?$")
_SAME_FOR_MODELS = ("proved", "seconds")


class _FirstPairing(paired.Pairing):
    def by_draw(self, differences: pd.DataFrame) -> pd.DataFrame:
        return differences.groupby(self.instances["draw"]).mean()

    def signed_ranks_test(self, by_draw: Floats) -> tuple[float, float, int]:
        untied = by_draw[np.abs(by_draw) > 0]
        ranks = np.sign(untied) * pd.Series(np.abs(untied)).rank().to_numpy()
        p_value = paired.normal_p_value(ranks) if len(ranks) else 1.0
        if len(ranks) <= _MOST_FOR_EXACT:
            lesser_side = math.ceil(min(ranks[ranks > 0].sum(), -ranks[ranks < 0].sum()))
            chances = paired.chances_of_at_most(tuple(range(1, len(ranks) + 1)))
            p_value = min(2 * chances[min(lesser_side, len(chances) - 1)], 1.0)
        return p_value, np.sign(ranks.sum()), len(ranks)

    def margin(self, method: str, other: str, differences: Floats) -> paired.Margin:
        mean = self.by_draw(pd.DataFrame(differences, self.instances.index))[0].mean()
        return paired.Margin(mean, mean, mean)


def first_reports(
    folder: Path, manifest: Manifest, rows: pd.DataFrame, runs: pd.DataFrame, choices: Choices
) -> tuple[Report, Report]:
    """From the rows of results.csv and the described runs. Between them, the two have each number
    of that report, apart from its intervals."""
    runs = scored(runs.assign(fleet=runs["fleet_digest"], goal="", rules=""), manifest)
    runs["drawn"] = False  # So that its variants are pooled, as they were then.
    runs["gap_at_most"] = runs["gap_at_most"].where(runs["gap_to_best"].isna(), np.inf)
    runs["gap_at_most"] = runs["gap"].fillna(runs["gap_at_most"])
    whole = sweep_report(folder, manifest, rows, runs, choices, drawn=False, pairing=_FirstPairing)
    axes, others = find_axes(runs, None), []
    for problem, own in runs.groupby("problem", sort=False):
        others += standing_alone(_other_tables(own, axes, manifest.time_limit), problem, [])
    return whole, replace(whole, answers=[Section("", [], [], details=others)])


def _other_tables(runs: pd.DataFrame, axes: list[Axis], limit: float) -> Iterator[Table | None]:
    bounded = runs.assign(gap_at_most=runs["gap_to_bound"].fillna(runs["gap_at_most"]))
    yield by_method.unproved_table(bounded)
    if len(on_proved := runs.dropna(subset="optimum")):
        yield by_method.gap_table(on_proved, limit)
        # A part without a proven optimum keeps its place, and has no gap.
        blanked = runs.assign(gap_to_best=runs["gap"], gap_at_most=runs["gap"])
        yield from (by_method.breakdown_table(blanked, by) for by in BREAKDOWNS)
        yield from (by_method.axis_table(_as_a_curve_weighed(runs, axis), axis) for axis in axes)


def _as_a_curve_weighed(runs: pd.DataFrame, axis: Axis) -> pd.DataFrame:
    """With gaps whose plain mean at each point is the mean of its draws' means."""
    place, has_optimum = axis.places(runs), runs["optimum"].notna()
    runs = runs[has_optimum | ~place.isin(place[has_optimum])]
    point = [runs["method"].map(axis.curve_of), place]
    weight = 1 / runs.groupby([*point, "draw"])["draw"].transform("size")
    gap = runs["gap"] * weight / weight.groupby(point).transform("mean")
    return runs.assign(gap_to_best=gap, gap_at_most=gap)


class ExpectedOfFirstVersion(Expected):
    """For `first_reports`. The figure that a cell starts with must be that of one of them."""

    unchecked_columns = ("low", "high")

    def _comparable(self, sentence: str) -> str:
        return squeezed(_INTERVAL.sub("", sentence))

    def _differences(self, name: str, found: Columns, candidates: list[Columns]) -> list[str]:
        right = defaultdict(set)
        for candidate in candidates:
            for place, figure in _figures(candidate):
                right[place].add(figure)
        if name.endswith("the-models"):  # The rest of that table measures other things today.
            found = {heading: found.get(heading, []) for heading in _SAME_FOR_MODELS}
        return [
            f"it has {figure!r:.60} for {', '.join(sorted(place))}, which the runs do not give"
            for place, figure in _figures(found)
            if figure != "-" and figure not in right[place]
        ]


def _figures(columns: Columns) -> Iterator[tuple[frozenset[str], str]]:
    """A cell's place is its row and its heading in any order, since a long table is turned."""
    for heading, cells in columns.items():
        for row, cell in cells:
            place = frozenset(squeezed(_INTERVAL.sub("", text)) for text in (row.lower(), heading))
            yield place, squeezed(_FIRST_FIGURE.sub(r"\1", _INTERVAL.sub("", cell), count=1))
