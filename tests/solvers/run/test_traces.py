"""A result's trace of its bound, and the primal-dual integral."""

from dataclasses import replace

import numpy as np
import pytest
from model_cases import INSTANCE

import wflopt
from wflopt import Constraint, InputError, Outcome, generate, solve
from wflopt.solvers.base.options import Options
from wflopt.solvers.methods.exact import exact
from wflopt.solvers.run.traces import MOST_TRACE_POINTS, Course, RisingBound

FEW = [Constraint("few", selected=1, at_most=3)]


@pytest.mark.parametrize(
    "instance",
    [
        generate("lognormal", 10, "noniid"),
        generate("uniform", 60, "noniid-select", load=3000),
        replace(generate("uniform", 30, load=1000), constraints=FEW),
        replace(generate("uniform", 12, "noniid-select", load=1000), constraints=FEW),
    ],
)
def test_exact_reports_true_bounds_on_its_way(instance):
    result, heard = solve(instance), []
    exact(instance, None, Options(report_bound=heard.append))
    assert max(heard) <= result.controllable * (1 + 1e-12)
    seconds, bounds = np.transpose(result.bound_trace)
    assert bounds[0] < bounds[-1] == result.lower_bound
    assert (np.diff(bounds) > 0).all()
    assert (np.diff([*seconds, result.seconds]) >= 0).all()


def test_a_heuristic_has_no_trace_of_a_bound():
    assert solve(replace(INSTANCE, constraints=FEW), "fast").to_dict()["bound_trace"] == []


def test_an_anytime_methods_bounds_are_traced_unless_they_are_false():
    def rising(instance, rng, last):
        for bound in (1, 3, 2, last):
            yield Outcome([3, 4], bound=bound)

    true, false = (solve(INSTANCE, rising, parameters={"last": last}) for last in (4, 1e6))
    assert [bound for _, bound in true.bound_trace] == pytest.approx([1, 3, 4])
    assert false.bound_trace == []


def test_a_long_trace_keeps_its_ends_and_its_leaps():
    rises = RisingBound()
    for step in range(1000):
        rises.hear(step, step * 1e-3 + 50 * (step >= 123))
    trace = rises.up_to(60, 1000)
    assert len(trace) == MOST_TRACE_POINTS
    assert [trace[0], trace[-1]] == [[0, 0], [1000, 60]]
    assert [123, 50.123] in trace
    assert rises.up_to(20, 1000)[-1] == [1000, 20]


@pytest.mark.parametrize(
    ("trace", "bounds", "integral"),
    [
        ([[1, 120], [3, 110]], [[2, 105], [5, 110]], 2 + 0.75 + 2 * 0.5),
        ([[1, 110]], [[1, 108]], 1 + 9 * 0.2),
        ([[1, 110]], [[1, 95], [12, 110]], 10),
        ([[1, 110]], [], 10),
        ([], [], 10),
    ],
)
def test_the_integral_by_hand(trace, bounds, integral):
    assert Course.of(trace, bounds, fixed_cost=100).integral(10) == pytest.approx(integral)


def test_the_figure_draws_gaps_to_the_best_schedule():
    best = solve(INSTANCE)
    cost = best.objective
    slow = replace(best, trace=[[1, 2 * cost], [2, cost]], bound_trace=[[1, 0.9 * cost]])
    figure = wflopt.bound_curves([replace(slow, solve_seconds=3), best])
    above, _, below, *_ = (line.get_ydata() for line in figure.axes[0].lines)
    assert (np.unique(above), np.unique(below)) == (
        pytest.approx([0, 0.5, 1]),
        pytest.approx([-1, -0.1]),
    )
    with pytest.raises(InputError, match="different instances"):
        wflopt.bound_curves([best, solve(generate(size=3))])
