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

import numpy as np
import pyomo.environ as pyo

from wflopt.formulations.data.halving import Digits, HalvingData
from wflopt.formulations.data.scaling import Scaled
from wflopt.formulations.pyomo import file_rows, parts
from wflopt.formulations.pyomo.model import PyomoModel


def build(data: Scaled) -> PyomoModel:
    model, constants = parts.new_model("iid_halving", data), HalvingData(data)
    add_times(model, data, constants)
    parts.add_batches(model, data)

    @model.Constraint(model.DEVICES)
    def compute_first(m: Any, i: int) -> Any:
        return m.scaled_batch[i] <= data.rate[i] * m.start[i]

    cones = parts.add_goal_on_total_batch(model, data)
    return PyomoModel(data, model, cones, file_rows.for_total_batch, encode_more=constants.encode)


def add_times(model: Any, data: Scaled, constants: HalvingData) -> None:
    """Who takes part, in what order, and when each starts."""
    parts.add_selection(model, data)
    parts.add_order_if_both(model, constants.precedence)
    if not data.has_cutoff:  # A needless pair only costs time, unless an edit rewards it.
        parts.add_no_other_order(model)
    _add_tails(model, constants)
    round_if_selected = times_selected(model, "round", model.scaled_round_time, constants.round)
    model.start = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)

    @model.Constraint(model.DEVICES)
    def start_time(m: Any, i: int) -> Any:
        return m.start[i] == round_if_selected[i] - m.tail[i]

    _add_groups(model, constants)


def times_selected(model: Any, name: str, number: Any, digits: Digits) -> list[Any]:
    """Writes a variable in digits, and returns its product with each device's binary."""
    places = dict(enumerate(digits.places.tolist()))
    binary, last = pyo.Var(range(digits.binaries), domain=pyo.Binary), pyo.Var(bounds=(0, 1))
    product = pyo.Var(model.DEVICES, list(places), domain=pyo.NonNegativeReals)
    model.add_component(f"{name}_digit", binary)
    model.add_component(f"{name}_last_digit", last)
    model.add_component(f"{name}_digit_if_selected", product)
    digit = [*binary.values(), last]

    def mccormick(m: Any, i: int, k: int, side: int) -> Any:
        x, y = m.selected[i], product[i, k]
        return (y <= x, y <= digit[k], y >= x + digit[k] - 1)[side]

    in_digits = number == digits.least + sum(place * digit[k] for k, place in places.items())
    model.add_component(f"{name}_digits", pyo.Constraint(expr=in_digits))
    model.add_component(
        f"{name}_product", pyo.Constraint(product.index_set(), range(3), rule=mccormick)
    )
    return [
        digits.least * x + sum(place * product[i, k] for k, place in places.items())
        for i, x in model.selected.items()
    ]


def _add_tails(model: Any, constants: HalvingData) -> None:
    upload_time = constants.upload_time
    model.tail = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    uploads = sum(upload_time[i] * x for i, x in model.selected.items())
    model.uploads_fit = pyo.Constraint(expr=uploads <= model.scaled_round_time)

    @model.Constraint(model.DEVICES)
    def tail_sum(m: Any, i: int) -> Any:
        later_uploads = sum(upload_time[j] * m.before[i, j] for j in m.DEVICES if (i, j) in m.ARCS)
        return m.tail[i] == upload_time[i] * m.selected[i] + later_uploads


def _add_groups(model: Any, constants: HalvingData) -> None:
    joining, upload_time = constants.joining.tolist(), constants.upload_time
    model.GROUPS = pyo.Set(initialize=range(len(joining)))
    model.group_time = pyo.Var(model.GROUPS, domain=pyo.NonNegativeReals)
    model.group_tails = pyo.Var(model.GROUPS, domain=pyo.NonNegativeReals)

    @model.Constraint(model.GROUPS)
    def group_time_sum(m: Any, k: int) -> Any:
        i, rest = joining[k], m.group_time[k - 1] if k else 0
        return m.group_time[k] == rest + upload_time[i] * m.selected[i]

    @model.Constraint(model.GROUPS)
    def group_tails_sum(m: Any, k: int) -> Any:
        i, rest = joining[k], m.group_tails[k - 1] if k else 0
        own = upload_time[i] * (2 * m.tail[i] - upload_time[i] * m.selected[i])
        return m.group_tails[k] == rest + own

    @model.Constraint(list(np.ndindex(constants.touching.shape)))
    def crowding(m: Any, k: int, tangent: int) -> Any:
        at = constants.touching[k, tangent]
        return m.group_tails[k] >= 2 * at * m.group_time[k] - at**2
