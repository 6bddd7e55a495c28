"""The models under an instance's constraints, against a brute force that shares no code."""

import math
import re
import shutil
import subprocess
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from cases import KINDS, PROBLEMS
from constrained_cases import awkward_instance, brute_force, constrained_instance, in_odd_units
from constrained_cases import least_objective as brute_force_of_order
from model_cases import add, highs_optimum

import wflopt
from wflopt import Constraint, Deadline, Fleet, Instance, Weights, build_model, solve, solve_model
from wflopt.closed_form.iid import upload_order
from wflopt.closed_form.ordering import papers_order
from wflopt.core.constraints import device_count
from wflopt.formulations.catalogue import MODEL_METHODS
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.mip import reference
from wflopt.solvers.mip.cvxpy_solvers import CvxpySolver
from wflopt.solvers.mip.pyomo_solvers import PyomoSolver
from wflopt.solvers.variants.heuristic import heuristic

PROVED = "no schedule meets the constraints"
TOOLS = ["pyomo", "cvxpy"]
kinds = pytest.mark.parametrize(("problem", "goal"), KINDS)


@cache
def case(seed, problem, goal, size=None):
    """Odd seeds have awkward rows, and every third has odd units."""
    instance = (awkward_instance if seed % 2 else constrained_instance)(seed, problem, goal, size)
    optimum = brute_force(instance)
    if seed % 3:
        return instance, optimum
    instance, factor = in_odd_units(instance, seed)
    return instance, optimum * factor


def assert_agrees(result, optimum):
    if optimum == math.inf:
        assert (result.status, PROVED in result.reason) == ("no_schedule", True), result.reason
    else:
        assert result.status == "optimal", result.reason
        assert result.objective == pytest.approx(optimum, rel=1e-6, abs=0)
        assert result.lower_bound <= optimum + 1e-8 * abs(optimum)


def no_start(instance, options):
    return Incumbent(instance) if instance.constraints else heuristic(instance, options)


def poor_start(instance, options):
    """The worst of a few orders at random."""
    if not instance.constraints:
        return heuristic(instance, options)
    rng, size, trials = np.random.default_rng(0), len(instance.fleet), []
    for _ in range(5):
        trials.append(Incumbent(instance))
        trials[-1].offer(rng.permutation(size)[: rng.integers(1, size + 2)])
    return max(trials, key=lambda trial: (trial.schedule is not None, trial.value))


@kinds
def test_exact_agrees(problem, goal):
    for seed in range(6):
        instance, optimum = case(seed, problem, goal)
        assert_agrees(solve(instance), optimum)


@kinds
@pytest.mark.parametrize("method", MODEL_METHODS)
@pytest.mark.slow
def test_each_model_agrees_from_a_poor_start_or_none(problem, goal, method, monkeypatch):
    monkeypatch.setattr(reference, "search_under_constraints", lambda *_: None)
    for seed in range(6):
        monkeypatch.setattr(reference, "heuristic", no_start if seed in (0, 1, 5) else poor_start)
        instance, optimum = case(seed, problem, goal)
        if wflopt.METHODS[method].why_unfit(instance):
            assert solve(instance, method).status == "skipped"
        else:
            assert_agrees(solve(instance, method), optimum)


@pytest.mark.parametrize(("problem", "size"), [("iid", 5), ("noniid", 6), ("noniid-select", 5)])
@pytest.mark.slow
def test_larger_fleets_agree(problem, size):
    instance, optimum = case(1, problem, "weights", size)
    for method in ("exact", *TOOLS):
        assert_agrees(solve(instance, method), optimum)


@kinds
@pytest.mark.slow
def test_built_models_and_files_agree(problem, goal, tmp_path):
    for seed, tool, path in ((2, "pyomo", tmp_path / "m.lp"), (3, "cvxpy", tmp_path / "m.mps")):
        instance, optimum = case(seed, problem, goal)
        try:
            built = build_model(instance, tool)
        except wflopt.InputError:
            assert optimum == math.inf
            continue
        assert_agrees(solve_model(built), optimum)
        result = wflopt.export_model(instance, path)
        assert_agrees(result, optimum)
        in_file = highs_optimum(path, mip_rel_gap=0) / result.stats["objective_scale"]
        assert in_file == pytest.approx(optimum, rel=1e-5)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_convex_model_agrees_on_its_order(problem):
    for seed in range(1, 15):
        instance = (awkward_instance if seed % 2 else constrained_instance)(seed, problem)
        best = brute_force_of_order(instance, papers_order(instance).tolist())
        result = solve(instance, "cvxpy-convex")
        if best == math.inf:
            assert (result.objective, "the constraint '" in result.reason) == (None, True)
        else:
            assert result.objective == pytest.approx(best, rel=1e-6), result.reason


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_batches_forced_to_zero_leave_no_schedule(tool, problem, phones, tmp_path):
    rows = [Constraint("idle", batch=1, at_most=0)]
    instance = replace(phones, problem=problem, constraints=rows)
    assert_agrees(solve(instance, tool), math.inf)
    wflopt.export_model(instance, tmp_path / "m.lp")
    assert highs_optimum(tmp_path / "m.lp") == math.inf


@pytest.mark.parametrize("tool", TOOLS)
def test_a_batch_of_a_device_that_is_left_out_meets_no_row(tool, phones):
    rows = [Constraint("much", batch={1: 1}, at_least=5), Constraint("out", {1: 1}, at_most=0)]
    assert_agrees(solve(replace(phones, constraints=rows), tool), math.inf)


@pytest.mark.parametrize("tool", TOOLS)
def test_without_a_proof_the_result_says_how_far_it_looked(tool, phones, monkeypatch):
    """A large batch needs a long round: 1e4 / 1.25 s, and then the upload."""
    monkeypatch.setattr(reference, "heuristic", no_start)
    monkeypatch.setattr(reference, "search_first_schedule", lambda *_: False)
    much = Constraint("much", batch={1: 1}, at_least=1e4)
    result = solve(replace(phones, constraints=[much]), tool)
    assert (result.status, result.round_time) == ("optimal", pytest.approx(8002.4))
    out = Constraint("out", {1: 1}, at_most=0)
    result = solve(replace(phones, constraints=[much, out]), tool)
    assert result.status == "no_schedule"
    assert re.fullmatch(r"none was found .* within \S+ s a round", result.reason)


def test_scip_recovers_from_a_failure_of_its_lp_solver(monkeypatch):
    monkeypatch.setattr(reference, "heuristic", no_start)
    monkeypatch.setattr(reference, "search_under_constraints", lambda *_: None)
    instance, optimum = case(41, "iid", "weights")
    assert_agrees(solve_model(build_model(instance, "cvxpy")), optimum)


def test_a_batch_too_small_for_the_solver_is_not_taken_for_a_proof(phones):
    fleet = phones.fleet.take(np.arange(2))
    rows = [Constraint("next to nothing", batch=1, at_most=1e-13)]
    result = solve(replace(phones, fleet=fleet, goal=Deadline(9), constraints=rows), "pyomo")
    assert result.objective == pytest.approx(1 / 1e-13)
    assert result.status == "optimal" or result.reason == "the bound does not prove it optimal"


@pytest.mark.parametrize("method", ["exact", *TOOLS])
def test_a_time_limit_is_not_taken_for_a_proof(method, phones, monkeypatch):
    monkeypatch.setattr(reference, "heuristic", no_start)
    instance = replace(phones, constraints=device_count(4, None))
    result = solve(instance, method, time_limit=1e-9)
    assert (result.status, PROVED in result.reason) == ("time_limit", False)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_row_without_terms_is_met_or_not(tool, phones):
    met, unmet = Constraint("empty", at_most=1), Constraint("empty", at_least=1)
    assert_agrees(solve(replace(phones, constraints=[met]), tool), solve(phones).objective)
    assert_agrees(solve(replace(phones, constraints=[unmet]), tool), math.inf)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_faster_device_that_uses_more_of_a_budget_dominates_nobody(tool, monkeypatch):
    monkeypatch.setattr(reference, "heuristic", poor_start)
    rows = [Constraint("energy", selected=[5, 1, 1], at_most=2)]
    instance = Instance(Fleet([30, 20, 10], [1, 2, 3]), "iid", Weights(1e5, 1), constraints=rows)
    assert_agrees(solve(instance, tool), wflopt.evaluate(instance, [2, 1]))


@pytest.mark.parametrize("family", ["lognormal", "correlated"])
def test_counts_and_budgets_agree_with_trying_every_set(family, monkeypatch):
    monkeypatch.setattr(reference, "heuristic", no_start)
    plain = wflopt.generate(family, 9, load=30, seed=2)
    sets = [np.array(rows) for count in range(1, 10) for rows in combinations(range(9), count)]
    cost = np.array([wflopt.evaluate(plain, upload_order(plain.fleet, rows)) for rows in sets])
    energy = plain.fleet.rate**0.5
    count, used = np.array([(len(rows), energy[rows].sum()) for rows in sets]).T
    budget = used[cost.argmin()] / 2
    for rows, allowed in (
        (device_count(9, None), count >= 9),
        (device_count(None, 2), count <= 2),
        ([Constraint("energy", selected=energy, at_most=budget)], used <= budget),
    ):
        assert not allowed[cost.argmin()]
        assert_agrees(solve(replace(plain, constraints=rows)), cost[allowed].min())


@pytest.mark.parametrize("rows", [device_count(60, None), device_count(None, 10)])
def test_exact_proves_a_count_of_devices_among_a_hundred(rows):
    instance = replace(wflopt.generate("lognormal", 100, load=3000), constraints=rows)
    result = solve(instance, time_limit=600)
    assert (result.status, len(result.schedule) in (10, 60)) == ("optimal", True)


@pytest.mark.parametrize("tool", TOOLS)
def test_an_edit_and_a_constraint_hold_together(tool, phones):
    equal = Constraint("equal", batch={0: 1, 3: -1}, at_least=0, at_most=0)
    instance = replace(phones, problem="noniid-select", constraints=[equal])
    built = build_model(instance, tool)
    result = solve_model(add(built, built.model.batch[0] >= 500))
    both = replace(instance, constraints=[equal, Constraint("much", batch={0: 1}, at_least=500)])
    assert_agrees(result, brute_force(both))


@pytest.mark.parametrize("tool", TOOLS)
def test_schedules_reach_the_trace_while_the_solver_runs(tool, monkeypatch):
    """Nothing is taken from the end of a solve here, so only the solver's calls can improve."""
    instance = replace(wflopt.generate("correlated", 8, load=300), constraints=device_count(1, 4))
    best = solve(instance, tool)
    assert best.trace[-1][1] == best.objective
    monkeypatch.setattr(reference, "heuristic", poor_start)
    solver = PyomoSolver if tool == "pyomo" else CvxpySolver
    usual = solver.solve

    def without_last_solution(self, model, gap, *more):
        result = usual(self, model, gap, *more)
        is_relaxation = gap == 0
        return result if is_relaxation else result._replace(has_solution=False)

    monkeypatch.setattr(solver, "solve", without_last_solution)
    seconds, objectives = np.transpose(solve(instance, tool).trace)
    assert (np.diff(seconds) > 0).all()
    assert objectives[0] > objectives[-1] == pytest.approx(best.objective, rel=1e-2)


def test_names_stay_text_in_files_and_in_the_mathematics(command, phones, tmp_path):
    name = "a\nend\r\\ *$%<b>\u624b" + "x" * 300
    rows = [Constraint(name, 1, at_most=2), Constraint(name, round_time=1, at_least=3, at_most=4)]
    instance = replace(phones, goal=Deadline(9), constraints=rows)
    wflopt.write_instance(instance, "a.json")
    for path in (tmp_path / "m.lp", tmp_path / "m.mps"):
        assert command("model a.json --out", path)[0] == 0
        assert highs_optimum(path) == pytest.approx(brute_force(instance), rel=1e-4)
        assert "constraint(1) is 'a\\nend" in path.read_text(encoding="ascii")
    for method in ("pyomo", "cvxpy-convex"):
        described = wflopt.describe_model(replace(instance, goal=phones.goal), method)
        assert described.sizes["constraint"] == 2
        assert "%&lt;b&gt;" in described._repr_html_()
    assert command("model a.json --out m.tex")[0] == 0
    if shutil.which("pdflatex"):
        subprocess.run(["pdflatex", "-halt-on-error", "m"], check=True, capture_output=True)


def test_the_command_says_that_a_file_has_no_schedule(command, phones):
    wflopt.write_instance(replace(phones, constraints=device_count(5, None)), "a.json")
    assert PROVED in command("model a.json --out m.lp")[2]
    assert highs_optimum("m.lp") == math.inf
