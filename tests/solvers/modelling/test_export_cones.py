"""Files with the cones themselves: what plain SCIP finds in them."""

import math
import re
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import pytest
from cases import KINDS, PROBLEMS, random_instance
from constrained_cases import brute_force, constrained_instance, in_odd_units, with_random_costs
from model_cases import scip_optimum
from whole_cases import by_every_batch

import wflopt
from wflopt.formulations.catalogue import MODEL_METHODS, Tool

FORMATS = ("nl", "lp", "mps")
IN_PYOMO = [method for method in MODEL_METHODS.values() if method.tool is Tool.PYOMO]
kinds_in_turn = pytest.mark.parametrize(
    ("problem", "goal", "ending"),
    [(*kind, ending) for kind, ending in zip(KINDS, cycle(FORMATS))],
)


def optimum_in_file(instance, path, method="pyomo", **options):
    result = wflopt.export_model(instance, path, method, cones=True, **options)
    return scip_optimum(path) / result.stats["objective_scale"]


@pytest.mark.slow
@kinds_in_turn
def test_each_formulation_has_the_optimum(problem, goal, ending, tmp_path):
    instance, path = random_instance(4, problem, 4, goal, spread=0.7), tmp_path / f"m.{ending}"
    best = pytest.approx(wflopt.solve(instance, "enumerate").objective, rel=2e-6)
    assert optimum_in_file(instance, path, dominance=True) == best
    for method in IN_PYOMO:
        if method.variant.takes(instance):  # Without a proof too, as a file needs none.
            assert optimum_in_file(instance, path, method.name, time_limit=1e-9) == best


@pytest.mark.slow
@kinds_in_turn
def test_rows_and_costs_in_odd_units(problem, goal, ending, tmp_path):
    instance = with_random_costs(constrained_instance(2, problem, goal, 3), 2)
    in_units, factor = in_odd_units(instance, 2)
    found = optimum_in_file(in_units, tmp_path / f"m.{ending}")
    assert found == pytest.approx(brute_force(instance) * factor, rel=1e-5, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize(("problem", "ending"), list(zip(PROBLEMS, FORMATS, strict=True)))
def test_whole_batches(problem, ending, tmp_path):
    fleet = wflopt.Fleet([3, 2, 5], [1, 0.5, 2], weight=[1, 2, 1], max_batch=[4, 6, 5])
    instance = wflopt.Instance(fleet, problem, wflopt.Weights(13, 1), integer=True)
    found = optimum_in_file(instance, tmp_path / f"m.{ending}")
    assert found == pytest.approx(by_every_batch(instance), rel=2e-6)


@pytest.mark.parametrize("unit", [1e-12, 1e18])
def test_an_odd_objective_is_scaled_as_the_file_states(unit, tmp_path):
    instance = wflopt.Instance(
        wflopt.Fleet([20, 10], [1, 5]), "iid", wflopt.Weights(80 * unit, unit)
    )
    wflopt.export_model(instance, tmp_path / "m.nl")
    stated = re.search(r"the instance's times (\S+):", (tmp_path / "m.nl").read_text())
    assert scip_optimum(tmp_path / "m.nl") == pytest.approx(5 * unit * float(stated[1]), rel=2e-6)


@pytest.mark.parametrize(("problem", "ending"), list(zip(PROBLEMS, FORMATS, strict=True)))
@pytest.mark.parametrize(
    "row", [{"batch": 1, "at_most": 0}, {"batch": 1, "round_time": -1e4, "at_least": 1}]
)
def test_an_instance_without_a_schedule_has_an_infeasible_file(
    problem, ending, row, phones, tmp_path
):
    instance = replace(phones, problem=problem, constraints=[wflopt.Constraint("é\nend", **row)])
    assert optimum_in_file(instance, tmp_path / f"m.{ending}") == math.inf


def test_each_cone_is_rotated_over_plain_variables_and_has_no_tangent(phones, tmp_path):
    wflopt.export_model(phones, tmp_path / "m.lp", cones=True)
    text = (tmp_path / "m.lp").read_text()
    rotated = r":\n\+ \[\n-1 (\S+)_x\) \* \1_y\)\n\+1 \1_z\) \^2\n\]\n<= 0\n"
    names = re.findall(rotated, text)
    assert len(names) == text.count("+ [") == len(wflopt.build_model(phones).cones)
    assert all(f" 0 <= {name}_{side}) <= +inf" in text for name in names for side in "xyz")
    assert not re.search("tangent|cover|proven_bound", text)


def test_an_nl_file_can_be_edited_by_name_and_holds_no_start(tmp_path):
    instance = wflopt.Instance(wflopt.Fleet([20, 10], [1, 5]), "iid", wflopt.Weights(80, 1))
    wflopt.export_model(instance, tmp_path / "m.nl")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.col", "m.nl", "m.row"]
    assert "\nx0\t" in (tmp_path / "m.nl").read_text()
    assert scip_optimum(tmp_path / "m.nl", {"selected[1]": 1}) == pytest.approx(6.8, rel=2e-6)


def test_the_command_keeps_a_file_of_names_and_needs_no_proof(command, phones):
    wflopt.write_instance(phones, "a.json")
    Path("a.row").write_text("mine")
    code, _, message = command("model a.json --out a.nl")
    assert (code, "a.row exists already" in message, Path("a.nl").exists()) == (2, True, False)
    code, _, message = command("model a.json --out a.lp --cones --dominance --time-limit 1e-9")
    assert (code, "whose optimum is the true one" in message) == (0, True)
