"""The best non-IID order at one first start, by dynamic programming over the devices placed.

With key_i(s) = a_i (1 + s / M_i), two rules leave few states (see docs/algorithms-noniid.md):
of two neighbours that start at s, the smaller key goes first; and no device goes while another
waits whose key is smaller both now and at the end of the round.
Devices with the same a and M are one *kind*, and a state counts how many of each are left.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wflopt.core import Floats, Rows
from wflopt.core.compiled import compiled, inlined
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.base.options import OUT_OF_MEMORY, LimitReachedError, Options
from wflopt.solvers.base.order_problem import OrderProblem

_STEPS_PER_CALL = 20_000_000
"""Compiled code cannot be interrupted, so it returns to Python after this many steps."""
_NONE = -1
_MIXER = 0x2545F4914F6CDD1D
"""A large odd number, so that a product with it spreads a small number over all 64 bits."""

# The memory limit is shared out by these.
_BYTES_PER_STATE = 32
"""Its row of the trail, and the copy that joining the trails makes."""
_BYTES_PER_MOVE = 200
"""The move and its entries in the merge, with room for the lists to grow."""
_LAYERS_AT_ONCE = 2

_Counts = NDArray[np.int32]
_Move = tuple[int, int]
"""A state, and the kind that it places next."""


class _Kinds(NamedTuple):
    """By rising key at the end of the round."""

    urgency: Floats
    upload_time: Floats
    key_slope: Floats
    """a / M, so that key(s) = urgency + key_slope s."""


class _Layer(NamedTuple):
    """The states in which the same number of devices is placed, with an entry for each."""

    left: _Counts
    """How many devices of each kind are still to be placed."""
    next_start: Floats
    loss: Floats
    """Of the devices placed so far."""
    last_kind: Rows
    hashed: Rows
    """A hash of the counts."""


class OrderStates:
    def __init__(self, problem: OrderProblem, options: Options) -> None:
        self.options, self.size = options, len(problem.rows)
        urgency, upload_time = problem.urgency, problem.upload_time
        differs = (urgency[1:] != urgency[:-1]) | (upload_time[1:] != upload_time[:-1])
        first_of_kind = np.flatnonzero(np.concatenate(([True], differs)))
        self.count = np.diff(first_of_kind, append=self.size).astype(np.int32)
        self.urgency, self.upload_time = urgency[first_of_kind], upload_time[first_of_kind]
        # The latest that a pair of neighbours can start, after the first start.
        self.span = max(0.0, float(upload_time.sum() - 2 * upload_time.min()))
        self.visited = 0

    def best_order(self, first_start: float) -> tuple[float, Rows]:
        """The least loss and its order. Raises LimitReachedError at a limit of the options."""
        ranked = np.argsort(self.urgency * (1 + (first_start + self.span) / self.upload_time))
        urgency, upload_time = self.urgency[ranked], self.upload_time[ranked]
        kinds = _Kinds(urgency, upload_time, key_slope=urgency / upload_time)
        nobody_placed = _Layer(
            left=self.count[ranked].reshape(1, -1),
            next_start=np.array([float(first_start)]),
            loss=np.zeros(1),
            last_kind=np.array([_NONE]),
            hashed=np.zeros(1, dtype=np.int64),
        )
        loss, trail = self._place_everyone(kinds, nobody_placed)
        sequence = ranked[_trace_back(trail, self.size)]
        # The devices of a kind stand together in the base order, and take its turns one by one.
        order = np.empty(self.size, dtype=np.int64)
        order[np.argsort(sequence, kind="stable")] = np.arange(self.size)
        return loss, order

    def _place_everyone(self, kinds: _Kinds, layer: _Layer) -> tuple[float, Rows]:
        """The loss of the one last state, and the trail of all states."""
        trails, placed, states = [], 0, 0
        while placed < self.size:
            self.options.raise_at_limit(_BYTES_PER_STATE * states)
            free_bytes = self.options.memory_limit * 1e6 - _BYTES_PER_STATE * states
            layer, trail, placed = _advance(kinds, layer, placed, self.size, states, free_bytes)
            if len(layer.loss) == 0:
                raise LimitReachedError(OUT_OF_MEMORY)
            trails.append(trail)
            states += len(trail)
        self.visited += states
        return float(layer.loss[0]), np.concatenate(trails)


@compiled
def _advance(
    kinds: _Kinds, layer: _Layer, placed: int, size: int, states: int, free_bytes: float
) -> tuple[_Layer, Rows, int]:
    """Place more devices. Each new state gets a row (its parent's row, its kind) in the trail.
    The layer comes back empty if it would not fit into `free_bytes`."""
    trail = [0 for _ in range(0)]  # Empty, and Numba can tell its type.
    steps = 0
    while placed < size and steps < _STEPS_PER_CALL and len(layer.loss) > 0:
        width = len(layer.loss)
        moves = _allowed_moves(kinds, layer, free_bytes / _BYTES_PER_MOVE)
        layer, parent = _next_layer(kinds, layer, moves, free_bytes / _LAYERS_AT_ONCE)
        for state in range(len(parent)):
            trail.append(states - width + parent[state])
            trail.append(layer.last_kind[state])
        states += len(parent)
        steps += (width + len(moves)) * len(kinds.urgency)
        placed += 1
    return layer, np.array(trail).reshape(-1, 2), placed


@inlined
def _allowed_moves(kinds: _Kinds, layer: _Layer, most: float) -> list[_Move]:
    """The moves that both rules allow, or none if there are more than `most`."""
    urgency, upload_time, key_slope = kinds
    left, next_start, _, last_kind, _ = layer
    moves = [(0, 0) for _ in range(0)]
    for state in range(len(next_start)):
        now, previous = next_start[state], last_kind[state]
        counts, least_key = left[state], math.inf
        for kind in range(len(urgency)):
            if counts[kind] == 0:
                continue
            key = urgency[kind] + key_slope[kind] * now
            if key >= least_key:
                continue  # An earlier kind has a smaller key both now and at the end.
            least_key = key
            if previous != _NONE:
                then = now - upload_time[previous]
                key_then = urgency[kind] + key_slope[kind] * then + LONG_ROUNDING * key
                previous_key = urgency[previous] * (1 - LONG_ROUNDING)
                previous_key += key_slope[previous] * (then - LONG_ROUNDING * now)
                if key_then < previous_key:
                    continue  # It should have gone before its neighbour.
            moves.append((state, kind))
        if len(moves) > most:
            return moves[:0]
    return moves


@inlined
def _next_layer(
    kinds: _Kinds, layer: _Layer, moves: list[_Move], free_bytes: float
) -> tuple[_Layer, Rows]:
    """The states after these moves and each one's parent, or none if they would not fit into
    `free_bytes`. Of the moves that leave the same devices, the cheapest is kept."""
    urgency, upload_time, _ = kinds
    old_left, old_start, old_loss, _, old_hashed = layer
    parent, last_kind = np.empty(len(moves), np.int64), np.empty(len(moves), np.int64)
    loss, hashed = np.empty(len(moves)), np.empty(len(moves), np.int64)
    table = np.full(2 * len(moves) + 1, _NONE)  # A hash table of states, at most half full.
    width = 0
    for state, kind in moves:
        new_hash = old_hashed[state] + _scramble(kind)
        slot = new_hash % len(table)
        while table[slot] != _NONE:
            other = table[slot]
            if hashed[other] == new_hash and _meet(
                old_left[state], kind, old_left[parent[other]], last_kind[other]
            ):
                break
            slot = (slot + 1) % len(table)
        if table[slot] == _NONE:
            table[slot], loss[width], hashed[width] = width, math.inf, new_hash
            width += 1
        target = table[slot]
        new_loss = old_loss[state] + urgency[kind] / old_start[state]
        if new_loss < loss[target]:
            parent[target], last_kind[target], loss[target] = state, kind, new_loss

    if old_left.itemsize * len(urgency) * width > free_bytes:
        width = 0
    left, next_start = np.empty((width, len(urgency)), np.int32), np.empty(width)
    for state in range(width):
        before, after = old_left[parent[state]], left[state]
        for kind in range(len(urgency)):
            after[kind] = before[kind]
        after[last_kind[state]] -= 1
        next_start[state] = old_start[parent[state]] + upload_time[last_kind[state]]
    return _Layer(left, next_start, loss[:width], last_kind[:width], hashed[:width]), parent[:width]


@inlined
def _meet(one: _Counts, one_kind: int, other: _Counts, other_kind: int) -> bool:
    """Do these two moves lead to the same state? Equal hashes alone would be no proof."""
    differences = 0
    for kind in range(len(one)):  # With no early exit, the loop compiles to vector code.
        if one[kind] != other[kind]:
            differences += 1
    if one_kind == other_kind:
        return differences == 0
    # Each state must have placed what the other is about to, and they must differ in nothing else.
    return bool(
        differences == 2
        and one[one_kind] == other[one_kind] + 1
        and other[other_kind] == one[other_kind] + 1
    )


@inlined
def _scramble(kind: int) -> int:
    """A well-mixed code for each kind; the product wraps around on purpose."""
    code = (kind + 1) * _MIXER
    return (code ^ (code >> 29)) * _MIXER >> 24


@compiled
def _trace_back(trail: Rows, size: int) -> Rows:
    """The kinds in upload order, read from the last state back through its parents."""
    sequence, state = np.empty(size, np.int64), len(trail) - 1
    for position in range(size - 1, -1, -1):
        state, sequence[position] = trail[state, 0], trail[state, 1]
    return sequence
