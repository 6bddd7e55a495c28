"""The variables and rows that several Pyomo models share."""

import math
from itertools import combinations, permutations
from typing import Any

import numpy as np
import pyomo.environ as pyo

from wflopt.formulations.data.precedence import Precedence
from wflopt.formulations.data.scaling import Scaled
from wflopt.formulations.pyomo.cone import Cone


def new_model(name: str, data: Scaled) -> Any:
    model = pyo.ConcreteModel(name)
    model.DEVICES = pyo.Set(initialize=range(data.size))
    return model


def add_selection(model: Any, data: Scaled) -> None:
    """Someone takes part, and the round ends within the horizon."""
    model.selected = pyo.Var(model.DEVICES, domain=pyo.Binary)
    model.scaled_round_time = pyo.Var(bounds=(0, data.horizon))
    model.round_time = pyo.Expression(expr=data.time_unit * model.scaled_round_time)
    model.someone = pyo.Constraint(expr=pyo.quicksum(model.selected.values()) >= 1)


def uploads(model: Any, data: Scaled) -> Any:
    """The upload time of all who take part."""
    return pyo.quicksum(data.upload_time[i] * model.selected[i] for i in model.DEVICES)


def add_before(model: Any, precedence: Precedence, arcs: Any) -> None:
    """A binary for each of these ordered pairs, with no three of them in a cycle."""
    model.ARCS = pyo.Set(initialize=list(map(tuple, np.argwhere(arcs).tolist())), dimen=2)
    model.before = pyo.Var(model.ARCS, domain=pyo.Binary)
    for i, j in np.argwhere(arcs & precedence.forced).tolist():
        model.before[i, j].domain = pyo.UnitInterval  # The set decides it, so spare the branch.

    @model.Constraint(list(map(tuple, precedence.cycles().tolist())))
    def no_cycle(m: Any, i: int, j: int, k: int) -> Any:
        around = (m.before[arc] if arc in m.ARCS else 1 for arc in ((i, j), (j, k), (k, i)))
        return sum(around) <= 2


def _ordered(model: Any, i: int, j: int) -> Any:
    """1 if either device is before the other."""
    return sum(model.before[arc] for arc in ((i, j), (j, i)) if arc in model.ARCS)


def add_order_if_both(model: Any, precedence: Precedence) -> None:
    """Two devices that take part are ordered, one way or the other."""
    add_before(model, precedence, precedence.possible)

    @model.Constraint(list(combinations(model.DEVICES, 2)))
    def ordered_if_both(m: Any, i: int, j: int) -> Any:
        return _ordered(m, i, j) >= m.selected[i] + m.selected[j] - 1


def add_no_other_order(model: Any) -> None:
    """A device that is left out is in no pair, and no pair is ordered both ways."""

    @model.Constraint(list(permutations(model.DEVICES, 2)))
    def ordered_only_if_selected(m: Any, i: int, j: int) -> Any:
        return _ordered(m, i, j) <= m.selected[i]


def add_batch_variables(model: Any, data: Scaled) -> None:
    """`batch` is the same in samples, for constraints."""
    model.scaled_batch = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)

    @model.Expression(model.DEVICES)
    def batch(m: Any, i: int) -> Any:
        return data.batch_unit[i] * m.scaled_batch[i]


def add_batches(model: Any, data: Scaled) -> None:
    """Only a device that takes part has a batch, and no more than its cap."""
    add_batch_variables(model, data)
    big_m = data.largest_batch

    @model.Constraint(model.DEVICES)
    def no_batch_unless_selected(m: Any, i: int) -> Any:
        return m.scaled_batch[i] <= big_m[i] * m.selected[i]


def add_goal_on_total_batch(model: Any, data: Scaled) -> list[Cone]:
    """The objective of problem (3), in a model that has batches."""
    samples = pyo.quicksum(model.scaled_batch.values())
    time_cost = data.time_weight * model.scaled_round_time
    if data.total_batch is not None:
        model.enough_samples = pyo.Constraint(expr=samples >= data.total_batch)
        model.cost = pyo.Objective(expr=time_cost)
        return []
    model.loss = pyo.Var(domain=pyo.NonNegativeReals)
    model.cost = pyo.Objective(expr=model.loss + time_cost)
    return [Cone("loss", model.loss, samples, math.sqrt(data.loss_weight))]
