"""Problem (3) in CVXPY: the textbook model, the strong model and the free-order model."""

import math

import cvxpy as cp
import numpy as np

from wflopt.closed_form.iid import upload_order
from wflopt.formulations.cvxpy.model import CvxpyModel, add_order_of_selected, add_selection, cone
from wflopt.formulations.encoding import encode
from wflopt.formulations.iid_data import StrongData, strong_data
from wflopt.formulations.precedence import Precedence
from wflopt.formulations.scaling import KNOWN_COST, Scaled


def textbook(data: Scaled) -> CvxpyModel:
    """Start times along Theorem 1's order, and a big-M row that idles a device left out."""
    built = CvxpyModel(data)
    add_selection(built)
    _add_work_and_goal(built)
    m, order = built.model, upload_order(data.instance.fleet)
    m.start = cp.Variable(data.size, nonneg=True, name="start")
    end = m.start + cp.multiply(data.upload_time, m.selected)
    built.require(m.work <= cp.multiply(data.rate, m.start), end[order[-1]] <= m.makespan)
    if data.size > 1:
        built.require(end[order[:-1]] <= m.start[order[1:]])
    return built


def free_order(data: Scaled) -> CvxpyModel:
    """A binary for each ordered pair, so Theorem 1 is not assumed and caps are allowed."""
    built = CvxpyModel(data)
    add_selection(built)
    add_order_of_selected(built, Precedence.free(data.size))
    _add_work_and_goal(built)
    m = built.model
    m.own_makespan = cp.Variable(data.size, nonneg=True, name="own_makespan")
    start = m.own_makespan - cp.multiply(data.upload_time, m.selected) - m.before @ data.upload_time
    built.require(
        data.upload_time @ m.selected <= m.makespan,
        m.own_makespan <= m.makespan,
        m.own_makespan <= data.horizon * m.selected,
        m.work <= cp.multiply(data.rate, start),
    )
    return built


def strong(data: Scaled) -> CvxpyModel:
    """A set collects c (V - Q/c) samples, and Q/c is convex in the selection."""
    built, extra = CvxpyModel(data), strong_data(data)
    add_selection(built)
    _add_total_rate(built, extra)
    _add_delay(built, extra)
    m = built.model
    if len(extra.too_slow):
        built.require(m.selected[extra.too_slow] == 0)
    if extra.dominated:
        better, worse = np.transpose(extra.dominated)
        built.require(m.selected[worse] <= m.selected[better])

    m.cost = data.time_weight * m.makespan
    if data.total_batch is not None:
        built.require(m.computing >= data.total_batch * m.inverse_rate)
        return built

    low, high = math.sqrt(extra.least_rate), math.sqrt(extra.most_rate)
    m.root_rate = cp.Variable(bounds=[low, high], name="root_rate")
    m.inverse_root = cp.Variable(bounds=[1 / high, 1 / low], name="inverse_root")
    m.loss = cp.Variable(nonneg=True, name="loss")
    m.cost += m.loss
    # Together: loss >= A / (c computing).
    usual_computing = max(encode(data, data.known.schedule)["computing"], 1e-3)
    root_weight = math.sqrt(data.loss_weight)
    built.require(
        cone(m.total_rate, 1, m.root_rate, x_size=1),
        cone(m.inverse_root, m.root_rate, 1, x_size=1),
        cone(m.loss, m.computing, root_weight * m.inverse_root, y_size=usual_computing),
    )
    return built


def _add_work_and_goal(built: CvxpyModel) -> None:
    """Only a device that takes part has a batch, and no more than its cap."""
    data, m = built.data, built.model
    m.work = cp.Variable(data.size, nonneg=True, name="work")
    m.batch = data.sample_unit * m.work
    built.require(m.work <= cp.multiply(data.most_work, m.selected))
    m.cost = data.time_weight * m.makespan
    if data.total_batch is not None:
        built.require(cp.sum(m.work) >= data.total_batch)
    else:
        m.loss = cp.Variable(nonneg=True, name="loss")
        m.cost += m.loss
        built.require(cone(m.loss, cp.sum(m.work), math.sqrt(data.loss_weight)))


def _add_total_rate(built: CvxpyModel, extra: StrongData) -> None:
    """Charnes and Cooper's substitution: inverse_rate = 1/c, and selected_per_rate = x_i / c."""
    data, m = built.data, built.model
    least, most = 1 / extra.most_rate, 1 / extra.least_rate
    m.total_rate = cp.Variable(bounds=[extra.least_rate, extra.most_rate], name="total_rate")
    m.inverse_rate = cp.Variable(bounds=[least, most], name="inverse_rate")
    m.selected_per_rate = cp.Variable(data.size, bounds=[0, most], name="selected_per_rate")
    x, y, u = m.selected, m.selected_per_rate, m.inverse_rate
    built.require(m.total_rate == data.rate @ x, data.rate @ y == 1)
    # McCormick's four rows, which are exact when one factor is binary.
    built.require(y >= least * x, y <= most * x, y >= u - most * (1 - x), y <= u - least * (1 - x))


def _add_delay(built: CvxpyModel, extra: StrongData) -> None:
    """The average device computes for the whole round, less Q/c."""
    data, m, order = built.data, built.model, extra.order
    m.tail = cp.Variable(data.size, nonneg=True, name="tail")
    steps = np.flatnonzero(extra.tail_factor)
    m.delay = cp.Variable(len(steps), nonneg=True, name="delay")
    m.computing = cp.Variable(nonneg=True, name="computing")
    rest = cp.hstack([m.tail[order[1:]], 0]) if data.size > 1 else 0
    delay = cp.sum(m.delay) + extra.own_delay @ m.selected_per_rate
    built.require(
        m.tail[order] == rest + cp.multiply(data.upload_time, m.selected)[order],
        m.tail[order[0]] <= m.makespan,
        KNOWN_COST * m.computing + delay <= KNOWN_COST * m.makespan,
        cone(m.delay, m.total_rate, cp.multiply(extra.tail_factor, m.tail)[steps]),
    )
