"""The one step that turns an upload order into its best schedule, and a bound on its cost."""

import bisect
import math
from typing import NamedTuple

import numpy as np

from wflopt.closed_form import iid, noniid
from wflopt.core import Floats, Instance, InvalidScheduleError, Rows, Schedule
from wflopt.core.checker import check, check_order, check_set
from wflopt.core.errors import BrokenConstraintError
from wflopt.core.goals import spare_seconds
from wflopt.core.tolerances import LONG_ROUNDING, WHOLE_SLACK
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.batches.rounding import rounded

_LEAST_SECONDS = 0.3
"""A search that has used up its time still gets the batches for the order that it found."""


class UndecidedError(InvalidScheduleError):
    """No batches were found for an order, but nothing proves that it has none."""


class NoTimeForBatchesError(UndecidedError):
    """The time limit ended their search."""


class PricedOrder(NamedTuple):
    schedule: Schedule | None
    """The best that was found, which the checker accepts."""
    bound: float
    """No batches give this order a lower controllable cost. Infinite if none exist."""


def best_schedule(instance: Instance, order: Rows, seconds: float = math.inf) -> Schedule:
    """Uploads go back to back, since a gap is better spent computing. Raises InvalidScheduleError
    if this is no order, or cannot meet the goal and the constraints."""
    return _best_batches(instance, order, seconds)[0]


def price_order(
    instance: Instance, order: Rows, seconds: float = math.inf, cutoff: float = math.inf
) -> PricedOrder:
    """For a proof, which may rest on the bound, but never on the schedule being the best. Whole
    batches are not sought if fractional ones reach the cutoff."""
    fractional = -math.inf
    if instance.integer:
        fractional = price_order(instance.with_fractional_batches(), order, seconds).bound
        if fractional >= cutoff:
            return PricedOrder(None, fractional)
    try:
        schedule, doubt = _best_batches(instance, order, seconds)
        bound = check(instance, schedule).controllable - doubt
    except UndecidedError:
        return PricedOrder(None, price_order(instance.without_rules_or_costs(), order).bound)
    except InvalidScheduleError:
        return PricedOrder(None, math.inf)
    return PricedOrder(schedule, max(bound, fractional) if doubt else bound)


def why_no_schedule(instance: Instance) -> str | None:
    """Why no schedule at all can meet the goal, if that is plain without a search."""
    is_whole, instance = instance.integer, instance.simplified.with_fractional_batches()
    goal = instance.goal
    if goal.total_batch is not None:
        most = instance.fleet.max_batch.sum()
        if most < goal.total_batch * (1 - LONG_ROUNDING):
            return f"the caps sum to {most:.10g}, short of the total batch"
    if goal.deadline is not None:
        seconds = instance.least_upload_time
        if spare_seconds(goal.deadline, seconds) <= 0:
            what = "the quickest upload takes" if instance.selects else "the uploads take"
            return f"{what} {seconds:.10g} s, which leaves no time before the deadline"
        if is_whole and (seconds := _shortest_whole_round(instance)) > goal.deadline * WHOLE_SLACK:
            return f"a round with whole batches takes at least {seconds:.10g} s, past the deadline"
    if instance.constraints and not instance.selects:
        try:
            check_set(instance, np.arange(len(instance.fleet)))
        except BrokenConstraintError as error:
            return f"no schedule meets the constraints: all devices take part, so {error}"
    return None


def _shortest_whole_round(instance: Instance) -> float:
    """Each device needs one sample. Where all take part, it is best to upload as they get ready."""
    ready_at, upload_time = 1 / instance.fleet.rate, instance.fleet.upload_time
    if instance.selects:
        return float((ready_at + upload_time).min())
    last_first = np.argsort(-ready_at)
    return float((ready_at[last_first] + upload_time[last_first].cumsum()).max())


def _best_batches(instance: Instance, order: Rows, seconds: float) -> tuple[Schedule, float]:
    """A schedule, and the most by which other batches might cost less."""
    check_order(instance, order)
    check_set(instance, order)
    instance = instance.simplified
    fractional = _fractional_schedule(instance.with_fractional_batches(), order)
    usual, doubt = rounded(instance, fractional) if instance.integer else (fractional, 0.0)
    if not (instance.constraints or instance.charges_samples):
        return usual, doubt
    broken = _broken_by(instance, usual)
    if broken is None and not instance.charges_samples:
        return usual, doubt
    return _with_rows_and_costs(instance, fractional, broken, seconds)


def _broken_by(instance: Instance, schedule: Schedule) -> str | None:
    """The first constraint that it breaks. A missed goal is not their doing, and raises."""
    try:
        check(instance, schedule)
    except BrokenConstraintError as error:
        if instance.goal.name != "weights":  # Only the other goals can be missed.
            check(instance.without_rules_or_costs(), schedule)
        return error.constraint
    return None


def _with_rows_and_costs(
    instance: Instance, usual: Schedule, broken: str | None, seconds: float
) -> tuple[Schedule, float]:
    """`broken` names a constraint that the usual batches break, unless they only cost too much."""
    from wflopt.solvers.batches.one_row import batches_by_one_price
    from wflopt.solvers.batches.under_rows import search_batches

    options = Options(max(seconds, _LEAST_SECONDS))
    found = None if instance.integer else batches_by_one_price(instance, usual)
    found = found or search_batches(instance, usual, options)
    if broken is None and found.schedule is None:
        return (rounded(instance, usual)[0] if instance.integer else usual), math.inf
    if found.schedule is not None:
        return found.schedule, max(found.cost - found.bound, 0)
    assert broken is not None
    if found.bound == math.inf:
        raise BrokenConstraintError(broken, "no batches in this order meet it and all other rules")
    if found.stopped or options.out_of_time:
        raise NoTimeForBatchesError(f"{OUT_OF_TIME}, which is too short to meet {broken!r}")
    raise UndecidedError(
        f"no batches were found in this order that meet {broken!r} and all other rules, "
        "but some may exist"
    )


def _fractional_schedule(instance: Instance, order: Rows) -> Schedule:
    """Without constraints, each device computes as long as it can. That leaves one number to
    choose, the first start."""
    fleet, goal = instance.fleet, instance.goal
    if goal.deadline is not None:
        # An exact sum gives every order of one set the same first start.
        uploads = math.fsum(fleet.upload_time[order].tolist())
        if (spare := spare_seconds(goal.deadline, uploads)) < 0:
            raise InvalidScheduleError(
                f"the uploads take {uploads:.10g} s, past the deadline of {goal.deadline:.10g} s"
            )
        return Schedule.back_to_back(fleet, order, spare)
    if fleet.has_caps:
        schedule = Schedule.back_to_back(fleet, order, _first_start_under_caps(instance, order))
        if goal.total_batch is not None:
            return iid.stop_at_total(schedule, goal.total_batch)
        return schedule
    if instance.pooled:
        return iid.best_schedule(fleet, order, goal)
    assert goal.total_batch is None, "only pooled batches have a total"
    return noniid.best_schedule(fleet, order, goal)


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
        if not instance.pooled:
            return noniid.balance_point(urgency[growing], wait[growing], instance.time_weight)
        slope = rate[growing].sum()
        wanted = instance.goal.total_batch
        if wanted is None:
            wanted = math.sqrt(instance.loss_weight * slope / instance.time_weight)
        collected = np.minimum(cap, rate * (left + wait)).sum()
        return float(left + (wanted - collected) / slope)

    kinks = [0.0, *np.unique(full_at[(full_at > 0) & (full_at < np.inf)]).tolist(), math.inf]
    pieces = range(len(kinks) - 1)
    piece = bisect.bisect_left(pieces, True, key=lambda k: best_on_piece(kinks[k]) <= kinks[k + 1])
    return max(kinks[piece], best_on_piece(kinks[piece]))
