"""The numbers in the derivations of the models and algorithms are those that the code gives."""

import math
from fractions import Fraction

import numpy as np
import pyomo.environ as pyo
import pytest
from cases import ROOT

import wflopt
from wflopt import Deadline, Fleet, Instance, Weights
from wflopt.formulations.data.halving import Digits
from wflopt.formulations.pyomo.halving import times_selected

RATE, UPLOAD_TIME = np.array([10, 20, 30]), np.array([4, 1, 1])
EXAMPLE = Instance(Fleet(RATE, UPLOAD_TIME), "iid", Weights(800, 1))


def assert_says(page, *sentences):
    text = " ".join((ROOT / "docs" / page).read_text(encoding="utf-8").split())
    for sentence in sentences:
        assert sentence in text


def test_the_running_example():
    best = wflopt.solve(EXAMPLE, "pyomo")
    start, batch = best.schedule.upload_start, best.schedule.batch
    assert best.schedule.order.tolist() == [1, 2]
    assert_says(
        "formulations.md",
        *(f"| {i + 1} | {RATE[i]} | {UPLOAD_TIME[i]} |" for i in range(3)),
        f"at {start[0]:g} s with {batch[0]:g} samples, and device 3 at {start[1]:g} s"
        f" with {batch[1]:g}.",
        f"800/{batch.sum():g} + {best.round_time:g} = {best.objective:g}`$",
        f"that costs {wflopt.solve(EXAMPLE, 'cvxpy-convex').objective:.3f},",
    )


def test_the_root_bounds():
    textbook, strong, free_order = (
        wflopt.solve(EXAMPLE, method).stats["root_bound"]
        for method in ("pyomo-textbook", "pyomo", "pyomo-free-order")
    )
    assert_says(
        "models-iid.md",
        f"{textbook:.1f} for the textbook model, {strong:.1f} for the strong model,"
        f" and {free_order:.1f} for the free-order model",
    )


def test_half_devices_cheat_in_the_textbook_model():
    built = wflopt.build_model(EXAMPLE, "pyomo-textbook", dominance=True)
    model, data = built.model, built.data
    model.selected.domain = pyo.UnitInterval
    for i, (selected, start, batch) in enumerate([(0, 0, 0), (0.5, 3.7, 74), (0.5, 4.2, 126)]):
        model.selected[i] = selected
        model.start[i] = start / data.time_unit
        model.scaled_batch[i] = batch / data.sample_unit
    model.scaled_round_time = 4.7 / data.time_unit
    model.loss = 800 / 200 / data.cost_unit
    for row in model.component_data_objects(pyo.Constraint):
        assert row.slack() >= -1e-9, row.name
    assert_says(
        "models-iid.md",
        f"$`H = {data.horizon * data.time_unit:.1f}`$",
        "start at 3.7 s and 4.2 s, and carry 74 and 126 samples",
        f"in a round of 4.7 s. It costs {pyo.value(model.cost) * data.cost_unit:g},",
    )


def parts_of_lost_samples(selected):
    """The squares of Q and its linear terms, by device."""
    tail = (UPLOAD_TIME * selected)[::-1].cumsum()[::-1]
    return np.diff(RATE / UPLOAD_TIME, prepend=0) * tail**2 / 2, RATE * UPLOAD_TIME * selected / 2


def test_the_steps_of_the_strong_model():
    squares, linear = parts_of_lost_samples(np.array([0, 1, 1]))
    lost = squares.sum() + linear.sum()
    assert lost == wflopt.tradeoff_curve(EXAMPLE.fleet).lost[1]
    halves = np.array([0, 0.5, 0.5])
    # Both have uploads of 1 s, so the rows on y give the linear part its value here too.
    cost_of_halves = EXAMPLE.goal.line_values(RATE @ halves, np.sum(parts_of_lost_samples(halves)))
    assert_says(
        "models-iid.md",
        f"give $`{squares[0]:g} + {squares[1]:g} + {squares[2]:g}`$ and the second sum"
        f" $`{linear[1]:g} + {linear[2]:g}`$, which is {lost:g} again",
        rf"reads $`{200 / 50:g} + {squares.sum() / 50:g} + {linear.sum() / 50:g} \le 5.4",
        f"falls to {RATE @ halves:g}, and the cost is at least {cost_of_halves:.2f},",
    )


def test_what_half_a_device_gains_with_and_without_digits():
    def most_time(digits_settled):
        model = pyo.ConcreteModel()
        model.DEVICES, model.selected = pyo.Set(initialize=[0]), pyo.Var([0], bounds=(0.5, 0.5))
        model.round_time = pyo.Var(bounds=(1.25, 1.25) if digits_settled else (1, 1))
        product = times_selected(model, "round", model.round_time, TwoDigits(0, 2))[0]
        model.round_digit.domain = pyo.Binary if digits_settled else pyo.UnitInterval
        model.gain = pyo.Objective(expr=product - model.round_time / 2, sense=pyo.maximize)
        pyo.SolverFactory("highs").solve(model)
        return Fraction(pyo.value(model.gain)).limit_denominator(100)

    class TwoDigits(Digits):
        binaries = 2

    assert_says(
        "models-halving.md", f"at most {most_time(True)} s, where it gained {most_time(False)} s"
    )


def test_a_cap_changes_the_best_order():
    capped = Instance(Fleet([20, 30], [1, 1], max_batch=[math.inf, 60]), "iid", Deadline(5))
    by_ratio, capped_first = (1 / wflopt.evaluate(capped, order) for order in ([0, 1], [1, 0]))
    assert_says("models-iid.md", f"60 + 60 = {by_ratio:g}`$", f"they collect {capped_first:g}.")
    assert_says("algorithms-caps.md", f"{capped_first:g}`$, with the capped device first")


@pytest.mark.parametrize("first_start", [0.5, 1, 2])
def test_the_best_order_depends_on_the_first_start(first_start):
    # With equal shares, these rates and this loss weight give the urgencies 4 and 6.
    instance = Instance(Fleet([3, 2], [1, 3]), "noniid", Deadline(first_start + 4, 48))
    one, other = (round(wflopt.evaluate(instance, order), 2) for order in ([0, 1], [1, 0]))
    cells = [f"**{a:.2f}**" if a < b else f"{a:.2f}" for a, b in ((one, other), (other, one))]
    assert_says("models-noniid.md", f"| {first_start:g} | {cells[0]} | {cells[1]} |")


def test_the_loss_of_three_identical_devices():
    instance = Instance(Fleet([1, 1, 1], [1, 1, 1]), "noniid", Deadline(4, 9))
    relaxed = wflopt.solve(instance, "pyomo-free-order").stats["root_bound"]
    assert_says(
        "models-noniid.md",
        f"1 + 1/2 + 1/3 = {wflopt.evaluate(instance, [0, 1, 2]):.2f}`$",
        f"the loss is at least {relaxed:.2f}.",
    )


def test_the_lines_of_the_envelope():
    curve = wflopt.tradeoff_curve(EXAMPLE.fleet)
    costs = EXAMPLE.goal.line_values(curve.rate, curve.lost)
    assert len(costs) == 3
    for line, cost in enumerate(costs):
        devices = ", ".join(str(row + 1) for row in curve.order(line))
        formula = f"$`{curve.rate[line]:g} V - {curve.lost[line]:g}`$"
        row = f"| {devices} | {formula} | {curve.begin[line]:g} s | {cost:.2f} |"
        assert_says("algorithms-iid.md", row)
    best_round_time = math.sqrt(800 / curve.rate[-1]) + curve.lost[-1] / curve.rate[-1]
    assert_says("algorithms-iid.md", f"at {best_round_time:.2f} s,")
