"""Wilcoxon's test for paired differences, and Holm's correction for many of them."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtr
from scipy.stats import rankdata

from wflopt.core import Floats

LEVEL = 0.05
_MOST_FOR_EXACT = 500
"""The work grows as the cube of the draws, and by here the normal distribution is very close."""
_DECIMALS = 12
"""Differences of gaps that agree to so many are equal but for rounding."""


def signed_ranks(differences: Floats) -> Floats:
    """Zeros and missing values are left out, as Wilcoxon did. Equal sizes share their ranks."""
    values = differences.round(_DECIMALS)
    values = values[np.abs(values) > 0]
    return np.sign(values) * rankdata(np.abs(values))  # type: ignore[no-any-return]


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
