"""Whole sweeps of a user's variant, whose family, constraints and methods share one file."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import wflopt
from wflopt.benchmarks.archive import store
from wflopt.benchmarks.report import reporting
from wflopt.solvers.run.traces import MOST_TRACE_POINTS

MINE = """
import time
import wflopt

def phones(size, rng, watts=1):
    return wflopt.Fleet(rng.uniform(1, 2, size), 1, extra={"energy": watts})

def budget(fleet):
    return [wflopt.Constraint("energy", selected=fleet.extra["energy"], at_most=2)]

def first(instance, rng, count=1, patience=0):
    stats = {"tries": count, "=note": "=1+1", "gap": "wide", "nodes": "few", "self": [1, 2]}
    return wflopt.Outcome(range(count), bound=wflopt.evaluate(instance, [0]), stats=stats)

def restless(instance, rng, stuck):
    for step in range(300, 0, -1):
        yield wflopt.Schedule.back_to_back(instance.fleet, [0], 100 + step)
    yield [0, 1]
    while True:
        time.sleep(1000 if stuck else 0.01)
        yield [1]
"""
SUITE = """
methods = [
    { method = "mine.py:first", parameters = { patience = inf }, grid = { count = [1, 3] } },
    "enumerate",
]
[[instances]]
families = [{ family = "mine.py:phones", label = "phones", grid = { watts = [1, 5] } }]
constraints = "mine.py:budget"
sizes = [3]
count = 1
[[instances]]
sizes = [3]
count = 1
"""
ONE, THREE = (f"mine.py:first (patience=inf, count={count})" for count in (1, 3))


@pytest.fixture(autouse=True)
def folder(command, monkeypatch):
    monkeypatch.setattr(reporting, "figures", lambda *_: {})
    Path("mine.py").write_text(MINE)


def stored():
    return [json.loads(line) for line in Path("out", store.LOG).read_text().splitlines()]


def rows(made, title):
    (table,) = (table for table in made.tables if table.title == title)
    return {row[0]: dict(zip(table.header, row, strict=True)) for row in table.rows}


@pytest.mark.slow
def test_a_variant_is_reported_and_then_resumed_after_an_edit():
    Path("s.toml").write_text(SUITE)
    made = wflopt.report(wflopt.bench("s.toml", out="out", jobs=1))

    assert "No schedule exists on 1 of the 3 iid instances, such as iid/phones (watts=5)" in str(
        made
    )
    gaps = rows(made, "iid: gap to the optimum")
    assert (gaps["exact"]["runs"], gaps["exact"]["failures"]) == ("2", "0")
    assert (gaps[ONE]["broken rules"], gaps[THREE]["broken rules"]) == ("0", "1 (energy: 1)")
    by_variant = rows(made, "iid: mean gap by variant")[THREE]
    assert list(by_variant) == ["method", "constraints=mine.py:budget", "plain"]
    assert by_variant["constraints=mine.py:budget"] == "- (1/1 broke a rule)"
    assert not made.contradictions
    assert [line.partition(" gave")[0] for line in made.false_bounds] == [ONE, THREE]

    table = pd.read_csv("out/results.csv", dtype=str, keep_default_na=False)
    row = table[table["method"] == ONE].iloc[0]
    assert (row["status"], float(row["gap"]) > 0.1) == ("feasible", True)
    named = ["tries", "'=note", "stats.gap", "stats.nodes", "nodes", "self"]
    assert list(row[named]) == ["1", "'=1+1", "wide", "few", "", "[1, 2]"]
    assert list(row[["method.count", "method.patience", "family.watts"]]) == ["1", "Infinity", "1"]
    assert list(table["infeasible"]) == ["False"] * 4 + ["True"] * 4 + ["False"] * 4

    before = len(stored())
    Path("mine.py").write_text(MINE.replace("at_most=2", "at_most=5"))
    made = wflopt.report(wflopt.bench("s.toml", out="out", jobs=1, methods=["exact"]))
    assert [run["family_parameters"] for run in stored()[before:]] == [{"watts": 1}, {"watts": 5}]
    assert made.runs[["method", "selected"]].to_numpy().tolist() == [
        *(["exact", 3], ["exact", 1], ["exact", 3])
    ]
    assert "UNFINISHED" not in str(made)


@pytest.mark.slow
def test_an_anytime_method_keeps_its_best_answer_when_it_is_stopped_or_killed():
    Path("s.toml").write_text(
        "time_limit = 1.5\n"
        'methods = [{ method = "mine.py:restless", grid = { stuck = [false, true] } }]\n'
        "[[instances]]\nsizes = [2]\ncount = 1\nloads = [1e4]"
    )
    made = wflopt.report(wflopt.bench("s.toml", out="out", jobs=1))
    best = wflopt.evaluate(wflopt.generate("uniform", 2, load=1e4), [0, 1])
    stopped, killed = (run for run in stored() if run["method"] != "exact")
    assert (stopped["reason"][:7], killed["reason"][:6]) == ("stopped", "killed")
    for run in (stopped, killed):
        assert (run["status"], run["anytime"]) == ("time_limit", True)
        assert run["objective"] == run["trace"][-1][1] == best
        assert len(run["trace"]) == MOST_TRACE_POINTS
        cells = rows(made, "iid: gap to the optimum")[run["method"]]
        assert (cells["runs"], cells["timeouts"], cells["failures"]) == ("1", "1", "0")
        assert cells["worst"].endswith("%")
        assert f"{run['method']} was stopped at the limit in 1 of 1 runs" in str(made)


def test_a_sweep_of_format_1_resumes_with_the_same_names_and_fleets():
    old = Path(__file__).parents[2] / "files/format1/sweep"
    shutil.copytree(old, "out")
    made = wflopt.report(wflopt.bench("smoke", out="out", jobs=1))
    before = pd.read_csv(old / "results.csv")
    same = ["instance", "family", "setting", "fleet_digest", "method_seed", "objective"]
    now, before = (runs[runs["method"] == "exact"][same] for runs in (made.runs, before))
    pd.testing.assert_frame_equal(now.reset_index(drop=True), before.reset_index(drop=True))
    assert "UNFINISHED" not in str(made)
