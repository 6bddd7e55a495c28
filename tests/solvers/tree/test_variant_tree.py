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

from wflopt import solve
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.tree.search import VariantTree
from wflopt.solvers.tree.terms import terms_of

SEEDS = range(int(os.environ.get("WFLOPT_VARIANT_CASES", "60")))
KINDS = [
    *(("iid", goal) for goal in ("weights", "deadline", "total-batch")),
    *((problem, "weights") for problem in ("noniid", "noniid-select", "noniid-select")),
    *((problem, "deadline") for problem in ("noniid", "noniid-select")),
]


def variant(seed):
    rng = np.random.default_rng([seed, 1])
    make = awkward_instance if rng.random() < 0.25 else constrained_instance
    size = int(rng.choice([2, 3, 4, 5], p=[0.2, 0.4, 0.35, 0.05]))
    instance = make(seed, *KINDS[seed % len(KINDS)], size)
    if rng.random() < 0.6:
        instance = with_random_costs(instance, seed)
        instance = replace(instance, constraints=instance.constraints[: rng.integers(4)])
    return instance


def searched_from_a_poor_start(instance, seed):
    """From the first feasible one of a few random orders, or from no schedule at all."""
    best, orders = Incumbent(instance), all_orders(instance)
    for number in np.random.default_rng(seed).permutation(len(orders))[: seed % 5]:
        if best.offer(orders[number]):
            break
    like = best.schedule or solve(instance.without_rules_or_costs(), "fast").schedule
    tree, options = VariantTree(terms_of(instance), best, like), Options(math.inf)
    while not tree.finished:
        tree.step(options)
    return best.value + instance.fixed_cost, tree.bound + instance.fixed_cost


@pytest.mark.parametrize("seed", SEEDS)
def test_the_tree_finds_and_proves_the_optimum(seed):
    instance, factor = variant(seed), 1
    optimum = brute_force(instance)
    if seed % 3:
        instance, factor = in_odd_units(instance, seed)
    if solve(instance.without_rules_or_costs(), "fast").schedule is None:
        assert optimum == math.inf  # The goal alone cannot be met, so no search begins.
        return
    value, bound = searched_from_a_poor_start(instance, seed)
    assert value / factor == pytest.approx(optimum, rel=1e-6)
    assert bound / factor == pytest.approx(optimum, rel=1e-6)
    assert bound <= value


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
