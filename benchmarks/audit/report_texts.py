"""The tables and sentences in a report's LaTeX, Markdown or HTML, without their markup."""

import html
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePath

from wflopt.benchmarks.report.documents import name_for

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


@dataclass
class Content:
    tables: list[tuple[str, Columns]] = field(default_factory=list)
    """Each with its name, which is that of its file in `tables/`."""
    sentences: list[str] = field(default_factory=list)

    def add_prose(self, text: str) -> None:
        self.sentences += filter(
            None, (_plain(one).rstrip(".") for one in re.split(r"\.\s|\n", text))
        )


def content_of(file_name: str, text: str) -> Content:
    content, path = Content(), PurePath(file_name)
    if path.suffix == ".tex":
        _read_latex(text, content, path.stem)
    elif path.suffix == ".md":
        _read_markdown(text, content)
    else:
        _read_html(text, content)
    return content


def _plain(text: str) -> str:
    text = text.replace(r"\textless", "<").replace(r"\textgreater", ">")
    return " ".join(_MARKUP.sub("", text).split())


def _add_rows(columns: Columns, lines: list[list[str]]) -> None:
    """The first line is the header. A table that is set in parts has several."""
    header, *rows = [list(map(_plain, line)) for line in lines] or [[]]
    for row in rows:
        for heading, cell in zip(header[1:], row[1:], strict=False):
            columns.setdefault(heading.lower(), []).append((row[0], cell))


def _read_latex(text: str, content: Content, name: str) -> None:
    text = _LATEX_COMMENT.sub("", text)
    text = _FOLDED_CELL.sub(lambda cell: cell[1].replace(r"\\", " "), text)
    tables: dict[str, Columns] = defaultdict(dict)
    for label, tabular in _LABEL_OR_TABULAR.findall(text):
        name = label or name
        if tabular:
            lines = [re.split(r"(?<!\\)&", line) for line in tabular.split("\\\\") if "&" in line]
            _add_rows(tables[name], lines)
    content.tables += tables.items()
    content.add_prose(_LABEL_OR_TABULAR.sub("", text))


def _read_markdown(text: str, content: Content) -> None:
    for title, body in _MARKDOWN_TABLE.findall(text):
        lines = [line for line in body.splitlines() if not _MARKDOWN_RULE.fullmatch(line)]
        columns: Columns = {}
        _add_rows(columns, [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines])
        content.tables.append((name_for(title), columns))
    content.add_prose(_MARKDOWN_TABLE.sub("", text))


def _read_html(text: str, content: Content) -> None:
    for section in _inside("section", text):
        for title, table in zip(_inside("h3", section), _inside("table", section), strict=False):
            columns: Columns = {}
            rows = (_inside("t[hd]", row) for row in _inside("tr", table))
            _add_rows(columns, [list(map(_without_tags, row)) for row in rows])
            content.tables.append((name_for(_without_tags(title)), columns))
        for latex in _inside("pre", section):  # What the page's button copies.
            _read_latex(html.unescape(latex), content, "")
    for paragraph in _inside("(?:p|figcaption)", text):
        content.add_prose(_without_tags(paragraph))


def _inside(tag: str, text: str) -> list[str]:
    return re.findall(rf"<{tag}(?:\s[^>]*)?>(.*?)</{tag}>", text, re.DOTALL)


def _without_tags(text: str) -> str:
    return html.unescape(re.sub("<[^>]*>", "", text))
