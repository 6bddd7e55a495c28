"""The solver as an axis of a sweep."""

import json
from pathlib import Path

import pytest
from stored_runs import PROOF, cells, stored

from wflopt import InputError, audit, bench, report
from wflopt.benchmarks.suites.lineup import lineup
from wflopt.benchmarks.suites.suite import read_suite

OWN = """
import cvxpy as cp
import wflopt

def model(instance, rng):
    seconds = instance.goal.total_batch / instance.fleet.rate + instance.fleet.upload_time
    chosen = cp.Variable(len(seconds), boolean=True)
    problem = cp.Problem(cp.Minimize(seconds @ chosen), [cp.sum(chosen) == 1])
    return wflopt.Model(problem, lambda: [chosen.value.argmax()])

def first(instance, rng):
    return [0]
"""


def suite(methods, goal="total_batches = [1]"):
    Path("own.py").write_text(OWN)
    Path("s.toml").write_text(
        f"methods = [{methods}]\n[[instances]]\nsizes = [3]\ncount = 1\n{goal}"
    )
    return "s.toml"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("method", "flag", "words"),
    [
        ('{ method = "greedy", solver = "scip" }', None, "greedy takes no solver"),
        ('{ method = "pyomo", solver = "hihgs" }', None, r"solver=hihgs\): .*Pyomo solver"),
        ('{ method = "pyomo", solver = ["scip"] }', None, "For several, write grid"),
        ('{ method = "pyomo", solver = "scip", grid = { solver = ["a"] } }', None, "both"),
        ('{ method = "cvxpy", grid = { solver = ["highs"] } }', None, "HIGHS cannot take"),
        ('"pyomo"', "hihgs", "Pyomo solver"),
        ('"greedy"', "scip", "needs a model"),
        pytest.param('"own.py:model"', "hihgs", "CVXPY solver", marks=pytest.mark.slow),
        pytest.param(
            '{ method = "own.py:first", solver = "scip" }', None, "no use", marks=pytest.mark.slow
        ),
    ],
)
def test_a_wrong_solver_is_refused_before_anything_is_written(method, flag, words):
    goal = "total_batches = [1]" if "own" in method else ""
    with pytest.raises(InputError, match=words):
        bench(suite(method, goal), out="out", solver=flag, jobs=1)
    assert not Path("out").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("no_figures")
def test_the_flag_reaches_each_model_that_names_no_solver():
    listed = '"greedy", "own.py:first", "own.py:model", "cvxpy-textbook"'
    path = suite(listed + ', { method = "pyomo", solver = "scip" }')
    folder = bench(path, out="out", solver="highs", jobs=1)
    log = (folder / "runs.jsonl").read_text()
    runs = [json.loads(line) for line in log.splitlines()]
    assert {run["method"]: run["stats"].get("solver") for run in runs} == {
        **dict.fromkeys(["greedy", "own.py:first", "exact"]),
        "own.py:model (solver=highs)": "HIGHS",
        "cvxpy-textbook (solver=highs)": "HIGHS",
        "pyomo (solver=scip)": "scip_persistent",
    }
    report(folder)
    assert not audit(folder).findings
    bench(path, out="out", methods=["cvxpy-textbook"], solver="highs", jobs=1)
    assert (folder / "runs.jsonl").read_text() == log


def test_the_example_has_all_eight_entrants():
    race, home = read_suite(Path(__file__).parents[3] / "examples" / "race.toml")
    entries = [one for one in lineup(race, home, 1, None, ()) if one.parameters]
    assert len({(one.method, *one.parameters.values()) for one in entries}) == 8


def test_a_report_has_the_integral_and_the_figure_of_bounds(tmp_path):
    stats = {"variables": 4, "help": ["units", "start"], "borrowed": True}
    traces = {"stats": stats, "trace": [[1, 10]], "bound_trace": [[2, 5], [4, 9]]}
    made = report(stored(tmp_path, {"exact": [PROOF], "pyomo": [("time_limit", 10, 9, 9, traces)]}))
    assert cells(made, "iid: the models", "pyomo")["primal-dual integral"] == "3.5"
    assert "bounds" in made.figures


def test_a_model_is_not_credited_with_the_bound_of_ours_that_ends_its_run(tmp_path):
    stats = {"variables": 4, "help": ["units", "start"], "borrowed": True, "solver_bound": 5.0}
    traces = {"stats": stats, "trace": [[1, 10]], "bound_trace": [[2, 5], [4, 9]]}
    made = report(stored(tmp_path, {"exact": [PROOF], "pyomo": [("time_limit", 10, 9, 9, traces)]}))
    assert cells(made, "iid: the models", "pyomo")["primal-dual integral"] == "5.5"  # 2 + 7 / 2
