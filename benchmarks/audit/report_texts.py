"""The tables and sentences in a report's LaTeX, Markdown or HTML, against those of the runs."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from wflopt.benchmarks.report.documents import Report, name_for
from wflopt.plots.labels import method_titles

Columns = dict[str, list[tuple[str, str]]]
"""A table: by heading in lower case, each row's first cell and its cell in that column."""

_LATEX_COMMENT = re.compile(r"(?<!\\)%.*")
_FOLDED_CELL = re.compile(r"\\begin\{tabular\}\[t\]\{@\{\}.@\{\}\}(.*?)\\end\{tabular\}")
_LABEL_OR_TABULAR = re.compile(
    r"\{tab:([\w-]+)\}|\\begin\{tabular.?\}[^\n]*\n(.*?)\\end\{tabular.?\}", re.DOTALL
)
_MARKDOWN_TABLE = re.compile(r"(?:^([^|\n].*)\n+)?((?:^\|.*\n?)+)", re.MULTILINE)
_MARKDOWN_RULE = re.compile(r"[|:\s-]+")
_MARKUP = re.compile(r"\\[a-zA-Z]+|[\\{}$*]")
_NUMBER = re.compile(r"<?-?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?")
_VERDICT = re.compile("isnotshowntobeat|beats|(?:and|but)itsmeangapis(?:lower|higher)")


class Content:
    """What a file says, without its markup."""

    def __init__(self, file_name: str, text: str) -> None:
        self.tables: list[tuple[str, Columns]] = []
        """Each with its name, which is that of its file in `tables/`."""
        self.sentences: list[str] = []
        path = PurePath(file_name)
        if path.suffix == ".tex":
            self._read_latex(text, path.stem)
        elif path.suffix == ".md":
            self._read_markdown(text)
        else:
            self._read_html(text)

    def _read_latex(self, text: str, name: str) -> None:
        text = _LATEX_COMMENT.sub("", text)
        text = _FOLDED_CELL.sub(lambda cell: cell[1].replace(r"\\", " "), text)
        parts = defaultdict(list)
        for label, tabular in _LABEL_OR_TABULAR.findall(text):
            name = label or name
            if tabular:
                lines = (line for line in tabular.split(r"\\") if "&" in line)
                parts[name].append([re.split(r"(?<!\\)&", line) for line in lines])
        self.tables += [(name, _columns(*own)) for name, own in parts.items()]
        self._read_prose(_LABEL_OR_TABULAR.sub("", text))

    def _read_markdown(self, text: str) -> None:
        for title, body in _MARKDOWN_TABLE.findall(text):
            lines = (line for line in body.splitlines() if not _MARKDOWN_RULE.fullmatch(line))
            rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines]
            self.tables.append((name_for(title), _columns(rows)))
        self._read_prose(_MARKDOWN_TABLE.sub("", text))

    def _read_html(self, text: str) -> None:
        for part in _inside("section", text):
            for title, table in zip(_texts_in("h3", part), _inside("table", part), strict=False):
                rows = [_texts_in("t[hd]", row) for row in _inside("tr", table)]
                self.tables.append((name_for(title), _columns(rows)))
            for latex in _inside("pre", part):  # What the page's button copies.
                self._read_latex(html.unescape(latex), "")
        self._read_prose("\n".join(_texts_in("(?:p|figcaption)", text)))

    def _read_prose(self, text: str) -> None:
        sentences = (_plain(one).rstrip(".") for one in re.split(r"\.\s|\n", text))
        self.sentences += filter(None, sentences)


def _columns(*parts: list[list[str]]) -> Columns:
    """A wide or long table is set in parts. The first line of each is its header."""
    columns: Columns = {}
    for lines in filter(None, parts):
        header, *rows = (list(map(_plain, line)) for line in lines)
        for row in rows:
            for heading, cell in zip(header[1:], row[1:], strict=False):
                columns.setdefault(heading.lower(), []).append((row[0], cell))
    return columns


def _plain(text: str) -> str:
    text = text.replace(r"\textless", "<").replace(r"\textgreater", ">")
    return " ".join(_MARKUP.sub("", text).split())


def _inside(tag: str, text: str) -> list[str]:
    return re.findall(rf"<{tag}(?:\s[^>]*)?>(.*?)</{tag}>", text, re.DOTALL)


def _texts_in(tag: str, text: str) -> list[str]:
    return [html.unescape(re.sub("<[^>]*>", "", one)) for one in _inside(tag, text)]


def squeezed(text: str) -> str:
    """A long cell may be folded anywhere."""
    return text.replace(" ", "")


class Expected:
    """What these reports say. A file may word or set it otherwise, or have only a part of it."""

    unchecked_columns: tuple[str, ...] = ()
    """Of paired.csv."""

    def __init__(self, *reports: Report) -> None:
        self.report = reports[0]
        self.files: dict[str, int] = {}
        """By name, the number of tables in each."""
        self.tables: dict[str, list[Columns]] = defaultdict(list)
        self.sentences: set[str] = set()
        for report in reports:
            for name, text in report.texts({}).items():
                content = Content(name, text)
                self.files[name] = len(content.tables)
                self.sentences.update(map(self._comparable, content.sentences))
                for table, columns in content.tables:
                    self.tables[table].append(columns)
        titles = method_titles(self.report.runs["method"].unique())
        names = sorted(map(squeezed, [*titles, *titles.values()]), key=len, reverse=True)
        self._method = re.compile("|".join(map(re.escape, names)))
        self._forms = set(map(self._form, self.sentences))

    def _comparable(self, sentence: str) -> str:
        return squeezed(sentence)

    def _form(self, sentence: str) -> str:
        """What is left if each number, method and verdict may be any other."""
        return _NUMBER.sub("#", self._method.sub("#", _VERDICT.sub("#", sentence)))

    def other_sentences(self, content: Content) -> list[str]:
        return [one for one in content.sentences if self._comparable(one) not in self.sentences]

    def false_sentences(self, content: Content) -> Iterator[str]:
        for sentence in self.other_sentences(content):
            if self._form(self._comparable(sentence)) in self._forms:
                yield f"it says {sentence!r:.160}, which the runs do not give"

    def false_cells(self, content: Content) -> Iterator[str]:
        for name, columns in content.tables:
            if candidates := self._candidates(name, columns):
                yield from self._differences(name, columns, candidates)

    def hides_tables(self, file: str, content: Content) -> bool:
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
        if squeezed(row) != squeezed(right_row):
            yield f"it has the row {row!r:.60} where the runs give {right_row!r:.60}"
        elif squeezed(cell) != squeezed(right_cell):
            yield f"it has {cell!r:.60} for {row}, {heading}, but the runs give {right_cell!r:.60}"
    if len(found) != len(right):
        yield f"it has {len(found)} rows under {heading}, but the runs give {len(right)}"
