"""All that a user's method may give back."""

import json
import time
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
import pytest

from wflopt import InputError, Model, Outcome, TotalBatch, compare, evaluate, solve


@pytest.mark.parametrize("problem", ["iid", "noniid"])
def test_a_bound_decides_the_status_and_statistics_become_json(problem, phones):
    instance = replace(phones, problem=problem)
    best = solve(instance)
    stats = {"steps": np.int64(3), "heat": np.array([1.5, np.nan])}
    for share, status in ((1, "optimal"), (0.9, "feasible")):
        outcome = Outcome(best.schedule.order, share * best.objective, stats)
        result = solve(instance, lambda *_, outcome=outcome: outcome)
        assert (result.status, result.lower_bound) == (status, pytest.approx(outcome.bound))
    assert json.loads(json.dumps(result.to_dict()))["stats"] == {"steps": 3, "heat": [1.5, None]}


@pytest.mark.parametrize("factor", [0.9, 1, 2, np.inf])
def test_a_false_bound_changes_no_gap(factor, phones):
    def honest(instance, rng):
        return [0]

    def boaster(instance, rng):
        return Outcome([0], bound=factor * evaluate(instance, [0]))

    without, beside = compare(phones, [honest, "greedy"]), compare(phones, [boaster, "greedy"])
    assert (beside.gap("boaster"), beside.gap("greedy")) == (
        without.gap("honest"),
        without.gap("greedy"),
    )
    assert beside.gap("boaster") > 0.5
    assert ("is false" if factor <= 1 else "above its own") in str(beside)


def test_an_anytime_method_counts_its_best_checked_answer(phones):
    def anytime(instance, rng):
        yield [1]
        yield [0, 0]
        yield [0, 3]
        yield Outcome([0], stats={"steps": 4})

    result = solve(phones, anytime)
    seconds, objectives = zip(*result.trace, strict=True)
    assert objectives == (evaluate(phones, [1]), evaluate(phones, [0, 3]))
    assert 0 < seconds[0] < seconds[1] <= result.seconds
    assert (result.status, result.objective, result.stats) == (
        "feasible",
        objectives[1],
        {"steps": 4},
    )


def test_an_answer_after_the_limit_does_not_count(phones):
    tidied = []

    def late(instance, rng):
        try:
            yield [1]
            time.sleep(0.6)
            yield [0, 3]
        finally:
            tidied.append(True)

    result = solve(phones, late, time_limit=0.5)
    assert (result.status, result.objective, tidied) == (
        "time_limit",
        evaluate(phones, [1]),
        [True],
    )


def test_a_crash_is_not_hidden_by_an_earlier_answer(phones):
    def crashes(instance, rng):
        yield [1]
        raise KeyError("oops")

    result = solve(phones, crashes)
    assert (result.status, result.selected, "oops" in result.reason) == ("error", 1, True)


def test_parameters_reach_a_method_or_are_refused(phones):
    def first(instance, rng, count=1, options=None):
        return list(range(count)) if options is None else None

    assert solve(phones, first, parameters={"count": 3}).selected == 3
    for method, parameters in ((first, {"cont": 3}), ("exact", {"cont": 3})):
        with pytest.raises(InputError, match="unexpected keyword argument 'cont'"):
            solve(phones, method, parameters=parameters)
    with pytest.raises(InputError, match="defined by its reading"):
        solve(phones, "algorithm1", parameters={"reading": "zero"})


def in_pyomo(instance, rng):
    fleet, model = instance.fleet, pyo.ConcreteModel()
    order = np.argsort(fleet.rate / fleet.upload_time)
    model.selected = pyo.Var(range(4), domain=pyo.Binary)
    model.batch = pyo.Var(range(4), bounds=(0, None))
    model.start = pyo.Var(range(5), bounds=(0, None))
    model.rows = pyo.ConstraintList()
    for k, device in enumerate(order):
        upload = fleet.upload_time[device] * model.selected[k]
        model.rows.add(model.start[k + 1] >= model.start[k] + upload)
        model.rows.add(model.batch[k] <= fleet.rate[device] * model.start[k])
        model.rows.add(model.batch[k] <= 100 * model.selected[k])
    model.rows.add(sum(model.batch.values()) >= 100)
    model.cost = pyo.Objective(expr=model.start[4])
    return Model(model, lambda: [row for k, row in enumerate(order) if model.selected[k]() > 0.5])


def in_cvxpy(instance, rng):
    fleet = instance.fleet
    order = np.argsort(fleet.rate / fleet.upload_time)
    selected, batch, start = (
        cp.Variable(4, boolean=True),
        cp.Variable(4),
        cp.Variable(5, nonneg=True),
    )
    rows = [
        start[1:] >= start[:-1] + cp.multiply(fleet.upload_time[order], selected),
        batch <= cp.multiply(fleet.rate[order], start[:-1]),
        batch <= 100 * selected,
    ]
    cost = 100 * cp.inv_pos(cp.sum(batch)) + 0.5 * (start[-1] - 1) + 0.5
    return Model(cp.Problem(cp.Minimize(cost), rows), lambda: order[selected.value > 0.5])


@pytest.mark.parametrize(("method", "rows", "cones"), [(in_pyomo, 13, 0), (in_cvxpy, 12, 1)])
def test_a_users_model_is_solved_and_measured(method, rows, cones, phones):
    instance = replace(phones, goal=TotalBatch(100)) if method is in_pyomo else phones
    result, optimum = solve(instance, method), solve(instance).objective
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum))
    size = [result.stats[key] for key in ("variables", "binaries", "constraints", "cones")]
    assert size == [13, 4, rows, cones]
    assert 0.5 * optimum < result.stats["root_bound"] <= result.lower_bound <= optimum
    assert result.stats["nodes"] >= 0


@pytest.mark.parametrize(
    ("edit", "status", "cause"),
    [
        (lambda model: model.rows.add(model.start[4] <= 0.01), "no_schedule", "infeasible"),
        (lambda model: model.rows.add(model.start[4] ** 2 >= 1), "error", "rows[14] is not linear"),
        (lambda model: model.cost.set_sense(pyo.maximize), "error", "must minimise"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(edit, status, cause, phones):
    def edited(instance, rng):
        given = in_pyomo(instance, rng)
        edit(given.model)
        return given

    result = solve(replace(phones, goal=TotalBatch(100)), edited)
    assert (result.status, cause in result.reason) == (status, True)
    assert "not dict" in solve(phones, lambda *_: Model({}, list)).reason
