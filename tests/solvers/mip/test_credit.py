"""A model's statistics tell what its solver did from what it was given."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyomo.environ as pyo
import pytest

from wflopt import build_model, generate, solve, solve_model
from wflopt.solvers.batches.step import best_schedule
from wflopt.solvers.mip import reference


@pytest.mark.parametrize("time_limit", [1e-9, 0.3])
@pytest.mark.parametrize("method", ["pyomo-textbook", "cvxpy-textbook"])
def test_a_model_out_of_time_returns_the_heuristics_schedule_and_says_so(method, time_limit):
    instance = generate("uniform", 80, load=1000)
    result = solve(instance, method, time_limit=time_limit)
    stats = result.stats
    assert (result.status, stats["borrowed"], stats["solver_found"]) == ("time_limit", True, False)
    assert result.objective == pytest.approx(solve(instance).objective, rel=0.05)
    # Our own bound is the result's, and far above what this model proves.
    assert (stats["solver_bound"] or 0) < 0.95 * result.lower_bound


@pytest.mark.parametrize("integer", [False, True])
@pytest.mark.parametrize("method", ["pyomo", "cvxpy"])
def test_a_solver_earns_a_schedule_by_a_proof_or_by_finding_it(
    phones, method, integer, monkeypatch
):
    proved = solve(phones, method).stats
    assert (proved["borrowed"], proved["solver_found"]) == (False, False)

    def poor_heuristic(instance, options):
        return SimpleNamespace(schedule=best_schedule(instance, np.array([1, 2])))

    monkeypatch.setattr(reference, "heuristic", poor_heuristic)
    result = solve(replace(phones, integer=integer), method)
    stats = result.stats
    assert (result.status, stats["borrowed"], stats["solver_found"]) == ("optimal", False, True)
    assert stats["solver_bound"] == pytest.approx(result.objective, rel=1e-6)
    assert ("rounding" in stats["help"]) == integer


def test_each_model_lists_its_help(phones):
    all_of_it = ["units", "start", "bounds", "dominance"]
    assert solve(phones, "pyomo").stats["help"] == all_of_it
    assert solve(phones, "pyomo-textbook").stats["help"] == all_of_it[:3]
    assert solve_model(build_model(phones)).stats["help"] == ["units"]


def test_a_valid_row_does_not_weaken_a_model_that_has_the_same_help():
    instance = generate("uniform", 12, load=1000)
    built = build_model(instance, dominance=True)
    built.model.valid = pyo.Constraint(expr=sum(built.model.selected.values()) <= 12)
    edited, ours = solve_model(built).stats, solve(instance, "pyomo").stats
    assert edited["help"] == ["units", "bounds", "dominance"]
    assert edited["root_bound"] == pytest.approx(ours["root_bound"], rel=1e-6)
