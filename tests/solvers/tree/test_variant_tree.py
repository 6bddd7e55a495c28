"""The tree for rows and costs against a brute force, with no help from any heuristic.

WFLOPT_VARIANT_CASES=10000 runs that many seeds.
"""

import math
import os
from dataclasses import replace

import numpy as np
import pytest
from constrained_cases import (
    all_orders,
    awkward_instance,
    brute_force,
    constrained_instance,
    in_odd_units,
    with_random_costs,
)

from wflopt import Constraint, Cost, Deadline, Fleet, Instance, Weights, evaluate, generate, solve
from wflopt.core.constraints import device_count
from wflopt.core.instance import PROBLEMS
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.tree.node import Node
from wflopt.solvers.tree.overlap import bound_with_overlaps
from wflopt.solvers.tree.search import plant

SEEDS = range(int(os.environ.get("WFLOPT_VARIANT_CASES", "60")))
FORCES_A_BATCH_TO_ZERO = 2059
"""The checker's tolerance would leave room for a tiny one."""
KINDS = [
    *(("iid", goal) for goal in ("weights", "deadline", "total-batch")),
    *((problem, "weights") for problem in ("noniid", "noniid-select", "noniid-select")),
    *((problem, "deadline") for problem in ("noniid", "noniid-select")),
]


@pytest.fixture
def by_bounds_alone(monkeypatch):
    """In fleets this small, the tree would otherwise try every set, and every order of a set."""
    monkeypatch.setattr("wflopt.solvers.tree.search._FEW_OPEN", -1)
    monkeypatch.setattr("wflopt.solvers.tree.search._SETS_PER_DEVICE", 0)
    monkeypatch.setattr("wflopt.solvers.tree.search._FEW_ORDERS", 1)


def variant(seed):
    rng = np.random.default_rng([seed, 1])
    make = awkward_instance if rng.random() < 0.25 else constrained_instance
    size = int(rng.choice([2, 3, 4, 5], p=[0.2, 0.4, 0.35, 0.05]))
    instance = make(seed, *KINDS[seed % len(KINDS)], size)
    if rng.random() < 0.6:
        instance = with_random_costs(instance, seed)
        instance = replace(instance, constraints=instance.constraints[: rng.integers(4)])
    return instance


def searched(best, like):
    """The objective and the bound at the end of the tree."""
    tree, options = plant(best, like), Options(math.inf)
    while not tree.finished:
        tree.step(options)
    return best.value + best.instance.fixed_cost, tree.bound + best.instance.fixed_cost


def poor_start(instance, seed):
    """The first feasible one of a few random orders, or no schedule at all."""
    best, orders = Incumbent(instance), all_orders(instance)
    for number in np.random.default_rng(seed).permutation(len(orders))[: seed % 5]:
        if best.offer(orders[number]):
            break
    return best


def told_the_cost(instance, like, optimum):
    """With a cutoff just above the optimum, any bound that is too high loses it."""
    return Incumbent(instance, like, optimum - instance.fixed_cost + 1e-5 * abs(optimum))


@pytest.mark.parametrize("seed", sorted({*SEEDS, FORCES_A_BATCH_TO_ZERO}))
def test_the_tree_finds_and_proves_the_optimum(seed, by_bounds_alone):
    instance, factor = variant(seed), 1
    optimum = brute_force(instance)
    if seed % 3:
        instance, factor = in_odd_units(instance, seed)
    like = solve(instance.without_rules_or_costs(), "fast").schedule
    if like is None:
        assert optimum == math.inf  # The goal alone cannot be met, so no search begins.
        return
    starts = [poor_start(instance, seed)]
    if optimum < math.inf:
        starts.append(told_the_cost(instance, like, optimum * factor))
    for best in starts:
        value, bound = searched(best, best.schedule or like)
        assert value / factor == pytest.approx(optimum, rel=1e-6)
        assert bound / factor == pytest.approx(optimum, rel=1e-6)
        assert bound <= value


def whole_under_a_deadline(seed, size, energy):
    """A device can compute a few samples, and some upload times are equal."""
    rng = np.random.default_rng([seed, 2])
    fleet = Fleet(
        rng.uniform(0.7, 3, size), rng.choice([0.3, 0.5, 1.1], size), rng.uniform(1, 3, size)
    )
    goal = Deadline(fleet.upload_time.sum() + rng.uniform(1.5, 3))
    rows = [Constraint("energy", batch=rng.uniform(0.5, 2, size), at_most=energy)]
    return Instance(fleet, PROBLEMS[seed % 3], goal, integer=True, constraints=rows)


@pytest.mark.parametrize("seed", range(len(SEEDS) // 6))
def test_overlapping_uploads_lose_no_whole_optimum(seed, by_bounds_alone, monkeypatch):
    monkeypatch.setattr("wflopt.solvers.tree.search.many_orders_tie", lambda best: True)
    instance = whole_under_a_deadline(seed, size=4, energy=10 + seed % 20)
    if seed % 2:
        instance = with_random_costs(instance, seed)
    optimum = min(evaluate(instance, order) for order in all_orders(instance))
    like = solve(instance.without_rules_or_costs(), "fast").schedule
    for best in (poor_start(instance, seed), told_the_cost(instance, like, optimum)):
        assert searched(best, like) == pytest.approx((optimum, optimum), rel=1e-6)


@pytest.mark.parametrize("seed", range(len(SEEDS) // 6))
def test_the_bound_with_overlaps_rises_to_the_cost_of_an_order(seed):
    instance = whole_under_a_deadline(seed, size=5, energy=20 + 3 * seed % 40)
    order = np.random.default_rng(seed).permutation(5)
    place, bounds = np.argsort(order), []
    for settled in range(5):  # So many of the last uploads are known.
        before = (place[:, None] < place) & (place >= 5 - settled)
        node = Node(np.arange(5), np.ones(5, dtype=bool), None, None, before)
        bounds.append(bound_with_overlaps(instance, node, math.inf, math.inf)[0])
    cost = evaluate(instance, order) - instance.fixed_cost
    assert max(bounds) <= cost * (1 + 1e-9)
    assert bounds[-1] == pytest.approx(cost, rel=1e-6)


def test_orders_that_tie_under_a_tight_budget_are_not_tried_one_by_one():
    instance = whole_under_a_deadline(1, size=9, energy=25)
    result = solve(instance)
    assert (instance.problem, result.status) == ("noniid", "optimal")
    assert result.stats["nodes"] < 20  # There are 362,880 orders.


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[::10])
def test_under_caps_it_agrees_with_the_search_over_subsets(seed):
    problem, load = ["iid", "noniid", "noniid-select"][seed // 10 % 3], 10.0 ** (1 + seed % 4)
    plain = generate("lognormal", 7 if problem == "noniid" else 12, problem, load=load, seed=seed)
    like = solve(plain, "fast").schedule
    caps = like.batch.mean() * np.random.default_rng(seed).uniform(0.3, 1.5, len(plain.fleet))
    instance = replace(plain, fleet=plain.fleet.replace(max_batch=caps))
    optimum = solve(instance).objective
    found = searched(told_the_cost(instance, like, optimum), like)
    assert found == pytest.approx((optimum, optimum), rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[::20])
def test_among_copies_of_devices_it_agrees_with_every_order(seed, by_bounds_alone):
    """Dominance and the order among equals act only on such fleets."""
    problem = ["iid", "noniid-select", "noniid"][seed // 20 % 3]
    instance, rng = constrained_instance(seed, problem, size=2), np.random.default_rng(seed)
    kind = np.array([0, 1, 0, 1, 0])
    fleet = instance.fleet.take(kind, renamed=True)
    fleet = fleet.replace(rate=fleet.rate * rng.choice([1, 1, 1.1], 5), max_batch=math.inf)
    per_sample = rng.random(2)[kind] / fleet.rate.mean() / fleet.upload_time.mean()
    rows = [Constraint("energy", selected=0.2, batch=per_sample, at_most=3), *device_count(3, None)]
    instance = replace(instance, fleet=fleet, constraints=rows)
    optimum, like = brute_force(instance), solve(instance, "closed-form").schedule
    found = searched(told_the_cost(instance, like, optimum), like)
    assert found == pytest.approx((optimum, optimum), rel=1e-6)


@pytest.mark.parametrize("seed", SEEDS[::10])
def test_trying_the_last_sets_one_by_one_changes_no_optimum(seed, monkeypatch):
    problem = ["iid", "noniid-select"][seed // 10 % 2]
    plain = generate("cell", 14, problem, load=100, seed=seed)
    instance = with_random_costs(replace(plain, constraints=device_count(7, 9)), seed)
    instance = replace(instance, costs=[replace(cost, batch=0) for cost in instance.costs])
    like = solve(plain).schedule
    found = searched(Incumbent(instance), like)
    monkeypatch.setattr("wflopt.solvers.tree.search._SETS_PER_DEVICE", 0)
    monkeypatch.setattr("wflopt.solvers.tree.search._FEW_OPEN", -1)
    assert found == pytest.approx(searched(Incumbent(instance), like), rel=1e-6)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_trying_all_sets_finds_the_optimum_from_no_schedule(seed):
    kind = KINDS[seed // 2 % len(KINDS)]
    instance = with_random_costs(constrained_instance(seed, *kind, size=4), seed)
    rng, costs = np.random.default_rng(seed), [replace(one, batch=0) for one in instance.costs]
    rows = [Constraint("some", selected=rng.normal(size=4), at_least=rng.normal())]
    rows += [Constraint("the second", selected={1: 1}, at_least=1)] * (seed % 4 == 0)
    fleet = instance.fleet.replace(max_batch=math.inf)
    instance = replace(instance, fleet=fleet, constraints=rows, costs=costs)
    optimum, like = brute_force(instance), solve(instance.without_rules_or_costs()).schedule
    assert searched(Incumbent(instance), like) == pytest.approx((optimum, optimum), rel=1e-6)


@pytest.mark.parametrize("column", ["weight", "max_batch", "rate", "upload_time"])
@pytest.mark.parametrize("step", [1, -1])
def test_devices_that_differ_in_one_column_are_no_copies(
    column, step, by_bounds_alone, monkeypatch
):
    monkeypatch.setattr(
        "wflopt.solvers.tree.search.relax", lambda *_: None
    )  # Only splits are left.
    fleet = Fleet(rate=[2, 2, 2], upload_time=1, max_batch=9)
    fleet = fleet.replace(**{column: [3, 5, 8][::step]})
    instance = Instance(fleet, "noniid", Weights(30, 1), costs=[Cost("energy", batch=0.01)])
    optimum, like = brute_force(instance), solve(instance, "closed-form").schedule
    assert searched(Incumbent(instance), like) == pytest.approx((optimum, optimum), rel=1e-6)


@pytest.mark.parametrize("seed", SEEDS[::20])
def test_outclassed_devices_change_no_optimum(seed, monkeypatch):
    plain = generate("uniform", 40, load=300, seed=seed)
    instance = replace(plain, constraints=device_count(*[(None, 3), (14, None)][seed // 20 % 2]))
    with monkeypatch.context() as patch:
        patch.setattr("wflopt.solvers.tree.search.without_the_outclassed", lambda _, node: node)
        optimum = solve(instance).objective
    like = solve(plain).schedule
    found = searched(told_the_cost(instance, like, optimum), like)
    assert found == pytest.approx((optimum, optimum), rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[::12])
def test_with_whole_batches_exact_agrees_with_every_order(seed):
    plain = constrained_instance(seed, *KINDS[seed // 12 % len(KINDS)], size=3)
    fleet = plain.fleet.replace(max_batch=np.ceil(plain.fleet.max_batch))
    instance = replace(with_random_costs(plain, seed), fleet=fleet, integer=True)
    optimum = min(evaluate(instance, order) for order in all_orders(instance))
    result = solve(instance)
    assert result.status == ("optimal" if optimum < math.inf else "no_schedule")
    assert (result.objective or math.inf) == pytest.approx(optimum, rel=1e-6)


@pytest.mark.parametrize("seed", SEEDS[::7])
def test_exact_gives_the_same(seed):
    instance = variant(seed)
    optimum = brute_force(instance)
    instance, factor = in_odd_units(instance, seed)
    result = solve(instance)
    if optimum == math.inf:
        assert result.infeasible
    else:
        assert result.status == "optimal"
        assert result.objective / factor == pytest.approx(optimum, rel=1e-6)
