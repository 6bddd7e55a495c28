"""A model's mathematics, read from its module's docstring and shown as text, LaTeX or Markdown.

The docstring has a title, and then the sections `Symbols`, `Minimise` and `Subject to`. In the
last, each row is a line `name: formula` and, further indented, a line with its meaning.
"""

import ast
import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import NamedTuple

from wflopt.core import Instance
from wflopt.core.display import some_of
from wflopt.core.tables import Shown, Table, latex_text, markdown_text

_IN_LATEX = {
    r"<=": r"\\le",
    r">=": r"\\ge",
    r"\b(sum|min|tau|kappa|lambda|mu|in)(?![a-z])": r"\\\1",
    r"_(\w\w)\b": r"_{\1}",
    r"'": r"^{\\prime}",
    r", (?=.*(=|\\le))": r", \\quad ",
    r" or ": r" \\quad or \\quad ",
}


class Row(NamedTuple):
    formula: str
    meaning: str


_CONSTRAINT = Row(
    "lo <= sum_i (f_i x_i + g_i D_i) + k V <= hi",
    "the instance's constraints, each with its numbers",
)
_COST_TERMS = {
    "selected": Row("kappa_i x_i", "kappa: the cost of taking part."),
    "left_out": Row("lambda_i (1 - x_i)", "lambda: the cost of being left out."),
    "batch": Row("mu_i D_i", "mu: the cost of a sample."),
}
_WHOLE_BATCHES = {
    "whole_samples": Row("D_i = k_i", "k is an integer, so batches are whole"),
    "one_sample": Row("D_i >= x_i", "each device that takes part (x = 1) has a sample"),
}


@dataclass(frozen=True)
class Mathematics(Shown):
    title: str
    objective: str
    symbols: str
    rows: dict[str, Row]
    """By the name that the row has in the model."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def on_instance(self, instance: Instance, sizes: Mapping[str, int], note: str) -> "Mathematics":
        """With only the rows that one instance's model has, and their counts."""
        goal, objective, notes = instance.goal, self.objective, [note]
        if goal.total_batch is not None:
            objective = "V"
        if goal.deadline is not None:
            objective = re.sub(r" \+ B [Vt]", "", objective)
            notes.insert(0, f"The deadline holds the round to V <= {goal.deadline:g}.")
        possible = self.rows | _WHOLE_BATCHES
        rows = {name: row for name, row in possible.items() if sizes.get(name)}
        if instance.constraints:
            rows["constraint"] = _CONSTRAINT
            notes.append(f"The constraints are {some_of(instance.constraint_rows.names)}.")
        if instance.costs:
            objective, note = _with_costs(objective, instance, selects="someone" in rows)
            notes.append(note)
        return replace(self, objective=objective, rows=rows, sizes=sizes, notes=notes)

    def table(self) -> Table:
        rows = [
            [row.formula, str(self.sizes[name]), row.meaning] for name, row in self.rows.items()
        ]
        title = f"{self.title}. Minimise {self.objective}"
        notes = [self.symbols, *self.notes]
        return Table(title, ["subject to", "rows", "meaning"], rows, notes, text_columns=(0, 2))

    def latex(self) -> str:
        """A whole document."""
        rows = [
            rf"${_latex(formula)}$ & {self.sizes[name]} & {latex_text(meaning)} \\"
            for name, (formula, meaning) in self.rows.items()
        ]
        return "\n".join([
            r"\documentclass{article}", r"\usepackage[margin=2cm]{geometry}",
            r"\usepackage{booktabs}", r"\begin{document}",
            rf"\section*{{{latex_text(self.title)}}}",
            rf"Minimise ${_latex(self.objective)}$ subject to",
            r"\begin{center}\renewcommand{\arraystretch}{1.4}",
            r"\begin{tabular}{p{8.5cm}rp{6.5cm}}", r"\toprule", r"constraint & rows & meaning \\",
            r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", r"\end{center}",
            *(latex_text(note) + r"\par" for note in (self.symbols, *self.notes)),
            r"\end{document}", "",
        ])  # fmt: skip

    def markdown(self) -> str:
        rows = [f"| $`{_latex(row.formula)}`$ | {row.meaning} |" for row in self.rows.values()]
        table = "\n".join(["| subject to | meaning |", "|---|---|", *rows])
        parts = [
            f"### {self.title}",
            markdown_text(self.symbols),
            f"Minimise $`{_latex(self.objective)}`$",
        ]
        return "\n\n".join([*parts, table]) + "\n"


def _with_costs(objective: str, instance: Instance, *, selects: bool) -> tuple[str, str]:
    """The objective with the terms that the model can change, and a note on them."""
    charges = instance.charges._asdict()
    parts = [part for part in (_COST_TERMS if selects else ["batch"]) if charges[part].any()]
    note = f"The costs are {some_of([cost.name for cost in instance.costs])}."
    if parts:
        terms = " + ".join(_COST_TERMS[part].formula for part in parts)
        objective = " or ".join(f"{one} + sum_i ({terms})" for one in objective.split(" or "))
        note = " ".join([note, *(_COST_TERMS[part].meaning for part in parts)])
    if not selects and charges["selected"].any():
        note += " What taking part costs is constant, and left out."
    return objective, note


def mathematics(model: ModuleType) -> Mathematics:
    """All the rows that a model can have."""
    # From the source, since `python -OO` drops docstrings.
    docstring = ast.get_docstring(ast.parse(inspect.getsource(model))) or ""
    title, *paragraphs = docstring.split("\n\n")
    sections = {heading: lines for heading, *lines in map(str.splitlines, paragraphs)}
    lines = [line.strip() for line in sections["Subject to"]]
    rows = {}
    for statement, meaning in zip(lines[::2], lines[1::2], strict=True):
        name, formula = statement.split(": ")
        rows[name] = Row(formula, meaning)
    symbols = " ".join(line.strip() for line in sections["Symbols"])
    return Mathematics(title.removesuffix("."), sections["Minimise"][0].strip(), symbols, rows)


def _latex(formula: str) -> str:
    for plain, macro in _IN_LATEX.items():
        formula = re.sub(plain, macro, formula)
    return formula
