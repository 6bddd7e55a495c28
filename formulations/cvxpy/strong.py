"""Problem (3): the strong model. ../pyomo/strong.py explains each row, under the same name."""

import math

import cvxpy as cp
import numpy as np

from wflopt.formulations.cvxpy import parts
from wflopt.formulations.cvxpy.cone import cone, precise_times, precisely_at_most
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.data.iid import StrongData
from wflopt.formulations.data.scaling import Scaled


def build(data: Scaled) -> CvxpyModel:
    built, constants = CvxpyModel(data), StrongData(data)
    parts.add_selection(built)
    _add_total_rate(built, constants)
    _add_delay(built, constants)
    selected = built.model.selected
    if len(constants.too_slow):  # In Pyomo this is a bound, which a CVXPY binary cannot have.
        built.require("uploads_fit", selected[constants.too_slow] == 0)
    if constants.dominated:
        better, worse = np.transpose(constants.dominated)
        built.require("dominance", selected[worse] <= selected[better])
    _add_goal(built, constants)
    return built


def _add_total_rate(built: CvxpyModel, constants: StrongData) -> None:
    """Charnes and Cooper's substitution: inverse_rate = 1/c, and selected_per_rate = x_i / c."""
    data, m = built.data, built.model
    least, most = 1 / constants.most_rate, 1 / constants.least_rate
    m.total_rate = cp.Variable(
        bounds=[constants.least_rate, constants.most_rate], name="total_rate"
    )
    m.inverse_rate = cp.Variable(bounds=[least, most], name="inverse_rate")
    m.selected_per_rate = cp.Variable(data.size, bounds=[0, most], name="selected_per_rate")
    x, y, u = m.selected, m.selected_per_rate, m.inverse_rate
    built.require("rate_sum", m.total_rate == data.rate @ x)
    built.require("rate_shares", data.rate @ y == 1)
    # McCormick's four rows, which are exact when one factor is binary.
    built.require("product", y >= least * x, y <= most * x)
    built.require("product", y >= u - most * (1 - x), y <= u - least * (1 - x))


def _add_delay(built: CvxpyModel, constants: StrongData) -> None:
    """The mean device computes for the whole round, less Q/c."""
    data, m, order = built.data, built.model, constants.order
    m.tail = cp.Variable(data.size, nonneg=True, name="tail")
    steps = np.flatnonzero(constants.tail_factor)
    m.delay = precise_times(len(steps), "delay")
    m.computing = cp.Variable(nonneg=True, name="computing")
    uploads = cp.multiply(data.upload_time, m.selected)
    rest = cp.hstack([m.tail[order[1:]], 0]) if data.size > 1 else 0
    lost = cp.sum(m.delay) + constants.linear_delay @ m.selected_per_rate
    weighted_tail = cp.multiply(constants.tail_factor, m.tail)[steps]
    built.require("tail_sum", m.tail[order] == rest + uploads[order])
    built.require("uploads_fit", m.tail[order[0]] <= m.scaled_round_time)
    built.require("computing_time", precisely_at_most(m.computing + lost, m.scaled_round_time))
    built.require("delay", cone(m.delay, m.total_rate, weighted_tail, is_cost=False))


def _add_goal(built: CvxpyModel, constants: StrongData) -> None:
    data, m = built.data, built.model
    m.cost = data.time_weight * m.scaled_round_time
    if data.total_batch is not None:
        built.require("enough_samples", m.computing >= data.total_batch * m.inverse_rate)
        return

    low, high = math.sqrt(constants.least_rate), math.sqrt(constants.most_rate)
    m.root_rate = cp.Variable(bounds=[low, high], name="root_rate")
    m.inverse_root = cp.Variable(bounds=[1 / high, 1 / low], name="inverse_root")
    m.loss = cp.Variable(nonneg=True, name="loss")
    m.cost += m.loss
    # Together: loss >= A / (c computing).
    root_loss = math.sqrt(data.loss_weight) * m.inverse_root
    built.require("root_rate", cone(m.total_rate, 1, m.root_rate, is_cost=False))
    built.require("inverse_root", cone(m.inverse_root, m.root_rate, 1, is_cost=False))
    built.require("loss", cone(m.loss, m.computing, root_loss, usual_y=constants.usual_computing))
