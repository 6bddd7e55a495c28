"""A report, and its files: CSV, Markdown, LaTeX, figures and one HTML page."""

import base64
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd

from ..core.display import printable
from ..core.tables import Table, csv_text, latex_text, markdown_text
from ..plots.style import Picture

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

    def __str__(self) -> str:
        heading = "\n".join(map(printable, [self.title, *self.facts]))
        # A note that an earlier table has shown is not printed again.
        shown: set[str] = set()
        tables = []
        for table in self.tables:
            notes = [note for note in table.notes if note not in shown or note.startswith("*")]
            shown.update(notes)
            tables.append(Table(table.title, table.header, table.rows, notes, table.text_columns))
        return "\n\n".join([heading, *map(str, tables)])

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self.tables)

    def write(self, folder: Path) -> None:
        tables = self.tables + self.details
        text_columns = self.runs.select_dtypes(exclude=["number", "bool"])
        self.runs.assign(**text_columns.map(csv_text)).to_csv(folder / "results.csv", index=False)
        for name, (_, figure) in self.figures.items():
            figure.save_pdf_and_png(folder, name)

        markdown = [f"# {markdown_text(self.title)}", *map(markdown_text, self.facts)]
        markdown += [table.markdown() for table in tables]
        markdown += [f"![{name}]({name}.png)\n\n{text}" for name, (text, _) in self.figures.items()]
        latex = [
            r"\documentclass{article}",
            r"\usepackage[margin=2cm]{geometry}",
            r"\usepackage{booktabs,graphicx}",
            r"\begin{document}",
            rf"\section*{{{latex_text(self.title)}}}",
            *(latex_text(fact) + r"\par" for fact in self.facts),
            *(table.latex() for table in tables),
            r"\end{document}",
        ]
        images = {
            text: base64.b64encode((folder / f"{name}.png").read_bytes()).decode()
            for name, (text, _) in self.figures.items()
        }
        pages = jinja2.Environment(loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True)
        for name, text in {
            "tables.md": "\n\n".join(markdown),
            "tables.tex": "\n".join(latex),
            "report.html": pages.get_template("report.html").render(report=self, images=images),
        }.items():
            (folder / name).write_text(text + "\n", encoding="utf-8")
