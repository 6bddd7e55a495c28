"""Dominance between nearly equal devices, against a brute force over all sets."""

import os
from functools import cache

import numpy as np
import pytest

from wflopt import Deadline, Fleet, Instance, Weights, solve
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.noniid.selection import depth_first
from wflopt.solvers.noniid.selection import exact as selection_exact
from wflopt.solvers.noniid.selection.dominance import undominated
from wflopt.solvers.noniid.selection.node import Box, Node
from wflopt.solvers.noniid.selection.tree import SelectionTree

CASES = int(os.environ.get("WFLOPT_DOMINANCE_CASES", "60"))
"""Set it to 1000 after a change to the rule."""


def nearly_equal(seed, size):
    """Each column has a spread of its own, so that any of them may decide. Some have copies."""
    rng = np.random.default_rng(seed)
    spread = rng.choice([0.001, 0.01, 0.05]) * rng.choice([0.1, 1, 1], (4, 1))
    rate, upload_time, weight, heterogeneity = 1 + spread * rng.uniform(-1, 1, (4, size))
    second, sample, cost = 10.0 ** rng.uniform(-3, 3, 3)
    columns = (rate * sample / second, upload_time * second, weight, heterogeneity)
    kinds = rng.integers(size, size=size) if rng.random() < 0.2 else np.arange(size)
    rate, upload_time, weight, heterogeneity = (column[kinds] for column in columns)
    fleet = Fleet(rate, upload_time, weight, heterogeneity * rng.choice([-1, 0, 0.5]))
    loss_weight = 10 ** rng.uniform(0.5, 2.2) * sample * cost
    goal = Weights(loss_weight, cost / second, cost)
    if seed % 2:
        goal = Deadline(rng.uniform(3, 9) * second, loss_weight, cost)
    return Instance(fleet, "noniid-select", goal)


def costs_of_all_sets(instance, round_times):
    """By set and round time. A set's first device starts at V - sum M, and the rest are a set."""
    fleet, sets = instance.fleet, np.arange(2 ** len(instance.fleet))
    has = (sets[:, None] >> np.arange(len(fleet))) & 1
    start = round_times - (has @ fleet.upload_time)[:, None]
    inverse = np.divide(1, start, out=np.full(start.shape, np.inf), where=start > 0)
    loss, sizes = np.full(start.shape, np.inf), has.sum(axis=1)
    loss[0] = 0
    for size in range(1, len(fleet) + 1):
        for first in range(len(fleet)):
            some = sets[(sizes == size) & (has[:, first] == 1)]
            own = fleet.weight[first] ** 2 / fleet.rate[first] * inverse[some]
            loss[some] = np.minimum(loss[some], own + loss[some - 2**first])
    weight = (has[1:] @ fleet.weight)[:, None]
    drift = instance.drift_weight * (has[1:] @ (fleet.weight * fleet.heterogeneity))[:, None]
    costs = instance.loss_weight * loss[1:] / weight**2 + drift / weight
    return has[1:] == 1, costs + instance.time_weight * round_times


@cache
def brute_force(seed):
    """An instance, and its best cost, set and round time. Ever finer grids find the last."""
    instance = nearly_equal(seed, size={1: 16, 2: 14}.get(seed, 8 + seed % 5))
    times = np.linspace(1, 12, 111) * instance.fleet.upload_time[0]
    if instance.goal.deadline is not None:
        times = np.array([instance.goal.deadline])
    while True:
        sets, costs = costs_of_all_sets(instance, times)
        best, when = np.unravel_index(costs.argmin(), costs.shape)
        if np.ptp(times) < 1e-6 * times[0]:
            return instance, costs.min(), sets[best], times[when]
        times = times[when] + (times[1] - times[0]) * np.linspace(-1, 1, 11)


def first_device_alone(instance, options):
    start = Incumbent(instance)
    start.offer(np.array([0]))
    return start


def test_from_a_poor_start_the_tree_finds_the_best_of_all_sets(monkeypatch):
    monkeypatch.setattr(selection_exact, "SMALL_FLEET", 0)
    monkeypatch.setattr(depth_first, "MOST_STEPS", 0)
    monkeypatch.setattr(selection_exact, "good_set_and_order", first_device_alone)
    for seed in range(CASES):
        instance, optimum, _, _ = brute_force(seed)
        result = solve(instance)
        assert result.status == "optimal", seed
        assert result.objective == pytest.approx(optimum, rel=1e-8, abs=0), seed


def test_a_node_around_the_optimum_keeps_it_and_loses_other_devices():
    """The narrowest nodes let the rule act most."""
    rng, others, dropped = np.random.default_rng(0), 0, 0
    for seed in range(CASES):
        instance, optimum, chosen, time = brute_force(seed)
        tree = SelectionTree(instance, optimum)
        chosen = chosen[tree.rows]
        weight = tree.devices.weight[chosen].sum()
        for width in (1e-6, 1e-3, 1e-2, 1e-1) * 3:
            low, high = 1 - width * rng.uniform(0.5, 1, 3), 1 + width * rng.uniform(0.5, 1, 3)
            box = Box(weight * low[0], weight * high[0], time * low[1], time * high[1])
            cost = tuple(optimum + abs(optimum) * (end[2] - 1) for end in (low, high))
            places = np.flatnonzero(chosen | (rng.random(len(chosen)) < rng.random()))
            taken = chosen[places] & (rng.random(len(places)) < 0.3)
            guess = np.full(len(places), 0.5)
            node = Node(places, taken, box, guess, guess, 0.0)
            left = undominated(tree.devices, tree.objective, node, cost)
            assert chosen[left.places].sum() == chosen.sum(), seed
            assert left.box.shortest <= time * (1 + 1e-6), seed
            assert left.box.longest >= time * (1 - 1e-6), seed
            others += len(places) - chosen.sum()
            dropped += len(places) - len(left.places)
    assert dropped > others / 4


@pytest.mark.parametrize("seed", range(4))
def test_the_tree_ends_soon_on_a_hundred_nearly_equal_devices(seed):
    instance = nearly_equal(seed, size=100)
    tree = SelectionTree(instance, solve(instance, "fast").objective, dominance=True)
    list(tree.promising_sets(Options(), most_steps=1e6))
    assert tree.finished
