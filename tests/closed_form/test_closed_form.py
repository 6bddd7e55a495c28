import math

import numpy as np
import pytest
from cases import random_instance

from wflopt import Fleet, TotalBatch, Weights
from wflopt.closed_form import iid, noniid, selection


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


def test_algorithm1_evaluates_f_a_constant_number_of_times_for_each_device(monkeypatch):
    calls, set_value = [], iid.set_value
    monkeypatch.setattr(iid, "set_value", lambda *given: calls.append(1) or set_value(*given))
    instance = random_instance(0, "iid", 1000)
    selection.algorithm1(instance.fleet, instance.goal)
    assert 1000 < len(calls) <= 2 * 1000 + 2
