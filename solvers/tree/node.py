"""A node of the tree: a group of schedules, and what cheap tests can say about it."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Flags, Floats, Rows
from wflopt.core.tolerances import LONG_ROUNDING, RULE_TOLERANCE
from wflopt.solvers.tree.terms import FEWEST, HEAVIEST, Devices, Terms

_MOST_PASSES = 4


class Box(NamedTuple):
    """Ranges for the round time V, the set's weight P and its number of devices."""

    shortest: float
    longest: float
    lightest: float
    heaviest: float
    fewest: int
    most: int

    @property
    def is_empty(self) -> bool:
        return (
            self.shortest > self.longest or self.lightest > self.heaviest or self.fewest > self.most
        )

    @property
    def scales(self) -> tuple[float, float]:
        """The range of 1 / P."""
        return 1 / self.heaviest, 1 / self.lightest


class Bids(NamedTuple):
    """A bid is one way for a device to take part."""

    device: Rows
    seconds: Floats
    """For which it computes."""
    tail: Floats
    """From the start of its upload to the end of the round."""
    scale: Floats
    """The 1 / P that it counts on, which turns its weight into its share."""

    def take(self, places: Rows | Flags) -> "Bids":
        return Bids._make(column[places] for column in self)


class Guess(NamedTuple):
    """From the parent's relaxation. It makes a bound quick and close, but never false."""

    bids: Bids
    """Their devices are rows of the fleet."""
    knots: Floats
    is_fine: bool
    """Whether the knots are close enough together for the end of a proof."""
    round_time: float
    scale: float
    samples: float


class Node(NamedTuple):
    """It stands for each schedule in the box that has the taken devices, and any of the others."""

    places: Rows
    """The devices that are not ruled out, as rising rows of the fleet."""
    taken: Flags
    box: Box
    guess: Guess
    before: Flags | None = None
    """Once the set is settled: who must upload before whom."""

    def keeping(self, kept: Flags, taken: Flags) -> "Node":
        return self._replace(places=self.places[kept], taken=taken[kept])

    @property
    def open_count(self) -> int:
        return len(self.taken) - int(np.count_nonzero(self.taken))


def limits_in(terms: Terms, box: Box) -> Floats:
    limit = terms.limit.copy()
    of_weight = (box.heaviest, -box.lightest) if terms.has_shares else (0, 0)
    limit[HEAVIEST : FEWEST + 1] = *of_weight, box.most, -box.fewest
    return limit


def narrowed(terms: Terms, node: Node, cutoff: float) -> Node | None:
    """Without what a single row rules out, even with all its other terms at their least."""
    for _ in range(_MOST_PASSES):
        if len(node.places) == 0:
            return None
        devices, taken, box = terms.devices.take(node.places), node.taken, node.box
        seconds = np.minimum(devices.most, box.longest * (1 + RULE_TOLERANCE) - devices.upload_time)
        if_in = devices.of_selected + devices.of_seconds * np.where(
            devices.of_seconds > 0, devices.least, np.maximum(seconds, 0)
        )
        at_least = np.where(taken, if_in, np.minimum(if_in, 0)).sum(axis=1)
        room = limits_in(terms, box) - at_least
        slack = room - terms.of_round * np.where(terms.of_round > 0, box.shortest, box.longest)
        slack_if_in = slack[:, None] - np.maximum(if_in, 0) * ~taken
        kept = (seconds >= devices.least) & (slack_if_in >= 0).all(axis=0)
        is_idle = ((slack_if_in == 0) & (devices.of_seconds > 0)).any(axis=0)
        seconds[is_idle] = devices.least[is_idle]
        kept &= (seconds > 0) | (devices.urgency == 0)  # Otherwise its loss is infinite.
        needed = taken | (-if_in > slack[:, None]).any(axis=0)
        if slack.min() < 0 or (needed & ~kept).any() or not kept.any():
            return None
        box = _with_possible_times(terms, box, room)
        box = _with_possible_counts(box, if_in[:, kept & ~taken], slack, int(taken.sum()))
        if terms.has_shares:
            box = _with_possible_weights(box, devices.weight[kept], needed[kept])
        spare = cutoff - _least_cost(terms, devices.take(kept), seconds[kept], box)
        if terms.time_weight:
            box = box._replace(longest=min(box.longest, spare / terms.time_weight))
        if box.is_empty or not spare >= 0:
            return None
        was_open, node = node.open_count, node.keeping(kept, needed)._replace(box=box)
        if node.open_count == was_open:
            break
    return node


def few_sets(terms: Terms, node: Node, most: int) -> list[Rows] | None:
    """The sets whose count and weight lie in the box. None if the count allows more than `most`."""
    taken, others, box = node.places[node.taken], node.places[~node.taken], node.box
    counts = range(max(box.fewest - len(taken), 0), min(box.most - len(taken), len(others)) + 1)
    if len(others) > most or sum(math.comb(len(others), count) for count in counts) > most:
        return None
    joining = (some for count in counts for some in itertools.combinations(others, count))
    sets = [np.sort(np.append(taken, some).astype(np.int64)) for some in joining]
    if not terms.has_shares:
        return sets
    low, high = box.lightest * (1 - LONG_ROUNDING), box.heaviest * (1 + LONG_ROUNDING)
    return [rows for rows in sets if low <= terms.devices.weight[rows].sum() <= high]


def _with_possible_times(terms: Terms, box: Box, room: Floats) -> Box:
    """`room` is what each row leaves for its term in the round time."""
    later, earlier = terms.of_round < 0, terms.of_round > 0
    return box._replace(
        shortest=(room[later] / terms.of_round[later]).max(initial=box.shortest),
        longest=(room[earlier] / terms.of_round[earlier]).min(initial=box.longest),
    )


def _with_possible_counts(box: Box, if_in: Floats, slack: Floats, taken: int) -> Box:
    """Each row is likeliest to hold if the open devices join by rising terms."""
    terms = np.column_stack((-np.minimum(if_in, 0).sum(axis=1), np.sort(if_in, axis=1)))
    rounding = LONG_ROUNDING * terms[:, 0]
    counts = taken + np.flatnonzero((slack + rounding >= terms.cumsum(axis=1).T).all(axis=1))
    counts = counts[(counts >= box.fewest) & (counts <= box.most)]
    return box._replace(fewest=counts.min(initial=box.most + 1), most=counts.max(initial=0))


def _with_possible_weights(box: Box, weight: Floats, taken: Flags) -> Box:
    """The lightest and the heaviest of the open devices, as many as the count allows."""
    others, settled, count = np.sort(weight[~taken]), weight[taken].sum(), int(taken.sum())
    lightest = settled + others[: max(box.fewest - count, 0)].sum()
    heaviest = settled + others[::-1][: max(box.most - count, 0)].sum()
    return box._replace(
        lightest=max(box.lightest, lightest * (1 - LONG_ROUNDING)),
        heaviest=min(box.heaviest, heaviest * (1 + LONG_ROUNDING)),
    )


def _least_cost(terms: Terms, devices: Devices, seconds: Floats, box: Box) -> float:
    """Apart from the round time's. No loss is below that of the pooled batches, and their total is
    at most that of the best devices that fit into the round, or into the count, or into P."""
    samples, totals = devices.rate * seconds, []
    knapsacks = [(devices.upload_time, box.longest), (np.ones(len(samples)), box.most)]
    if terms.has_shares:
        knapsacks.append((devices.weight, box.heaviest))
    for size, room in knapsacks:
        best_first = np.argsort(-samples / size)
        filled, collected = (np.append(0, one[best_first].cumsum()) for one in (size, samples))
        totals.append(np.interp(room, filled, collected) * (1 + 2 * RULE_TOLERANCE))
    loss = terms.loss_weight / min(totals) if min(totals) > 0 else math.inf
    rewards = np.minimum(devices.joining, 0).sum() + np.minimum(devices.per_second, 0) @ seconds
    return float(terms.constant + rewards + loss)
