"""Compiling and importing are not counted as a method's time."""

import subprocess
import sys
import threading
import time

import pytest
from numba.core.registry import CPUDispatcher

import wflopt
from wflopt.core.compiled import compiled
from wflopt.core.pauses import paused
from wflopt.solvers.base.options import Options

TIMED_IMPORTS = """
import sys
from dataclasses import replace
import wflopt
from wflopt.core import pauses
from wflopt.solvers.base.options import Options
from wflopt.solvers.methods.registry import BASELINE, PAPER, tagged
from wflopt.solvers.run.solving import prepare

assert "numba" not in sys.modules, "listing the methods must stay quick"
problem, kind = sys.argv[1:]
instance = wflopt.generate("uniform", 16 if kind == "whole" else 50, problem)
if kind == "whole":
    instance = replace(instance, integer=True)
if kind == "rules":
    seconds = instance.fleet.upload_time
    rule = wflopt.Constraint("work", selected=seconds, batch=0.001, at_most=1.1 * seconds.sum())
    instance = replace(instance, constraints=[rule], costs=[wflopt.Cost("fee", batch=1e-4)])
imported = []
sys.addaudithook(
    lambda event, details: event == "import"
    and not pauses._of_thread.is_paused
    and imported.append(details[0])
)
for name in [*tagged(PAPER), *tagged(BASELINE), "fast", "exact"]:
    if not wflopt.METHODS[name].why_unfit(instance):
        run = prepare(wflopt.METHODS[name], instance)
        imported.clear()
        run(instance, Options(2))
        assert not imported, (name, imported[:5])
"""


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["plain", "whole", "rules"])
@pytest.mark.parametrize("problem", ["iid", "noniid", "noniid-select"])
def test_no_method_imports_while_its_clock_runs(problem, kind):
    command = [sys.executable, "-c", TIMED_IMPORTS, problem, kind]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


PAUSES_IN_EVALUATE = """
import sys
import numpy as np
import wflopt
from wflopt.core.pauses import pauses_of_this_thread

def mine(instance, rng):
    before = pauses_of_this_thread().seconds
    assert wflopt.evaluate(instance, np.arange(5)) < np.inf
    return wflopt.Outcome(np.arange(5), stats={"lost": pauses_of_this_thread().seconds - before})

goal = eval(f"wflopt.{sys.argv[2]}")
rule = wflopt.Constraint("work", batch=[0.1, 1, 1, 1, 1], at_most=8)
fleet = wflopt.Fleet([20, 30, 10, 4, 60], [1, 2, 0.5, 3, 5])
instance = wflopt.Instance(fleet, sys.argv[1], goal, sys.argv[3] == "True", constraints=[rule])
assert wflopt.solve(instance, mine).stats["lost"] == 0
"""


@pytest.mark.slow
@pytest.mark.parametrize("whole", ["False", "True"])
@pytest.mark.parametrize(
    ("problem", "goal"),
    [("iid", "Weights(500, 1)"), ("iid", "TotalBatch(30)"), ("noniid", "Deadline(20)")],
)
def test_a_method_with_a_clock_of_its_own_never_waits_for_evaluate(problem, goal, whole):
    command = [sys.executable, "-c", PAUSES_IN_EVALUATE, problem, goal, whole]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture
def skip_ahead(monkeypatch):
    skipped, clock = [], time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(skipped))
    return skipped.append


def double(x):
    return 2 * x


def test_compiling_in_the_middle_of_a_run_is_not_timed(phones, skip_ahead, monkeypatch):
    def compile_slowly(kernel, signature):
        skip_ahead(1000)
        return usual(kernel, signature)

    def method(instance, rng):
        skip_ahead(100)
        return [compiled(double)(0)]

    usual = CPUDispatcher.compile
    monkeypatch.setattr(CPUDispatcher, "compile", compile_slowly)
    result = wflopt.solve(phones, method, time_limit=500)
    assert result.status == "feasible"
    assert 100 <= result.seconds < 500


def test_a_pause_counts_once_and_only_in_its_own_thread(skip_ahead):
    def pause():
        with paused(), paused():
            skip_ahead(1000)

    options = Options()
    pause()
    assert 0 <= options.elapsed < 500
    other = threading.Thread(target=pause)
    other.start()
    other.join()
    assert 1000 <= options.elapsed < 1500
