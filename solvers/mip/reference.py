"""Finding the schedule from which a model takes its units, its bounds and its first solution."""

from dataclasses import replace

import numpy as np

from wflopt.closed_form.iid import waits
from wflopt.core import Instance, Schedule
from wflopt.core.checker import check
from wflopt.formulations.data.scaling import ReferenceSchedule
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.variants.first_schedule import search_first_schedule
from wflopt.solvers.variants.heuristic import heuristic, search_under_constraints
from wflopt.solvers.variants.sets import cheapest_set


def find_reference(instance: Instance, options: Options) -> ReferenceSchedule:
    """The heuristic's schedule; failing that, any that meets the constraints; and failing that,
    the heuristic's without them."""
    if instance.integer:
        return _whole_reference(instance, options)
    if instance.constraints:  # Then the heuristic is slow and may be poor, so it gets only half.
        half = replace(options, time_limit=options.elapsed + options.seconds_left / 2)
        found = heuristic(instance, half).schedule
    else:
        found = heuristic(instance, options).schedule
    if found is not None:
        return reference_of(instance, found)

    plain = instance.without_constraints()
    stand_in = replace(find_reference(plain, options.for_another_instance()), feasible=False)
    # The formulation may yet find one, so half of the time is kept for it.
    brief = options.for_another_instance(options.seconds_left / 2)
    best = Incumbent(instance, report=options.report)
    if brief.out_of_time:
        return stand_in
    if instance.limits_batches:
        none_exists = search_first_schedule(best, stand_in.round_time, brief)
    else:
        free = np.zeros(len(instance.fleet))
        none_exists = cheapest_set(instance, free, brief.seconds_left).impossible
    if best.schedule is not None:  # It was found without a look at its cost.
        search_under_constraints(best, stand_in.schedule.order, brief)
        return reference_of(instance, best.schedule)
    return replace(stand_in, none_exists=none_exists)


def _whole_reference(instance: Instance, options: Options) -> ReferenceSchedule:
    """The fractional reference, rounded. If that fails, the nearest thing gives the units."""
    unheard = options.for_another_instance()
    fractional = find_reference(instance.with_fractional_batches(), unheard)
    best = Incumbent(instance, report=options.report)
    if rounded := best.offer(fractional.schedule.order, options.seconds_left):
        return reference_of(instance, rounded)
    if instance.constraints and fractional.schedule.batch.sum() < len(fractional.schedule):
        # With less than a sample each, its round may be far shorter than any with whole batches.
        plain = find_reference(instance.without_constraints(), unheard)
        return replace(plain, feasible=False, none_exists=fractional.none_exists)
    return replace(fractional, feasible=False)


def reference_of(instance: Instance, schedule: Schedule) -> ReferenceSchedule:
    if instance.integer:
        schedule = _without_gaps(instance, schedule)
    cost = check(instance, schedule)
    return ReferenceSchedule(schedule, cost.controllable, cost.round_time)


def _without_gaps(instance: Instance, schedule: Schedule) -> Schedule:
    """Whole batches may be uploaded as soon as they are ready, but a model's uploads go back to
    back. Here they do so too, and end at the same time."""
    fleet, order = instance.fleet, schedule.order
    first_start = float((schedule.upload_start - waits(fleet, order)).max())
    return Schedule.back_to_back(fleet, order, first_start).with_batch(schedule.batch)
