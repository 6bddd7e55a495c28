"""Section VI's baselines for batches, orders and selection."""

import numpy as np
from numpy.random import Generator

from wflopt.closed_form import iid, ordering, selection
from wflopt.core import Fleet, Floats, Rows, TotalBatch


def random_batches(count: int, total: float, rng: Generator) -> Floats:
    """Uniform on the simplex."""
    return total * rng.dirichlet(np.ones(count))


def equal_batches(count: int, total: float) -> Floats:
    return np.full(count, total / count)


def increasing_batches(count: int, total: float) -> Floats:
    """In proportion to the upload position."""
    position = np.arange(1.0, count + 1)
    return total * position / float(position.sum())


def random_order(fleet: Fleet, rng: Generator) -> Rows:
    return rng.permutation(len(fleet))


def falling_weight_order(fleet: Fleet) -> Rows:
    return np.argsort(-fleet.weight, kind="stable")


def reversed_base_order(fleet: Fleet) -> Rows:
    return ordering.base_order(fleet)[::-1]


def random_selection(fleet: Fleet, rng: Generator) -> Rows:
    """A random number of devices, chosen at random."""
    return iid.upload_order(fleet, rng.permutation(len(fleet))[: rng.integers(len(fleet)) + 1])


def best_prefix(fleet: Fleet, goal: TotalBatch) -> Rows:
    """Section VI's greedy: unlike Proposition 1's, it tries every number of devices."""
    scan = selection.falling_ratio(fleet)
    orders = (iid.upload_order(fleet, scan[: count + 1]) for count in range(len(fleet)))
    return min(orders, key=lambda order: iid.set_value(iid.totals(fleet, order), goal))
