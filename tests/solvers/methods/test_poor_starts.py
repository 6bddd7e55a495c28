"""Our heuristics are nearly always optimal, which would hide a search that does nothing. So each
exact search is started here from a poor schedule, and must reach the optimum by itself."""

from dataclasses import replace

import numpy as np
import pytest
from cases import PROBLEMS

from wflopt import Deadline, evaluate, generate, solve
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.caps import exact as capped
from wflopt.solvers.iid import exact as iid_exact
from wflopt.solvers.iid import shortlist as iid_shortlist
from wflopt.solvers.noniid import exact as noniid_exact
from wflopt.solvers.noniid.selection import exact as selection_exact

SEEDS = range(3)


def poor_heuristic(instance, options):
    """The first device alone, or everyone by falling ratio: a set or an order that is far off."""
    start = Incumbent(instance)
    start.offer(np.array([0]))
    if start.schedule is None:
        start.offer(np.argsort(instance.fleet.upload_time / instance.fleet.weight**2))
    return start


def assert_reaches(instance, start, optimum, tolerance=1e-9):
    result = solve(instance)
    assert evaluate(instance, start) > optimum * (1 + 1e-4), "the start must not be optimal"
    assert result.status == "optimal"
    assert result.objective == pytest.approx(optimum, rel=tolerance)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_envelope(seed, monkeypatch):
    instance = generate("correlated", 7, load=100, seed=seed)

    def with_a_poor_prefix(instance):
        return replace(iid_shortlist.shortlist(instance), prefix=np.array([0]))

    monkeypatch.setattr(iid_exact, "shortlist", with_a_poor_prefix)
    monkeypatch.setattr(iid_exact, "search_selection", lambda *_: np.array([0]))
    assert_reaches(instance, [0], solve(instance, "enumerate").objective)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_search(seed, monkeypatch):
    instance = generate("lognormal", 6, "noniid", seed=seed)
    backwards = solve(instance, "closed-form").schedule.order[::-1]
    monkeypatch.setattr(
        noniid_exact, "search_order", lambda problem, *_, **__: np.arange(len(problem.rows))[::-1]
    )
    assert_reaches(instance, backwards, solve(instance, "enumerate").objective)


@pytest.mark.parametrize("family", ["lognormal", "repeated", "correlated"])
@pytest.mark.parametrize("goal", ["weights", "deadline"])
def test_the_walk_through_sets(family, goal, monkeypatch):
    instance = generate(family, 9, "noniid-select", load=3000)
    if goal == "deadline":
        seconds = solve(instance).round_time
        instance = replace(instance, goal=Deadline(seconds, instance.loss_weight))
    members = (np.arange(1, 2**9)[:, None] >> np.arange(9)) & 1
    parts = (
        replace(instance, problem="noniid", fleet=instance.fleet.take(np.flatnonzero(chosen)))
        for chosen in members
    )
    optimum = min(solve(part).objective or np.inf for part in parts)
    monkeypatch.setattr(selection_exact, "good_set_and_order", poor_heuristic)
    assert_reaches(instance, poor_heuristic(instance, None).order, optimum)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_proof_under_caps(problem, monkeypatch):
    instance = generate("lognormal", 6, problem, load=300, seed=4)
    caps = np.random.default_rng(0).uniform(20, 200, 6)
    instance = replace(instance, fleet=instance.fleet.replace(max_batch=caps))
    optimum, uncapped = solve(instance, "enumerate").objective, solve(instance.without_caps())
    solve(instance)  # The warm-up needs the real heuristic.
    monkeypatch.setattr(capped, "good_under_caps", poor_heuristic)
    assert_reaches(instance, uncapped.schedule.order, optimum)
