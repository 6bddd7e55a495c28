"""The tree of convex bounds for `noniid-select`. The other search would settle such small instances
by itself, so it is given no steps, and the first schedule is a poor one."""

import _thread
import itertools
import json
import math
import os
import threading
from dataclasses import replace

import numpy as np
import pytest
from cases import ROOT, reference_instance

from wflopt import Deadline, Fleet, Instance, Weights, generate, solve
from wflopt.core.objective import objective_of
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.noniid.kernels import Devices
from wflopt.solvers.noniid.selection import depth_first, interior_point, working_set
from wflopt.solvers.noniid.selection import exact as selection_exact
from wflopt.solvers.noniid.selection.node import Box, Node, narrowed
from wflopt.solvers.noniid.selection.tree import SelectionTree
from wflopt.solvers.variants.heuristic import heuristic

SELECTION = json.loads((ROOT / "tests/selection.json").read_text())
CASES = int(os.environ.get("WFLOPT_SELECTION_CASES", "150"))
"""Set it to 10000 after a change to the bound."""


def quickest_device_alone(instance, options):
    start = Incumbent(instance)
    start.offer(np.array([instance.fleet.upload_time.argmin()]))
    return start


@pytest.fixture
def tree_alone(monkeypatch):
    monkeypatch.setattr(selection_exact, "SMALL_FLEET", 0)
    monkeypatch.setattr(depth_first, "MOST_STEPS", 0)
    monkeypatch.setattr(selection_exact, "good_set_and_order", quickest_device_alone)


def in_odd_units(seed):
    """Up to 7 devices, some identical, with heterogeneity of either sign."""
    rng = np.random.default_rng(seed)
    size, spread = rng.integers(1, 8), rng.choice([0.05, 1, 3])
    second, sample, kilo, cost = 10.0 ** rng.uniform(-6, 6, 4)
    rate, upload_time, weight = rng.lognormal(0, spread, (3, size))
    heterogeneity = rng.normal(rng.choice([-1, 0, 2]), 1, size) * rng.choice([0, 0.1, 3])
    kinds = rng.integers(size, size=size) if rng.random() < 0.3 else np.arange(size)
    columns = (rate * sample / second, upload_time * second, weight * kilo, heterogeneity)
    fleet = Fleet(*(column[kinds] for column in columns))
    loss_weight = 10.0 ** rng.uniform(-2, 6) * sample * cost
    if rng.random() < 0.3:
        seconds = fleet.upload_time.min() + fleet.upload_time.sum() * 10.0 ** rng.uniform(-2, 1)
        return Instance(fleet, "noniid-select", Deadline(seconds, loss_weight, cost))
    return Instance(fleet, "noniid-select", Weights(loss_weight, cost / second, cost))


@pytest.mark.parametrize("part", range(5))
def test_it_agrees_with_enumeration_in_odd_units(part, tree_alone):
    improved = 0
    for seed in range(part, CASES, 5):
        instance = in_odd_units(seed)
        result, optimum = solve(instance), solve(instance, "enumerate").objective
        assert result.status == "optimal", seed
        assert result.objective == pytest.approx(optimum, rel=1e-9, abs=0), seed
        improved += quickest_device_alone(instance, None).value > optimum + 1e-6 * abs(optimum)
    assert improved > CASES / 10, "most starts must not be optimal"


@pytest.mark.parametrize("family", ["lognormal", "uniform", "correlated", "wide", "repeated"])
@pytest.mark.parametrize("load", [10, 1e3, 1e6])
def test_it_agrees_with_the_depth_first_search_on_twenty_devices(family, load, request):
    weighted = generate(family, 20, "noniid-select", load=load, seed=3)
    seconds = 1.3 * solve(weighted).round_time
    timed = replace(weighted, goal=Deadline(seconds, weighted.loss_weight, weighted.drift_weight))
    optima = [solve(instance).objective for instance in (weighted, timed)]
    request.getfixturevalue("tree_alone")
    results = [solve(instance) for instance in (weighted, timed)]
    assert [result.status for result in results] == ["optimal"] * 2
    assert [result.objective for result in results] == pytest.approx(optima, rel=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_it_offers_every_set_below_the_cutoff_however_rough_the_solves(seed, monkeypatch):
    monkeypatch.setattr(interior_point, "MOST_STEPS", [1, 2, 5, 100][seed])
    instance = generate("lognormal", 7, "noniid-select", load=3000, seed=seed)
    costs = {}
    for size in range(1, 8):
        for rows in itertools.combinations(range(7), size):
            part = replace(instance, problem="noniid", fleet=instance.fleet.take(np.array(rows)))
            costs[rows] = solve(part).objective
    cheapest = sorted(costs, key=costs.get)[:12]
    tree = SelectionTree(instance, costs[cheapest[-1]] * (1 + 1e-9))
    offered = {tuple(sorted(rows)) for rows in tree.promising_sets(Options())}
    assert set(cheapest) <= offered
    assert len(offered) < len(costs)


def test_the_bound_of_the_open_nodes_rises_to_the_optimum_and_never_past_it():
    instance = generate("lognormal", 200, "noniid-select", load=1e4, seed=5)
    optimum = solve(instance).objective
    tree, bounds = SelectionTree(instance, optimum * (1 + 1e-6)), []
    for steps in np.geomspace(1, 1e6, 40):
        for rows in tree.promising_sets(Options(), steps):
            part = replace(instance, problem="noniid", fleet=instance.fleet.take(rows))
            if solve(part).objective <= optimum * (1 + 1e-9):
                assert bounds == sorted(bounds)
                assert bounds[0] < 0.5 * optimum < 0.9 * optimum < tree.bound <= optimum
                return
        bounds.append(tree.bound)
    pytest.fail("the optimal set was never offered")


@pytest.mark.parametrize("family", ["lognormal", "correlated", "repeated"])
def test_solving_for_a_few_devices_at_a_time_changes_no_optimum(family, request, monkeypatch):
    instance = generate(family, 24, "noniid-select", load=1e4, seed=1)
    optimum = solve(instance).objective
    request.getfixturevalue("tree_alone")
    monkeypatch.setattr(working_set, "SOLVED_WHOLE", 8)
    monkeypatch.setattr(working_set, "FIRST_TRIED", 2)
    result = solve(instance)
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, rel=1e-9))


def test_a_memory_limit_gives_a_true_bound():
    instance = generate("uniform", 400, "noniid-select", load=1e6, seed=2)
    stopped, optimum = solve(instance, memory_limit=0.1), solve(instance)
    assert (stopped.reason, optimum.status) == ("stopped at the memory limit", "optimal")
    assert stopped.lower_bound < optimum.objective <= stopped.objective


def test_five_kinds_in_two_hundred_copies_each():
    five = generate("lognormal", 5, "noniid-select", load=1e6, seed=0)
    instance = replace(five, fleet=five.fleet.take(np.arange(1000) % 5, renamed=True))
    result = solve(instance, time_limit=math.inf)
    assert result.status == "optimal"
    assert len(result.schedule.order) > 24


@pytest.mark.parametrize(("lightest", "heaviest", "left"), [(2.1, 2.9, 0), (2.1, 3.0, 4)])
def test_no_set_weighs_between_two_and_three_like_devices(lightest, heaviest, left):
    ones = np.ones(4)
    devices = Devices(ones, ones, np.array([1, 0.99, 0.98, 0.97]), 0 * ones)
    box = Box(lightest, heaviest, 9.0, 9.0)
    node = Node(np.arange(4), np.zeros(4, dtype=bool), box, ones, ones, 0.0)
    objective = objective_of(Instance(Fleet([1], [1]), "noniid-select", Deadline(9)))
    assert len(narrowed(devices, np.arange(4), objective, node, 1.0).places) == left


def test_the_depth_first_search_goes_on_between_the_turns_of_a_tree_that_gets_nowhere(monkeypatch):
    instance = generate("lognormal", 18, "noniid-select", load=1000)
    optimum = solve(instance).objective
    monkeypatch.setattr(selection_exact, "good_set_and_order", quickest_device_alone)
    monkeypatch.setattr(selection_exact, "TREE_STEPS_PER_PAIR", 0)
    monkeypatch.setattr(depth_first, "MOST_STEPS", 500)
    result = solve(instance)
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, rel=1e-9))


def test_fast_gains_from_the_relaxation():
    instance = generate("correlated", 1000, "noniid-select", load=1e2, seed=0)
    assert solve(instance, "fast").objective < 0.998 * heuristic(instance, Options()).value


@pytest.mark.parametrize("case", SELECTION, ids=lambda case: case["id"])
@pytest.mark.slow
def test_the_optima_of_an_independent_program(case):
    result = solve(reference_instance(case), time_limit=math.inf)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(case["optimum"], rel=1e-9)


def test_ctrl_c_at_any_moment_is_a_keyboard_interrupt(tree_alone):
    instance = generate("uniform", 2000, "noniid-select", load=1e6)
    solve(generate(size=15, problem="noniid-select"))
    for delay in np.linspace(0.01, 0.05, 20):
        timer = threading.Timer(delay, _thread.interrupt_main)
        with pytest.raises(KeyboardInterrupt):
            solve_until_interrupted(instance, timer)


def solve_until_interrupted(instance, timer):
    timer.start()
    while True:
        solve(instance)
