"""Seeded properties that tie all the methods together."""

from dataclasses import replace

import numpy as np
import pytest
from cases import KINDS, PROBLEMS, REFERENCE, random_instance, reference_instance

from wflopt import METHODS, Deadline, Fleet, Instance, TotalBatch, Weights, check, evaluate, solve
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.methods.convex import convex_schedule
from wflopt.solvers.mip import reference
from wflopt.solvers.noniid.selection import exact as selection_exact

MODELS = [name for name in METHODS if name.startswith(("pyomo", "cvxpy")) and "convex" not in name]
kinds = pytest.mark.parametrize(("problem", "goal"), KINDS)


def assert_proves(result, optimum, tolerance):
    assert result.status == "optimal", result.reason
    assert result.controllable == pytest.approx(optimum, rel=tolerance, abs=0)
    assert result.controllable_bound <= optimum + 1e-11 * abs(optimum)


def second_best(instance, options):
    """In place of the heuristic, which is so often optimal that it would hide a wrong search."""
    optimum = solve(instance, "enumerate").controllable
    rng, size, best = np.random.default_rng(0), len(instance.fleet), Incumbent(instance)
    for _ in range(60):
        trial = Incumbent(instance)
        trial.offer(rng.permutation(size)[: rng.integers(1, size + 2)])
        if optimum + 1e-5 * abs(optimum) < trial.value < best.value:
            best = trial
    best.schedule or best.offer(solve(instance, "enumerate").schedule)
    return best


@kinds
def test_exact_agrees_with_enumeration(problem, goal):
    for seed in range(80):
        instance = random_instance(seed, problem, goal=goal)
        assert_proves(solve(instance), solve(instance, "enumerate").controllable, 1e-9)


@pytest.mark.parametrize("goal", ["weights", "deadline"])
def test_the_selection_search_does_not_lean_on_its_heuristic(goal, monkeypatch):
    monkeypatch.setattr(selection_exact, "good_set_and_order", second_best)
    for seed in range(25):
        instance = random_instance(seed, "noniid-select", 6, goal)
        assert_proves(solve(instance), solve(instance, "enumerate").controllable, 1e-9)


@kinds
@pytest.mark.parametrize("method", MODELS)
def test_the_models_agree_with_enumeration_from_a_poor_start(problem, goal, method, monkeypatch):
    if problem not in METHODS[method].problems:
        assert solve(random_instance(0, problem, goal=goal), method).status == "skipped"
        return
    monkeypatch.setattr(reference, "heuristic", second_best)
    for seed in range(4):
        instance = random_instance(seed, problem, 2 + seed, goal)
        assert_proves(solve(instance, method), solve(instance, "enumerate").controllable, 1e-6)


@pytest.mark.parametrize("method", ["pyomo", "cvxpy"])
@pytest.mark.parametrize("name", ["noniid-hard-n4", "noniid-hard-n5", "noniid-hard-n7"])
def test_the_models_find_the_hard_orders_themselves(name, method, monkeypatch):
    case = next(case for case in REFERENCE if case["id"] == name)
    monkeypatch.setattr(reference, "heuristic", second_best)
    assert solve(reference_instance(case), method).objective == pytest.approx(case["optimum"], 1e-6)


@kinds
def test_no_method_beats_the_bounds(problem, goal):
    heuristics = [name for name in METHODS if name not in (*MODELS, "enumerate", "cvxpy-convex")]
    for seed in range(25):
        instance = random_instance(seed, problem, 1 + seed % 14, goal)
        bound = solve(instance).controllable_bound
        assert quick_bound(instance) <= bound + 1e-9 * abs(bound)
        for method in heuristics:
            result = solve(instance, method)
            assert result.status in ("optimal", "feasible", "skipped", "no_schedule")
            assert result.schedule is None or result.controllable >= bound - 1e-12 * abs(bound)


def in_other_units(instance, second, sample, cost, rows):
    fleet, goal = instance.fleet.take(rows), instance.goal
    fleet = fleet.replace(
        rate=fleet.rate * sample / second,
        upload_time=fleet.upload_time * second,
        weight=fleet.weight * 37,
    )
    if isinstance(goal, TotalBatch):
        return replace(instance, fleet=fleet, goal=TotalBatch(goal.total_batch * sample)), second
    loss, drift = goal.loss_weight * sample * cost, goal.drift_weight * cost
    if isinstance(goal, Deadline):
        goal = Deadline(goal.deadline * second, loss, drift)
    else:
        goal = Weights(loss, goal.time_weight * cost / second, drift)
    return replace(instance, fleet=fleet, goal=goal), cost


@kinds
@pytest.mark.parametrize("method", ["exact", "pyomo", "cvxpy", "enumerate"])
def test_units_and_row_order_change_no_optimum(problem, goal, method):
    for seed in range(3):
        rng, instance = np.random.default_rng(seed), random_instance(seed + 50, problem, 5, goal)
        other, factor = in_other_units(instance, *10 ** rng.uniform(-8, 8, 3), rng.permutation(5))
        assert_proves(solve(other, method), factor * solve(instance).controllable, 1e-6)


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("method", ["exact", "pyomo", "cvxpy"])
@pytest.mark.parametrize("loss_weight", [1e-32, 1e-12, 1e20])
def test_extreme_loss_weights_are_proved(problem, method, loss_weight):
    instance = replace(random_instance(3, problem, 5), goal=Weights(loss_weight, 0.5))
    assert_proves(solve(instance, method), solve(instance, "enumerate").controllable, 1e-6)


@kinds
@pytest.mark.parametrize("caps", [False, True])
def test_the_closed_forms_match_the_convex_model(problem, goal, caps):
    for seed in range(8):
        instance = random_instance(seed, problem, 4, goal, caps, spread=0.7)
        order = np.random.default_rng(seed).permutation(4)
        if (value := evaluate(instance, order)) < np.inf:
            convex = check(instance, convex_schedule(instance, order)).objective
            assert value <= convex + 1e-9 * abs(convex)
            assert value == pytest.approx(convex, rel=1e-6)


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("method", ["exact", "fast", "pyomo", "cvxpy", "enumerate"])
def test_a_deadline_that_nobody_can_meet_has_no_schedule(problem, method):
    result = solve(Instance(Fleet([1, 2], [3, 4]), problem, Deadline(3)), method)
    assert (result.status, result.objective) == ("no_schedule", None)
    assert "no time before the deadline" in result.reason


def test_scip_sees_a_gain_of_a_millionth_among_tiny_terms(monkeypatch):
    instance = random_instance(675, "noniid")
    solve(instance, "cvxpy")  # Warm up now: that needs the real heuristic.
    nearly_best = Incumbent(instance)
    nearly_best.offer(np.array([2, 1, 0, 3]))
    monkeypatch.setattr(reference, "heuristic", lambda *_: nearly_best)
    assert_proves(solve(instance, "cvxpy"), solve(instance, "enumerate").controllable, 1e-6)
