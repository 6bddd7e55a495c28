"""Problem (3): the free-order model.

../pyomo/free_order.py explains each row, under the same name.
"""

import cvxpy as cp

from wflopt.formulations.cvxpy import parts
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.data.precedence import Precedence
from wflopt.formulations.data.scaling import Scaled


def build(data: Scaled) -> CvxpyModel:
    built = CvxpyModel(data)
    parts.add_selection(built)
    parts.add_order_if_both(built, Precedence.free(data.size))
    parts.add_no_other_order(built)
    parts.add_batches(built)
    parts.add_goal_on_total_batch(built)
    m = built.model
    m.round_if_selected = cp.Variable(data.size, nonneg=True, name="round_if_selected")
    later_uploads = m.before @ data.upload_time
    start = m.round_if_selected - cp.multiply(data.upload_time, m.selected) - later_uploads
    built.require("uploads_fit", data.upload_time @ m.selected <= m.scaled_round_time)
    built.require("within_round", m.round_if_selected <= m.scaled_round_time)
    built.require("no_round_unless_selected", m.round_if_selected <= data.horizon * m.selected)
    built.require("compute_first", m.scaled_batch <= cp.multiply(data.rate, start))
    return built
