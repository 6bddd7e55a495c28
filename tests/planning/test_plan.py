import csv
import io
import json
import time
from dataclasses import replace
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
from cases import PROBLEMS
from scipy.optimize import minimize_scalar

from wflopt import Constants, Deadline, Instance, check, evaluate, generate, plan, solve
from wflopt.solvers.iid import envelope as iid_envelope
from wflopt.solvers.priced import search as priced_search

CONSTANTS = Constants(
    xi=0.9, smoothness=2, strong_convexity=0.5, step_size=0.4, sigma=40, rounds=30
)
FLAGS = "--xi 0.9 --smoothness 2 --strong-convexity 0.5 --step-size 0.4 --sigma 40 --rounds 2"


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_plan_is_its_rounds_optima_and_its_bound_is_the_papers(problem):
    fleet = generate("lognormal", 12).fleet
    made = plan(fleet, CONSTANTS, problem, initial_distance=3, integer=False)
    alone = [solve(Instance(fleet, problem, CONSTANTS.weights(r))) for r in range(1, 31)]
    assert made.status == "optimal"
    assert [r.objective for r in made.rounds] == pytest.approx(
        [r.objective for r in alone], rel=1e-9
    )
    bound = 2 / 2 * 0.8**30 * 3**2
    for number, result in enumerate(made.rounds, start=1):
        order, batch = result.schedule.order, result.schedule.batch
        share = fleet.weight[order] / fleet.weight[order].sum()
        noise = (share**2 * 40**2 / batch + 2 * 2 * share * fleet.heterogeneity[order]).sum()
        bound += (
            2
            / 2
            * 0.4**2
            * 0.8 ** (30 - number)
            * (40**2 / batch.sum() if problem == "iid" else noise)
        )
    assert made.loss_bound == pytest.approx(bound, rel=1e-12)
    assert made.total_time == pytest.approx(sum(r.round_time for r in alone), rel=1e-6)


def test_one_envelope_serves_every_round(monkeypatch):
    fleet, calls, envelope = generate("lognormal", 200).fleet, [], iid_envelope.envelope
    monkeypatch.setattr(
        iid_envelope, "envelope", lambda *given: calls.append(1) or envelope(*given)
    )
    made = plan(fleet, replace(CONSTANTS, rounds=1000), integer=False)
    assert (made.status, len(calls)) == ("optimal", 1)
    assert made.rounds[-1].objective == pytest.approx(solve(made.rounds[-1].instance).objective)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_early_rounds_of_a_long_run_get_usable_schedules(problem):
    made = plan(
        generate(size=9).fleet,
        replace(CONSTANTS, rounds=3000, step_size=0.5, strong_convexity=1.9),
        problem,
    )
    assert made.rounds[0].instance.loss_weight < 1e-26
    assert min(result.schedule.batch.min() for result in made.rounds) >= 1


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("budget", [1.7, 2.5, 9])
@pytest.mark.slow
def test_a_time_budget_encloses_the_best_split_of_two_rounds(problem, budget):
    fleet, constants = generate(size=3, seed=2).fleet, replace(CONSTANTS, rounds=2)
    budget *= fleet.upload_time.sum() * (1.2 if problem == "noniid" else 0.7)
    sizes = [3] if problem == "noniid" else [1, 2, 3]
    orders = [list(order) for size in sizes for order in permutations(range(3), size)]

    def loss(order, number, seconds):
        weights = constants.weights(number)
        goal = Deadline(seconds, weights.loss_weight, weights.drift_weight)
        return evaluate(Instance(fleet, problem, goal), order) / 0.9

    optimum = np.inf
    for one, two in product(orders, orders):
        low, high = fleet.upload_time[one].sum(), budget - fleet.upload_time[two].sum()
        if low < high:
            split = lambda v, a=one, b=two: loss(a, 1, v) + loss(b, 2, budget - v)  # noqa: E731
            optimum = min(
                optimum, minimize_scalar(split, bounds=(low, high), options={"xatol": 1e-8}).fun
            )
    made = plan(fleet, constants, problem, time_budget=budget, integer=False)
    assert budget * (1 - 1e-7) <= made.total_time <= budget
    assert made.objective == pytest.approx(made.loss_bound)
    assert made.lower_bound <= optimum * (1 + 1e-9)
    assert (
        optimum * (1 - 1e-6)
        <= made.objective
        <= optimum * (1 + (1e-6 if made.status == "optimal" else 0.02))
    )


@pytest.mark.parametrize("settings", [{}, {"method": "greedy", "integer": False}])
def test_a_budget_is_kept_without_a_proof(settings):
    made = plan(generate("lognormal", 12).fleet, CONSTANTS, time_budget=90, **settings)
    assert (made.status, made.reason) == ("feasible", "not proved optimal")
    assert 85 < made.total_time <= 90


def test_the_plan_command(command):
    Path("f.csv").write_text(
        "round,name,rate,upload_time\n1,=a,10,1\n1,b,1,50\n2,=a,1,50\n2,b,20,1\n"
    )
    made = json.loads(command("plan f.csv --json --fractional", FLAGS)[1])
    assert [[row["name"] for row in own["schedule"]] for own in made["rounds"]] == [["=a"], ["b"]]
    assert (
        made["rounds"][1]["objective"]
        == json.loads(command("solve f.csv --json --round 2", FLAGS)[1])["objective"]
    )
    rows = list(csv.DictReader(io.StringIO(command("plan f.csv --csv", FLAGS)[1])))
    assert [(row["round"], row["name"]) for row in rows] == [("1", "'=a"), ("2", "b")]
    assert f"{made['total_time']:.7g} s" in command("plan f.csv --fractional", FLAGS)[1]

    gaps = json.loads(
        command("compare f.csv --all-rounds --json --methods exact,closed-form", FLAGS)[1]
    )
    assert (gaps[0]["objective"], gaps[0]["gap"]) == (pytest.approx(made["objective"]), 0)
    assert gaps[1]["gap"] == pytest.approx(gaps[1]["objective"] / made["objective"] - 1)

    budget = f"--time-budget {0.9 * made['total_time']} --json"
    within = json.loads(command("plan f.csv", FLAGS, budget)[1])
    (best,) = json.loads(
        command("compare f.csv --all-rounds --integer --methods exact", FLAGS, budget)[1]
    )
    assert best["objective"] == pytest.approx(within["objective"])
    assert best["round_time"] <= 0.9 * made["total_time"]
    assert "needs --all-rounds" in command("compare f.csv", FLAGS, budget)[2]

    code, out, _ = command("plan f.csv --time-budget 2", FLAGS)
    assert (code, "no plan meets 'time_budget'" in out) == (1, True)
    for more, cause in [
        ("--rounds 3", "devices for 2 rounds"),
        ("--deadline 3", "one round"),
        ("--integer --fractional", "not both"),
        ("--rounds 9999999", "limit"),
    ]:
        code, _, err = command("plan f.csv", FLAGS, more)
        assert (code, cause in err) == (2, True)


@pytest.mark.slow
def test_a_budget_whose_rounds_were_cut_short_says_so():
    fleet, constants = generate("lognormal", 200_000).fleet, replace(CONSTANTS, rounds=3)
    made = plan(fleet, constants, "noniid-select", time_budget=90, time_limit=2)
    assert (made.status, made.total_time <= 90) == ("time_limit", True)


def test_a_plan_can_be_carried_out_unless_fractions_are_asked_for(command):
    command("generate --family lognormal -n 12 --out f.csv")
    flags = FLAGS.replace("--rounds 2", "--rounds 60 --json")
    whole, fractional = (
        [upload["batch"] for own in json.loads(out)["rounds"] for upload in own["schedule"]]
        for _, out, _ in (command("plan f.csv", flags), command("plan f.csv --fractional", flags))
    )
    assert all(batch >= 1 and batch == round(batch) for batch in whole)
    assert min(fractional) < 1


def test_rounds_that_there_is_no_time_for_borrow_a_checked_schedule():
    calls = []

    def slow(instance, rng):
        calls.append(time.sleep(0.1))
        return [0, 1]

    made = plan(generate(size=3).fleet, CONSTANTS, method=slow, time_limit=0.25)
    assert (made.status, len(calls) <= 3) == ("time_limit", True)
    assert made.objective == pytest.approx(
        sum(check(own.instance, own.schedule).objective for own in made.rounds)
    )


@pytest.mark.slow
def test_a_budget_over_many_rounds_works_out_equal_rounds_once(monkeypatch):
    calls, improved = [], priced_search.improved
    monkeypatch.setattr(
        priced_search, "improved", lambda *given: calls.append(1) or improved(*given)
    )
    constants = replace(CONSTANTS, rounds=20_000, strong_convexity=2, step_size=0.45)
    made = plan(generate("lognormal", 12).fleet, constants, time_budget=1e5)
    assert 0.99e5 < made.total_time <= 1e5
    assert len(calls) < len(made.rounds) == 20_000


def test_a_plan_that_cannot_fit_its_time_limit_is_not_begun():
    made = plan(generate(size=3).fleet, replace(CONSTANTS, rounds=100_000), time_limit=0.01)
    assert (made.status, made.rounds) == ("time_limit", [])
