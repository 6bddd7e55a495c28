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
