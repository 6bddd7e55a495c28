"""A solver holds constraints less tightly than the checker, so its schedule may need a nudge."""

from dataclasses import replace

from wflopt.core import Constraint, Instance, InvalidScheduleError, Schedule
from wflopt.core.checker import check
from wflopt.core.errors import BrokenConstraintError
from wflopt.solvers.incumbent import Incumbent

_NUDGES = (1e-8, 1e-7, 1e-6)
"""As shares of the round time and of the total batch."""


def nudged(instance: Instance, schedule: Schedule) -> Schedule:
    """The schedule itself, or if it narrowly breaks a constraint, a nearby one that does not."""
    if not instance.constraints or not _breaks_a_constraint(instance, schedule):
        return schedule
    seconds, samples = float(schedule.ends(instance.fleet)[-1]), float(schedule.batch.sum())
    for share in _NUDGES:
        nearby = [Constraint("nearby", round_time=1, **_around(seconds, share * seconds))]
        if instance.constraint_rows.on_batches.any():
            nearby += [
                Constraint("nearby", batch={device: 1}, **_around(batch, share * samples))
                for device, batch in zip(schedule.order, schedule.batch, strict=True)
            ]
        boxed_in = replace(instance, constraints=[*instance.constraints, *nearby])
        if found := Incumbent(boxed_in).offer(schedule.order):
            return found
    return schedule


def _breaks_a_constraint(instance: Instance, schedule: Schedule) -> bool:
    try:
        check(instance, schedule)
    except InvalidScheduleError as error:
        return isinstance(error, BrokenConstraintError)
    return False


def _around(value: float, distance: float) -> dict[str, float]:
    return {"at_least": value - distance, "at_most": value + distance}
