"""An instance in units that a solver can handle.

Solvers work to absolute tolerances, so in raw units they call wrong answers optimal. Here a
reference schedule takes 1 unit of time, has a total rate of about 1, and costs 100.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wflopt.core import Floats, Instance, Rows, Schedule
from wflopt.formulations.data.constraints import (
    Limits,
    forced_round,
    implied_limits,
    longest_needed_round,
)

REFERENCE_COST = 100.0
LEAST_BIG_M = 1e-6
"""A solver would drop a much smaller one, and so forbid what it should allow."""
PAD = 1e-6
"""Computed bounds are widened by this share, so that rounding cannot cut off the optimum."""
_LARGEST_DRIFT = 1e9
"""A solver could not take a larger one. Lowering a cost keeps a bound true."""
_LEAST_BATCH_UNIT = 1e-5
"""As a share of what the device could compute, which another order may call for."""
_MOST_COUNTED = 1e7
"""In a larger batch, one sample is below a solver's tolerance, so it cannot keep it whole."""
_ROOM_FOR_EDITS = 10.0
"""Where nothing bounds the round, an edit may make it so many times as long as the reference."""


@dataclass(frozen=True)
class ReferenceSchedule:
    """The schedule that gives a model its units, with the checker's figures for it."""

    schedule: Schedule
    controllable: float
    round_time: float
    feasible: bool = True
    """If not, it is a schedule of the instance without its constraints, or with fractions."""
    none_exists: bool = False
    """Whether it has been proved that no schedule meets them."""

    def cost_size(self, instance: Instance) -> float:
        """Drift may be negative, so the size of the cost is taken with the drift's sign removed."""
        if not instance.selects:
            return self.controllable
        fleet, order = instance.fleet, self.schedule.order
        drifts = instance.drifts[order]
        drift = float(np.average(drifts, weights=fleet.weight[order]))
        return self.controllable - drift + abs(drift)


@dataclass(frozen=True)
class Scaled:
    """The numbers that go into a model. A goal that has no such number has None or 0."""

    instance: Instance
    reference: ReferenceSchedule
    time_unit: float
    sample_unit: float
    cost_unit: float
    rate: Floats
    upload_time: Floats
    max_batch: Floats
    drift: Floats
    """w tau_i."""
    loss_weight: float
    time_weight: float
    deadline: float | None
    total_batch: float | None
    cutoff: float
    """No optimum costs more. Infinite for a model that may be edited."""
    dominance: bool
    """Whether to add the rules that hold only while nothing is added to the model."""
    longest_round: float | None = None
    """In seconds, if a user has set the horizon."""

    @property
    def size(self) -> int:
        return len(self.rate)

    @property
    def has_cutoff(self) -> bool:
        """Whether bounds in the model assume that the reference schedule is feasible."""
        return self.cutoff < math.inf

    def longest_round_under(self, objective: float) -> float:
        """In seconds: a longer round would cost more than `objective` for its time alone."""
        least_drift = float(self.drift.min()) * self.cost_unit
        return (objective - least_drift) / self.instance.time_weight * (1 + PAD)

    @property
    def has_rows_on_batches(self) -> bool:
        return bool(self.instance.constraints and self.instance.constraint_rows.on_batches.any())

    @property
    def needs_batches(self) -> bool:
        """Whether a device may have to stop computing before its upload, other than at its cap."""
        return self.instance.integer or self.has_rows_on_batches

    @property
    def counted(self) -> Rows:
        """The devices whose batch is an integer variable. Leaving one out keeps bounds true."""
        return np.flatnonzero(self.instance.integer & (self.batch_unit <= _MOST_COUNTED))

    @property
    def may_lengthen_the_round(self) -> bool:
        instance = self.instance
        return bool(instance.constraints) and instance.constraint_rows.may_lengthen_the_round

    @cached_property
    def limits(self) -> Limits:
        """What the constraints allow, in the model's units."""
        if not self.instance.constraints:
            return Limits(math.inf, np.full(self.size, math.inf))
        seconds, samples = implied_limits(self.instance)
        return Limits(seconds / self.time_unit, samples / self.sample_unit)

    @cached_property
    def batch_unit(self) -> Floats:
        """The samples in one unit of each `scaled_batch`. In problem (5) a small batch costs the
        most, so each has a unit of its own."""
        if self.instance.pooled:
            return np.full(self.size, self.sample_unit)
        allowed = np.where(self.limits.batch > 0, self.limits.batch, math.inf)
        unit: Floats = np.minimum.reduce([self.rate, self.max_batch, allowed]) * self.sample_unit
        order, batch = self.reference.schedule.order, self.reference.schedule.batch
        unit[order] = np.clip(batch, _LEAST_BATCH_UNIT * unit[order], unit[order])
        return np.maximum(unit, 1) if self.instance.integer else unit

    @property
    def largest_batch(self) -> Floats:
        """Big-M: the largest value that each `scaled_batch` can have."""
        per_unit = self.sample_unit / self.batch_unit
        computable = np.minimum(self.rate * (self.horizon - self.upload_time), self.limits.batch)
        return np.minimum(np.maximum(computable * per_unit, LEAST_BIG_M), self.max_batch * per_unit)

    @property
    def horizon(self) -> float:
        """H: the longest round that the model allows."""
        if self.deadline is not None:
            return self.deadline
        if self.longest_round is not None:
            return self.longest_round / self.time_unit
        by_cost = (self.cutoff - float(self.drift.min())) / self.time_weight
        by_rows = max(self.limits.round_time, LEAST_BIG_M)
        return min(self._longest_useful_round(), by_cost, by_rows) * (1 + PAD)

    @property
    def horizon_is_safe(self) -> bool:
        """Whether the horizon that the model sets for itself is sure to cut off no optimum."""
        if self.deadline is not None or self.has_cutoff or not self.instance.selects:
            return True
        if not (self.may_lengthen_the_round and self.has_rows_on_batches):
            return True
        return self._longest_useful_round() >= longest_needed_round(self.instance) / self.time_unit

    @property
    def latest_useful_start(self) -> float:
        """The best computing time of the slowest device alone. Without a deadline, no set or order
        gains by a later first start, unless a constraint calls for it."""
        slowest = float(self.rate.min())
        if self.total_batch is not None:
            return self.total_batch / slowest
        computing = math.sqrt(self.loss_weight / (self.time_weight * slowest))
        if not self.instance.integer:
            return computing
        # One sample later, the loss that is left to save is at most B times that computing time.
        return 2 * computing + 1 / (slowest * self.sample_unit)

    def _longest_useful_round(self) -> float:
        usual = self.latest_useful_start + float(self.upload_time.sum())
        if not self.may_lengthen_the_round:
            return usual
        forced: float = forced_round(self.instance).most / self.time_unit
        if not self.has_rows_on_batches:
            return max(usual, forced)
        enough = longest_needed_round(self.instance) / self.time_unit
        if self.has_cutoff:
            return enough
        as_dear = self.longest_round_under(self.reference.controllable) / self.time_unit
        return min(enough, max(usual + forced, as_dear, _ROOM_FOR_EDITS))


def keeps_order_rules(instance: Instance) -> bool:
    """Theorem 1 and the dominance rules assume that each device computes until its upload."""
    return not (instance.limits_batches or instance.integer)


def scale(
    instance: Instance, reference: ReferenceSchedule, *, dominance: bool, cutoff: bool
) -> Scaled:
    fractional = instance.with_fractional_batches()  # It has whole caps and a whole total.
    fleet, goal, order = fractional.fleet, fractional.goal, reference.schedule.order
    cost_unit = reference.cost_size(instance) / REFERENCE_COST
    time_unit = reference.round_time
    sample_unit = float(min(fleet.rate[order].sum() * time_unit, fleet.max_batch[order].sum()))
    if instance.constraints and instance.constraint_rows.on_batches.any():
        sample_unit = float(reference.schedule.batch.sum())
    if instance.integer:
        sample_unit = max(float(reference.schedule.batch.sum()), 1.0)
    return Scaled(
        instance,
        reference,
        time_unit,
        sample_unit,
        cost_unit,
        rate=fleet.rate * time_unit / sample_unit,
        upload_time=fleet.upload_time / time_unit,
        max_batch=fleet.max_batch / sample_unit,
        drift=np.minimum(instance.drifts / cost_unit, _LARGEST_DRIFT),
        loss_weight=instance.loss_weight / sample_unit / cost_unit,
        time_weight=instance.time_weight * time_unit / cost_unit,
        deadline=None if goal.deadline is None else goal.deadline / time_unit,
        total_batch=None if goal.total_batch is None else goal.total_batch / sample_unit,
        cutoff=reference.controllable / cost_unit + REFERENCE_COST * PAD if cutoff else math.inf,
        dominance=dominance and keeps_order_rules(instance),
    )
