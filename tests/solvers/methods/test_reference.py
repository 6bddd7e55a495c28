"""Values from an independent program that was checked against brute force."""

import numpy as np
import pytest
from cases import PROBLEMS, REFERENCE, reference_instance

from wflopt import solve


def cases(most_devices=np.inf):
    chosen = [case for case in REFERENCE if len(case["rate"]) <= most_devices]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["id"])


@cases()
def test_the_papers_methods_give_the_reference_values(case):
    for method, value in case["methods"].items():
        result = solve(reference_instance(case), method)
        if value is None:
            assert result.status == "no_schedule"
        else:
            assert result.objective == pytest.approx(value, rel=1e-8, abs=0), method


@cases()
def test_exact_proves_the_optimum(case):
    result = solve(reference_instance(case))
    assert result.status == "optimal"
    assert result.objective == pytest.approx(case["optimum"], rel=1e-9, abs=0)
    assert result.controllable_bound == pytest.approx(result.controllable, rel=1e-9, abs=0)


@cases(most_devices=12)
@pytest.mark.parametrize("tool", ["pyomo", "cvxpy"])
@pytest.mark.slow
def test_the_models_prove_the_optimum(case, tool):
    result = solve(reference_instance(case), tool, time_limit=300)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(case["optimum"], rel=1e-6, abs=0)
    assert result.lower_bound <= case["optimum"] * (1 + 1e-12)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_fast_is_close_and_never_behind_the_paper(problem):
    gaps = []
    for case in (case for case in REFERENCE if case["problem"] == problem):
        objective = solve(reference_instance(case), "fast").objective
        gaps.append(objective / case["optimum"] - 1)
        papers = [solve(reference_instance(case), "closed-form").objective]
        assert objective <= min(filter(None, [*papers, *case["methods"].values()])) * (1 + 1e-12)
    assert np.mean(gaps) < 0.0005
