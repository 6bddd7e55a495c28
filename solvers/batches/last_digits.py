"""A schedule whose numbers were rounded to write them down, and a real one that they stand for."""

import numpy as np

from wflopt.core import Floats, Instance, Schedule
from wflopt.core.checker import accepts, check_order
from wflopt.formulations.data.constraints import upper_rows
from wflopt.solvers.base.linear import LinearProgram, LinearRows


def within_rounding(instance: Instance, written: Schedule, leeway: Floats) -> Schedule:
    """The nearest feasible schedule, or else the written one, for the checker to name its fault.

    `leeway` has a row each for the batches, the starts and the ends: how far each may move.
    """
    if accepts(instance, written) or not leeway.any():
        return written
    check_order(instance, written.order)
    if nearest := _nearest(instance, written, leeway):
        return nearest
    # Of two starts that round to the same number, the shorter upload is the likelier to be first.
    by_length = np.lexsort((instance.fleet.upload_time[written.order], written.upload_start))
    if np.array_equal(written.order[by_length], written.order):
        return written
    columns = {name: one[by_length] for name, one in vars(written).items() if one is not None}
    return _nearest(instance, Schedule(**columns), leeway[:, by_length]) or written


def _nearest(instance: Instance, written: Schedule, leeway: Floats) -> Schedule | None:
    size, fleet = len(written), instance.fleet
    numbers = np.concatenate((written.batch, written.upload_start))
    room = np.concatenate((0 * leeway[0] if instance.integer else leeway[0], leeway[1]))
    rules = _rules(instance, written, leeway[2])

    # The variables are the moves, up and then down, so that a tolerance is a share of those.
    up, unit = np.arange(2 * size), np.tile(np.where(room > 0, room, 1), 2)
    program = LinearProgram(unit, np.zeros(4 * size), np.append(room, np.clip(numbers, 0, room)))
    moves = [
        (rules.row, rules.column, rules.coefficient),
        (rules.row, rules.column + len(up), -rules.coefficient),
    ]
    as_written = rules.sums(numbers)
    program.add_rows(moves, rules.at_least - as_written, rules.at_most - as_written)
    if (move := program.minimise(1 / unit).point) is None:
        return None
    batch, start = np.split(numbers + move[up] - move[len(up) + up], 2)
    moved = Schedule(written.order, np.minimum(batch, fleet.max_batch[written.order]), start)
    return moved if accepts(instance, moved) else None


def _rules(instance: Instance, written: Schedule, leeway_of_ends: Floats) -> LinearRows:
    """Over the batches and then the starts, in upload order."""
    fleet, goal, order, rules = instance.fleet, instance.goal, written.order, LinearRows()
    place, upload_time = np.arange(len(order)), fleet.upload_time[order]
    batch, start = place, place + len(order)
    rules.add_rows([(place, batch, 1)], at_most=fleet.max_batch[order])
    rules.add_rows([(place, batch, 1), (place, start, -fleet.rate[order])], at_most=0 * place)
    rules.add_rows([(place[:-1], start[1:], 1), (place[:-1], start[:-1], -1)], upload_time[:-1])
    if written.upload_end is not None:
        implied = written.upload_end - upload_time
        rules.add_rows([(place, start, 1)], implied - leeway_of_ends, implied + leeway_of_ends)
    if goal.deadline is not None:
        rules.add_rows([(0, start[-1], 1)], at_most=goal.deadline - upload_time[-1])
    if goal.total_batch is not None:
        rules.add_rows([(0, batch, 1)], at_least=goal.total_batch)
    if instance.constraints:
        rows = upper_rows(instance)
        of_batches, each = rows.batch[:, order].tocoo(), np.arange(len(rows.limit))
        left = rows.limit - rows.selected[:, order].sum(axis=1) - rows.round_time * upload_time[-1]
        terms = [
            (of_batches.row, of_batches.col, of_batches.data),
            (each, start[-1], rows.round_time),
        ]
        # The checker alone judges a row about the set, since nothing can move in it.
        can_move = rows.on_batches | (rows.round_time != 0)
        rules.add_rows(terms, at_most=np.where(can_move, left, np.inf))
    return rules
