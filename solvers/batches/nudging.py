"""A solver holds rows less tightly than the checker, so its solution may need a nudge."""

import math

import numpy as np

from wflopt.core import Floats, Instance, Schedule
from wflopt.core.checker import accepts
from wflopt.core.tolerances import SHORT_ROUNDING
from wflopt.solvers.base.linear import has_time_to_solve
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.order_program import FIRST_START, OrderProgram

_MOST_NUDGES = 3
_AS_GOOD_AS_ZERO = 1e-9
"""An unknown this far below its unit is probably a solver's rounding."""
_NEARBY = 1e-5
"""As a share of the round time, and of the total batch."""


def nudged(instance: Instance, schedule: Schedule) -> Schedule:
    """A model's schedule itself, or if it narrowly breaks a rule, a nearby one that does not."""
    if not instance.constraints or not schedule.batch.any() or accepts(instance, schedule):
        return schedule
    program = OrderProgram(instance, schedule.order)
    rough = program.point_of(schedule)
    size = np.full(len(rough), schedule.batch.sum())
    size[FIRST_START] = rough[FIRST_START] + program.uploads
    point = nudged_point(program, rough, size, Options(math.inf), keep_batches=instance.integer)
    if point is None or (np.abs(point - rough) > _NEARBY * size).any():
        return schedule
    return program.schedule_at(point)


def nudged_point(
    program: OrderProgram, rough: Floats, unit: Floats, options: Options, keep_batches: bool = False
) -> Floats | None:
    """About the nearest point whose schedule the checker accepts, if one is found."""
    if not np.isfinite(rough).all():
        return None
    point = np.maximum(rough, 0)
    if program.instance.pooled and not keep_batches:
        is_noise = point[program.batches] < _AS_GOOD_AS_ZERO * unit[program.batches]
        point[program.batches[is_noise]] = 0
    for _ in range(_MOST_NUDGES):
        if accepts(program.instance, schedule := program.schedule_at(point)):
            return program.point_of(schedule)
        if not has_time_to_solve(options, len(program), len(program.row)):
            return None
        move = _least_move(program, point, np.where(point > 0, point, unit), options, keep_batches)
        if move is None:
            return None
        point = np.where(point + move > 10 * SHORT_ROUNDING * point, point + move, 0)
    return None


def _least_move(
    program: OrderProgram, point: Floats, unit: Floats, options: Options, keep_batches: bool
) -> Floats | None:
    """The program's unit is the worst miss, so that its own tolerance is far below that."""
    sums, sizes = program.sums(point), program.sizes(unit)
    missed = np.maximum(program.at_least - sums, sums - program.at_most)
    worst = (missed[sizes > 0] / sizes[sizes > 0]).max()
    if not worst > 0:
        return None
    moves = program.moves_from(point, np.tile(worst * unit, 2))
    if keep_batches:
        moves.lower[program.batches] = moves.upper[program.batches] = 0
    change, zeros = np.arange(len(point)), np.zeros(len(point))
    size_of_change = change + len(point)
    for sign in (1, -1):
        moves.add_rows([(change, size_of_change, 1), (change, change, sign)], at_least=zeros)
    found = moves.minimise(np.append(zeros, 1 / unit), options.seconds_left).point
    return None if found is None else found[change]
