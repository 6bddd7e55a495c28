"""Problem (5) in full: the selection model.

As in the ordering model, a binary for each ordered pair chooses the order. Devices may now be left
out, so the shares of the data are variables too. It has batches only if they are whole, or a
constraint or a cost mentions one.

Symbols
    C: rate. M: upload time. p: weight. tau: heterogeneity.
    A, w, B: the weights of loss, drift and time. V: round time.
    x: binary, takes part. o_ij: binary, both take part and i is before j.
    q: share. t: first start, at most H. t_i = x t. s: upload start. e: loss. D: batch. U: cap.

Minimise
    sum_i e_i + w sum_i tau_i q_i + B V

Subject to
    someone: sum_i x_i >= 1
        someone takes part
    ordered_if_both: o_ij + o_ji >= x_i + x_j - 1
        two that take part are ordered
    ordered_only_if_selected: o_ij + o_ji <= x_i
        one that is left out is not
    no_cycle: o_ij + o_jk + o_ki <= 2
        no three devices are in a circle
    shares_sum: sum_i q_i = 1
        the shares sum to 1
    no_share_unless_selected: q_i <= x_i
        a device left out has no share
    least_share: q_i >= x_i p_i / sum_j p_j
        tightens: a share is least when all take part
    proportional: p_j q_i - p_i q_j <= p_j (1 - x_j)
        shares are in proportion to the weights
    round_length: V = t + sum_i M_i x_i
        the round time
    within_first_start: t_i <= t
        a device has at most the first start
    no_start_unless_selected: t_i <= H x_i
        and none of it if left out
    start_time: s_i = t_i + sum_j M_j o_ji
        uploads go back to back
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

from typing import Any

import pyomo.environ as pyo

from wflopt.formulations.data.noniid import SelectionData, batch_data
from wflopt.formulations.data.scaling import Scaled
from wflopt.formulations.pyomo import file_rows, parts
from wflopt.formulations.pyomo.cone import Cone
from wflopt.formulations.pyomo.model import PyomoModel


def build(data: Scaled) -> PyomoModel:
    model, constants = parts.new_model("noniid_selection", data), SelectionData(data)
    parts.add_selection(model, data)
    parts.add_order_if_both(model, constants.precedence)
    parts.add_no_other_order(model)
    _add_shares(model, constants)
    _add_starts(model, data, constants)
    return PyomoModel(data, model, add_goal(model, data), file_rows.for_selection)


def add_goal(model: Any, data: Scaled) -> list[Cone]:
    """The objective of problem (5), in a model that has shares and starts."""
    model.loss = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    loss_and_drift = sum(model.loss[i] + data.drift[i] * model.share[i] for i in model.DEVICES)
    model.cost = pyo.Objective(expr=loss_and_drift + data.time_weight * model.scaled_round_time)
    if data.needs_batches:
        return _add_batches(model, data)
    return _loss_cones(model, SelectionData(data))


def _add_shares(model: Any, constants: SelectionData) -> None:
    """Those who take part share 1 in proportion to their weights."""
    model.share = pyo.Var(model.DEVICES, bounds=(0, 1))
    model.shares_sum = pyo.Constraint(expr=pyo.quicksum(model.share.values()) == 1)

    @model.Constraint(model.DEVICES)
    def no_share_unless_selected(m: Any, i: int) -> Any:
        return m.share[i] <= m.selected[i]

    @model.Constraint(model.DEVICES)
    def least_share(m: Any, i: int) -> Any:
        return m.share[i] >= constants.least_share[i] * m.selected[i]

    @model.Constraint([(i, j) for i in model.DEVICES for j in model.DEVICES if i != j])
    def proportional(m: Any, i: int, j: int) -> Any:
        of_i, of_j = constants.pair_share[i, j], constants.pair_share[j, i]
        return of_j * m.share[i] - of_i * m.share[j] <= of_j * (1 - m.selected[j])


def _add_starts(model: Any, data: Scaled, constants: SelectionData) -> None:
    """A device that takes part starts after the first start and the uploads before its own."""
    model.first_start = pyo.Var(bounds=(0, constants.latest_first_start))
    model.first_start_if_selected = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    model.start = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    model.round_length = pyo.Constraint(
        expr=model.scaled_round_time == model.first_start + parts.uploads(model, data)
    )

    @model.Constraint(model.DEVICES)
    def within_first_start(m: Any, i: int) -> Any:
        return m.first_start_if_selected[i] <= m.first_start

    @model.Constraint(model.DEVICES)
    def no_start_unless_selected(m: Any, i: int) -> Any:
        return m.first_start_if_selected[i] <= constants.latest_first_start * m.selected[i]

    @model.Constraint(model.DEVICES)
    def start_time(m: Any, i: int) -> Any:
        wait = sum(data.upload_time[j] * m.before[j, i] for j in m.DEVICES if (j, i) in m.ARCS)
        return m.start[i] == m.first_start_if_selected[i] + wait


def _loss_cones(model: Any, constants: SelectionData) -> list[Cone]:
    cones = []
    for i in model.DEVICES:
        loss, share = model.loss[i], model.share[i]
        cones.append(
            Cone("loss", loss, model.start[i], constants.root_urgency[i] * share, device=i)
        )
        if constants.root_loss_at_cap[i] > 0:
            cones.append(Cone("cap", loss, 1, constants.root_loss_at_cap[i] * share, device=i))
    return cones


def _add_batches(model: Any, data: Scaled) -> list[Cone]:
    parts.add_batches(model, data)
    computing_time, root_loss = batch_data(data)

    @model.Constraint(model.DEVICES)
    def compute_first(m: Any, i: int) -> Any:
        return computing_time[i] * m.scaled_batch[i] <= m.start[i]

    batch, share = model.scaled_batch, model.share
    return [
        Cone("batch_loss", model.loss[i], batch[i], root_loss[i] * share[i], device=i)
        for i in model.DEVICES
    ]
