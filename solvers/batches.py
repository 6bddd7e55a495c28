"""The best batches and times for a given upload order, under any goal and any caps."""

import bisect
import math

import numpy as np

from wflopt.closed_form import iid, noniid
from wflopt.core import Deadline, Floats, Instance, InvalidScheduleError, Rows, Schedule, TotalBatch
from wflopt.solvers.restricted.whole_batches import relaxed, rounded

_ROUNDING = 1e-12


def best_schedule(instance: Instance, order: Rows) -> Schedule:
    """Uploads go back to back, since a gap is better spent computing. That leaves one number
    to choose, the first start. Raises InvalidScheduleError if the order cannot meet the goal."""
    if instance.integer:
        return rounded(instance, best_schedule(relaxed(instance), order))
    fleet, goal = instance.fleet, instance.goal
    if isinstance(goal, Deadline):
        # An exact sum gives every order of one set the same first start.
        uploads = math.fsum(fleet.upload_time[order].tolist())
        if uploads > goal.deadline * (1 + _ROUNDING):
            raise InvalidScheduleError(
                f"the uploads take {uploads:.10g} s, past the deadline of {goal.deadline:.10g} s"
            )
        return Schedule.back_to_back(fleet, order, max(0.0, goal.deadline - uploads))
    if fleet.has_caps:
        schedule = Schedule.back_to_back(fleet, order, _first_start_under_caps(instance, order))
        if isinstance(goal, TotalBatch):
            return iid.stop_at_total(schedule, goal.total_batch)
        return schedule
    if instance.problem == "iid" or isinstance(goal, TotalBatch):
        return iid.best_schedule(fleet, order, goal)
    return noniid.best_schedule(fleet, order, goal)


def why_no_schedule(instance: Instance) -> str | None:
    """Why no schedule at all can meet the goal, if that is so."""
    instance = relaxed(instance)
    fleet, goal = instance.fleet, instance.goal
    if isinstance(goal, TotalBatch) and fleet.max_batch.sum() < goal.total_batch * (1 - _ROUNDING):
        return f"the caps sum to {fleet.max_batch.sum():.10g}, short of the total batch"
    if isinstance(goal, Deadline):
        everyone = instance.problem == "noniid"
        least = math.fsum(fleet.upload_time.tolist()) if everyone else fleet.upload_time.min()
        if least >= goal.deadline * (1 - _ROUNDING):
            what = "the uploads take" if everyone else "the quickest upload takes"
            return f"{what} {least:.10g} s, which leaves no time before the deadline"
    return None


def _first_start_under_caps(instance: Instance, order: Rows) -> float:
    """The cost is convex in the first start, with a kink where each device meets its cap.
    Find the piece that holds the minimum; on it, the uncapped formulas apply to the rest."""
    fleet = instance.fleet
    rate, cap, wait = fleet.rate[order], fleet.max_batch[order], iid.waits(fleet, order)
    urgency = noniid.urgency(fleet, order, instance.loss_weight)
    full_at: Floats = cap / rate - wait

    def best_on_piece(left: float) -> float:
        """The best first start if the devices that are full at `left` were the only ones."""
        growing = full_at > left
        if not growing.any():
            return left
        if instance.problem != "iid":
            return noniid.balance_point(urgency[growing], wait[growing], instance.time_weight)
        slope = rate[growing].sum()
        wanted = getattr(instance.goal, "total_batch", None) or math.sqrt(
            instance.loss_weight * slope / instance.time_weight
        )
        return float(left + (wanted - np.minimum(cap, rate * (left + wait)).sum()) / slope)

    kinks = [0.0, *np.unique(full_at[(full_at > 0) & (full_at < np.inf)]).tolist(), math.inf]
    pieces = range(len(kinks) - 1)
    piece = bisect.bisect_left(pieces, True, key=lambda k: best_on_piece(kinks[k]) <= kinks[k + 1])
    return max(kinks[piece], best_on_piece(kinks[piece]))
