"""Running a lesson's cells without a kernel, as a student who edits them would."""

import json
import re

import matplotlib.pyplot as plt

from wflopt.lessons.copying import HOME


class Lesson:
    """`edits` maps text in the code cells to what the student types in its place."""

    def __init__(self, number, edits=None):
        path = next(HOME.glob(f"{number}-*.ipynb"))
        cells = [c for c in json.loads(path.read_text())["cells"] if c["cell_type"] == "code"]
        self.cells = ["".join(cell["source"]) for cell in cells]
        self.tags = [cell["metadata"].get("tags", []) for cell in cells]
        for old, new in (edits or {}).items():
            assert any(old in cell for cell in self.cells), old
            self.cells = [cell.replace(old, new) for cell in self.cells]
        solutions = (HOME / f"solutions/{path.stem}.md").read_text()
        self.solutions = re.findall(r"```python\n(.*?)```", solutions, re.S)
        self.names = {}

    def __getitem__(self, expression):
        return eval(expression, self.names)

    def run(self, code):
        exec(code.replace("plt.show()", ""), self.names)
        plt.close("all")

    def run_through(self, text):
        """Run the cells up to the first that holds this text."""
        last = next(i for i, cell in enumerate(self.cells) if text in cell)
        for cell in self.cells[: last + 1]:
            self.run(cell)
        return self

    def check(self, exercise):
        """Run an exercise's check, and return its verdict."""
        checks = [cell for cell, tags in zip(self.cells, self.tags, strict=True) if "check" in tags]
        *before, last = checks[exercise].splitlines()
        self.run("\n".join(before))
        return self[last]

    def solve(self):
        """Run every cell, with the solutions as the answers. Returns the verdicts."""
        verdicts = []
        for cell, tags in zip(self.cells, self.tags, strict=True):
            if "answer" in tags:
                self.run(self.solutions[len(verdicts)])
            elif "check" in tags:
                verdicts.append(self.check(len(verdicts)))
            else:
                self.run(cell)
        return verdicts
