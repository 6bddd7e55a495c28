"""What a sweep's folder stores, and replaying a run from it."""

import json
import math
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from users_sweep import made_elsewhere

import wflopt
from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.arrays import ARRAYS, BlockWriter, read_block
from wflopt.benchmarks.archive.blocks import schedule_block, schedules_in
from wflopt.benchmarks.suites.lineup import lineup
from wflopt.benchmarks.suites.suite import Suite
from wflopt.benchmarks.sweep.replay import replay

OLD = Path(__file__).parents[2] / "files"
GUESS = "mine.py:guess (table=count.txt)"
OWN = "iid/mine.py:phones/n=5/load=100, constraints=mine.py:budget/seed=0"
FIRST = 'def first(instance, rng):\n    return [int(open(__file__[:-7] + "row.txt").read())]\n'
RESTLESS = """
import time, wflopt
def restless(instance, rng):
    for step in range(10**9):
        yield wflopt.Schedule.back_to_back(instance.fleet, [0], 1000 / (1 + step / 1000))
        time.sleep(1000 if step == 40 and len(instance.fleet) == 2 else 0.001)
"""


@pytest.fixture(autouse=True)
def scratch(command):
    pass


@pytest.fixture
def moved(tmp_path_factory):
    return made_elsewhere(tmp_path_factory.getbasetemp())


def stored_runs(folder):
    return list(store.read_records(Path(folder), store.read_manifest(Path(folder))))


def test_the_folder_has_the_users_files_but_no_absolute_path_and_no_secret(moved):
    files = [path for path in moved.rglob("*") if path.is_file()]
    for path in files:
        for text in (str(moved.parent), "my project", "swordfish", "<root>"):
            assert text.encode() not in path.read_bytes(), path
    copies = sorted(path.name for path in files if "sources" in path.parts)
    assert copies == ["count.txt", "helper.py", "mine.py"]
    assert store.read_manifest(moved).left_out() == [".env"]
    failed = next(run for run in stored_runs(moved) if run.status == "error")
    assert "No such file or directory: 'absent.txt'" in failed.reason


def test_two_absolute_paths_with_one_file_name_get_two_labels():
    suite = Suite.model_validate({"name": "s", "instances": [{"sizes": [3]}]})
    entries = lineup(suite, Path(), 1, ["/a/old/m.py:f", "/a/new/m.py:f", "/a/new/m.py:g"], [])
    assert [entry.label for entry in entries] == ["old/m.py:f", "new/m.py:f", "m.py:g", "exact"]


def test_a_schedule_comes_back_to_the_last_bit_and_is_stored_once(phones):
    odd = wflopt.Schedule([3, 0], [math.pi, 0], [1 / 3, 7], [1 / 3 + 0.28, 7.39])
    Path(ARRAYS).write_bytes(b"a block that a kill cut off")
    addresses = []
    for _ in range(2):
        blocks = BlockWriter(Path())
        blocks.share(addresses)
        addresses.append(blocks.add(schedule_block(phones.fleet, odd)))
    assert addresses[0] == addresses[1]
    (again,) = schedules_in(read_block(Path(), addresses[0]), [phones.fleet])
    assert all(np.array_equal(vars(again)[key], column) for key, column in vars(odd).items())


def test_a_large_schedule_takes_little_more_than_its_order():
    result = wflopt.solve(wflopt.generate(size=50_000, problem="noniid"), "closed-form")
    assert len(schedule_block(result.instance.fleet, result.schedule)) < 3 * 50_000


@pytest.mark.slow
def test_a_project_that_has_moved_with_its_sweep_resumes(monkeypatch):
    Path("here").mkdir()
    Path("here/mine.py").write_text(FIRST)
    Path("here/row.txt").write_text("1")
    Path("here/s.toml").write_text(
        "methods = ['exact']\ninclude = ['*.txt']\n[[instances]]\nsizes = [4]\ncount = 1"
    )
    wflopt.bench("here/s.toml", out="here/out", jobs=1, add=[f"{Path.cwd()}/here/mine.py:first"])
    log = Path("here/out", store.LOG).read_bytes()
    Path("far/away").mkdir(parents=True)
    monkeypatch.chdir(shutil.move("here", "far/away/there"))
    wflopt.bench("s.toml", out="out", jobs=1)
    assert Path("out", store.LOG).read_bytes() == log
    assert {run.method for run in stored_runs("out")} == {"exact", "mine.py:first"}
    Path("row.txt").write_text("2")
    wflopt.bench("s.toml", out="out", jobs=1, add=["mine.py:first"])
    assert stored_runs("out")[-1].objective == wflopt.evaluate(wflopt.generate(size=4), [2])
    assert [path.read_text() for path in Path("out").rglob("row.txt")] == ["2"]


@pytest.mark.slow
def test_a_sweep_of_format_1_with_absolute_paths_in_its_names_resumes_under_short_ones():
    shutil.copytree(OLD / "format1/sweep", "out")
    fleet = Path("fleet.csv").absolute()
    fleet.write_text("rate,upload_time\n1,1\n2,1\n")
    for file in Path("out").glob("*.json*"):
        text = re.sub("iid/(uniform|lognormal)", f"iid/{fleet.as_posix()}", file.read_text())
        file.write_text(text.replace('"fast"', '"/home/ada/project/mine.py:first"'))
    Path("smoke.toml").write_text(
        f"time_limit = 5\nmethods = ['exact']\n[[instances]]\nfamilies = ['{fleet}']\nsizes = [4]"
    )
    wflopt.bench("smoke.toml", out="out", jobs=1)
    assert [(run.family, run.format) for run in stored_runs("out")] == [("fleet.csv", 3)] * 3
    assert "/home/ada" not in Path("out", store.MANIFEST).read_text()


def test_replay_gives_the_stored_gap_from_the_folder_alone(moved, command):
    own = [run for run in stored_runs(moved) if (run.instance, run.method) == (OWN, GUESS)]
    best, worst = sorted(own, key=lambda run: run.objective)
    which = Path(f"--instance={OWN}"), "--method", Path(GUESS)  # A Path is one word.
    code, out, _ = command(
        "replay", moved, *which, f"--seed {best.method_seed} --json --out a.json"
    )
    made = json.loads(out)
    assert (code, made["objective"], made["reproduced"]) == (0, best.objective, True)
    optimum = wflopt.solve(wflopt.read_instance("a.json")).objective
    assert made["gap"] == made["stored_gap"] == pytest.approx(best.objective / optimum - 1)
    out = command("replay", moved, *which)[1]
    assert out.count(f" {worst.objective / optimum - 1:.2%} ") == 2
    assert f"with seed {worst.method_seed}" in out


@pytest.mark.slow
def test_replay_finds_a_package_a_named_file_and_an_original_that_was_not_copied(monkeypatch):
    for name, text in {
        "src/pack/m.py": "def m(instance, rng, a):\n"
        "    return [int(open(a).read()), int(open('.hidden').read())]",
        "far/a.txt": "1",
        "p/.hidden": "2",
        "p/s.toml": f"methods = [{{method = 'pack.m:m', label = 'm', parameters.a = "
        f"'{Path.cwd()}/far/a.txt'}}]\ninclude = ['../far']\n[[instances]]\nsizes = [4]",
    }.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.setenv("PYTHONPATH", str(Path("src").absolute()), prepend=os.pathsep)
    monkeypatch.chdir("p")
    out = wflopt.bench("s.toml", out="out", jobs=1)
    for gone in ("../src", "../far"):
        shutil.rmtree(gone)
    name = stored_runs(out)[0].instance
    assert replay(out, name, "m").result.schedule.order.tolist() == [1, 2]
    Path(".hidden").write_text("3")
    made = replay(out, name, "m")
    assert ("FileNotFoundError" in made.result.reason, made.missing) == (True, [".hidden"])
    assert "changed here: .hidden. To store one that may be shared, list it" in str(made)


def test_replay_shows_a_failure(moved):
    made = replay(moved, "iid/uniform/n=3/load=100/seed=0", GUESS)
    assert (made.result.status, made.result.reason) == ("error", made.stored.reason)
    assert "FileNotFoundError" in str(made)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--instance data/hard.jsn --method fast", "Did you mean data/hard.json"),
        ("--instance data/hard.json --method exakt", "Did you mean exact"),
        ("--instance data/hard.json --method fast --out a.csv", "must end in .json"),
    ],
)
def test_replay_refuses_what_the_folder_lacks(moved, command, words, cause):
    code, _, err = command("replay", moved, words)
    assert (code, cause in err) == (2, True)


@pytest.mark.slow
def test_an_anytime_method_is_replayed_up_to_where_it_was_stopped_or_killed():
    Path("m.py").write_text(RESTLESS)
    Path("s.toml").write_text(
        "time_limit = 0.4\nmethods = ['m.py:restless']\n[[instances]]\nsizes = [2, 3]\ncount = 1"
    )
    out = wflopt.bench("s.toml", out="out", jobs=1)
    Path("m.py").unlink()
    killed, stopped = (run for run in stored_runs(out) if run.anytime)
    assert (killed.reason[:6], killed.answers, stopped.reason[:7]) == ("killed", 41, "stopped")
    for run in (killed, stopped):
        assert replay(out, run.instance, run.method).result.objective == run.objective
    assert "4 schedules" in str(made := wflopt.audit(out))
    assert made.passed


def test_format_1_replays_a_built_in_method():
    made = replay(OLD / "format1/sweep", "iid/uniform/n=8/load=10/seed=0", "greedy")
    assert made.reproduced


def test_a_method_that_uses_the_global_generators_is_replayed_too():
    Path("m.py").write_text(
        "import random\nimport numpy as np\n"
        "def careless(instance, rng):\n"
        "    return np.random.permutation(12)[: random.randint(3, 12)]\n"
    )
    Path("s.toml").write_text("methods = ['m.py:careless']\n[[instances]]\nsizes = [12]\ncount = 2")
    out = wflopt.bench("s.toml", out="out", jobs=1)
    *_, last = (run for run in stored_runs(out) if run.method != "exact")
    assert replay(out, last.instance, last.method).result.objective == last.objective
