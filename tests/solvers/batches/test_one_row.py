"""An order's batches under costs and one row, against a solver that shares no code."""

import math
from dataclasses import replace

import numpy as np
import pytest
from constrained_cases import constrained_instance, least_objective, with_random_costs

from wflopt import Constraint, Cost, Fleet, Instance, Weights, evaluate, generate, solve

KINDS = [("iid", "weights"), ("iid", "deadline"), ("iid", "total-batch")]
KINDS += [("noniid", "weights"), ("noniid", "deadline")]


@pytest.mark.parametrize("seed", range(60))
def test_it_agrees_with_a_general_solver(seed):
    instance = constrained_instance(seed, *KINDS[seed % len(KINDS)], size=8)
    instance = replace(instance, constraints=instance.constraints[:1])
    if seed % 2:
        instance = with_random_costs(instance, seed)
    order = np.random.default_rng(seed).permutation(8).tolist()
    assert evaluate(instance, order) == pytest.approx(least_objective(instance, order), rel=1e-7)


@pytest.mark.parametrize("problem", ["iid", "noniid"])
@pytest.mark.parametrize("share", [-0.1, 0.01, 0.6, 3])
def test_an_energy_budget_needs_no_solver(problem, share, monkeypatch):
    plain = generate("cell", 200, problem)
    usual, extra = solve(plain, "closed-form").schedule, plain.fleet.extra
    joules = extra["sample_energy"][usual.order] @ usual.batch
    terms = {"selected": extra["upload_energy"], "batch": extra["sample_energy"]}
    limit = {"at_least" if share > 1 else "at_most": extra["upload_energy"].sum() + share * joules}
    instance = replace(plain, constraints=[Constraint("energy", **terms, **limit)])
    monkeypatch.setattr("wflopt.solvers.batches.under_rows.search_batches", None)
    cost = evaluate(instance, usual.order)
    assert cost == math.inf if share < 0 else evaluate(plain, usual.order) < cost < math.inf


def test_a_price_on_samples_shortens_the_round():
    """80 / D + (0.15 + 1 / 20) D is least at D = 20, which takes a second to compute."""
    cost = Cost("energy", selected=0.5, left_out=[9, 2], batch=0.15)
    instance = Instance(Fleet([20, 10], [1, 5]), "iid", Weights(80, 1), costs=[cost])
    assert evaluate(instance, [0]) == pytest.approx(4 + 2 + 3 + 0.5 + 2)
