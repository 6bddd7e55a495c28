"""The searches for caps and whole batches, each from a poor schedule, against a brute force."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from cases import KINDS, PROBLEMS
from restricted_cases import VARIANTS, brute_force, restricted_instance

from wflopt import (
    Constants,
    Constraint,
    Deadline,
    Fleet,
    Instance,
    Weights,
    compare,
    generate,
    plan,
    solve,
)
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import OUT_OF_MEMORY, OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.caps import exact as restricted_exact
from wflopt.solvers.caps import subsets
from wflopt.solvers.caps.blends import BlendBound, order_bound_under_caps
from wflopt.solvers.caps.prices import PriceBound
from wflopt.solvers.caps.states import count_states, list_states
from wflopt.solvers.caps.walks import Walker

kinds = pytest.mark.parametrize(("problem", "goal"), KINDS)
variants = pytest.mark.parametrize("variant", VARIANTS)


@cache
def cases(problem, goal, variant):
    """Instances with their least objectives, some of which may be infinite."""
    instances = (restricted_instance(seed, problem, goal, variant) for seed in range(6))
    return [(instance, brute_force(instance)) for instance in instances]


def poor_starts(problem, goal, variant):
    """The worst of a few random schedules, with the least controllable cost, if it is far off."""
    found = []
    for instance, optimum in cases(problem, goal, variant):
        rng, size = np.random.default_rng(0), len(instance.fleet)
        starts = [Incumbent(instance) for _ in range(12)]
        for start in starts:
            start.offer(rng.permutation(size)[: rng.integers(1, 2 * size)])
        least = optimum - instance.fixed_cost
        poor = [start for start in starts if least + 1e-4 * abs(least) < start.value < math.inf]
        if poor:
            found.append((max(poor, key=lambda start: start.value), least))
    assert found
    return found


def is_below(bound, least):
    return bound <= least + 1e-11 * abs(least)


@kinds
@variants
def test_the_search_over_subsets_proves_the_optimum(problem, goal, variant):
    for best, least in poor_starts(problem, goal, variant):
        outcome = subsets.search_subsets(best, -math.inf, Options())
        assert best.value == pytest.approx(least, rel=1e-9, abs=0)
        assert outcome.controllable_bound == pytest.approx(least, rel=1e-9, abs=0)
        assert is_below(outcome.controllable_bound, least)


@kinds
@variants
@pytest.mark.parametrize("method", ["exact", "enumerate"])
def test_the_methods_prove_the_optimum(problem, goal, variant, method):
    for instance, optimum in cases(problem, goal, variant):
        result = solve(instance, method)
        if optimum == math.inf:
            assert result.status == "no_schedule"
        else:
            assert result.status == "optimal"
            assert result.objective == pytest.approx(optimum, rel=1e-9, abs=0)


def stopping_after(looks, monkeypatch):
    left = iter(range(looks))

    def raise_at_limit(options, bytes_used):
        if next(left, None) is None:
            raise LimitReachedError(OUT_OF_TIME)

    monkeypatch.setattr(Options, "raise_at_limit", raise_at_limit)


@kinds
@pytest.mark.parametrize("looks", [0, 1, 3, 8, 20])
def test_the_bound_is_true_wherever_the_search_stops(problem, goal, looks, monkeypatch):
    monkeypatch.setattr(subsets, "STATES_AT_ONCE", 7)
    for best, least in poor_starts(problem, goal, "both"):
        stopping_after(looks, monkeypatch)
        outcome = subsets.search_subsets(best, -math.inf, Options())
        assert is_below(outcome.controllable_bound, least)
        assert outcome.stopped or best.value == pytest.approx(least, rel=1e-9, abs=0)


@kinds
@variants
def test_walks_reach_the_optimum(problem, goal, variant):
    for best, least in poor_starts(problem, goal, variant):
        walker = Walker(best, Options())
        while walker.walks < 50 and best.value > least + 1e-9 * abs(least):
            walker.walk()
        assert best.value == pytest.approx(least, rel=1e-9, abs=0)


@kinds
@variants
def test_the_bounds_for_large_fleets_are_true(problem, goal, variant):
    for best, least in poor_starts(problem, goal, variant):
        relaxation = PriceBound(best) if best.instance.selects else BlendBound(best)
        for _ in range(8):
            relaxation.tighten(Options())
        assert is_below(relaxation.bound, least)
        if not best.instance.selects:
            assert is_below(order_bound_under_caps(best.instance), least)


def capped(problem, size, seed=0):
    """Most devices are full before the round ends."""
    instance = generate("lognormal", size, problem, load=1e4, seed=seed)
    seconds = np.random.default_rng(seed).uniform(2, 30, size)
    return replace(instance, fleet=instance.fleet.replace(max_batch=instance.fleet.rate * seconds))


@pytest.mark.parametrize(("problem", "most_gap"), [("iid", 0.01), ("noniid", 0.03)])
def test_the_bounds_for_large_fleets_come_close(problem, most_gap):
    best = Incumbent(capped(problem, 12))
    best.offer(solve(best.instance).schedule)
    assert solve(best.instance.without_caps()).controllable < best.value * (1 - 5 * most_gap)
    relaxation = PriceBound(best) if problem == "iid" else BlendBound(best)
    for _ in range(150):
        relaxation.tighten(Options())
    assert best.value * (1 - most_gap) < relaxation.bound <= best.value


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("whole", [False, True])
def test_sixteen_devices_are_proved(problem, whole):
    instance = replace(capped(problem, 16), integer=whole)
    result = solve(instance)
    assert (result.status, result.stats["passes"] > 0) == ("optimal", True)
    assert result.objective <= solve(instance, "fast").objective


@pytest.mark.parametrize(("problem", "goal"), [one for one in KINDS if one[0] != "noniid-select"])
def test_the_listed_states_lose_nothing_against_all_subsets(problem, goal, monkeypatch):
    def optimum(instance, states):
        monkeypatch.setattr(subsets, "list_states", lambda instance: states)
        best = Incumbent(instance)
        assert best.offer(np.argsort(-instance.fleet.rate)) is not None
        subsets.search_subsets(best, -math.inf, Options())
        return best.value

    compared = 0
    for seed in range(12):
        instance = restricted_instance(seed, problem, goal, "caps", size=8)
        if Incumbent(instance).offer(np.argsort(-instance.fleet.rate)) is not None:
            states = list_states(instance)
            assert len(states) == count_states(instance) < 2**8
            least = optimum(instance, np.arange(2**8))
            assert optimum(instance, states) == pytest.approx(least, rel=1e-9, abs=0)
            compared += 1
    assert compared > 0


@pytest.mark.parametrize("problem", ["iid", "noniid"])
def test_thirty_devices_are_proved(problem):
    result = solve(capped(problem, 30, seed=2 if problem == "iid" else 1))
    assert (result.status, result.stats["passes"] > 0) == ("optimal", True)


def test_a_search_that_runs_out_of_time_keeps_the_bound_that_came_first(monkeypatch):
    instance = capped("iid", 16)
    optimum, loose = solve(instance).objective, solve(instance.without_caps()).objective
    closer = (loose + optimum) / 2

    def use_the_time(best, bound, options):
        return Outcome(best.schedule, controllable_bound=closer, stopped=OUT_OF_TIME)

    monkeypatch.setattr(restricted_exact, "_LONG_PASS", 0.0)
    monkeypatch.setattr(restricted_exact, "_use_the_time", use_the_time)
    assert solve(instance).status == "optimal"
    stopping_after(0, monkeypatch)
    assert solve(instance).lower_bound == closer


def test_identical_devices_make_few_states():
    fleet = Fleet([3, 7] * 10, [1, 1.7] * 10)
    result = solve(Instance(fleet, "noniid", Weights(500, 1), integer=True))
    assert result.status == "optimal"
    assert result.stats["states"] <= 11 * 11 * result.stats["passes"]


def test_the_lists_of_states_count_towards_the_memory_limit():
    best = Incumbent(capped("noniid-select", 10))
    best.offer(range(10))
    outcome = subsets.search_subsets(best, 0.0, Options(memory_limit=0.02))
    assert (outcome.stopped, outcome.controllable_bound) == (OUT_OF_MEMORY, 0.0)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_without_the_memory_for_subsets_the_time_goes_to_walks(problem):
    instance = capped(problem, 16)
    optimum, result = solve(instance).objective, solve(instance, time_limit=0.3, memory_limit=0.01)
    assert (result.status, "passes" in result.stats) == ("time_limit", False)
    assert result.lower_bound <= optimum <= result.objective * (1 + 1e-9)


def test_a_large_fleet_stops_on_a_proof():
    # Everyone can be full, but only in an order that is neither that of C/M nor that of the rows.
    rng = np.random.default_rng(0)
    rate, upload_time, order = rng.uniform(1, 9, 30), rng.uniform(1, 9, 30), rng.permutation(30)
    cap = np.empty(30)
    cap[order] = rate[order] * (5 + upload_time[order].cumsum() - upload_time[order])
    fleet = Fleet(rate, upload_time, max_batch=cap)
    result = solve(Instance(fleet, "iid", Deadline(5 + upload_time.sum())))
    assert (result.status, result.objective) == ("optimal", pytest.approx(1 / cap.sum()))


def test_no_time_limit_does_not_mean_no_end(monkeypatch):
    monkeypatch.setattr(restricted_exact, "DEFAULT_TIME_LIMIT", 0.05)
    assert solve(capped("iid", 60), time_limit=math.inf).status == "time_limit"


def test_compare_keeps_an_open_ended_search_short_unless_it_is_given_a_limit(monkeypatch):
    limits = []

    def spy(instance, method, time_limit=None):
        limits.append(time_limit)
        return solve(instance, "closed-form")

    monkeypatch.setattr("wflopt.solvers.run.comparison.solve", spy)
    compare(capped("iid", 30), ["exact", "fast"])
    compare(capped("iid", 30), ["exact"], time_limit=60)
    compare(capped("iid", 20), ["exact"])
    assert limits == [5, None, 60, None]


def test_a_plan_does_not_use_up_its_time_limit(monkeypatch):
    fleet, constants = capped("iid", 30).fleet, Constants(0.999, 2, 0.5, 0.4, 10, 2)
    plan(fleet.take(range(3)), constants, "noniid")  # The warm-up runs `exact` in full.
    monkeypatch.setattr("wflopt.solvers.caps.exact.close_the_gap", None)
    assert plan(fleet, constants, "noniid").status == "feasible"


@pytest.mark.parametrize("method", ["exact", "enumerate"])
def test_whole_batches_under_a_constraint_claim_no_false_optimum(method):
    for instance, optimum in cases("iid", "weights", "whole"):
        always_met = Constraint("someone", selected=1, at_least=1)
        result = solve(replace(instance, constraints=[always_met]), method)
        assert is_below(result.lower_bound, optimum)
        assert result.status == "feasible" or result.objective == pytest.approx(optimum, rel=1e-6)
