"""The method `approximate`: problem (3) within 1 + epsilon, from ever finer trimmed envelopes.

A trimmed envelope is never below the true one, so its least cost is a lower bound. The set that it
takes is a schedule. docs/claims.md proves that the two come within 1 + epsilon in polynomial time.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from wflopt.core import Goal, Instance
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.iid.envelope import Envelope, envelope
from wflopt.solvers.iid.shortlist import Shortlist, shortlist, without_late_devices

DEFAULT_EPSILON = 0.01
FINEST_EPSILON = 1e-9
"""What "exact" means in double precision. A smaller gap may be rounding, which no pass closes."""
_FIRST_TRIM = 0.01
"""Even a tiny epsilon begins with coarse passes, so that a run that is cut short has a result."""
_REFINEMENT = 8
"""Each pass trims so many times less than the last, and takes about three times as long."""
_LONG_SHORTLIST = 1000
"""A shorter one's first pass is done sooner than the quick bound."""


def approximate(
    instance: Instance, rng: Generator, options: Options, epsilon: float = DEFAULT_EPSILON
) -> Outcome:
    short = shortlist(instance)
    passes = TrimmedPasses(Incumbent(instance, report=options.report), short)
    passes.best.offer(short.prefix)
    if len(short.devices) >= _LONG_SHORTLIST:
        passes.take_quick_bound()
    try:
        passes.run(max(epsilon, FINEST_EPSILON), options)
    except LimitReachedError as limit:
        if len(short.devices) < _LONG_SHORTLIST:
            passes.take_quick_bound()
        return passes.outcome(stopped=str(limit))
    return passes.outcome()


@dataclass
class TrimmedPasses:
    """The best schedule and the best bound that passes over a shortlist have given so far."""

    best: Incumbent
    short: Shortlist
    bound: float = 0.0
    count: int = 0
    lines: int = 0
    """In the envelope of the last pass."""

    def take_quick_bound(self) -> None:
        """Where many devices take part, it is closer than a coarse pass's."""
        instance = self.best.instance
        shortlisted = replace(instance, fleet=instance.fleet.take(self.short.devices))
        self.bound = max(self.bound, quick_bound(shortlisted))

    def run(self, epsilon: float, options: Options) -> None:
        """Until the schedule is within 1 + epsilon of the bound. Raises LimitReachedError at a
        limit of `options`."""
        for trim in trims(epsilon, len(self.short.devices)):
            if self.best.value <= (1 + epsilon) * self.bound:
                return
            self.run_one(trim, options)
            options.report_bound(self.bound)

    def run_one(self, trim: float, options: Options) -> None:
        instance, short = self.best.instance, self.short
        curve = envelope(
            instance.fleet, short.devices, short.shortest, short.longest, options, trim=trim
        )
        round_time, bound = _best_round(curve, instance.goal, short.shortest)
        order = curve.order_at(round_time)
        if len(order) > 0:  # It is empty if the deadline is an upload time, but for rounding.
            self.best.offer(without_late_devices(instance, order))
        self.bound, self.count, self.lines = max(self.bound, bound), self.count + 1, len(curve.rate)

    def outcome(self, stopped: str | None = None) -> Outcome:
        stats = {"shortlist": len(self.short.devices), "passes": self.count, "lines": self.lines}
        return Outcome(
            self.best.schedule, stats=stats, controllable_bound=self.bound, stopped=stopped
        )


def trims(epsilon: float, devices: int) -> list[float]:
    """The trim of each pass. The last is safe even if every device's step loses all that it may:
    (1 + trim)^devices = 1 + epsilon. Few steps do, so a coarser pass usually settles it."""
    safe = math.expm1(math.log1p(epsilon) / devices)
    trim, coarser = max(epsilon, _FIRST_TRIM), []
    while trim > safe:
        coarser.append(trim)
        trim /= _REFINEMENT
    return [*coarser, safe]


def _best_round(curve: Envelope, goal: Goal, shortest: float) -> tuple[float, float]:
    """The round time that would be best if the envelope's samples could be had, and its cost.
    Only those from `shortest` to the envelope's longest count, since it holds only there."""
    if goal.deadline is not None:
        return goal.deadline, curve.best_line(goal)[1]
    if goal.total_batch is not None:
        round_time = max(curve.best_line(goal)[1], shortest)
        return round_time * (1 + LONG_ROUNDING), round_time
    delay = curve.lost / curve.rate  # A line collects `rate` times the rest of the round.
    computing = np.sqrt(goal.loss_weight / goal.time_weight / curve.rate)
    computing = computing.clip(shortest - delay, np.maximum(curve.longest - delay, 0))
    with np.errstate(divide="ignore"):
        costs = goal.loss_weight / (curve.rate * computing) + goal.time_weight * (delay + computing)
    line = costs.argmin()
    return float(delay[line] + computing[line]) * (1 + LONG_ROUNDING), float(costs[line])
