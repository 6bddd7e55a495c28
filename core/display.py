"""Numbers and users' text, made fit to show."""

import math
import re
from collections.abc import Collection, Sequence
from itertools import islice

from wflopt.core.tolerances import LONG_ROUNDING

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_MOST_TEXTS, _MOST_LETTERS = 12, 40
"""So that a message stays a few lines long, whatever a file holds."""
_LEAST_SHOWN = 5e-7
"""A smaller share would round to 0.0000%."""
_SMALL_SHARE, _HUGE_SHARE = 1e-3, 1e4
"""Below the one, two decimals say too little. From the other on, the digits are too many."""
_LEAST_SIGNIFICANT = 1e-6
"""The tolerance of a proof: the digits of a smaller gap mean nothing."""
_MOST_ZEROS = 8


def printable(text: object) -> str:
    """Control characters spelt out, so that a name cannot move the cursor or break a line."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def some_of(texts: Collection[str]) -> str:
    """The first few, quoted, for a message that says what a file has."""
    shown = [repr(text[:_MOST_LETTERS]) for text in islice(texts, _MOST_TEXTS)]
    if len(texts) > _MOST_TEXTS:
        shown.append(f"and {len(texts) - _MOST_TEXTS:,} more")
    return ", ".join(shown) or "nothing"


def listed(texts: Sequence[str], most: int | None = None) -> str:
    """Such as "a, b and c", or "a, b and 5 more"."""
    shown = list(texts)
    if most is not None and len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, one: str, several: str | None = None) -> str:
    return f"1 {one}" if count == 1 else f"{count:,} {several or one + 's'}"


def starred(method: str, outside_claim: str | None) -> str:
    """A method's name, with a star if it ran outside the paper's claim."""
    return f"{method} *" if outside_claim else method


def number(value: float | None, digits: int = 4) -> str:
    return "-" if value is None else f"{value:.{digits}g}"


def significant(value: float) -> str:
    """Three significant digits, without an exponent where one can do: 0.00741, 20.0, 36,800."""
    if value == 0:
        return "0"
    scientific = f"{value:.2e}"
    if not math.isfinite(value) or abs(exponent := int(scientific.partition("e")[2])) > _MOST_ZEROS:
        return scientific
    return f"{float(scientific):,.{max(2 - exponent, 0)}f}"


def significant_percent(share: float) -> str:
    """To three significant digits. Rounding noise is shown as 0."""
    if abs(share) < LONG_ROUNDING:
        return "0%"
    if 0 < share < _LEAST_SIGNIFICANT:
        return "<0.0001%"
    return f"{significant(100 * share)}%"


def objective(value: float | None) -> str:
    """At least ten significant digits."""
    if value is None:
        return "-"
    return f"{value:.9f}" if 1 <= abs(value) < 1000 else f"{value:#.10g}"


def percent(share: float | None) -> str:
    """Two decimals, or more where that would hide a small gap. Rounding noise is shown as 0."""
    if share is None:
        return "-"
    size = abs(share)
    if size < LONG_ROUNDING:
        return "0%"
    if size < _LEAST_SHOWN:
        return "<0.0001%"
    if size >= _HUGE_SHARE:
        return f"{100 * share:.2e}%"
    if size < _SMALL_SHARE:
        return f"{100 * share:.4f}%"
    return f"{100 * share:.2f}%"
