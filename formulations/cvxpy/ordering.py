"""Problem (5) with everyone: the ordering model.

../pyomo/ordering.py explains each row, under the same name.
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
