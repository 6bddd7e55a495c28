"""Each lesson runs from top to bottom, and each of its cells can run again."""

import re
from pathlib import Path

import nbformat
import pytest
from lesson_answers import ANSWERS
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from notebooks import NUMBERS, QUICK, Lesson

from wflopt import Instance


@pytest.mark.usefixtures("no_warnings")
@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.slow
def test_a_cell_prints_the_same_when_it_runs_again_after_later_ones(number, capsys):
    lesson = Lesson(number, QUICK.get(number))
    solutions = iter(lesson.solutions)
    cells = [
        next(solutions) if "answer" in tags else cell
        for cell, tags in zip(lesson.cells, lesson.tags, strict=True)
    ]

    def printed_by(cell):
        capsys.readouterr()
        lesson.run(cell)
        return re.sub(r"(proved in|seconds:) .*", "", capsys.readouterr().out)

    first = {cell: printed_by(cell) for cell in cells}
    assert {cell: printed_by(cell) for cell in reversed(cells)} == first
    assert all(lesson.check(exercise) for exercise in range(len(lesson.solutions)))
    assert not re.search(r"(?i)phones? \[?\d", "".join(first.values()))
    # No lesson's model has a drift term, so none of its instances may have one that counts.
    values = [*lesson.names.values(), *lesson.names.get("fleets", ())]
    assert all(one.pooled or not one.drift_weight for one in values if isinstance(one, Instance))


def test_lesson_6s_model_finds_the_optimum_of_its_random_fleets():
    lesson = Lesson(6, QUICK[6] | {'"lognormal", 8': '"lognormal", 3'}).run_through("optima =")
    cost = lesson["solve_by_tangents(order_model(fleets[2]))[1]"]
    assert cost == pytest.approx(lesson["optima[2]"], rel=1e-6)


def run_in_a_kernel(sources, folder):
    notebook = new_notebook(cells=list(map(new_code_cell, sources)))
    resources = {"metadata": {"path": folder}}
    NotebookClient(notebook, timeout=300, allow_errors=True, resources=resources).execute()
    return [cell.outputs for cell in notebook.cells]


@pytest.mark.slow
@pytest.mark.parametrize("number", NUMBERS)
def test_a_whole_lesson_runs_twice_in_a_kernel_with_each_kind_of_answer(number, tmp_path):
    lesson = Lesson(number)
    nbformat.validate(nbformat.read(lesson.path, as_version=4))
    exercises = zip(lesson.solutions, ANSWERS[number], strict=True)
    sources, verdicts = [], {}
    for cell, tags in zip(lesson.cells, lesson.tags, strict=True):
        sources += [cell, cell]
        if "check" in tags:
            verdicts[len(sources) - 1] = "Not yet. "
            solution, answers = next(exercises)
            for code, verdict in [
                (f"{solution}\n{solution}", "Correct. "),
                (answers.code(answers.rounded), "Correct. "),
                (answers.code(answers.wrong), "Not yet. "),
                (answers.code(answers.wrong_type), "Not yet. "),
            ]:
                sources += [code, cell]
                verdicts[len(sources) - 1] = verdict
    shown = run_in_a_kernel(sources, tmp_path)

    outputs = [output for outputs in shown for output in outputs]
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert not [o for o in outputs if re.search("WARNING|ERROR", o.get("text", ""))]
    assert any("image/png" in output.get("data", ()) for output in outputs)
    for place, verdict in verdicts.items():
        assert shown[place][-1]["data"]["text/plain"].startswith(verdict), sources[place - 1]


@pytest.mark.slow
def test_a_notebook_shows_an_input_error_as_one_line_that_counts_from_0(tmp_path):
    lines = {
        "raise grade.Refusal('No order meets them.')": "No order meets them.",
        "wflopt.Fleet([5, 0], 1)": "rate[1]: must be greater than 0, but is 0",
        "wflopt.Deadline(-1)": "deadline must be greater than 0, but is -1",
        "wflopt.evaluate(two, [0, 0])": "device '1' (index 0) uploads twice",
        "wflopt.evaluate(two, ['Bo'])": "device 'Bo' is not in the fleet, which has '1', '2'",
    }
    start = "import wflopt; from wflopt.lessons import grade; two = wflopt.generate(size=2)"
    _, *shown = run_in_a_kernel([start, *lines], tmp_path)
    assert [error.traceback for [error] in shown] == [[line] for line in lines.values()]


def test_copying_keeps_a_students_work_and_leaves_out_the_solutions(command):
    code, out, _ = command("lessons class")
    assert (code, out.count("works"), len(list(Path("class").iterdir()))) == (0, 4, 6)
    Path("class/1-one-round.ipynb").write_text("mine")
    assert "kept" in command("lessons class --solutions")[1]
    assert Path("class/1-one-round.ipynb").read_text() == "mine"
    assert len(list(Path("class/solutions").iterdir())) == 6
