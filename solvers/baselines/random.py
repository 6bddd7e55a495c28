"""The baseline `random`: Yang, Liu, Quek and Poor's random scheduling."""

import numpy as np
from numpy.random import Generator

from wflopt.core import Instance, Rows
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import Options
from wflopt.solvers.baselines.counts import estimated_costs, first_feasible, first_of, set_counts
from wflopt.solvers.baselines.orders import Orders
from wflopt.solvers.baselines.prefixes import has_other_rules

_TRIAL_DRAWS = 16
_MOST_DRAWN = 1_000_000
"""Devices in all trial draws, about. It takes a good part of a second to list so many."""
_MANY_COUNTS, _FEW_COUNTS = (64, 1.03), (8, 1.25)
"""As in `set_counts`. A mean changes slowly with the count, so few do if each takes a solver."""


def random(
    instance: Instance, rng: Generator, options: Options, devices: int | None = None
) -> Outcome:
    """Every set of `devices` devices is equally likely.

    By default that is the number which is best on average over trial draws. The real draw has no
    say in it, unless it is infeasible: then it takes fewer devices, or failing that more.
    """
    draw = rng.permutation(len(instance.fleet))
    if devices is not None:
        return first_of(instance, draw, devices, options)
    orders = Orders(instance, options)
    trials, is_slow = _trial_draws(len(draw)), has_other_rules(orders.instance)
    tried = set_counts(instance, trials, *(_FEW_COUNTS if is_slow else _MANY_COUNTS))
    price = orders.estimate_under_rules if is_slow else orders.estimate
    costs = estimated_costs(orders, trials, tried, price)
    usual = min(costs, key=costs.__getitem__, default=1)
    counts = set_counts(instance, [draw])
    fewer, more = counts[counts < usual][::-1], counts[counts > usual]
    return first_feasible(orders, draw, [usual, *fewer.tolist(), *more.tolist()])


def _trial_draws(size: int) -> list[Rows]:
    """One shuffle, begun at evenly spaced places, so that all devices count about equally.
    It is the same for every seed."""
    shuffled = np.random.default_rng([size, _TRIAL_DRAWS]).permutation(size)
    draws = min(size, _TRIAL_DRAWS, 1 + _MOST_DRAWN // size)
    return [np.roll(shuffled, draw * size // draws) for draw in range(draws)]
