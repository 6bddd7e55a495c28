"""Problem (3): the halving model.

It chooses the order, as the free-order model does, and closes the two ways in which fractions cheat
there. The round time is written in binary digits, so that a branch on one halves its range, and the
rows on groups keep fractions of devices from all uploading last.

Symbols
    Group k has the first k devices by falling C/M.
    C: rate. M: upload time. A, B: the weights of loss and time. V: round time.
    x: binary, takes part. o_ij: binary, both take part and i is before j. T: tail. s: upload start.
    l: a lower bound on V. h: the digits' places. b: digits, all but the last binary. y = x b.
    G, R: sums over a group. H: an upper bound on V. e: loss. D: batch. U: cap.

Minimise
    e + B V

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
    no_batch_unless_selected: D_i <= min(C_i (H - M_i), U_i) x_i
        a device left out has no batch, and none exceeds its cap
    compute_first: D_i <= C_i s_i
        a batch is computed before its upload
    loss: e sum_i D_i >= A
        cone: the loss is A over the total batch
    enough_samples: sum_i D_i >= D
        under a total batch, in place of the loss
"""

from typing import Any

import cvxpy as cp

from wflopt.formulations.cvxpy import parts
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.data.halving import Digits, HalvingData
from wflopt.formulations.data.scaling import Scaled


def build(data: Scaled) -> CvxpyModel:
    built = CvxpyModel(data)
    add_times(built, HalvingData(data))
    parts.add_batches(built)
    parts.add_goal_on_total_batch(built)
    m = built.model
    built.require("compute_first", m.scaled_batch <= cp.multiply(data.rate, m.start))
    return built


def add_times(built: CvxpyModel, constants: HalvingData) -> None:
    """Who takes part, in what order, and when each starts."""
    parts.add_selection(built)
    parts.add_order_if_both(built, constants.precedence)
    if not built.data.has_cutoff:  # A needless pair only costs time, unless an edit rewards it.
        parts.add_no_other_order(built)
    _add_tails(built, constants)
    m = built.model
    round_if_selected = times_selected(built, "round", m.scaled_round_time, constants.round)
    m.start = cp.Variable(built.data.size, nonneg=True, name="start")
    built.require("start_time", m.start == round_if_selected - m.tail)
    _add_groups(built, constants)


def times_selected(built: CvxpyModel, name: str, number: Any, digits: Digits) -> Any:
    """Writes a variable in digits, and returns its product with each device's binary."""
    selected, shape = built.model.selected, (built.data.size, len(digits.places))
    binary = cp.Variable(digits.binaries, boolean=True, name=f"{name}_digit")
    digit = cp.hstack([binary, cp.Variable(bounds=[0, 1], name=f"{name}_last_digit")])
    product = cp.Variable(shape, nonneg=True, name=f"{name}_digit_if_selected")
    x, b = selected[:, None], digit[None, :]
    built.require(f"{name}_digits", number == digits.least + digits.places @ digit)
    built.require(f"{name}_product", product <= x, product <= b, product >= x + b - 1)
    return digits.least * selected + product @ digits.places


def _add_tails(built: CvxpyModel, constants: HalvingData) -> None:
    size, m, upload_time = built.data.size, built.model, constants.upload_time
    m.tail = cp.Variable(size, nonneg=True, name="tail")
    built.require("uploads_fit", upload_time @ m.selected <= m.scaled_round_time)
    own_upload, later_uploads = cp.multiply(upload_time, m.selected), m.before @ upload_time
    built.require("tail_sum", m.tail == own_upload + later_uploads)


def _add_groups(built: CvxpyModel, constants: HalvingData) -> None:
    m, joining, upload_time = built.model, constants.joining, constants.upload_time
    if len(joining) == 0:
        return
    m.group_time = cp.Variable(len(joining), nonneg=True, name="group_time")
    m.group_tails = cp.Variable(len(joining), nonneg=True, name="group_tails")
    own_time = cp.multiply(upload_time, m.selected)
    own_tail = cp.multiply(upload_time, 2 * m.tail - own_time)
    built.require("group_time_sum", _steps(m.group_time) == own_time[joining])
    built.require("group_tails_sum", _steps(m.group_tails) == own_tail[joining])
    at, tails, time = constants.touching, m.group_tails[:, None], m.group_time[:, None]
    built.require("crowding", tails >= 2 * cp.multiply(at, time) - at**2)


def _steps(running_sum: Any) -> Any:
    return cp.diff(cp.hstack([0, running_sum]))
