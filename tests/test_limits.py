"""Time and memory limits, and the traps of the solvers."""

import _thread
import math
import threading
from dataclasses import replace

import highspy
import pytest
from cases import PROBLEMS, REFERENCE, reference_instance

from wflopt import Deadline, Fleet, InputError, Instance, Weights, compare, generate, solve
from wflopt.core.errors import ContradictionError
from wflopt.formulations import catalogue
from wflopt.solvers import cvxpy_backends, proof, pyomo_driver
from wflopt.solvers.method import Options, Outcome
from wflopt.solvers.table import Method


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("method", ["exact", "pyomo", "cvxpy", "enumerate"])
def test_a_time_limit_gives_a_schedule_and_a_true_bound(problem, method):
    instance = generate("lognormal", 8, problem)
    result = solve(instance, method, time_limit=1e-9)
    assert result.status == "time_limit"
    assert 0 < result.lower_bound <= solve(instance).objective <= result.objective * (1 + 1e-9)


@pytest.mark.parametrize("method", ["pyomo", "cvxpy"])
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


def test_each_highs_setting_takes_effect(phones):
    options = Options()
    known = proof.known_schedule(phones, options)
    built = catalogue.build(phones, known, "pyomo", "best", dominance=True)
    driver = pyomo_driver.PyomoDriver(built, options)
    proof.prove(driver, options)
    wanted = {"mip_rel_gap": 0, "mip_abs_gap": 100 * proof.SOLVER_GAP, "threads": 1}
    for name, value in (wanted | pyomo_driver.SOLVER_OPTIONS["highs"]).items():
        status, taken = driver.solver._solver_model.getOptionValue(name)
        assert (status, taken) == (highspy.HighsStatus.kOk, pytest.approx(value, rel=1e-12, abs=0))


def test_each_scip_setting_takes_effect(phones, monkeypatch):
    models, report = [], cvxpy_backends.Scip.report
    spy = lambda self, raw: models.append(raw["model"]) or report(self, raw)  # noqa: E731
    monkeypatch.setattr(cvxpy_backends.Scip, "report", spy)
    solve(phones, "cvxpy", time_limit=50)
    assert 0 < models[-1].getParam("limits/time") < 50
    for name, value in cvxpy_backends.SCIP_SETTINGS.items():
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
    return Method("boaster", "", lambda: lambda instance, options: Outcome(order, bound))


def test_the_checker_overrules_a_claim(phones):
    best = solve(phones)
    order = best.schedule.order
    assert solve(phones, claiming(order, best.objective * 1.01)).status == "error"
    assert solve(phones, claiming(order, math.inf)).status == "error"
    assert solve(phones, claiming(order, best.objective * 0.99)).status == "feasible"
    assert solve(phones, claiming(order[:0], best.objective)).status == "invalid"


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
