"""The scale and the ticks that suit a panel's values. An exponent would be too small to read, so
labels are in plain type."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import Locator, LogLocator, MaxNLocator, NullLocator

from wflopt.core import Floats

Level = float | str
_DIGITS, _MOST_DIGITS = 3, 17
_PLAIN_FROM, _PLAIN_BELOW = 1e-4, 1e5
_WIDE = 8
"""Values that span less than this ratio need no log axis."""
_CROWDED = 0.75
"""If one step takes this share of a linear axis, the other values huddle at its ends."""
_MARGIN = 0.06
_MOST_TICKS, _MOST_LEVELS_NAMED = 6, 8


def level_texts(values: Sequence[Level]) -> list[str]:
    """Numbers have more than three digits only if two would otherwise read the same."""
    for digits in range(_DIGITS, _MOST_DIGITS + 1):
        texts = {value: _number(value, digits) for value in values if not isinstance(value, str)}
        if len(set(texts.values())) == len(texts):
            break
    return [value if isinstance(value, str) else texts[value] for value in values]


def _number(value: float, digits: int) -> str:
    """Such as 0.001, 12,300 or 2.5e6."""
    rounded = float(f"{value + 0.0:.{digits}g}")
    if math.isinf(value):
        text = "\N{INFINITY}" if value > 0 else "-\N{INFINITY}"
    elif value == 0 or _PLAIN_FROM <= abs(rounded) < _PLAIN_BELOW:
        text = f"{rounded:,.{max(digits, 6)}g}"
    else:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        text = f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"
    return text.replace("-", "\N{MINUS SIGN}")


def percents(shares: Sequence[float]) -> list[str]:
    return [f"{text}%" for text in level_texts([100 * share for share in shares])]


def round_values(
    low: float, high: float, *, log: bool, most: int = _MOST_TICKS, whole: bool = False
) -> list[float]:
    """Places for ticks. Between few powers of ten, a log axis gets round multiples too."""
    locator: Locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole)
    if log and high > _WIDE * low:
        powers = math.floor(math.log10(high)) - math.ceil(math.log10(low)) + 1
        multiples = (1,) if powers >= 3 else (1, 3) if high > 30 * low else (1, 2, 5)
        locator = LogLocator(subs=multiples, numticks=most)
    places = (float(f"{place:.15g}") for place in locator.tick_values(low, high))
    return [place for place in places if low <= place <= high]


def set_ticks(axis: Any, places: Sequence[float], labels: Sequence[str] | None = None) -> None:
    axis.set_ticks(places, labels or level_texts(places))
    axis.set_minor_locator(NullLocator())


def fit_axis(axis: Any, values: Any, log: bool | None = None) -> None:
    """Make an `xaxis` or a `yaxis` hold these values. Unless told, it is log if they are wide."""
    values = np.asarray(values, dtype=float)
    values = values[values > 0] if log else values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (1, 1)
    log = bool(high > _WIDE * low > 0) if log is None else log
    if log:
        factor = (high / low) ** _MARGIN if high > low else 2
        limits = low / factor, high * factor
    else:
        margin = _MARGIN * ((high - low) or abs(high) or 1)
        limits = low - margin, high + margin
    name = axis.axis_name
    axis.axes.set(**{f"{name}scale": "log" if log else "linear", f"{name}lim": limits})
    whole = high > low and (values % 1 == 0).all()
    set_ticks(axis, round_values(*limits, log=log, whole=whole))


@dataclass(frozen=True)
class Levels:
    """The values that were tried, placed along a horizontal axis."""

    values: Sequence[Level]
    scale: str
    """One of "log", "linear", and "even" for equal steps whatever the values."""

    @classmethod
    def of(cls, values: Sequence[Level]) -> "Levels":
        """Numbers must be in rising order."""
        if len(values) < 2 or not all(isinstance(x, float) and math.isfinite(x) for x in values):
            return cls(values, "even")
        x = np.array(values)
        wide = x[0] > 0 and x[-1] >= _WIDE * x[0]
        if wide and _steps(np.log(x)).max() <= _steps(x).max():
            return cls(values, "log")
        return cls(values, "even" if len(x) > 2 and _steps(x).max() > _CROWDED else "linear")

    @property
    def places(self) -> Floats:
        return np.array(range(len(self.values)) if self.scale == "even" else self.values, float)

    def set_on(self, panel: Any) -> None:
        """The panel is one of a `Picture`."""
        picture, places, labels = panel.figure, self.places, level_texts(self.values)
        if self.scale == "even":
            at_once = _MOST_LEVELS_NAMED if max(map(len, labels)) <= _DIGITS + 2 else _MOST_TICKS
            step = math.ceil(len(places) / at_once)
            room = 0.9 * picture.axis_width / len(places[::step])
            wrapped = [picture.wrapped(label, room) for label in labels[::step]]
            set_ticks(panel.xaxis, list(places[::step]), wrapped)
            panel.set_xlim(-0.4, len(places) - 0.6)
            return
        fit_axis(panel.xaxis, places, log=self.scale == "log")
        are_round = all(float(f"{place:.{_DIGITS}g}") == place for place in places)
        if are_round and len(places) <= _MOST_LEVELS_NAMED:  # Then each is named, if it has room.
            steps = _steps(panel.xaxis.get_transform().transform(places)) / (1 + 2 * _MARGIN)
            widths = np.array([picture.text_width(f"{label}0") for label in labels])
            if (steps * picture.axis_width >= (widths[1:] + widths[:-1]) / 2).all():
                set_ticks(panel.xaxis, list(places))


def _steps(values: Floats) -> Floats:
    """From each value to the next, as shares of the whole range."""
    return np.diff(values) / float(np.ptp(values))
