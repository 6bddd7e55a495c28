"""Problem (5) in full: the halving model.

Its times are those of the halving model of problem (3). A share is a weight times the scale, which
is 1 over the total weight. The scale is written in binary digits too, so that a few branches hold
even the shares of fractions of devices in proportion to their weights.

Symbols
    Group k has the first k devices by falling p^2/(C M).
    C: rate. M: upload time. p: weight. tau: heterogeneity.
    A, w, B: the weights of loss, drift and time. V: round time.
    x: binary, takes part. o_ij: binary, both take part and i is before j. T: tail. s: upload start.
    l: a lower bound on V. h: the digits' places. b: digits, all but the last binary. y = x b.
    G, R: sums over a group. H: an upper bound on V. e: loss. D: batch. U: cap.
    q: share. u: scale. m, g, d, z: for u, what l, h, b and y are for V.

Minimise
    sum_i e_i + w sum_i tau_i q_i + B V

Subject to
    someone: sum_i x_i >= 1
        someone takes part
    uploads_fit: sum_i M_i x_i <= V
        no upload starts before time 0
    ordered_if_both: o_ij + o_ji >= x_i + x_j - 1
        two that take part are ordered
    ordered_only_if_selected: o_ij + o_ji <= x_i
        without help: one that is left out is not
    no_cycle: o_ij + o_jk + o_ki <= 2
        no three devices are in a circle
    tail_sum: T_i = M_i x_i + sum_j M_j o_ij
        a tail is a device's own upload and all later ones
    round_digits: V = l + sum_k h_k b_k
        the round time, in digits
    round_product: y_ik <= x_i, y_ik <= b_k, y_ik >= x_i + b_k - 1
        y is x times a digit
    start_time: s_i = l x_i + sum_k h_k y_ik - T_i
        a start is x V less the tail
    group_time_sum: G_k = G_{k-1} + M_k x_k
        a group's upload time
    group_tails_sum: R_k = R_{k-1} + 2 M_k T_k - M_k^2 x_k
        its tails, weighted by their upload times
    crowding: R_k >= 2 c G_k - c^2
        tightens: R is at least G squared, and this is the tangent at a constant c
    scale_digits: u = m + sum_k g_k d_k
        the scale, in digits
    scale_product: z_ik <= x_i, z_ik <= d_k, z_ik >= x_i + d_k - 1
        z is x times a digit
    proportional: q_i = p_i (m x_i + sum_k g_k z_ik)
        a share is p x u
    shares_sum: sum_i q_i = 1
        the shares sum to 1, which makes u the scale
    loss: e_i s_i >= A q_i^2 / C_i
        cone: each device's loss
    cap: e_i U_i >= A q_i^2
        cone: its loss at the cap
    no_batch_unless_selected: D_i <= min(C_i (H - M_i), U_i) x_i
        with whole or constrained batches: a device left out has none, and none exceeds its cap
    compute_first: D_i <= C_i s_i
        and a batch is computed before its upload
    batch_loss: e_i D_i >= A q_i^2
        cone: each device's loss, in place of the other two
"""

import cvxpy as cp

from wflopt.formulations.cvxpy import halving, selection
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.data.halving import HalvingData
from wflopt.formulations.data.scaling import Scaled


def build(data: Scaled) -> CvxpyModel:
    built, constants = CvxpyModel(data), HalvingData(data)
    halving.add_times(built, constants)
    m = built.model
    m.scale = cp.Variable(nonneg=True, name="scale")
    scale_if_selected = halving.times_selected(built, "scale", m.scale, constants.scale)
    m.share = cp.Variable(data.size, bounds=[0, 1], name="share")
    built.require("proportional", m.share == cp.multiply(constants.weight, scale_if_selected))
    built.require("shares_sum", cp.sum(m.share) == 1)
    selection.add_goal(built)
    return built
