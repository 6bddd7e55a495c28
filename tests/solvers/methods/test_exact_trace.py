"""`exact` reports its first schedule and each better one, as it finds them."""

import numpy as np
import pytest

from wflopt import evaluate, generate, solve
from wflopt.solvers.base.order_problem import OrderProblem
from wflopt.solvers.iid.shortlist import shortlist
from wflopt.solvers.noniid import exact as noniid_exact


def assert_falls_from(first_objective, result):
    seconds, objectives = np.transpose(result.trace)
    assert result.status == "optimal"
    assert len(result.trace) > 1
    assert objectives[0] == pytest.approx(first_objective, rel=1e-12)
    assert objectives[-1] == result.objective
    assert (np.diff(objectives) < 0).all()
    assert (np.diff(seconds) >= 0).all()


def test_the_order_search(monkeypatch):
    instance = generate("lognormal", 8, "noniid")
    monkeypatch.setattr(
        noniid_exact, "search_order", lambda problem, *_, **__: np.arange(len(problem.rows))[::-1]
    )
    backwards = OrderProblem.of(instance).rows[::-1]
    assert_falls_from(evaluate(instance, backwards), solve(instance))


def test_the_selection_search(monkeypatch):
    instance = generate("lognormal", 9, "noniid-select", load=3000)
    monkeypatch.setattr("wflopt.solvers.noniid.heuristic.search_sets", lambda *_: [np.array([0])])
    assert_falls_from(evaluate(instance, [0]), solve(instance))


def test_a_long_envelope_is_preceded_by_the_best_prefix():
    instance = generate("correlated", 2500, load=1e8)
    assert_falls_from(evaluate(instance, shortlist(instance).prefix), solve(instance))
