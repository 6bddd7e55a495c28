"""Whole batches as integer variables: proved, edited, described and exported."""

import math
from dataclasses import replace

import numpy as np
import pyomo.environ as pyo
import pytest
from cases import KINDS, PROBLEMS, random_instance
from model_cases import highs_optimum
from whole_cases import by_every_batch, by_every_start, constrained_whole_instance, every_order

import wflopt
from wflopt import Constraint, Deadline, Fleet, Instance, Weights
from wflopt.solvers.batches.step import price_order
from wflopt.solvers.mip.search import MOST_WITH_WHOLE_BATCHES

kinds = pytest.mark.parametrize(("problem", "goal"), KINDS)
problems = pytest.mark.parametrize("problem", PROBLEMS)
tools = pytest.mark.parametrize("method", ["pyomo", "cvxpy"])


def whole_instance(seed, problem, goal="weights", size=3, caps=False):
    instance = random_instance(seed, problem, size, goal, caps, spread=0.7)
    fleet = instance.fleet.replace(max_batch=instance.fleet.max_batch.clip(1))
    return replace(instance, fleet=fleet, integer=True)


def optimum_of(instance, orders=None):
    ceiling = min(wflopt.evaluate(instance, order) for order in orders or every_order(instance))
    if ceiling == math.inf and instance.goal.deadline is None:
        return math.inf
    return by_every_start(instance, ceiling, orders)


def assert_proves(result, optimum):
    if optimum == math.inf:
        assert result.status == "no_schedule"
        return
    assert result.status == "optimal", result.reason
    assert result.objective == pytest.approx(optimum, rel=1e-6)
    assert result.lower_bound <= optimum + 1e-9 * abs(optimum)


@kinds
@tools
def test_both_tools_prove_the_optimum_of_a_brute_force(problem, goal, method):
    for seed, caps in ((0, False), (1, True)):
        instance = whole_instance(seed, problem, goal, caps=caps)
        assert_proves(wflopt.solve(instance, method), optimum_of(instance))


@kinds
@pytest.mark.slow
def test_they_do_under_constraints(problem, goal):
    """Many of these have no schedule. It goes on to one that has, and whose rows bind."""
    for seed in range(20):
        instance = constrained_whole_instance(seed, problem, goal)
        optimum = by_every_batch(instance)
        for method in ("exact", "pyomo", "cvxpy"):
            assert_proves(wflopt.solve(instance, method), optimum)
        if math.inf > optimum > by_every_batch(instance.without_constraints()):
            return
    pytest.fail("no instance had a schedule and binding rows")


@tools
def test_a_start_below_the_solvers_tolerance_is_still_proved(method):
    fleet = Fleet([1e6, 4e7, 1.1e6], [56, 6.3, 0.5], max_batch=1)
    instance = Instance(fleet, "noniid", Weights(3e-7, 1.6), integer=True)
    result = wflopt.solve(instance, method)
    assert result.status == "optimal"
    assert result.controllable == pytest.approx(3e-7 / 3 + 1.6 / 4e7)


@problems
def test_an_order_is_excluded_only_if_nothing_in_it_is_cheaper(problem):
    for seed in range(10):
        instance, order = whole_instance(seed, problem, caps=seed % 2), [2, 0, 1]
        least = optimum_of(instance, [order]) - instance.fixed_cost
        assert price_order(instance, np.array(order)).bound == pytest.approx(least, 1e-9)


@problems
@tools
def test_where_only_fractions_fit_it_is_proved_that_none_exists(problem, method):
    fleet = Fleet([1, 1], [1, 1], max_batch=9)
    shortest = 3 if problem == "noniid" else 2
    late = wflopt.solve(Instance(fleet, problem, Deadline(shortest - 0.5), integer=True), method)
    assert f"whole batches takes at least {shortest} s" in late.reason
    row = Constraint("between", batch={0: 1}, at_least=2.2, at_most=2.8)
    between = wflopt.solve(Instance(fleet, problem, Weights(9, 1), True, [row]), method)
    assert between.reason == "no schedule meets the constraints"


@problems
@tools
def test_an_edit_keeps_batches_whole(problem, method):
    instance = whole_instance(0, problem)
    instance = replace(instance, fleet=instance.fleet.replace(max_batch=20))
    built = wflopt.build_model(instance, method)
    edit = built.model.batch[0] - built.model.batch[1] >= 2.5
    if method == "pyomo":
        built.model.mine = pyo.Constraint(expr=edit)
    else:
        built.constraints.append(edit)
    row = Constraint("mine", batch={0: 1, 1: -1}, at_least=2.5)
    assert_proves(wflopt.solve_model(built), by_every_batch(replace(instance, constraints=[row])))


@kinds
@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.slow
def test_a_file_has_the_whole_optimum_also_after_an_edit(problem, goal, suffix, tmp_path):
    instance, path = whole_instance(0, problem, goal), tmp_path / f"m{suffix}"
    wflopt.export_model(instance, path)
    assert highs_optimum(path, mip_rel_gap=0) == pytest.approx(optimum_of(instance), rel=1e-6)
    name = "before(0_1)" if problem == "noniid" else "selected(0)"
    for value in (0, 1):
        orders = every_order(instance)
        if problem == "noniid":
            orders = [order for order in orders if (order.index(0) < order.index(1)) == value]
        else:
            orders = [order for order in orders if (0 in order) == value]
        assert highs_optimum(path, {name: value}) == pytest.approx(
            optimum_of(instance, orders), rel=1e-3
        )


@problems
def test_the_mathematics_shows_the_integers(problem):
    instance = whole_instance(0, problem)
    described = wflopt.describe_model(instance, "cvxpy")
    assert described.sizes["whole_samples"] == 3
    assert "3 integer" in described.notes[-1]
    assert set(described.rows) == set(wflopt.build_model(instance, "cvxpy", dominance=True).rows)


def test_a_fixed_order_gives_a_rounded_schedule_but_no_integer_model():
    instance = whole_instance(0, "iid")
    result = wflopt.solve(instance, "pyomo-textbook")
    assert result.status == "feasible"
    assert result.lower_bound < optimum_of(instance) <= result.objective * (1 + 1e-12)
    for method in ("pyomo-textbook", "cvxpy-convex"):
        with pytest.raises(wflopt.InputError, match="fails for whole batches"):
            wflopt.describe_model(instance, method)


@tools
def test_a_large_fleet_gets_the_fractional_bound_and_a_rounded_schedule(method):
    fractional = wflopt.generate("lognormal", MOST_WITH_WHOLE_BATCHES + 1, load=10)
    result = wflopt.solve(replace(fractional, integer=True), method)
    assert result.status == "feasible"
    assert result.lower_bound == pytest.approx(wflopt.solve(fractional).objective, rel=1e-6)
    assert result.proven_gap < 0.01
    with pytest.raises(wflopt.InputError, match="at most 60 devices with whole batches"):
        wflopt.build_model(replace(wflopt.generate(size=61), integer=True), method)


def test_past_the_models_size_exact_proves_a_rule_that_does_not_bind_and_obeys_one_that_does():
    size = MOST_WITH_WHOLE_BATCHES + 2
    instance = replace(wflopt.generate("lognormal", size, load=30), integer=True)
    free = wflopt.solve(instance)
    count = len(free.schedule.order)
    slack, binding = (
        wflopt.solve(replace(instance, constraints=[Constraint("few", selected=1, at_most=most)]))
        for most in (count, count - 1)
    )
    assert (slack.status, slack.objective) == ("optimal", free.objective)
    assert len(binding.schedule.order) < count
    assert binding.lower_bound <= binding.objective > free.objective
