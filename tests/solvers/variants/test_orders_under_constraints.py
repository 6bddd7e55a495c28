"""An order's best batches, the heuristic and `enumerate`, against an independent brute force."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from cases import KINDS
from constrained_cases import brute_force, constrained_instance, least_objective

from wflopt import (
    Constraint,
    Deadline,
    Fleet,
    Instance,
    Schedule,
    Weights,
    evaluate,
    generate,
    solve,
)
from wflopt.core.constraints import device_count
from wflopt.solvers.variants.sets import cheapest_set

kinds = pytest.mark.parametrize(("problem", "goal"), KINDS)


@kinds
def test_an_order_gets_its_best_batches(problem, goal):
    for seed in range(25):
        instance, rng = constrained_instance(seed, problem, goal, 6), np.random.default_rng(seed)
        order = rng.permutation(6)[: rng.integers(1, 7) if instance.selects else 6].tolist()
        assert evaluate(instance, order) == pytest.approx(least_objective(instance, order), 1e-7)


@kinds
@pytest.mark.slow
def test_enumerate_finds_the_optimum_and_fast_comes_close(problem, goal):
    gaps = []
    for seed in range(10):
        instance = constrained_instance(seed, problem, goal)
        optimum, result, fast = (
            brute_force(instance),
            *(solve(instance, m) for m in ("enumerate", "fast")),
        )
        if optimum == np.inf:
            assert result.status == fast.status == "no_schedule"
            continue
        assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, 1e-7))
        gaps.append((fast.objective or np.inf) / optimum - 1)
    assert np.median(gaps) < 1e-6


@pytest.mark.parametrize("problem", ["iid", "noniid"])
@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_row_far_from_the_usual_batches_is_met_in_any_units(problem, unit):
    """Two samples on one device cost A / 2, and take 2 s before an upload of 1 s."""
    rows = [Constraint("few", batch=1 / unit, at_most=2), Constraint("b", batch=1, at_least=unit)]
    instance = Instance(Fleet([unit], [1]), problem, Weights(1e12 * unit, 1), constraints=rows)
    assert evaluate(instance, [0]) == pytest.approx(0.5e12 + 3, rel=1e-9)


def test_a_batch_forced_to_zero_is_allowed_only_where_batches_are_pooled(phones):
    instance = replace(phones, constraints=[Constraint("idle", batch={3: 1}, at_most=0)])
    assert solve(instance, lambda *_: [0, 3]).schedule.batch[1] == 0
    result = solve(replace(instance, problem="noniid-select"), lambda *_: [0, 3])
    assert (result.status, result.broken_constraint) == ("invalid", "idle")


@pytest.mark.parametrize("problem", ["iid", "noniid"])
def test_whole_batches_meet_the_constraints_at_the_least_cost(problem):
    fleet = Fleet([2, 3, 5], [1, 0.5, 0.7], [3, 1, 2])
    row = Constraint("memory", batch=[3, 2, 5], at_most=31.5)
    instance = Instance(fleet, problem, Weights(60, 1), integer=True, constraints=[row])

    def cost(batch):
        first_start = max(batch / fleet.rate - [0, 1, 1.5])
        loss = 1 / batch.sum() if problem == "iid" else ((fleet.weight / 6) ** 2 / batch).sum()
        return 60 * loss + first_start + 2.2

    batches = map(np.array, product(range(1, 13), repeat=3))
    least = min(cost(batch) for batch in batches if batch @ [3, 2, 5] <= 31.5)
    assert evaluate(instance, [0, 1, 2]) == pytest.approx(least)


def test_the_papers_methods_run_outside_their_claim_and_a_broken_rule_is_named():
    plain = generate("equal-rate", 20)
    count = solve(plain, "greedy").selected
    result = solve(replace(plain, constraints=device_count(count + 1, None)), "greedy")
    assert (result.status, result.broken_constraint) == ("invalid", "min_devices")
    assert f"its sum is {count}, not at least {count + 1}" in result.reason
    capped = solve(replace(plain, fleet=plain.fleet.replace(max_batch=50)), "greedy")
    assert (capped.schedule.batch.max(), "no caps" in capped.outside_claim) == (50, True)


def test_a_fleet_too_large_for_a_model_is_proved_under_a_count():
    plain = generate("lognormal", 6000, load=1e4)
    free = solve(plain)
    result = solve(replace(plain, constraints=device_count(None, free.selected // 2)))
    assert (result.status, result.selected) == ("optimal", free.selected // 2)
    assert result.lower_bound > 1.01 * free.objective
    impossible = [*device_count(None, 2), Constraint("three", selected=1, at_least=3)]
    assert "no schedule meets" in solve(replace(plain, constraints=impossible)).reason


def test_a_limit_on_each_devices_share_of_the_samples_does_not_hang_the_solver():
    rows = [Constraint(f"share {i}", batch=np.eye(80)[i] - 0.025, at_most=0) for i in range(80)]
    instance = replace(generate("lognormal", 80), constraints=rows)
    assert len(cheapest_set(instance, np.linspace(-1, 1, 80), seconds=5).devices) == 40


@pytest.mark.slow
@pytest.mark.parametrize("problem", ["iid", "noniid"])
def test_exact_decides_whether_least_batches_fit_a_tight_deadline(problem):
    """They fit if and only if they do with the first to be ready going first."""
    fleet = generate("lognormal", 30).fleet
    least = fleet.rate * np.random.default_rng(0).uniform(0, fleet.upload_time.sum(), 30)
    rows = [Constraint(f"least {i}", batch={i: 1}, at_least=least[i]) for i in range(30)]
    order = np.argsort(least / fleet.rate)
    shortest = Schedule.earliest(fleet, order, least[order]).ends(fleet)[-1]
    short, long = (
        solve(Instance(fleet, problem, Deadline(share * shortest), constraints=rows), time_limit=6)
        for share in (0.995, 1.005)
    )
    assert (short.infeasible, long.schedule is not None) == (True, True)
