"""The judge of every schedule: is it feasible, and what does it cost?

It applies the definitions of problems (3) and (5) and nothing else: no theorem, and no code of
any method. Every objective that wflopt reports is computed here.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wflopt.core.arrays import Flags, Floats, Rows
from wflopt.core.errors import BrokenConstraintError, InvalidScheduleError
from wflopt.core.goals import spare_seconds
from wflopt.core.instance import Instance
from wflopt.core.schedule import Schedule
from wflopt.core.tolerances import RULE_TOLERANCE, WHOLE_SLACK

_ROUNDING = 8 * np.finfo(np.float64).eps


@dataclass(frozen=True)
class Figures:
    objective: float
    controllable: float
    """The objective less `Instance.fixed_cost`, computed without that subtraction."""
    loss: float
    """The weighted loss terms, drift included."""
    round_time: float
    costs: dict[str, float]
    """The value of each of the instance's costs, by name."""


def check(instance: Instance, schedule: Schedule) -> Figures:
    """Test a schedule against every rule of an instance, and work out its cost.

    Parameters
    ----------
    instance : Instance
        The fleet, the goal and the constraints.
    schedule : Schedule
        It is judged as it is, with a relative slack of 1e-9 on each rule. The uploads and any
        whole batches must fit a deadline to 1e-12.

    Returns
    -------
    Figures
        Its `objective`, `controllable`, `loss`, `round_time` and `costs`, as in `Result`.

    Raises
    ------
    InvalidScheduleError
        With the first rule that the schedule breaks.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> instance = wflopt.Instance(fleet, "iid", wflopt.Weights(80, 1))
    >>> wflopt.check(instance, wflopt.Schedule(order=[0], batch=[20], upload_start=[1]))
    Figures(objective=6.0, controllable=6.0, loss=4.0, round_time=2.0, costs={})
    """
    check_order(instance, schedule.order)
    waiting = _check_uploads(instance, schedule)
    _check_batches(instance, schedule)
    round_time = waiting + float(instance.fleet.upload_time[schedule.order].sum())
    _check_goal(instance, round_time, float(schedule.batch.sum()))
    if instance.goal.deadline is not None:
        _check_fit(instance, schedule, instance.goal.deadline)
    if instance.constraints:
        _check_constraints(instance, schedule.order, schedule.batch, round_time)

    variance, drift = _loss_terms(instance, schedule)
    costs, of_samples = _costs(instance, schedule)
    objective = variance + drift + instance.time_weight * round_time + sum(costs.values())
    if not np.isfinite(objective):
        raise InvalidScheduleError("the objective is not a finite number")
    controllable = objective
    if not instance.selects:
        controllable = variance + instance.time_weight * waiting + of_samples
    return Figures(objective, controllable, variance + drift, round_time, costs)


def accepts(instance: Instance, schedule: Schedule) -> bool:
    """Whether `check` passes it."""
    try:
        check(instance, schedule)
    except InvalidScheduleError:
        return False
    return True


def check_order(instance: Instance, order: Rows) -> None:
    """Devices of this fleet take part, each at most once, and in `noniid` all of them."""
    size = len(instance.fleet)
    if len(order) == 0:
        raise InvalidScheduleError("no device takes part")
    ranked = np.sort(order)
    if ranked[0] < 0 or ranked[-1] >= size:
        stranger = ranked[0] if ranked[0] < 0 else ranked[-1]
        raise InvalidScheduleError(
            f"position {stranger} is not in a fleet of {size} devices, which count from 0"
        )
    _forbid(instance, ranked, ranked[:-1] == ranked[1:], "uploads twice")
    if not instance.selects and len(order) < size:
        absent = instance.fleet.called(np.setdiff1d(np.arange(size), order)[0])
        raise InvalidScheduleError(f"{absent} is left out, but in noniid all take part")


def check_set(instance: Instance, order: Rows) -> None:
    """These devices meet the constraints that are only about who takes part."""
    if instance.constraints:
        rows = instance.constraint_rows
        _check_constraints(instance, order, np.zeros(len(order)), 0.0, among=rows.on_the_set)


def accepts_set(instance: Instance, order: Rows) -> bool:
    """Whether `check_set` passes them."""
    try:
        check_set(instance, order)
    except BrokenConstraintError:
        return False
    return True


def _check_constraints(
    instance: Instance, order: Rows, batch: Floats, round_time: float, among: Flags | bool = True
) -> None:
    rows = instance.constraint_rows
    total, size = rows.values(order, batch, round_time)
    require_within(rows.names, total, np.where(among, size, np.inf), rows.at_least, rows.at_most)


def require_within(
    names: Sequence[str], total: Floats, size: Floats, at_least: Floats, at_most: Floats
) -> None:
    """Each sum lies between its limits, apart from a share of the sizes of its terms."""
    too_low = total < at_least - RULE_TOLERANCE * size
    if (broken := too_low | (total > at_most + RULE_TOLERANCE * size)).any():
        row = int(broken.argmax())
        limit = f"least {at_least[row]:.10g}" if too_low[row] else f"most {at_most[row]:.10g}"
        raise BrokenConstraintError(names[row], f"its sum is {total[row]:.10g}, not at {limit}")


def _check_uploads(instance: Instance, schedule: Schedule) -> float:
    """Uploads last their time and do not overlap. Returns how long the channel stands idle."""
    order, start = schedule.order, schedule.upload_start
    _forbid(instance, order, ~np.isfinite(start), "has an upload start that is not finite")
    _forbid(instance, order, start < 0, "starts to upload before time 0")
    end = start + instance.fleet.upload_time[order]
    if schedule.upload_end is not None:
        agrees = np.abs(schedule.upload_end - end) <= RULE_TOLERANCE * end
        _forbid(instance, order, ~agrees, "has an upload that does not last its upload_time")

    gap: Floats = start[1:] - end[:-1]
    gap[np.abs(gap) <= _ROUNDING * end[:-1]] = 0
    # Overlaps are summed, so that many small ones cannot each use the tolerance.
    overlap = np.maximum(-gap, 0).cumsum()
    early = overlap > RULE_TOLERANCE * end[:-1]
    _forbid(instance, order[1:], early, "overlaps the upload before it")
    return float(start[0] + np.maximum(gap, 0).sum())


def _check_batches(instance: Instance, schedule: Schedule) -> None:
    fleet, order, batch = instance.fleet, schedule.order, schedule.batch
    _forbid(instance, order, ~np.isfinite(batch), "has a batch that is not finite")
    _forbid(instance, order, batch < 0, "has a negative batch")
    computable = fleet.rate[order] * schedule.upload_start * (1 + RULE_TOLERANCE)
    _forbid(instance, order, batch > computable, "cannot compute its batch before its upload")
    cap = fleet.max_batch[order] * (1 + RULE_TOLERANCE)
    _forbid(instance, order, batch > cap, "has a batch above its max_batch")
    if instance.integer:
        whole = (batch == np.floor(batch)) & (batch >= 1)
        _forbid(instance, order, ~whole, "has a batch that is not a whole number from 1")
    if not instance.pooled:
        _forbid(instance, order, batch == 0, "has a batch of 0, so the loss is infinite")
    elif not batch.any():
        raise InvalidScheduleError("every batch is 0, so the loss is infinite")


def _check_goal(instance: Instance, round_time: float, samples: float) -> None:
    goal = instance.goal
    if goal.deadline is not None and round_time > goal.deadline * (1 + RULE_TOLERANCE):
        raise InvalidScheduleError(
            f"the round takes {round_time:.10g} s, past the deadline of {goal.deadline:.10g} s"
        )
    if goal.total_batch is not None and samples < goal.total_batch * (1 - RULE_TOLERANCE):
        raise InvalidScheduleError(
            f"the batches sum to {samples:.10g}, short of the total batch {goal.total_batch:.10g}"
        )


def _check_fit(instance: Instance, schedule: Schedule, deadline: float) -> None:
    """The slack on the times must not buy an upload or a whole sample, which would refute a true
    proof."""
    fleet, order = instance.fleet, schedule.order
    if (spare := spare_seconds(deadline, math.fsum(fleet.upload_time[order].tolist()))) < 0:
        raise InvalidScheduleError(f"the uploads alone end {-spare:.3g} s past the deadline")
    if instance.integer:
        uploads_left = fleet.upload_time[order][::-1].cumsum()[::-1]
        rounding = _ROUNDING * len(order) * deadline
        latest_start = (deadline - uploads_left) * WHOLE_SLACK + rounding
        is_late = schedule.batch / fleet.rate[order] > latest_start
        _forbid(instance, order, is_late, "is just too slow for its whole batch and the deadline")


def _loss_terms(instance: Instance, schedule: Schedule) -> tuple[float, float]:
    """The variance term and the drift term."""
    if instance.pooled:
        return instance.loss_weight / float(schedule.batch.sum()), 0.0
    weight = instance.fleet.weight[schedule.order]
    share = weight / weight.sum()
    variance = instance.loss_weight * (share**2 / schedule.batch).sum()
    drift = instance.drift_weight * (share * instance.fleet.heterogeneity[schedule.order]).sum()
    return float(variance), float(drift)


def _costs(instance: Instance, schedule: Schedule) -> tuple[dict[str, float], float]:
    """Each cost's value, and how much of them all is for samples."""
    costs, of_samples = {}, 0.0
    for name, charges in instance.charges_by_name.items():
        of_devices = charges.left_out.copy()
        of_devices[schedule.order] = charges.selected[schedule.order]
        samples = float(charges.batch[schedule.order] @ schedule.batch)
        costs[name] = float(of_devices.sum()) + samples
        of_samples += samples
    return costs, of_samples


def _forbid(instance: Instance, order: Rows, broken: Flags, what: str) -> None:
    if broken.any():
        raise InvalidScheduleError(f"{instance.fleet.called(order[np.argmax(broken)])} {what}")
