"""A lesson stays right when a student changes its numbers, its fleet or its constraints."""

import math
import re
from itertools import permutations

import pytest
from notebooks import FOUR_PHONES, QUICK, RATES, UPLOADS, Lesson

from wflopt.lessons import grade

pytestmark = pytest.mark.usefixtures("no_warnings")


def selection(edits):
    """Lesson 3's functions, without its own first solve."""
    lesson = Lesson(3, edits)
    for cell in lesson.run_through("def tangent").cells:
        if "def solve_by_tangents" in cell:
            lesson.run(cell.partition("best, cost, history =")[0])
    return lesson


def solve_with(lesson, *rows):
    lesson.run("m = selection_model(); m.mine = pyo.ConstraintList()")
    for row in rows:
        lesson.run(f"m.mine.add({row})")
    return lesson["solve_by_tangents(m)"]


def brute_force(lesson, allowed=bool, time=(0, math.inf), total=(0, math.inf)):
    """The least cost over all orders of all allowed sets, within limits on V and D."""
    rate, upload_time, A, B = lesson["rate, upload_time, A, B"]
    costs = []
    for size in range(len(rate)):
        for order in map(list, permutations(range(len(rate)), size + 1)):
            speed = rate[order].sum()
            lost = rate[order] @ upload_time[order][::-1].cumsum()[::-1]
            shortest = max(upload_time[order].sum(), time[0], (total[0] + lost) / speed)
            wanted = (min(math.sqrt(A * speed / B), total[1]) + lost) / speed
            length = min(max(wanted, shortest), time[1])
            if allowed(set(order)) and shortest <= time[1] and speed * length > lost:
                costs.append(A / min(speed * length - lost, total[1]) + B * length)
    return min(costs)


def assert_bounds_hold(history, optimum, slack):
    for lower, upper in history:
        assert lower - slack <= optimum <= upper + slack < math.inf


@pytest.mark.parametrize(
    ("edits", "rows", "optimum"),
    [
        ({}, ["m.start[10] <= 8"], 26.8324),
        ({"10_000, 1": "500, 1"}, [], 7.3201),
        # All take part, and collect 228 V - 2062 samples. The last tangents' slopes are below 1e-9.
        pytest.param({}, ["m.round_time >= 15_000"], 15_000.002926, marks=pytest.mark.slow),
        pytest.param({"[8, 12,": "[80, 12,"}, [], 20.1217, marks=pytest.mark.slow),
        ({"18, 28]": "18, 28, 60]", "0.8, 1.0]": "0.8, 1.0, 1.0]"}, [], 18.27146),
    ],
)
@pytest.mark.slow
def test_selection_gives_the_known_optimum_after_an_edit(edits, rows, optimum):
    _, cost, history = solve_with(selection(edits), *rows)
    assert cost == pytest.approx(optimum, abs=5e-5)
    assert_bounds_hold(history, optimum, slack=5e-5)


@pytest.mark.parametrize(
    ("rows", "limits"),
    [
        (["m.round_time <= 0.9"], {"time": (0, 0.9)}),
        (["m.round_time >= 500"], {"time": (500, math.inf)}),
        (["m.total >= 50_000"], {"total": (50_000, math.inf)}),
        (["sum(m.batch.values()) <= 40"], {"total": (0, 40)}),
        (["m.selected[1] == 1", "sum(m.selected.values()) == 1"], {"allowed": {1}.__eq__}),
    ],
)
def test_selection_agrees_with_brute_force_under_constraints(rows, limits):
    lesson = selection(FOUR_PHONES)
    _, cost, history = solve_with(lesson, *rows)
    optimum = brute_force(lesson, **limits)
    assert cost == pytest.approx(optimum, rel=1e-6)
    assert_bounds_hold(history, optimum, slack=1e-8 * optimum)


@pytest.mark.slow
@pytest.mark.parametrize(("weights", "length"), [("20, 0.01", 2000), ("0.1, 0.001", 300)])
def test_the_bounds_meet_where_a_sample_saves_next_to_nothing(weights, length):
    lesson = selection(FOUR_PHONES | {"10_000, 1": weights})
    _, cost, history = solve_with(lesson, f"m.round_time >= {length}")
    optimum = brute_force(lesson, time=(length, math.inf))
    assert cost == pytest.approx(optimum, rel=1e-7)
    assert_bounds_hold(history, optimum, slack=1e-8 * optimum)


def test_selection_follows_numbers_set_in_a_later_cell_and_solves_twice():
    lesson = selection(FOUR_PHONES)
    before = brute_force(lesson)
    lesson.run("old = selection_model(); solve_by_tangents(old)")
    lesson.run("A, B = 70, 3; rate[3] = 90")
    assert solve_with(lesson)[1] == pytest.approx(brute_force(lesson), rel=1e-6)
    assert lesson["solve_by_tangents(old)"][1] == pytest.approx(before, rel=1e-6)


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        ("m.mine = pyo.Constraint(expr=m.round_time <= 0.5)", "No schedule meets"),
        ("m.mine = pyo.Constraint(expr=sum(m.selected.values()) == 0)", "No schedule meets"),
        ("m.mine = pyo.Constraint(expr=m.batch[0] <= 20)", "pyomo-free-order"),
        ("m.mine = pyo.Constraint(expr=m.start[0] <= 2)", "start.*the round time.$"),
        ("m.batch[0].setub(20)", "pyomo-free-order"),
        ("m.start[0].fix(2)", "start.*the round time.$"),
        ("m.mine = pyo.Constraint(expr=m.loss <= 5)", "m.total >= A / L"),
        ("m.mine = pyo.Constraint(expr=m.selected[0] * m.selected[2] == 0)", "not linear"),
    ],
)
def test_selection_names_what_it_cannot_honour(edit, says):
    lesson = selection(FOUR_PHONES)
    lesson.run(f"m = selection_model(); {edit}")
    with pytest.raises(grade.Refusal, match=says):
        lesson["solve_by_tangents(m)"]


def test_the_model_that_a_refusal_points_to_takes_the_limit_on_a_batch():
    lesson = selection(FOUR_PHONES)
    with pytest.raises(grade.Refusal) as refusal:
        solve_with(lesson, "m.batch[0] <= 20")
    lesson.run("built = " + re.search(r"(wflopt.build_model.*)\.model", str(refusal.value))[1])
    lesson.run("built.model.mine = pyo.Constraint(expr=built.model.batch[0] <= 20)")
    result = lesson["wflopt.solve_model(built)"]
    batch = {row["name"]: row["batch"] for row in result.schedule_rows()}
    assert result.status == "optimal"
    assert batch["Ada"] == pytest.approx(20)


def test_an_exercise_says_if_it_needs_more_phones():
    with pytest.raises(grade.Refusal, match="at least three phones"):
        Lesson(3, {RATES: "[8]", UPLOADS: "[4.0]"}).solve()
    one = {"[10, 20, 30]": "[10]", "[2.0, 1.0, 1.5]": "[2.0]", "[0.15, 0.15, 0.2]": "[1]"}
    with pytest.raises(grade.Refusal, match="at least two phones"):
        Lesson(6, QUICK[6] | one).solve()


@pytest.mark.slow
def test_the_checks_of_lesson_3_take_thirty_phones():
    more = {RATES: "np.linspace(8, 40, 30)", UPLOADS: "0.8 + np.arange(30) * 7 % 30"}
    assert [bool(verdict) for verdict in Lesson(3, more).solve()] == [True, True]


@pytest.mark.slow
def test_lesson_3_gives_up_on_thirty_phones_that_are_alike():
    alike = {RATES: "np.linspace(20, 30, 30)", UPLOADS: "1 + np.arange(30) * 7 % 30 / 30"}
    with pytest.raises(grade.Refusal, match="too weak for so many phones"):
        Lesson(3, alike).solve()


def test_a_big_m_that_is_too_small_is_refused():
    lesson = selection(FOUR_PHONES | {"rate[i] * (m.horizon - upload_time[i])": "100"})
    with pytest.raises(grade.Refusal, match="big-M of Cy is 100"):
        solve_with(lesson)
    with pytest.raises(grade.Refusal, match="could cut off the optimum"):
        Lesson(4, QUICK[4] | {"looseness=100": "looseness=0.5"}).run_through("def measure")


def test_an_impossible_constraint_is_named_in_the_first_two_lessons():
    lesson = Lesson(1).run_through("def solve")
    lesson.run("m.mine = pyo.Constraint(expr=m.round_time <= 1)")
    with pytest.raises(grade.Refusal, match="No schedule"):
        lesson["solve(m)"]
    lesson = Lesson(2).run_through("def solve")
    with pytest.raises(grade.Refusal, match="infeasible"):
        lesson["solve(cp.Problem(cp.Minimize(loss), [one_at_a_time, start >= 0, end[-1] <= 1]))"]


CHANGES = [
    (1, {"10, 25]": "10, 25, 0.1]", "0.8, 4.0]": "0.8, 4.0, 30]", "= 300": "= 5000"}, {}),
    (1, {"[30, 20, 10, 25]": "[300, 2]", "[3.0, 1.0, 0.8, 4.0]": "[1.0, 9.0]"}, {}),
    (2, {"4000, 1": "4e7, 0.5"}, {"least_cost": "wflopt.evaluate(instance, phones)"}),
    (2, {"4000, 1": "40, 3"}, {"solution['dual'] @ rate": "B"}),
    (
        2,
        {"30, 25]": "30, 25, 2]", "1.5, 1.0]": "1.5, 1.0, 9]", "0.35]": "0.35, 0.1]"},
        {"least_cost": "wflopt.evaluate(instance, phones)"},
    ),
    (3, {"10_000, 1": "500, 2"}, {"cost": "wflopt.solve(instance).objective"}),
    (4, {"upload_time, 3.0": "upload_time, 400.0"}, {"table['samples'].min()": "most_samples"}),
    (
        4,
        {"drawn.rate, drawn.upload_time": "np.array([9, 9, 1, 4]), np.array([1.2, 1.2, 5, 0.3])"},
        {"table['samples'].max()": "most_samples"},
    ),
    (5, {"size = 12": "size = 1", "12, load=1000": "5, load=0.1"}, {}),
    pytest.param(
        6,
        {"20, 30]": "20, 30, 2]", "1.0, 1.5]": "1.0, 1.5, 9]", "0.15, 0.2]": "0.15, 0.2, 1]"},
        {"cost": "wflopt.solve(instance).objective"},
        marks=pytest.mark.slow,
    ),
]


@pytest.mark.parametrize(("number", "edits", "equal"), CHANGES)
@pytest.mark.slow
def test_the_solutions_pass_under_changed_numbers(number, edits, equal, capsys):
    lesson = Lesson(number, QUICK.get(number, {}) | edits)
    verdicts = lesson.solve()
    assert all(verdicts), verdicts
    assert not re.search(r"\b(None|inf|nan)\b", capsys.readouterr().out)
    for got, right in equal.items():
        assert lesson[got] == pytest.approx(lesson[right], rel=1e-4)


def test_the_strong_model_is_exact_though_its_grid_is_coarse():
    lesson = Lesson(4, QUICK[4] | {"sum()), 60)": "sum()), 2)"}).run_through("def measure")
    assert lesson["table['samples'].tolist()"] == pytest.approx([lesson["most_samples"]] * 3)


@pytest.mark.parametrize("weights", ["4000, 1", "0.5, 3", "4e7, 0.5"])
def test_the_order_model_agrees_with_trying_every_order(weights):
    lesson = Lesson(6, QUICK[6] | {"4000, 1": weights}).run_through("def order_model")
    least = lesson["min(wflopt.evaluate(instance, order) for order in permutations(range(3)))"]
    assert lesson["cost, wflopt.evaluate(instance, best)"] == pytest.approx(
        (least, least), rel=2e-6
    )


def test_without_its_rows_against_circles_the_order_model_beats_the_optimum(capsys):
    lesson = Lesson(6).run_through("a circle:")
    assert lesson["hopeful_cost"] < 0.99 * lesson["wflopt.solve(instance).objective"]
    assert "a circle: Ada before" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("m.before[0, 1] + m.before[1, 0] == 2", "No order meets"),
        ("m.round_time <= upload_time.sum()", "no time to compute"),
        ("m.start[0] <= 2", "A pause between two uploads"),
        ("m.first_start <= 2", "A pause between two uploads"),
        ("m.loss[0] <= 1", "estimate"),
        ("m.before[0, 1] * m.before[1, 2] == 0", "not linear"),
    ],
)
@pytest.mark.slow
def test_the_order_model_names_what_it_cannot_honour(row, says):
    lesson = Lesson(6, QUICK[6]).run_through("def order_model")
    lesson.run(f"m = order_model(instance); m.mine = pyo.Constraint(expr={row})")
    with pytest.raises(grade.Refusal, match=says):
        lesson["solve_by_tangents(m)"]


@pytest.mark.parametrize("equation", ["np.sum(a / t**2) + B", "np.sum(a / t**2)", "B - 1 / t"])
def test_bisection_refuses_an_equation_that_does_not_fall_through_zero(equation):
    lesson = Lesson(2).run_through("def root")
    with pytest.raises(grade.Refusal, match="does not fall"):
        lesson[f"root(lambda t: {equation})"]


@pytest.mark.parametrize("weights", ["4000, 1", "40, 3", "0.5, 3", "0.001, 1", "4e7, 0.5"])
def test_the_first_start_that_lesson_2_shows_is_accepted(weights):
    lesson = Lesson(2, {"4000, 1": weights}).run_through("def root")
    header, ada, *_ = lesson["repr(solution)"].splitlines()
    shown = dict(zip(header.split(), ada.split()[1:], strict=True))["start"]
    lesson.run(f"first_start = {shown}")
    assert lesson.check(0)


def test_an_added_phone_has_one_name_in_the_table_the_picture_and_the_check(capsys):
    lesson = Lesson(1, {"10, 25]": "10, 25, 90]", "0.8, 4.0]": "0.8, 4.0, 0.1]"})
    table = lesson.run(lesson.cells[0])
    assert table.loc["Eli"].tolist() == [4, 90, 0.1]
    panel = lesson.run(lesson.cells[1]).axes[0]
    assert {label.get_text() for label in panel.get_yticklabels()} == set(table.index)
    verdicts = lesson.solve()
    assert "'Eli']" in capsys.readouterr().out
    assert "Eli gives" in repr(verdicts[0])
