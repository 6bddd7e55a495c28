"""Rows of sums or averages in a device table. A sum would read as the fastest device."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from wflopt.core.arrays import Floats
from wflopt.core.errors import DeviceError
from wflopt.files.header import REQUIRED, Header

_WORDS = (
    *("total", "totals", "subtotal", "grand total", "total result", "all"),
    *("sum", "average", "mean", "median"),
    *("summe", "gesamt", "ergebnis", "gesamtergebnis", "mittelwert", "durchschnitt"),
    *("somme", "moyenne", "promedio", "totale", "totaal", "итог", "итого", "среднее"),
    *("汇总", "总计", "合计", "合計", "集計", "平均", "平均值", "요약", "합계", "평균"),
)
_LABELS = [
    spelt + colon
    for word in _WORDS
    for spelt in (word, word.capitalize(), word.title(), word.upper())
    for colon in ("", ":")
]
_WORD_IN_LABEL = re.compile(rf"\b({'|'.join(_WORDS)})\b", re.IGNORECASE)
_NO_WORD = re.compile(r"[A-Za-z]|.*\d.*")
"""Names such as d and pi-4, which mean "total" in no language."""
_FEWEST_SUMMED = 3
"""Among the numbers that people make up, one is too often the sum of two others."""
_MOST_ROUNDED = 0.01
"""The share of a sum that a spreadsheet's rounding may have lost."""


def refuse_summary_labels(header: Header, table: pd.DataFrame) -> None:
    """The label is the name, or in the first column."""
    name = header.position.get("name")
    for index in {0, name or 0}:
        if table[index].dtype.kind == "O" and (found := table[index].isin(_LABELS)).any():
            position = int(found.argmax())
            cause = f"{table[index].iloc[position]!r} looks like a summary and not a device"
            raise DeviceError(
                position, "name" if index == name else "1", f"{cause}. Delete the row, or rename it"
            )


def refuse_summary_values(header: Header, table: pd.DataFrame, numbers: dict[str, Floats]) -> None:
    """Under an unknown label or none, a summary shows in both the rate and the upload time."""
    label_column = header.position.get("name", 0)
    labelled = label_column not in header.numbers.values()
    columns = [numbers[column] for column in REQUIRED]
    for position, others in _places_of_summaries(columns[0]):
        label = table[label_column].iloc[position]
        label = label.strip() if labelled and isinstance(label, str) else ""
        says_so = _WORD_IN_LABEL.search(label) is not None
        too_few = others.stop - others.start < _FEWEST_SUMMED
        if not says_so and (too_few or _NO_WORD.fullmatch(label)):
            continue
        values = [(float(column[position]), column[others]) for column in columns]
        if _is_summary(values, has_label=bool(label)):
            raise DeviceError(
                position,
                "rate",
                "this and the upload time are the sum or mean of other rows. Delete the row; "
                "or, if it is a device, put a digit in its name or move it to the second place",
            )


def _places_of_summaries(rate: Floats) -> Iterator[tuple[int, slice]]:
    """Rows that may be one, each with the rows that it would sum up. Of several subtotals, that of
    the first group is enough to find. A mean is often met by chance, so only the ends are tried."""
    size = len(rate)
    with np.errstate(all="ignore"):
        running = rate.cumsum()
        sums_those_above = np.abs(running - 2 * rate) <= _MOST_ROUNDED * rate
        first_sums_up_to = np.abs(running - 2 * rate[:1]) <= _MOST_ROUNDED * rate[:1]
    for position in sorted({*np.flatnonzero(sums_those_above).tolist(), size - 2, size - 1}):
        if position > 1:
            yield position, slice(0, position)
    for last in sorted({*np.flatnonzero(first_sums_up_to).tolist(), size - 1}):
        if last > 1:
            yield 0, slice(1, last + 1)


def _is_summary(columns: list[tuple[float, Floats]], has_label: bool) -> bool:
    """Of each column, the row's value and the others."""
    if not all(np.isfinite(value) and np.isfinite(others).all() for value, others in columns):
        return False
    sums = [_shows(value, others.sum(), len(others)) for value, others in columns]
    means = [_shows(value, others.mean(), 1) and _vary(others) for value, others in columns]
    if not np.logical_or(sums, means).all():
        return False
    if all(sums) or (any(sums) and has_label):
        return True
    return any(_has_telling_digits(value, others) for value, others in columns)


def _has_telling_digits(value: float, others: Floats) -> bool:
    """A round number is often a mean by chance, as 2 is among 1, 2 and 3. One with many digits, or
    with more than those it is the mean of, is not."""
    finer = _decimals(value) > 1 and (others.round(_decimals(value) - 1) == others).all()
    return bool(finer) or float(f"{value:.3g}") != value


def _decimals(value: float) -> int:
    return len(np.format_float_positional(value).partition(".")[2])


def _vary(values: Floats) -> bool:
    return bool(values.min() < values.max())


def _shows(value: float, exact: float, roundings: int) -> bool:
    """A spreadsheet saves the digits that it shows, so each rounding may cost half of the last."""
    decimals = _decimals(value)
    lost = min(roundings * 10.0**-decimals / 2, _MOST_ROUNDED * value) if decimals else 0
    return bool(abs(value - exact) <= lost + 1e-12 * value)
