"""The compiled random walk over schedules, for fleets too large for the search over subsets.

It accepts late (Burke and Bykov's rule): a random move is taken if it leaves the cost no higher
than it is now, or lower than it was a fixed number of moves ago. That needs no temperature, and
so works in any units.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from wflopt.core import Floats, Rows
from wflopt.core import objective as formulas
from wflopt.core.compiled import compiled, inlined, subroutine
from wflopt.core.objective import Columns, Objective

_FARTHEST = 100
"""No device moves by more places at once."""
_SHORT_ORDER = 6
"""A move that changes the set or the time takes a pass over the order. Up to this length every
second move is one, and beyond it they get rarer."""
_LEAST_NUDGE = 1e-4
"""The first start changes by a share between this and 1."""


class Position(NamedTuple):
    """A schedule, apart from its order, with the sums that give its cost."""

    size: int
    """So many devices take part."""
    first_start: float
    uploads: float
    terms: float
    weight: float
    drift: float


@compiled
def walk(
    devices: Columns,
    objective: Objective,
    line: Rows,
    size: int,
    first_start: float,
    history: Floats,
    work: int,
    rng: Generator,
) -> tuple[int, float, float, Rows, float]:
    """Go on from `line`: the `size` devices that take part, in order, and then the others.

    `history` holds the latest costs, oldest first, and `work` is about the number of terms to
    compute. Returns the size and first start reached; then the least cost seen, with its order
    and first start.
    """
    starts = np.empty(len(line))
    here = _position(devices, objective, line[:size], first_start)
    _fill_starts(devices, line[:size], here.first_start, starts)
    cost = _cost(objective, here)
    least, best_order, best_start = cost, line[:size].copy(), here.first_start
    trial = np.empty_like(line)
    only_reorders = not objective.selects and objective.time_weight == 0
    moves = 0
    while work > 0:
        earlier = history[moves % len(history)]
        reorders = only_reorders or rng.random() * (here.size + _SHORT_ORDER) > _SHORT_ORDER
        if reorders and here.size > 1:
            first, last = _reorder(line, here.size, trial, rng)
            work -= 2 * (last - first)
            terms = here.terms + _change(
                devices, objective, line, trial, first, last, starts[first]
            )
            there = Position(
                here.size, here.first_start, here.uploads, terms, here.weight, here.drift
            )
            new_cost = _cost(objective, there)
            if new_cost <= cost or new_cost < earlier:
                for place in range(first, last):
                    line[place] = trial[place]
                _fill_starts(devices, line[first:last], starts[first], starts[first:])
                here, cost = there, new_cost
        else:
            there, joining, leaving = _reshape(devices, objective, line, here, trial, rng)
            work -= 2 * here.size
            new_cost = _cost(objective, there)
            if new_cost <= cost or new_cost < earlier:
                _take_set(line, here.size, trial[: there.size], joining, leaving)
                _fill_starts(devices, line[: there.size], there.first_start, starts)
                here, cost = there, new_cost
        if cost < least:
            least, best_order, best_start = cost, line[: here.size].copy(), here.first_start
            work -= here.size // 8  # A copy is that much quicker than a term.
        history[moves % len(history)] = min(earlier, cost)
        moves += 1
    latest = history.copy()
    for place in range(len(history)):
        history[place] = latest[(place + moves) % len(history)]
    return here.size, here.first_start, least, best_order, best_start


@inlined
def _reorder(line: Rows, size: int, trial: Rows, rng: Generator) -> tuple[int, int]:
    """Swap two devices, or move one to the other's place. Writes only the places that change to
    `trial`, and returns their range."""
    distance = 1 + _mostly_small(min(size - 1, _FARTHEST), rng)
    first = _any_below(size - distance, rng)
    last = first + distance
    kind = rng.random()
    if kind < 0.5:
        for place in range(first + 1, last):
            trial[place] = line[place]
        trial[first], trial[last] = line[last], line[first]
    elif kind < 0.75:
        for place in range(first, last):
            trial[place] = line[place + 1]
        trial[last] = line[first]
    else:
        for place in range(first, last):
            trial[place + 1] = line[place]
        trial[first] = line[last]
    return first, last + 1


@inlined
def _change(
    devices: Columns,
    objective: Objective,
    line: Rows,
    trial: Rows,
    first: int,
    last: int,
    start: float,
) -> float:
    """What a new order of some places adds to the sum of terms. No other device's start moves."""
    change, old_start, new_start = 0.0, start, start
    for place in range(first, last):
        old, new = line[place], trial[place]
        change += _term(devices, objective, new, _batch(devices, objective, new, new_start))
        change -= _term(devices, objective, old, _batch(devices, objective, old, old_start))
        old_start += devices.upload_time[old]
        new_start += devices.upload_time[new]
    return change


@inlined
def _reshape(
    devices: Columns, objective: Objective, line: Rows, here: Position, trial: Rows, rng: Generator
) -> tuple[Position, int, int]:
    """Add a device, drop one, do both, or only change the time. Writes the order to `trial`.
    Returns it as a position, and the places in `line` of who joins and who leaves, or -1."""
    joining = leaving = -1
    if objective.selects and here.size < len(line) and rng.random() < 0.7:
        joining = here.size + _mostly_small(len(line) - here.size, rng)
    if objective.selects and (here.size > 1 or joining >= 0) and rng.random() < 0.7:
        leaving = _mostly_small(here.size, rng)
    new_place = leaving if leaving >= 0 and rng.random() < 0.5 else _any_below(here.size + 1, rng)
    size, uploads = 0, 0.0
    for place in range(here.size + 1):
        if joining >= 0 and place == new_place:
            trial[size] = line[joining]
            size += 1
        if place < here.size and place != leaving:
            trial[size] = line[place]
            size += 1
    for place in range(size):
        uploads += devices.upload_time[trial[place]]

    first_start = here.first_start
    if objective.selects and (objective.time_weight == 0 or rng.random() < 0.5):
        first_start += here.uploads - uploads  # The round keeps its length.
    if objective.time_weight > 0 and (joining == leaving or rng.random() < 0.5):
        nudge = _LEAST_NUDGE ** rng.random() * (1 if rng.random() < 0.5 else -1)
        first_start += nudge * (abs(first_start) + devices.upload_time[trial[0]])
    return _position(devices, objective, trial[:size], first_start), joining, leaving


@inlined
def _take_set(line: Rows, size: int, order: Rows, joining: int, leaving: int) -> None:
    """Put a new order at the head of the line, and keep everyone else behind it."""
    if joining >= 0:
        line[joining] = line[leaving] if leaving >= 0 else line[size]
    elif leaving >= 0:
        line[size - 1] = line[leaving]
    for place in range(len(order)):
        line[place] = order[place]


@subroutine
def _position(devices: Columns, objective: Objective, order: Rows, first_start: float) -> Position:
    """If time has a price, the first start moves up as far as the batches allow."""
    uploads, terms, weight, drift, idle = 0.0, 0.0, 0.0, 0.0, math.inf
    for i in order:
        batch = _batch(devices, objective, i, first_start + uploads)
        idle = min(idle, first_start + uploads - batch / devices.rate[i])
        terms += _term(devices, objective, i, batch)
        uploads += devices.upload_time[i]
        weight += devices.weight[i]
        drift += devices.weight[i] * devices.drift[i]
    if objective.time_weight > 0:
        first_start -= idle
    return Position(len(order), first_start, uploads, terms, weight, drift)


@subroutine
def _cost(objective: Objective, at: Position) -> float:
    """The controllable cost; infinite if some device starts too early."""
    if not math.isfinite(at.terms):
        return math.inf
    drift, uploads = (at.drift, at.uploads) if objective.selects else (0.0, 0.0)
    return float(formulas.cost(objective, at.terms, at.weight, drift, at.first_start + uploads))


@subroutine
def _batch(devices: Columns, objective: Objective, i: int, start: float) -> float:
    return float(formulas.finished_batch(objective, devices.rate[i], devices.cap[i], start))


@subroutine
def _term(devices: Columns, objective: Objective, i: int, batch: float) -> float:
    if batch < 0 or (objective.whole and batch == 0):
        return math.inf
    return float(formulas.term(objective, devices.weight[i], batch))


@subroutine
def _fill_starts(devices: Columns, order: Rows, start: float, starts: Floats) -> None:
    for place, i in enumerate(order):
        starts[place] = start
        start += devices.upload_time[i]


@subroutine
def _any_below(count: int, rng: Generator) -> int:
    return int(rng.random() * count)


@subroutine
def _mostly_small(count: int, rng: Generator) -> int:
    """Below `count`; in the first quarter half of the time."""
    return int(rng.random() ** 2 * count)
