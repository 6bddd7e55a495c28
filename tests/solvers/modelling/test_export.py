"""LP and MPS files: what other solvers find in them, before and after an edit."""

import re
import shutil
import subprocess
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pyomo.environ as pyo
import pytest
from cases import KINDS, PROBLEMS, random_instance
from model_cases import highs_optimum

import wflopt

VARIANTS = [
    (problem, goal, variant)
    for problem, goal in KINDS
    for variant in ("", "-textbook", "-free-order")
    if problem == "iid" or not variant
]
variants = pytest.mark.parametrize(("problem", "goal", "variant"), VARIANTS)


def assert_every_edit_is_right(instance, path, scale):
    """Forbid and force each device, or with everyone taking part, each pair of neighbours."""
    size = len(instance.fleet)
    counts = [size] if instance.problem == "noniid" else range(1, size + 1)
    orders = [order for count in counts for order in permutations(range(size), count)]
    cost = {order: wflopt.evaluate(instance, order) for order in orders}
    for row in range(size):
        if instance.problem == "noniid":
            other = (row + 1) % size
            name = f"before({row}_{other})"
            holds = {order: order.index(row) < order.index(other) for order in orders}
        else:
            name, holds = f"selected({row})", {order: row in order for order in orders}
        for value in (0, 1):
            true = min(cost[order] for order in orders if holds[order] == value)
            found = highs_optimum(path, {name: value}, mip_rel_gap=0) / scale
            assert true * (1 - 1e-3) <= found <= true * (1 + 1e-6), (name, value)


@variants
@pytest.mark.slow
def test_an_edited_file_has_that_edits_optimum(problem, goal, variant, tmp_path):
    instance, path = random_instance(3, problem, 4, goal, spread=2), tmp_path / "m.lp"
    result = wflopt.export_model(instance, path, "pyomo" + variant)
    assert_every_edit_is_right(instance, path, result.stats.get("objective_scale", 1))


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_file_under_caps_is_right_however_short_the_time_limit(problem, tmp_path):
    instance, path = random_instance(2, problem, 3, caps=True), tmp_path / "m.mps"
    wflopt.export_model(instance, path, time_limit=1e-9)
    assert_every_edit_is_right(instance, path, 1)


def test_a_forced_device_that_barely_meets_the_deadline_pays_in_full(tmp_path):
    instance = wflopt.Instance(wflopt.Fleet([10, 7, 3], [1, 1.99, 5]), "iid", wflopt.Deadline(2))
    wflopt.export_model(instance, tmp_path / "m.lp")
    assert_every_edit_is_right(instance, tmp_path / "m.lp", 1)


@pytest.mark.parametrize(
    ("fleet", "problem", "goal"),
    [
        (wflopt.Fleet([10, 10], [1, 1]), "noniid-select", wflopt.Deadline(2.01)),
        (wflopt.Fleet([0.73, 18], [0.3, 0.27]), "iid", wflopt.Weights(61, 1)),
    ],
)
def test_a_file_is_right_where_a_rule_forces_everyone_in(fleet, problem, goal, tmp_path):
    both = wflopt.Constraint("both", selected=1, at_least=2)
    instance = wflopt.Instance(fleet, problem, goal, constraints=[both])
    wflopt.export_model(instance, tmp_path / "m.lp", time_limit=1e-9)
    optimum = min(wflopt.evaluate(instance, order) for order in ([0, 1], [1, 0]))
    assert highs_optimum(tmp_path / "m.lp") == pytest.approx(optimum, rel=1e-3)


def test_every_order_stays_feasible_under_a_deadline_that_the_uploads_all_but_fill(tmp_path):
    instance = wflopt.generate("wide", 6, "noniid", seed=1025)
    deadline = wflopt.Deadline(instance.fleet.upload_time.sum() * (1 + 5.32e-6))
    instance = replace(instance, goal=deadline)
    result = wflopt.export_model(instance, tmp_path / "m.lp")
    assert_every_edit_is_right(instance, tmp_path / "m.lp", result.stats["objective_scale"])


@variants
@pytest.mark.parametrize(("suffix", "dominance"), [(".lp", True), (".mps", False)])
def test_an_unedited_file_has_the_optimum(problem, goal, variant, suffix, dominance, tmp_path):
    instance, path = random_instance(4, problem, 5, goal, spread=0.7), tmp_path / f"m{suffix}"
    result = wflopt.export_model(instance, path, "pyomo" + variant, dominance=dominance)
    assert result.status == "optimal"
    best = wflopt.solve(instance).objective
    assert highs_optimum(path, mip_rel_gap=0) == pytest.approx(best, rel=2e-6)
    assert ("Do not edit" in path.read_text()) == dominance


def test_a_schedule_that_is_nearly_as_good_does_not_lower_the_files_optimum(tmp_path):
    fleet = wflopt.Fleet([10, 15], [1, 1.73403])
    one = wflopt.Constraint("one", selected=1, at_most=1)
    instance = wflopt.Instance(fleet, "iid", wflopt.Weights(40, 1), constraints=[one])
    best = wflopt.export_model(instance, tmp_path / "m.lp").objective
    assert highs_optimum(tmp_path / "m.lp", mip_rel_gap=0) == pytest.approx(best, rel=1e-6)
    without = re.sub(r"c_l_proven_bound_:[^>]+>= .+", "", (tmp_path / "m.lp").read_text())
    (tmp_path / "m.lp").write_text(without)
    assert highs_optimum(tmp_path / "m.lp", mip_rel_gap=0) < best * (1 - 1e-5)


@pytest.mark.parametrize(
    ("dominance", "cones"), [(False, False), (False, True), (True, True), (True, False)]
)
def test_the_model_is_solved_only_for_tangents_under_dominance(dominance, cones, phones, tmp_path):
    result = wflopt.export_model(phones, tmp_path / "m.lp", dominance=dominance, cones=cones)
    assert result.method == ("pyomo" if dominance and not cones else "exact")
    assert (result.status, result.stats["objective_scale"]) == ("optimal", 1)


def test_a_file_without_a_proof_claims_none(phones, tmp_path):
    wflopt.export_model(phones, tmp_path / "m.lp", time_limit=1e-9)
    assert not re.search("is exact|proven_bound", (tmp_path / "m.lp").read_text())


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("dominance", [False, True])
@pytest.mark.parametrize(
    "goal", [wflopt.Deadline(5), wflopt.Weights(3e-6, 5e-9), wflopt.Weights(3e12, 5e9)]
)
def test_a_file_in_odd_units_has_the_optimum_times_what_it_states(
    problem, dominance, goal, tmp_path, capfd
):
    instance = replace(wflopt.generate(size=4, seed=1), problem=problem, goal=goal)
    path, best = tmp_path / "m.lp", wflopt.solve(instance).objective
    wflopt.export_model(instance, path, dominance=dominance)
    assert capfd.readouterr().out == ""
    stated = re.search(r"the instance's times (\S+):", path.read_text())
    assert bool(stated) == (best < 1e-3 and not dominance)
    scale = float(stated[1]) if stated else 1
    assert highs_optimum(path) == pytest.approx(best * scale, rel=1e-4, abs=0)


@pytest.mark.skipif(not shutil.which("glpsol"), reason="GLPK is not installed")
@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize(("suffix", "flag"), [(".lp", "--lp"), (".mps", "--freemps")])
@pytest.mark.parametrize("integer", [False, True])
def test_glpk_solves_a_file(problem, suffix, flag, integer, phones, tmp_path):
    instance, path = replace(phones, problem=problem), tmp_path / f"m{suffix}"
    if integer:  # In noniid, GLPK gets this one wrong unless the integers have bounds.
        generated = wflopt.generate("lognormal", 5, load=10, problem=problem, seed=52)
        instance = replace(generated, integer=True)
    wflopt.export_model(instance, path)
    subprocess.run(["glpsol", flag, path, "-o", tmp_path / "out"], check=True, capture_output=True)
    found = re.search(r"INTEGER OPTIMAL\nObjective: .* = (\S+)", (tmp_path / "out").read_text())
    optimum = wflopt.solve(instance, "cvxpy" if integer else "exact").objective
    assert float(found[1]) == pytest.approx(optimum, rel=1e-5)


def test_an_mps_file_holds_nothing_that_solvers_read_differently(phones, tmp_path):
    wflopt.export_model(replace(phones, problem="noniid"), tmp_path / "m.mps")
    text = (tmp_path / "m.mps").read_text()
    assert " ".join(re.findall(r"^[A-Z]+", text, re.M)) == "NAME ROWS COLUMNS RHS BOUNDS ENDATA"
    # GLPK and HiGHS give a constant on the objective's right side opposite signs.
    assert not re.search(r"^ +RHS +cost ", text, re.M)


def test_a_failed_export_leaves_the_old_file_and_nothing_else(phones, tmp_path, monkeypatch):
    def fail_midway(model, name, **options):
        Path(name).write_text("half a model")
        raise OSError("the disk is full")

    path = tmp_path / "m.lp"
    path.write_text("the old model")
    monkeypatch.setattr(pyo.ConcreteModel, "write", fail_midway)
    with pytest.raises(OSError, match="full"):
        wflopt.export_model(phones, path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "the old model")


def test_what_cannot_be_exported_is_refused(phones, tmp_path):
    with pytest.raises(wflopt.InputError, match="no folder"):
        wflopt.export_model(phones, tmp_path / "absent/m.lp")
    with pytest.raises(wflopt.InputError, match="--dominance"):
        wflopt.export_model(wflopt.generate(size=61, problem="noniid"), tmp_path / "m.lp")
    with pytest.raises(wflopt.InputError, match="above 1e15"):
        wflopt.export_model(replace(phones, goal=wflopt.Weights(1e20, 1e18)), tmp_path / "m.lp")
    assert not list(tmp_path.iterdir())


def test_the_command_says_what_the_file_holds(command, phones):
    wflopt.write_instance(phones, "a.json")
    code, _, message = command("model a.json --out a.lp --time-limit 1e-9")
    assert (code, "0.1%" in message) == (0, True)
    code, _, message = command("model a.json --out b.lp --time-limit 1e-9 --dominance")
    assert (code, "only a lower bound" in message) == (1, True)
    wflopt.write_instance(replace(phones, goal=wflopt.Weights(1e-6, 5e-9)), "small.json")
    assert "1e+08 times" in command("model small.json --out c.lp")[2]
