"""Problem (5) with everyone: the ordering model.

A binary for each ordered pair of devices chooses the order. Each device computes until its upload,
so its loss depends only on its start. The model has batches only if they are whole, or a constraint
or a cost mentions one. The objective leaves out what no order can change.

Symbols
    C: rate. M: upload time. q: share of the data. A, B: the weights of loss and time.
    o_ij: binary, i is before j; pairs that dominance settles are constants. t: first start.
    s: upload start. e: loss, at least its value at the cap. a = A q^2 / C.
    D: batch, at most its cap. The uploads and drift are constant, and left out.

Minimise
    sum_i e_i + B t

Subject to
    no_cycle: o_ij + o_jk + o_ki <= 2
        no three devices are in a circle
    one_way: o_ij + o_ji = 1
        of two devices, one is first
    start_time: s_i = t + sum_j M_j o_ji
        uploads go back to back
    loss: e_i s_i >= a_i
        cone: each device's loss
    compute_first: D_i <= C_i s_i
        with whole or constrained batches: a batch is computed before its upload
    batch_loss: e_i D_i >= A q_i^2
        cone: each device's loss, in place of the other
    crowding: sum_{i in G} e_i M_i / a_i >= F_G(t_0) + F_G'(t_0) (t - t_0)
        tightens: F_G(t) is the sum of M/s if the group G uploads last, shortest first
"""

from typing import Any

import numpy as np
import pyomo.environ as pyo

from wflopt.formulations.data.noniid import OrderData, batch_data
from wflopt.formulations.data.scaling import Scaled
from wflopt.formulations.pyomo import file_rows, parts
from wflopt.formulations.pyomo.cone import Cone
from wflopt.formulations.pyomo.model import PyomoModel


def build(data: Scaled) -> PyomoModel:
    model, constants = parts.new_model("noniid_ordering", data), OrderData(data)
    precedence, crowded = constants.precedence, constants.crowding
    undecided = precedence.undecided
    parts.add_before(model, precedence, undecided)
    model.first_start = pyo.Var(bounds=constants.first_start_range)
    model.start = pyo.Var(model.DEVICES, bounds=lambda _, i: (constants.least_start[i], None))
    model.loss = pyo.Var(model.DEVICES, bounds=lambda _, i: (constants.least_loss[i], None))
    first_start = constants.first_start_unit * model.first_start
    model.round_time = pyo.Expression(expr=data.time_unit * (first_start + data.upload_time.sum()))
    loss = pyo.quicksum(model.loss.values())
    model.cost = pyo.Objective(expr=loss + data.time_weight * first_start)

    @model.Constraint([(i, j) for i, j in model.ARCS if i < j])
    def one_way(m: Any, i: int, j: int) -> Any:
        return m.before[i, j] + m.before[j, i] == 1

    @model.Constraint(model.DEVICES)
    def start_time(m: Any, i: int) -> Any:
        rivals = np.flatnonzero(undecided[i]).tolist()
        wait = constants.forced_wait[i] + sum(data.upload_time[j] * m.before[j, i] for j in rivals)
        return m.start[i] == (first_start + wait) / constants.start_unit[i]

    @model.Constraint(range(len(crowded.floor)))
    def crowding(m: Any, row: int) -> Any:
        weight = crowded.weight[row]
        group_loss = sum(weight[i] * m.loss[i] for i in np.flatnonzero(weight).tolist())
        return group_loss + crowded.slope[row] * m.first_start >= crowded.floor[row]

    if data.needs_batches:
        cones = _add_batches(model, data, constants)
    else:
        cones = [
            Cone("loss", model.loss[i], model.start[i], constants.root_urgency[i], device=i)
            for i in model.DEVICES
        ]
    return PyomoModel(
        data,
        model,
        cones,
        file_rows.for_ordering,
        fixed_before=precedence.forced,
        start_unit=constants.start_unit,
    )


def _add_batches(model: Any, data: Scaled, constants: OrderData) -> list[Cone]:
    parts.add_batch_variables(model, data)
    computing_time, root_loss = batch_data(data)
    for i, cap in enumerate(data.instance.fleet.max_batch / data.batch_unit):
        model.scaled_batch[i].setub(cap)

    @model.Constraint(model.DEVICES)
    def compute_first(m: Any, i: int) -> Any:
        return computing_time[i] / constants.start_unit[i] * m.scaled_batch[i] <= m.start[i]

    root_loss = root_loss * constants.share
    return [
        Cone("batch_loss", model.loss[i], model.scaled_batch[i], root_loss[i], device=i)
        for i in model.DEVICES
    ]
