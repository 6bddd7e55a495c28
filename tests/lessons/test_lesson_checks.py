"""Whatever a student hands in, the check says what is wrong with it, and nothing breaks."""

import ast
import builtins
import re
from functools import cache

import numpy as np
import pytest
from lesson_answers import ANSWERS
from notebooks import NUMBERS, QUICK, Lesson

import wflopt
from wflopt.lessons import grade, naming, rules

pytestmark = pytest.mark.usefixtures("no_warnings")

EXERCISES = [(number, k) for number, answers in ANSWERS.items() for k in range(len(answers))]
NONSENSE = [
    *("True", "'abc'", "b'abc'", "...", "1j", "-1", "10**5000", "float('nan')", "float('inf')"),
    *("[]", "[99]", "[-1]", "[0, 0]", "[0.5]", "[10**5000]", "[None]", "[[0], [0, 1]]", "['Zed']"),
    *("{0: 1}", "iter([0])", "range(10**12)", "np.eye(2)", "np.array(None)", "np.ndarray", "np"),
    *("lambda: 1", "lambda *_: 1 / 0", "lambda *_: np.ones(2)", "__import__('sys').exit", "int"),
    *("wflopt.generate(size=3)", "wflopt.solve(wflopt.generate(size=40, load=1e6))"),
    "wflopt.solve(wflopt.generate(size=2), lambda instance, rng: None)",
    "__import__('cvxpy').Variable(2)",
    "__import__('pyomo.environ').environ.Var([0, 1])",
]


@cache
def solved(number):
    lesson = Lesson(number, QUICK.get(number))
    assert all(lesson.solve())
    return lesson


def verdict(number, exercise, answer):
    """On an expression for the exercise's variable. The solved lesson is left as it was."""
    lesson = solved(number)
    before = dict(lesson.names)
    try:
        lesson.run(ANSWERS[number][exercise].code(answer))
        return lesson.check(exercise)
    finally:
        lesson.names.update(before)


def names_set_by(cells):
    """Those that stay in the notebook, but for imports and loops, which set theirs afresh."""
    names, todo = set(), [node for cell in cells for node in ast.parse(cell).body]
    while todo:
        node = todo.pop()
        if isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.For):
            todo += node.body
        elif not isinstance(node, ast.comprehension):
            todo += ast.iter_child_nodes(node)
    return names


@pytest.mark.parametrize("number", NUMBERS)
def test_every_exercise_has_a_check_a_solution_and_its_answers_here(number):
    lesson = Lesson(number)
    headings = re.findall(r"## Exercise \d", lesson.path.read_text())
    parts = (lesson.tagged("answer"), lesson.tagged("check"), lesson.solutions, ANSWERS[number])
    for _, blank, check, solution, answers in zip(headings, *parts, strict=True):
        assert answers.variable in names_set_by([blank]) & names_set_by([solution])
        assert answers.variable in check


@pytest.mark.parametrize("number", NUMBERS)
def test_no_exercise_overwrites_what_another_cell_sets(number):
    lesson = Lesson(number)
    taken = names_set_by(c for c, tags in zip(lesson.cells, lesson.tags, strict=True) if not tags)
    parts = (lesson.tagged("answer"), lesson.tagged("check"), lesson.solutions)
    for cells in zip(*parts, strict=True):
        assert not names_set_by(cells) & taken
        taken |= names_set_by(cells)


@pytest.mark.parametrize(("number", "exercise"), EXERCISES)
def test_a_right_a_rounded_a_wrong_and_a_mistyped_answer(number, exercise):
    answers = ANSWERS[number][exercise]
    assert verdict(number, exercise, answers.variable)
    assert verdict(number, exercise, answers.rounded)
    wrong = verdict(number, exercise, answers.wrong)
    assert not wrong
    assert "of type" not in wrong.comment
    assert re.match(r"Not yet\. .* of type", repr(verdict(number, exercise, answers.wrong_type)))
    assert repr(verdict(number, exercise, "None")).startswith("Not yet. Fill in")


@pytest.mark.parametrize(("number", "exercise"), EXERCISES)
def test_nonsense_gets_a_comment_and_no_traceback(number, exercise):
    for answer in NONSENSE:
        assert repr(verdict(number, exercise, answer)).startswith("Not yet. "), answer


@pytest.mark.parametrize(("number", "exercise"), EXERCISES)
def test_a_check_with_a_tolerance_states_it_before_and_after_an_answer(number, exercise):
    check = solved(number).tagged("check")[exercise]
    is_exact = "grade.dominance" in check or "grade.counterexample" in check
    for answer in ("None", ANSWERS[number][exercise].variable):
        assert bool(re.search(r"0\.\d+%", verdict(number, exercise, answer).comment)) != is_exact


HURRIED = "wflopt.Instance(wflopt.Fleet([1, 1], 2), 'iid', wflopt.Deadline(3))"
PAIR = "wflopt.Instance(wflopt.Fleet([1, 1], [2, 1]), {}, wflopt.Weights(1, 1))"


@pytest.mark.parametrize(
    ("number", "exercise", "answer", "says"),
    [
        (1, 0, "['Ada', 'Bo']", "Ada, Bo breaks this rule: every phone takes part"),
        (1, 0, "[1, 2, 3, 4]", "from 0, which is Ada, to 3, which is Di"),
        (1, 0, "[1, 'Bo']", "Bo uploads twice"),
        (1, 0, "['ada']", "No phone is called 'ada': choose from 'Ada', 'Bo'"),
        (1, 2, "[0, 1, 2]", "the right phones, in the wrong order"),
        (2, 0, "4.761", "Correct"),
        (2, 0, "np.array(4.761)", "Correct"),
        (2, 0, "4.8", "four significant digits"),
        (2, 1, "5; deadline = 2", "no schedule exists"),
        (2, 2, "[0, 2]", "leaves out Bo and Di"),
        (3, 1, "[left, right]", "this rule: Cy and Di share a charger."),
        (3, 1, "[lent]", "this rule: Bo takes part only if Ada does."),
        (3, 1, "[lent, left, right]", "these rules: Cy and Di share a charger; Bo takes"),
        (4, 0, "lambda i: True", "fails with TypeError"),
        (4, 0, "lambda i, j: rate[i] >= rate[j]", "uploads more slowly than"),
        (4, 0, "lambda i, j: upload_time[i] <= upload_time[j]", "computes more slowly than"),
        (4, 0, "lambda i, j: False", "it misses"),
        (4, 1, "solve(textbook(rate / YEAR**2, upload_time, -1))[1]", "That list is empty"),
        (4, 1, f"[0, 1]; instance = {HURRIED}", "uploads take 4 s, past the deadline of 3 s"),
        (5, 0, "wflopt.Instance(pair, 'iid', wflopt.Deadline(5))", "give weights"),
        (5, 0, "wflopt.Instance(pair, 'iid', wflopt.TotalBatch(5))", "give weights"),
        (5, 0, PAIR.format("'noniid'"), 'must be "iid"'),
        (5, 0, PAIR.format("'iid'"), "takes {Ada, Bo}"),
        (6, 1, "best", "uploads directly after"),
        (6, 1, "range(9); instance = wflopt.generate(size=9, problem='noniid')", "at most 8"),
        (6, 2, "lambda instance: [0]", "rng"),
        (6, 2, "lambda instance, rng: 1 / 0", "crashes on a fleet of 8: ZeroDivisionError"),
        (6, 2, "lambda instance, rng: instance.fleet.name", "fleet.name.index(name)"),
        (6, 2, "lambda instance, rng: best", "'Di' is left out"),
        (6, 2, "lambda instance, rng, held=(i for i in best): range(8)", "cannot be copied"),
    ],
)
def test_a_check_says_what_it_found(number, exercise, answer, says):
    assert says in repr(verdict(number, exercise, answer))


def test_a_method_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(grade, "METHOD_SECONDS", 0.01)
    endless = "lambda instance, rng: (rng.permutation(8) for _ in iter(int, 1))"
    assert "time limit" in verdict(6, 2, endless).comment


@pytest.mark.parametrize("number", NUMBERS)
def test_the_code_in_a_lessons_text_uses_only_names_that_the_lesson_has(number):
    known = {*solved(number).names, *dir(builtins)}
    text = "".join(re.findall(r'"markdown".*?\]\n  }', Lesson(number).path.read_text(), re.S))
    calls = re.findall(r"`((?:wflopt|grade|naming)\.\w+\([^`]*)`", text.replace('\\"', '"'))
    names = {n.id for call in calls for n in ast.walk(ast.parse(call)) if isinstance(n, ast.Name)}
    assert names - {"order"} <= known  # An `order` is the student's to supply.


def test_a_check_of_many_phones_agrees_with_trying_every_set(monkeypatch):
    instance = wflopt.generate("lognormal", 6, load=100, seed=2)
    last, *_, first = wflopt.solve(instance).schedule.order.tolist()
    cases = [rules.everyone(instance.fleet), [rules.at_most(2)]]
    cases += [[rules.share_a_charger(first, last), rules.only_if(first, last)]]
    tried = [rules.least_cost(instance, case) for case in cases]
    assert min(tried) > rules.least_cost(instance)
    monkeypatch.setattr(rules, "MOST_TO_COMBINE", 5)
    assert [rules.least_cost(instance, case) for case in cases] == pytest.approx(tried, rel=1e-6)
    assert "at most 5 phones" in grade.optimum(instance, 1, rule=lambda phones: True).comment


def test_dominance_between_phones_that_are_alike_must_go_one_way():
    alike = wflopt.Instance(wflopt.Fleet(np.ones(3), 1), "iid", wflopt.Deadline(2))
    assert grade.dominance(alike, lambda i, j: i < j)
    assert not grade.dominance(alike, lambda i, j: True)
    assert not grade.dominance(alike, lambda i, j: j == (i + 1) % 3)


def test_any_number_of_phones_get_names_of_their_own():
    names = naming.phones(1000)
    assert (names[:2], names[26], len(set(names))) == (["Ada", "Bo"], "Ada-Ada", 1000)


def test_a_students_text_stays_text_in_a_comment(phones):
    assert "&lt;b&gt;" in grade.order(phones, ["<b>"])._repr_html_()
