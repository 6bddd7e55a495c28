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

from typing import Any

import pyomo.environ as pyo

from wflopt.formulations.data.precedence import Precedence
from wflopt.formulations.data.scaling import Scaled
from wflopt.formulations.pyomo import file_rows, parts
from wflopt.formulations.pyomo.model import PyomoModel


def build(data: Scaled) -> PyomoModel:
    model = parts.new_model("iid_free_order", data)
    parts.add_selection(model, data)
    parts.add_order_if_both(model, Precedence.free(data.size))
    parts.add_no_other_order(model)
    parts.add_batches(model, data)
    model.round_if_selected = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    model.uploads_fit = pyo.Constraint(expr=parts.uploads(model, data) <= model.scaled_round_time)
    horizon = data.horizon

    @model.Constraint(model.DEVICES)
    def within_round(m: Any, i: int) -> Any:
        return m.round_if_selected[i] <= m.scaled_round_time

    @model.Constraint(model.DEVICES)
    def no_round_unless_selected(m: Any, i: int) -> Any:
        return m.round_if_selected[i] <= horizon * m.selected[i]

    @model.Constraint(model.DEVICES)
    def compute_first(m: Any, i: int) -> Any:
        later_uploads = sum(data.upload_time[j] * m.before[i, j] for j in m.DEVICES if j != i)
        start = m.round_if_selected[i] - data.upload_time[i] * m.selected[i] - later_uploads
        return m.scaled_batch[i] <= data.rate[i] * start

    cones = parts.add_goal_on_total_batch(model, data)
    return PyomoModel(data, model, cones, file_rows.for_total_batch)
