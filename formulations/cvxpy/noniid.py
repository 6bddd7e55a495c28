"""Problem (5) in CVXPY, with everyone taking part and with selection."""

import cvxpy as cp
import numpy as np

from wflopt.formulations.cvxpy.model import (
    CvxpyModel,
    add_before,
    add_order_of_selected,
    add_selection,
    cone,
)
from wflopt.formulations.noniid_data import SelectionData, order_data, selection_data
from wflopt.formulations.scaling import Scaled


def ordering(data: Scaled) -> CvxpyModel:
    """A linear ordering. The objective leaves out what no order can change."""
    built, extra = CvxpyModel(data), order_data(data)
    m, precedence = built.model, extra.precedence
    add_before(built, precedence, precedence.undecided, fixed=precedence.forced)
    i, j = np.nonzero(np.triu(precedence.undecided))
    if len(i):
        built.require(m.before[i, j] + m.before[j, i] == 1)

    m.lead = cp.Variable(bounds=list(extra.lead_range), name="lead")
    m.start = cp.Variable(data.size, bounds=[extra.least_start, None], name="start")
    m.loss = cp.Variable(data.size, bounds=[extra.least_loss, None], name="loss")
    lead = extra.lead_unit * m.lead
    m.round_time = data.time_unit * (lead + data.upload_time.sum())
    m.cost = cp.sum(m.loss) + data.time_weight * lead
    built.require(
        m.start == (lead + data.upload_time @ m.before) / extra.start_unit,
        cone(m.loss, m.start, extra.root_urgency),
        extra.crowding_weight @ m.loss + extra.crowding_slope * m.lead >= extra.crowding_floor,
    )
    return built


def selection(data: Scaled) -> CvxpyModel:
    """A linear ordering of those who take part, whose shares q are now variables."""
    built, extra = CvxpyModel(data), selection_data(data)
    add_selection(built)
    add_order_of_selected(built, extra.precedence)
    _add_shares(built, extra)
    m = built.model
    m.lead = cp.Variable(bounds=[0, extra.longest_lead], name="lead")
    m.own_lead = cp.Variable(data.size, nonneg=True, name="own_lead")
    m.loss = cp.Variable(data.size, nonneg=True, name="loss")
    m.start = m.own_lead + data.upload_time @ m.before
    m.cost = cp.sum(m.loss) + data.drift @ m.share + data.time_weight * m.makespan
    built.require(
        m.makespan == m.lead + data.upload_time @ m.selected,
        m.own_lead <= m.lead,
        m.own_lead <= extra.longest_lead * m.selected,
        cone(m.loss, m.start, cp.multiply(extra.root_urgency, m.share)),
    )
    if len(capped := np.flatnonzero(np.isfinite(data.max_batch))):
        at_cap = np.sqrt(data.loss_weight / data.max_batch[capped])
        built.require(cone(m.loss[capped], 1, cp.multiply(at_cap, m.share[capped])))
    return built


def _add_shares(built: CvxpyModel, extra: SelectionData) -> None:
    """Those who take part share 1 in proportion to their weights."""
    size, m = built.data.size, built.model
    m.share = cp.Variable(size, bounds=[0, 1], name="share")
    built.require(
        cp.sum(m.share) == 1,
        m.share <= m.selected,
        m.share >= cp.multiply(extra.least_share, m.selected),
    )
    i, j = np.nonzero(~np.eye(size, dtype=bool))
    if len(i):
        of_i, of_j = extra.pair_share[i, j], extra.pair_share[j, i]
        excess = cp.multiply(of_j, m.share[i]) - cp.multiply(of_i, m.share[j])
        built.require(excess <= cp.multiply(of_j, 1 - m.selected[j]))
