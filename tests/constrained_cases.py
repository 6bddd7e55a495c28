"""Seeded instances with random constraints, and a brute force that shares no code with wflopt.

It tries every set and order. For each, SciPy's LP solver decides whether any batches fit, and
Clarabel minimises the true objective over a start and a batch for every device, gaps allowed.
"""

from itertools import permutations

import clarabel
import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from wflopt import Constraint, Deadline, Fleet, Instance, TotalBatch, Weights


def random_row(rng, fleet, seconds, number):
    """Limits are drawn near the values of a typical schedule, so that most rows bind or fail."""
    size = len(fleet)
    typical = {"selected": 0.6, "batch": 0.6 * fleet.rate * seconds}
    parts = [
        ["selected"],
        ["batch"],
        ["round_time"],
        ["selected", "round_time"],
        ["selected", "batch"],
        ["selected", "batch", "round_time"],
    ][rng.integers(6)]
    row, value = {}, 0.0
    for part in parts:
        if part == "round_time":
            row[part] = rng.choice([-1, 1]) / seconds
            value += row[part] * seconds * 1.5
            continue
        coefficients = rng.uniform(-0.3, 1, size) * (rng.random(size) < 0.7)
        if rng.random() < 0.25:
            coefficients = np.eye(size)[rng.integers(size)]
        if part == "batch":
            coefficients = coefficients / (fleet.rate.mean() * seconds)
        row[part] = coefficients
        value += (coefficients * typical[part]).sum()
    value = value * rng.lognormal(0, 0.6) + rng.normal(0, 0.01)
    limits = [{"at_most": value}, {"at_least": value}, {"at_least": value - 0.2, "at_most": value}]
    if parts != ["selected"] and rng.random() < 0.1:
        return Constraint(f"row {number}", **row, at_least=value, at_most=value)
    return Constraint(f"row {number}", **row, **limits[rng.choice(3, p=[0.5, 0.35, 0.15])])


def constrained_instance(seed, problem, goal="weights", size=None):
    rng = np.random.default_rng([seed, len(problem), len(goal)])
    size = size or int(rng.integers(2, 5))
    rate, upload_time, weight = rng.lognormal([[2], [0], [0]], 0.7, (3, size))
    seconds = upload_time.sum() * rng.uniform(0.7, 2)
    caps = rate * seconds * rng.uniform(0.3, 2, size) if rng.random() < 0.2 else np.inf
    fleet = Fleet(rate, upload_time, weight, rng.normal(0.3, 0.5, size), caps)
    loss_weight = rate.sum() * seconds**2 * rng.uniform(0.1, 1)
    goals = {
        "weights": Weights(loss_weight, 1, 0.2 * seconds),
        "deadline": Deadline(1.7 * seconds, loss_weight, 0.2 * seconds),
        "total-batch": TotalBatch(0.4 * rate.sum() * seconds),
    }
    rows = [random_row(rng, fleet, seconds, number) for number in range(rng.integers(1, 4))]
    return Instance(fleet, problem, goals[goal], constraints=rows)


def brute_force(instance):
    """The least objective; infinite if no schedule exists."""
    size = len(instance.fleet)
    counts = [size] if instance.problem == "noniid" else range(1, size + 1)
    orders = (list(order) for count in counts for order in permutations(range(size), count))
    return min(least_objective(instance, order) for order in orders)


def least_objective(instance, order):
    """The variables are the starts, the batches, and one for each term of the loss."""
    fleet, goal, count = instance.fleet, vars(instance.goal), len(order)
    start, batch, term = np.split(np.eye(3 * count), 3)
    last_upload = fleet.upload_time[order[-1]]
    rows = [(-start[0], 0.0)]  # Each is (a, b), for a x <= b.
    for place, device in enumerate(order):
        rows += [(-batch[place], 0.0), (batch[place] - fleet.rate[device] * start[place], 0.0)]
        rows += [(batch[place], fleet.max_batch[device])]
        if place + 1 < count:
            rows += [(start[place] - start[place + 1], -fleet.upload_time[device])]
    rows += [(start[-1], goal.get("deadline", np.inf) - last_upload)]
    rows += [(-batch.sum(axis=0), -goal.get("total_batch", 0))]
    for rule in instance.constraints:
        selected, per_sample = (
            spread(given, len(fleet))[order] for given in (rule.selected, rule.batch)
        )
        a = per_sample @ batch + rule.round_time * start[-1]
        constant = selected.sum() + rule.round_time * last_upload
        rows += [(a, rule.at_most - constant), (-a, constant - rule.at_least)]
    if any(not a.any() and b < 0 for a, b in rows):
        return np.inf
    matrix, limits = map(
        np.array, zip(*(r for r in rows if r[1] < np.inf and r[0].any()), strict=True)
    )

    share = fleet.weight[order] / fleet.weight[order].sum()
    pooled = instance.problem == "iid"
    losses = [(1.0, batch.sum(axis=0))] if pooled else list(zip(share**2, batch, strict=True))
    positive = np.array([term[0] - y for _, y in losses])
    room = linprog(
        -term[0], np.vstack([matrix, positive, term[0]]), [*limits, *[0] * len(losses), 1]
    )
    if room.status != 0 or -room.fun < 1e-7:
        return np.inf

    time_weight = 1.0 if "total_batch" in goal else goal.get("time_weight", 0.0)
    cones = [clarabel.NonnegativeConeT(len(limits))]
    for place, (factor, y) in enumerate(losses):  # term y >= A factor
        matrix = np.vstack([matrix, -(term[place] + y), term[place] - y, 0 * y])
        limits = np.append(limits, [0, 0, 2 * np.sqrt(goal.get("loss_weight", 0) * factor)])
        cones.append(clarabel.SecondOrderConeT(3))
    cost = time_weight * start[-1] + term[: len(losses)].sum(axis=0)
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
    nothing = sparse.csc_matrix((3 * count, 3 * count))
    solver = clarabel.DefaultSolver(
        nothing, cost, sparse.csc_matrix(matrix), limits, cones, settings
    )
    drift = 0 if pooled else goal.get("drift_weight", 0) * share @ fleet.heterogeneity[order]
    return solver.solve().obj_val + time_weight * last_upload + drift


def spread(given, size):
    if isinstance(given, dict):
        return np.array([given.get(row, 0.0) for row in range(size)])
    return np.broadcast_to(given, size)
