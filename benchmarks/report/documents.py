"""A report, and its texts: for the terminal, a notebook, a page, Markdown, LaTeX and CSV."""

import base64
import html
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import jinja2
import pandas as pd

from wflopt.benchmarks.report import latex
from wflopt.benchmarks.report.index import FOLDER, with_folder
from wflopt.benchmarks.report.measures.run_table import ROWS_AT_A_TIME
from wflopt.benchmarks.report.measures.scoring import TROUBLES
from wflopt.benchmarks.report.tables.by_method import WorstRun
from wflopt.benchmarks.report.tables.cells import NO_RESULT
from wflopt.benchmarks.report.tables.sections import Section
from wflopt.core.display import printable
from wflopt.core.tables import Table, csv_text, markdown_text
from wflopt.plots.labels import method_titles
from wflopt.plots.picture import Picture

_TERMINAL_WIDTH = 100
_LONGEST_FILE_NAME = 80
_FIRST_NUMBER = re.compile(r"(?:[<>] ?|at least )?(-?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?)")
_MISSING_RUNS = (NO_RESULT, *TROUBLES)


@dataclass(frozen=True)
class Report:
    title: str
    facts: list[str]
    """How the numbers were made."""
    runs: pd.DataFrame = field(repr=False)
    answers: list[Section] = field(repr=False)
    """One for each problem."""
    figures: dict[str, tuple[str, Picture]] = field(repr=False)
    """By file name: the caption and the figure."""
    paired: pd.DataFrame | None = field(default=None, repr=False)
    """The rows of paired.csv."""
    terms: dict[str, str] = field(default_factory=dict, repr=False)
    """What the report's words and methods mean."""
    contradictions: list[str] = field(default_factory=list)
    """A line for each method whose runs contradict the optimum, and were set aside."""
    false_bounds: list[str] = field(default_factory=list)
    """A line for each of a user's methods that gave a bound above a checked schedule."""
    new_bests: list[str] = field(default_factory=list)
    """A line for each open instance of a library whose best known schedule a method beat."""
    marks: Table | None = field(default=None, repr=False)
    """A row for each submission, if there are any."""
    folder: Path = Path()
    """For the commands in the terminal. No file mentions it, so that the folder can move."""

    @property
    def details(self) -> list[Table]:
        return [table for answer in self.answers for table in answer.details]

    @property
    def findings(self) -> dict[str, list[str]]:
        return {title: own for answer in self.answers for title, own in answer.findings.items()}

    @property
    def worst(self) -> list[WorstRun]:
        return [run for answer in self.answers for run in answer.worst]

    @property
    def tables(self) -> list[Table]:
        return [table for answer in self.answers for table in answer.tables] + self.details

    @property
    def alerts(self) -> list[str]:
        """What every form of the report shows first."""
        lines = [f"CONTRADICTION: {line}" for line in self.contradictions]
        lines += [f"FALSE BOUND: {line}" for line in self.false_bounds]
        lines += [f"NEW BEST: {line}" for line in self.new_bests]
        return list(map(printable, lines))

    def __str__(self) -> str:
        return with_folder(self.summary, self.folder)

    @cached_property
    def summary(self) -> str:
        """For a terminal, with FOLDER in place of the folder."""
        parts = ["\n".join(map(printable, [self.title, *self.alerts, *self.facts]))]
        for answer in self.answers:
            parts.append("\n".join([f"== {answer.heading}", *map(_wrapped, answer.sentences)]))
            parts += map(str, answer.tables)
            worst = {run.method: run for run in reversed(answer.worst)}
            for run in filter(None, map(worst.get, answer.users_methods)):
                heading = printable(f"Worst of {run.method}: {run.gap}")
                parts.append(f"{heading}\n  {run.command(FOLDER)}")
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        parts = [f"<p><strong>{html.escape(alert)}</strong></p>" for alert in self.alerts]
        parts += map(_paragraph, self.facts)
        for answer in self.answers:
            parts += [f"<h4>{html.escape(answer.heading)}</h4>", *map(_paragraph, answer.sentences)]
            parts += [table._repr_html_() for table in answer.tables]
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    @cached_property
    def table_names(self) -> dict[str, str]:
        """By title, a name that is safe for a file, a LaTeX label and a link."""
        names: dict[str, str] = {}
        for number, table in enumerate(self.tables, start=1):
            name = name_for(table.title)
            names[table.title] = f"{name}-{number}" if name in names.values() else name
        return names

    @cached_property
    def table_latex(self) -> dict[str, str]:
        """By title, a fragment with a label."""
        titles = method_titles(self.runs["method"].unique())
        return {
            table.title: latex.table_fragment(
                latex.in_plain_words(table, titles), self.table_names[table.title]
            )
            for table in self.tables
        }

    def texts(self, pictures: Mapping[str, bytes]) -> dict[str, str]:
        """The documents and the LaTeX fragments, each by its path within the folder."""
        fragments = self.table_latex
        texts = {
            "tables.md": self._markdown(),
            "tables.tex": latex.document(
                self.title, self.alerts, self.facts, [*fragments.values()]
            ),
            "report.html": self._page(pictures),
        }
        for title, name in self.table_names.items():
            texts[f"tables/{name}.tex"] = fragments[title]
        for name, (caption, figure) in self.figures.items():
            texts[f"{name}.tex"] = latex.figure_fragment(name, caption, figure.get_figwidth())
        return {name: text + "\n" for name, text in texts.items()}

    def csv_tables(self) -> dict[str, pd.DataFrame]:
        tables = {"results.csv": self.runs, "paired.csv": self.paired}
        if self.marks is not None:
            tables["marks.csv"] = pd.DataFrame(self.marks.rows, columns=self.marks.header)
        return {name: table for name, table in tables.items() if table is not None}

    def _page(self, pictures: Mapping[str, bytes]) -> str:
        """One HTML file that needs no network. `pictures` has each figure as a PNG."""
        pages = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
            autoescape=True,
            trim_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        pages.filters.update(printable=printable, sort_key=sort_key)
        encoded = {name: base64.b64encode(png).decode() for name, png in pictures.items()}
        return pages.get_template("report.html").render(report=self, pictures=encoded)

    def _markdown(self) -> str:
        parts = [
            f"# {markdown_text(self.title)}",
            *(f"> **{markdown_text(alert)}**" for alert in self.alerts),
            *map(markdown_text, self.facts),
        ]
        for answer in self.answers:
            parts += [f"## {answer.heading}", *map(markdown_text, answer.sentences)]
            parts += map(self._table_markdown, answer.tables)
        if self.details:
            parts += ["## In detail", *map(self._table_markdown, self.details)]
        if self.worst:
            parts.append("In this folder, these commands run the worst instances again:")
            parts.append("\n".join(f"    {run.command()}" for run in self.worst))
        for name, (caption, _) in self.figures.items():
            parts += [f"![{name}]({name}.png)", markdown_text(caption)]
        return "\n\n".join(parts)

    def _table_markdown(self, table: Table) -> str:
        findings = map(markdown_text, self.findings.get(table.title, []))
        return "\n\n".join([table.markdown().rstrip(), *findings])


def name_for(title: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", title.lower()))[:_LONGEST_FILE_NAME]


def sort_key(cell: str) -> str:
    """A group and a number. A figure that lacks runs sorts after those that have them all."""
    number = _FIRST_NUMBER.match(cell)
    if number is None:
        return "2 0"
    lacks_runs = any(cause in cell for cause in _MISSING_RUNS)
    return f"{int(lacks_runs)} {number[1].replace(',', '')}"


def _wrapped(sentence: str) -> str:
    """No name is broken, so that it can be copied."""
    return textwrap.fill(
        printable(sentence), _TERMINAL_WIDTH, break_long_words=False, break_on_hyphens=False
    )


def _paragraph(text: str) -> str:
    return f"<p>{html.escape(printable(text))}</p>"


def csv_in_parts(table: pd.DataFrame) -> Iterator[str]:
    """Safe to open in a spreadsheet. The whole text would take more memory than the table."""
    yield table.head(0).rename(columns=csv_text).to_csv(index=False, lineterminator="\n")
    texts = table.select_dtypes(exclude=["number", "bool"])
    risky = [
        name for name in texts if any(csv_text(one) is not one for one in texts[name].unique())
    ]
    for start in range(0, len(table), ROWS_AT_A_TIME):
        part = table.iloc[start : start + ROWS_AT_A_TIME].astype(object)  # These print quicker.
        for name in risky:
            part[name] = pd.Series(map(csv_text, part[name]), part.index, dtype=object)
        yield part.to_csv(header=False, index=False, lineterminator="\n")
