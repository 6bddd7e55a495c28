"""The baseline `equal-batches`, and the best batch b that all devices of an order can share.

A device needs `b / rate` seconds and then the uploads from its own on, so the round time V lies
above a line in b for each device. A deadline or a constraint is one more line, above or below V,
or a limit on b alone. The b that leave room for a V form a range, on which the cost is convex.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from wflopt.core import Floats, Instance, InvalidScheduleError, Rows, Schedule
from wflopt.core.checker import check_set
from wflopt.core.goals import spare_seconds
from wflopt.core.objective import objective_of, term, variance
from wflopt.core.tolerances import WHOLE_SLACK
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.baselines.admission import admission
from wflopt.solvers.batches.incumbent import Incumbent

_SMALLEST_BATCH, _LARGEST_BATCH = 1e-150, 1e150
"""Their product and their squares still fit into a float."""
_BISECTIONS = 60
"""On a log scale, they narrow that range to a float's last digits."""


def equal_batches(instance: Instance, rng: Generator) -> Outcome:
    """The quickest device is ready first, so it uploads first. No other order ends sooner."""
    order = admission(instance).among(np.argsort(-instance.fleet.rate, kind="stable"))
    schedule = with_best_common_batch(instance, order)
    if schedule is None:
        return Outcome(None, reason="no one batch for all devices meets the goal and the rules")
    return Outcome(schedule, stats={"batch": float(schedule.batch[0])})


class _Line(NamedTuple):
    slope: float
    at_zero: float


class _Room:
    """The batches from `least` to `most`, and the lines that the round time must stay above."""

    def __init__(self, instance: Instance, order: Rows) -> None:
        fleet, goal = instance.fleet, instance.goal
        self.slopes: Floats = 1 / fleet.rate[order]
        self.at_zero: Floats = fleet.upload_time[order][::-1].cumsum()[::-1]
        self.least = max(_SMALLEST_BATCH, (goal.total_batch or 0) / len(order))
        self.most = min(_LARGEST_BATCH, float(fleet.max_batch[order].min()))
        uploads = math.fsum(fleet.upload_time[order].tolist())
        if goal.deadline is not None and spare_seconds(goal.deadline, uploads) <= 0:
            self.most = 0.0
        self._ceilings = [] if goal.deadline is None else [_Line(0.0, goal.deadline)]
        if instance.constraints:
            rows = instance.constraint_rows
            fixed, per_sample = (
                matrix[:, order].sum(axis=1) for matrix in (rows.selected, rows.batch)
            )
            for k in np.flatnonzero(~rows.on_the_set):
                self._add_rule(per_sample[k], rows.round_time[k], rows.at_most[k] - fixed[k])
                self._add_rule(-per_sample[k], -rows.round_time[k], fixed[k] - rows.at_least[k])
        for ceiling in self._ceilings:
            self._limit(self.slopes - ceiling.slope, ceiling.at_zero - self.at_zero)

    def round_time(self, batch: float) -> float:
        return float((self.slopes * batch + self.at_zero).max())

    def seconds_per_sample(self, batch: float) -> float:
        return float(self.slopes[(self.slopes * batch + self.at_zero).argmax()])

    def _add_rule(self, per_sample: float, per_second: float, limit: float) -> None:
        """per_sample b + per_second V <= limit."""
        if limit == math.inf:
            return
        if per_second == 0:
            self._limit(np.array([per_sample]), np.array([limit]))
        elif per_second > 0:
            self._ceilings.append(_Line(-per_sample / per_second, limit / per_second))
        else:
            self.slopes = np.append(self.slopes, -per_sample / per_second)
            self.at_zero = np.append(self.at_zero, limit / per_second)

    def _limit(self, factors: Floats, limits: Floats) -> None:
        """factor b <= limit, for each pair. One without a factor is left to the checker."""
        rising, falling = factors > 0, factors < 0
        self.most = float((limits[rising] / factors[rising]).min(initial=self.most))
        self.least = float((limits[falling] / factors[falling]).max(initial=self.least))


def with_best_common_batch(instance: Instance, order: Rows) -> Schedule | None:
    """The order's best schedule in which all batches are equal, if it has one."""
    try:
        check_set(instance, order)
    except InvalidScheduleError:
        return None
    room = _Room(instance, order)
    if room.most <= 0:
        return None
    batch = _best_fraction(instance, order, room)
    sizes = [batch]
    if instance.integer:
        below = math.floor(batch / WHOLE_SLACK)
        sizes = [max(1.0, below), below + 1.0]
    best = Incumbent(instance)
    for size in sizes:
        schedule = Schedule.earliest(instance.fleet, order, np.full(len(order), size))
        if instance.constraints:  # One may call for a longer round.
            delay = max(0.0, room.round_time(size) - schedule.ends(instance.fleet)[-1])
            schedule = Schedule(order, schedule.batch, schedule.upload_start + delay)
        best.offer(schedule)
    return best.schedule


def _best_fraction(instance: Instance, order: Rows, room: _Room) -> float:
    """Where the loss, `noise / b`, stops falling faster than the costs of time and samples rise."""
    objective, weight = objective_of(instance), instance.fleet.weight[order]
    terms = term(objective, weight / weight.sum(), np.ones(len(order))).sum()
    noise = instance.loss_weight * float(variance(objective, terms, 1.0))
    charge = float(instance.charges.batch[order].sum())

    def cost_falls(batch: float) -> bool:
        return noise > (instance.time_weight * room.seconds_per_sample(batch) + charge) * batch**2

    low, high = min(room.least, room.most), room.most
    if not cost_falls(low):
        return low
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        if cost_falls(middle):
            low = middle
        else:
            high = middle
    return high
