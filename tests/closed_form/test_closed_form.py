import math
import operator

import numpy as np
import pytest
from cases import random_instance

from wflopt import Fleet, TotalBatch, Weights
from wflopt.closed_form import iid, noniid, ordering, selection, selection_scans


def test_theorem2_below_the_threshold_fills_from_the_front():
    schedule = iid.split_batch(Fleet([1, 2, 3], [1, 1, 1]), np.arange(3), 5)
    assert schedule.batch.tolist() == [0, 2, 3]
    assert schedule.upload_start.tolist() == [0, 1, 2]


def test_theorem6_as_printed_loses_the_first_term():
    fleet, order = Fleet([1, 1], [1, 1]), np.arange(2)
    assert noniid.first_batch(fleet, order, Weights(16, 1), as_printed=True) == pytest.approx(1)
    assert noniid.first_batch(fleet, order, Weights(4, 1), as_printed=True) == 0
    t = noniid.first_batch(fleet, order, Weights(16, 1))
    assert 4 / t**2 + 4 / (t + 1) ** 2 == pytest.approx(1, rel=1e-14)


def algorithm1_to_the_letter(fleet, goal, reading):
    def f(devices):
        if not devices:
            return f(range(len(fleet))) if reading == "zero" else math.inf
        order = iid.upload_order(fleet, np.array(list(devices)))
        return iid.set_value(iid.totals(fleet, order), goal)

    scan = selection.falling_ratio(fleet) if reading == "reversed" else iid.upload_order(fleet)
    x, y = set(), set(scan)
    for i in scan:
        if f(x) - f(x | {i}) >= f(y) - f(y - {i}):
            x.add(i)
        else:
            y.remove(i)
    return x


@pytest.mark.parametrize("reading", ["infinite", "zero", "reversed"])
@pytest.mark.parametrize("goal", [Weights(30, 1), TotalBatch(20)])
def test_algorithm1_on_running_totals_is_the_printed_algorithm(reading, goal):
    for seed in range(40):
        rate, upload_time = np.random.default_rng(seed).lognormal(0, 1, (2, 9))
        fleet = Fleet(rate, upload_time)
        chosen = selection.algorithm1(fleet, goal, reading)
        assert set(chosen) == algorithm1_to_the_letter(fleet, goal, reading)


@pytest.mark.parametrize("goal", [Weights(30, 1), TotalBatch(20)])
def test_the_compiled_scan_keeps_what_the_claims_double_greedy_keeps_ties_included(goal):
    for seed in range(100):
        fleet = Fleet(*np.random.default_rng(seed).integers(1, 4, (2, 7)))
        scan = iid.upload_order(fleet)

        def h(rows, fleet=fleet):  # Sums of whole numbers are exact, so ties stay ties.
            return -iid.set_value(iid.totals(fleet, np.array(rows)), goal) if rows else -math.inf

        kept = selection.double_greedy([(row,) for row in scan], h, operator.add, ())
        assert selection.algorithm1(fleet, goal).tolist() == scan[kept].tolist()


@pytest.mark.parametrize("goal", ["weights", "total-batch"])
def test_greedy_stops_before_the_first_device_that_does_not_lower_f(goal):
    for seed in range(40):
        instance = random_instance(seed, "iid", 8, goal)
        fleet, scan = instance.fleet, selection.falling_ratio(instance.fleet)
        prefixes = [iid.upload_order(fleet, scan[:count]) for count in range(1, 9)]
        f = [iid.set_value(iid.totals(fleet, order), instance.goal) for order in prefixes]
        last = next((k for k in range(7) if f[k + 1] >= f[k]), 7)
        assert selection.greedy(fleet, instance.goal).tolist() == prefixes[last].tolist()


def test_algorithm1_evaluates_f_a_constant_number_of_times_for_each_device(monkeypatch):
    calls, f = [], selection_scans.set_value
    monkeypatch.setattr(selection_scans, "mark_kept", selection_scans.mark_kept.py_func)
    monkeypatch.setattr(selection_scans, "set_value", lambda *given: calls.append(1) or f(*given))
    instance = random_instance(0, "iid", 1000)
    selection.algorithm1(instance.fleet, instance.goal)
    assert 1000 < len(calls) <= 2 * 1000 + 2


ALGORITHM2 = [ordering.algorithm2, ordering.algorithm2_corrected]


@pytest.mark.parametrize("algorithm", ALGORITHM2)
def test_algorithm2_chooses_as_if_its_formula_scored_every_candidate(algorithm, monkeypatch):
    for seed in range(200):
        instance = random_instance(seed, "noniid", 9, spread=20 if seed % 2 else None)
        fleet, goal = instance.fleet, instance.goal
        chosen = algorithm(fleet, goal)

        def best_of_all(base, score, rounded_down, must_stop, fleet=fleet):
            return min(ordering.candidates(fleet), key=score)

        with monkeypatch.context() as patched:
            patched.setattr(ordering, "best_candidate", best_of_all)
            assert chosen.tolist() == algorithm(fleet, goal).tolist()


@pytest.mark.parametrize("algorithm", ALGORITHM2)
def test_algorithm2_builds_only_the_closest_candidates(algorithm, monkeypatch):
    built, move = [], ordering.moved_to_front
    monkeypatch.setattr(ordering, "moved_to_front", lambda *given: built.append(1) or move(*given))
    algorithm(Fleet(*np.random.default_rng(0).lognormal(0, 1, (2, 500))), Weights(1e6, 1))
    assert len(built) < 5
