"""Problem (3) in Pyomo: the textbook model, the strong model and the free-order model."""

import math
from itertools import pairwise
from typing import Any

import pyomo.environ as pyo

from wflopt.closed_form.iid import upload_order
from wflopt.formulations.iid_data import StrongData, strong_data
from wflopt.formulations.precedence import Precedence
from wflopt.formulations.pyomo.model import (
    Cone,
    PyomoModel,
    add_order_of_selected,
    add_selection,
    new_model,
    uploads,
)
from wflopt.formulations.scaling import KNOWN_COST, Scaled


def textbook(data: Scaled) -> PyomoModel:
    """Start times along Theorem 1's order, and a big-M row that idles a device left out."""
    model = new_model("iid_textbook", data)
    add_selection(model, data)
    _add_work(model, data)
    order = upload_order(data.instance.fleet).tolist()
    following = dict(pairwise(order))
    model.start = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)

    @model.Constraint(model.DEVICES)
    def one_at_a_time(m: Any, i: int) -> Any:
        next_start = m.start[following[i]] if i in following else m.makespan
        return next_start >= m.start[i] + data.upload_time[i] * m.selected[i]

    @model.Constraint(model.DEVICES)
    def compute_first(m: Any, i: int) -> Any:
        return m.work[i] <= data.rate[i] * m.start[i]

    return PyomoModel(data, model, _add_goal_on_work(model, data))


def free_order(data: Scaled) -> PyomoModel:
    """A binary for each ordered pair, so Theorem 1 is not assumed and caps are allowed."""
    model = new_model("iid_free_order", data)
    add_selection(model, data)
    add_order_of_selected(model, Precedence.free(data.size))
    _add_work(model, data)
    model.own_makespan = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    model.uploads_fit = pyo.Constraint(expr=uploads(model, data) <= model.makespan)
    horizon = data.horizon

    @model.Constraint(model.DEVICES)
    def within_round(m: Any, i: int) -> Any:
        return m.own_makespan[i] <= m.makespan

    @model.Constraint(model.DEVICES)
    def no_round_unless_selected(m: Any, i: int) -> Any:
        return m.own_makespan[i] <= horizon * m.selected[i]

    @model.Constraint(model.DEVICES)
    def compute_first(m: Any, i: int) -> Any:
        after = sum(data.upload_time[j] * m.before[i, j] for j in m.DEVICES if j != i)
        start = m.own_makespan[i] - data.upload_time[i] * m.selected[i] - after
        return m.work[i] <= data.rate[i] * start

    return PyomoModel(data, model, _add_goal_on_work(model, data))


def strong(data: Scaled) -> PyomoModel:
    """A set collects c (V - Q/c) samples, and Q/c is convex in the selection."""
    model, extra = new_model("iid_strong", data), strong_data(data)
    add_selection(model, data)
    for i in extra.too_slow.tolist():
        model.selected[i].setub(0)
    _add_total_rate(model, data, extra)
    cones = _add_delay(model, data, extra)

    @model.Constraint(extra.dominated)
    def dominance(m: Any, better: int, worse: int) -> Any:
        return m.selected[worse] <= m.selected[better]

    if data.total_batch is not None:
        model.enough_samples = pyo.Constraint(
            expr=model.computing >= data.total_batch * model.inverse_rate
        )
        model.cost = pyo.Objective(expr=data.time_weight * model.makespan)
        return PyomoModel(data, model, cones)

    model.root_rate = pyo.Var(bounds=(math.sqrt(extra.least_rate), math.sqrt(extra.most_rate)))
    model.inverse_root = pyo.Var(bounds=(1 / model.root_rate.ub, 1 / model.root_rate.lb))
    model.loss = pyo.Var(domain=pyo.NonNegativeReals)
    model.cost = pyo.Objective(expr=model.loss + data.time_weight * model.makespan)
    # Together: loss >= A / (c computing). The factors put each row in units of cost.
    root = math.sqrt(KNOWN_COST)
    cones += [
        Cone("root_rate", KNOWN_COST * model.total_rate, 1, root * model.root_rate),
        Cone("inverse_root", KNOWN_COST * model.inverse_root, model.root_rate, root),
        Cone("loss", model.loss, model.computing, math.sqrt(data.loss_weight) * model.inverse_root),
    ]
    return PyomoModel(data, model, cones)


def _add_work(model: Any, data: Scaled) -> None:
    """Only a device that takes part has a batch, and no more than its cap."""
    model.work = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    model.batch = pyo.Expression(model.DEVICES, rule=lambda m, i: data.sample_unit * m.work[i])
    big_m = data.most_work

    @model.Constraint(model.DEVICES)
    def no_work_unless_selected(m: Any, i: int) -> Any:
        return m.work[i] <= big_m[i] * m.selected[i]


def _add_goal_on_work(model: Any, data: Scaled) -> list[Cone]:
    samples = pyo.quicksum(model.work.values())
    if data.total_batch is not None:
        model.enough_samples = pyo.Constraint(expr=samples >= data.total_batch)
        model.cost = pyo.Objective(expr=data.time_weight * model.makespan)
        return []
    model.loss = pyo.Var(domain=pyo.NonNegativeReals)
    model.cost = pyo.Objective(expr=model.loss + data.time_weight * model.makespan)
    return [Cone("loss", model.loss, samples, math.sqrt(data.loss_weight))]


def _add_total_rate(model: Any, data: Scaled, extra: StrongData) -> None:
    """Charnes and Cooper's substitution: inverse_rate = 1/c, and selected_per_rate = x_i / c."""
    least, most = 1 / extra.most_rate, 1 / extra.least_rate
    model.total_rate = pyo.Var(bounds=(extra.least_rate, extra.most_rate))
    model.inverse_rate = pyo.Var(bounds=(least, most))
    model.selected_per_rate = pyo.Var(model.DEVICES, bounds=(0, most))
    model.rate_sum = pyo.Constraint(
        expr=model.total_rate == sum(data.rate[i] * model.selected[i] for i in model.DEVICES)
    )
    model.rate_shares = pyo.Constraint(
        expr=sum(data.rate[i] * model.selected_per_rate[i] for i in model.DEVICES) == 1
    )

    @model.Constraint(model.DEVICES, range(4))
    def product(m: Any, i: int, side: int) -> Any:
        """McCormick's four rows, which are exact when one factor is binary."""
        x, y, u = m.selected[i], m.selected_per_rate[i], m.inverse_rate
        rows = (y >= least * x, y <= most * x, y >= u - most * (1 - x), y <= u - least * (1 - x))
        return rows[side]


def _add_delay(model: Any, data: Scaled, extra: StrongData) -> list[Cone]:
    """The average device computes for the whole round, less Q/c."""
    order = extra.order.tolist()
    following = dict(pairwise(order))
    model.tail = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    model.delay = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    model.computing = pyo.Var(domain=pyo.NonNegativeReals)

    @model.Constraint(model.DEVICES)
    def tail_sum(m: Any, i: int) -> Any:
        rest = m.tail[following[i]] if i in following else 0
        return m.tail[i] == rest + data.upload_time[i] * m.selected[i]

    delay = sum(model.delay[i] + extra.own_delay[i] * model.selected_per_rate[i] for i in order)
    model.uploads_fit = pyo.Constraint(expr=model.tail[order[0]] <= model.makespan)
    model.computing_time = pyo.Constraint(
        expr=KNOWN_COST * model.computing + delay <= KNOWN_COST * model.makespan
    )
    return [
        Cone(f"delay_{i}", model.delay[i], model.total_rate, extra.tail_factor[i] * model.tail[i])
        for i in order
        if extra.tail_factor[i] > 0
    ]
