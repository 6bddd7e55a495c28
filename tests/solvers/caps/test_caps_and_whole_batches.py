from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from cases import KINDS, PROBLEMS, random_instance

from wflopt import (
    Constraint,
    Deadline,
    Fleet,
    Instance,
    Schedule,
    TotalBatch,
    Weights,
    generate,
    solve,
)
from wflopt.core.checker import accepts
from wflopt.solvers.base.options import Options
from wflopt.solvers.methods.exact import exact_briefly
from wflopt.solvers.run.solving import run_checked

kinds = pytest.mark.parametrize(("problem", "goal"), KINDS)


def briefly(instance):
    """As for a round of a plan."""
    return run_checked(instance, "exact", exact_briefly, Options())


def whole_optimum(instance):
    """Every set, order and whole batch up to the caps, by the definitions alone."""
    fleet, goal, size, least = instance.fleet, instance.goal, len(instance.fleet), np.inf
    for count in [size] if instance.problem == "noniid" else range(1, size + 1):
        for order in map(list, permutations(range(size), count)):
            batch = np.array(
                list(product(*(range(1, int(cap) + 1) for cap in fleet.max_batch[order])))
            )
            end = np.zeros(len(batch))
            for place, row in enumerate(order):
                end = np.maximum(end, batch[:, place] / fleet.rate[row]) + fleet.upload_time[row]
            share = fleet.weight[order] / fleet.weight[order].sum()
            variance = (
                1 / batch.sum(axis=1)
                if instance.problem == "iid"
                else (share**2 / batch).sum(axis=1)
            )
            cost = instance.loss_weight * variance + instance.time_weight * end
            cost += instance.drift_weight * share @ fleet.heterogeneity[order]
            meets = (end <= (goal.deadline or np.inf)) & (
                batch.sum(axis=1) >= (goal.total_batch or 0)
            )
            least = min(least, cost[meets].min(initial=np.inf))
    return least


def coarse_instance(seed, problem, goal):
    rng = np.random.default_rng(seed)
    size = 1 + seed % 5
    rate, upload_time, weight = rng.lognormal(0, 0.8, (3, size))
    fleet = Fleet(rate, upload_time, weight, rng.random(size), rng.uniform(1, 6, size))
    goals = {
        "weights": Weights(10 ** rng.uniform(-3, 2), 1, 0.3),
        "deadline": Deadline(upload_time.sum() * (problem == "noniid") + rng.uniform(0.3, 5)),
        "total-batch": TotalBatch(rng.uniform(0.5, 3 * size)),
    }
    return Instance(fleet, problem, goals[goal], integer=True)


@kinds
def test_whole_batches_are_proved_at_the_optimum_over_all_batches(problem, goal):
    gaps = []
    for seed in range(15):
        instance = coarse_instance(seed, problem, goal)
        result, optimum = solve(instance), whole_optimum(instance)
        if optimum == np.inf:
            assert result.status == "no_schedule"
            continue
        assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, rel=1e-9))
        gaps.append(solve(instance, "fast").objective / optimum - 1)
    assert np.mean(gaps) < 0.005


@kinds
@pytest.mark.parametrize("method", ["exact", "pyomo", "cvxpy"])
def test_capped_optima_agree_with_enumeration(problem, goal, method):
    for seed in range(6):
        instance = random_instance(seed, problem, 1 + seed % 5, goal, caps=True)
        result, optimum = solve(instance, method), solve(instance, "enumerate").controllable
        assert result.status == "optimal"
        assert result.controllable == pytest.approx(optimum, rel=1e-6, abs=0)


@kinds
def test_the_heuristic_under_caps_is_close_to_the_optimum(problem, goal):
    gaps = []
    for seed in range(8):
        instance = random_instance(seed, problem, 6, goal, caps=True)
        optimum = solve(instance, "enumerate").controllable
        gaps.append(abs(solve(instance, "fast").controllable / optimum - 1))
    assert np.mean(gaps) < 0.002


def test_theorem1s_order_fails_under_caps():
    instance = Instance(Fleet([1, 10], [1, 1], max_batch=[np.inf, 10]), "iid", Deadline(3))
    result = solve(instance)
    assert (result.schedule.order.tolist(), result.objective) == ([1, 0], pytest.approx(1 / 12))


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_large_capped_fleet_gets_a_close_bound_in_a_brief_search(problem):
    fleet = generate("lognormal", 60).fleet
    instance = Instance(fleet.replace(max_batch=fleet.weight / 2), problem, Weights(10_000, 0.5))
    result = briefly(instance)
    assert result.status == "feasible"
    assert 0 < result.proven_gap < 0.15
    papers = solve(result.instance, "closed-form")
    assert (papers.objective >= result.lower_bound, "no caps" in papers.outside_claim) == (
        True,
        True,
    )


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("method", ["exact", "fast", "pyomo", "closed-form", "cvxpy-convex"])
def test_a_vanishing_loss_weight_still_gives_everyone_a_sample(problem, method, phones):
    instance = replace(phones, problem=problem, goal=Weights(1e-6, 1), integer=True)
    assert solve(instance, method).schedule.batch.min() >= 1


def test_a_users_own_batches_must_be_whole_but_its_order_is_rounded_for_it(phones):
    instance = replace(phones, integer=True)
    assert solve(instance, lambda *_: Schedule([0], [1.5], [1])).status == "invalid"
    assert solve(instance, lambda *_: [1, 0]).schedule.order.tolist() == [1, 0]


def test_a_leader_that_cannot_finish_a_sample_costs_the_rest_nothing():
    fleet = Fleet([1, 10, 1, 5, 2, 10, 1, 10, 1], [0.5, 0.5, 1, 0.1, 1, 1, 1, 0.1, 1])
    assert briefly(Instance(fleet, "iid", Deadline(4), integer=True)).schedule.batch.sum() >= 116


@pytest.mark.parametrize("problem", ["iid", "noniid"])
def test_whole_batches_on_a_large_fleet_stay_near_the_bound_under_a_deadline(problem):
    for seed in range(10):
        fleet = generate("lognormal", 300, seed=seed).fleet
        deadline = 20 + 5 * seed if problem == "iid" else fleet.upload_time.sum() + 0.5
        assert briefly(Instance(fleet, problem, Deadline(deadline), integer=True)).proven_gap < 0.05


@pytest.mark.parametrize("method", ["exact", "enumerate", "pyomo"])
@pytest.mark.parametrize("as_a_row", [False, True])
@pytest.mark.parametrize(("joules", "samples"), [(0.3, 3), (0.7, 7), (0.39, 3)])
def test_a_cap_that_rounding_puts_just_below_a_whole_number_allows_it(
    joules, samples, as_a_row, method
):
    assert joules / 0.1 != samples
    fleet = Fleet([10], [1], max_batch=np.inf if as_a_row else joules / 0.1)
    rows = [Constraint("battery", batch={0: 0.1}, at_most=joules)] * as_a_row
    for goal in (Weights(100, 1), TotalBatch(samples)):
        result = solve(Instance(fleet, "iid", goal, integer=True, constraints=rows), method)
        assert (result.status, result.schedule.batch.tolist()) == ("optimal", [samples])


@pytest.mark.parametrize("under_a_row", [False, True])
@pytest.mark.parametrize("decimals", range(7, 16))
def test_a_rounded_rate_gives_the_checker_and_each_method_the_same_samples(decimals, under_a_row):
    fleet = Fleet([round(40 / 3, decimals), 5], [0.3, 0.3], weight=[30, 1])
    rows = [Constraint("few", batch={0: 0.01, 1: 1}, at_most=1.5)] * under_a_row
    instance = Instance(fleet, "noniid", Deadline(0.9), integer=True, constraints=rows)
    samples = 8 if decimals > 10 else 7  # 0.6 s at 40 / 3 a second make 8.
    assert accepts(instance, Schedule([1, 0], [1, 8], [0.3, 0.6])) == (samples == 8)
    for method in ("exact", "pyomo"):
        result = solve(instance, method)
        assert (result.status, result.schedule.batch.tolist()) == ("optimal", [1, samples])


@pytest.mark.parametrize("decimals", range(7, 16))
@pytest.mark.parametrize("method", ["fedcs", "equal-batches", "fast", "best-channel"])
def test_a_rounded_rate_gives_a_baseline_the_same_samples(decimals, method):
    fleet = Fleet([round(10 / 3, decimals)], [5.4])
    instance = Instance(fleet, "iid", Deadline(6), integer=True)
    assert solve(instance, method).objective == solve(instance).objective


@pytest.mark.parametrize("miss", [2e-10, 4e-10, 3e-9])
def test_a_deadline_that_all_but_allows_an_upload_gives_highs_no_false_bound(miss):
    fleet = Fleet([5, 100 / 3], [0.3, 0.3], weight=[1, 4], heterogeneity=[0, 0.5])
    instance = Instance(fleet, "noniid-select", Deadline(0.6 - miss, 10, 1), integer=True)
    result = solve(instance, "pyomo")
    assert (result.status, result.objective) == ("optimal", pytest.approx(10 / 9 + 0.5))


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("seed", range(4))
def test_a_deadline_too_short_for_whole_batches_is_proved_so(problem, seed):
    rng = np.random.default_rng(seed)
    fleet = Fleet(rng.uniform(0.2, 2, 4), rng.uniform(0.2, 2, 4))
    orders = permutations(range(4), 4 if problem == "noniid" else 1)
    shortest = min(
        Schedule.earliest(fleet, np.array(order), np.ones(len(order))).ends(fleet)[-1]
        for order in orders
    )
    assert solve(Instance(fleet, problem, Deadline(shortest), integer=True)).status == "optimal"
    assert solve(Instance(fleet, problem, Deadline(shortest * 0.999), integer=True)).infeasible
