"""Problem (5) in Pyomo, with everyone taking part and with selection."""

import math
from typing import Any

import numpy as np
import pyomo.environ as pyo

from wflopt.formulations.noniid_data import SelectionData, order_data, selection_data
from wflopt.formulations.pyomo.model import (
    Cone,
    PyomoModel,
    add_before,
    add_order_of_selected,
    add_selection,
    new_model,
    uploads,
)
from wflopt.formulations.scaling import Scaled


def ordering(data: Scaled) -> PyomoModel:
    """A linear ordering. The objective leaves out what no order can change."""
    model, extra = new_model("noniid_ordering", data), order_data(data)
    undecided = extra.precedence.undecided
    add_before(model, extra.precedence, undecided)
    model.lead = pyo.Var(bounds=extra.lead_range)
    model.start = pyo.Var(model.DEVICES, bounds=lambda _, i: (extra.least_start[i], None))
    model.loss = pyo.Var(model.DEVICES, bounds=lambda _, i: (extra.least_loss[i], None))
    lead = extra.lead_unit * model.lead
    model.round_time = pyo.Expression(expr=data.time_unit * (lead + data.upload_time.sum()))
    model.cost = pyo.Objective(expr=pyo.quicksum(model.loss.values()) + data.time_weight * lead)

    @model.Constraint([(i, j) for i, j in model.ARCS if i < j])
    def one_way(m: Any, i: int, j: int) -> Any:
        return m.before[i, j] + m.before[j, i] == 1

    @model.Constraint(model.DEVICES)
    def start_time(m: Any, i: int) -> Any:
        rivals = np.flatnonzero(undecided[i]).tolist()
        wait = extra.forced_wait[i] + sum(data.upload_time[j] * m.before[j, i] for j in rivals)
        return m.start[i] == (lead + wait) / extra.start_unit[i]

    @model.Constraint(range(len(extra.crowding_floor)))
    def crowding(m: Any, row: int) -> Any:
        weight = extra.crowding_weight[row]
        group_loss = sum(weight[i] * m.loss[i] for i in np.flatnonzero(weight).tolist())
        return group_loss + extra.crowding_slope[row] * m.lead >= extra.crowding_floor[row]

    cones = [
        Cone(f"loss_{i}", model.loss[i], model.start[i], extra.root_urgency[i])
        for i in model.DEVICES
    ]
    return PyomoModel(data, model, cones, extra.precedence.forced, extra.start_unit)


def selection(data: Scaled) -> PyomoModel:
    """A linear ordering of those who take part, whose shares q are now variables."""
    model, extra = new_model("noniid_selection", data), selection_data(data)
    add_selection(model, data)
    add_order_of_selected(model, extra.precedence)
    _add_shares(model, extra)
    _add_starts(model, data, extra)
    model.loss = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    loss = sum(model.loss[i] + data.drift[i] * model.share[i] for i in model.DEVICES)
    model.cost = pyo.Objective(expr=loss + data.time_weight * model.makespan)

    cones = []
    for i in model.DEVICES:
        share = model.share[i]
        cones.append(
            Cone(f"loss_{i}", model.loss[i], model.start[i], extra.root_urgency[i] * share)
        )
        if (at_cap := math.sqrt(data.loss_weight / data.max_batch[i])) > 0:
            cones.append(Cone(f"cap_{i}", model.loss[i], 1, at_cap * share))
    return PyomoModel(data, model, cones)


def _add_shares(model: Any, extra: SelectionData) -> None:
    """Those who take part share 1 in proportion to their weights."""
    model.share = pyo.Var(model.DEVICES, bounds=(0, 1))
    model.shares_sum = pyo.Constraint(expr=pyo.quicksum(model.share.values()) == 1)

    @model.Constraint(model.DEVICES)
    def no_share_unless_selected(m: Any, i: int) -> Any:
        return m.share[i] <= m.selected[i]

    @model.Constraint(model.DEVICES)
    def least_share(m: Any, i: int) -> Any:
        return m.share[i] >= extra.least_share[i] * m.selected[i]

    @model.Constraint([(i, j) for i in model.DEVICES for j in model.DEVICES if i != j])
    def proportional(m: Any, i: int, j: int) -> Any:
        of_i, of_j = extra.pair_share[i, j], extra.pair_share[j, i]
        return of_j * m.share[i] - of_i * m.share[j] <= of_j * (1 - m.selected[j])


def _add_starts(model: Any, data: Scaled, extra: SelectionData) -> None:
    """A device that takes part starts after the lead and the uploads before its own."""
    model.lead = pyo.Var(bounds=(0, extra.longest_lead))
    model.own_lead = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    model.start = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    model.round_length = pyo.Constraint(expr=model.makespan == model.lead + uploads(model, data))

    @model.Constraint(model.DEVICES)
    def within_lead(m: Any, i: int) -> Any:
        return m.own_lead[i] <= m.lead

    @model.Constraint(model.DEVICES)
    def no_lead_unless_selected(m: Any, i: int) -> Any:
        return m.own_lead[i] <= extra.longest_lead * m.selected[i]

    @model.Constraint(model.DEVICES)
    def start_time(m: Any, i: int) -> Any:
        wait = sum(data.upload_time[j] * m.before[j, i] for j in m.DEVICES if (j, i) in m.ARCS)
        return m.start[i] == m.own_lead[i] + wait
