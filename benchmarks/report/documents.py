"""A report, and its files: CSV, Markdown, LaTeX, figures and one HTML page."""

import base64
import html
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd

from wflopt.core.display import printable
from wflopt.core.tables import Table, csv_text, latex_text, markdown_text
from wflopt.files.atomic import replacing
from wflopt.plots.style import Picture

_TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Report:
    title: str
    facts: list[str]
    """How the numbers were made."""
    runs: pd.DataFrame = field(repr=False)
    tables: list[Table] = field(repr=False)
    details: list[Table] = field(repr=False)
    """Tables for the files, but not for the terminal."""
    figures: dict[str, tuple[str, Picture]] = field(repr=False)
    """By file name: the caption and the figure."""
    contradictions: list[str] = field(default_factory=list)
    """A line for each method whose runs contradict the optimum, and were set aside."""
    false_bounds: list[str] = field(default_factory=list)
    """A line for each of a user's methods that gave a bound above a checked schedule."""

    @property
    def alerts(self) -> list[str]:
        """What every form of the report shows first."""
        lines = [f"CONTRADICTION: {line}" for line in self.contradictions]
        lines += [f"FALSE BOUND: {line}" for line in self.false_bounds]
        return list(map(printable, lines))

    def __str__(self) -> str:
        heading = "\n".join(map(printable, [self.title, *self.alerts, *self.facts]))
        # A note that an earlier table has shown is not printed again.
        shown: set[str] = set()
        tables = []
        for table in self.tables:
            notes = [note for note in table.notes if note not in shown or note.startswith("*")]
            shown.update(notes)
            tables.append(Table(table.title, table.header, table.rows, notes, table.text_columns))
        return "\n\n".join([heading, *map(str, tables)])

    def _repr_html_(self) -> str:
        alerts = [f"<p><strong>{html.escape(alert)}</strong></p>" for alert in self.alerts]
        facts = [f"<p>{html.escape(printable(fact))}</p>" for fact in self.facts]
        return "".join([*alerts, *facts, *(table._repr_html_() for table in self.tables)])

    def write(self, folder: Path) -> None:
        """No file is replaced until all are written, so a failure leaves the earlier report."""
        with ExitStack() as stack:

            def draft(name: str) -> Path:
                return stack.enter_context(replacing(folder / name))

            self._safe_for_spreadsheets().to_csv(draft("results.csv"), index=False)
            images = {}
            for name, (caption, figure) in self.figures.items():
                figure.save(draft(f"{name}.pdf"))
                figure.save(png := draft(f"{name}.png"))
                images[caption] = base64.b64encode(png.read_bytes()).decode()
            for name, text in {
                "tables.md": self._markdown(),
                "tables.tex": self._latex(),
                "report.html": self._page(images),
            }.items():
                draft(name).write_text(text + "\n", encoding="utf-8")

    def _safe_for_spreadsheets(self) -> pd.DataFrame:
        table = self.runs.copy()
        for name in table.select_dtypes(exclude=["number", "bool"]):
            table[name] = pd.Series(map(csv_text, table[name]), table.index, dtype=object)
        return table.rename(columns=csv_text)

    def _markdown(self) -> str:
        parts = [
            f"# {markdown_text(self.title)}",
            *(f"> **{markdown_text(alert)}**" for alert in self.alerts),
            *map(markdown_text, self.facts),
            *(table.markdown() for table in self.tables + self.details),
            *(f"![{name}]({name}.png)\n\n{text}" for name, (text, _) in self.figures.items()),
        ]
        return "\n\n".join(parts)

    def _latex(self) -> str:
        lines = [
            r"\documentclass{article}",
            r"\usepackage[margin=2cm]{geometry}",
            r"\usepackage{booktabs,graphicx}",
            r"\begin{document}",
            rf"\section*{{{latex_text(self.title)}}}",
            *(rf"\textbf{{{latex_text(alert)}}}\par" for alert in self.alerts),
            *(latex_text(fact) + r"\par" for fact in self.facts),
            *(table.latex() for table in self.tables + self.details),
            r"\end{document}",
        ]
        return "\n".join(lines)

    def _page(self, images: dict[str, str]) -> str:
        pages = jinja2.Environment(loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True)
        return pages.get_template("report.html").render(report=self, images=images)
