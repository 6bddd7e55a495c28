"""Each baseline that chooses a count or a batch, against a brute force of its own definition."""

import math
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from cases import KINDS, random_instance
from constrained_cases import with_random_costs

from wflopt import (
    Constraint,
    Cost,
    Deadline,
    Fleet,
    Instance,
    Schedule,
    Weights,
    evaluate,
    generate,
    solve,
)
from wflopt.core.tolerances import RULE_TOLERANCE
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.methods.registry import BASELINE, tagged

WITH_SELECTION = [kind for kind in KINDS if kind[0] != "noniid"]
SEEDS = [
    range(6),
    pytest.param(range(6, 48), marks=pytest.mark.slow),
]


def restricted(seed, problem, goal, size):
    """Caps on two in three, whole batches or costs on some, and by turns no rule, or one that
    binds."""
    instance = random_instance(seed, problem, size, goal, caps=seed % 3 > 0, spread=0.7)
    free = solve(instance, "fast")
    samples, rng = free.schedule.batch.sum(), np.random.default_rng(seed)
    energy = rng.uniform(0.5, 2, size)
    rules = [
        [],
        [Constraint("energy", selected=0.05 * samples, batch=energy, at_most=0.9 * samples)],
        [Constraint("short", round_time=1, at_most=0.8 * free.round_time)],
        [Constraint("enough", batch=energy, at_least=1.2 * samples)],
    ][seed % 4]
    is_whole = seed % 5 == 0 and instance.fleet.max_batch.min() >= 1
    instance = replace(instance, integer=bool(is_whole), constraints=rules)
    return with_random_costs(instance, seed) if seed % 7 in (1, 3, 4) else instance


def objective(result):
    assert result.status in ("feasible", "no_schedule"), result.reason
    return math.inf if result.schedule is None else result.objective


def test_a_count_whose_usual_order_is_poor_is_not_passed_over():
    fleet = Fleet([2.5, 1, 4, 5], [1, 1, 1, 0.5], max_batch=[3.5, 11.5, 2, 5.5])
    result = solve(Instance(fleet, "iid", Deadline(4.312, 386)), "best-channel")
    assert (result.selected, result.objective) == (4, pytest.approx(26.97, abs=0.005))


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize(("problem", "goal"), WITH_SELECTION)
def test_a_ranking_gets_its_best_count_and_order(problem, goal, seeds):
    for seed in seeds:
        instance = restricted(seed, problem, goal, 3 + seed % 2)
        counts = range(1, len(instance.fleet) + 1)
        least = min(evaluate(instance, one) for k in counts for one in permutations(range(k)))
        assert objective(solve(instance, "round-robin")) == pytest.approx(least, rel=1e-6), seed


@pytest.mark.slow
@pytest.mark.parametrize(("problem", "goal"), WITH_SELECTION)
def test_no_given_count_beats_the_default(problem, goal):
    for seed in range(12):
        instance = restricted(seed, problem, goal, 14)
        given = [solve(instance, "best-channel", parameters={"devices": k}) for k in range(1, 15)]
        least = min(map(objective, given))
        assert objective(solve(instance, "best-channel")) == pytest.approx(least, rel=1e-6), seed


def test_random_counts_the_rules_in_its_choice():
    fleet = generate("lognormal", 6).fleet
    # Each device takes so much of the budget that more than two leave little for samples.
    budget = Constraint("energy", selected=30, batch=1, at_most=100)
    instance = Instance(fleet, "iid", Weights(1e6, 1), constraints=[budget])
    assert solve(instance, "random").selected == 1


@pytest.mark.parametrize(
    ("cost", "count"),
    [(Cost("fee", selected=1e6), 1), (Cost("fine", left_out=1e6), 6)],
)
@pytest.mark.parametrize("method", ["random", "proportional-fair", "fedcs"])
def test_the_costs_have_a_say_in_the_count(method, cost, count):
    instance = generate("lognormal", 6, load=10)
    assert 1 < solve(instance, method).selected < 6
    assert solve(replace(instance, costs=[cost]), method).selected == count


def with_batteries(instance, joules):
    upload, sample = (instance.fleet.extra[name] for name in ("upload_energy", "sample_energy"))
    rows = [
        Constraint(f"battery {i}", {i: upload[i]}, {i: sample[i]}, at_most=most)
        for i, most in enumerate(joules)
    ]
    return replace(instance, constraints=rows)


@pytest.mark.parametrize("method", tagged(BASELINE))
@pytest.mark.parametrize(
    ("problem", "integer", "share"),
    [("iid", False, 0.9), ("iid", True, 1), ("noniid-select", False, 1)],
)
def test_a_device_that_cannot_afford_its_part_is_passed_over(method, problem, integer, share):
    """Its battery holds a `share` of its upload. The others then fare as if it were not there."""
    instance = replace(generate("cell", 12, problem), integer=integer)
    fleet = instance.fleet
    joules = fleet.extra["upload_energy"] + 200 * fleet.extra["sample_energy"]
    flat = [0, fleet.upload_time.argmin()]
    joules[flat] = share * fleet.extra["upload_energy"][flat]
    rest = np.setdiff1d(np.arange(12), flat)
    result = solve(with_batteries(instance, joules), method)
    assert set(result.schedule.order) <= set(rest)
    if method != "random":
        without = with_batteries(replace(instance, fleet=fleet.take(rest)), joules[rest])
        assert result.objective == pytest.approx(solve(without, method).objective, rel=1e-9)


@pytest.mark.parametrize("method", tagged(BASELINE))
def test_a_rule_that_bars_everyone_leaves_no_schedule(method, phones):
    nobody = Constraint("nobody", selected=1, at_most=0.5)
    assert solve(replace(phones, constraints=[nobody]), method).status == "no_schedule"


def test_a_device_that_another_can_make_room_for_is_not_passed_over(phones):
    only_if = Constraint("only if", selected={0: 1, 1: -1}, at_most=0)
    result = solve(replace(phones, constraints=[only_if]), "equal-batches")
    assert result.selected == len(phones.fleet)


@pytest.mark.parametrize("problem", ["iid", "noniid-select"])
def test_no_given_count_beats_the_default_on_a_cell(problem):
    plain = generate("cell", 16, problem)
    upload, sample = (plain.fleet.extra[name] for name in ("upload_energy", "sample_energy"))
    free = solve(plain, "best-channel")
    joules = upload[free.schedule.order].sum() + sample[free.schedule.order] @ free.schedule.batch
    price = free.objective / joules
    for instance in (
        replace(plain, constraints=[Constraint("energy", upload, sample, at_most=joules / 3)]),
        replace(plain, costs=[Cost("energy", selected=price * upload, batch=price * sample)]),
    ):
        given = [solve(instance, "best-channel", parameters={"devices": k}) for k in range(1, 17)]
        least = min(map(objective, given))
        assert solve(instance, "best-channel").objective == pytest.approx(least, rel=1e-6)


def least_for_fedcs(instance, sizes, deadline=None):
    """The printed loop at each size, with every prefix priced by the checker."""
    fleet, best = instance.fleet, Incumbent(instance)
    cap = np.floor(fleet.max_batch) if instance.integer else fleet.max_batch
    for size in sizes:
        batch, left, order, now = np.minimum(size, cap), list(range(len(fleet))), [], 0
        feasible = []
        while left:
            ends = np.maximum(now, batch / fleet.rate)[left] + fleet.upload_time[left]
            now = ends.min()
            order.append(left.pop(ends.argmin()))
            schedule = Schedule.earliest(fleet, np.array(order), batch[order])
            is_in_time = now <= (deadline or math.inf) * (1 + RULE_TOLERANCE)
            if is_in_time and Incumbent(instance).offer(schedule):
                feasible.append(schedule)
        for schedule in feasible[-1:] if deadline else feasible:
            best.offer(schedule)
    return best.value


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize(("problem", "goal"), WITH_SELECTION)
def test_no_batch_beats_that_of_fedcs(problem, goal, seeds):
    for seed in seeds:
        instance = restricted(seed, problem, goal, 3 + seed % 5)
        free = solve(instance.without_constraints(), "fedcs")
        for deadline in (None, 0.9 * (free.round_time or 1)):
            result = solve(instance, "fedcs", parameters={"deadline": deadline})
            factors = [0.999, 1, 1.001, *np.geomspace(0.05, 20, 3 * len(seeds))]
            sizes = (result.stats or free.stats).get("batch", 1) * np.array(factors)
            if instance.integer:
                sizes = np.union1d(np.ceil(sizes), np.floor(sizes).clip(1))
            least = least_for_fedcs(instance, sizes, deadline)
            assert objective(result) == pytest.approx(least, rel=1e-7), seed


@pytest.mark.parametrize("method", ["fedcs", "equal-batches"])
def test_a_rule_that_only_one_batch_meets(method, phones):
    exactly = Constraint("exactly", batch=1, at_least=77.7, at_most=77.7)
    result = solve(replace(phones, constraints=[exactly]), method)
    assert result.schedule.batch.sum() == pytest.approx(77.7)


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize(("problem", "goal"), KINDS)
def test_no_common_batch_beats_that_of_equal_batches(problem, goal, seeds):
    for seed in seeds:
        instance = restricted(seed, problem, goal, 3)
        result, best = solve(instance, "equal-batches"), Incumbent(instance)
        sizes = result.stats.get("batch", 1) * np.array(
            [0.999, 1, 1.001, *np.geomspace(0.1, 10, 8)]
        )
        for size in sizes.round() if instance.integer else sizes:
            for order in permutations(range(3)):
                best.offer(Schedule.earliest(instance.fleet, np.array(order), np.full(3, size)))
        assert (result.controllable or math.inf) == pytest.approx(best.value, rel=1e-7), seed
