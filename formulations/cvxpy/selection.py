"""Problem (5) in full: the selection model.

../pyomo/selection.py explains each row, under the same name.
"""

import cvxpy as cp
import numpy as np

from wflopt.formulations.cvxpy import parts
from wflopt.formulations.cvxpy.cone import cone
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.data.noniid import SelectionData, batch_data
from wflopt.formulations.data.scaling import Scaled


def build(data: Scaled) -> CvxpyModel:
    built, constants = CvxpyModel(data), SelectionData(data)
    parts.add_selection(built)
    parts.add_order_if_both(built, constants.precedence)
    parts.add_no_other_order(built)
    _add_shares(built, constants)
    _add_starts(built, constants)
    add_goal(built)
    return built


def add_goal(built: CvxpyModel) -> None:
    """The objective of problem (5), in a model that has shares and starts."""
    data, m = built.data, built.model
    m.loss = cp.Variable(data.size, nonneg=True, name="loss")
    m.cost = cp.sum(m.loss) + data.drift @ m.share + data.time_weight * m.scaled_round_time
    if data.needs_batches:
        _add_batches(built)
    else:
        _add_loss_cones(built, SelectionData(data))


def _add_shares(built: CvxpyModel, constants: SelectionData) -> None:
    """Those who take part share 1 in proportion to their weights."""
    size, m = built.data.size, built.model
    m.share = cp.Variable(size, bounds=[0, 1], name="share")
    built.require("shares_sum", cp.sum(m.share) == 1)
    built.require("no_share_unless_selected", m.share <= m.selected)
    built.require("least_share", m.share >= cp.multiply(constants.least_share, m.selected))
    i, j = np.nonzero(~np.eye(size, dtype=bool))
    if len(i):
        of_i, of_j = constants.pair_share[i, j], constants.pair_share[j, i]
        excess = cp.multiply(of_j, m.share[i]) - cp.multiply(of_i, m.share[j])
        built.require("proportional", excess <= cp.multiply(of_j, 1 - m.selected[j]))


def _add_starts(built: CvxpyModel, constants: SelectionData) -> None:
    """A device that takes part starts after the first start and the uploads before its own."""
    data, m, latest = built.data, built.model, constants.latest_first_start
    m.first_start = cp.Variable(bounds=[0, latest], name="first_start")
    m.first_start_if_selected = cp.Variable(data.size, nonneg=True, name="first_start_if_selected")
    m.start = m.first_start_if_selected + data.upload_time @ m.before
    built.require("start_time")  # It needs no row, since `start` is that very expression.
    uploads = data.upload_time @ m.selected
    built.require("round_length", m.scaled_round_time == m.first_start + uploads)
    built.require("within_first_start", m.first_start_if_selected <= m.first_start)
    built.require("no_start_unless_selected", m.first_start_if_selected <= latest * m.selected)


def _add_loss_cones(built: CvxpyModel, constants: SelectionData) -> None:
    m = built.model
    built.require("loss", cone(m.loss, m.start, cp.multiply(constants.root_urgency, m.share)))
    if len(capped := np.flatnonzero(constants.root_loss_at_cap)):
        root_loss = cp.multiply(constants.root_loss_at_cap[capped], m.share[capped])
        built.require("cap", cone(m.loss[capped], 1, root_loss))


def _add_batches(built: CvxpyModel) -> None:
    parts.add_batches(built)
    m = built.model
    computing_time, root_loss = batch_data(built.data)
    built.require("compute_first", cp.multiply(computing_time, m.scaled_batch) <= m.start)
    built.require("batch_loss", cone(m.loss, m.scaled_batch, cp.multiply(root_loss, m.share)))
