"""A bound for all orders of one set that counts whole batches, as the bids do not.

Each device uploads as late as its known followers allow, though the uploads then overlap. That is
one order of a fleet with shorter uploads, which is priced like any other.
"""

from dataclasses import replace

import numpy as np

from wflopt.core import Floats, Instance, Rows
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.step import price_order
from wflopt.solvers.tree.node import Node

_MANY_IDLE = 4
_SHORTEST, _LONGEST = 1e-15, 1e15
"""Seconds of an upload. Beyond them, those of the other fleet might be out of range."""


def many_orders_tie(best: Incumbent) -> bool:
    """They do where most devices are ready long before their uploads. With whole batches and a
    deadline, this bound is then worth its integer program."""
    instance, schedule = best.instance, best.schedule
    if schedule is None or not instance.integer or instance.goal.deadline is None:
        return False
    rate, upload_time = instance.fleet.rate, instance.fleet.upload_time
    waiting = schedule.upload_start - schedule.batch / rate[schedule.order]
    idle = np.count_nonzero(waiting > upload_time[schedule.order])
    is_in_range = upload_time.min() > _SHORTEST and upload_time.max() < _LONGEST
    return bool(is_in_range and idle >= max(_MANY_IDLE, len(schedule) / 2))


def bound_with_overlaps(
    instance: Instance, node: Node, seconds: float, cutoff: float
) -> tuple[float, Floats]:
    """For a node whose set is settled. Also the times at which its devices are then ready."""
    priced = price_order(*_with_overlaps(instance, node), seconds, cutoff)
    batch = np.zeros(len(instance.fleet))
    if priced.schedule is not None:
        batch[priced.schedule.order] = priced.schedule.batch
    return priced.bound, (batch / instance.fleet.rate)[node.places]


def _with_overlaps(instance: Instance, node: Node) -> tuple[Instance, Rows]:
    upload_time = np.array(instance.fleet.upload_time)
    tail = upload_time[node.places]  # From the start of an upload to the end of the round.
    if node.before is not None:
        tail = tail + node.before @ tail
    longest_first = np.argsort(-tail, kind="stable")
    order = node.places[longest_first]
    # Equal tails are set apart, since an upload must take some time.
    tail = tail[longest_first] * (1 - LONG_ROUNDING) ** np.arange(len(tail))
    upload_time[order] = tail - np.append(tail[1:], 0)
    return replace(instance, fleet=instance.fleet.replace(upload_time=upload_time)), order
