"""A primal-dual interior-point method for one convex program, in O(n) a step:

    minimise    sum cost_j x_j - sum rise_j ln(s_j),    s_j = end - sum over k >= j of length_k x_k
    subject to  sum weight_j x_j = total_weight,   s_0 >= 0,   0 <= x_j <= 1.

Its caller makes a true bound of any prices, so a rough solution costs only speed.
"""

from typing import NamedTuple

import numpy as np

from wflopt.core import Floats
from wflopt.core.arrays import Flags
from wflopt.core.compiled import compiled, inlined, subroutine
from wflopt.solvers.base.options import Options

MOST_STEPS = 100
_VARIABLES_PER_CALL = 500_000
"""Times the steps. Compiled code cannot be interrupted, so it returns to Python this often."""
_TO_THE_BOUNDARY = 0.9
_MOST_START_LOST = 0.75
"""In one step. Newton's model of a logarithm is poor beyond that."""
_FIRST_CENTRING, _LEAST_CENTRING, _MOST_CENTRING = 0.2, 0.03, 0.9
"""The part of the present duality gap that a step aims at."""


class Program(NamedTuple):
    cost: Floats
    rise: Floats
    length: Floats
    weight: Floats
    free: Flags
    """The other x are 1."""
    end: float
    total_weight: float
    softness: float
    """The weight may miss its total by this times its price, so a solution always exists."""
    weight_tolerance: float
    gap_tolerance: float


class Point(NamedTuple):
    """The variables and their prices, or a step in them."""

    share: Floats
    """x."""
    first_start: float
    """s_0."""
    price_at_zero: Floats
    price_at_one: Floats
    time_price: float
    weight_price: float


def solve(program: Program, first_share: Floats, options: Options) -> tuple[Point, Floats]:
    """The last point and its s. `first_share` must be strictly inside the limits on x and s_0.
    Raises LimitReachedError at the time limit."""
    point = _first_point(program, first_share, np.count_nonzero(program.free))
    centring = _FIRST_CENTRING
    steps_per_call = min(_VARIABLES_PER_CALL // len(first_share) + 1, MOST_STEPS)
    for _ in range(MOST_STEPS // steps_per_call):
        options.raise_at_limit(0)
        point, start, centring, ended = _take_steps(program, point, centring, steps_per_call)
        if ended:
            break
    return point, start


@compiled
def _take_steps(
    program: Program, point: Point, centring: float, steps: int
) -> tuple[Point, Floats, float, bool]:
    """The point reached, its s, the next centring, and whether more steps would be of no use."""
    while True:
        start, gradient = _starts_and_gradient(program, point)
        missing = program.total_weight - _dot(program.weight, point.share)
        missing -= program.softness * point.weight_price
        solved = _is_solved(program, point, gradient, abs(missing))
        if solved or steps == 0:
            return point, start, centring, solved
        step = _newton_step(program, point, start, gradient, missing, centring)
        primal, dual = _step_lengths(program, point, step)
        if not (primal > 0 and dual > 0):  # Rounding has broken the step.
            return point, start, centring, True
        point = Point(
            _moved(point.share, primal, step.share),
            point.first_start + primal * step.first_start,
            _moved(point.price_at_zero, dual, step.price_at_zero),
            _moved(point.price_at_one, dual, step.price_at_one),
            point.time_price + dual * step.time_price,
            point.weight_price + primal * step.weight_price,
        )
        centring = min(max((1 - min(primal, dual)) ** 2, _LEAST_CENTRING), _MOST_CENTRING)
        steps -= 1


@compiled
def _first_point(program: Program, share: Floats, free_count: int) -> Point:
    """Prices on the limits of x that balance its gradient."""
    first_start = program.end - _dot(program.length, share)
    at_zero, at_one = np.zeros(len(share)), np.zeros(len(share))
    unpriced = Point(share, first_start, at_zero, at_one, 0.0, 0.0)
    _, gradient = _starts_and_gradient(program, unpriced)
    gap = (_linear_gap(program, unpriced, gradient) + program.gap_tolerance) / free_count
    for j in range(len(share)):
        if program.free[j]:
            at_zero[j] = max(gradient[j], 0.0) + gap / share[j]
            at_one[j] = max(-gradient[j], 0.0) + gap / (1 - share[j])
    return Point(share, first_start, at_zero, at_one, gap / first_start, 0.0)


@subroutine
def _starts_and_gradient(program: Program, point: Point) -> tuple[Floats, Floats]:
    """The gradient in x counts the price of weight, but not that of time."""
    start, gradient = np.empty(len(point.share)), np.empty(len(point.share))
    now, price = point.first_start, 0.0
    for j in range(len(start)):
        start[j] = now
        price += program.rise[j] / now
        gradient[j] = (
            program.cost[j] + program.length[j] * price - point.weight_price * program.weight[j]
        )
        now += program.length[j] * point.share[j]
    return start, gradient


@subroutine
def _linear_gap(program: Program, point: Point, gradient: Floats) -> float:
    """The most that any other x could gain, if the gradient and the prices stayed as they are."""
    gap = point.time_price * point.first_start
    for j in range(len(gradient)):
        if program.free[j]:
            slope = gradient[j] + point.time_price * program.length[j]
            gap += slope * point.share[j] - min(slope, 0.0)
    return gap


@inlined
def _is_solved(program: Program, point: Point, gradient: Floats, missing_weight: float) -> bool:
    gap = _linear_gap(program, point, gradient) + abs(point.weight_price) * missing_weight
    return bool(gap < program.gap_tolerance and missing_weight < program.weight_tolerance)


@inlined
def _newton_step(
    program: Program,
    point: Point,
    start: Floats,
    gradient: Floats,
    missing_weight: float,
    centring: float,
) -> Point:
    """Towards the point at which each limit's slack, times its price, is the same small `aim`."""
    share, at_zero, at_one = point.share, point.price_at_zero, point.price_at_one
    size, free_count, products = len(share), 0, point.first_start * point.time_price
    for j in range(size):
        free_count += program.free[j]
        products += share[j] * at_zero[j] + (1 - share[j]) * at_one[j]
    aim = centring * products / (2 * free_count + 1)

    ease, force, curvature = np.zeros(size), np.zeros(size), np.empty(size)
    for j in range(size):
        curvature[j] = program.rise[j] / start[j] ** 2
        if program.free[j]:
            ease[j] = 1 / (at_zero[j] / share[j] + at_one[j] / (1 - share[j]))
            push = 1 / share[j] - 1 / (1 - share[j]) - program.length[j] / point.first_start
            force[j] = aim * push - gradient[j]
    curvature[0] += point.time_price / point.first_start

    # The step is linear in the change of the weight's price, which the weight's total then fixes.
    at_same_price = _solve_nested(program.length, ease, curvature, force)
    per_unit_price = _solve_nested(program.length, ease, curvature, program.weight)
    still_missing = missing_weight - _dot(program.weight, at_same_price)
    weight_price = still_missing / (_dot(program.weight, per_unit_price) + program.softness)
    move = _moved(at_same_price, weight_price, per_unit_price)
    start_move = -_dot(program.length, move)

    zero_move, one_move = np.zeros(size), np.zeros(size)
    for j in range(size):
        if program.free[j]:
            zero_move[j] = (aim - at_zero[j] * move[j]) / share[j] - at_zero[j]
            one_move[j] = (aim + at_one[j] * move[j]) / (1 - share[j]) - at_one[j]
    time_price = (aim - point.time_price * start_move) / point.first_start - point.time_price
    return Point(move, start_move, zero_move, one_move, time_price, weight_price)


@subroutine
def _solve_nested(length: Floats, ease: Floats, curvature: Floats, force: Floats) -> Floats:
    """The d that minimises sum (d_j^2 / ease_j + curvature_j tail_j^2) / 2 - force_j d_j, where
    tail_j = sum over k >= j of length_k d_k.

    With the best d before j, those terms are a quadratic in tail_j alone. One pass forwards finds
    each quadratic, and one backwards finds d.
    """
    size = len(length)
    square, linear, response = np.empty(size), np.empty(size), np.empty(size)
    next_square, next_linear = 0.0, 0.0
    for j in range(size):
        square[j], linear[j] = next_square + curvature[j], next_linear
        kept = 1 / (1 + square[j] * length[j] ** 2 * ease[j])
        response[j] = kept * ease[j]
        next_square = kept * square[j]
        next_linear = kept * linear[j] + square[j] * length[j] * force[j] * response[j]
    move, tail = np.empty(size), 0.0
    for j in range(size - 1, -1, -1):
        move[j] = (force[j] - length[j] * (linear[j] + square[j] * tail)) * response[j]
        tail += length[j] * move[j]
    return move


@inlined
def _step_lengths(program: Program, point: Point, step: Point) -> tuple[float, float]:
    """How much of the step the variables and the prices can take, and stay inside their limits."""
    primal = -step.first_start / (point.first_start * _MOST_START_LOST)
    dual = -step.time_price / point.time_price
    for j in range(len(point.share)):
        if program.free[j]:
            move = step.share[j]
            primal = max(primal, -move / point.share[j], move / (1 - point.share[j]))
            dual = max(dual, -step.price_at_zero[j] / point.price_at_zero[j])
            dual = max(dual, -step.price_at_one[j] / point.price_at_one[j])
    return 1 / max(primal / _TO_THE_BOUNDARY, 1.0), 1 / max(dual / _TO_THE_BOUNDARY, 1.0)


@subroutine
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for j in range(len(one)):
        total += one[j] * other[j]
    return total


@subroutine
def _moved(values: Floats, length: float, direction: Floats) -> Floats:
    moved = np.empty(len(values))
    for j in range(len(values)):
        moved[j] = values[j] + length * direction[j]
    return moved
