"""The models under an instance's costs, against a brute force that shares no code."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from cases import KINDS, PROBLEMS
from constrained_cases import (
    brute_force,
    constrained_instance,
    in_odd_units,
    least_objective,
    with_random_costs,
)
from model_cases import add, highs_optimum

import wflopt
from wflopt import Constraint, Cost, Fleet, Instance, Weights, build_model, solve, solve_model
from wflopt.closed_form.ordering import papers_order
from wflopt.formulations.catalogue import MODEL_METHODS
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.step import best_schedule
from wflopt.solvers.mip.reference import reference_of
from wflopt.solvers.mip.search import search

TOOLS = ["pyomo", "cvxpy"]
kinds = pytest.mark.parametrize(("problem", "goal"), KINDS)


@cache
def case(seed, problem, goal):
    """In odd units. Odd seeds have rows, and every third has no cost on samples."""
    instance = with_random_costs(constrained_instance(seed, problem, goal, 3), seed)
    if seed % 2 == 0:
        instance = instance.without_constraints()
    if seed % 3 == 0:
        costs = [Cost(cost.name, cost.selected, cost.left_out) for cost in instance.costs]
        instance = replace(instance, costs=costs)
    in_units, factor = in_odd_units(instance, seed)
    return in_units, brute_force(instance) * factor


def assert_agrees(result, optimum):
    if optimum == math.inf:
        assert result.status == "no_schedule"
    else:
        assert result.status == "optimal", result.reason
        assert result.objective == pytest.approx(optimum, rel=1e-6, abs=0)
        assert result.lower_bound <= optimum + 1e-8 * abs(optimum)


@kinds
@pytest.mark.parametrize("tool", TOOLS)
def test_the_best_models_agree(problem, goal, tool):
    for seed in {"pyomo": (0, 1), "cvxpy": (2, 3)}[tool]:
        instance, optimum = case(seed, problem, goal)
        assert_agrees(solve(instance, tool), optimum)


@pytest.mark.slow
@kinds
@pytest.mark.parametrize("method", [name for name in MODEL_METHODS if name not in TOOLS])
def test_the_other_models_agree_or_are_refused(problem, goal, method):
    for seed in (0, 1):
        instance, optimum = case(seed, problem, goal)
        if "textbook" in method and (instance.limits_batches or not instance.selects):
            assert solve(instance, method).status == "skipped"
        else:
            assert_agrees(solve(instance, method), optimum)


@pytest.mark.slow
@kinds
def test_unaided_models_and_files_agree(problem, goal, tmp_path):
    for seed, tool, path in ((0, "pyomo", tmp_path / "m.mps"), (2, "cvxpy", tmp_path / "m.lp")):
        instance, optimum = case(seed, problem, goal)
        assert_agrees(solve(instance, tool, parameters={"warm_start": False}), optimum)
        scale = wflopt.export_model(instance, path).stats["objective_scale"]
        assert highs_optimum(path, mip_rel_gap=0) / scale == pytest.approx(optimum, rel=1e-5)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_whole_batches_agree_with_enumeration(tool, problem):
    fleet = Fleet([3, 2, 5], [1, 0.5, 2], weight=[1, 2, 1])
    costs = [Cost("energy", selected=[0.3, 0.1, 0.2], left_out=0.5, batch=[0.1, 0.6, 0.3])]
    instance = Instance(fleet, problem, Weights(60, 1), integer=True, costs=costs)
    assert_agrees(solve(instance, tool), solve(instance, "enumerate").objective)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("cost", [Cost("fee", {0: 50}), Cost("fine", left_out={1: 1e12})])
def test_a_faster_device_that_adds_more_to_the_costs_dominates_nobody(tool, cost):
    one = Constraint("one", selected=1, at_most=1)
    fleet = Fleet([30, 20, 10], [1, 2, 3])
    instance = Instance(fleet, "iid", Weights(100, 1), constraints=[one], costs=[cost])
    poor = reference_of(instance, best_schedule(instance, np.array([2])))
    assert search(instance, Options(), MODEL_METHODS[tool], poor).order.tolist() == [1]


@pytest.mark.parametrize("tool", TOOLS)
def test_an_edit_and_the_costs_hold_together(tool, phones):
    instance = replace(phones, costs=[Cost("energy", selected=[0.1, 0.3, 0, 0.2], batch=1e-3)])
    built = build_model(instance, tool)
    result = solve_model(add(built, built.model.batch[1] >= 20))
    much = Constraint("much", batch={1: 1}, at_least=20)
    assert_agrees(result, brute_force(replace(instance, constraints=[much])))


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_convex_model_agrees_on_its_order(problem):
    for seed in range(4):
        plain = constrained_instance(seed, problem).without_constraints()
        instance = with_random_costs(plain, seed)
        best = least_objective(instance, papers_order(instance).tolist())
        assert solve(instance, "cvxpy-convex").objective == pytest.approx(best, rel=1e-6)


def test_the_mathematics_shows_the_terms_that_a_model_can_change(phones):
    instance = replace(phones, costs=[Cost("<b>&", selected=1, batch=0.1)])
    described = wflopt.describe_model(instance)
    assert described.objective == "e + B V + sum_i (kappa_i x_i + mu_i D_i)"
    assert r"\kappa_i x_i + \mu_i D_i" in described.latex()
    assert "&lt;b&gt;&amp;" in described._repr_html_()
    of_all = wflopt.describe_model(replace(instance, problem="noniid"))
    assert of_all.objective == "sum_i e_i + B t + sum_i (mu_i D_i)"
