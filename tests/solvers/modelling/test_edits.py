"""An edit never gets a false `optimal` or a false `no_schedule`."""

from dataclasses import replace
from itertools import permutations

import cvxpy as cp
import pyomo.environ as pyo
import pytest
from cases import PROBLEMS
from model_cases import add
from pyomo.gdp import Disjunction

import wflopt
from wflopt import Deadline, Fleet, Instance, Weights, build_model, solve, solve_model

TOOLS = ["pyomo", "cvxpy"]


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


def best_of_at_most(instance, count):
    orders = [order for k in range(1, count + 1) for order in permutations(range(4), k)]
    return min(wflopt.evaluate(instance, order) for order in orders)


def count_of(built):
    return sum(built.model.selected[i] for i in range(4))


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("unit", [1e-12, 1e-7, 1e9])
def test_a_row_holds_in_any_unit(tool, unit, phones):
    built = build_model(phones, tool)
    result = solve_model(add(built, unit * count_of(built) <= unit))
    assert result.status == "optimal"
    assert result.objective == pytest.approx(best_of_at_most(phones, 1))


@pytest.mark.parametrize("name", ["excluded", "tangent", "edits"])
def test_a_row_holds_under_any_name(name, phones):
    built = build_model(phones)
    built.model.add_component(name, pyo.Constraint(expr=count_of(built) <= 1))
    assert solve_model(built).objective == pytest.approx(best_of_at_most(phones, 1))


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("big_m", [1e9, 1e12, 1e16])
def test_a_huge_big_m_holds_or_is_refused(tool, big_m, phones):
    """Device 3 may take part only in a round that is too short for it."""
    built = build_model(phones, tool)
    model = built.model
    result = solve_model(add(built, model.round_time <= 0.1 + big_m * (1 - model.selected[3])))
    if result.status == "error":
        assert "smaller big-M" in result.reason
    else:
        without = min(
            wflopt.evaluate(phones, o) for k in (1, 2, 3) for o in permutations(range(3), k)
        )
        assert (result.status, result.objective) == ("optimal", pytest.approx(without))


def test_a_disjunction_is_refused_until_it_is_transformed(phones):
    built = build_model(phones)
    built.model.few = Disjunction(expr=[[count_of(built) <= 1], [count_of(built) <= 2]])
    assert "few is a Disjunction" in solve_model(built).reason
    pyo.TransformationFactory("gdp.bigm").apply_to(built.model)
    result = solve_model(built)
    assert (result.status, result.objective) == (
        "optimal",
        pytest.approx(best_of_at_most(phones, 2)),
    )


def one_of_them(m):
    return pyo.SOSConstraint(var=m.selected, sos=1)


@pytest.mark.parametrize(
    ("tool", "edit", "words"),
    [
        ("pyomo", lambda b: setattr(b.model, "one", one_of_them(b.model)), "one is a SOS"),
        ("pyomo", lambda b: setattr(b, "model", b.model.clone()), "was replaced"),
        ("pyomo", lambda b: b.model.round_time.set_value(3), "expression round_time"),
        ("cvxpy", lambda b: setattr(b.model, "one", count_of(b) <= 1), "one holds a constraint"),
        ("cvxpy", lambda b: b.rows["someone"].append(count_of(b) <= 1), "someone holds"),
        ("cvxpy", lambda b: setattr(b.model.selected, "bounds", [0, 0]), "of selected changed"),
        ("cvxpy", lambda b: add(b, cp.log(b.model.round_time) >= 2), "constraint 2.0 <= log"),
    ],
)
def test_an_edit_that_cannot_be_carried_over_is_refused_by_name(tool, edit, words, phones):
    built = build_model(phones, tool)
    edit(built)
    result = solve_model(built)
    assert (result.status, words in result.reason) == ("error", True), result.reason


def test_a_built_model_is_not_exported_without_its_edits(phones, tmp_path):
    with pytest.raises(wflopt.InputError, match="takes an Instance, not a PyomoModel"):
        wflopt.export_model(build_model(phones), tmp_path / "model.lp")


@pytest.mark.parametrize("tool", TOOLS)
def test_contradictory_rows_are_blamed_and_not_the_instance(tool, phones):
    def reason(instance, rows, **options):
        built = build_model(instance, tool, **options)
        result = solve_model(add(built, *rows(built)))
        assert (result.status, result.lower_bound) == ("no_schedule", None)
        return result.reason

    def counts(built):
        return count_of(built) <= 1, count_of(built) >= 2

    def times(built):
        return built.model.round_time <= 1, built.model.round_time >= 2

    cause = "no schedule meets the added constraints"
    assert reason(phones, counts) == cause
    assert reason(replace(phones, problem="noniid"), times) == cause
    assert reason(phones, times).startswith(f"{cause}, unless they need a round of more than")
    limited = replace(phones, constraints=[wflopt.Constraint("few", selected=1, at_most=3)])
    assert reason(limited, counts) == f"{cause} and the instance's own"
    assert reason(phones, counts, dominance=True).startswith("the edited model is infeasible")


def test_a_row_that_fixing_has_made_false_is_a_contradiction(phones):
    built = build_model(phones)
    add(built, built.model.selected[0] >= 1).model.selected[0].fix(0)
    assert solve_model(built).reason == "no schedule meets the added constraints"
