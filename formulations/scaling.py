"""An instance in units that a solver can handle.

Solvers work to absolute tolerances, so in raw units they call wrong answers optimal. Here a
reference schedule takes 1 unit of time, has a total rate of about 1, and costs 100.
"""

import math
from dataclasses import dataclass

import numpy as np

from wflopt.core import Floats, Instance, Schedule

REFERENCE_COST = 100.0
LEAST_BIG_M = 1e-6
"""A solver would drop a much smaller one, and so forbid what it should allow."""
PAD = 1e-6
"""Computed bounds are widened by this share, so that rounding cannot cut off the optimum."""
_LARGEST_DRIFT = 1e9
"""A solver could not take a larger one. Lowering a cost keeps a bound true."""


@dataclass(frozen=True)
class Reference:
    """The schedule that gives a model its units, with the checker's figures for it."""

    schedule: Schedule
    controllable: float
    round_time: float


@dataclass(frozen=True)
class Scaled:
    """The numbers that go into a model. A goal that has no such number has None or 0."""

    instance: Instance
    reference: Reference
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
    """Whether to add the rules that hold only while nothing else constrains the schedule."""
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
    def largest_batch(self) -> Floats:
        """Big-M: the largest batch that each device can have."""
        computable = np.maximum(self.rate * (self.horizon - self.upload_time), LEAST_BIG_M)
        return np.minimum(computable, self.max_batch)

    @property
    def horizon(self) -> float:
        """H: no optimal round is longer."""
        if self.deadline is not None:
            return self.deadline
        if self.longest_round is not None:
            return self.longest_round / self.time_unit
        slowest = float(self.rate.min())
        if self.total_batch is not None:
            computing = self.total_batch / slowest
        else:
            computing = math.sqrt(self.loss_weight / (self.time_weight * slowest))
        by_cost = (self.cutoff - float(self.drift.min())) / self.time_weight
        return min(computing + float(self.upload_time.sum()), by_cost) * (1 + PAD)


def scale(instance: Instance, reference: Reference, *, dominance: bool, cutoff: bool) -> Scaled:
    fleet, goal, order = instance.fleet, instance.goal, reference.schedule.order
    drift = instance.drift_weight * fleet.heterogeneity
    # Drift may be negative, so the size of the cost is taken with the drift's sign removed.
    reference_drift = 0.0
    if instance.selects:
        reference_drift = float(np.average(drift[order], weights=fleet.weight[order]))
    cost_unit = (reference.controllable - reference_drift + abs(reference_drift)) / REFERENCE_COST
    time_unit = reference.round_time
    sample_unit = float(min(fleet.rate[order].sum() * time_unit, fleet.max_batch[order].sum()))
    return Scaled(
        instance,
        reference,
        time_unit,
        sample_unit,
        cost_unit,
        rate=fleet.rate * time_unit / sample_unit,
        upload_time=fleet.upload_time / time_unit,
        max_batch=fleet.max_batch / sample_unit,
        drift=np.minimum(drift / cost_unit, _LARGEST_DRIFT),
        loss_weight=instance.loss_weight / sample_unit / cost_unit,
        time_weight=instance.time_weight * time_unit / cost_unit,
        deadline=None if goal.deadline is None else goal.deadline / time_unit,
        total_batch=None if goal.total_batch is None else goal.total_batch / sample_unit,
        cutoff=reference.controllable / cost_unit + REFERENCE_COST * PAD if cutoff else math.inf,
        dominance=dominance and not fleet.has_caps,
    )
