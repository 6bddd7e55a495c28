"""Problem (3): the free-order model.

A binary for each ordered pair of devices chooses the order, so Theorem 1 is not assumed. That
theorem fails once a batch is limited or whole, and this model does not.

Symbols
    C: rate. M: upload time. A, B: the weights of loss and time. V: round time.
    x: binary, takes part. o_ij: binary, both take part and i is before j. v = x V. D: batch.
    e: loss. H: a bound on V. U: cap.

Minimise
    e + B V

Subject to
    someone: sum_i x_i >= 1
        someone takes part
    ordered_if_both: o_ij + o_ji >= x_i + x_j - 1
        two that take part are ordered
    ordered_only_if_selected: o_ij + o_ji <= x_i
        one that is left out is not
    no_cycle: o_ij + o_jk + o_ki <= 2
        no three devices are in a circle
    no_batch_unless_selected: D_i <= min(C_i (H - M_i), U_i) x_i
        big-M: a device left out has no batch, and none exceeds its cap
    uploads_fit: sum_i M_i x_i <= V
        no upload starts before time 0
    within_round: v_i <= V
        a device has at most the round
    no_round_unless_selected: v_i <= H x_i
        and none of it if left out
    compute_first: D_i <= C_i (v_i - M_i x_i - sum_j M_j o_ij)
        it computes until its own and all later uploads
    loss: e sum_i D_i >= A
        cone: the loss is A over the total batch
    enough_samples: sum_i D_i >= D
        under a total batch, in place of the loss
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
