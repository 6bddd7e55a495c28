"""Seeded instances with random constraints, and a brute force that shares no code with wflopt.

It tries every set and order. For each, SciPy's LP solver decides whether any batches fit, and
Clarabel minimises the true objective over a start and a batch for every device, gaps allowed.
"""

from dataclasses import replace
from itertools import permutations

import clarabel
import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from wflopt import Constraint, Cost, Deadline, Fleet, Instance, TotalBatch, Weights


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


def awkward_row(rng, instance):
    """A row of a kind that breaks a model's big-M, its units or its cones."""
    fleet, size = instance.fleet, len(instance.fleet)
    one, other = rng.choice(size, 2, replace=False).tolist()
    seconds = fleet.upload_time.sum()
    samples, far = fleet.rate[one] * seconds, 10 ** rng.uniform(0.5, 3.5)
    count = int(rng.integers(1, size + 1))
    rows = {
        "no batch": {"batch": {one: 1}, "at_most": 0},
        "no batches": {"batch": {one: 1, other: 2}, "selected": {other: -samples}, "at_most": 0},
        "tiny batches": {"batch": {one: 1, other: 1}, "at_most": samples / far},
        "tiny total": {"batch": 1, "at_most": samples / far},
        "huge batch": {"batch": {one: 1}, "at_least": samples * far},
        "equal batches": {"batch": {one: 1, other: -1}, "at_least": 0, "at_most": 0},
        "unequal batches": {"batch": {one: 1, other: -far}, "at_least": 0},
        "least batch": {"batch": {one: 1}, "selected": {one: -samples}, "at_least": 0},
        "exact total": {"batch": 1, "at_least": samples, "at_most": samples},
        "long round": {"round_time": 1, "at_least": seconds * far},
        "long unless": {
            "round_time": 1,
            "selected": {one: seconds * far},
            "at_least": seconds * far,
        },
        "short round": {"round_time": 1, "at_most": seconds * rng.uniform(0.2, 1.3)},
        "count": {"selected": 1, "at_least": count, "at_most": count},
        "only if": {"selected": {one: 1, other: -1}, "at_most": 0},
        "not": {"selected": {one: 1}, "at_most": 0},
        "budget": {"selected": rng.uniform(0, 2, size), "at_most": 0.4 * size},
    }
    name = rng.choice(list(rows))
    return Constraint(str(name), **rows[name])


def awkward_instance(seed, problem, goal="weights", size=None):
    instance = constrained_instance(seed, problem, goal, size)
    rng = np.random.default_rng([seed, len(problem), len(goal), 1])
    rows = [awkward_row(rng, instance) for _ in range(rng.integers(1, 4))]
    return replace(instance, constraints=[*instance.constraints[: rng.integers(2)], *rows])


def with_random_costs(instance, seed):
    """One or two costs, from negligible to larger than the rest of the objective."""
    rng, fleet = np.random.default_rng([seed, 22]), instance.fleet
    size, seconds = len(fleet), fleet.upload_time.sum()
    units = {"selected": seconds / size, "left_out": seconds, "batch": 1 / fleet.rate.sum()}
    costs = []
    for number in range(rng.integers(1, 3)):
        parts = {
            part: unit * rng.lognormal(-1, 1.5) * rng.random(size) * (rng.random(size) < 0.8)
            for part, unit in units.items()
            if rng.random() < 0.6
        }
        costs.append(Cost(f"cost {number}", **parts))
    return replace(instance, costs=costs)


def in_odd_units(instance, seed):
    """The same instance with other units of time, samples and cost, and each row multiplied.
    Returns it with the factor on its objective."""
    rng, fleet, goal = np.random.default_rng(seed), instance.fleet, instance.goal
    second, sample, cost = 10 ** rng.uniform(-6, 6, 3)
    fleet = fleet.replace(
        rate=fleet.rate * sample / second,
        upload_time=fleet.upload_time * second,
        max_batch=fleet.max_batch * sample,
    )
    loss, drift = goal.loss_weight * sample * cost, goal.drift_weight * cost
    if goal.name == "total-batch":
        goal, cost = TotalBatch(goal.total_batch * sample), second
    elif goal.name == "deadline":
        goal = Deadline(goal.deadline * second, loss, drift)
    else:
        goal = Weights(loss, goal.time_weight * cost / second, drift)
    rows = []
    for row in instance.constraints:
        factor = 10 ** rng.uniform(-9, 9)
        selected, batch = (factor * spread(part, len(fleet)) for part in (row.selected, row.batch))
        limits = (factor * row.at_least, factor * row.at_most)
        rows.append(
            Constraint(
                row.name, selected, batch / sample, factor * row.round_time / second, *limits
            )
        )
    costs = []
    for own in instance.costs:
        selected, left_out, batch = (cost * part for part in parts_of(own, len(fleet)))
        costs.append(Cost(own.name, selected, left_out, batch / sample))
    return Instance(fleet, instance.problem, goal, constraints=rows, costs=costs), cost


def parts_of(cost, size):
    return [spread(part, size) for part in (cost.selected, cost.left_out, cost.batch)]


def brute_force(instance):
    """The least objective; infinite if no schedule exists."""
    least = np.inf
    for bound, order in sorted((plain_bound(instance, one), one) for one in all_orders(instance)):
        if bound < least:
            least = min(least, least_objective(instance, order))
    return least


def all_orders(instance):
    size = len(instance.fleet)
    counts = [size] if instance.problem == "noniid" else range(1, size + 1)
    return [list(order) for count in counts for order in permutations(range(size), count)]


def plain_bound(instance, order):
    """Without rows, caps and the costs of samples. Between two first starts of a grid, a schedule
    takes at least the earlier one's time, and has at least the later one's loss."""
    fleet, goal = instance.fleet, vars(instance.goal)
    uploads, share = fleet.upload_time[order], fleet.weight[order] / fleet.weight[order].sum()
    starts = np.concatenate(([0], uploads.sum() * np.geomspace(1e-3, 1e3, 500), [np.inf]))
    batches = fleet.rate[order] * (starts[1:, None] + uploads.cumsum() - uploads)
    loss = goal.get("loss_weight", 0) / batches.sum(axis=1)
    if instance.problem != "iid":
        loss = goal["loss_weight"] * (share**2 / batches).sum(axis=1)
        loss += goal["drift_weight"] * share @ fleet.heterogeneity[order]
    times = starts[:-1] + uploads.sum()
    in_time = times <= goal.get("deadline", np.inf) * (1 + 1e-9)
    possible = in_time & (batches.sum(axis=1) >= goal.get("total_batch", 0))
    time_weight = 1.0 if "total_batch" in goal else goal.get("time_weight", 0.0)
    return (loss + time_weight * times)[possible].min(initial=np.inf) + set_costs(instance, order)


def set_costs(instance, order):
    parts = (parts_of(cost, len(instance.fleet)) for cost in instance.costs)
    return sum(inside[order].sum() + np.delete(out, order).sum() for inside, out, _ in parts)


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
    cost = time_weight * start[-1] + term[: len(losses)].sum(axis=0)
    for own in instance.costs:
        cost = cost + spread(own.batch, len(fleet))[order] @ batch
    numerators = [goal.get("loss_weight", 0) * factor for factor, _ in losses]
    terms = [(term[place], y, numerators[place]) for place, (_, y) in enumerate(losses)]
    rough = minimise(cost, matrix, limits, terms, guess=np.ones(3 * count))[1]
    value = minimise(cost, matrix, limits, terms, guess=rough)[0]  # In units that suit it.
    drift = 0 if pooled else goal.get("drift_weight", 0) * share @ fleet.heterogeneity[order]
    return value + time_weight * last_upload + drift + set_costs(instance, order)


def minimise(cost, matrix, limits, terms, guess):
    """Subject to matrix x <= limits, and to e y >= numerator for each of the terms."""
    size = np.abs(guess).reshape(3, -1)
    unit = np.maximum(size, 1e-3 * size.max(axis=1, keepdims=True) + 1e-6).ravel()
    row_size = np.maximum(np.abs(matrix * unit).max(axis=1), np.abs(limits))
    matrix, limits = matrix * unit / row_size[:, None], limits / row_size
    cones = [clarabel.NonnegativeConeT(len(limits))]
    for e, y, numerator in terms:
        root = np.sqrt(numerator / (e @ unit) / (y @ unit))
        e, y = e * unit / (e @ unit), y * unit / (y @ unit)
        matrix = np.vstack([matrix, -(e + y), e - y, 0 * y])
        limits = np.append(limits, [0, 0, 2 * root])
        cones.append(clarabel.SecondOrderConeT(3))
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
    nothing, scaled_cost = sparse.csc_matrix((len(cost), len(cost))), cost * unit / (cost @ unit)
    solver = clarabel.DefaultSolver(
        nothing, scaled_cost, sparse.csc_matrix(matrix), limits, cones, settings
    )
    solution = np.array(solver.solve().x) * unit
    return cost @ solution, solution


def spread(given, size):
    if isinstance(given, dict):
        return np.array([given.get(row, 0.0) for row in range(size)])
    return np.broadcast_to(given, size)
