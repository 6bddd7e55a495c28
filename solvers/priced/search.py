"""A good schedule for one round at given prices, in about a millisecond."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wflopt.closed_form.iid import waits
from wflopt.closed_form.ordering import papers_order
from wflopt.core import (
    Constraint,
    Floats,
    Instance,
    InvalidScheduleError,
    Rows,
    Schedule,
    Weights,
)
from wflopt.core.checker import Figures, accepts_set, check
from wflopt.core.costs import RunPrices
from wflopt.core.goals import SMALLEST
from wflopt.core.objective import columns_of, objective_of
from wflopt.core.whole_run import RunTerms
from wflopt.formulations.data.constraints import upper_rows
from wflopt.solvers import plain
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.priced_batches import Row
from wflopt.solvers.batches.step import best_schedule
from wflopt.solvers.priced.moves import improved
from wflopt.solvers.priced.orders import Limits, Round, Tried

_MOST_WORK = 100_000
"""Uploads priced in one search. That takes some hundredths of a second."""
_MOST_ENTRIES = 2_000_000
"""Devices times the rules that it heeds. The checker sees to the others."""
_LONGEST = 1e4
"""Where time is free or samples are rewarded, a round ends after so many times the usual time."""
_LEAST_TIME_WEIGHT = 1e-6
"""As a share of the instance's own. Our other searches need time to have a price."""


class RoundPrices(NamedTuple):
    time_weight: float
    """In place of the instance's."""
    joining: Floats
    per_sample: Floats
    """Beside its costs."""

    @classmethod
    def of(cls, terms: RunTerms, prices: Floats, time_weight: float) -> "RoundPrices":
        """From those of a run's rules."""
        added = terms.transposed @ prices[terms.numbers]
        return cls(time_weight + float(added[-1]), added[: terms.size], added[terms.size : -1])


class Checked(NamedTuple):
    schedule: Schedule
    figures: Figures
    """Without the prices."""


class RoundSearch:
    def __init__(self, instance: Instance, longest: float | None = None) -> None:
        self.instance, self.longest = instance, longest or _LONGEST * usual_round(instance)
        self._objective, self._devices = objective_of(instance), columns_of(instance)
        self._limits = _limits_of(instance, self.longest)
        self._everyone: Rows | None = None
        """A second start. Rules such as a share for each class leave few sets near any other."""
        if instance.selects and (self._limits.of_selected < 0).any():
            everyone = np.array(papers_order(instance))
            self._everyone = everyone if accepts_set(instance, everyone) else None
        if instance.constraints:
            cap = np.minimum(self._devices.cap, instance.constraint_rows.as_caps[1])
            if instance.integer:
                cap = instance.fleet.replace(max_batch=cap).whole_caps
            self._devices = self._devices._replace(cap=cap)

    def best(
        self, prices: RoundPrices, order: Rows, options: Options, *, moves: bool = True
    ) -> Checked | None:
        """From this order, or without `moves` in it. None if it finds no schedule."""
        instance, joining, per_sample = self.instance, prices.joining, prices.per_sample
        if instance.costs:
            joining = joining + instance.charges.selected - instance.charges.left_out
            per_sample = per_sample + instance.charges.batch
        objective = self._objective._replace(time_weight=prices.time_weight)
        problem = Round(objective, self._devices, self._limits, joining, per_sample)
        found = improved(problem, np.array(order), _MOST_WORK * moves)
        if moves and self._everyone is not None:
            found = min(found, improved(problem, self._everyone, _MOST_WORK), key=_badness)
        starts = found.start + waits(instance.fleet, found.order)
        with suppress(InvalidScheduleError):
            return self.checked(Schedule(found.order, found.batch, starts))
        if not accepts_set(instance, found.order):
            return None
        # The compiled search knows only one rule on batches, and rounds crudely under it.
        priced = priced_instance(instance, prices)[0]
        for other in {one.tobytes(): one for one in (found.order, order)}.values():
            with suppress(InvalidScheduleError):
                return self.checked(best_schedule(priced, other, options.seconds_left))
        return None

    def checked(self, schedule: Schedule) -> Checked:
        return Checked(schedule, check(self.instance, schedule))


def _badness(found: Tried) -> tuple[float, float]:
    return found.missed, found.cost


def priced_instance(
    instance: Instance, prices: RoundPrices, longest: float | None = None
) -> tuple[Instance, float]:
    """The prices as a cost, and a constant to add to the objective. A reward for taking part
    becomes a cost of staying out. Where samples are rewarded, no round is longer than `longest`."""
    time_weight = prices.time_weight
    if time_weight < SMALLEST:
        time_weight = _LEAST_TIME_WEIGHT * instance.time_weight
    selected, left_out, per_sample = instance.charges
    joining, per_sample = selected - left_out + prices.joining, per_sample + prices.per_sample
    parts = np.array([np.maximum(joining, 0), np.maximum(-joining, 0), per_sample])
    rows = list(instance.constraints)
    if per_sample.min() < 0:
        longest = longest or _LONGEST * usual_round(instance)
        rows.append(Constraint("the longest round", round_time=1, at_most=longest))
    goal = Weights(instance.loss_weight, time_weight, instance.drift_weight)
    costs = [RunPrices("prices", *parts)] if parts.any() else []
    priced = replace(instance, goal=goal, constraints=rows, costs=costs)
    return priced, float(left_out.sum() - parts[1].sum())


def usual_order(instance: Instance, options: Options) -> Rows:
    """A first order, which is good for the paper's own problem."""
    own = instance.without_rules_or_costs().without_caps().with_fractional_batches()
    return plain.heuristic(own, options).order


def usual_round(instance: Instance) -> float:
    """All the uploads, and the time for which the slowest device would compute on its own."""
    fleet = instance.fleet
    slowest = float(fleet.rate.min())
    alone = math.sqrt(instance.loss_weight / instance.time_weight / slowest)
    return float(fleet.upload_time.sum()) + alone + instance.integer / slowest


def _limits_of(instance: Instance, longest: float) -> Limits:
    nothing = np.zeros(len(instance.fleet))
    no_row = Row(nothing, 0.0, 0.0)
    limits = Limits(np.zeros((0, len(nothing))), np.zeros(0), np.zeros(0), longest, no_row, nothing)
    if not instance.constraints:
        return limits
    # A row whose samples only add to it must also hold with the fewest of them.
    rows = upper_rows(instance)
    plain = np.flatnonzero((rows.batch < 0).sum(axis=1) == 0)
    plain = plain[: _MOST_ENTRIES // len(nothing)]
    limits = limits._replace(
        of_selected=(rows.selected + instance.integer * rows.batch)[plain].toarray(),
        of_round=rows.round_time[plain],
        limit=rows.limit[plain],
    )
    is_no_cap = (np.diff(rows.batch.indptr) > 1) | (rows.batch.sum(axis=1) < 0)
    if not is_no_cap.any():
        return limits
    first = int(is_no_cap.argmax())
    selected, batch = (part[[first]].toarray()[0] for part in (rows.selected, rows.batch))
    row = Row(batch, float(rows.round_time[first]), float(rows.limit[first]))
    return limits._replace(joining_uses=selected, row=row)
