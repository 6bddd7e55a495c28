"""Every baseline is feasible, and as good as its definition allows."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from cases import KINDS, random_instance

from wflopt import (
    METHODS,
    Constraint,
    Deadline,
    Schedule,
    TotalBatch,
    check,
    evaluate,
    generate,
    solve,
)
from wflopt.benchmarks.catalogue import FAMILIES
from wflopt.core.constraints import device_count
from wflopt.solvers.baselines.fedcs import greedy_uploads
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.methods.registry import BASELINE, tagged

BASELINES = tagged(BASELINE)
SELECTING = [name for name in BASELINES if name != "equal-batches"]
WITH_SELECTION = [kind for kind in KINDS if kind[0] != "noniid"]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("problem", "goal"), KINDS)
def test_all_pass_the_checker(family, problem, goal):
    drawn = generate(family, 9, problem)
    fleet = drawn.fleet
    seconds = 2 * (fleet.upload_time.sum() + 1 / fleet.rate.min())  # Enough for everyone.
    goals = {"weights": drawn.goal, "deadline": Deadline(seconds), "total-batch": TotalBatch(200)}
    capped = fleet.replace(max_batch=np.arange(30, 120, 10))
    for own, integer in product((fleet, capped), (False, True)):
        instance = replace(drawn, fleet=own, goal=goals[goal], integer=integer)
        for name in BASELINES:
            if problem in METHODS[name].problems:
                result = solve(instance, name)
                assert result.status == "feasible", (name, result.reason)
                assert check(instance, result.schedule).objective == result.objective


@pytest.mark.parametrize("caps", [False, True])
@pytest.mark.parametrize(("problem", "goal"), WITH_SELECTION)
def test_a_set_gets_its_best_order(problem, goal, caps):
    for seed in range(4):
        instance = random_instance(seed, problem, 5, goal, caps)
        result = solve(instance, "round-robin", parameters={"devices": 4})
        least = min(evaluate(instance, order) for order in permutations(range(4)))
        assert (result.objective or np.inf) == pytest.approx(least, rel=1e-7)


def test_a_larger_set_gets_its_proven_order():
    for seed in range(8):
        instance = random_instance(seed, "noniid-select", 14)
        result = solve(instance, "random", parameters={"devices": 99})
        optimum = solve(replace(instance, problem="noniid")).objective
        assert result.objective == pytest.approx(optimum, rel=1e-9)


@pytest.mark.parametrize(("problem", "goal"), WITH_SELECTION)
def test_the_default_count_is_the_best(problem, goal):
    for seed in range(6):
        instance = random_instance(seed, problem, 10, goal)
        fixed = [solve(instance, "best-channel", parameters={"devices": k}) for k in range(1, 11)]
        least = min(result.objective for result in fixed if result.schedule)
        assert solve(instance, "best-channel").objective == pytest.approx(least, rel=1e-9)


def test_random_chooses_its_count_well_and_without_its_draw():
    instance = generate("lognormal", 30, load=3000)

    def runs(**parameters):
        return [solve(instance, "random", parameters=parameters, seed=seed) for seed in range(20)]

    (count,) = {result.selected for result in runs()}
    means = [
        np.mean([r.objective for r in runs(devices=k)]) for k in (count // 2, count, 2 * count)
    ]
    assert np.argmin(means) == 1


@pytest.mark.parametrize("name", SELECTING)
@pytest.mark.parametrize("problem", ["iid", "noniid-select"])
def test_they_keep_to_constraints(name, problem):
    instance = generate("lognormal", 150, problem)
    for least, most in [(None, 1), (97, 97), (140, None)]:
        result = solve(replace(instance, constraints=device_count(least, most)), name)
        assert (least or 1) <= result.selected <= (most or 150)
    small = generate("uniform", 8, problem)
    samples = solve(small, name).schedule.batch.sum()
    budget = Constraint("energy", batch=1, at_most=samples / 2)
    assert solve(replace(small, constraints=[budget]), name).status == "feasible"
    assert solve(replace(small, constraints=device_count(9, None)), name).status == "no_schedule"


@pytest.mark.parametrize(("problem", "goal"), KINDS)
def test_no_common_batch_or_order_beats_equal_batches(problem, goal):
    for seed, integer in product(range(4), (False, True)):
        instance = replace(random_instance(seed, problem, 3, goal), integer=integer)
        result, best = solve(instance, "equal-batches"), Incumbent(instance)
        batch = result.schedule.batch[0] if result.schedule else 1
        sizes = batch * np.array([0.1, 0.5, 0.999, 1, 1.001, 2, 10])
        if integer:
            sizes = [*sizes.round(), batch - 1, batch + 1]
        for order, size in product(permutations(range(3)), sizes):
            best.offer(Schedule.earliest(instance.fleet, np.array(order), np.full(3, size)))
        assert (result.controllable or np.inf) == pytest.approx(best.value, rel=1e-9)


def test_fedcs_adds_devices_as_the_printed_loop_does():
    rng = np.random.default_rng(0)
    for _ in range(100):
        ready_at, upload_time = rng.integers(1, 30, 12) / 1, rng.integers(1, 6, 12) / 1
        left, theta, expected = list(range(12)), 0, []
        while left:
            added = [upload_time[k] + max(0, ready_at[k] - theta) for k in left]
            theta += min(added)
            expected.append((left.pop(np.argmin(added)), theta))
        assert list(zip(*greedy_uploads(ready_at, upload_time, np.inf), strict=True)) == expected


@pytest.mark.parametrize("problem", ["iid", "noniid-select"])
def test_fedcs_chooses_parameters_that_are_good_and_give_its_schedule(problem):
    for seed in range(4):
        instance = generate("lognormal", 15, problem, seed=seed)
        result = solve(instance, "fedcs")
        again = solve(instance, "fedcs", parameters=result.stats)
        assert again.schedule.order.tolist() == result.schedule.order.tolist()
        for batch in np.geomspace(0.1, 10, 40) * result.stats["batch"]:
            other = solve(instance, "fedcs", parameters={"batch": batch})
            assert result.objective <= 1.01 * other.objective


@pytest.mark.parametrize("name", SELECTING)
def test_a_time_limit_leaves_a_schedule(name):
    result = solve(generate("lognormal", 3000), name, time_limit=1e-9)
    assert (result.status, result.schedule is not None) == ("time_limit", True)
