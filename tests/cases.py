"""Instances for the tests: the reference cases, and seeded random ones."""

import json
from pathlib import Path

import numpy as np

from wflopt import Deadline, Fleet, Instance, TotalBatch, Weights

PROBLEMS = ("iid", "noniid", "noniid-select")
ROOT = Path(__file__).parents[1]
REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


def reference_instance(case):
    fleet = Fleet(
        case["rate"], case["upload_time"], case.get("weight", 1), case.get("heterogeneity", 0)
    )
    goal = Weights(case["loss_weight"], case["time_weight"], case.get("drift_weight", 0))
    return Instance(fleet, case["problem"], goal)


def random_instance(seed, problem, size=None, goal="weights", caps=False, spread=None):
    """Mild to wild fleets, a third of them with ties, under loads from tiny to huge."""
    rng = np.random.default_rng(seed)
    size = size or int(rng.integers(1, 7))
    spread = spread or rng.choice([0.1, 0.7, 2.0])
    rate, upload_time, weight = np.exp(rng.normal(0, spread, (3, size)))
    heterogeneity = rng.normal(0.3, 0.5, size)
    if rng.random() < 1 / 3:
        rate, upload_time, weight, heterogeneity = np.ceil(
            [rate, upload_time, weight, heterogeneity]
        )
    load = 10 ** rng.uniform(-1, 2) if rng.random() < 0.8 else 10 ** rng.uniform(-8, 6)
    seconds = load * np.median(upload_time)
    cap = np.where(rng.random(size) < 0.2, np.inf, rate * seconds * rng.uniform(0.1, 2, size))
    fleet = Fleet(rate, upload_time, weight, heterogeneity, cap if caps else np.inf)
    loss_weight, drift_weight = seconds**2 * rate.mean(), rng.choice([0, 0.3 * seconds])
    if goal == "deadline":
        least = upload_time.sum() if problem == "noniid" else upload_time.min()
        return Instance(fleet, problem, Deadline(least * 1.01 + seconds, loss_weight, drift_weight))
    if goal == "total-batch":
        total = min(seconds * rate.sum(), 0.9 * fleet.max_batch.sum())
        return Instance(fleet, problem, TotalBatch(total))
    return Instance(fleet, problem, Weights(loss_weight, rng.uniform(0.2, 2), drift_weight))


KINDS = [
    (problem, goal)
    for problem in PROBLEMS
    for goal in ("weights", "deadline", "total-batch")
    if problem == "iid" or goal != "total-batch"
]
