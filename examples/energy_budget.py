"""A variant of problem (3): the uploads of one round share a budget of energy.

This file holds all that a variant needs: fleets, a constraint, a heuristic and a model. Copy it
and energy_budget.toml anywhere, and run `wflopt bench energy_budget.toml`.
"""

import cvxpy as cp
import numpy as np

import wflopt


def phones(size, rng, watts=0.5):
    """A family: a random fleet, with the joules of each upload as a column of our own."""
    rate = rng.lognormal(np.log(8), 0.9, size)
    upload_time = rng.lognormal(np.log(1.4), 0.6, size)
    # Faster phones draw more power, so the best phones are not the cheapest.
    power = watts * np.sqrt(rate / 8) * rng.uniform(0.5, 1.5, size)
    return wflopt.Fleet(rate, upload_time, extra={"energy": power * upload_time})


def budget(fleet):
    """Constraints: those who take part may use a fifth of what everyone would."""
    energy = fleet.extra["energy"]
    return [wflopt.Constraint("energy budget", selected=energy, at_most=joules(fleet))]


def joules(fleet):
    energy = fleet.extra["energy"]
    return max(energy.sum() / 5, energy.min())


def upload_order(fleet, takes_part):
    """Rising rate over upload time is best for any set, and a budget does not change that."""
    order = np.argsort(fleet.rate / fleet.upload_time)
    return order[takes_part[order]]


def anneal(instance, rng, temperature=0.01, steps=1000):
    """An anytime method: simulated annealing, which yields each set that is its best so far."""
    fleet = instance.fleet
    takes_part = np.arange(len(fleet)) == np.argmin(fleet.extra["energy"])
    cost = best = np.inf
    trial = takes_part
    for _ in range(steps):
        order = upload_order(fleet, trial)
        trial_cost = wflopt.evaluate(instance, order)  # Infinite if it breaks the budget.
        if trial_cost < cost * (1 + temperature * rng.exponential()):
            takes_part, cost = trial, trial_cost
        if trial_cost < best:
            best = trial_cost
            yield order
        trial = takes_part.copy()
        flipped = rng.integers(len(fleet), size=rng.integers(1, 3))
        trial[flipped] = ~trial[flipped]


def big_m(instance, rng):
    """A model of our own. wflopt solves it, and reports its bound, root gap, nodes and size."""
    fleet, size = instance.fleet, len(instance.fleet)
    order = upload_order(fleet, np.ones(size, dtype=bool))
    rate, upload_time = fleet.rate[order], fleet.upload_time[order]
    # No better round is longer than one whose time alone costs as much as a known schedule.
    known_cost = wflopt.evaluate(instance, [np.argmin(fleet.extra["energy"])])
    longest = known_cost / instance.time_weight
    samples = rate.sum() * np.median(upload_time)  # Solvers like numbers near 1.

    selected = cp.Variable(size, boolean=True)
    batch = cp.Variable(size, nonneg=True)  # In units of `samples`.
    start = cp.Variable(size + 1, nonneg=True)  # The last is the round time.
    rows = [
        start[1:] >= start[:-1] + cp.multiply(upload_time, selected),
        batch <= cp.multiply(rate / samples, start[:-1]),
        batch <= cp.multiply(rate / samples * longest, selected),
        fleet.extra["energy"][order] @ selected <= joules(fleet),
    ]
    loss = instance.loss_weight / samples * cp.inv_pos(cp.sum(batch))
    problem = cp.Problem(cp.Minimize(loss + instance.time_weight * start[-1]), rows)
    return wflopt.Model(problem, read_order=lambda: order[selected.value > 0.5])
