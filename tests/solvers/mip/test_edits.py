"""An edit never gets a false `optimal` or a false `no_schedule`."""

from dataclasses import replace
from itertools import permutations

import cvxpy as cp
import pyomo.environ as pyo
import pytest
from cases import PROBLEMS

import wflopt
from wflopt import Deadline, Fleet, Instance, Weights, build_model, solve, solve_model

TOOLS = ["pyomo", "cvxpy"]


def add(built, *rows):
    if hasattr(built, "constraints"):
        built.constraints += rows
    else:
        built.model.mine = pyo.Constraint(range(len(rows)), rule=lambda _, k: rows[k])
    return built


@pytest.mark.parametrize("tool", TOOLS)
def test_caps_added_to_the_textbook_model_free_its_order(tool):
    instance = wflopt.generate("lognormal", 7, load=1000, seed=1)
    built = build_model(instance, f"{tool}-textbook")
    result = solve_model(add(built, *(built.model.batch[i] <= 384.84 for i in range(7))))
    assert (result.status, result.objective) == ("optimal", pytest.approx(63.486, abs=5e-4))
    chosen = [row for row in range(7) if built.model.selected[row].value > 0.5]
    assert chosen == sorted(result.schedule.order)


def test_a_bound_on_a_variable_is_an_edit_too():
    instance = Instance(Fleet([1, 10], [1, 1]), "iid", Deadline(3))
    built = build_model(instance, "pyomo-textbook")
    built.model.scaled_batch[1].setub(10 / built.data.sample_unit)
    assert solve_model(built).objective == pytest.approx(1 / 12)


def test_a_fleet_too_large_for_a_free_order_is_refused():
    built = build_model(wflopt.generate(size=70), "pyomo-textbook")
    result = solve_model(add(built, built.model.batch[0] <= 5))
    assert (result.objective, "pyomo-free-order" in result.reason) == (None, True)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_an_edit_may_force_a_round_beyond_the_big_m(tool, problem, phones):
    instance = replace(phones, problem=problem)
    built = build_model(instance, tool)
    result = solve_model(add(built, built.model.round_time >= 200))
    loss = solve(replace(instance, goal=Deadline(200, 100))).objective
    assert (result.status, result.objective) == ("optimal", pytest.approx(loss + 100, rel=1e-6))


@pytest.mark.parametrize("tool", TOOLS)
def test_a_better_schedule_beyond_the_big_m_is_not_missed(tool):
    """Wait 3 s, or take device 1 with hardly a sample. Only the second fits the first big-M."""
    instance = Instance(Fleet([100, 100], [0.01, 1]), "iid", Weights(1e-2, 1))
    built = build_model(instance, f"{tool}-free-order")
    model = built.model
    tiny_total = model.batch[0] + model.batch[1] <= 1e-3 + 1e4 * (1 - model.selected[1])
    result = solve_model(add(built, model.round_time >= 3 * (1 - model.selected[1]), tiny_total))
    assert result.objective == pytest.approx(3 + 1e-2 / 299, rel=1e-6)


@pytest.mark.parametrize("tool", TOOLS)
def test_an_edit_may_end_the_round_before_its_deadline(tool, phones):
    instance = replace(phones, problem="noniid", goal=Deadline(9))
    built = build_model(instance, tool)
    result = solve_model(add(built, built.model.round_time <= 5))
    shorter = solve(replace(instance, goal=Deadline(5))).objective
    assert (result.status, result.objective) == ("optimal", pytest.approx(shorter, rel=1e-6))


@pytest.mark.parametrize("tool", TOOLS)
def test_a_users_own_variables_are_carried_over(tool, phones):
    built = build_model(phones, tool)
    if tool == "pyomo":
        built.model.either = either = pyo.Var(domain=pyo.Binary)
    else:
        either = cp.Variable(boolean=True)
    selected = built.model.selected
    result = solve_model(add(built, selected[2] <= either, selected[3] <= 1 - either))
    orders = [o for k in (1, 2, 3) for o in permutations(range(4), k) if not {2, 3} <= set(o)]
    assert result.objective == pytest.approx(min(wflopt.evaluate(phones, o) for o in orders))


@pytest.mark.parametrize("tool", TOOLS)
def test_what_cannot_be_vouched_for_is_not_called_optimal(tool, phones):
    assert solve_model(build_model(phones, tool, dominance=True)).status == "optimal"
    built = build_model(phones, tool, dominance=True)
    result = solve_model(add(built, built.model.selected[3] == 0))
    assert (result.lower_bound, "dominance" in result.reason) == (None, True)
    built = build_model(phones, f"{tool}-textbook")
    result = solve_model(add(built, built.model.start[3] <= 0.5))
    assert (result.status, "uses start" in result.reason) == ("feasible", True)


def test_a_removed_row_leaves_no_proof(phones):
    built = build_model(phones, "pyomo-textbook")
    built.model.someone.deactivate()
    assert "changed or removed" in solve_model(built).reason


@pytest.mark.parametrize(("tool", "cause"), [("pyomo", "not linear"), ("cvxpy", "not convex")])
def test_a_refusal_names_its_true_cause(tool, cause, phones):
    built = build_model(phones, tool)
    assert cause in solve_model(add(built, built.model.round_time**2 >= 2)).reason
    built = build_model(phones, tool)
    if tool == "pyomo":
        built.model.cost.expr = built.model.round_time
    else:
        built.model.cost = built.model.round_time
    assert "not the cost" in solve_model(built).reason
    with pytest.raises(wflopt.InputError, match="not a part"):
        solve_model(built.model)
