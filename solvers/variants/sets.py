"""Which devices could take part under the constraints, leaving the upload order aside."""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Instance, Rows
from wflopt.solvers.base.linear import LinearProgram


class FoundSet(NamedTuple):
    devices: Rows | None
    impossible: bool
    """No set will do, so the instance has no schedule."""


def cheapest_set(instance: Instance, price: Floats, seconds: float) -> FoundSet:
    """The set with the least total price that could meet the constraints if each device had the
    whole round to compute. Every schedule's set does, but not every such set has a schedule."""
    fleet, goal = instance.fleet, instance.goal
    size, devices = len(fleet), np.arange(len(fleet))
    selected, batch, round_time = devices, size + devices, 2 * size
    time_unit = float(np.median(fleet.upload_time))
    longest = math.inf if goal.deadline is None else goal.deadline
    program = LinearProgram(
        unit=np.concatenate((np.ones(size), fleet.rate * time_unit, [time_unit])),
        lower=np.concatenate((np.full(size, 0 if instance.selects else 1), np.zeros(size + 1))),
        upper=np.concatenate((np.ones(size), fleet.max_batch, [longest])),
    )
    program.whole[selected] = True
    program.add_rows([(0, selected, 1)], at_least=1)
    program.add_rows([(0, selected, fleet.upload_time), (0, round_time, -1)], at_most=0)
    computed_in_time = [(devices, batch, 1), (devices, round_time, -fleet.rate)]
    program.add_rows(computed_in_time, at_most=np.zeros(size))
    most = np.minimum(fleet.max_batch, fleet.rate * longest)
    if len(limited := np.flatnonzero(np.isfinite(most))):
        places = np.arange(len(limited))
        only_if_selected = [(places, batch[limited], 1), (places, limited, -most[limited])]
        program.add_rows(only_if_selected, at_most=np.zeros(len(limited)))
    if goal.total_batch is not None:
        program.add_rows([(0, batch, 1)], at_least=goal.total_batch)
    add_constraints(program, instance)

    solved = program.minimise(np.concatenate((price, np.zeros(size + 1))), seconds)
    if solved.point is None:
        return FoundSet(None, impossible=solved.bound == math.inf)
    return FoundSet(np.flatnonzero(solved.point[selected] > 0.5), impossible=False)


def add_constraints(program: LinearProgram, instance: Instance) -> None:
    """The program's first variables must be who takes part, the batches and the round time."""
    rows, size = instance.constraint_rows, len(instance.fleet)
    of_selected, of_batch = rows.selected.tocoo(), rows.batch.tocoo()
    terms = [
        (of_selected.row, of_selected.col, of_selected.data),
        (of_batch.row, size + of_batch.col, of_batch.data),
        (np.arange(len(rows)), 2 * size, rows.round_time),
    ]
    program.add_rows(terms, rows.at_least, rows.at_most)
