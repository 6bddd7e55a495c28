"""Problem (3): the textbook model.

Theorem 1 fixes the order, so the only choice is who takes part. Each device has a start time, and
a big-M row idles one that is left out. That is easy to read, but its relaxation is weak.

Symbols
    Devices are numbered by rising C/M.
    C: rate. M: upload time. A, B: the weights of loss and time. V: round time.
    x: binary, takes part. s: upload start. D: batch. e: loss. H: a bound on V. U: cap.

Minimise
    e + B V

Subject to
    someone: sum_i x_i >= 1
        someone takes part
    no_batch_unless_selected: D_i <= min(C_i (H - M_i), U_i) x_i
        big-M: a device left out has no batch, and none exceeds its cap
    one_at_a_time: s_{i+1} >= s_i + M_i x_i, s_{n+1} = V
        uploads do not overlap
    compute_first: D_i <= C_i s_i
        a batch is computed before its upload
    loss: e sum_i D_i >= A
        cone: the loss is A over the total batch
    enough_samples: sum_i D_i >= D
        under a total batch, in place of the loss
"""

from itertools import pairwise
from typing import Any

import pyomo.environ as pyo

from wflopt.closed_form.iid import upload_order
from wflopt.formulations.data.scaling import Scaled
from wflopt.formulations.pyomo import file_rows, parts
from wflopt.formulations.pyomo.model import PyomoModel


def build(data: Scaled) -> PyomoModel:
    model = parts.new_model("iid_textbook", data)
    parts.add_selection(model, data)
    parts.add_batches(model, data)
    order = upload_order(data.instance.fleet).tolist()
    following = dict(pairwise(order))
    model.start = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)

    @model.Constraint(model.DEVICES)
    def one_at_a_time(m: Any, i: int) -> Any:
        next_start = m.start[following[i]] if i in following else m.scaled_round_time
        return next_start >= m.start[i] + data.upload_time[i] * m.selected[i]

    @model.Constraint(model.DEVICES)
    def compute_first(m: Any, i: int) -> Any:
        return m.scaled_batch[i] <= data.rate[i] * m.start[i]

    cones = parts.add_goal_on_total_batch(model, data)
    return PyomoModel(data, model, cones, file_rows.for_total_batch)
