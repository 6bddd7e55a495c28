"""Lesson 6 runs to its end, whatever heuristic a student writes."""

import re

import pytest
from notebooks import QUICK, Lesson

from wflopt.lessons import grade
from wflopt.solvers.run import runner

pytestmark = pytest.mark.slow


def finish(capsys, body=None, edits=QUICK[6]):
    """The last verdict, the table, the picture and the last cell's text. Without a body for the
    heuristic, it is the hinted solution."""
    lesson = Lesson(6, edits)
    if body:
        lesson.solutions[-1] = f"def my_heuristic(instance, rng):\n    {body}"
    *_, table_cell, worst_case_cell = lesson.cells
    del lesson.cells[-2:], lesson.tags[-2:]
    verdict = lesson.solve()[-1]
    table = lesson.run(table_cell)
    capsys.readouterr()
    picture = lesson.run(worst_case_cell)
    return verdict, table, picture, capsys.readouterr().out


def charted_gap(picture, text):
    """In percent. The text must state the gap between the two charts."""
    yours, optimal = (float(re.search(r"objective (\S+),", a.get_title())[1]) for a in picture.axes)
    stated = float(re.search(r"chart has a gap of (\S+)%", text)[1])
    assert 100 * (yours / optimal - 1) == pytest.approx(stated, rel=1e-4, abs=2e-3)
    return stated


def test_the_hinted_solution_gets_a_worst_case_beyond_its_table(capsys):
    verdict, table, picture, text = finish(capsys, edits={})
    assert verdict
    assert "The worst gap found" in text
    assert charted_gap(picture, text) > float(table.loc["yours", "largest gap"][:-1]) > 0


def test_a_gap_that_the_search_misses_is_charted_from_the_table(capsys):
    named = "instance.fleet.name[0] == 'Ada'"  # Only the table's phones have names.
    body = f"return range(8) if {named} else wflopt.solve(instance).schedule.order"
    _, table, picture, text = finish(capsys, body)
    assert "no gap above your table's" in text
    assert charted_gap(picture, text) == float(table.loc["yours", "largest gap"][:-1])


def test_a_random_heuristic_gets_the_chart_of_one_run(capsys):
    verdict, _, picture, text = finish(capsys, "return rng.permutation(len(instance.fleet))")
    assert not verdict
    assert "Your heuristic is random" in text
    assert charted_gap(picture, text) > 0


def test_a_heuristic_for_one_size_is_shown_a_fleet_on_which_it_fails(capsys):
    _, _, picture, text = finish(capsys, "return range(8)")
    assert "fails (invalid) on this fleet: position 7 is not in a fleet of 1" in text
    assert charted_gap(picture, text) > 0


def test_only_an_optimal_heuristic_is_told_that_it_has_no_gap(capsys):
    verdict, _, picture, text = finish(capsys, "return wflopt.solve(instance).schedule.order")
    assert (bool(verdict), picture) == (True, None)
    assert "Your table has no gap" in text


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("return 1 / 0", "It crashes on a fleet of 8: ZeroDivisionError"),
        ("while True: pass", "Does each of its loops end?"),
    ],
)
def test_a_heuristic_that_never_answers_is_told_why(body, says, capsys, monkeypatch):
    monkeypatch.setattr(grade, "METHOD_SECONDS", 0.5)
    monkeypatch.setattr(runner, "FIRST_CALL_SECONDS", 0.5)
    verdict, table, picture, text = finish(capsys, body)
    assert says in verdict.comment
    assert (bool(verdict), "yours" in table.index, picture) == (False, False, None)
    assert "does not run yet" in text
