import csv
import json
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

import wflopt
from wflopt.benchmarks.archive import store
from wflopt.benchmarks.catalogue import SUITES
from wflopt.benchmarks.suites.cases import cases_of
from wflopt.benchmarks.suites.suite import read_suite

pytestmark = pytest.mark.slow
PLUGINS = """
import os, time
import wflopt

def shuffled(instance, rng, keep=3):
    return rng.permutation(len(instance.fleet))[:keep]

def crash(instance, rng):
    os._exit(0)

def hang(instance, rng):
    open(f"pid-{os.getpid()}", "w").close()
    time.sleep(1000)

def hang_if_told(instance, rng):
    if folder := os.environ.get("hang".upper()):
        os.chdir(folder)
        hang(instance, rng)
    return [0]

def cheat(instance, rng):
    return wflopt.Schedule([0], [1e9], [0])

def hog(instance, rng):
    held = []
    while True:
        held.append(b"x" * 20_000_000)
        time.sleep(0.005)

def threads(instance, rng):
    return [int(os.environ["OPENBLAS_NUM_THREADS"]) - 1]

def slow(instance, rng):
    time.sleep(0.2)
    return rng.permutation(len(instance.fleet))
"""


@pytest.fixture(autouse=True)
def folder(command):
    Path("mine.py").write_text(PLUGINS)


def suite(methods, sizes="[6]", count=2, more=""):
    Path("s.toml").write_text(
        f"{more}\nmethods = {methods}\n[[instances]]\nsizes = {sizes}\ncount = {count}\n"
    )
    return "s.toml"


def lines(out="out"):
    log = Path(out, store.LOG)
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []


def objectives(out):
    return {
        (r["instance"], r["method"], r["repeat"]): (r["fleet_digest"], r["objective"])
        for r in lines(out)
    }


def start(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "wflopt", "bench", *arguments], stderr=subprocess.PIPE
    )


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("waited in vain")


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_sweep_with_bad_plugins_resumes_with_each_run_once(command):
    suite('["mine.py:crash", "mine.py:hang", "mine.py:cheat"]', count=3, more="time_limit = 0.2")
    sweep = start("s.toml", "--out", "out", "--jobs", "1")
    wait_until(lambda: len(list(Path().glob("pid-*"))) == 2)
    assert "another sweep is running" in command("bench s.toml --out out")[2]
    sweep.kill()
    sweep.communicate()
    wait_until(lambda: all(is_gone(int(file.name[4:])) for file in Path().glob("pid-*")))
    assert 0 < len(lines()) < 12
    assert "UNFINISHED" in command("report out")[1]

    with Path("out", store.LOG).open("a") as log:
        log.write('{"format": 1, "instance": "cut o')
    assert command("bench s.toml --out out")[0] == 0
    with Path("out/results.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(lines()) == len({(row["instance"], row["method"]) for row in rows}) == 12
    assert Counter((row["method"], row["status"]) for row in rows) == {
        ("mine.py:crash", "error"): 3,
        ("mine.py:hang", "time_limit"): 3,
        ("mine.py:cheat", "invalid"): 3,
        ("exact", "optimal"): 3,
    }


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_the_workers_and_stores_no_false_failure():
    sweep = start(suite('["mine.py:hang"]', count=1), "--out", "out", "--time-limit", "500")
    wait_until(lambda: list(Path().glob("pid-*")))
    sweep.send_signal(signal.SIGINT)
    assert b"same command resumes" in sweep.communicate()[1]
    assert sweep.returncode == 130
    assert all(is_gone(int(file.name[4:])) for file in Path().glob("pid-*"))
    assert all(run["method"] == "exact" for run in lines())


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "words",
    [
        "bench s.toml --out out",
        "replay out --instance iid/uniform/n=6/load=100/seed=0 --method mine.py:hang_if_told",
    ],
)
def test_ctrl_c_while_a_run_is_made_again_leaves_the_folder_as_it_was(words, monkeypatch):
    wflopt.bench(suite('["mine.py:hang_if_told"]', count=1, more="time_limit = 500"), out="out")
    before = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    monkeypatch.setenv("HANG", str(Path.cwd()))
    process = subprocess.Popen([sys.executable, "-m", "wflopt", *words.split()])
    wait_until(lambda: list(Path().glob("pid-*")))
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert all(is_gone(int(file.name[4:])) for file in Path().glob("pid-*"))
    assert {path: path.read_bytes() for path in before} == before


def test_workers_are_held_to_their_memory_and_to_one_thread(caplog):
    wflopt.bench(
        suite('["mine.py:hog", "mine.py:threads"]', count=1, more="memory_limit = 700"), out="out"
    )
    runs = {run["method"]: run for run in lines()}
    assert (runs["mine.py:hog"]["status"], runs["mine.py:threads"]["status"]) == (
        "error",
        "feasible",
    )
    assert "700 MB" in runs["mine.py:hog"]["reason"]
    assert runs["exact"]["processor"]
    assert runs["exact"]["packages"]["numpy"]


def test_only_what_has_changed_is_run_again():
    Path("helper.py").write_text("FIRST = 0\n")
    source = "def a(instance, rng):\n    import helper\n    return [helper.FIRST]\n"
    Path("a.py").write_text(source)
    methods = ["a.py:a", "mine.py:shuffled", "mine.py:cheat"]

    def newly_run(**more):
        before = len(lines())
        wflopt.bench(suite('["exact"]'), out="out", add=methods, jobs=1, **more)
        return {run["method"] for run in lines()[before:]}

    assert newly_run() == {"exact", *methods}
    assert newly_run() == set()
    Path("helper.py").write_text("FIRST = 1\n")
    assert newly_run() == {"a.py:a"}
    Path("mine.py").write_text(
        PLUGINS.replace("keep=3", "keep=2") + "\ndef new(i, rng):\n    return [0]\n"
    )
    methods.append("mine.py:new")
    assert newly_run() == {"mine.py:shuffled", "mine.py:cheat", "mine.py:new"}
    assert newly_run(rerun=["mine.py:cheat"]) == {"mine.py:cheat"}
    runs = wflopt.report("out").runs
    assert len(runs) == 10
    assert set(runs[runs["method"] == "mine.py:shuffled"]["selected"]) == {2}


def test_two_methods_can_each_have_a_helper_of_one_name(phones):
    for row in (0, 1):
        Path(f"m{row}").mkdir()
        Path(f"m{row}/helper.py").write_text(f"ROW = {row}\n")
        Path(f"m{row}/m.py").write_text(
            "def m(instance, rng):\n    import helper\n    return [helper.ROW]\n"
        )
    results = wflopt.compare(phones, ["m0/m.py:m", "m1/m.py:m", "m0/m.py:m"])
    assert [result.schedule.order[0] for result in results] == [0, 1, 0]


def test_one_seed_gives_the_same_objectives_on_one_job_two_and_a_cluster_that_loses_a_worker():
    distributed = pytest.importorskip("distributed")
    methods = """["greedy", {method = "mine.py:slow", repeats = 2},
        {method = "mine.py:shuffled", parameters = {keep = 1}}]"""
    for jobs in (1, 2):
        wflopt.bench(suite(methods, count=6), out=f"jobs{jobs}", jobs=jobs)
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **on_loopback) as cluster:
        sweep = start("s.toml", "--out", "dask", "--scheduler", cluster.scheduler_address)
        wait_until(lambda: len(lines("dask")) >= 5)
        psutil.Process(cluster.workers[0].pid).kill()
        assert len(lines("dask")) < 30
        messages = sweep.communicate(timeout=200)[1]
        assert sweep.returncode == 0, messages
    assert len(lines("dask")) == len(objectives("dask")) == 30
    assert objectives("jobs1") == objectives("jobs2") == objectives("dask")
    assert (
        len({value for key, value in objectives("dask").items() if key[1] == "mine.py:slow"}) == 12
    )
    assert {run["selected"] for run in lines("dask") if "keep=1" in run["method"]} == {1}


def test_a_method_is_dropped_from_larger_sizes_after_a_timeout():
    more = "time_limit = 0.1\ndrop_after_timeout = true"
    wflopt.bench(suite('["mine.py:hang"]', "[4, 8, 16]", 1, more), out="out")
    statuses = {run["size"]: run["status"] for run in lines() if run["method"] != "exact"}
    assert statuses == {4: "time_limit", 8: "skipped", 16: "skipped"}


def test_a_sweep_can_sample_a_users_file_and_adds_every_reading():
    Path("fleet.csv").write_text("rate,upload_time\n1,1\n2,1\n3,5\n")
    Path("s.toml").write_text(
        '[[instances]]\nfamilies = ["fleet.csv"]\nsizes = [3]\ntotal_batches = [1]\ncount = 1'
    )
    wflopt.bench("s.toml", out="out", methods=["algorithm1"])
    found = {run["method"]: run["objective"] for run in lines()}
    assert set(found) == {"exact", "greedy", "algorithm1", "algorithm1-zero", "algorithm1-reversed"}
    assert found["exact"] == 1.5
    Path("fleet.csv").write_text("rate,upload_time\n1,1\n4,1\n3,5\n")
    runs = wflopt.report(wflopt.bench("s.toml", out="out", methods=["exact"])).runs
    assert runs[["method", "objective"]].to_numpy().tolist() == [["exact", 1.25]]


def test_a_folder_that_holds_something_else_is_left_alone(command):
    Path("mine").mkdir()
    Path("mine/results.csv").write_text("precious")
    for arguments in ("bench smoke --out mine", "report mine"):
        assert command(arguments)[0] == 2
    assert [file.read_text() for file in Path("mine").iterdir()] == ["precious"]

    wflopt.bench(suite('["exact"]'), out="out", jobs=1)
    before = Path("out", store.LOG).read_bytes()
    for other in ("smoke", "s.toml --time-limit 3", "s.toml --seed 5"):
        code, _, err = command("bench", other, "--out out")
        assert (code, Path("out", store.LOG).read_bytes()) == (2, before)
        assert "another --out" in err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[instances]]\nsize = [3]", "sizes"),
        ("[[instances]]\nsizes = [3]\nfamilies = ['unifrom']", "Did you mean uniform"),
        ("[[instances]]\nsizes = [3]\ncount = 999999999", "the limit is"),
        ("[[instances]]\nsizes = [3]\nproblem = 'noniid'\ntotal_batches = [3]", "total_batch"),
        ("methods = ['gredy']\n[[instances]]\nsizes = [3]", "Did you mean greedy"),
        ("methods = ['mine.py:absent']\n[[instances]]\nsizes = [3]", "no function"),
        (
            "methods = [{method='mine.py:cheat', parameters={k=1}}]\n[[instances]]\nsizes = [3]",
            "'k'",
        ),
        ("sizes = ", "not valid TOML"),
    ],
)
def test_a_bad_suite_is_refused_before_anything_is_written(command, text, cause):
    Path("s.toml").write_text(text)
    code, _, err = command("bench s.toml --out out")
    assert (code, Path("out").exists()) == (2, False)
    assert cause in err


def test_more_jobs_than_cores_gets_a_warning(command):
    assert "999 jobs share" in command("bench --out out --jobs 999", suite('["exact"]', count=1))[2]


@pytest.mark.parametrize("name", SUITES)
def test_the_built_in_suites_are_valid(name):
    cases = cases_of(*read_suite(name))
    assert 0 < len(cases) <= (8 if name == "smoke" else 2000)


def test_names_stay_text_in_every_file():
    labels = ["my_algo&100%", "=cmd|<script>$x^2\\{", "_[\u624b]#~"]
    entries = ", ".join(f"{{method = 'mine.py:shuffled', label = '{label}'}}" for label in labels)
    Path("s.toml").write_text(
        f"methods = [{entries}]\n[[instances]]\nsizes = [4, 8]", encoding="utf-8"
    )
    wflopt.report(wflopt.bench("s.toml", out="out"))
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "my_algo&amp;100%" in page
    assert page.count("<script>") == 1  # The page's own.
    assert page.count("data:image/png") == 4
    assert ",'=cmd|" in Path("out/results.csv").read_text(encoding="utf-8")
    assert r"my\_algo\&100\%" in Path("out/tables.tex").read_text(encoding="utf-8")
    if shutil.which("pdflatex"):
        subprocess.run(
            ["pdflatex", "-halt-on-error", "tables.tex"], cwd="out", check=True, capture_output=True
        )


def test_a_method_that_is_no_longer_named_is_reported_only_while_it_is_unchanged():
    Path("other.py").write_text(PLUGINS)
    wflopt.bench(
        suite('["exact"]'), out="out", add=["mine.py:shuffled", "other.py:threads"], jobs=1
    )
    Path("mine.py").write_text(PLUGINS.replace("keep=3", "keep=2"))
    wflopt.bench("s.toml", out="out")
    assert set(wflopt.report("out").runs["method"]) == {"exact", "other.py:threads"}
    assert len(lines()) == 6


def test_a_late_answer_is_kept_but_counts_as_a_timeout():
    wflopt.bench(suite('["mine.py:slow"]', count=1, more="time_limit = 0.1"), out="out")
    (late,) = (run for run in lines() if run["method"] != "exact")
    assert (late["status"], late["selected"]) == ("time_limit", 6)
