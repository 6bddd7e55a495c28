"""Limits and late answers, on a clock that only the test moves."""

import time
from dataclasses import replace

import pytest

from wflopt import (
    METHODS,
    Constants,
    Constraint,
    Outcome,
    compare,
    compare_plans,
    generate,
    plan,
    solve,
)
from wflopt.closed_form import ordering_scores
from wflopt.solvers.base.method import Method
from wflopt.solvers.batches.order_program import Found
from wflopt.solvers.run.solving import prepare

BY_ONE_PRICE = "wflopt.solvers.batches.one_row.batches_by_one_price"

LATE = "answered after the time limit"


@pytest.fixture
def wait(monkeypatch):
    waits = []
    monkeypatch.setattr(time, "perf_counter", lambda: sum(waits))
    return waits.append


def taking(seconds, wait, order=(0, 2, 3)):
    def slow(instance, rng):
        wait(seconds)
        return list(order)

    return slow


def prompt(instance, rng):
    return [1]


def test_a_late_answer_has_no_gap(phones, wait):
    compared = compare(phones, [prompt, taking(0.8, wait)], time_limit=0.1)
    in_time, late = compared
    assert (late.status, late.reason) == ("time_limit", LATE)
    assert late.objective < in_time.objective
    assert compared.gap(late.method) is None
    assert [row["gap"] is None for row in compared.to_list()] == [False, True]
    assert f"{late.method}: {LATE}" in str(compared)


def test_a_function_that_works_until_the_limit_may_hand_in(phones, wait):
    assert solve(phones, taking(1.05, wait), time_limit=1).status == "feasible"
    assert solve(phones, taking(1.15, wait), time_limit=1).reason == LATE


@pytest.mark.parametrize(("overrun", "devices"), [(0.9, 3), (1.3, 1)])
def test_our_search_keeps_what_it_found_in_time(overrun, devices, phones, wait):
    def search(instance, rng, options):
        options.report([1])
        wait(options.seconds_left + overrun)
        return Outcome([0, 2, 3])

    compared = compare(phones, [Method("search", "", search)], time_limit=1)
    assert compared[0].selected == devices
    assert compared.gap("search") is not None


def test_a_built_in_method_is_late_after_a_second_more(phones, wait):
    assert solve(phones, Method("plain", "", taking(1.2, wait)), time_limit=0.1).reason == LATE


@pytest.mark.parametrize("method", ["algorithm2", "algorithm2-corrected"])
def test_algorithm2_stops_with_its_best_so_far(method, wait, monkeypatch):
    def score(*_):
        wait(0.01)
        return 0.0

    for name in ("printed_score", "true_score"):
        monkeypatch.setattr(ordering_scores, name, score)
    result = solve(generate(size=1000, problem="noniid"), method, time_limit=1)
    assert (result.reason, result.selected) == ("stopped at the time limit", 1000)
    assert result.seconds <= 1.02


def test_a_round_is_late_only_by_the_limit_of_its_plan(phones, wait):
    constants, seconds = Constants(0.9, 2, 0.5, 0.4, sigma=10, rounds=4), iter([6, 1, 1, 1] * 2)

    def uneven(instance, rng):
        wait(next(seconds))
        return [0]

    def uneven_anytime(instance, rng):
        yield uneven(instance, rng)

    assert plan(phones.fleet, constants, method=uneven, time_limit=10).status == "feasible"
    assert plan(phones.fleet, constants, method=uneven_anytime, time_limit=10).objective
    one_round = Constants(0.9, 2, 0.5, 0.4, sigma=10, rounds=1)
    compared = compare_plans(phones.fleet, one_round, methods=[taking(3, wait)], time_limit=1)
    assert (compared[0].reason, compared.gap(compared[0].method)) == (LATE, None)


@pytest.mark.parametrize("method", ["closed-form", "best-channel", "random"])
def test_the_search_for_batches_gets_only_the_time_that_is_left(method, phones, wait, monkeypatch):
    def stalling(instance, usual, options):
        wait(options.seconds_left)
        return Found(bound=0)

    instance = replace(phones, constraints=[Constraint("few", batch=1, at_most=1)])
    prepare(METHODS[method], instance)
    monkeypatch.setattr(BY_ONE_PRICE, lambda *arguments: None)
    monkeypatch.setattr("wflopt.solvers.batches.under_rows.search_batches", stalling)
    result = solve(instance, method, time_limit=2)
    assert result.status == "time_limit"
    assert time.perf_counter() <= 1.1 * 2 + 1


@pytest.mark.parametrize("method", ["exact", "fast", "closed-form"])
def test_no_solver_is_started_on_batches_that_it_could_not_find_in_time(method, monkeypatch):
    rows = [Constraint("few", batch=1, at_most=1)]
    instance = replace(generate(size=100_000, problem="noniid"), constraints=rows)
    prepare(METHODS[method], instance)
    monkeypatch.setattr(BY_ONE_PRICE, lambda *arguments: None)
    monkeypatch.setattr("wflopt.solvers.batches.under_rows.solve_cones", None)
    assert solve(instance, method, time_limit=0.1).status == "time_limit"


def test_a_baseline_whose_moves_the_clock_ended_says_so(wait, monkeypatch):
    def slow_move(devices, objective, order, device, stride):
        wait(0.3)
        return order

    instance = generate("lognormal", 12)
    instance = replace(instance, fleet=instance.fleet.replace(max_batch=20))
    prepare(METHODS["best-channel"], instance)
    monkeypatch.setattr("wflopt.solvers.caps.kernels.best_move", slow_move)
    result = solve(instance, "best-channel", parameters={"devices": 10}, time_limit=1)
    assert (result.status, result.selected) == ("time_limit", 10)
