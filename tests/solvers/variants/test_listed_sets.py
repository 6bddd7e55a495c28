import itertools
from dataclasses import replace

import numpy as np
import pytest

from wflopt import Constraint, Deadline, Fleet, Instance, Weights, generate, solve
from wflopt.core.checker import accepts_set


def under_random_rows(seed, size):
    rng = np.random.default_rng(seed)
    fleet = Fleet(*rng.lognormal(0, 1.5, (3, size)), heterogeneity=rng.normal(0, 1, size))
    goal = Weights(10 ** rng.uniform(-1, 4), 1, rng.choice([0, 1, 30]))
    if seed % 4 == 3:
        goal = Deadline(fleet.upload_time.sum() * rng.uniform(0.2, 1.2), drift_weight=1)
    rows = [
        Constraint(f"row {k}", selected=rng.integers(-2, 3, size), **{side: rng.integers(-1, 3)})
        for k, side in enumerate(rng.choice(["at_least", "at_most"], 3))
    ]
    return Instance(fleet, "noniid-select", goal, constraints=rows)


def best_of_every_set(instance):
    devices = range(len(instance.fleet))
    sets = (np.array(rows) for k in devices for rows in itertools.combinations(devices, k + 1))
    fleets = (instance.fleet.take(rows) for rows in sets if accepts_set(instance, rows))
    objectives = (solve(Instance(fleet, "noniid", instance.goal)).objective for fleet in fleets)
    return min((one for one in objectives if one is not None), default=None)


@pytest.mark.parametrize("seeds", [range(12), pytest.param(range(12, 200), marks=pytest.mark.slow)])
def test_the_optimum_under_rows_about_the_set_is_that_of_the_best_set(seeds):
    for seed in seeds:
        instance = under_random_rows(seed, 6)
        result, least = solve(instance), best_of_every_set(instance)
        if least is None:
            assert result.infeasible
        else:
            assert result.status == "optimal"
            assert (result.objective, result.lower_bound) == pytest.approx((least, least), rel=1e-6)


def test_twenty_devices_under_such_rows_need_no_relaxation():
    classes = np.arange(20) % 5
    rows = [Constraint(f"class {k}", selected=(classes == k) - 0.15, at_least=0) for k in range(5)]
    result = solve(replace(generate("lognormal", 20, "noniid-select"), constraints=rows))
    assert (result.status, result.stats) == ("optimal", {"nodes": 0})
    assert set(classes[result.schedule.order]) == set(range(5))


def test_among_more_equal_sets_than_are_kept_the_tree_takes_over():
    half = Constraint("half", selected=1, at_least=6)
    instance = Instance(Fleet(np.ones(12), 1), "noniid-select", Weights(1, 1), constraints=[half])
    result, six = solve(instance), solve(Instance(Fleet(np.ones(6), 1), "noniid", instance.goal))
    assert (result.status, result.objective) == ("optimal", pytest.approx(six.objective))
