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
    fleet, longest = instance.fleet, instance.goal.deadline or math.inf
    size, devices = len(fleet), np.arange(len(fleet))
    selected, batch, round_time = devices, size + devices, 2 * size
    time_unit = float(np.median(fleet.upload_time))
    program = LinearProgram(
        unit=np.concatenate((np.ones(size), fleet.rate * time_unit, [time_unit])),
        lower=np.concatenate((np.full(size, 0 if instance.selects else 1), np.zeros(size + 1))),
        upper=np.concatenate((np.ones(size), fleet.max_batch, [longest])),
    )
    program.whole[selected] = True
    add_rules_of_a_round(program, instance)
    computed_in_time = [(devices, batch, 1), (devices, round_time, -fleet.rate)]
    program.add_rows(computed_in_time, at_most=np.zeros(size))
    limit_batches(program, selected, batch, np.minimum(fleet.max_batch, fleet.rate * longest))

    solved = program.minimise(np.concatenate((price, np.zeros(size + 1))), seconds)
    if solved.point is None:
        return FoundSet(None, impossible=solved.bound == math.inf)
    return FoundSet(np.flatnonzero(solved.point[selected] > 0.5), impossible=False)


def add_rules_of_a_round(program: LinearProgram, instance: Instance) -> None:
    """Someone takes part, the uploads fit, and the total batch and the constraints are met. The
    program's first variables must be who takes part, the batches and the round time."""
    fleet, rows, size = instance.fleet, instance.constraint_rows, len(instance.fleet)
    selected, entries = np.arange(size), rows.matrix.tocoo()
    program.add_rows([(0, selected, 1)], at_least=1)
    program.add_rows([(0, selected, fleet.upload_time), (0, 2 * size, -1)], at_most=0)
    if instance.goal.total_batch is not None:
        program.add_rows([(0, size + selected, 1)], at_least=instance.goal.total_batch)
    program.add_rows([(entries.row, entries.col, entries.data)], rows.at_least, rows.at_most)


def limit_batches(program: LinearProgram, selected: Rows, batch: Rows, most: Floats) -> None:
    """Where `most` is finite, a batch is at most that, and 0 unless its device takes part."""
    limited = np.flatnonzero(most < math.inf)
    each = np.arange(len(limited))
    terms = [(each, batch[limited], 1), (each, selected[limited], -most[limited])]
    program.add_rows(terms, at_most=np.zeros(len(limited)))
