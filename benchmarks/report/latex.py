"""Tables and figures as LaTeX fragments, in type that stays readable in a two-column paper.

A fragment needs the packages booktabs and graphicx.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeVar

from wflopt.core.tables import Table, latex_text
from wflopt.plots.labels import PROBLEM_TITLES

_Cell = list[str]
"""Its lines."""
_Item = TypeVar("_Item")

_COLUMN_POINTS, _PAGE_POINTS = 252, 516
"""3.5 and 7.16 inches, the widths of IEEE's journals."""
_LETTER_POINTS, _NARROW_POINTS, _CAPITAL_POINTS, _PERCENT_POINTS = 4.0, 2.3, 5.5, 6.7
"""Widths in Times at 8 points, which is \\footnotesize in a 10-point document."""
_NARROW = frozenset(" .,:;-/()[]iljtfr")
_GUTTER_POINTS = 6
_LEAST_ROOM_POINTS = 130
"""No narrower cell is folded, so a number stays on one line with its interval."""
_FILL = 0.92
"""The share of its room that a folded line takes, since widths are only estimates."""
_PIECE = re.compile(r"[^ /]*[ /]+|[^ /]+")
"""Text up to a place where a line may end."""
_BEFORE_PARAMETERS = re.compile(r" (?=\(\w+=)")
_MOST_LINES = 50
"""A float cannot break, so a longer table goes on in another."""
_FLOATS_AT_A_TIME = 10
"""LaTeX stops with an error if too many wait for a place."""


class _Part(NamedTuple):
    """One tabular."""

    sides: list[str]
    rows: list[list[_Cell]]
    """The first is the header."""

    def height(self) -> int:
        return sum(map(_height, self.rows))


def in_plain_words(table: Table, titles: Mapping[str, str]) -> Table:
    """With titles in place of the names that methods and problems have in code."""
    names = sorted(titles, key=len, reverse=True)
    whole_name = re.compile(rf"(?<![^\s(])({'|'.join(map(re.escape, names))})(?![^\s,.:;)])")

    def plain(text: str) -> str:
        return whole_name.sub(lambda name: titles[name[0]], text) if titles else text

    problem, colon, subject = table.title.partition(": ")
    return replace(
        table,
        title=PROBLEM_TITLES.get(problem, problem) + colon + plain(subject),
        rows=[[plain(first), *others] for first, *others in table.rows],
        notes=list(map(plain, table.notes)),
    )


def table_fragment(table: Table, label: str) -> str:
    """In one column if it fits, and else across both. In one that is wider still, long cells are
    folded, and if that is not enough it is set in parts."""
    header, *rows = cells = _cells(table.lines())
    widths = _widths(cells)
    kind = "table" if _fits_a_column(cells) else "table*"
    sides = ["l" if column in table.text_columns else "r" for column in range(len(header))]
    parts = [
        _Part(
            [sides[column] for column in columns],
            [[row[column] for column in columns] for row in (header, *together)],
        )
        for columns in _column_groups(widths)
        for together in _page_groups(rows, _height)
    ]
    floats = []
    for number, together in enumerate(_page_groups(parts, _Part.height)):
        caption = rf"\caption{{{latex_text(table.title)}}}" "\n" rf"\label{{tab:{label}}}"
        if number:
            caption = rf"Table~\ref{{tab:{label}}}, continued.\par"
        body = "\n\\par\\medskip\n".join(map(_tabular, together))
        floats.append([rf"\begin{{{kind}}}[!tbp]", r"\centering\footnotesize", caption, body])
    if table.notes:
        notes = " ".join(map(latex_text, table.notes))
        floats[-1].append(rf"\par\smallskip\parbox{{\linewidth}}{{{notes}}}")
    return _paced(["\n".join([*lines, rf"\end{{{kind}}}"]) for lines in floats])


def figure_fragment(name: str, caption: str, inches: float) -> str:
    kind = "figure" if 72 * inches <= _COLUMN_POINTS else "figure*"
    lines = [
        rf"\begin{{{kind}}}[!tbp]",
        r"\centering",
        _at_most_the_line(rf"\includegraphics{{{name}.pdf}}"),
        rf"\caption{{{latex_text(caption)}}}",
        rf"\label{{fig:{name}}}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines)


def document(title: str, alerts: Sequence[str], facts: Sequence[str], floats: list[str]) -> str:
    lines = [
        r"\documentclass{article}",
        r"\usepackage[margin=1.5cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        r"\begin{document}",
        rf"\section*{{{latex_text(title)}}}",
        *(rf"\textbf{{{latex_text(alert)}}}\par" for alert in alerts),
        *(latex_text(fact) + r"\par" for fact in facts),
        _paced(floats),
        r"\end{document}",
    ]
    return "\n".join(lines)


def _cells(lines: list[list[str]]) -> list[list[_Cell]]:
    """A method's parameters go below its name if the table then fits one column."""
    room = _room_for_a_cell(lines)
    cells = [[_folded(text, room) for text in line] for line in lines]
    narrower = [
        [_BEFORE_PARAMETERS.split(name, maxsplit=1), *([text] for text in others)]
        for name, *others in lines
    ]
    return narrower if _fits_a_column(narrower) and not _fits_a_column(cells) else cells


def _widths(cells: list[list[_Cell]]) -> list[float]:
    return [
        max(_points(text) for cell in column for text in cell) + _GUTTER_POINTS
        for column in zip(*cells, strict=True)
    ]


def _fits_a_column(cells: list[list[_Cell]]) -> bool:
    return sum(_widths(cells)) - _GUTTER_POINTS <= _COLUMN_POINTS


def _points(text: str) -> float:
    return sum(map(_letter_points, text))


@cache
def _letter_points(letter: str) -> float:
    if (spelt := latex_text(letter)).startswith("(U+"):
        return _points(spelt)
    if letter in _NARROW:
        return _NARROW_POINTS
    if letter == "%":
        return _PERCENT_POINTS
    return _CAPITAL_POINTS if letter.isupper() else _LETTER_POINTS


def _room_for_a_cell(lines: list[list[str]]) -> float:
    """The narrow columns keep their widths, and the others share the rest of the page."""
    widths = sorted(max(map(_points, column)) for column in zip(*lines, strict=True))
    left: float = _PAGE_POINTS - _GUTTER_POINTS * len(widths)
    for place, width in enumerate(widths):
        if width > (share := left / (len(widths) - place)):
            return max(_FILL * share, _LEAST_ROOM_POINTS)
        left -= width
    return math.inf


def _folded(text: str, room: float) -> _Cell:
    """After a space or a slash, or anywhere in a word that is too long for a line."""
    if _points(text) <= room:
        return [text]
    lines = [""]
    for piece in _PIECE.findall(text):
        for part in [piece] if _points(piece) <= room else piece:
            if _points(lines[-1] + part) > room:
                lines.append("")
            lines[-1] += part
    return [line.rstrip() for line in lines]


def _height(row: list[_Cell]) -> int:
    return max(map(len, row))


def _column_groups(widths: list[float]) -> Iterator[list[int]]:
    """Columns that fit a page together. Each group repeats the first column."""
    group = [0]
    for column in range(1, len(widths)):
        if len(group) > 1 and sum(widths[taken] for taken in (*group, column)) > _PAGE_POINTS:
            yield group
            group = [0]
        group.append(column)
    yield group


def _page_groups(items: list[_Item], height: Callable[[_Item], int]) -> list[list[_Item]]:
    """Those that fit a page together."""
    groups: list[list[_Item]] = [[]]
    for item in items:
        if groups[-1] and sum(map(height, (*groups[-1], item))) > _MOST_LINES:
            groups.append([])
        groups[-1].append(item)
    return groups


def _tabular(part: _Part) -> str:
    header, *rows = [" & ".join(map(_cell, row, part.sides)) + r" \\" for row in part.rows]
    sides = "".join(part.sides)
    parts = [rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}", r"\toprule", header, r"\midrule", *rows]
    tabular = "\n".join([*parts, r"\bottomrule", r"\end{tabular}"])
    return rf"\setlength{{\tabcolsep}}{{{_GUTTER_POINTS / 2:g}pt}}" "\n" + _at_most_the_line(
        tabular
    )


def _cell(lines: _Cell, side: str) -> str:
    text = r" \\ ".join(map(_line, lines))
    if len(lines) == 1:
        return text
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"


def _line(text: str) -> str:
    """A negative number gets a minus sign, not a hyphen."""
    return re.sub(r"(^|[ }])-(?=\d)", r"\1$-$", latex_text(text))


def _at_most_the_line(box: str) -> str:
    """Another font may need more room than was estimated."""
    return r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%" f"\n{box}}}"


def _paced(floats: list[str]) -> str:
    groups = range(0, len(floats), _FLOATS_AT_A_TIME)
    return "\n\\clearpage\n".join("\n".join(floats[at:][:_FLOATS_AT_A_TIME]) for at in groups)
