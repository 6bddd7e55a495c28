"""Time and memory limits, and the traps of the solvers."""

import _thread
import math
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import cvxpy
import highspy
import pyscipopt
import pytest
from cases import PROBLEMS, REFERENCE, reference_instance
from pyomo.contrib.solver.common.factory import SolverFactory

from wflopt import (
    Deadline,
    Fleet,
    InputError,
    Instance,
    TotalBatch,
    Weights,
    build_model,
    compare,
    generate,
    solve,
)
from wflopt.core.constraints import device_count
from wflopt.core.errors import ContradictionError
from wflopt.core.pauses import paused
from wflopt.formulations.catalogue import MODEL_METHODS, ModelMethod, Tool
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.mip.process import model_lock, without_own_prints, without_scip_notices
from wflopt.solvers.mip.proof import prove
from wflopt.solvers.mip.scip import SCIP_SETTINGS, scip_model
from wflopt.solvers.mip.solver import SOLVER_GAP
from wflopt.solvers.mip.tools import find_solver


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("method", ["exact", "pyomo", "cvxpy", "enumerate"])
def test_a_time_limit_gives_a_schedule_and_a_true_bound(problem, method):
    instance = generate("lognormal", 8, problem)
    result = solve(instance, method, time_limit=1e-9)
    assert result.status == "time_limit"
    assert 0 < result.lower_bound <= solve(instance).objective <= result.objective * (1 + 1e-9)


@pytest.mark.parametrize("method", ["pyomo", "cvxpy"])
@pytest.mark.slow
def test_a_solver_stopped_midway_keeps_its_bound_true(method):
    instance = generate("lognormal", 25, "noniid-select", load=3000)
    result = solve(instance, method, time_limit=1.5)
    assert result.status == "time_limit"
    assert result.lower_bound <= solve(instance).objective <= result.objective * (1 + 1e-9)


@pytest.mark.parametrize(("problem", "family"), [("iid", "correlated"), ("noniid", "proportional")])
def test_a_memory_limit_gives_a_schedule_and_a_true_bound(problem, family):
    instance = generate(
        family, 3000 if problem == "iid" else 100, problem, load=1e6 if problem == "iid" else 100
    )
    result = solve(instance, memory_limit=0.05)
    assert (result.status, result.reason) == ("time_limit", "stopped at the memory limit")
    assert result.lower_bound <= solve(instance).objective <= result.objective * (1 + 1e-9)


def test_each_highs_setting_takes_effect(phones, monkeypatch):
    limited = replace(phones, constraints=device_count(None, 2))
    built, solver = (
        build_model(limited, "pyomo", dominance=True),
        find_solver(Tool.PYOMO, Options()),
    )
    runs, run = [], highspy.Highs.run
    monkeypatch.setattr(highspy.Highs, "run", lambda highs: runs.append(highs) or run(highs))
    prove(built, solver)
    wanted = {"mip_rel_gap": 0, "mip_abs_gap": 100 * SOLVER_GAP, "threads": 1}
    for name, value in (wanted | solver.without_sub_searches | solver.settings).items():
        status, taken = runs[0].getOptionValue(name)
        assert (status, taken) == (highspy.HighsStatus.kOk, pytest.approx(value, rel=1e-12, abs=0))


def test_each_scip_setting_takes_effect(phones, monkeypatch):
    class Watched(pyscipopt.Model):
        def optimize(self):
            models.append(self)
            super().optimize()

    models = []
    monkeypatch.setattr(pyscipopt, "Model", Watched)
    solve(phones, "cvxpy", time_limit=50)
    assert 0 < models[-1].getParam("limits/time") < 50
    for name, value in SCIP_SETTINGS.items():
        assert models[-1].getParam(name) == value


def test_highs_works_after_a_users_own_solve_on_more_threads(phones):
    own = highspy.Highs()
    own.setOptionValue("output_flag", False)
    own.setOptionValue("threads", 2)
    own.minimize(own.addIntegral(lb=1))
    assert solve(phones, "pyomo").status == "optimal"


@pytest.mark.parametrize(("method", "solver"), [("pyomo", "scip"), ("cvxpy", "scip")])
def test_another_solver_can_be_named(method, solver):
    case = REFERENCE[0]
    result = solve(reference_instance(case), method, solver=solver)
    assert (result.status, result.objective) == ("optimal", pytest.approx(case["optimum"]))
    assert solver in result.stats["solver"].lower()


@pytest.mark.parametrize(
    ("method", "solver", "cause"),
    [("pyomo", "nope", "unknown"), ("cvxpy", "nope", "unknown"), ("cvxpy", "highs", "cannot take")],
)
def test_an_unusable_solver_is_refused(method, solver, cause, phones):
    with pytest.raises(InputError, match=cause):
        solve(phones, method, solver=solver)


def claiming(order, bound):
    return Method("boaster", "", lambda instance, rng: Outcome(order, controllable_bound=bound))


def test_the_checker_overrules_a_claim(phones):
    best = solve(phones)
    order = best.schedule.order
    assert solve(phones, claiming(order, best.objective * 1.01)).status == "error"
    assert solve(phones, claiming(order, math.inf)).status == "error"
    assert solve(phones, claiming(order, best.objective * 0.99)).status == "feasible"
    assert solve(phones, claiming([0, 0], best.objective)).status == "invalid"


def test_a_false_proof_stops_a_comparison(phones):
    poor = solve(phones, "closed-form")
    with pytest.raises(ContradictionError, match="boaster"):
        compare(phones, [claiming(poor.schedule.order, poor.objective), "greedy"])


def test_noniid_is_optimal_only_on_its_controllable_part(phones):
    fleet = phones.fleet.replace(heterogeneity=1e9)
    instance = replace(
        phones, fleet=fleet, problem="noniid", goal=replace(phones.goal, drift_weight=1)
    )
    best = solve(instance)
    result = solve(instance, claiming(best.schedule.order[::-1], best.controllable_bound))
    assert result.proven_gap < 1e-6
    assert result.status == "feasible"


@pytest.mark.parametrize("method", ["exact", "fast", "pyomo", "cvxpy"])
def test_an_early_stop_copes_with_a_best_ratio_that_misses_the_deadline(method):
    instance = Instance(Fleet([1, 100], [1, 5]), "iid", Deadline(2))
    assert solve(instance, method, time_limit=1e-9).objective == 1


@pytest.mark.parametrize("method", ["pyomo", "pyomo-textbook", "cvxpy"])
@pytest.mark.parametrize("problem", ["iid", "noniid-select"])
def test_a_tiny_big_m_is_not_dropped(problem, method):
    for loss_weight in (1e-20, 1e-18, 1e-17):
        result = solve(Instance(Fleet([2], [1]), problem, Weights(loss_weight, 1)), method)
        assert result.status in ("optimal", "skipped"), result.reason


def test_drift_that_cancels_or_dwarfs_the_rest_is_no_error():
    cancelling = Instance(Fleet([1], [0.2], 1, [-2.2]), "noniid-select", Weights(1, 1, 1))
    assert solve(cancelling, "enumerate").objective == pytest.approx(0, abs=1e-15)
    dwarfing = Instance(Fleet([1, 1], 1, 1, [0, 1]), "noniid-select", Deadline(3, 1e-20, 1))
    assert solve(dwarfing, "cvxpy").objective == 5e-21


@pytest.mark.slow
def test_ctrl_c_inside_highs_is_not_taken_for_an_answer():
    instance = generate("uniform", 30, "noniid-select", load=1e4)
    solve(generate(size=3, problem="noniid-select"), "pyomo")
    timer = threading.Timer(4, _thread.interrupt_main)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            solve(instance, "pyomo", time_limit=100)
    finally:
        timer.cancel()


THREE = Fleet([10, 20, 15], [0.5, 0.7, 0.2], [100, 50, 80])
"""In `noniid`, dominance settles its whole order and leaves no binary."""
SOLVERS = [
    *(("pyomo", name) for name in SolverFactory),
    *(("cvxpy", name) for name in cvxpy.installed_solvers()),
]
ALWAYS_THERE = ("highs", "scip_direct", "scip_persistent", "SCIP")


@pytest.mark.parametrize(("method", "solver"), SOLVERS)
def test_every_solver_works_or_is_refused(method, solver, capfd):
    refusals = []
    for problem in PROBLEMS:
        instance = Instance(THREE, problem, Weights(100, 0.5))
        try:
            result = solve(instance, method, solver=solver)
        except InputError as refusal:
            refusals.append(str(refusal))
            continue
        assert result.status == "optimal", result.reason
        assert result.objective == pytest.approx(solve(instance, "enumerate").objective)
    assert all(solver in refusal for refusal in refusals)
    assert not (refusals and solver in ALWAYS_THERE)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("solver", "status"), [("highs", "optimal"), ("scipy", "feasible")])
def test_a_linear_solver_takes_a_cvxpy_model_without_cones(solver, status):
    instance = Instance(THREE, "iid", TotalBatch(50))
    result = solve(instance, "cvxpy-textbook", solver=solver)
    assert (result.status, result.objective) == (status, pytest.approx(solve(instance).objective))


def test_scip_counts_its_nodes_through_pyomo():
    instance = generate("proportional", 4, "noniid-select", seed=1)
    assert solve(instance, "pyomo", solver="scip").stats["nodes"] > 0


@pytest.mark.skipif(os.name == "nt", reason="There the signal would end the process")
def test_ctrl_c_inside_scip_is_not_taken_for_an_answer(phones, monkeypatch):
    class Interrupted(pyscipopt.Model):
        def optimize(self):
            def press(model, event):
                if not pressed:
                    pressed.append(True)
                    signal.raise_signal(signal.SIGINT)

            self.attachEventHandlerCallback(press, [pyscipopt.SCIP_EVENTTYPE.NODEFOCUSED])
            super().optimize()

    pressed = []
    monkeypatch.setattr("pyomo.contrib.solver.solvers.scip.base.scip.Model", Interrupted)
    with pytest.raises(KeyboardInterrupt):
        solve(phones, "pyomo", solver="scip")


THREADS = """
import sys, time, wflopt
from concurrent.futures import ThreadPoolExecutor

def status(seed):
    return wflopt.solve(wflopt.generate(size=4, seed=seed), ["pyomo", "cvxpy"][seed % 2]).status

with ThreadPoolExecutor(4) as pool:
    jobs, count = [pool.submit(status, seed) for seed in range(8)], 0
    while not all(job.done() for job in jobs):
        count += 1
        print("out", flush=True)
        print("err", file=sys.stderr, flush=True)
        time.sleep(0.002)
print(count, *{job.result() for job in jobs})
print("end", file=sys.stderr)
"""


@pytest.mark.slow
def test_threads_solve_and_lose_no_output():
    run = [sys.executable, "-c", THREADS]
    ended = subprocess.run(run, capture_output=True, text=True, check=True, timeout=300)
    *lines, count, status = ended.stdout.split()
    assert (lines, status) == (["out"] * int(count), "optimal")
    assert ended.stderr.replace("\n", "") == "err" * int(count) + "end"


def test_only_the_solvers_own_words_are_hidden(capfd):
    with without_scip_notices(), without_own_prints(), ThreadPoolExecutor() as pool:
        os.write(2, b"Cannot set feasibility tolerance to small value 1e-12 without GMP.\nmine\n")
        print("a licence")
        pool.submit(print, "another thread").result()
    assert capfd.readouterr() == ("another thread\n", "mine\n")


def test_waiting_for_another_thread_is_not_charged(phones, monkeypatch):
    def hold_the_lock_for_1000_seconds():
        with model_lock():
            is_held.set()
            is_awaited.wait(60)
            waits.append(1000)

    @contextmanager
    def paused_and_seen():
        with paused():
            is_awaited.set()
            yield

    waits, clock = [], time.perf_counter
    is_held, is_awaited = threading.Event(), threading.Event()
    solve(phones, "pyomo")
    monkeypatch.setattr("wflopt.solvers.mip.process.paused", paused_and_seen)
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(waits))
    threading.Thread(target=hold_the_lock_for_1000_seconds).start()
    is_held.wait()
    result = solve(phones, "pyomo", time_limit=900)
    assert waits
    assert result.status == "optimal"
    assert result.build_seconds + result.solve_seconds < 900


@pytest.mark.parametrize("method", ["pyomo", "cvxpy"])
def test_a_model_that_cannot_be_built_in_time_is_not_begun(method, monkeypatch):
    instance = generate("proportional", 400, "noniid")
    solve(generate(size=3, problem="noniid"), method)
    monkeypatch.setattr(ModelMethod, "build", lambda *_, **__: pytest.fail("it was begun"))
    result = solve(instance, method, time_limit=0.5)
    assert result.status == "time_limit"
    assert 0 < result.lower_bound <= solve(instance, "fast").objective <= result.objective


@pytest.mark.parametrize(
    ("problem", "variant"),
    [("iid", ""), ("iid", "-textbook"), *((problem, "-free-order") for problem in PROBLEMS)],
)
def test_a_models_size_is_known_before_it_is_built(problem, variant):
    instance = generate("proportional", 20, problem)
    built = build_model(instance, "cvxpy" + variant, dominance=True)
    entries = built.problem.get_problem_data("SCIP")[0]["A"].nnz
    expected = MODEL_METHODS["cvxpy" + variant].coefficients(built.data)
    assert expected == pytest.approx(entries, rel=0.25)


def test_handing_a_model_over_stops_at_the_time_limit(phones):
    late = Options(0)
    built = build_model(phones, "pyomo", dominance=True)
    with pytest.raises(LimitReachedError):
        find_solver(Tool.PYOMO, late).link.set_instance(built.model)
    built = build_model(phones, "cvxpy", dominance=True)
    with pytest.raises(LimitReachedError):
        scip_model(built.problem.get_problem_data("SCIP")[0], late)
