"""A resume equals a fresh sweep, and keeps its runs if nothing has changed."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import wflopt
from wflopt.benchmarks.archive import store
from wflopt.benchmarks.sweep.repeating import telling_runs

slow = pytest.mark.slow
METHODS = """
import ctypes, multiprocessing, os, random, subprocess, sys, time
import numpy as np
import wflopt

def extension(instance, rng):
    import fast_pick
    return [fast_pick.pick()]

def library(instance, rng):
    return [ctypes.CDLL("./libpick.so").pick()]

def script(instance, rng):
    return [int(subprocess.check_output([sys.executable, "-B", "script.py", str(len(instance.fleet))]))]

def hidden_variable(instance, rng):
    return [int(os.environ["row".upper()])]

def unseeded(instance, rng):
    row = int(os.environ["FIRST"])
    return wflopt.Schedule.back_to_back(instance.fleet, [row], 1 + random.SystemRandom().random())

def anytime(instance, rng):
    for step in range(1, 10**9):
        yield wflopt.Schedule.back_to_back(instance.fleet, [0], int(os.environ["row".upper()]) + 1 + 1e3 / step)
        time.sleep(0.002)

def cached(instance, rng):
    with open("calls.log", "a") as calls:
        calls.write("x")
    try:
        return [int(open("cache.txt").read())]
    except OSError:
        open("cache.txt", "w").write("1")
        return [1]

def draw(size):
    return np.random.permutation(size)[: random.randint(2, size)].tolist()

def pool(instance, rng, start):
    with multiprocessing.get_context(start).Pool(1) as pool:
        first = int(pool.apply(np.loadtxt, ("row.txt",)))
        return [first] + [row for row in pool.apply(draw, (len(instance.fleet),)) if row != first]

def two_processes(instance, rng):
    draws = []
    for _ in range(2):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            draws.append(pool.apply(draw, (1000,))[:5])
    return wflopt.Outcome([0], stats={"draws": draws})
"""  # noqa: E501
EXTENSION = """
#include <Python.h>
static PyObject *pick(PyObject *self, PyObject *none) { return PyLong_FromLong(ROW); }
static PyMethodDef methods[] = {{"pick", pick, METH_NOARGS, 0}, {0}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast_pick", 0, -1, methods};
PyMODINIT_FUNC PyInit_fast_pick(void) { return PyModule_Create(&module); }
"""


@pytest.fixture(autouse=True)
def folder(command):
    Path("m.py").write_text(METHODS)


def sweep(methods, sizes=(4,), more="", out="out"):
    """The runs of the user's methods that hold afterwards, and how many of them are new."""
    Path("s.toml").write_text(
        f"{more}\nmethods = {methods}\n[[instances]]\nsizes = {list(sizes)}\ncount = 1"
    )
    before = store.read_log(Path(out))[0]
    folder = wflopt.bench("s.toml", out=out, jobs=1)
    runs = store.read_records(folder, store.read_manifest(folder))
    runs = [run for run in runs if run.method != "exact"]
    return runs, sum(run not in before for run in runs)


def alone(row, size=4):
    return wflopt.evaluate(wflopt.generate(size=size), [row])


@slow
@pytest.mark.skipif(
    not shutil.which("gcc") or not Path(sysconfig.get_path("include"), "Python.h").exists(),
    reason="builds C",
)
def test_rebuilt_compiled_code_runs_again():
    Path("e.c").write_text(EXTENSION)
    Path("l.c").write_text("int pick(void) { return ROW; }")
    for row in (0, 1):
        flags = ["gcc", "-shared", "-fPIC", f"-DROW={row}", f"-I{sysconfig.get_path('include')}"]
        subprocess.run([*flags, "e.c", "-o", "fast_pick.so"], check=True)
        subprocess.run([*flags, "l.c", "-o", "libpick.so"], check=True)
        runs, _ = sweep(["m.py:extension", "m.py:library"])
        assert [run.objective for run in runs] == [alone(row)] * 2


@slow
def test_a_change_in_what_a_program_imports_is_found_though_it_shows_on_one_instance(monkeypatch):
    monkeypatch.setattr(
        "wflopt.benchmarks.sweep.repeating.LEAST_SECONDS", 0
    )  # As if runs were slow.
    sizes = range(3, 11)
    Path("script.py").write_text("import sys, rule\nprint(int(int(sys.argv[1]) == rule.SIZE))")
    Path("rule.py").write_text("SIZE = 0")
    runs, _ = sweep(["m.py:script"], sizes)
    unsampled = min(set(sizes) - {run.size for run in telling_runs(runs)})
    Path("unrelated.py").touch()
    assert sweep(["m.py:script"], sizes)[1] == 0
    Path("rule.py").write_text(f"SIZE = {unsampled}")
    runs, _ = sweep(["m.py:script"], sizes)
    assert [run.objective for run in runs] == [alone(int(n == unsampled), n) for n in sizes]


@slow
def test_a_variable_that_nothing_names_is_found_by_repeating_runs(monkeypatch):
    methods = ["m.py:anytime", "m.py:hidden_variable"]
    monkeypatch.setenv("ROW", "0")
    sweep(methods, more="time_limit = 0.5")
    monkeypatch.setenv("UNRELATED", "1")
    assert sweep(methods, more="time_limit = 0.5")[1] == 0
    monkeypatch.setenv("ROW", "2")
    runs, new = sweep(methods, more="time_limit = 0.5")
    assert (runs[1].objective, new) == (alone(2), 2)


@slow
def test_a_method_that_no_command_names_is_checked_too(monkeypatch):
    monkeypatch.setenv("ROW", "0")
    sweep(["m.py:hidden_variable"])
    monkeypatch.setenv("ROW", "1")
    assert sweep(["exact"]) == ([], 0)


@slow
def test_runs_that_do_not_repeat_are_kept_until_a_variable_changes(monkeypatch):
    for first, new in (("0", 1), ("0", 0), ("1", 1)):
        monkeypatch.setenv("FIRST", first)
        assert sweep(["m.py:unseeded"])[1] == new


@slow
def test_a_resume_without_a_change_repeats_each_quick_run_once():
    sweep(["m.py:cached"], range(3, 33))
    assert sweep(["m.py:cached"], range(3, 33))[1] == 0
    assert len(Path("calls.log").read_text()) == 30 + 30


@slow
@pytest.mark.skipif(os.name != "posix", reason="forks")
def test_pools_are_seeded_and_watched_however_they_start():
    pools = "{method = 'm.py:pool', grid = {start = ['fork', 'forkserver', 'spawn']}}"
    Path("row.txt").write_text("5")
    runs, _ = sweep(f"[{pools}, 'm.py:two_processes']", [12])
    assert len({run.objective for run in runs[:3]}) == 1
    for run in runs[:3]:
        assert "row.txt" in store.read_manifest(Path("out")).methods[run.method].files
    generators = (np.random.RandomState(runs[3].method_seed + child) for child in (0, 1))
    assert runs[3].stats["draws"] == [one.permutation(1000)[:5].tolist() for one in generators]


@slow
def test_a_family_follows_an_edit_of_a_module_in_another_folder(monkeypatch):
    Path("lib").mkdir()
    monkeypatch.syspath_prepend("lib")
    Path("f.py").write_text(
        "import far_rates, wflopt\ndef f(size, rng):\n    return wflopt.Fleet([far_rates.RATE], 1)"
    )
    Path("s.toml").write_text(
        "methods = ['exact']\n[[instances]]\nfamilies = ['f.py:f']\nsizes = [1]\ncount = 1\n"
        "total_batches = [10]"
    )
    for rate in (1, 10):
        Path("lib/far_rates.py").write_text(f"RATE = {rate}")
        out = wflopt.bench("s.toml", out="out", jobs=1)
        (run,) = store.read_records(out, store.read_manifest(out))
        assert run.objective == pytest.approx(1 + 10 / rate)


@slow
@pytest.mark.parametrize("bytes_left", [None, 400])
def test_runs_whose_schedules_are_lost_are_made_again(bytes_left):
    sweep(["greedy"], sizes=(4, 5, 6))
    if bytes_left is None:
        Path("out/arrays.bin").unlink()
    else:
        os.truncate("out/arrays.bin", bytes_left)
    assert sweep(["greedy"], sizes=(4, 5, 6))[1] == 3
    assert wflopt.audit("out").findings == []
    assert sweep(["greedy"], sizes=(4, 5, 6))[1] == 0


@slow
def test_a_method_with_a_new_label_is_reported_once():
    for methods, reported in [
        ('[{ method = "greedy", label = "old" }, "random"]', {"old", "random"}),
        ('[{ method = "greedy", label = "new" }]', {"new", "random"}),
        ('["random"]', {"new", "random"}),
        ('[{ method = "greedy", label = "old" }]', {"old", "random"}),
    ]:
        assert {run.method for run in sweep(methods)[0]} == reported


@slow
def test_the_copy_of_a_deleted_method_leaves_the_folder_and_is_not_lost():
    Path("gone.py").write_text(code := "def first(instance, rng): return [0]")
    sweep(["gone.py:first"])
    Path("gone.py").unlink()
    sweep(["greedy"])
    assert not list(Path("out").rglob("gone.py"))
    assert [path.read_text() for path in Path("out-private").rglob("gone.py")] == [code]
    assert wflopt.audit("out").passed


def record(size, family="uniform", status="feasible", seconds=0.001):
    return store.Record(
        **{"instance": f"{family}/{size}", "method": "m", "problem": "iid", "setting": ""},
        **{"seed": 0, "repeat": 0, "method_seed": 0, "version": "", "fleet_digest": ""},
        **{"size": size, "family": family, "status": status, "solve_seconds": seconds},
    )


def test_the_repeated_runs_are_of_every_kind():
    odd = [record(50, "wide"), record(60, status="error"), record(70, status="time_limit")]
    chosen = telling_runs([*map(record, range(2, 2000)), *odd, record(3000, status="skipped")])
    assert {run.size for run in chosen[:6]} > {2, 50, 60, 70, 1999}
    assert 500 < len(chosen) < 1000


def test_of_slow_runs_few_are_repeated():
    assert len(telling_runs([record(size, seconds=60) for size in range(2, 12)])) == 1
    assert len(telling_runs([record(size, seconds=60) for size in range(2, 52)])) == 3
