"""The tables and sentences of a report's files, against those that the runs give."""

import re
from collections import defaultdict
from collections.abc import Iterator

from wflopt.benchmarks.audit.report_texts import Columns, Content, content_of
from wflopt.benchmarks.report.documents import Report
from wflopt.plots.labels import method_titles

_NUMBER = re.compile(r"<?-?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?")
_VERDICT = re.compile("isnotshowntobeat|beats|(?:and|but)itsmeangapis(?:lower|higher)")
_INTERVAL = re.compile(r" ?\[[^\]]*%\]| \(95% interval [^)]*\)")
_FIRST_FIGURE = re.compile(r"^(?:at least )?(.*?)(?: \(.*| to .*| of .*)?$")
_SAME_FOR_MODELS = ("proved", "seconds")


def _squeezed(text: str) -> str:
    """A long cell may be folded anywhere."""
    return text.replace(" ", "")


class Expected:
    """What these reports say. A file may word or set it otherwise, or have only a part of it."""

    def __init__(self, reports: list[Report]) -> None:
        self.files: dict[str, int] = {}
        """By name, the number of tables in each."""
        self.tables: dict[str, list[Columns]] = defaultdict(list)
        self.sentences: set[str] = set()
        for report in reports:
            for name, text in report.texts({}).items():
                content = content_of(name, text)
                self.files[name] = len(content.tables)
                self.sentences.update(map(self._comparable, content.sentences))
                for table, columns in content.tables:
                    self.tables[table].append(columns)
        titles = method_titles(reports[0].runs["method"].unique())
        names = sorted(map(_squeezed, [*titles, *titles.values()]), key=len, reverse=True)
        self._method = re.compile("|".join(map(re.escape, names)))
        self._forms = set(map(self._form, self.sentences))

    def _comparable(self, sentence: str) -> str:
        return _squeezed(sentence)

    def _form(self, sentence: str) -> str:
        """What is left if each number, method and verdict may be any other."""
        return _NUMBER.sub("#", self._method.sub("#", _VERDICT.sub("#", sentence)))

    def false_sentences(self, content: Content) -> Iterator[str]:
        for sentence in content.sentences:
            own = self._comparable(sentence)
            if own not in self.sentences and self._form(own) in self._forms:
                yield f"it says {sentence!r:.160}, which the runs do not give"

    def has_other_words(self, content: Content) -> bool:
        return any(self._comparable(one) not in self.sentences for one in content.sentences)

    def false_cells(self, content: Content) -> Iterator[str]:
        for name, columns in content.tables:
            if candidates := self._candidates(name, columns):
                yield from self._differences(name, columns, candidates)

    def has_unknown_tables(self, file: str, content: Content) -> bool:
        """Whether a table is set in a way that hides it, or like none of ours."""
        is_hidden = self.files[file] > 0 and not content.tables
        return is_hidden or not all(self._candidates(*table) for table in content.tables)

    def _candidates(self, name: str, columns: Columns) -> list[Columns]:
        """A table under another title is still held to one of those with its headings."""
        return self.tables.get(name) or [
            table for own in self.tables.values() for table in own if table.keys() & columns
        ]

    def _differences(self, name: str, found: Columns, candidates: list[Columns]) -> list[str]:
        return min((list(_unlike(found, right)) for right in candidates), key=len)


def _unlike(found: Columns, right: Columns) -> Iterator[str]:
    for heading, cells in found.items():
        # A column under another heading must be one of the table's all the same.
        columns = [right[heading]] if heading in right else right.values()
        yield from min((list(_unlike_cells(heading, cells, one)) for one in columns), key=len)


def _unlike_cells(
    heading: str, found: list[tuple[str, str]], right: list[tuple[str, str]]
) -> Iterator[str]:
    for (row, cell), (right_row, right_cell) in zip(found, right, strict=False):
        if _squeezed(row) != _squeezed(right_row):
            yield f"it has the row {row!r:.60} where the runs give {right_row!r:.60}"
        elif _squeezed(cell) != _squeezed(right_cell):
            yield f"it has {cell!r:.60} for {row}, {heading}, but the runs give {right_cell!r:.60}"
    if len(found) != len(right):
        yield f"it has {len(found)} rows under {heading}, but the runs give {len(right)}"


class ExpectedOfFirstVersion(Expected):
    """For `first_reports`. The figure that a cell starts with must be that of one of them."""

    def _comparable(self, sentence: str) -> str:
        return _squeezed(_INTERVAL.sub("", sentence))

    def _differences(self, name: str, found: Columns, candidates: list[Columns]) -> list[str]:
        right = defaultdict(set)
        for candidate in candidates:
            for place, figure in _figures(candidate):
                right[place].add(figure)
        if name.endswith("the-models"):  # The rest of that table measures other things today.
            found = {heading: found.get(heading, []) for heading in _SAME_FOR_MODELS}
        return [
            f"it has {figure!r:.60} for {', '.join(sorted(place))}, which the runs do not give"
            for place, figure in _figures(found)
            if figure != "-" and figure not in right[place]
        ]


def _figures(columns: Columns) -> Iterator[tuple[frozenset[str], str]]:
    """A cell's place is its row and its heading in any order, since a long table is turned."""
    for heading, cells in columns.items():
        for row, cell in cells:
            place = frozenset(_squeezed(_INTERVAL.sub("", text)) for text in (row.lower(), heading))
            yield place, _squeezed(_FIRST_FIGURE.sub(r"\1", _INTERVAL.sub("", cell), count=1))
