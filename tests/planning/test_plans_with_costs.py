"""A plan's objective and its bound hold the costs."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from wflopt import Constants, Cost, Fleet, check, plan, solve

FLEET = Fleet([20, 30, 10], [1, 2, 0.5])
CONSTANTS = Constants(0.9, 2, 0.5, 0.4, sigma=10, rounds=2)
FEES, ABSENCE = np.array([0.3, 0.02, 0.1]), 0.04
COSTS = [Cost("fee", selected=FEES), Cost("absence", left_out=ABSENCE)]


def least_within(budget):
    """Over each pair of orders, and each way to share the time between the two rounds."""
    weights = [CONSTANTS.weights(number).loss_weight / CONSTANTS.xi for number in (1, 2)]
    orders = [list(order) for size in (1, 2, 3) for order in permutations(range(3), size)]

    def value(weight, order, spare):
        waits = spare + np.cumsum(FLEET.upload_time[order]) - FLEET.upload_time[order]
        return weight / (FLEET.rate[order] @ waits) + FEES[order].sum() + ABSENCE * (3 - len(order))

    def best_of(first, second):
        spare = budget - FLEET.upload_time[first + second].sum()
        return minimize_scalar(
            lambda own: value(weights[0], first, own) + value(weights[1], second, spare - own),
            bounds=(0, spare),
        ).fun

    return min(best_of(*pair) for pair in product(orders, repeat=2))


@pytest.mark.parametrize("xi", [0.1, 0.9])
def test_a_budget_minimises_the_loss_bound_and_the_costs_whatever_xi_is(xi):
    constants = replace(CONSTANTS, xi=xi)
    made = plan(FLEET, constants, method="enumerate", integer=False, costs=COSTS, time_budget=9)
    least = least_within(9)
    assert made.lower_bound <= least
    assert made.objective == pytest.approx(least, rel=1e-6)
    assert made.objective == pytest.approx(made.loss_bound + sum(made.costs.values()))
    assert made.total_time <= 9 * (1 + 1e-12)
    for one in made.rounds:
        assert check(one.instance, one.schedule).costs == one.costs


def test_exact_plans_each_round_under_its_costs():
    made = plan(FLEET, CONSTANTS, integer=False, costs=lambda fleet: [Cost("fee", 9 * FEES)])
    best = [solve(one.instance, "enumerate") for one in made.rounds]
    assert made.objective == pytest.approx(sum(one.objective for one in best))
    assert made.costs == {"fee": pytest.approx(sum(one.costs["fee"] for one in best))}
