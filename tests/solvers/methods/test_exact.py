"""Our own algorithms at sizes that enumeration cannot reach, against plainer programs."""

import _thread
import threading
from dataclasses import replace

import numpy as np
import pytest

from wflopt import Deadline, Fleet, TotalBatch, evaluate, generate, solve, tradeoff_curve
from wflopt.benchmarks.catalogue import FAMILIES
from wflopt.solvers.base.options import Options
from wflopt.solvers.base.order_problem import OrderProblem
from wflopt.solvers.noniid.order_states import OrderStates


def subsets(size):
    return (np.arange(1, 2**size)[:, None] >> np.arange(size)) & 1


@pytest.mark.parametrize("family", FAMILIES)
def test_the_curve_is_the_best_of_all_sets(family):
    fleet = generate(family, 13).fleet
    fleet = fleet.take(np.argsort(-fleet.rate / fleet.upload_time))
    rates, tails = subsets(13) * fleet.rate, (subsets(13) * fleet.upload_time).cumsum(axis=1)
    times = np.geomspace(fleet.upload_time.min() / 2, 30 * fleet.upload_time.sum(), 60)
    most = [np.maximum(rates * (time - tails), 0).sum(axis=1).max() for time in times]
    curve = tradeoff_curve(fleet)
    assert curve.samples(times) == pytest.approx(most, rel=1e-11)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("load", [1, 1e3, 1e7])
def test_pruning_loses_no_optimum(family, load):
    instance = generate(family, 600, load=load)
    result, unpruned = solve(instance), tradeoff_curve(instance.fleet)
    assert result.objective == pytest.approx(unpruned.best_line(instance.goal)[1], rel=1e-11)
    # At the optimum's own round time and total batch, the other two goals must agree with it.
    total = result.schedule.batch.sum()
    assert solve(replace(instance, goal=TotalBatch(total))).objective == pytest.approx(
        result.round_time
    )
    assert solve(replace(instance, goal=Deadline(result.round_time))).objective == pytest.approx(
        1 / total
    )


def test_a_large_fleet_is_shortlisted_from_its_best_ratios():
    instance = generate("uniform", 6000, load=1e5)
    optimum = tradeoff_curve(instance.fleet, 200).best_line(instance.goal)[1]
    assert solve(instance).objective == pytest.approx(optimum, rel=1e-11)


@pytest.mark.parametrize("family", ["proportional", "wide", "repeated", "equal-rate"])
@pytest.mark.parametrize("first_start", [0.01, 0.5, 4])
def test_the_order_rules_lose_nothing_against_all_subsets(family, first_start):
    for seed in range(3):
        problem = OrderProblem.of(generate(family, 11, "noniid", seed=seed))
        members = np.vstack([np.zeros(11, dtype=int), subsets(11)])
        start, least = first_start + members @ problem.upload_time, np.zeros(2**11)
        for placed in range(1, 2**11):
            last = np.flatnonzero(members[placed])
            before = placed - 2**last
            least[placed] = (least[before] + problem.urgency[last] / start[before]).min()
        loss, order = OrderStates(problem, Options()).best_order(first_start)
        starts = first_start + problem.upload_time[order].cumsum() - problem.upload_time[order]
        assert loss == pytest.approx(least[-1], rel=1e-12)
        assert (problem.urgency[order] / starts).sum() == pytest.approx(loss, rel=1e-9)


@pytest.mark.parametrize(
    ("problem", "work"), [("iid", "lines"), ("noniid", "states"), ("noniid-select", "nodes")]
)
def test_identical_devices_take_linear_work(problem, work):
    instance = replace(generate(problem=problem, load=1e6), fleet=Fleet(np.full(5000, 100.0), 0.2))
    result = solve(instance)
    assert result.status == "optimal"
    assert result.stats[work] <= 40 * 5000
    counts = [5000] if problem == "noniid" else range(1, 600)
    assert result.objective == pytest.approx(min(evaluate(instance, range(k)) for k in counts))


@pytest.mark.parametrize(
    ("problem", "family", "size"),
    [
        ("iid", "correlated", 300_000),
        ("noniid", "proportional", 3000),
        ("noniid-select", "uniform", 100_000),
    ],
)
def test_ctrl_c_ends_a_solve_that_would_not_end(problem, family, size):
    solve(generate(size=15, problem=problem))
    instance = generate(family, size, problem, load=1e10 if problem == "iid" else 1000)
    timer = threading.Timer(0.5, _thread.interrupt_main)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            solve(instance, time_limit=120)
    finally:
        timer.cancel()


@pytest.mark.parametrize(("size", "seed", "load"), [(12, 6098, 10), (20, 754, 1000)])
def test_fast_keeps_up_where_algorithm1_is_lucky(size, seed, load):
    instance = generate("correlated", size, load=load, seed=seed)
    papers = solve(instance, "algorithm1-reversed").objective
    assert solve(instance, "fast").objective <= papers < solve(instance, "greedy").objective
