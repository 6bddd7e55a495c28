"""The best non-IID order at one first start, by dynamic programming over the devices placed.

With key_i(s) = a_i (1 + s / M_i), two rules leave few states (docs/algorithms.md proves them):
of two neighbours that start at s, the smaller key goes first; and no device goes while another
waits whose key is smaller both now and at the end of the round.
Devices with the same a and M are one *kind*, and a state counts how many of each are left.
"""

import math

import numpy as np
from numpy.typing import NDArray

from wflopt.core import Floats, Rows
from wflopt.solvers.compiled import compiled
from wflopt.solvers.interrupts import holding_interrupts
from wflopt.solvers.noniid.order_problem import OrderProblem
from wflopt.solvers.options import OUT_OF_MEMORY, LimitReachedError, Options

_WORK_PER_CALL = 20_000_000
"""Compiled code cannot be interrupted, so it returns to Python after this much work."""
_Counts = NDArray[np.int32]
_Layer = tuple[_Counts, Floats, Floats, Rows, Rows]
"""For each state: the devices left of each kind, the next start, the loss so far, the kind
placed last, and a hash of the counts."""


class OrderStates:
    def __init__(self, problem: OrderProblem, options: Options) -> None:
        self.options, self.size = options, len(problem.rows)
        a, upload_time = problem.urgency, problem.upload_time
        new_kind = np.concatenate(
            ([True], (a[1:] != a[:-1]) | (upload_time[1:] != upload_time[:-1]))
        )
        self.first = np.flatnonzero(new_kind)
        self.count = np.diff(self.first, append=self.size).astype(np.int32)
        self.urgency, self.upload_time = a[self.first], upload_time[self.first]
        # The latest that a pair of neighbours can start, after the first start.
        self.span = max(0.0, float(upload_time.sum() - 2 * upload_time.min()))
        self.visited = 0

    def best_order(self, first_start: float) -> tuple[float, Rows]:
        """The least loss and its order. Raises LimitReachedError at a limit of the options."""
        ranked = np.argsort(self.urgency * (1 + (first_start + self.span) / self.upload_time))
        kinds = (self.urgency[ranked], self.upload_time[ranked])
        none = np.zeros(1, dtype=np.int64)
        layer = (
            self.count[ranked].reshape(1, -1),
            np.array([float(first_start)]),
            np.zeros(1),
            none - 1,
            none,
        )
        trails, placed, states = [], 0, 0
        while placed < self.size:
            self.options.check_limits(32 * states)
            room = self.options.memory_limit * 1e6 - 32 * states
            with holding_interrupts():
                layer, trail, placed = _advance(*kinds, layer, placed, self.size, states, room)
            if len(layer[1]) == 0:
                raise LimitReachedError(OUT_OF_MEMORY)
            trails.append(trail)
            states += len(trail)
        self.visited += states
        sequence = ranked[_trace_back(np.concatenate(trails), self.size)]
        # The devices of a kind stand together in the base order, and take its turns one by one.
        order = np.empty(self.size, dtype=np.int64)
        order[np.argsort(sequence, kind="stable")] = np.arange(self.size)
        return float(layer[2][0]), order


@compiled
def _advance(
    urgency: Floats,
    upload_time: Floats,
    layer: _Layer,
    placed: int,
    size: int,
    states: int,
    room: float,
) -> tuple[_Layer, Rows, int]:
    """Place more devices. Each new state gets a row (its parent's row, its kind) in the trail.
    The layer comes back empty if it would not fit into `room` bytes."""
    slope = urgency / upload_time
    trail, work = [0][:0], 0
    while placed < size and work < _WORK_PER_CALL and len(layer[1]):
        width = len(layer[1])
        moves = _allowed_moves(urgency, slope, upload_time, layer, room / 200)
        layer, parent = _merge_moves(urgency, upload_time, layer, moves, room / 2)
        for state in range(len(parent)):
            trail.append(states - width + parent[state])
            trail.append(layer[3][state])
        states += len(parent)
        work += (width + len(moves)) * len(urgency)
        placed += 1
    return layer, np.array(trail).reshape(-1, 2), placed


@compiled
def _allowed_moves(
    urgency: Floats, slope: Floats, upload_time: Floats, layer: _Layer, most: float
) -> list[tuple[int, int]]:
    """The pairs (state, kind) that both rules allow. Kinds come by rising key at the end."""
    left, start, _, last, _ = layer
    moves = [(0, 0)][:0]
    for state in range(len(start)):
        now, previous, least_key = start[state], last[state], math.inf
        for kind in range(len(urgency)):
            key = urgency[kind] + slope[kind] * now if left[state, kind] else math.inf
            if key >= least_key:
                continue
            least_key = key
            if previous >= 0:
                then = now - upload_time[previous]
                # The margin covers rounding: only a swap that surely gains is ruled out.
                swapped = urgency[kind] + slope[kind] * then + 1e-12 * key
                if swapped < urgency[previous] * (1 - 1e-12) + slope[previous] * (
                    then - 1e-12 * now
                ):
                    continue
            moves.append((state, kind))
        if len(moves) > most:
            return moves[:0]
    return moves


@compiled
def _merge_moves(
    urgency: Floats, upload_time: Floats, layer: _Layer, moves: list[tuple[int, int]], room: float
) -> tuple[_Layer, Rows]:
    """The next layer, with the cheapest move into each state, and each state's parent."""
    left, start, loss, _, code = layer
    parent, last = np.empty(len(moves), np.int64), np.empty(len(moves), np.int64)
    new_loss, new_code = np.empty(len(moves)), np.empty(len(moves), np.int64)
    table, width = np.full(2 * len(moves) + 1, -1), 0
    for state, kind in moves:
        hashed = code[state] + _scramble(kind)
        slot = hashed % len(table)
        while table[slot] >= 0:
            other = table[slot]
            if new_code[other] == hashed and _meet(
                left[state], kind, left[parent[other]], last[other]
            ):
                break
            slot = (slot + 1) % len(table)
        twin = table[slot]
        if twin < 0:
            twin = table[slot] = width
            new_loss[twin], new_code[twin], width = math.inf, hashed, width + 1
        cost = loss[state] + urgency[kind] / start[state]
        if cost < new_loss[twin]:
            parent[twin], last[twin], new_loss[twin] = state, kind, cost

    if left.itemsize * len(urgency) * width > room:
        width = 0
    new_left, new_start = np.empty((width, len(urgency)), np.int32), np.empty(width)
    for state in range(width):
        source, target = left[parent[state]], new_left[state]
        for kind in range(len(urgency)):
            target[kind] = source[kind]
        target[last[state]] -= 1
        new_start[state] = start[parent[state]] + upload_time[last[state]]
    return (new_left, new_start, new_loss[:width], last[:width], new_code[:width]), parent[:width]


@compiled
def _meet(one: _Counts, one_kind: int, other: _Counts, other_kind: int) -> bool:
    """Do these two moves lead to the same state? Equal hashes alone would be no proof."""
    differences = 0
    for kind in range(len(one)):
        differences += one[kind] - (kind == one_kind) != other[kind] - (kind == other_kind)
    return differences == 0


@compiled
def _scramble(kind: int) -> int:
    """A well-mixed code for each kind; the product wraps around on purpose."""
    code = (kind + 1) * 0x2545F4914F6CDD1D
    return (code ^ (code >> 29)) * 0x2545F4914F6CDD1D >> 24


@compiled
def _trace_back(trail: Rows, size: int) -> Rows:
    sequence, state = np.empty(size, np.int64), len(trail) - 1
    for position in range(size - 1, -1, -1):
        state, sequence[position] = trail[state, 0], trail[state, 1]
    return sequence
