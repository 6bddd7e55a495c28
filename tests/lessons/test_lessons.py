"""Each lesson runs from top to bottom: unanswered, with wrong answers, and with the solutions."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from wflopt.lessons import grade
from wflopt.lessons.copying import HOME

WRONG = {
    "1": ["best_order = [3, 0, 1, 2]", "predicted = 14", "chosen = [3, 0, 2, 1]"],
    "2": ["first_start = printed", "least_loss = least_cost", "best_order = [0, 1, 2, 3]"],
    "3": ["cost_with_three = cost", "result = wflopt.solve(instance)"],
    "4": [
        "dominates = lambda i, j: rate[i] / upload_time[i] > rate[j] / upload_time[j]",
        "rescaled_choice = solve(textbook(*in_years))[1]",
    ],
    "5": ["two_phones = wflopt.generate('lognormal', 2, load=1e6)", "least_cost = 1"],
}


@pytest.mark.parametrize("path", sorted(HOME.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_lesson_runs_and_its_checks_tell_right_from_wrong(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    solutions = re.findall(
        r"```python\n(.*?)```", (HOME / f"solutions/{path.stem}.md").read_text(), re.S
    )
    answers, cells, checks = zip(WRONG[path.name[0]], solutions, strict=True), [], []
    for cell in notebook.cells:
        cells.append(cell)
        if "check" in cell.metadata.get("tags", ()):
            checks.append(cell)
            for answer in next(answers):
                checks.append(nbformat.v4.new_code_cell(cell.source))
                cells += [nbformat.v4.new_code_cell(answer), checks[-1]]
    notebook.cells = cells
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()

    said = [cell.outputs[-1]["data"]["text/plain"] for cell in checks]
    assert len(said) == 3 * len(solutions)
    assert all(text.startswith("Not yet. Fill in") for text in said[0::3]), said
    assert all(text.startswith("Not yet.") and "Fill in" not in text for text in said[1::3]), said
    assert all(text.startswith("Correct.") for text in said[2::3]), said
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)


@pytest.mark.parametrize("answer", ["abc", [9], [0, 0], [], 1.5, float("nan")])
def test_a_malformed_answer_gets_a_comment_and_no_traceback(answer, phones):
    assert not grade.order(phones, answer)
    assert not grade.optimum(phones, answer)


def test_copying_keeps_a_students_work_and_leaves_out_the_solutions(command):
    code, out, _ = command("lessons class")
    assert (code, out.count("works"), len(list(Path("class").iterdir()))) == (0, 4, 5)
    Path("class/1-one-round.ipynb").write_text("mine")
    assert "kept" in command("lessons class --solutions")[1]
    assert Path("class/1-one-round.ipynb").read_text() == "mine"
    assert len(list(Path("class/solutions").iterdir())) == 5
