"""A sweep stores its costs, reports them, notices a change, and is audited on them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import wflopt
from wflopt.benchmarks.provenance.digests import instance_digest

MINE = """
import wflopt

def fee(fleet):
    return [wflopt.Cost("=fee <b>", selected=0.25, left_out={0: 9})]
"""
SUITE = """
methods = ["closed-form"]
[[instances]]
problem = "noniid"
costs = "mine.py:fee"
sizes = [3]
count = 1
"""
NAME = "noniid/uniform/n=3/load=100, costs=mine.py:fee/seed=0"


@pytest.fixture(autouse=True)
def folder(command, no_figures):
    Path("mine.py").write_text(MINE)
    Path("s.toml").write_text(SUITE)


def faults(folder):
    return " ".join(map(str, wflopt.audit(folder, sample=0).findings))


@pytest.mark.slow
def test_a_sweep_with_costs_from_start_to_audit(command):
    wflopt.report(wflopt.bench("s.toml", out="out", jobs=1))
    table = pd.read_csv("out/results.csv")
    assert set(table["variant"]) == {"costs=mine.py:fee"}
    assert list(table["cost.=fee <b>"]) == [0.75, 0.75]
    assert [copy.name for copy in Path("out/sources").glob("*/*")] == ["mine.py"]

    Path("mine.py").write_text(MINE.replace("0.25", "0.5"))
    made = wflopt.report(wflopt.bench("s.toml", out="out", jobs=1))
    assert list(made.runs["cost.=fee <b>"]) == [1.5, 1.5]

    Path("mine.py").unlink()
    assert faults("out") == ""
    out = command("replay out --json --method closed-form", "--instance", Path(NAME))[1]
    assert (json.loads(out)["reproduced"], json.loads(out)["costs"]) == (True, {"=fee <b>": 1.5})

    for file, true, forged, fault in [
        ("runs.jsonl", '<b>": 1.5', '<b>": 1.25', "its costs"),
        ("results.csv", ",1.5\n", ",1.25\n", "its cost.=fee <b>"),
        ("instances.json", '"costs":', '"other":', "not the one that the sweep ran on"),
    ]:
        shutil.copytree("out", file)
        Path(file, file).write_text(Path("out", file).read_text().replace(true, forged))
        assert fault in faults(file)


def test_a_files_own_costs_are_named_and_change_its_digest(phones):
    costly = wflopt.Instance(phones.fleet, "noniid", phones.goal, costs=[wflopt.Cost("toll", 1)])
    plain = costly.without_rules_or_costs()
    assert instance_digest(costly) != instance_digest(plain)
    wflopt.write_instance(costly, "a.json")
    Path("s.toml").write_text('methods = ["closed-form"]\n[[instances]]\nfiles = ["a.json"]')
    made = wflopt.report(wflopt.bench("s.toml", out="out", jobs=1))
    assert "with the file's costs (toll)" in " ".join(str(made).split())
    assert list(made.runs["cost.toll"]) == [4, 4]
