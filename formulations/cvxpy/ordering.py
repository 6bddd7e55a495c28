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

import cvxpy as cp
import numpy as np

from wflopt.formulations.cvxpy import parts
from wflopt.formulations.cvxpy.cone import cone
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.data.noniid import OrderData, batch_data
from wflopt.formulations.data.scaling import Scaled


def build(data: Scaled) -> CvxpyModel:
    built, constants = CvxpyModel(data), OrderData(data)
    m, precedence, crowded = built.model, constants.precedence, constants.crowding
    parts.add_before(built, precedence, precedence.undecided, fixed=precedence.forced)
    i, j = np.nonzero(np.triu(precedence.undecided))
    if len(i):
        built.require("one_way", m.before[i, j] + m.before[j, i] == 1)

    m.first_start = cp.Variable(bounds=list(constants.first_start_range), name="first_start")
    m.start = cp.Variable(data.size, bounds=[constants.least_start, None], name="start")
    m.loss = cp.Variable(data.size, bounds=[constants.least_loss, None], name="loss")
    first_start = constants.first_start_unit * m.first_start
    m.round_time = data.time_unit * (first_start + data.upload_time.sum())
    m.cost = cp.sum(m.loss) + data.time_weight * first_start
    wait, group_loss = data.upload_time @ m.before, crowded.weight @ m.loss
    built.require("start_time", m.start == (first_start + wait) / constants.start_unit)
    if data.needs_batches:
        _add_batches(built, constants)
    else:
        built.require("loss", cone(m.loss, m.start, constants.root_urgency))
    built.require("crowding", group_loss + crowded.slope * m.first_start >= crowded.floor)
    return built


def _add_batches(built: CvxpyModel, constants: OrderData) -> None:
    parts.add_batch_variables(built)
    data, m = built.data, built.model
    computing_time, root_loss = batch_data(data)
    computing = cp.multiply(computing_time / constants.start_unit, m.scaled_batch)
    built.require("compute_first", computing <= m.start)
    cap = data.instance.fleet.max_batch / data.batch_unit
    if len(capped := np.flatnonzero(np.isfinite(cap))):  # In Pyomo these are bounds.
        built.require("compute_first", m.scaled_batch[capped] <= cap[capped])
    built.require("batch_loss", cone(m.loss, m.scaled_batch, root_loss * constants.share))
