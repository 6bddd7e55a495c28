"""The formats of a model's file, and writing one by Pyomo's own writers."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pyomo.environ as pyo

from wflopt.files.new_files import replacing

FORMATS: dict[str, dict[str, bool]] = {
    "lp": {},
    # GLPK refuses the section OBJSENSE. Without it, every solver minimises.
    "mps": {"skip_objective_sense": True},
    "nl": {"export_defined_variables": False},
}
"""With the options of each one's writer."""
_COMMENT_MARKS = {"lp": "\\", "mps": "*"}


def format_of(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def files_of(path: Path) -> list[Path]:
    """NL numbers its variables and rows. Solvers look for their names in two files beside it."""
    endings = (".col", ".row") if format_of(path) == "nl" else ()
    return [path, *map(path.with_suffix, endings)]


@contextmanager
def drafts_of(path: Path) -> Iterator[list[Path]]:
    """One for each of its files. None is replaced until all are complete."""
    with ExitStack() as stack:
        yield [stack.enter_context(replacing(file)) for file in files_of(path)]


def write_model(model: Any, drafts: list[Path], comments: list[str]) -> None:
    kind = format_of(drafts[0])
    for variable in model.component_data_objects(pyo.Var):
        if not variable.fixed:  # In NL, a solver would get its value as a start.
            variable.clear()
    with tempfile.TemporaryDirectory() as folder:
        body, *names = files_of(Path(folder) / f"body.{kind}")
        model.write(str(body), io_options=FORMATS[kind] | {"symbolic_solver_labels": True})
        with drafts[0].open("w", encoding="utf-8") as file, body.open(encoding="utf-8") as rows:
            if kind == "nl":  # It has comments only at the ends of lines.
                file.write(f"{rows.readline().rstrip()}. {' '.join(comments)}\n")
            else:
                file.writelines(f"{_COMMENT_MARKS[kind]} {line}\n" for line in comments)
            # SCIP cannot read a square as Pyomo spells it in LP.
            file.writelines(row.replace(" ^ 2", " ^2") for row in rows)
        for written, draft in zip(names, drafts[1:], strict=True):
            shutil.copyfile(written, draft)
