"""Under costs, the curve and the methods' points measure the same thing."""

from dataclasses import replace

import pytest

from wflopt import Cost, TotalBatch, loss_curve, solve
from wflopt.plots import tradeoff


@pytest.fixture(autouse=True)
def few_points(monkeypatch):
    monkeypatch.setattr(tradeoff, "_POINTS", 2)


def test_the_optimum_lies_on_the_curve_of_loss_and_costs(phones):
    best = solve(replace(phones, costs=[Cost("fee", selected=0.01, left_out=0.005)]), "enumerate")
    curve, point = loss_curve(best).axes[0].lines
    height = best.loss + best.costs["fee"]
    assert point.get_ydata()[0] == pytest.approx(height)
    assert curve.get_ydata()[1] == pytest.approx(height)


def test_costs_in_seconds_are_not_added_to_the_loss(phones):
    best = solve(replace(phones, goal=TotalBatch(50), costs=[Cost("fee", 1)]), "enumerate")
    curve, point = loss_curve(best).axes[0].lines
    assert point.get_ydata()[0] == pytest.approx(1 / 50)
    assert curve.get_ydata()[1] <= 1 / 50 * (1 + 1e-9)
