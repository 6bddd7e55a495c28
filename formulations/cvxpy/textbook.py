"""Problem (3): the textbook model. ../pyomo/textbook.py explains each row, under the same name."""

import cvxpy as cp

from wflopt.closed_form.iid import upload_order
from wflopt.formulations.cvxpy import parts
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.data.scaling import Scaled


def build(data: Scaled) -> CvxpyModel:
    built = CvxpyModel(data)
    parts.add_selection(built)
    parts.add_batches(built)
    parts.add_goal_on_total_batch(built)
    m, order = built.model, upload_order(data.instance.fleet)
    m.start = cp.Variable(data.size, nonneg=True, name="start")
    end = m.start + cp.multiply(data.upload_time, m.selected)
    built.require("compute_first", m.scaled_batch <= cp.multiply(data.rate, m.start))
    built.require("one_at_a_time", end[order[-1]] <= m.scaled_round_time)
    if data.size > 1:
        built.require("one_at_a_time", end[order[:-1]] <= m.start[order[1:]])
    return built
