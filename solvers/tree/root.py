"""The first nodes of the tree, which hold every schedule."""

import numpy as np

from wflopt.core import Instance, Schedule
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.formulations.data.constraints import forced_round, longest_needed_round
from wflopt.solvers.tree.guesses import first_guess
from wflopt.solvers.tree.node import Box, Guess, Node
from wflopt.solvers.tree.terms import Terms

ENDLESS = 1e150
"""Longer than any round. The cost of the first schedule that is found puts a limit in its place."""
_USUAL_ROUNDS = 30


def roots(terms: Terms, instance: Instance, like: Schedule) -> list[Node]:
    """Without a deadline, one for the rounds that are not very long, and one for the rest."""
    devices, places = terms.devices, np.flatnonzero(terms.may_join)
    if (terms.must_join & ~terms.may_join).any() or len(places) == 0:
        return []
    lightest = heaviest = 1.0
    if terms.has_shares:
        lightest, heaviest = float(devices.weight[places].min()), 1 + LONG_ROUNDING
    guess, shortest = first_guess(terms, instance, like), float(devices.upload_time[places].min())
    if (deadline := instance.goal.deadline) is None:
        long, longest = _long_round(instance, guess), min(longest_needed_round(instance), ENDLESS)
        ranges = [(long, longest), (shortest, long)] if long < longest else [(shortest, longest)]
    elif instance.constraint_rows.round_time.any():
        ranges = [(shortest, deadline)]
    else:  # Then a later end does no harm.
        ranges = [(deadline, deadline)]
    boxes = (Box(low, high, lightest, heaviest, 1, len(places)) for low, high in ranges)
    return [Node(places, terms.must_join[places], box, guess) for box in boxes]


def _long_round(instance: Instance, guess: Guess) -> float:
    """Unless some row asks for more time or samples, any schedule can be cut to fit into it."""
    fleet, samples = instance.fleet, (instance.goal.total_batch or 0) + instance.integer
    for_everyone = fleet.upload_time.sum() + samples / fleet.rate.min()
    usual = max(guess.round_time, forced_round(instance).least)
    return float(for_everyone + _USUAL_ROUNDS * usual)
