"""Problem (3): the strong model.

A set with the total rate c would collect c V samples if all computed for the whole round. It loses
Q of them, because each device stops when its upload starts. In Theorem 1's order, Q/c is convex in
the selection. So this model needs no batches and no big-M row on them, and its relaxation is tight.

Symbols
    Devices are numbered by rising r = C/M, with r_0 = 0.
    C: rate. M: upload time. A, B: the weights of loss and time. V: round time.
    x: binary, takes part. c: total rate, between l and h. u = 1/c. y = x/c. T: tail. v: delay.
    z: mean computing time. e: loss.

Minimise
    e + B V

Subject to
    someone: sum_i x_i >= 1
        someone takes part
    rate_sum: c = sum_i C_i x_i
        the total rate
    rate_shares: sum_i C_i y_i = 1
        with the next rows, this makes u = 1/c
    product: x_i / h <= y_i <= x_i / l, (1 - x_i) / h <= u - y_i <= (1 - x_i) / l
        y = x u, exactly, for a binary x
    tail_sum: T_k = T_{k+1} + M_k x_k
        the upload time from device k on
    delay: 2 v_k c >= (r_k - r_{k-1}) T_k^2
        cone: the convex part of Q/c
    computing_time: z + sum_k v_k + sum_i C_i M_i y_i / 2 <= V
        the mean device computes for V - Q/c
    uploads_fit: T_1 <= V
        no upload starts before time 0
    root_rate: c >= b^2
        cone: b is at most the root of c
    inverse_root: g b >= 1
        cone: g is at least 1/b
    loss: e z >= A g^2
        cone: the loss is A over the total batch c z
    enough_samples: z >= D u
        under a total batch, in place of the last three
    dominance: x_j <= x_i
        if i computes and uploads no slower than j
"""

import math
from itertools import pairwise
from typing import Any

import pyomo.environ as pyo

from wflopt.formulations.data.iid import StrongData
from wflopt.formulations.data.scaling import Scaled
from wflopt.formulations.pyomo import file_rows, parts
from wflopt.formulations.pyomo.cone import Cone, precise_times, precisely_at_most
from wflopt.formulations.pyomo.model import PyomoModel


def build(data: Scaled) -> PyomoModel:
    model, constants = parts.new_model("iid_strong", data), StrongData(data)
    parts.add_selection(model, data)
    for i in constants.too_slow.tolist():
        model.selected[i].setub(0)
    _add_total_rate(model, data, constants)
    cones = _add_delay(model, data, constants)

    @model.Constraint(constants.dominated)
    def dominance(m: Any, better: int, worse: int) -> Any:
        return m.selected[worse] <= m.selected[better]

    cones += _add_goal(model, data, constants)
    return PyomoModel(data, model, cones, file_rows.for_strong)


def _add_total_rate(model: Any, data: Scaled, constants: StrongData) -> None:
    """Charnes and Cooper's substitution: inverse_rate = 1/c, and selected_per_rate = x_i / c."""
    least, most = 1 / constants.most_rate, 1 / constants.least_rate
    model.total_rate = pyo.Var(bounds=(constants.least_rate, constants.most_rate))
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


def _add_delay(model: Any, data: Scaled, constants: StrongData) -> list[Cone]:
    """The mean device computes for the whole round, less Q/c."""
    order = constants.order.tolist()
    following = dict(pairwise(order))
    model.tail = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    delay = precise_times(model, "delay")
    model.computing = pyo.Var(domain=pyo.NonNegativeReals)

    @model.Constraint(model.DEVICES)
    def tail_sum(m: Any, i: int) -> Any:
        rest = m.tail[following[i]] if i in following else 0
        return m.tail[i] == rest + data.upload_time[i] * m.selected[i]

    lost = sum(delay[i] + constants.linear_delay[i] * model.selected_per_rate[i] for i in order)
    model.uploads_fit = pyo.Constraint(expr=model.tail[order[0]] <= model.scaled_round_time)
    model.computing_time = precisely_at_most(model.computing + lost, model.scaled_round_time)
    factor, total_rate = constants.tail_factor, model.total_rate
    return [
        Cone("delay", delay[i], total_rate, factor[i] * model.tail[i], device=i, is_cost=False)
        for i in order
        if factor[i] > 0
    ]


def _add_goal(model: Any, data: Scaled, constants: StrongData) -> list[Cone]:
    time_cost = data.time_weight * model.scaled_round_time
    if data.total_batch is not None:
        model.enough_samples = pyo.Constraint(
            expr=model.computing >= data.total_batch * model.inverse_rate
        )
        model.cost = pyo.Objective(expr=time_cost)
        return []

    low, high = math.sqrt(constants.least_rate), math.sqrt(constants.most_rate)
    model.root_rate = pyo.Var(bounds=(low, high))
    model.inverse_root = pyo.Var(bounds=(1 / high, 1 / low))
    model.loss = pyo.Var(domain=pyo.NonNegativeReals)
    model.cost = pyo.Objective(expr=model.loss + time_cost)
    return [  # Together: loss >= A / (c computing).
        Cone("root_rate", model.total_rate, 1, model.root_rate, is_cost=False),
        Cone("inverse_root", model.inverse_root, model.root_rate, 1, is_cost=False),
        Cone("loss", model.loss, model.computing, math.sqrt(data.loss_weight) * model.inverse_root),
    ]
