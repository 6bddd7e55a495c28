import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from wflopt import (
    Constants,
    Fleet,
    InputError,
    check,
    compare,
    compare_plans,
    generate,
    plan,
    solve,
)
from wflopt.solvers.baselines import rankings

FLEET = generate("lognormal", 7).fleet
CONSTANTS = Constants(0.9, 2, 0.5, 0.4, sigma=40, rounds=12)
EQUAL_ROUNDS = Constants(0.9, 2, 2, 0.4999999, sigma=40, rounds=30)
"""All but the last five rounds have the same weights."""
FLAGS = "--xi 0.9 --smoothness 2 --strong-convexity 0.5 --step-size 0.4 --sigma 40 --rounds 4"


def next_device(instance, rng, history):
    return [(history[-1].schedule.order[0] + 1) % len(instance.fleet) if history else 0]


def orders(made):
    return [result.schedule.order.tolist() for result in made.rounds]


@pytest.mark.parametrize("settings", [{}, {"time_budget": 500}])
def test_a_method_gets_all_earlier_rounds_in_order_even_if_they_are_equal(settings):
    assert EQUAL_ROUNDS.weights(1) == EQUAL_ROUNDS.weights(20)
    made = plan(FLEET, EQUAL_ROUNDS, method=next_device, **settings)
    assert orders(made) == [[number % 7] for number in range(30)]


def test_a_history_is_empty_in_a_single_round_and_stays_as_it_was():
    kept = []

    def keeps(instance, rng, history=None):
        kept.append(history)
        return [0]

    solve(generate(size=2), keeps)
    compare_plans(FLEET, replace(CONSTANTS, rounds=3), methods=[keeps])
    assert [len(list(history)) for history in kept] == [0, 0, 1, 2]
    assert [one.instance.goal for one in kept[-1][::-1]] == [
        replace(CONSTANTS, rounds=3).weights(number) for number in (2, 1)
    ]
    counts = [len(one.tally(count_goals)) for one in (kept[3], kept[2], kept[3])]
    assert counts == [2, 1, 2]


def count_goals(totals, result):
    totals[result.instance.goal] = 1


def test_a_history_that_the_user_sets_is_left_alone():
    def tabu(instance, rng, history=0):
        return [history]

    assert orders(plan(FLEET, CONSTANTS, method=tabu, parameters={"history": 2})) == [[2]] * 12


@pytest.mark.parametrize("method", ["random", lambda instance, rng: [rng.integers(7)]])
@pytest.mark.parametrize("settings", [{}, {"time_budget": 500}])
def test_a_random_method_draws_anew_in_equal_rounds(method, settings):
    drawn = orders(plan(FLEET, EQUAL_ROUNDS, method=method, **settings))
    assert len(set(map(tuple, drawn[:20]))) > 3
    assert drawn == orders(plan(FLEET, EQUAL_ROUNDS, method=method, **settings))


def test_a_method_cannot_damage_earlier_results():
    def careless(instance, rng, history):
        for result in history:
            np.add.at(result.schedule.batch, 0, 1000)
            np.add.at(result.instance.fleet.rate, 0, 1000)
            result.stats["mine"] = 1
        return [0]

    fleet = generate("lognormal", 7).fleet
    made = plan(fleet, CONSTANTS, method=careless)
    assert (made.status, fleet.rate[0]) == ("feasible", FLEET.rate[0])
    for result in made.rounds:
        assert (check(result.instance, result.schedule).objective, result.stats) == (
            result.objective,
            {},
        )


def test_rounds_without_time_borrow_from_the_round_before():
    def slow(instance, rng, history):
        time.sleep(0.1)
        return [len(history)]

    made = plan(FLEET, CONSTANTS, method=slow, time_limit=0.25)
    firsts = [order[0] for order in orders(made)]
    assert (made.status, firsts) == ("time_limit", [min(k, firsts[-1]) for k in range(12)])


def test_the_baselines_read_each_earlier_round_once(monkeypatch):
    seen = []
    for name in ("hand_out_tickets", "update_means"):
        add = getattr(rankings, name)
        monkeypatch.setattr(rankings, name, lambda *given, add=add: seen.append(add(*given)))
    plan(FLEET, EQUAL_ROUNDS, method="proportional-fair")
    assert len(seen) == 2 * 29


def test_round_robin_keeps_its_turns_when_the_count_changes():
    made = plan(FLEET, replace(CONSTANTS, rounds=40, sigma=150), method="round-robin")
    assert len({result.selected for result in made.rounds}) > 2
    turn = 0
    for order in orders(made):
        assert set(order) == {(turn + k) % 7 for k in range(len(order))}
        turn += len(order)


@pytest.mark.parametrize("method", ["equal-batches", "fedcs"])
def test_a_budget_leaves_equal_batches_equal(method):
    made = plan(FLEET, CONSTANTS, method=method, time_budget=300)
    assert 285 < made.total_time <= 300
    assert all(np.ptp(result.schedule.batch) == 0 for result in made.rounds)


def test_shares_and_jains_index(command):
    # a takes 3 of the 4 rounds, b one, and c none: 1 / (3 (9 + 1) / 16) = 8 / 15.
    Path("f.csv").write_text(
        "round,name,rate,upload_time\n1,a,9,1\n1,b,9,2\n2,b,9,2\n2,a,9,1\n3,b,9,2\n4,c,9,3\n4,a,9,1\n"
    )
    one = f"f.csv {FLAGS} --param devices=1"
    made = json.loads(command("plan", one, "--method best-channel --json")[1])
    assert made["participation"] == {"a": 0.75, "b": 0.25, "c": 0}
    assert made["jain_index"] == pytest.approx(8 / 15)
    text = command("plan", one, "--method best-channel")[1]
    assert "0.533 (Jain's index)" in text
    assert "a (75%), b (25%), c (0%)" in text
    compared = f"compare {one} --all-rounds --methods best-channel,greedy"
    assert "0.533" in command(compared)[1]
    assert (
        json.loads(command(compared, "--json")[1])[0]["stats"]["jain_index"] == made["jain_index"]
    )
    assert plan(Fleet(1, 1), CONSTANTS, method=lambda instance, rng: None).jain_index is None


def test_each_compared_method_gets_the_parameters_that_it_has():
    instance = generate("lognormal", 7)
    results = compare(instance, ["random", "fedcs"], parameters={"devices": 6, "batch": 11})
    assert (results["random"].selected, results["fedcs"].stats["batch"]) == (6, 11)
    assert results["exact"].status == "optimal"
    with pytest.raises(InputError, match="has the parameter device:"):
        compare(instance, ["random", "fedcs"], parameters={"device": 6})
