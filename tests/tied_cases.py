"""Seeded instances whose rows tie batches together, and a brute force for them.

The brute force shares no code and no solver with wflopt. It tries every set and order, removes
the equations in exact fractions, and minimises over what is left by the ellipsoid method.
"""

import math
from fractions import Fraction
from itertools import pairwise, permutations

import numpy as np
from constrained_cases import spread
from numba import njit

from wflopt import Constraint, Deadline, Fleet, Instance, TotalBatch, Weights


def tied_instance(seed):
    rng = np.random.default_rng([seed, 20])
    problem = str(rng.choice(["iid", "noniid", "noniid-select"]))
    size = int(rng.choice([2, 3, 4], p=[0.35, 0.5, 0.15]))
    rate, upload_time = 10 ** rng.uniform(0, 2, size), 10 ** rng.uniform(-1, 1, size)
    weight, loss_weight = rng.integers(20, 600, size), 10 ** rng.uniform(-6, 6)
    samples = 10 ** rng.uniform(-1, 3)
    caps = samples * rng.uniform(1, 5, size) if rng.random() < 0.15 else math.inf
    fleet = Fleet(rate, upload_time, weight, rng.uniform(0, 1, size), caps)
    drift_weight = rng.choice([0, 0.3])
    goal = Weights(loss_weight, 0.5, drift_weight)
    if (kind := rng.random()) < 0.2:
        goal = Deadline(upload_time.sum() * rng.uniform(0.8, 4), loss_weight, drift_weight)
    elif kind < 0.4 and problem == "iid":
        goal = TotalBatch(samples * size)
    rows = _ties(rng, fleet, samples)
    if rng.random() < 0.5:
        rows += _further_rows(rng, fleet, samples)
    named = [Constraint(f"row {number}", **row) for number, row in enumerate(rows)]
    return Instance(fleet, problem, goal, constraints=named)


def _ties(rng, fleet, samples):
    size = len(fleet)
    per = [np.ones(size), fleet.weight, 10 ** rng.uniform(-2, 2, size)][rng.integers(3)]
    chain = rng.permutation(size).tolist()[: rng.integers(2, size + 1)]
    kind, rows = rng.choice(["equal", "apart", "no smaller", "within"], p=[0.5, 0.1, 0.2, 0.2]), []
    for one, other in pairwise(chain):
        difference = {one: 1 / per[one], other: -1 / per[other]}
        margin = samples * rng.uniform(0.01, 0.5) / per[one]
        limits = {
            "equal": (0, 0),
            "apart": (margin, margin),
            "no smaller": (0, math.inf),
            "within": (-margin, margin),
        }[kind]
        rows.append({"batch": difference, "at_least": limits[0], "at_most": limits[1]})
    return rows


def _further_rows(rng, fleet, samples):
    size, seconds = len(fleet), fleet.upload_time.sum()
    return [
        [{"batch": 1, "at_most": samples * size}],
        [{"batch": 1, "at_least": samples * size}],
        [{"batch": {i: 1}, "selected": {i: -samples}, "at_least": 0} for i in range(size)],
        [{"batch": rng.uniform(0.1, 1, size) / samples, "selected": 0.5, "at_most": size}],
        [{"batch": 1, "round_time": -samples / seconds, "at_least": 0}],
        [{"round_time": 1, "at_least": seconds * rng.uniform(1, 30)}],
        [{"round_time": 1, "at_most": seconds * rng.uniform(0.8, 2)}],
    ][rng.integers(7)]


def cost_of_every_order(instance):
    """The least objective of each order; infinite if it has no batches."""
    size = len(instance.fleet)
    counts = [size] if instance.problem == "noniid" else range(1, size + 1)
    orders = (order for count in counts for order in permutations(range(size), count))
    return {order: cost_of_order(instance, list(order)) for order in orders}


def cost_of_order(instance, order):
    """A linear form has a coefficient for each batch, then for the round time, then for 1."""
    fleet, goal = instance.fleet, vars(instance.goal)
    *batches, round_time, one = np.eye(len(order) + 2)
    to_the_end = fleet.upload_time[order][::-1].cumsum()[::-1]
    ranges = [(round_time, to_the_end[0], goal.get("deadline", math.inf))]
    ranges += [(sum(batches), goal.get("total_batch", -math.inf), math.inf)]
    for device, batch, busy in zip(order, batches, to_the_end, strict=True):
        ranges += [(batch, 0, fleet.max_batch[device])]
        ranges += [(round_time - batch / fleet.rate[device], busy, math.inf)]
    for row in instance.constraints:
        selected, per_sample = (spread(x, len(fleet))[order] for x in (row.selected, row.batch))
        form = np.append(per_sample, [row.round_time, selected.sum()])
        ranges += [(form, row.at_least, row.at_most)]
    ranges = _joined(ranges)
    zero = [form - low * one for form, low, high in ranges if low == high]
    negative = [low * one - form for form, low, high in ranges if -math.inf < low != high]
    negative += [form - high * one for form, low, high in ranges if low != high < math.inf]
    if (basis := _solutions(zero, len(one))) is None:
        return math.inf

    share = fleet.weight[order] / fleet.weight[order].sum()
    if "total_batch" in goal:
        denominators, numerators, linear = np.zeros((0, len(one))), np.zeros(0), round_time
    else:
        linear = goal.get("time_weight", 0) * round_time
        denominators, numerators = np.array([sum(batches)]), np.array([goal["loss_weight"]])
    if instance.problem != "iid":
        denominators, numerators = np.array(batches), goal["loss_weight"] * share**2
        linear = linear + goal["drift_weight"] * (share @ fleet.heterogeneity[order]) * one
    forms = (np.array(negative) @ basis, denominators @ basis, linear @ basis)
    return _ellipsoid_minimum(*forms, numerators.astype(float))


def _joined(ranges):
    """Two limits on one form may make an equation, and an ellipsoid cannot find a flat set."""
    limits = {}
    for form, low, high in ranges:
        lowest, highest = limits.get(tuple(form), (low, high))
        limits[tuple(form)] = max(low, lowest), min(high, highest)
    return [(np.array(form), low, high) for form, (low, high) in limits.items()]


def _solutions(equations, width):
    """A matrix that takes the free unknowns, with a 1 after them, to all that solve these."""
    basis = np.array([[Fraction(int(i == j)) for j in range(width)] for i in range(width)])
    for equation in equations:
        form = np.array([Fraction(x) for x in equation]) @ basis
        if not form[:-1].any():
            if form[-1]:
                return None
            continue
        pivot = np.abs(form[:-1]).argmax()
        basis = np.delete(basis - np.outer(basis[:, pivot], form / form[pivot]), pivot, axis=1)
    return basis.astype(float)


@njit
def _ellipsoid_minimum(negative, denominators, linear, numerators):
    """Minimise linear z + sum numerators / (denominators z), where negative z <= 0."""
    free = len(linear) - 1
    size = max(free, 2)  # The step's formula needs two dimensions.
    point, axes = np.zeros(free + 1), 1e9 * np.eye(free, size)
    point[free] = 1
    best, stretch = np.inf, size / math.sqrt(size**2 - 1)
    for _ in range(20_000):
        cut, value = linear.copy(), (linear * point).sum()
        for k in range(len(numerators)):
            batch = (denominators[k] * point).sum()
            if batch <= 1e-9:  # Rounding alone may leave that much.
                cut, value = -denominators[k], np.inf
                break
            cut, value = (
                cut - numerators[k] / batch**2 * denominators[k],
                value + numerators[k] / batch,
            )
        for form in negative:
            if (form * point).sum() > 1e-13 * (1 + np.abs(form * point).sum()):
                cut, value = form.copy(), np.inf
                break
        best = min(best, value)
        direction = np.zeros(size)
        for k in range(free):
            direction += cut[k] * axes[k]
        reach = math.sqrt((direction**2).sum())  # No point of the ellipsoid is lower by more.
        if reach <= (1e-13 * best if value < np.inf else 1e-30):
            break
        direction /= reach
        for k in range(free):
            step = (axes[k] * direction).sum()
            point[k] -= step / (size + 1)
            axes[k] = stretch * axes[k] + (size / (size + 1) - stretch) * step * direction
    return best
