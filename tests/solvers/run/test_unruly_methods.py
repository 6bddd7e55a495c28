"""Whatever ordinary thing a user's method does, the results stay right and a resume is fresh."""

import json
import shutil
import subprocess
import sys
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import wflopt
from wflopt.benchmarks.sweep import executors
from wflopt.solvers.methods.registry import find_method
from wflopt.solvers.run.task import PackedMethod, Task
from wflopt.solvers.run.worker import Worker

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="the methods fork"),
]
UNRULY = [
    f"my-methods.py:{name}"
    for name in (
        *("forks_and_exits", "forks_and_returns", "writes_to_the_fleet"),
        *("changes_settings", "runs_a_program", "uses_a_pool"),
    )
]
WATCHING_THE_TIME = [
    "polishes_by_its_own_clock",
    "stops_waiting_for_a_thread",
    "remembers_its_calls",
]


@pytest.fixture(autouse=True)
def folder(command):
    shutil.copy(Path(__file__).with_name("unruly.py"), "my-methods.py")


def sweep(methods, more="", **options):
    """The runs that this call adds to the log."""
    Path("s.toml").write_text(f"{more}\nmethods = {methods}\n[[instances]]\nsizes = [4]\ncount = 2")
    log = Path("out/runs.jsonl")
    before = len(log.read_text().splitlines()) if log.exists() else 0
    wflopt.bench("s.toml", out="out", jobs=1, **options)
    return [json.loads(line) for line in log.read_text().splitlines()[before:]]


def test_a_comparison_is_untouched_and_its_json_is_clean(phones):
    wflopt.write_instance(phones, "a.json")
    methods = ",".join([*UNRULY, "enumerate"])
    words = [sys.executable, "-m", "wflopt", "compare", "a.json", "--json", "--methods", methods]
    ran = subprocess.run(words, capture_output=True, text=True, check=True)
    *unruly, reference = json.loads(ran.stdout)
    assert [row["objective"] for row in unruly] == [wflopt.evaluate(phones, [3])] * len(UNRULY)
    assert reference["objective"] == pytest.approx(wflopt.solve(phones).objective)
    assert (ran.stderr.count("solver log"), ran.stderr.count("library log")) == (1, 1)


def test_the_callers_own_settings_are_put_back(phones):
    before = Path.cwd(), np.geterr(), list(warnings.filters)
    assert wflopt.solve(phones, "my-methods.py:changes_settings").status == "feasible"
    assert (Path.cwd(), np.geterr(), list(warnings.filters)) == before


def test_every_run_of_a_sweep_is_stored_as_its_own():
    runs = sweep(UNRULY)
    assert len({(run["method"], run["seed"]) for run in runs}) == len(runs) == 2 * (len(UNRULY) + 1)
    for run in runs:
        instance = wflopt.generate(size=4, seed=run["seed"])
        exact = run["method"] == "exact"
        right = wflopt.solve(instance).objective if exact else wflopt.evaluate(instance, [3])
        assert run["objective"] == right
    assert sweep(UNRULY[-3:]) == []


READERS = {
    "text": "int(open('row.txt').read())",
    "at import": "AT_IMPORT",
    "numpy": "int(np.loadtxt(Path(__file__).with_name('row.txt')))",
    "program": "int(subprocess.check_output(['cat', 'row.txt']))",
    "pool": "in_a_pool()",
}
READING = """
import multiprocessing, subprocess, tempfile
from pathlib import Path
import numpy as np
{top}

def read():
    return int(Path('row.txt').read_text())

def in_a_pool():
    with multiprocessing.get_context('spawn').Pool(1) as pool:
        return pool.apply(read)

def mine(instance, rng):
    with open('my.log', 'a') as log, tempfile.NamedTemporaryFile() as scratch:
        log.write(Path(scratch.name).read_text() + 'ran')
    return [{row}]
"""


def test_a_changed_data_file_runs_its_readers_again_and_no_others():
    for number, row in enumerate(READERS.values()):
        top = "AT_IMPORT = int(Path('row.txt').read_text())" if row == "AT_IMPORT" else ""
        Path(f"m{number}.py").write_text(READING.format(top=top, row=row))
    readers = [f"m{number}.py:mine" for number in range(len(READERS))]
    Path("row.txt").write_text("0")
    sweep([*readers, "my-methods.py:last"])
    Path("row.txt").write_text("2")
    again = sweep([*readers, "my-methods.py:last"])
    assert sorted(run["method"] for run in again) == sorted(2 * readers)
    for run in again:
        assert run["objective"] == wflopt.evaluate(wflopt.generate(size=4, seed=run["seed"]), [2])


@pytest.mark.parametrize("row", ["int(Path('in/new').exists())", "len(list(Path('in').iterdir()))"])
def test_a_new_file_counts_as_a_change_and_a_methods_own_output_does_not(row):
    Path("in").mkdir()
    Path("m.py").write_text(READING.format(top="", row=row))
    sweep(["m.py:mine"])
    assert sweep(["m.py:mine"]) == []
    Path("in/new").touch()
    assert len(sweep(["m.py:mine"])) == 2


def test_a_childs_memory_counts_and_a_higher_limit_runs_the_killed_runs_again():
    method = ["my-methods.py:has_a_hungry_child"]
    runs = sweep(method, "memory_limit = 450")
    assert [run["status"] for run in runs] == ["optimal", "optimal", "error", "error"]
    assert [run["status"] for run in sweep(method, "memory_limit = 2000")] == ["feasible"] * 2
    assert set(wflopt.report("out").runs["status"]) == {"optimal", "feasible"}


def test_dropped_runs_are_made_once_the_suite_no_longer_drops():
    Path("m.py").write_text(
        "import time\ndef m(instance, rng):\n    time.sleep(0.1)\n    return [0]"
    )
    for dropping, statuses in (("true", ["time_limit", "skipped"]), ("false", ["time_limit"] * 2)):
        Path("s.toml").write_text(
            f"time_limit = 0.05\ndrop_after_timeout = {dropping}\nmethods = ['m.py:m']\n"
            "[[instances]]\nsizes = [3, 4]\ncount = 1"
        )
        runs = wflopt.report(wflopt.bench("s.toml", out="out", jobs=1)).runs
        assert runs[runs["method"] == "m.py:m"]["status"].tolist() == statuses


def test_a_methods_own_time_limit_is_given_to_it_or_refused():
    entry = "[{method = 'my-methods.py:takes_its_time', parameters = {time_limit = %s}}]"
    run = sweep(entry % 0.1)[-1]
    assert run["objective"] == wflopt.evaluate(wflopt.generate(size=4, seed=1), [1])
    with pytest.raises(wflopt.InputError, match="stopped at the suite's 10 s"):
        sweep(entry % 50)


@pytest.mark.parametrize(("loss", "cause"), [("workers", "no workers"), ("all", "lost the Dask")])
def test_a_lost_cluster_is_named_with_how_to_resume(loss, cause, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(executors, "SECONDS_WITHOUT_WORKERS", 0.1)
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    submit = executors.Cluster.submit
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, **settings
    ) as cluster:

        def after_the_loss(self, task):
            if cluster.workers:
                cluster.scale(0)
                cluster.sync(cluster._correct_state)
                if loss == "all":
                    cluster.close()
            return submit(self, task)

        monkeypatch.setattr(executors.Cluster, "submit", after_the_loss)
        with pytest.raises(wflopt.InputError, match=f"{cause}.*same command resumes"):
            sweep(["exact"], scheduler=cluster.scheduler_address)
    assert len(sweep(["exact"])) == 2


@pytest.mark.parametrize("name", [*WATCHING_THE_TIME, "solves_in_a_thread"])
def test_a_method_that_calls_our_search_loses_no_time_to_its_loading(name, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    instance = wflopt.generate("uniform", 8, problem="noniid-select")
    method = PackedMethod.of(find_method(f"my-methods.py:{name}"), name)
    for cache in ("empty", "warm"):
        with closing(Worker(Path.cwd())) as worker:
            [ended] = worker.run(Task(instance, method, seeds=[0], time_limit=2))
        assert ended.result.status == "feasible", cache
        assert ended.result.objective == pytest.approx(wflopt.solve(instance).objective), cache


def in_a_new_process(command):
    words = [sys.executable, "-m", "wflopt", *command.split(), "--json"]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("name", WATCHING_THE_TIME)
def test_a_comparison_charges_no_method_for_loading_our_search(phones, name):
    wflopt.write_instance(phones, "a.json")
    mine = in_a_new_process(f"compare a.json --time-limit 1 --methods my-methods.py:{name}")[0]
    assert mine["objective"] == pytest.approx(wflopt.solve(phones).objective)


def first_plan(method):
    Path("fleet.csv").write_text("rate,upload_time\n20,1\n10,5\n30,2\n")
    constants = "--xi 0.9 --smoothness 2 --strong-convexity 0.5 --step-size 0.4 --sigma 10"
    words = f"plan fleet.csv {constants} --rounds 3 --time-limit 3 --method {method}"
    return in_a_new_process(words)["rounds"]


@pytest.mark.parametrize("name", WATCHING_THE_TIME)
def test_a_plan_charges_no_round_for_loading_our_search(name):
    mine, best = first_plan(f"my-methods.py:{name}"), first_plan("exact")
    assert mine[-1]["objective"] == pytest.approx(best[-1]["objective"])


def test_a_method_that_does_not_watch_the_time_is_called_once_in_each_round():
    rounds = first_plan("my-methods.py:counts_its_calls")
    assert sorted(one["schedule"][0]["name"] for one in rounds) == ["1", "2", "3"]


def test_a_worker_is_not_killed_for_compiling_but_is_after_it():
    names = ("waits_for_the_compiler", "hangs_after_compiling", "solves_for_ever")
    methods = [f"my-methods.py:{name}" for name in names]
    runs = [run for run in sweep(methods, "time_limit = 0.5") if run["method"] != "exact"]
    assert {
        (run["method"].split(":")[-1], run["status"], run["objective"] is None) for run in runs
    } == {
        ("waits_for_the_compiler", "feasible", False),
        ("hangs_after_compiling", "time_limit", True),
        ("solves_for_ever", "time_limit", True),
    }
