"""Each method against each other one, on the same instances, with the fleet as the unit.

The test is Wilcoxon's, with Holm's correction. SciPy's is not exact where ranks are tied.
Fleets that share their random numbers are one *draw*, which tests and intervals count once.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from wflopt.benchmarks.report.measures.intervals import mean_interval
from wflopt.benchmarks.report.measures.scoring import PENDING
from wflopt.core import Floats
from wflopt.core.tolerances import PROOF_TOLERANCE

BETTER, WORSE, TIED, UNDECIDED = "better", "worse", "tied", "undecided"
COLUMNS = (
    *("problem", "method", "against", "wins", "ties", "losses"),
    *("mean_difference", "low", "high", "p_value", "p_uncorrected", "verdict"),
    *("draws", "untied_draws"),
    *("failed_alone", "against_failed_alone"),
    *("least_difference", "most_difference"),
)
_OF_THE_INSTANCE = ["fleet", "draw", "family", "setting", "optimum"]
LEVEL = 0.05
_MOST_FOR_EXACT = 500
"""The work grows as the cube of the draws, and by here the normal distribution is very close."""
_DECIMALS = 12
"""Differences of gaps that agree to so many are equal but for rounding."""


class Margin(NamedTuple):
    """One method's mean gap less another's."""

    mean_difference: float = np.nan
    """Of the gaps to the best schedules."""
    least_difference: float = np.nan
    most_difference: float = np.nan
    """Of the gaps to the optima, which need not be proved."""
    low: float = np.nan
    high: float = np.nan


def signed_ranks(differences: Floats) -> Floats:
    """Zeros and missing values are left out, as Wilcoxon did. Equal sizes share their ranks."""
    values = differences.round(_DECIMALS)
    values = values[np.abs(values) > 0]
    return np.sign(values) * pd.Series(np.abs(values)).rank().to_numpy()  # type: ignore[no-any-return]


def wilcoxon(ranks: Floats) -> float:
    """The two-sided p-value: the share of all ways to sign these ranks that lean as far."""
    if len(ranks) > _MOST_FOR_EXACT:
        return normal_p_value(ranks)
    doubled = np.rint(2 * ranks).astype(int)  # A shared rank may end in a half.
    lesser_side = min(doubled[doubled > 0].sum(), -doubled[doubled < 0].sum())
    chances = chances_of_at_most(tuple(sorted(np.abs(doubled).tolist())))
    return min(2 * float(chances[lesser_side]), 1.0)


def normal_p_value(ranks: Floats) -> float:
    return float(2 * ndtr(-abs(ranks.sum()) / np.linalg.norm(ranks)))


@lru_cache(maxsize=64)
def chances_of_at_most(ranks: tuple[int, ...]) -> Floats:
    """For each sum up to half the total, if a coin decides whether each rank is in it."""
    ways = np.zeros(sum(ranks) // 2 + 1)
    ways[0] = 1
    for rank in ranks:
        ways[rank:] += ways[:-rank].copy()
    return ways.cumsum() / 2.0 ** len(ranks)  # type: ignore[no-any-return]


def holm(p_values: Floats) -> Floats:
    """Raised so that the chance of any false rejection among them all is at most the level."""
    order = np.argsort(p_values)
    tests_left = np.arange(len(p_values), 0, -1)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(tests_left * p_values[order])
    return np.minimum(adjusted, 1)


def fleets_needed(tests: int) -> int:
    """With fewer, even a win on every fleet is not significant: its p-value is 2 / 2^fleets."""
    return int(np.floor(np.log2(2 * tests / LEVEL))) + 1


@dataclass(frozen=True)
class Pairing:
    """One problem's runs, with a row for each instance and a column for each method."""

    instances: pd.DataFrame
    gap: pd.DataFrame
    """The mean over repeats, to the best schedule. Missing while a run is pending."""
    gap_at_most: pd.DataFrame
    """The same, to the best bound."""
    cost: pd.DataFrame
    """The controllable part, whose digits decide a tie."""
    failed: pd.DataFrame
    """Whether any repeat had no result."""
    means: pd.Series
    """Each method's mean gap, to the best schedule."""

    @classmethod
    def of(cls, runs: pd.DataFrame) -> "Pairing":
        methods = runs["method"].unique()
        instances = runs.groupby("instance", sort=False)[_OF_THE_INSTANCE].first()
        instances["draw"] = pd.factorize(instances["draw"])[0]  # Numbers are quicker to group.
        ended = runs[runs["trouble"] != PENDING]
        ended = ended.assign(failed=ended["objective"].isna())
        measures = ["gap_to_best", "gap_at_most", "controllable", "failed"]
        means = ended.groupby(["instance", "method"])[measures].mean()

        def wide(column: str) -> pd.DataFrame:
            table = means[column].unstack().reindex(index=instances.index, columns=methods)
            return pd.DataFrame(table.to_numpy(float), table.index, table.columns)  # One block.

        gap, at_most, cost, failed = map(wide, measures)
        overall = runs.groupby("method")["gap_to_best"].mean()
        return cls(instances, gap.mask(failed == 1, 0), at_most, cost, failed > 0, overall)

    def differences(self, method: str, others: list[str]) -> pd.DataFrame:
        """By instance, the method's gap less each other's: infinite if it alone failed."""
        own, theirs = (self.gap.columns.get_indexer(names) for names in ([method], others))
        gaps, costs, failures = (table.to_numpy() for table in (self.gap, self.cost, self.failed))
        cost, their_cost = costs[:, own], costs[:, theirs]
        failed, they_failed = failures[:, own], failures[:, theirs]
        difference = gaps[:, own] - gaps[:, theirs]
        tied = np.abs(cost - their_cost) <= PROOF_TOLERANCE * np.maximum(abs(cost), abs(their_cost))
        judged = np.select(
            [np.isnan(difference), failed & they_failed, failed, they_failed, tied],
            [np.nan, 0, np.inf, -np.inf, 0],
            difference,
        )
        return pd.DataFrame(judged, self.instances.index, others)

    def _for_ranks(self, differences: pd.DataFrame) -> pd.DataFrame:
        """With a failure as a number, so large that no gaps in a draw can make up for it."""
        most = 2 * self.instances["draw"].value_counts().max() * (1 + self.gap.max(axis=None))
        finite = differences.to_numpy().clip(-most, most)
        return pd.DataFrame(finite, differences.index, differences.columns)

    def by_draw(self, differences: pd.DataFrame) -> pd.DataFrame:
        """Sums and not means, so that each instance weighs as much as it does in a mean gap."""
        return differences.groupby(self.instances["draw"]).sum(min_count=1)

    def signed_ranks_test(self, by_draw: Floats) -> tuple[float, float, int]:
        """The p-value, the side on which the ranks lie, and how many there are."""
        ranks = signed_ranks(by_draw)
        return wilcoxon(ranks), np.sign(ranks.sum()), len(ranks)

    def _tests(self, by_draw: pd.DataFrame) -> pd.DataFrame:
        tests = map(self.signed_ranks_test, by_draw.to_numpy().T)
        table = pd.DataFrame(tests, by_draw.columns, ["p_uncorrected", "leaning", "untied_draws"])
        return table.assign(draws=by_draw.count())

    def margin(self, method: str, other: str, differences: Floats) -> Margin:
        """For two methods of which neither fails alone."""
        gap, at_most = self.gap.to_numpy(), self.gap_at_most.to_numpy()
        own, theirs = self.gap.columns.get_loc(method), self.gap.columns.get_loc(other)
        if (np.isnan(gap[:, own]) != np.isnan(gap[:, theirs])).any():
            return Margin()  # While runs are pending, their means are over different instances.
        mean = self.means[method] - self.means[other]
        proved = self.instances["optimum"].notna().to_numpy()
        # Where no optimum is proved, a difference is known up to the scale of the gaps.
        open_ended = ~proved & (np.abs(differences) > 0)
        to_best, to_bound = differences[open_ended], at_most[open_ended]
        with np.errstate(invalid="ignore"):
            more = to_bound[:, own] - to_bound[:, theirs] - to_best
        more = np.where(np.isnan(more), np.copysign(np.inf, to_best), more)
        count = max(np.isfinite(self.cost.to_numpy()[:, own]).sum(), 1)
        least, most = (mean + more[side].sum() / count for side in (more < 0, more > 0))
        if not proved.all() or self.failed.to_numpy()[:, own].any():
            return Margin(mean, least, most)
        interval = mean_interval(gap[:, own] - gap[:, theirs], self.instances["draw"])
        return Margin(mean, least, most, *interval)

    def tested(self, method: str, others: list[str]) -> pd.DataFrame:
        """A row for each other method, before any correction."""
        differences = self.differences(method, others)
        finite_losses = self._for_ranks(differences)
        by_fleet = finite_losses.groupby(self.instances["fleet"]).sum(min_count=1)
        margins = []
        for other, own in zip(others, differences.to_numpy().T, strict=True):
            if np.isinf(own).any():  # A mean over the rest would flatter the method that failed.
                unbounded = sum(np.unique(own[np.isinf(own)]).tolist())
                margins.append(Margin(unbounded, unbounded, unbounded))
            else:
                margins.append(self.margin(method, other, own))
        return pd.DataFrame(margins, others).assign(
            method=method,
            against=others,
            wins=(by_fleet < 0).sum(),
            ties=(by_fleet == 0).sum(),
            losses=(by_fleet > 0).sum(),
            failed_alone=np.isposinf(differences).sum(),
            against_failed_alone=np.isneginf(differences).sum(),
            **self._tests(self.by_draw(finite_losses)),
        )

    def all_pairs(self, problem: str) -> pd.DataFrame:
        """The rows of paired.csv. Holm's correction is over all pairs, each counted once."""
        methods = list(self.gap.columns)
        if len(methods) < 2:
            return pd.DataFrame(columns=COLUMNS)
        pairs = pd.concat(
            self.tested(method, methods[place + 1 :]) for place, method in enumerate(methods[:-1])
        )
        pairs["p_value"] = holm(pairs["p_uncorrected"].to_numpy())
        pairs = pd.concat([pairs, _turned_round(pairs)], ignore_index=True)
        side = pairs["leaning"].where(pairs["p_value"] < LEVEL, 0)
        verdict = side.map({-1: BETTER, 0: UNDECIDED, 1: WORSE})
        tied = (pairs["wins"] + pairs["losses"] == 0) & (pairs["ties"] > 0)
        pairs = pairs.assign(problem=problem, verdict=verdict.mask(tied, TIED))
        pairs = pairs.sort_values(["method", "against"], key=self.gap.columns.get_indexer)
        return pairs[list(COLUMNS)]

    def by_part(self, against: str, by: str) -> dict[str, dict[str, tuple[float, bool]]]:
        """By family or setting, and by method: a number below 0 if it is ahead of this one there,
        and whether the test is unclear. These describe the data, so they have no correction."""
        if self.instances[by].nunique() < 2:
            return {}
        differences = -self._for_ranks(self.differences(against, list(self.gap.columns)))
        found = {}
        for part, own in differences.groupby(self.instances[by], sort=False):
            tests = self._tests(self.by_draw(own))
            sides = tests["leaning"].where(tests["draws"] > 0)
            unclear = (tests["draws"] >= fleets_needed(tests=1)) & (tests["p_uncorrected"] >= LEVEL)
            found[part] = dict(zip(tests.index, zip(sides, unclear, strict=True), strict=True))
        return found


def _turned_round(pairs: pd.DataFrame) -> pd.DataFrame:
    """The same comparisons, as the other method sees them."""
    swapped = {"method": "against", "wins": "losses", "low": "high"}
    swapped["failed_alone"] = "against_failed_alone"
    swapped["least_difference"] = "most_difference"
    turned = pairs.rename(columns=swapped | {second: first for first, second in swapped.items()})
    signed = [*Margin._fields, "leaning"]
    turned[signed] = 0 - turned[signed]  # Unlike a minus sign, this makes no -0.0.
    return turned
