from dataclasses import replace

import numpy as np
import pytest

from wflopt import (
    Deadline,
    Fleet,
    Instance,
    InvalidScheduleError,
    Schedule,
    TotalBatch,
    Weights,
    check,
    evaluate,
)

FLEET = Fleet([2, 3, 4], [1, 2, 1], [1, 1, 2], [4, 0, -1], [np.inf, np.inf, 20])
IID = Instance(FLEET, "iid", Weights(48, 0.5, 2))
NONIID, SELECT = replace(IID, problem="noniid"), replace(IID, problem="noniid-select")
GOOD = Schedule([0, 1, 2], [2, 6, 16], [1, 2, 4])


def test_objectives_match_hand_calculation():
    assert check(IID, GOOD).objective == 48 / 24 + 0.5 * 5
    variance = 48 * (1 / 16 / 2 + 1 / 16 / 6 + 1 / 4 / 16)
    cost = check(NONIID, GOOD)
    assert cost.objective == pytest.approx(variance + 2 * 0.5 + 0.5 * 5)
    assert cost.controllable == pytest.approx(variance + 0.5 * 1)
    assert cost.controllable + NONIID.fixed_cost == pytest.approx(cost.objective)
    assert check(SELECT, Schedule([2], [4], [1])).objective == 48 / 4 - 2 + 0.5 * 2
    assert check(replace(IID, goal=Deadline(5)), GOOD).objective == 1 / 24
    assert check(replace(IID, goal=TotalBatch(24)), GOOD).objective == 5


def test_idle_time_counts_towards_the_round():
    assert check(IID, Schedule([0, 1], [2, 6], [1, 10])).round_time == 12


@pytest.mark.parametrize(
    ("instance", "schedule", "cause"),
    [
        (IID, Schedule([], [], []), "no device"),
        (IID, Schedule([0, 0], [1, 1], [1, 2]), "twice"),
        (IID, Schedule([3], [1], [1]), "position 3"),
        (IID, Schedule([-1], [1], [1]), "position -1"),
        (IID, Schedule([0], [2.00001], [1]), "cannot compute"),
        (IID, Schedule([0, 1], [2, 1], [1, 1.99999]), "overlaps"),
        (IID, Schedule([0, 1], [2, 1], [9, 1]), "overlaps"),
        (IID, Schedule([0, 1], [0, 1], [-0.5, 1]), "before time 0"),
        (IID, Schedule([0, 1], [-1, 5], [1, 2]), "negative"),
        (IID, Schedule([0], [np.nan], [1]), "not finite"),
        (IID, Schedule([0], [1], [np.inf]), "not finite"),
        (IID, Schedule([0], [1], [1], [1.5]), "does not last"),
        (IID, Schedule([0], [1], [1], [np.nan]), "does not last"),
        (IID, Schedule([0], [0], [1]), "every batch is 0"),
        (IID, Schedule([2], [21], [10]), "max_batch"),
        (NONIID, Schedule([0, 1], [2, 6], [1, 2]), r"'3' \(index 2\) is left out"),
        (SELECT, Schedule([0, 1], [0, 3], [0, 1]), "batch of 0"),
        (replace(IID, integer=True), Schedule([0], [1.5], [1]), "whole number"),
        (replace(IID, integer=True), Schedule([0, 1], [0, 3], [0, 1]), "whole number"),
        (replace(IID, goal=Deadline(4.99999)), GOOD, "past the deadline"),
        (replace(IID, goal=TotalBatch(24.0001)), GOOD, "short of the total"),
    ],
)
def test_broken_schedules_are_rejected(instance, schedule, cause):
    with pytest.raises(InvalidScheduleError, match=cause):
        check(instance, schedule)


def test_evaluate_takes_names_beside_rows(phones):
    for order in (["d", "a"], ("d", 0), np.array(["d", "a"])):
        assert evaluate(phones, order) == evaluate(phones, [3, 0])
    for order, cause in [
        (["a", "z"], "'z' is not in"),
        (["a", 0], "twice"),
        ("a", "row positions"),
    ]:
        with pytest.raises(InvalidScheduleError, match=cause):
            evaluate(phones, order)


def test_small_overlaps_cannot_add_up():
    instance = Instance(Fleet(np.ones(1000), 1e-4), "iid", Weights(1, 1))
    start = 1000 + np.arange(1000) * (1e-4 - 5e-7)
    with pytest.raises(InvalidScheduleError, match="overlaps"):
        check(instance, Schedule(np.arange(1000), np.ones(1000), start))


@pytest.mark.parametrize(
    "order", [[0.0, 1.0], [True, False], [[0, 1]], "ab", {0, 1}, [[0], [1, 2]]]
)
def test_an_order_is_a_list_of_positions(order):
    with pytest.raises(InvalidScheduleError, match="row positions"):
        Schedule(order, [1, 1], [1, 2])


def test_many_uploads_that_just_fill_a_deadline_fit():
    """Added one by one, they come to 10000.000000018848."""
    fleet = Fleet(np.ones(100_000), 0.1)
    schedule = Schedule.back_to_back(fleet, np.arange(len(fleet)), 0.0)
    figures = check(Instance(fleet, "iid", Deadline(10_000)), schedule)
    assert figures.round_time == pytest.approx(10_000)
