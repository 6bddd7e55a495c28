"""Small instances with caps or whole batches, in odd units, and a brute force for them.

The brute force works from the definitions: every set, every order, and for each order every first
start that can matter. It calls nothing of wflopt.
"""

import math
from itertools import permutations

import numpy as np

from wflopt import Deadline, Fleet, Instance, TotalBatch, Weights

VARIANTS = ("caps", "whole", "both")


def restricted_instance(seed, problem, goal, variant, size=None):
    """A third have ties or identical devices. Batches range from one sample to some hundreds."""
    rng = np.random.default_rng(seed)
    size = size or int(rng.integers(2, 6))
    rate, upload_time, weight = rng.lognormal(0, rng.choice([0.2, 0.8, 1.3]), (3, size))
    heterogeneity, fill = rng.normal(0.2, 0.6, size), rng.uniform(0.1, 1.5, size)
    fill[1:][rng.random(size - 1) < 0.2] = np.inf
    columns = np.array([rate, upload_time, weight, heterogeneity, fill])
    if rng.random() < 0.2:
        columns = np.ceil(columns)
    if rng.random() < 0.2:
        columns = columns[:, rng.integers(size, size=size)]
    rate, upload_time, weight, heterogeneity, fill = columns

    second, cost = 10 ** rng.uniform(-9, 9, 2)
    sample = 10 ** rng.uniform(-9, 9) if variant == "caps" else rng.choice([0.3, 1, 4])
    rate, upload_time = rate * sample / second, upload_time * second
    seconds = 10 ** rng.uniform(-0.7, 1.1) * second
    cap = np.inf if variant == "whole" else rate * (seconds + second) * fill
    if variant == "both":
        cap = np.maximum(cap, 1)
    fleet = Fleet(rate, upload_time, weight * 10 ** rng.uniform(-9, 9), heterogeneity, cap)

    loss_weight = cost * seconds**2 * rate.mean() / second
    drift_weight = rng.choice([0, 0.5 * cost * seconds / second])
    least = upload_time.sum() if problem == "noniid" else upload_time.min()
    goals = {
        "weights": Weights(loss_weight, cost / second, drift_weight),
        "deadline": Deadline(least + seconds, loss_weight, drift_weight),
        "total-batch": TotalBatch(min(seconds * rate.sum(), fleet.max_batch.sum())),
    }
    return Instance(fleet, problem, goals[goal], integer=variant != "caps")


def brute_force(instance):
    """The least objective; infinite if there is no schedule."""
    size = len(instance.fleet)
    counts = [size] if instance.problem == "noniid" else range(1, size + 1)
    return min(
        _Orders(instance, np.array(list(permutations(range(size), count)))).least()
        for count in counts
    )


class _Orders:
    """A row for each order, and a column for each place."""

    def __init__(self, instance, orders):
        fleet = instance.fleet
        self.instance, self.goal = instance, instance.goal
        self.rate, self.cap = fleet.rate[orders], fleet.max_batch[orders]
        upload_time, weight = fleet.upload_time[orders], fleet.weight[orders]
        self.wait = upload_time.cumsum(axis=1) - upload_time
        self.uploads = upload_time.sum(axis=1)
        self.share = weight / weight.sum(axis=1, keepdims=True)
        self.drift = (self.share * fleet.heterogeneity[orders]).sum(axis=1)

    def least(self):
        goal = self.goal
        if goal.deadline is not None:
            return self.cost(goal.deadline - self.uploads).min()
        slowest = self.rate.min()
        if goal.total_batch is not None:
            latest = (goal.total_batch + self.instance.integer) / slowest
        else:
            latest = math.sqrt(goal.loss_weight / goal.time_weight / slowest)
        if self.instance.integer:
            return self.at_each_sample(latest + 2 / slowest)
        low, high = np.zeros(len(self.rate)), np.full(len(self.rate), latest * 1.01)
        for _ in range(90):  # The cost is convex in the first start, and infinite only early on.
            left, right = (2 * low + high) / 3, (low + 2 * high) / 3
            later = self.cost(left) >= self.cost(right)
            low, high = np.where(later, left, low), np.where(later, high, right)
        return self.cost(high).min()

    def at_each_sample(self, latest):
        """A later first start gains only where some device finishes one more sample."""
        least = math.inf
        for rate, wait in zip(self.rate.T, self.wait.T, strict=True):
            steps = np.arange(math.ceil(rate.max() * latest) + 2)[:, None]
            least = min(least, self.cost((np.floor(rate * wait) + steps) / rate - wait).min())
        return least

    def cost(self, first_start):
        goal = self.goal
        batch = np.minimum(self.rate * (first_start[..., None] + self.wait), self.cap)
        feasible = first_start >= 0
        if self.instance.integer:
            batch = np.floor(batch * (1 + 1e-12))
            feasible &= batch.min(axis=-1) >= 1
        if goal.total_batch is not None:
            feasible &= batch.sum(axis=-1) >= goal.total_batch * (1 - 1e-13)
            return np.where(feasible, first_start + self.uploads, np.inf)
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.instance.problem == "iid":
                loss = goal.loss_weight / batch.sum(axis=-1)
            else:
                loss = goal.loss_weight * (self.share**2 / batch).sum(axis=-1)
                loss += goal.drift_weight * self.drift
        return np.where(feasible, loss + goal.time_weight * (first_start + self.uploads), np.inf)
