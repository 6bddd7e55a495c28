"""Reading and editing models, and the pictures."""

import shutil
import subprocess
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pytest
from cases import KINDS, PROBLEMS, random_instance
from model_cases import add

import wflopt

VARIANTS = [
    (problem, goal, variant)
    for problem, goal in KINDS
    for variant in ("", "-textbook", "-free-order")
    if problem == "iid" or variant != "-textbook"
]
variants = pytest.mark.parametrize(("problem", "goal", "variant"), VARIANTS)


@variants
@pytest.mark.parametrize("tool", ["pyomo", "cvxpy"])
@pytest.mark.slow
def test_an_edited_model_finds_the_optimum_under_the_new_constraint(problem, goal, variant, tool):
    instance = random_instance(7, problem, 5, goal, spread=0.7)
    built, best = (
        wflopt.build_model(instance, tool + variant),
        wflopt.solve(instance).schedule.order,
    )
    first, last = int(best[0]), int(best[-1])
    if problem == "noniid":
        add(built, built.model.before[last, first] == 1)
        orders = [o for o in permutations(range(5)) if o.index(last) < o.index(first)]
    else:  # The best device is out, so dominance would rule out those that it dominates.
        add(built, built.model.selected[last] == 0)
        orders = [o for k in range(1, 5) for o in permutations(set(range(5)) - {last}, k)]
    result = wflopt.solve_model(built)
    assert result.status == "optimal", result.reason
    assert result.objective == pytest.approx(
        min(wflopt.evaluate(instance, o) for o in orders), 1e-6
    )


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("method", ["pyomo", "cvxpy", "pyomo-free-order"])
def test_a_constraint_on_time_is_in_seconds_and_is_kept(problem, method, phones):
    instance = replace(phones, problem=problem)
    limit = 0.9 * wflopt.solve(instance).round_time
    built = wflopt.build_model(instance, method)
    add(built, built.model.round_time <= limit)
    result = wflopt.solve_model(built)
    at_limit = wflopt.solve(replace(instance, goal=wflopt.Deadline(limit, 100))).objective
    assert result.status == "optimal"
    assert result.round_time <= limit * (1 + 1e-7)
    assert result.objective == pytest.approx(at_limit + 0.5 * limit, rel=1e-6)


@pytest.mark.parametrize("tool", ["pyomo", "cvxpy"])
def test_a_forced_slow_device_pays_in_full_and_an_impossible_edit_has_no_schedule(tool, phones):
    built = wflopt.build_model(phones, tool)
    add(built, built.model.selected[1] == 1)
    orders = [o for k in range(1, 5) for o in permutations(range(4), k) if 1 in o]
    least = min(wflopt.evaluate(phones, order) for order in orders)
    assert wflopt.solve_model(built).objective == pytest.approx(least, rel=1e-6)
    built = wflopt.build_model(phones, tool)
    add(built, built.model.round_time <= 0.1)
    assert wflopt.solve_model(built).status == "no_schedule"


def test_the_model_command(command, phones):
    wflopt.write_instance(phones, "a.json")
    assert "D_i <= C_i s_i" in command("model a.json --method pyomo-textbook")[1]
    assert "may leave gaps" in command("model a.json --method cvxpy-convex")[1]
    assert [command("model a.json --out", name)[0] for name in ("m.lp", "m.lp", "m.txt")] == [
        0,
        2,
        2,
    ]
    assert "only the pyomo models" in command("model a.json --method cvxpy --out c.lp")[2]
    for problem in PROBLEMS:
        assert command(f"model a.json --problem {problem} --out {problem}.tex")[0] == 0
        if shutil.which("pdflatex"):
            subprocess.run(["pdflatex", "-halt-on-error", problem], check=True, capture_output=True)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_pictures_are_drawn_with_names_as_text(command, phones, problem):
    fleet = phones.fleet.replace(name=["$\\bad{", "$x$", "<b>", "\u624b"])
    wflopt.write_instance(replace(phones, fleet=fleet, problem=problem), "a.json")
    assert command("compare a.json --methods exact,closed-form --plot g.svg --curve c.png")[0] == 0
    assert "$x$" in Path("g.svg").read_text(encoding="utf-8")
    assert Path("c.png").read_bytes().startswith(b"\x89PNG")
    assert command("solve a.json --plot g.doc")[:2] == (2, "")


def test_the_gantt_chart_and_the_curve_show_the_schedule(phones):
    result = wflopt.solve(phones)
    uploads = wflopt.gantt(result).axes[0].collections[1].get_paths()
    assert [bar.vertices[:, 0].min() for bar in uploads] == result.schedule.upload_start.tolist()
    curve, point = wflopt.loss_curve(result).axes[0].get_lines()
    assert (curve.get_ydata() + 0.5 * curve.get_xdata()).min() == pytest.approx(result.objective)
    assert point.get_xydata()[0] @ [0.5, 1] == pytest.approx(result.objective)
    assert "<table>" in result._repr_html_()


@pytest.mark.parametrize("method", ["pyomo", "pyomo-textbook", "pyomo-free-order"])
def test_a_fixed_variable_stays_fixed(method):
    instance = wflopt.Instance(wflopt.Fleet(10, [1, 1, 5]), "iid", wflopt.Weights(10, 1))
    built = wflopt.build_model(instance, method)
    built.model.selected[0].fix(0)
    built.model.selected[2].fix(1)
    assert wflopt.solve_model(built).schedule.order.tolist() == [2, 1]
