"""The one interval: for a plain mean, and only where it covers. docs/reports.md has its record."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from wflopt.core.tolerances import PROOF_TOLERANCE

MIN_DRAWS = 20
"""With fewer different values, a sample too often looks tame although its source is not."""
INTERVALS = f"95% intervals, where {MIN_DRAWS} independent draws differ and every optimum is proved"
_QUANTILE = 0.999
"""Not 0.975: where few samples have enough different values, those that do are unusual ones."""
_TAIL = 60
"""Set by simulation on real gaps. The heaviest tails need it: those of fading channels."""
_UNSEEN = 5
"""A kind of draw that is expected so often in a sample is missing from under 1% of them."""
_ABOVE_THE_MEDIAN = 0.2
"""At least this share of all draws is above the median of 20, in 99.7% of samples."""


def mean_interval(
    values: ArrayLike, draws: ArrayLike | None = None, *, least: float = -math.inf
) -> tuple[float, float]:
    """A 95% interval for the mean of `values`, or two NaNs if they cannot bear one.

    Values with the same label in `draws` are not independent, and count as one observation.
    `least` is what no value can be below, such as 0 for a gap.

    Much of a mean gap comes from rare large gaps, which a sample is likely to lack. Its mean and
    its standard error are then both too small. So this is Student's interval at a stricter level,
    stretched on the side to which the sample is skewed.
    """
    values = np.asarray(values, dtype=float)
    if len(values) < MIN_DRAWS or not np.isfinite(values).all():
        return math.nan, math.nan
    draw = np.arange(len(values)) if draws is None else pd.factorize(np.asarray(draws))[0]
    totals, sizes = np.bincount(draw, values), np.bincount(draw)
    if len(np.unique(np.round(totals / sizes / PROOF_TOLERANCE))) < MIN_DRAWS:
        return math.nan, math.nan

    mean, count = values.mean(), len(totals)
    deviations = (totals - sizes * mean) / sizes.mean()
    spread = deviations.std(ddof=1)
    stretch = _TAIL * np.mean((deviations / spread) ** 3) / math.sqrt(count)
    error, student = spread / math.sqrt(count), stdtrit(count - 1, _QUANTILE)
    below, above = error * max(-stretch, 0), error * max(stretch, 0)
    low, high = mean - error * student, mean + error * student + above
    if least == -math.inf:
        return float(low - below), float(high)
    low -= min(below, _UNSEEN * (mean - least) / count)
    median = np.median(totals - sizes * least) / sizes.mean()
    return float(max(low, least + _ABOVE_THE_MEDIAN * median)), float(high)
