"""The convex program for thousands of devices, of which few will take part.

An interior-point method takes short steps among so many variables. So it gets a few likely ones,
with the others at 0, and then more of those that would gain at its prices.
"""

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.solvers.base.options import Options
from wflopt.solvers.noniid.selection import interior_point
from wflopt.solvers.noniid.selection.interior_point import Point, Program

SOLVED_WHOLE = 600
"""Up to so many variables, one solve is quicker than several smaller ones."""
FIRST_TRIED = 200
_MOST_ROUNDS = 16
"""Each may double the number of variables, so this is enough for millions."""


def solve(
    program: Program, first_share: Floats, likely: Floats, options: Options
) -> tuple[Point, Floats]:
    """As `interior_point.solve`. The program's last two variables are not devices, and always stay.
    `likely` is a guess of each device's share."""
    size = len(first_share)
    if size <= SOLVED_WHOLE:
        return interior_point.solve(program, first_share, options)
    working = ~program.free
    working[-2:] = True
    working[:-2] |= likely > 0.5
    working[np.argpartition(-likely, FIRST_TRIED)[:FIRST_TRIED]] = True
    for _ in range(_MOST_ROUNDS):
        places = np.flatnonzero(working)
        point, start = interior_point.solve(*_part(program, first_share, places), options)
        # A device that is left out would start when the next one does.
        start = start[np.searchsorted(places, np.arange(size))]
        price = point.time_price + np.cumsum(program.rise / start)
        gain = point.weight_price * program.weight - program.cost - program.length * price
        gaining = np.flatnonzero(~working & (gain > 0))
        if gain[gaining].sum() <= program.gap_tolerance:
            break
        best_first = gaining[np.argsort(-gain[gaining] / program.length[gaining])]
        working[best_first[: len(places)]] = True
    share = np.zeros(size)
    share[places] = point.share
    return point._replace(share=share), start


def _part(program: Program, first_share: Floats, places: Rows) -> tuple[Program, Floats]:
    """The program in these variables alone, and a first point that takes no longer than before."""
    part = program._replace(
        cost=program.cost[places],
        rise=np.diff(np.cumsum(program.rise)[places], prepend=0.0),
        length=program.length[places],
        weight=program.weight[places],
        free=program.free[places],
    )
    share, is_open = first_share[places], part.free[:-2]
    if is_open.any():
        uploads = (program.length * first_share)[:-2][program.free[:-2]].sum()
        share[:-2][is_open] = min(0.5, uploads / part.length[:-2][is_open].sum())
    return part, share
