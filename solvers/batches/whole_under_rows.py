"""Whole batches for a given order under constraints, by integer programs.

At whole numbers, a / x is the highest of the lines through its values at k and k + 1. Some of these
lines never overcharge, so each program gives a bound, and lines are added where its solution lies.
"""

import math
from dataclasses import replace

import numpy as np

from wflopt.core import Floats, Instance
from wflopt.core.checker import accepts
from wflopt.solvers.base.linear import LinearProgram, has_time_to_solve
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.order_program import FIRST_START, Found, OrderProgram

_PRECISION = 1e-7
_MOST_SOLVES = 20
_FARTHEST_LINE = 1000
"""One that is further from the centre, as a ratio, only makes the program hard to solve."""


def search_whole_batches(
    instance: Instance, program: OrderProgram, fractional: Found, options: Options
) -> Found:
    """The unknowns are changes to the fractional optimum, rounded down. So one sample stays above
    the solver's tolerance, however large the batches are."""
    assert fractional.schedule is not None
    start, batch = fractional.schedule.upload_start[0], fractional.schedule.batch
    centre = program.point(start, np.maximum(np.floor(batch), 1))
    at_centre, numerator = centre[program.lossy], program.numerator[program.lossy]
    unit = np.concatenate((np.ones(program.unknowns), numerator / at_centre / (at_centre + 1)))
    unit[FIRST_START] = 1 / program.rate.max()
    moves = program.moves_from(centre, unit)
    moves.whole[program.batches] = True
    cost = np.append(program.slope, np.ones(len(numerator)))

    found = Found(bound=fractional.bound)

    def offer(first_start: float, batch: Floats) -> None:
        earliest = (batch / program.rate - program.wait).max()
        for tried_start in (earliest, max(earliest, first_start)):
            point = program.point(tried_start, batch)
            if accepts(instance, schedule := program.schedule_at(point)):
                found.offer(schedule, program.cost(point))

    point = centre
    offer(start, centre[program.batches])
    tried: set[bytes] = set()
    while len(tried) < _MOST_SOLVES and point[program.lossy].tobytes() not in tried:
        tried.add(point[program.lossy].tobytes())
        _add_lines(moves, program, at_centre, around=point[program.lossy])
        if not has_time_to_solve(options, len(moves), len(moves.row)):
            return replace(found, stopped=True)
        gap = _PRECISION / 2 * fractional.cost
        solved = moves.minimise(cost, options.seconds_left, gap)
        if solved.point is None:
            # Lines alone cut off no solution.
            if solved.bound == math.inf and len(tried) == 1 and found.schedule is None:
                return Found(bound=math.inf)
            break
        found.raise_bound(program.cost(centre) + solved.bound - gap / 10)
        moved = centre + solved.point[: program.unknowns]
        batch = moved[program.batches].round()
        point = program.point(moved[FIRST_START], batch)
        offer(moved[FIRST_START], batch)
        if program.is_close(found, _PRECISION) or options.out_of_time:
            break
    return found


def _add_lines(moves: LinearProgram, program: OrderProgram, centre: Floats, around: Floats) -> None:
    """At distances of 1, 2, 4 and so on. The variable for a term is its change from the centre."""
    distances = 2.0 ** np.arange(math.log2(around.max(initial=1)) + 2)
    everywhere = around + np.concatenate((-distances, [0], distances))[:, None]
    is_near = (everywhere * _FARTHEST_LINE >= centre) & (everywhere <= _FARTHEST_LINE * centre)
    term, k = np.nonzero(is_near)[1], everywhere[is_near]
    rows, at = np.arange(len(k)), centre[term]
    fall = program.numerator[program.lossy[term]] / (k * (k + 1))
    terms = [(rows, program.unknowns + term, 1), (rows, program.lossy[term], fall)]
    moves.add_rows(terms, at_least=fall * (at - k) * (k + 1 - at) / at)
