"""How a method's time grows with the number of devices, and whether a power law describes it."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from wflopt.benchmarks.report.measures.scoring import FAILED, TIMED_OUT
from wflopt.benchmarks.report.measures.statistics import attempted
from wflopt.core.display import significant

MIN_SIZES = 4
MIN_SPAN = 8
"""Sizes and times must both grow by this factor. Over less, any smooth curve looks straight."""
LEAST_OVERHEAD = 0.0005
"""Seconds: roughly what calling a method and forming its schedule cost at any size."""
ABOVE_OVERHEAD = 5
"""A time counts from this multiple of the overhead, where most of it depends on the size."""
FLAT_SLOPE = 0.25
"""A method whose time starts off flatter than this is showing a fixed cost of its own."""
MIN_EXPONENT = 0.8
"""Reading the fleet takes linear time, so a slope well below 1 shows that fixed costs remain."""
MAX_MISFIT = 1.35
"""The factor by which a time may miss the fitted line: the noise of a shared machine."""
MAX_BEND = 0.3
"""How far the slopes over the smaller and the larger sizes may differ."""
LEAST_ERROR = 0.1
"""Caches and logarithmic factors move a slope by this much, however straight its line."""


@dataclass(frozen=True)
class Growth:
    seconds: pd.Series
    """The median of the charged seconds, at each size at which a run was made."""
    words: str
    """What the runs show, or a dash."""
    exponent: float | None = None
    error: float = 0.0
    """How far the exponent may be off, in whole tenths."""

    @property
    def rounded(self) -> float | None:
        """The roundest number that the fit cannot tell from the exponent."""
        if self.exponent is None:
            return None
        tenths = round(10 * self.exponent)
        for step in (10, 5):
            if abs((near := step * round(tenths / step)) - tenths) <= round(10 * self.error):
                return near / 10
        return tenths / 10

    @property
    def fit(self) -> str:
        """The exponent and its error, or a dash."""
        return "-" if self.exponent is None else f"{self.exponent:.1f} +/- {self.error:.1f}"

    @classmethod
    def of(cls, runs: pd.DataFrame) -> "Growth":
        """From one method's scored runs."""
        runs = runs[["size", "family", "setting", "trouble", "charged"]]
        runs = runs[runs["size"].isin(attempted(runs)["size"])]
        seconds = runs.groupby("size")["charged"].median()
        if len(timeouts := runs[runs["trouble"] == TIMED_OUT]):
            return cls(seconds, f"times out at n = {timeouts['size'].min():,}")

        telling = _above_overhead(seconds[_comparable_sizes(runs)])
        for start in range(len(telling) - MIN_SIZES + 1):  # The longest range that fits.
            if (exponent := _exponent(fitted := telling.iloc[start:])) is not None:
                return cls(seconds, f"fitted {_range(fitted)}", exponent, _error(fitted))
        if len(failures := runs[runs["trouble"] == FAILED]):
            return cls(seconds, f"fails at n = {failures['size'].max():,}")
        if len(telling) < 2:
            return cls(seconds, "-")
        factor = significant(telling.iloc[-1] / telling.iloc[0])
        return cls(seconds, f"{factor}-fold {_range(telling)}")


def _comparable_sizes(runs: pd.DataFrame) -> list[int]:
    """From the largest size down, for as long as every run finished and the families and
    settings are the same."""
    troubled = set(runs.loc[runs["trouble"].notna(), "size"])
    kinds: dict[int, set[tuple[str, str]]] = defaultdict(set)
    for size, family, setting in runs[["size", "family", "setting"]].drop_duplicates().to_numpy():
        kinds[size].add((family, setting))
    sizes: list[int] = []
    for size in sorted(kinds, reverse=True):
        if size in troubled or (sizes and kinds[size] != kinds[sizes[0]]):
            break
        sizes.insert(0, size)
    return sizes


def _above_overhead(seconds: pd.Series) -> pd.Series:
    """The sizes after the last one whose time is near the overhead."""
    overhead, first = LEAST_OVERHEAD, seconds.head(2)
    if len(first) == 2 and first.min() > overhead and _slope(first) < FLAT_SLOPE:
        overhead = first.min()
    near = seconds.index[seconds < ABOVE_OVERHEAD * overhead]
    return seconds[seconds.index > max(near, default=0)]


def _exponent(seconds: pd.Series) -> float | None:
    """The slope on log axes, if the times lie on a straight line there."""
    sizes, times = seconds.index.to_numpy(), seconds.to_numpy()
    if sizes[-1] < MIN_SPAN * sizes[0] or times[-1] < MIN_SPAN * times[0]:
        return None
    slope = _slope(seconds)
    offsets = np.log(times) - slope * np.log(sizes)
    misfit = np.exp(np.abs(offsets - offsets.mean()).max())
    straight = misfit <= MAX_MISFIT and _bend(seconds) <= MAX_BEND
    return slope if slope >= MIN_EXPONENT and straight else None


def _bend(seconds: pd.Series) -> float:
    half = len(seconds) // 2 + 1
    return abs(_slope(seconds.tail(half)) - _slope(seconds.head(half)))


def _error(seconds: pd.Series) -> float:
    """Half the slope's 95% interval, or half its change along the range if that is more."""
    _, covariance = np.polyfit(np.log(seconds.index), np.log(seconds), 1, cov=True)
    of_noise = stdtrit(len(seconds) - 2, 0.975) * math.sqrt(covariance[0, 0])
    return math.ceil(10 * max(of_noise, _bend(seconds) / 2, LEAST_ERROR)) / 10


def _slope(seconds: pd.Series) -> float:
    return float(np.polyfit(np.log(seconds.index), np.log(seconds), 1)[0])


def _range(seconds: pd.Series) -> str:
    return f"from n = {seconds.index[0]:,} to {seconds.index[-1]:,}"
