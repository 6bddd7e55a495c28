"""The halving models find what `enumerate` finds, and would not if a new row were too strong.

Each search begins at a schedule that is not the best, so the model has to contain the optimum.
"""

import math
import os
from contextlib import suppress
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from cases import KINDS, random_instance
from constrained_cases import all_orders, constrained_instance, in_odd_units, with_random_costs

import wflopt
from wflopt.core.checker import check
from wflopt.formulations.catalogue import BEST, MODEL_METHODS
from wflopt.formulations.data import halving as halving_data
from wflopt.formulations.data.halving import Digits, HalvingData
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.mip.reference import reference_of
from wflopt.solvers.mip.search import search

TOOLS = ["pyomo", "cvxpy"]
SELECTING = [kind for kind in KINDS if kind[0] != "noniid"]


def halving_instance(seed):
    """Of 3 to 5 devices, in odd units. Most have rows or costs, and `iid` limits its batches."""
    rng = np.random.default_rng(seed)
    (problem, goal), size = SELECTING[seed % len(SELECTING)], int(rng.integers(3, 6))
    if rng.random() < 0.7:
        instance = constrained_instance(seed, problem, goal, size)
    else:
        instance = random_instance(seed, problem, size, goal, caps=problem == "iid")
    if rng.random() < 0.4:
        instance = with_random_costs(instance, seed)
    if not BEST.formulation(instance).name.startswith("halving"):
        instance = replace(instance, costs=[*instance.costs, wflopt.Cost("samples", batch=1e-3)])
    return in_odd_units(instance, seed)[0]


def poor_start(instance, optimum, seed):
    """Of some random orders, the best that is clearly dearer, which gives the narrowest ranges."""
    orders = list(all_orders(instance))
    tried = np.random.default_rng(seed).permutation(len(orders))[:20]
    schedules = filter(None, (Incumbent(instance).offer(np.array(orders[k])) for k in tried))
    starts = [reference_of(instance, schedule) for schedule in schedules]
    dearer = [one for one in starts if one.controllable > optimum + 1e-4 * abs(optimum)]
    return min(dearer, key=lambda one: one.controllable, default=None)


def agrees(instance, seed, tool):
    optimum = wflopt.solve(instance, "enumerate").objective
    if optimum is None:
        return wflopt.solve(instance, tool).status == "no_schedule"
    start = poor_start(instance, optimum, seed)
    outcome = search(instance, Options(), MODEL_METHODS[tool], start)
    found, bound = check(instance, outcome.answer).objective, outcome.controllable_bound
    return math.isclose(found, optimum, rel_tol=1e-6) and math.isclose(bound, optimum, rel_tol=1e-6)


@pytest.mark.parametrize("tool", TOOLS)
def test_they_agree_with_enumerate(tool):
    assert [seed for seed in range(5) if not agrees(halving_instance(seed), seed, tool)] == []


@pytest.mark.slow
@pytest.mark.parametrize("tool", TOOLS)
def test_they_agree_with_enumerate_on_more(tool):
    seeds = range(5, int(os.environ.get("WFLOPT_HALVING_CASES", "60")))
    assert [seed for seed in seeds if not agrees(halving_instance(seed), seed, tool)] == []


def crowd_more(patch, tool):
    """The groups count uploads that are 2% longer than those in the tails."""
    module = import_module(f"wflopt.formulations.{tool}.halving")
    usual = module._add_groups

    def add_groups(model, constants):
        constants.upload_time = 1.02 * constants.upload_time
        usual(model, constants)

    patch.setattr(module, "_add_groups", add_groups)


def shrink_the_products(patch, tool):
    module = import_module(f"wflopt.formulations.{tool}.halving")
    usual = module.times_selected

    def shrunk(*arguments):
        products = usual(*arguments)
        return [0.99 * one for one in products] if tool == "pyomo" else 0.99 * products

    patch.setattr(module, "times_selected", shrunk)


def drop_the_last_place(patch, tool):
    usual = Digits.places.fget
    patch.setattr(Digits, "places", property(lambda digits: np.append(usual(digits)[:-1], 0)))


def expect_fewer_samples(patch, tool):
    usual = halving_data._most_samples
    patch.setattr(halving_data, "_most_samples", lambda *arguments: 0.7 * usual(*arguments))


def narrow_the_scale(patch, tool):
    usual = halving_data._scale_range

    def narrower(*arguments):
        least, most = usual(*arguments)
        return Digits(1.02 * least, 1.02 * most)

    patch.setattr(halving_data, "_scale_range", narrower)


@pytest.mark.slow
@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    "spoil",
    [crowd_more, shrink_the_products, drop_the_last_place, expect_fewer_samples, narrow_the_scale],
)
def test_a_row_that_is_too_strong_is_noticed(spoil, tool, monkeypatch):
    def still_agrees(seed):
        with suppress(RuntimeError):  # The solver calls it infeasible, though a schedule is known.
            return agrees(halving_instance(seed), seed, tool)

    spoil(monkeypatch, tool)
    assert not all(map(still_agrees, range(60)))


@pytest.mark.parametrize(("problem", "goal"), SELECTING)
def test_the_ranges_hold_the_optimum(problem, goal):
    """With the optimum as the reference, they are at their narrowest, and its values are 1."""
    for seed in range(20):
        instance = random_instance(seed, problem, 6, goal)
        reference = reference_of(instance, wflopt.solve(instance).schedule)
        constants = HalvingData(MODEL_METHODS["pyomo"].scaled(instance, reference))
        assert constants.round.least <= 1 <= constants.round.most * (1 + 1e-12)
        assert constants.scale.least <= 1 <= constants.scale.most


@pytest.mark.parametrize("method", [*TOOLS, "enumerate"])
def test_two_uploads_that_just_fill_a_deadline_fit_together(method):
    both = wflopt.Constraint("both", selected=1, at_least=2)
    fleet = wflopt.Fleet([10, 30], [0.1, 0.2], max_batch=1000)
    result = wflopt.solve(
        wflopt.Instance(fleet, "iid", wflopt.Deadline(0.3), constraints=[both]), method
    )
    assert (result.status, result.objective) == ("optimal", pytest.approx(1 / 3))


def test_digits_leave_less_than_the_last_place():
    digits = Digits(0.5, 2.1)
    assert digits.places.tolist() == pytest.approx([0.8, 0.4, 0.2, 0.1, 0.1])
    assert [digits.of(number) for number in (0.5, 1.05, 2.1)] == [[0] * 4, [0, 1, 0, 1], [1] * 4]
