"""The paired comparisons of one problem, as tables and as sentences."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from wflopt.benchmarks.report.measures import paired
from wflopt.benchmarks.report.measures.intervals import INTERVALS
from wflopt.benchmarks.report.measures.paired import BETTER, TIED, UNDECIDED, Pairing
from wflopt.benchmarks.report.measures.statistics import best_first, by_method
from wflopt.benchmarks.report.tables import cells, notes
from wflopt.core.display import counted, listed, significant
from wflopt.core.tables import Table

_MOST_IN_A_MATRIX = 15
"""With more methods, paired.csv is easier to read."""
_MOST_NAMED = 6
_LEAST_P_SHOWN = 0.001


class Comparisons:
    def __init__(self, problem: str, runs: pd.DataFrame, pairing: type[Pairing]) -> None:
        self.problem, self.runs = problem, best_first(runs)
        self._labels = {method: cells.label(own) for method, own in by_method(self.runs)}
        self.methods = list(self._labels)
        self._pairing = pairing.of(self.runs)
        self.pairs = self._pairing.all_pairs(problem)
        self._by_names = self.pairs.set_index(["method", "against"], drop=False)
        self._by_part = cache(self._pairing.by_part)

    def among(self, runs: pd.DataFrame) -> "Comparisons":
        """The same for a part of the runs."""
        return Comparisons(self.problem, runs, type(self._pairing))

    def pair(self, method: str, against: str) -> Any:
        return self._by_names.loc[method, against]

    def sentence(self, method: str, against: str) -> str:
        """Whether one beats the other, and where it does not. The one that leads is named first."""
        pair = self.pair(method, against)
        fleets = pair.wins + pair.ties + pair.losses
        if fleets == 0:
            return f"{method} and {against} have no instance in common yet."
        if pair.verdict == TIED:
            return f"{method} and {against} tie on every fleet."
        leads = pair.verdict == BETTER or (pair.verdict == UNDECIDED and pair.wins >= pair.losses)
        where_not = self._where_not(method, against, leads, unclear_too=pair.verdict != UNDECIDED)
        if not leads:
            method, against, pair = against, method, self.pair(against, method)
        verb = "is not shown to beat" if pair.verdict == UNDECIDED else "beats"
        text = (
            f"{method} {verb} {against} (p {_p_value(pair.p_value, '= ')}): it wins on "
            f"{pair.wins:,} of {counted(fleets, 'fleet')} and loses on {pair.losses:,}"
            f"{_margin(pair)}."
        )
        needed = paired.fleets_needed(len(self.pairs) // 2)
        if pair.verdict == UNDECIDED and pair.untied_draws < needed:
            text += (
                f" The test needs {needed} independent fleets that are not ties, "
                f"and has {pair.untied_draws}."
            )
        return text + where_not

    def _where_not(self, method: str, against: str, leads: bool, *, unclear_too: bool) -> str:
        """The families and settings in which the one that leads does not beat the other."""
        states: dict[str, dict[str, list[str]]] = {
            state: {"family": [], "setting": []}
            for state in ("behind", "only level", "not clearly ahead")
        }
        behind, level, unclear = states.values()
        for by in ("family", "setting"):
            for part, standings in self._by_part(against, by).items():
                side, is_unclear = standings[method]
                if side == 0:
                    level[by].append(part)
                elif (side if leads else -side) > 0:
                    behind[by].append(part)
                elif is_unclear and unclear_too:
                    unclear[by].append(part)
        parts = [f"{state} {where}" for state, own in states.items() if (where := _places(**own))]
        return f" It is {'; '.join(parts)}." if parts else ""

    def table(self, against: str) -> Table | None:
        pairs = self.pairs[self.pairs["against"] == against]
        if pairs.empty:
            return None
        rows = [
            [
                self._labels[pair.method],
                f"{pair.wins}/{pair.ties}/{pair.losses}",
                _difference(pair),
                _p_value(pair.p_value),
                pair.verdict,
            ]
            for pair in pairs.itertuples()
        ]
        baseline = self._labels[against]
        header = ["method", "wins/ties/losses", "mean difference [95%]", "p", "verdict"]
        below = [
            f"Below 0 is better: the difference is the method's mean gap less that of {baseline}. "
            "Wins count fleets, each with all its settings and repeats. A run without a result "
            "loses.",
            "The p-value is from Wilcoxon's signed-rank test, with Holm's correction for "
            f"{counted(len(self.pairs) // 2, 'pair')} of methods. A verdict needs p < "
            f"{paired.LEVEL}. In square brackets are {INTERVALS}.",
        ]
        fleets, draws = self.runs[["fleet", "draw"]].nunique()
        if draws < fleets:
            below.append(
                "Fleets of one size and seed share random numbers, so the test and the interval "
                f"count these {fleets:,} as {counted(draws, 'independent draw')}."
            )
        below += notes.claims(self.runs)
        return Table(f"paired tests against {against}", header, rows, below, text_columns=(0, 4))

    def matrix(self) -> Table | None:
        """Counts by instance, for every pair."""
        methods = self.methods
        if not 2 <= len(methods) <= _MOST_IN_A_MATRIX:
            return None
        without_result = self.runs["objective"].isna().groupby(self.runs["method"]).sum()
        rows = []
        for number, method in enumerate(methods, start=1):
            differences = self._pairing.differences(method, methods)
            scores = [
                "" if other == method else f"{sum(own < 0)}/{sum(own == 0)}/{sum(own > 0)}"
                for other, own in differences.items()
            ]
            rows.append(
                [f"({number}) {self._labels[method]}", *scores, str(without_result[method])]
            )
        header = ["method", *(f"({number + 1})" for number in range(len(methods))), cells.NO_RESULT]
        note = (
            "The row against the column, by instance. Within 1e-6 is a tie. A run without a "
            "result, skipped ones too, loses to any with one."
        )
        return Table("wins/ties/losses", header, rows, [note, *notes.claims(self.runs)])


def _p_value(p_value: float, equals: str = "") -> str:
    if p_value < _LEAST_P_SHOWN:
        return f"< {_LEAST_P_SHOWN}"
    return equals + significant(p_value)


def _difference(pair: Any) -> str:
    if pair.failed_alone or pair.against_failed_alone:
        return f"- ({pair.failed_alone} against {pair.against_failed_alone} without a result)"
    if np.isinf([pair.least_difference, pair.most_difference]).all():
        return "no bound"
    difference = cells.span(pair.least_difference, pair.most_difference)
    return cells.with_interval(difference, pair.low, pair.high)


def _margin(pair: Any) -> str:
    if pair.failed_alone or pair.against_failed_alone:
        alone = {pair.method: pair.failed_alone, pair.against: pair.against_failed_alone}
        clauses = [
            f"only {method} has no result on {counted(count, 'instance')}"
            for method, count in alone.items()
            if count
        ]
        return f", and {listed(clauses)}"
    if np.isnan(pair.mean_difference):
        return ""
    link, side, sign = (
        ("but", "higher", 100) if pair.mean_difference > 0 else ("and", "lower", -100)
    )
    least, most = sorted([sign * pair.least_difference, sign * pair.most_difference])
    if least < 0:
        return ", and without the optima either mean gap may be the lower"
    points = " to ".join(dict.fromkeys(map(significant, (least, most))))
    if most == np.inf:
        points = f"at least {significant(least)}"
    text = f", {link} its mean gap is {side} by {points} points"
    if np.isnan(pair.low):
        return text
    low, high = map(significant, sorted([sign * pair.low, sign * pair.high]))
    return f"{text} (95% interval {low} to {high})"


def _places(family: list[str], setting: list[str]) -> str:
    noun = "family" if len(family) == 1 else "families"
    places = {f"in the {noun}": family, "at": setting}
    return ", and ".join(f"{at} {listed(own, _MOST_NAMED)}" for at, own in places.items() if own)
