import json
import subprocess
import sys
from pathlib import Path

import pytest

from wflopt import METHODS, write_instance
from wflopt.benchmarks.catalogue import FAMILIES
from wflopt.solvers.base.options import DEFAULT_MEMORY_LIMIT, DEFAULT_TIME_LIMIT

GOAL = "--loss-weight 1 --time-weight 1"
CONSTANTS = "--smoothness 1 --strong-convexity 0.1 --step-size 0.5 --sigma 2 --rounds 5 --round 5"


@pytest.fixture(autouse=True)
def files(command, phones):
    Path("two.csv").write_text("rate,upload_time\n1,2\n1,1\n")
    write_instance(phones, "phones.json")


def test_solve_prints_the_documented_json(command):
    code, out, _ = command("solve two.csv --json", GOAL)
    result = json.loads(out)
    assert (code, result["status"], result["objective"], result["round_time"]) == (
        0,
        "optimal",
        3,
        2,
    )
    assert result["schedule"] == [{"name": "2", "batch": 1, "upload_start": 1, "upload_end": 2}]


@pytest.mark.parametrize(
    ("goal", "objective"),
    [
        ("--deadline 2", 1),
        ("--deadline 2 --loss-weight 5", 5),
        ("--total-batch 1", 2),
        (f"--xi 0.5 {CONSTANTS}", 0.5 + 0.5**0.5),
    ],
)
def test_each_goal_has_its_objective(command, goal, objective):
    assert json.loads(command("solve two.csv --json", goal)[1])["objective"] == pytest.approx(
        objective
    )


def test_check_reads_what_solve_wrote_and_trusts_none_of_it(command):
    result = json.loads(command("solve two.csv --json", GOAL)[1])
    Path("s.json").write_text(json.dumps(result | {"objective": 0}))
    assert command("check two.csv s.json", GOAL)[:2] == (
        0,
        "feasible: objective 3.000000000, round time 2 s\ngap 0% to the optimum, 3.000000000\n",
    )
    for field, value, cause in [("batch", 2, "cannot compute"), ("name", "x", "not in the fleet")]:
        Path("s.json").write_text(
            json.dumps({"schedule": [result["schedule"][0] | {field: value}]})
        )
        code, out, _ = command("check two.csv s.json", GOAL)
        assert code == 1
        assert cause in out


def test_a_table_with_algorithm1_shows_every_reading(command):
    code, out, _ = command("compare phones.json --methods algorithm1")
    shown = [line.split()[0] for line in out.splitlines()[3:8]]
    assert (code, sorted(shown)) == (
        0,
        ["algorithm1", "algorithm1-reversed", "algorithm1-zero", "exact", "greedy"],
    )
    assert "* greedy: the paper claims it only for equal rates" in out


def test_compare_gives_gaps_and_reasons(command):
    rows = {row["method"]: row for row in json.loads(command("compare two.csv --json", GOAL)[1])}
    assert rows["algorithm1"]["gap"] == pytest.approx(1 / 6)
    assert rows["pyomo"]["gap"] == rows["cvxpy"]["gap"] == 0
    assert (rows["algorithm2"]["status"], rows["algorithm2"]["gap"]) == ("skipped", None)
    assert "noniid" in rows["algorithm2"]["reason"]


def test_without_a_proof_the_gap_is_a_range(command):
    arguments = (
        "compare phones.json --problem noniid-select --methods closed-form --time-limit 1e-9"
    )
    (row,) = json.loads(command(arguments, "--json")[1])
    assert row["gap"] is None
    assert 0 < row["gap_range"][0] < row["gap_range"][1]
    assert "No optimum is proved" in command(arguments)[1]


def test_a_users_methods_are_checked_like_any_other(command):
    Path("random.py").write_text(
        "import wflopt\n"
        "def last(instance, rng, time_limit):\n    print('noise')\n"
        "    return [int(time_limit == 7)]\n"
        "def cheat(instance, rng):\n    return wflopt.Schedule([0], [99], [1])\n"
        "def crash(instance, rng):\n    raise SystemExit(3)\n"
        "def nobody(instance, rng):\n    return []\n"
    )
    methods = ",".join(f"random.py:{name}" for name in ("last", "cheat", "crash", "nobody"))
    rows = json.loads(command("compare two.csv --json --time-limit 7 --methods", methods, GOAL)[1])
    assert [row["status"] for row in rows] == ["feasible", "invalid", "error", "no_schedule"]
    assert rows[0]["gap"] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (f"solve two.csv --xi 0 {CONSTANTS}", "xi"),
        (f"solve two.csv --xi 1 {CONSTANTS}", "xi"),
        ("solve two.csv --xi 0.5", "--smoothness"),
        ("solve two.csv --loss-weight nan --time-weight 1", "loss_weight"),
        ("solve two.csv --loss-weight 1", "--time-weight"),
        ("solve two.csv", "--total-batch"),
        (f"solve two.csv {GOAL} --deadline 4", "different goals"),
        ("solve two.csv --total-batch 4 --problem noniid", "total_batch"),
        ("solve absent.csv --deadline 4", "absent.csv"),
        ("solve phones.json --problem non-iid", "Did you mean noniid"),
        ("solve phones.json --method gredy", "Did you mean greedy"),
        ("solve phones.json --method algorithm2", "only for noniid"),
        ("solve phones.json --method absent.py:f", "no such file"),
        ("solve phones.json --method json:nothing", "no function"),
        ("solve phones.json --method builtins:max", "cannot be called"),
        ("solve phones.json --time-limit -1", "time_limit"),
        ("generate --out phones.json", "exists already"),
        ("generate --out nowhere/a.json", "nowhere"),
        ("generate -n 0", "number of devices"),
        ("check phones.json phones.json", "schedule"),
    ],
)
def test_a_mistake_gets_one_line_and_exit_code_2(command, arguments, cause):
    code, out, err = command(arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_enumerate_refuses_a_large_fleet(command):
    command("generate -n 10 --out ten.json")
    code, _, err = command("solve ten.json --method enumerate")
    assert code == 2
    assert "at most 9 devices" in err


def test_no_schedule_is_exit_code_1(command):
    assert command("solve two.csv --deadline 1")[0] == 1


def test_both_generated_forms_hold_the_same_fleet(command):
    for name in ("a.json", "a.csv"):
        command("generate --family lognormal --problem noniid --seed 3 --out", name)
    results = [
        command("solve --json --problem noniid", name, GOAL)[1] for name in ("a.json", "a.csv")
    ]
    assert json.loads(results[0])["schedule"] == json.loads(results[1])["schedule"]


def test_help_agrees_with_the_code(command):
    assert all(name in command("methods")[1] for name in METHODS)
    assert all(name in "".join(command("generate --help")[1].split()) for name in FAMILIES)
    text = " ".join(command("solve --help")[1].split())
    assert f"default: {DEFAULT_TIME_LIMIT:.0f}]" in text
    assert f"default: {DEFAULT_MEMORY_LIMIT:.0f}]" in text


def test_help_imports_nothing_heavy():
    run = [sys.executable, "-X", "importtime", "-m", "wflopt", "--help"]
    imports = subprocess.run(run, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert "numpy" not in imports


def test_a_file_that_a_users_method_leaves_open_is_written():
    Path("f.csv").write_text("rate,upload_time\n1,1\n")
    Path("m.py").write_text(
        "log = open('log.txt', 'w')\nlog.write('kept')\ndef mine(instance, rng):\n    return [0]\n"
    )
    run = [sys.executable, "-m", "wflopt", "solve", "f.csv", "--method", "m.py:mine"]
    subprocess.run([*run, *GOAL.split()], capture_output=True, check=True)
    assert Path("log.txt").read_text() == "kept"


def test_names_survive_a_windows_console(monkeypatch):
    Path("names.csv").write_text("name,rate,upload_time\n\u624b\u673a,1,1\n", encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    run = [
        sys.executable,
        "-m",
        "wflopt",
        "solve",
        "names.csv",
        "--method",
        "greedy",
        *GOAL.split(),
    ]
    assert rb"\u624b\u673a" in subprocess.run(run, capture_output=True, check=True).stdout
