"""`exact` for a whole run, against a brute force over all plans.

WFLOPT_RUN_CASES=500 runs that many seeds.
"""

import math
import os

import pytest
from run_cases import best_of_all_plans, small_run

from wflopt import (
    Constants,
    Constraint,
    Cost,
    Fleet,
    RunConstraint,
    check_plan,
    generate,
    generate_rounds,
    plan,
)

SEEDS = range(int(os.environ.get("WFLOPT_RUN_CASES", "60")))
QUICK = 3


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[pytest.mark.slow] * (seed >= QUICK)) for seed in SEEDS]
)
def test_the_plan_and_the_bound_are_the_optimum(seed, monkeypatch):
    run = small_run(seed)
    optimum, made = best_of_all_plans(run), run.planned()
    if optimum == math.inf:
        assert (made.status, made.infeasible) == ("no_schedule", True)
        return
    assert made.status == "optimal"
    assert check_plan(made).objective == pytest.approx(optimum, rel=2e-6)
    assert made.lower_bound == pytest.approx(optimum, rel=2e-6)

    # Larger runs have only the bound from prices.
    monkeypatch.setattr("wflopt.planning.offline.search.settle_if_small", lambda *_: None)
    assert (run.planned().lower_bound or 0) <= optimum * (1 + 1e-7)


@pytest.mark.slow
def test_batches_far_below_what_the_devices_could_compute_are_bounded_rightly():
    first = Fleet(
        rate=[122.28466128, 3.50190343, 4.80197908],
        upload_time=[0.0190494, 0.17579462, 1.18253613],
        weight=[1.86475163, 3.95837396, 1.77137099],
        heterogeneity=[0.22753087, 0.89285574, 0.87245952],
        extra={"samples": [1, 1, 2]},
    )
    second = Fleet(
        rate=[989.30351786, 1.15427783, 54.53016946],
        upload_time=[22.23322691, 9.60467533, 4.06928278],
        weight=[27.90491486, 190.40460718, 21.891045],
        heterogeneity=[0.23175534, 0.33762495, 0.08169222],
        extra={"samples": [2, 1, 3]},
    )

    def rules(fleet):
        return [
            RunConstraint("samples", batch=fleet.extra["samples"], at_least=31),
            RunConstraint("the second's", batch={1: 1}, at_least=6, at_most=6),
            Constraint("round", round_time=1, at_most=39.503462982367616),
        ]

    cost = Cost("energy", 0.79055972, batch=0.12977823)
    constants = Constants(0.5, 2, 1, 0.5, sigma=1.2, rounds=2)
    made = plan(
        [first, second], constants, "noniid", integer=False, constraints=rules, costs=[cost]
    )
    # From a cone solver, over all 36 pairs of orders.
    assert (made.status, made.objective) == ("optimal", pytest.approx(25.7267797, rel=1e-6))


@pytest.mark.slow
def test_a_tiny_limit_on_samples_can_be_met():
    constants = Constants(0.5, 2, 1, 0.5, sigma=20, rounds=3)
    tiny = [RunConstraint("tiny", batch=1, at_most=1e-6)]
    made = plan(Fleet([20, 10], [1, 5]), constants, integer=False, constraints=tiny)
    # Each round's samples go by the root of its loss weight, and the uploads cost next to nothing.
    roots = sum(constants.weights(number).loss_weight ** 0.5 for number in (1, 2, 3))
    assert made.objective == pytest.approx(roots**2 / 1e-6, rel=1e-6)


@pytest.mark.slow
def test_equations_on_whole_batches_are_met_in_a_run_too_large_to_list():
    fleets, constants = generate_rounds("cell", 12, 6, seed=1), Constants(0.5, 2, 0.1, 0.5, 60, 6)
    rules = [RunConstraint(str(i), batch={i: 1}, at_least=100, at_most=100) for i in range(12)]
    made = plan(fleets, constants, method="fast", constraints=rules)
    assert set(check_plan(made).sums.values()) == {100}


@pytest.mark.slow
def test_a_run_whose_optimum_one_search_of_the_solver_cuts_off():
    columns = [
        ([2.96777648, 9.12101964], [0.07060673, 0.81439465], [5, 4], [3, 0], [1, 3]),
        ([0.35970278, 1.10310499], [2.16601799, 15.36966014], [2, 5], [1, 3], [0, 2]),
        ([0.35350993, 288.7795873], [22.10749988, 13.99635528], [4, 3], [0, 3], [2, 3]),
    ]
    fleets = [
        Fleet(rate, upload_time, max_batch=cap, extra={"turn": turn, "sample": sample})
        for rate, upload_time, cap, turn, sample in columns
    ]
    made = plan(
        fleets,
        Constants(0.5, 2, 1, 0.5, sigma=29.610629514312528, rounds=3),
        constraints=lambda fleet: [RunConstraint("r", *fleet.extra.values(), at_most=34)],
        costs=[Cost("energy", 0.32859517, 0.67271881, 0.06483888)],
    )
    # From all plans.
    assert (made.status, made.objective) == ("optimal", pytest.approx(68.2567437, rel=1e-7))


def test_a_search_that_runs_out_of_time_still_meets_a_participation(monkeypatch):
    monkeypatch.setattr("wflopt.planning.offline.search.PriceSearch.converge", lambda *_: False)
    for step in ("offer_any_plan", "offer_plans"):
        monkeypatch.setattr(f"wflopt.planning.offline.search.{step}", lambda *_: None)
    fleet, constants = generate("lognormal", 20).fleet, Constants(0.9, 2, 0.5, 0.02, 100, 20)
    few = [Constraint("few", selected=1, at_most=6)]
    made = plan(fleet, constants, method="fast", constraints=few, min_participation=0.25)
    assert made.status == "time_limit"
    assert min(check_plan(made).sums.values()) == 5
