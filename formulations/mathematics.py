"""A model's mathematics, with what each row means: as text, LaTeX or Markdown."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wflopt.core import Deadline, Goal, TotalBatch
from wflopt.core.tables import Shown, Table, latex_text, markdown_text

_WRITTEN = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
KINDS = tuple(kind for kind in _WRITTEN if kind != "shared")
_PLAIN = {r"\le": "<=", r"\ge": ">=", r"^{\prime}": "'", r" \quad": "", "\\": ""}


@dataclass(frozen=True)
class Mathematics(Shown):
    title: str
    objective: str
    symbols: str
    rows: dict[str, list[str]]
    """By name: the formula in LaTeX, and its meaning."""
    sizes: Mapping[str, int]
    notes: list[str]

    def table(self) -> Table:
        rows = [[_plain(f), str(self.sizes[name]), why] for name, (f, why) in self.rows.items()]
        title = f"{self.title}. Minimise {_plain(self.objective)}"
        notes = [self.symbols, *self.notes]
        return Table(title, ["subject to", "rows", "meaning"], rows, notes, text_columns=(0, 2))

    def latex(self) -> str:
        """A whole document."""
        rows = [
            rf"${formula}$ & {self.sizes[name]} & {latex_text(meaning)} \\"
            for name, (formula, meaning) in self.rows.items()
        ]
        return "\n".join([
            r"\documentclass{article}", r"\usepackage[margin=2cm]{geometry}",
            r"\usepackage{booktabs}", r"\begin{document}",
            rf"\section*{{{latex_text(self.title)}}}", rf"Minimise ${self.objective}$ subject to",
            r"\begin{center}\renewcommand{\arraystretch}{1.4}",
            r"\begin{tabular}{p{8.5cm}rp{6.5cm}}", r"\toprule", r"constraint & rows & meaning \\",
            r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", r"\end{center}",
            *(latex_text(note) + r"\par" for note in (self.symbols, *self.notes)),
            r"\end{document}", "",
        ])  # fmt: skip

    def markdown(self) -> str:
        rows = [f"| $`{formula}`$ | {meaning} |" for formula, meaning in self.rows.values()]
        table = "\n".join(["| subject to | meaning |", "|---|---|", *rows])
        parts = [f"### {self.title}", markdown_text(self.symbols), f"Minimise $`{self.objective}`$"]
        return "\n\n".join([*parts, table]) + "\n"


def mathematics(
    kind: str, sizes: Mapping[str, int] | None = None, goal: Goal | None = None, *notes: str
) -> Mathematics:
    """With `sizes`, the rows that one instance's model has; without, all that it can have."""
    written = _WRITTEN[kind]
    rows = {name: _WRITTEN["shared"][name] for name in written["shared"]} | written["rows"]
    objective = written["objective"]
    if sizes is not None:
        rows = {name: row for name, row in rows.items() if sizes.get(name)}
    if isinstance(goal, TotalBatch):
        objective = "V"
    elif isinstance(goal, Deadline):
        objective = re.sub(r" \+ B [Vt]", "", objective)
        notes = (f"The deadline holds the round to V <= {goal.deadline:g}.", *notes)
    return Mathematics(written["title"], objective, written["symbols"], rows, sizes or {}, [*notes])


def _plain(latex: str) -> str:
    for macro, text in _PLAIN.items():
        latex = latex.replace(macro, text)
    return re.sub(r"_\{(\w+)\}", r"_\1", latex)
