"""Two brute forces for whole batches, which share no code with wflopt."""

from dataclasses import replace
from itertools import permutations

import numpy as np
from constrained_cases import awkward_instance, constrained_instance, spread

ROUNDING = 1 + 1e-12


def every_order(instance):
    size = len(instance.fleet)
    counts = [size] if instance.problem == "noniid" else range(1, size + 1)
    return [list(order) for count in counts for order in permutations(range(size), count)]


def least_cost(instance, order, batch):
    """Among these rows of batches, each with the shortest round that the constraints allow."""
    fleet, goal = instance.fleet, instance.goal
    end = np.zeros(len(batch))
    for place, row in enumerate(order):
        end = np.maximum(end, batch[:, place] / fleet.rate[row]) + fleet.upload_time[row]
    latest = np.full(len(batch), goal.deadline or np.inf)
    meets = batch.sum(axis=1) * ROUNDING >= (goal.total_batch or 0)
    for rule in instance.constraints:
        total = spread(rule.selected, len(fleet))[order].sum()
        total = total + batch @ spread(rule.batch, len(fleet))[order]
        room = np.array([rule.at_least - total, rule.at_most - total])
        if rule.round_time:
            room = np.sort(room / rule.round_time, axis=0)
            end, latest = np.maximum(end, room[0]), np.minimum(latest, room[1])
        else:
            meets &= (room[0] <= 1e-12) & (room[1] >= -1e-12)
    share = fleet.weight[order] / fleet.weight[order].sum()
    variance = 1 / batch.sum(axis=1) if instance.problem == "iid" else (share**2 / batch).sum(1)
    cost = instance.loss_weight * variance + instance.time_weight * end
    cost += instance.drift_weight * share @ fleet.heterogeneity[order]
    return cost[meets & (end <= latest * ROUNDING)].min(initial=np.inf)


def by_every_batch(instance, orders=None):
    """For a fleet with small caps, under any constraints."""
    least = np.inf
    for order in orders or every_order(instance):
        choices = (range(1, int(cap) + 1) for cap in instance.fleet.max_batch[order])
        least = min(
            least,
            least_cost(
                instance, order, np.stack(np.meshgrid(*choices), axis=-1).reshape(-1, len(order))
            ),
        )
    return least


def by_every_start(instance, ceiling, orders=None):
    """Without constraints, each device takes the samples that it has finished, and the first start
    is one at which some device finishes a sample. `ceiling` is at least the optimum."""
    fleet, goal, least = instance.fleet, instance.goal, np.inf
    longest = goal.deadline or (ceiling - instance.least_drift) / instance.time_weight * 1.001
    for order in orders or every_order(instance):
        rate, cap = fleet.rate[order], np.floor(fleet.max_batch[order])
        wait = fleet.upload_time[order].cumsum() - fleet.upload_time[order]
        latest = longest - fleet.upload_time[order].sum()
        starts = [[latest]]
        if goal.deadline is None:
            for speed, most, delay in zip(rate, cap, wait, strict=True):
                last = min(most, speed * (latest + delay))
                starts.append(np.arange(np.ceil(speed * delay), last + 1) / speed - delay)
        finished = np.floor(rate * (np.concatenate(starts)[:, None] + wait) * ROUNDING)
        least = min(least, least_cost(instance, order, np.clip(finished, 1, cap)))
    return least


def constrained_whole_instance(seed, problem, goal, size=3):
    """Random or awkward rows, over batches of at most 30."""
    make = awkward_instance if seed % 2 else constrained_instance
    instance = make(seed, problem, goal, size)
    fleet = instance.fleet.replace(max_batch=np.clip(instance.fleet.max_batch, 1, 30))
    return replace(instance, fleet=fleet, integer=True)
