"""Rows that tie batches together: a value is no bound, and a stalled solver proves nothing."""

import math
import os
from itertools import pairwise

import numpy as np
import pytest
from tied_cases import cost_of_every_order, tied_instance

from wflopt import Constraint, Fleet, Instance, InvalidScheduleError, Weights, evaluate, solve
from wflopt.benchmarks.audit.optima import second_opinion
from wflopt.solvers.base.answers import NO_SCHEDULE_EXISTS
from wflopt.solvers.batches import one_row
from wflopt.solvers.batches import step as batches
from wflopt.solvers.batches import under_rows as search

SEEDS = {*range(int(os.environ.get("WFLOPT_TIED_CASES", "20"))), 266, 552}
EXACT_METHODS = ["exact", "pyomo", "cvxpy", "enumerate"]


def in_proportion(rate, upload_time, weight, loss_weight, problem="noniid", per=None):
    per = per or [1] * len(rate)
    rows = [
        Constraint(f"tie {i}", batch={i: 1 / per[i], j: -1 / per[j]}, at_least=0, at_most=0)
        for i, j in pairwise(range(len(rate)))
    ]
    fleet = Fleet(rate, upload_time, weight)
    return Instance(fleet, problem, Weights(loss_weight, 0.5), constraints=rows)


@pytest.fixture
def two_tied():
    """Its optimum is 18.645507, by a search over the one free batch."""
    weight = [180, 230]
    return in_proportion([3.4, 3.4], [0.47, 0.96], weight, 1000, "noniid-select", weight)


@pytest.mark.parametrize("seed", sorted(SEEDS))
@pytest.mark.slow
def test_evaluate_and_every_proof_agree_with_a_brute_force(seed):
    instance = tied_instance(seed)
    costs = cost_of_every_order(instance)
    for order, cost in costs.items():
        assert evaluate(instance, order) == pytest.approx(cost, rel=1e-6), order
    optimum = min(costs.values())
    results = [solve(instance, method) for method in EXACT_METHODS]
    if optimum == math.inf:
        assert {result.status for result in results} == {"no_schedule"}
        return
    assert results[-1].status == "optimal"
    for result in [*results, second_opinion(results[0], "cvxpy", 10)]:
        assert not (result.reason or "").startswith(NO_SCHEDULE_EXISTS), result.method
        assert (result.lower_bound or 0) <= optimum * (1 + 1e-6), result.method
        if result.status == "optimal":
            assert result.objective == pytest.approx(optimum, rel=1e-6), result.method


@pytest.mark.parametrize("method", EXACT_METHODS)
def test_batches_in_proportion_to_the_data_get_their_optimum(method, two_tied):
    result = solve(two_tied, method)
    assert (result.status, result.objective) == ("optimal", pytest.approx(18.645507, abs=1e-6))


def test_an_order_with_tied_batches_gets_its_cost():
    weight = [300, 360]
    instance = in_proportion([67, 1.9], [1.3, 5.4], weight, 1, per=weight)
    assert evaluate(instance, [1, 0]) == pytest.approx(4.107735, abs=1e-6)


def test_a_least_batch_is_met_though_the_loss_hardly_counts():
    """The slowest needs 16 / 1.3 s, and then it and the last upload for 1.3 s and 1.7 s."""
    rows = [Constraint(f"16 on {i}", batch={i: 1}, selected={i: -16}, at_least=0) for i in range(3)]
    fleet = Fleet([1.3, 75, 3.7], [1.3, 0.77, 1.7])
    instance = Instance(fleet, "iid", Weights(1e-4, 0.5), constraints=rows)
    assert evaluate(instance, [1, 0, 2]) == pytest.approx(0.5 * (16 / 1.3 + 3) + 1e-4 / 48)


@pytest.mark.parametrize("method", ["exact", "enumerate"])
def test_a_solver_that_stalls_gives_no_false_proof(method, two_tied, monkeypatch):
    def stalled(program, unit, seconds):
        return unit / 3, np.zeros(len(program))

    monkeypatch.setattr(one_row, "batches_by_one_price", lambda *arguments: None)
    monkeypatch.setattr(search, "solve_cones", stalled)
    result = solve(two_tied, method)
    assert result.lower_bound <= 18.645508
    assert result.status == "feasible" or result.objective == pytest.approx(18.645507, rel=1e-6)


def test_an_order_without_batches_found_is_not_called_infeasible(two_tied, monkeypatch):
    monkeypatch.setattr(one_row, "batches_by_one_price", lambda *arguments: None)
    monkeypatch.setattr(search, "nudged_point", lambda *arguments: None)
    with pytest.raises(InvalidScheduleError, match="some may exist"):
        evaluate(two_tied, [0, 1])
    assert batches.price_order(two_tied, np.array([0, 1])).bound < 18.645507
    assert not solve(two_tied, "enumerate").reason.startswith(NO_SCHEDULE_EXISTS)


@pytest.mark.parametrize(("miss", "has_batches"), [(0, True), (1e-10, True), (1e-7, False)])
def test_a_row_that_is_missed_by_a_hair_is_judged_as_the_checker_does(miss, has_batches):
    rows = [
        Constraint("enough", batch=1, at_least=10 * (1 + miss)),
        Constraint("equal", batch=[1, -1], at_least=0, at_most=0),
    ]
    instance = Instance(Fleet([1, 1], [1, 1], max_batch=5), "iid", Weights(1, 1), constraints=rows)
    assert evaluate(instance, [0, 1]) == pytest.approx(7.1 if has_batches else math.inf)


def test_the_unaided_model_does_without_the_step_to_an_orders_batches(two_tied, monkeypatch):
    poor = solve(two_tied, lambda instance, rng: [1, 0])
    monkeypatch.setattr(batches, "check_set", None)  # The step begins with it.
    result = second_opinion(poor, "cvxpy", 10)
    assert (result.status, result.objective) == ("optimal", pytest.approx(18.645507, rel=1e-6))
