"""With no time left, a step over a large fleet that cannot be interrupted is not begun."""

from dataclasses import replace

import pytest
from cases import PROBLEMS

from wflopt import TotalBatch, generate, solve
from wflopt.solvers.caps import heuristic as capped_heuristic
from wflopt.solvers.iid import heuristic as iid_heuristic
from wflopt.solvers.noniid import kernels as noniid_kernels
from wflopt.solvers.noniid.selection import exact as selection_exact

SIZE = 60_000


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("variant", ["plain", "caps", "whole"])
def test_exact_still_gives_a_schedule_and_a_bound(problem, variant, monkeypatch):
    instance = generate("correlated", SIZE, problem, load=1e13)
    if variant == "caps":
        instance = replace(instance, fleet=instance.fleet.replace(max_batch=1e6))
    instance = replace(instance, integer=variant == "whole")
    solve(replace(instance, fleet=instance.fleet.take(range(4))))
    monkeypatch.setattr(iid_heuristic, "upload_order", None)
    monkeypatch.setattr(capped_heuristic, "CappedSearch", None)
    monkeypatch.setattr(selection_exact, "DepthFirstSearch", None)
    if problem == "noniid":
        monkeypatch.setattr(noniid_kernels, "least_key_order", None)
    result = solve(instance, time_limit=1e-6)
    assert result.status == "time_limit", result.reason
    assert 0 < result.lower_bound <= result.objective


def test_a_total_batch_is_still_met_under_caps():
    instance = generate("uniform", SIZE)
    fleet = instance.fleet.replace(max_batch=1)
    result = solve(replace(instance, fleet=fleet, goal=TotalBatch(SIZE / 2)), time_limit=1e-6)
    assert result.schedule.batch.sum() == pytest.approx(SIZE / 2)
