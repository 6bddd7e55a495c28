"""The search for a worst case, on methods whose worst is known."""

import itertools
import json
import os
import random
import shlex
import signal
from pathlib import Path

import numpy as np
import pytest
from cases import ROOT

import wflopt
from wflopt import InputError, worst_case
from wflopt.claims.search.climbing import Scored, Search, shrink
from wflopt.claims.search.space import Space
from wflopt.claims.search.steps import neighbour
from wflopt.claims.search.trial import Range, Trial
from wflopt.claims.worst_case import finding, meter
from wflopt.claims.worst_case.meter import confirmed_gaps
from wflopt.core.display import significant_percent
from wflopt.core.errors import ContradictionError
from wflopt.solvers.methods import registry
from wflopt.solvers.run import runner

VALUES = dict.fromkeys(("rate", "upload_time"), Range(1, 1000))
SPACE = Space("iid", range(1, 6), VALUES, {"loss_weight": Range(1e-3, 1e9)})


def brute_force(instance):
    devices = range(len(instance.fleet))
    orders = (o for count in devices for o in itertools.permutations(devices, count + 1))
    return min(wflopt.evaluate(instance, order) for order in orders)


def prefix_or_single(instance, rng):
    ranked = np.argsort(instance.fleet.rate / instance.fleet.upload_time)
    orders = [ranked[k:] for k in range(len(ranked))] + [[device] for device in ranked]
    return min(orders, key=lambda order: wflopt.evaluate(instance, order))


def test_a_climb_from_a_poor_start_reaches_a_narrow_peak():
    def nearness(trial):
        return -abs(np.log(np.divide(trial.columns["rate"], (700, 3, 40)))).sum()

    start = Trial({"rate": (1, 1000, 1), "upload_time": (1, 1, 1)}, {"loss_weight": 1})
    search = Search(SPACE, nearness, np.random.default_rng(0))
    assert search.climb(Scored(start, nearness(start)), 1500).score > -0.05


def test_shrinking_leaves_few_devices_and_round_numbers():
    columns = {"rate": (317, 12.9, 873, 45.1), "upload_time": (9.31, 77.7, 1.23, 512)}

    def wide(trial):
        return max(trial.columns["rate"]) >= 50 * min(trial.columns["rate"])

    small = shrink(SPACE, Trial(columns, {"loss_weight": 48_213}), wide)
    assert (sorted(small.columns["rate"]), small.columns["upload_time"]) == ([1, 50], (1, 1))


@pytest.mark.slow
def test_greedy_has_no_constant_ratio_and_the_files_show_it(command):
    code, out, _ = command("worst-case greedy -n 3 --trials 1200 --out worst.json")
    assert (code, "without limit" in out, "no proof" in out) == (0, True, True)
    assert Path("worst.png").read_bytes().startswith(b"\x89PNG")
    instance = wflopt.read_instance("worst.json")
    (line,) = (line for line in out.splitlines() if "wflopt solve" in line)
    again = json.loads(command(*map(Path, shlex.split(line)[1:]), "--json")[1])
    gap = again["objective"] / brute_force(instance) - 1
    assert len(instance.fleet) == 2
    assert gap > 10
    assert f"is {wflopt.core.display.significant_percent(gap)}." in out


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_good_heuristic_is_half_off_at_worst_but_not_without_limit(seed):
    found = worst_case(prefix_or_single, trials=6000, seed=seed)
    cost = wflopt.evaluate(found.instance, prefix_or_single(found.instance, None))
    assert found.gap == pytest.approx(cost / brute_force(found.instance) - 1)
    assert found.gap > 0.5
    assert not found.seems_unbounded
    assert found.gap_by_size[2] == 0  # It tries every set of two devices.


@pytest.mark.parametrize("problem", ["iid", "noniid-select"])
def test_exact_has_no_gap_to_enumeration(problem):
    found = worst_case("exact", problem, 3, trials=60)
    assert (found.gap, found.instance, found.failures) == (0, None, [])


def test_a_false_optimum_would_be_noticed(monkeypatch):
    def first_alone(instance, rng):
        return wflopt.Outcome([0], bound=wflopt.evaluate(instance, [0]))

    broken = registry.Method("exact", "", first_alone)
    monkeypatch.setitem(registry.METHODS, "exact", broken)
    with pytest.raises(ContradictionError, match="that exact proved, on C = "):
        worst_case("exact", size=2, trials=40)


@pytest.mark.slow
def test_a_random_method_is_judged_by_its_mean_on_fresh_seeds():
    def sometimes_everyone(instance, rng):
        return wflopt.solve(instance, "closed-form" if rng.random() < 0.25 else "greedy").schedule

    found = worst_case(sometimes_everyone, size=2, trials=60, family="equal-rate")
    unlucky = wflopt.compare(found.instance, ["closed-form"]).gap("closed-form")
    assert found.gap == pytest.approx(unlucky / 4, rel=0.25)
    assert max(found.gap_by_size.values()) == found.gap
    assert (found.witness.seeds, found.witness.interval) == (400, None)
    assert "mean on 400 fresh seeds, whose gaps take too few values" in str(found)


@pytest.mark.slow
def test_the_interval_of_a_random_method_holds_its_true_mean():
    def dawdling(instance, rng):
        best = wflopt.solve(instance)
        delay = rng.exponential(best.objective)  # So the mean gap is 100%.
        return wflopt.Schedule([0], best.schedule.batch, best.schedule.upload_start + delay)

    low, high = worst_case(dawdling, size=1, trials=5).witness.interval
    assert 0.7 < low < 1 < high < 1.7


def test_each_kind_of_failure_gets_a_small_instance(monkeypatch):
    def unruly(instance, rng):
        rate = instance.fleet.rate
        if len(rate) == 1:
            return None
        if len(rate) == 2 and rate.max() >= 3 * rate.min():
            raise ValueError("too wide")
        return [0, 0] if len(rate) == 3 else [0]

    failures = {one.kind: one for one in worst_case(unruly, size=3, trials=150).failures}
    rates = {kind: sorted(one.instance.fleet.rate) for kind, one in failures.items()}
    assert rates == {"no-schedule": [1], "crash": [1, 3], "invalid": [1, 1, 1]}
    assert "too wide" in failures["crash"].reason


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["hang", "crash"])
def test_a_method_that_hangs_or_dies_is_a_finding(kind, monkeypatch):
    def lost_on_three(instance, rng):
        while len(instance.fleet) >= 3:
            kind == "crash" and os._exit(9)
        return [0]

    monkeypatch.setattr(runner, "FIRST_CALL_SECONDS", 0)
    (failure,) = worst_case(lost_on_three, trials=500, run_limit=0.1).failures
    assert (failure.kind, failure.instance.fleet.rate.tolist()) == (kind, [1, 1, 1])


@pytest.mark.parametrize(
    "variant",
    [
        {"goal": "deadline", "problem": "noniid"},
        {"goal": "total-batch", "min_devices": 2},
        pytest.param({"problem": "noniid-select", "caps": True}, marks=pytest.mark.slow),
        pytest.param({"problem": "noniid", "integer": True}, marks=pytest.mark.slow),
    ],
)
def test_every_problem_goal_and_variant_is_searched(variant):
    def as_listed(instance, rng):
        return list(range(len(instance.fleet)))

    found = worst_case(as_listed, size=3, trials=60, **variant)
    comparison = wflopt.compare(found.instance, [as_listed, "enumerate"])
    assert found.gap == pytest.approx(comparison.gap("as_listed"), rel=1e-5)
    assert found.gap > 0.05
    assert found.instance.goal.name == variant.get("goal", "weights")
    assert found.instance.fleet.has_caps == ("caps" in variant)


def first_alone(instance, rng):
    return [0]


def test_few_trials_still_reach_the_largest_size_and_fewer_say_that_they_did_not():
    assert max(worst_case("greedy", size=12, trials=32).gap_by_size) == 12
    assert "on more than 2 devices, of the 12" in str(worst_case("greedy", size=12, trials=2))


def test_rules_on_rows_leave_out_the_fleets_that_lack_those_rows():
    def rules(fleet):
        return [wflopt.Constraint("second", selected={1: 1}, at_most=1)]

    found = worst_case(first_alone, size=3, trials=20, constraints=rules)
    assert list(found.gap_by_size) == [2, 3]
    assert "Only fleets of size 2 to 3" in str(found)
    with pytest.raises(InputError, match="names the row 1"):
        worst_case(first_alone, size=1, trials=20, constraints=rules)


@pytest.mark.parametrize("factor", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_false_bound_is_a_finding_and_the_gap_still_counts(factor):
    def boastful(instance, rng):
        return wflopt.Outcome([0], bound=factor * wflopt.evaluate(instance, [0]))

    found = worst_case(boastful, size=2, trials=30)
    (failure,) = found.failures
    assert failure.kind == "false-bound"
    assert boastful(failure.instance, None).bound > brute_force(failure.instance)
    assert 0 < found.gap <= max(found.gap_by_spread.values())


@pytest.mark.slow
@pytest.mark.parametrize("seeded", [True, False])
def test_it_says_if_the_seed_does_not_fix_the_schedule(seeded):
    own = np.random.default_rng(0)

    def anyone(instance, rng):
        return [(rng if seeded else own).integers(len(instance.fleet))]

    assert worst_case(anyone, size=2, trials=20).witness.repeats == seeded


GLOBAL_DRAWS = """
import random
import numpy as np

def anyone(instance, rng):
    size = len(instance.fleet)
    return np.random.permutation(size)[: random.randint(1, size)]
"""


def test_a_method_that_draws_from_the_global_generators_repeats(command, monkeypatch):
    monkeypatch.setattr(finding, "DEFAULT_TRIALS_IF_RANDOM", 12)
    monkeypatch.setattr("wflopt.claims.worst_case.concluding.MOST_FINAL_SEEDS", 30)
    monkeypatch.setattr("wflopt.claims.worst_case.concluding.SEEDS_TO_CHOOSE", 3)
    Path("mine.py").write_text(GLOBAL_DRAWS)
    found = worst_case("mine.py:anyone", size=3)
    assert found.witness.repeats
    assert found.witness.seeds == 30
    for _ in range(5):
        again = wflopt.solve(found.instance, "mine.py:anyone", seed=found.witness.seed)
        assert again.objective == found.witness.result.objective

    code, out, _ = command("worst-case mine.py:anyone -n 3")
    (line,) = (line for line in out.splitlines(keepends=True) if "wflopt solve" in line)
    assert (code, out.replace(line, "").strip()) == (0, str(found))
    printed = json.loads(command(*shlex.split(line)[1:], "--json")[1])
    assert printed["objective"] == found.witness.result.objective


@pytest.mark.slow
def test_a_family_and_constraints_that_draw_from_the_global_generators_repeat():
    def phones(size, rng):
        return wflopt.Fleet(*np.random.uniform(1, 9, (2, size)))  # noqa: NPY002

    def rules(fleet):
        return [wflopt.Constraint("few", selected=1, at_most=random.randint(1, 3))]

    first, second = (
        worst_case(first_alone, size=3, trials=30, family=phones, constraints=rules) for _ in "12"
    )
    assert first.to_dict() == second.to_dict()


@pytest.mark.slow
def test_it_says_whether_the_clock_ended_the_search():
    assert "The clock decided" in str(worst_case("greedy", size=2, time_limit=0.05))
    assert "The clock decided" not in str(worst_case("greedy", size=2, trials=20))


def test_no_gap_rests_on_time_that_only_rounding_leaves():
    def gaps(deadline):
        fleet = wflopt.Fleet([1, 5], [0.1, 0.7], weight=[1, 2])
        instance = wflopt.Instance(fleet, "noniid", wflopt.Deadline(deadline))
        optimum = wflopt.solve(instance, "enumerate")
        other = wflopt.solve(instance, lambda instance, rng: optimum.schedule.order[::-1])
        return confirmed_gaps(optimum, {0: other})

    assert gaps(0.8 + 1e-11) is None  # The first phone's time has only five digits.
    best, other = 1 / 0.9 + 4 / (5 * 0.2), 1 / 0.2 + 4 / (5 * 0.3)
    assert gaps(1.0) == {0: pytest.approx(other / best - 1, rel=1e-9)}


def test_the_worst_fleet_of_a_family_keeps_the_familys_formulas():
    fleet = worst_case("closed-form", size=3, trials=40, family="cell").instance.fleet
    shannon = 8e6 / (1e7 * np.log2(1 + fleet.extra["snr"]))
    assert fleet.upload_time == pytest.approx(shannon, rel=1e-9)
    assert fleet.rate == pytest.approx(fleet.extra["frequency"] / 1e7, rel=1e-12)


def test_a_value_that_each_fleet_of_a_family_shares_stays_shared():
    def equal_rates(size, rng):
        return wflopt.Fleet(np.full(size, rng.uniform(1, 100)), rng.uniform(1, 100, size))

    space = Space("iid", range(3, 4), VALUES, SPACE.goal, family=equal_rates)
    rng = np.random.default_rng(0)
    start = space.random(rng)
    rates = {neighbour(space, start, rng).columns["rate"] for _ in range(20)}
    assert len(rates) > 1 == max(len(set(one)) for one in rates)


@pytest.mark.slow
def test_a_method_that_never_answers_is_not_said_to_have_no_gap():
    found = worst_case(lambda instance, rng: None, size=2, trials=10)
    assert str(found).startswith("No gap could be measured")


def test_an_interrupted_search_is_saved_and_its_command_works(command, monkeypatch):
    usual = meter.Meter.gap

    def gap(self, trial, instance):
        if self.trials == 60:
            signal.raise_signal(signal.SIGINT)
        return usual(self, trial, instance)

    monkeypatch.setattr(meter.Meter, "gap", gap)
    code, out, _ = command("worst-case closed-form -n 2 --trials 100000 --out=-odd.json")
    assert (code, "in 61 trials" in out, "interrupted" in out) == (130, True, True)
    (line,) = (line for line in out.splitlines() if "wflopt solve" in line)
    assert command(*shlex.split(line)[1:])[0] == 0


def test_a_family_gives_the_devices_and_the_other_columns():
    def phones(size, rng, fastest):
        rate, upload_time, energy = rng.uniform([[5], [1], [2]], [[fastest], [3], [4]], (3, size))
        return wflopt.Fleet(rate, upload_time, extra={"energy": energy})

    def thriftiest(instance, rng):
        return [instance.fleet.extra["energy"].argmin()]

    def budget(fleet):
        return [wflopt.Constraint("joules", selected=fleet.extra["energy"], at_most=7)]

    found = worst_case(
        thriftiest,
        size=2,
        trials=30,
        family=phones,
        family_parameters={"fastest": 9},
        constraints=budget,
    )
    fleet = found.instance.fleet
    assert found.gap > 0.2
    assert 5 <= fleet.rate.min() <= fleet.rate.max() <= 9
    assert found.instance.constraints == tuple(budget(fleet))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"method": "greedy", "problem": "noniid"}, "only for iid"),
        ({"method": "greedy", "goal": "deadline"}, "only for the goal"),
        ({"method": "greedy", "goal": "speed"}, "goal"),
        ({"method": "greedy", "size": 101}, "1 to 100"),
        ({"method": "greedy", "min_devices": 7}, "at most 6 devices"),
        ({"method": "exact", "size": 12}, "judged by enumerate"),
        ({"method": "absent.py:f"}, "absent.py"),
    ],
)
def test_what_cannot_be_searched_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        worst_case(**arguments)


@pytest.mark.parametrize(
    ("rate", "upload_time", "loss_weight"),
    [
        ([1, 1, 2.6, 1, 1.4], [1, 2.6, 2.9, 1.6, 1.6], 22.2),
        ([1, 1.74, 1, 1.02], [1.46, 1.61, 1, 1], 1.6),
        ([1.1, 1, 1.8, 1.1, 1.13, 6.8, 1.07, 3.13, 7], [1.5, 1, 2, 1, 1, 3.65, 1, 2.65, 10], 8),
    ],
)
@pytest.mark.slow
def test_fast_solves_fleets_that_need_two_devices_changed_at_once(rate, upload_time, loss_weight):
    fleet = wflopt.Fleet(rate, upload_time)
    instance = wflopt.Instance(fleet, "iid", wflopt.Weights(loss_weight, 1))
    assert wflopt.compare(instance, ["fast", "enumerate"]).gap("fast") == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("name", ["fast-select", "fast-select-deadline"])
def test_fast_solves_fleets_in_which_one_strong_device_hides_the_best_set(name):
    instance = wflopt.read_instance(ROOT / f"benchmarks/suites/hard/{name}.json")
    assert wflopt.compare(instance, ["fast"]).gap("fast") == pytest.approx(0, abs=1e-9)


@pytest.mark.slow
def test_a_gap_under_costs_is_confirmed_and_its_command_shows_it_again(command):
    Path("mine.py").write_text(
        "import wflopt\n"
        "def fee(fleet):\n"
        "    return [wflopt.Cost('fee', fleet.upload_time, left_out=0.5, batch=1 / fleet.rate)]\n"
    )
    out = command("worst-case closed-form -n 2 --trials 20 --costs mine.py:fee --out w.json")[1]
    instance = wflopt.read_instance("w.json")
    assert instance.costs[0].selected == tuple(instance.fleet.upload_time)
    best, everyone = (wflopt.solve(instance, name) for name in ("enumerate", "closed-form"))
    gap = everyone.objective / best.objective - 1
    assert confirmed_gaps(best, {0: everyone}) == {0: pytest.approx(gap)}
    assert (f"is {significant_percent(gap)}." in out, "fee.left_out = (0.5" in out) == (True, True)
    again = next(line for line in out.splitlines() if "wflopt solve" in line)
    solved = json.loads(command(*shlex.split(again)[1:], "--json")[1])
    assert solved["costs"] == everyone.costs
