"""The paired comparisons of one problem, as tables and as sentences."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from wflopt.benchmarks.report import signed_ranks
from wflopt.benchmarks.report.measures.intervals import INTERVALS
from wflopt.benchmarks.report.measures.paired import BETTER, TIED, UNDECIDED, Exceptions, Pairing
from wflopt.benchmarks.report.tables import cells
from wflopt.benchmarks.report.tables.notes import claim_note
from wflopt.core import display
from wflopt.core.tables import Table

_MOST_IN_A_MATRIX = 15
"""With more methods, paired.csv is easier to read."""
_MOST_NAMED = 6
_LEAST_P_SHOWN = 0.001


class Comparisons:
    def __init__(self, problem: str, runs: pd.DataFrame, pairing: Pairing) -> None:
        """From the scored runs of one problem."""
        self.problem, self.runs = problem, runs
        self.pairing = pairing
        self.pairs = self.pairing.all_pairs(problem)
        self._by_names = self.pairs.set_index(["method", "against"], drop=False)
        self._by_part = cache(self.pairing.by_part)
        self._labels = {name: cells.label(own) for name, own in runs.groupby("method", sort=False)}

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
        families, settings = (
            self._by_part(against, by).exceptions(method, leads=leads)
            for by in ("family", "setting")
        )
        if not leads:
            method, against, pair = against, method, self.pair(against, method)
        verb = "is not shown to beat" if pair.verdict == UNDECIDED else "beats"
        text = (
            f"{method} {verb} {against} (p {_p_value(pair.p_value, '= ')}): it wins on "
            f"{pair.wins:,} of {display.counted(fleets, 'fleet')} and loses on {pair.losses:,}"
            f"{_margin(pair)}."
        )
        needed = signed_ranks.fleets_needed(len(self.pairs) // 2)
        if pair.verdict == UNDECIDED and pair.untied_draws < needed:
            text += (
                f" The test needs {needed} independent fleets that are not ties, "
                f"and has {pair.untied_draws}."
            )
        return text + _where_not(families, settings, unclear_too=pair.verdict != UNDECIDED)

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
        notes = [
            f"Below 0 is better: the difference is the method's mean gap less that of {baseline}. "
            "Wins count fleets, each with all its settings and repeats. A run without a result "
            "loses.",
            "The p-value is from Wilcoxon's signed-rank test, with Holm's correction for "
            f"{display.counted(len(self.pairs) // 2, 'pair')} of methods. A verdict needs p < "
            f"{signed_ranks.LEVEL}. In square brackets are {INTERVALS}.",
            *self._draws_note(),
            *claim_note(self.runs),
        ]
        title = f"{self.problem}: paired tests against {against}"
        return Table(title, header, rows, notes, text_columns=(0, 4))

    def _draws_note(self) -> list[str]:
        fleets, draws = self.runs[["fleet", "draw"]].nunique()
        if draws >= fleets:
            return []
        return [
            "Fleets of one size and seed share random numbers, so the test and the interval count "
            f"these {fleets:,} as {display.counted(draws, 'independent draw')}."
        ]

    def matrix(self) -> Table | None:
        """Counts by instance, for every pair."""
        methods = list(self._labels)
        if not 2 <= len(methods) <= _MOST_IN_A_MATRIX:
            return None
        without_result = self.runs["objective"].isna().groupby(self.runs["method"]).sum()
        rows = []
        for number, method in enumerate(methods, start=1):
            differences = self.pairing.differences(method, methods)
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
        notes = [note, *claim_note(self.runs)]
        return Table(f"{self.problem}: wins/ties/losses", header, rows, notes)


def _p_value(p_value: float, equals: str = "") -> str:
    if p_value < _LEAST_P_SHOWN:
        return f"< {_LEAST_P_SHOWN}"
    return equals + display.significant(p_value)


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
        return ", and " + display.listed(
            [
                f"only {method} has no result on {display.counted(count, 'instance')}"
                for method, count in alone.items()
                if count
            ]
        )
    if np.isnan(pair.mean_difference):
        return ""
    link, side, sign = (
        ("but", "higher", 100) if pair.mean_difference > 0 else ("and", "lower", -100)
    )
    least, most = sorted([sign * pair.least_difference, sign * pair.most_difference])
    if least < 0:
        return ", and without the optima either mean gap may be the lower"
    points = " to ".join(dict.fromkeys(map(display.significant, (least, most))))
    if most == np.inf:
        points = f"at least {display.significant(least)}"
    text = f", {link} its mean gap is {side} by {points} points"
    if np.isnan(pair.low):
        return text
    low, high = map(display.significant, sorted([sign * pair.low, sign * pair.high]))
    return f"{text} (95% interval {low} to {high})"


def _where_not(families: Exceptions, settings: Exceptions, *, unclear_too: bool) -> str:
    places = {
        "behind": _places(families.behind, settings.behind),
        "only level": _places(families.level, settings.level),
        "not clearly ahead": _places(families.unclear, settings.unclear) if unclear_too else "",
    }
    parts = [f"{state} {where}" for state, where in places.items() if where]
    return f" It is {'; '.join(parts)}." if parts else ""


def _places(families: Sequence[str], settings: Sequence[str]) -> str:
    places = []
    if families:
        noun = "family" if len(families) == 1 else "families"
        places.append(f"in the {noun} {display.listed(families, _MOST_NAMED)}")
    if settings:
        places.append(f"at {display.listed(settings, _MOST_NAMED)}")
    return ", and ".join(places)
