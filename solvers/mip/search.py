"""The methods `pyomo` and `cvxpy`, and their variants: build a model, and prove it."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.random import Generator

from wflopt.core import Instance, Schedule
from wflopt.core.result import PROOF_TOLERANCE
from wflopt.formulations.catalogue import ModelMethod, Tool
from wflopt.formulations.scaling import Reference, Scaled
from wflopt.solvers.answers import Outcome
from wflopt.solvers.bounds import quick_bound
from wflopt.solvers.mip.long_rounds import find_schedule
from wflopt.solvers.mip.outer_approximation import NO_SCHEDULE_EXISTS, needs_new_units, prove
from wflopt.solvers.mip.pace import fits
from wflopt.solvers.mip.reference import find_reference, reference_of, whole_reference
from wflopt.solvers.mip.turns import own_turn
from wflopt.solvers.options import OUT_OF_TIME, Options
from wflopt.solvers.restricted.whole_orders import search_then_round

MOST_WITH_WHOLE_BATCHES = 12
"""With more devices, the integer model seldom betters the fractional one's bound in a minute."""


def run(instance: Instance, rng: Generator, options: Options, formulation: ModelMethod) -> Outcome:
    """With whole batches, the fractional model comes first. It is far quicker, its bound holds,
    and its rounded schedule is the reference of the integer model."""
    rounded = search_then_round(partial(search, method=formulation), instance, options)
    if not instance.integer or rounded.stopped or rounded.reason == NO_SCHEDULE_EXISTS:
        return rounded
    if len(instance.fleet) > MOST_WITH_WHOLE_BATCHES or not formulation.variant.takes(instance):
        return rounded
    return _with_integer_model(instance.simplified, rounded, options, formulation)


def _with_integer_model(
    instance: Instance, rounded: Outcome, options: Options, method: ModelMethod
) -> Outcome:
    schedule = rounded.answer if isinstance(rounded.answer, Schedule) else None
    reference = whole_reference(instance, schedule, options)
    bound = -math.inf if rounded.controllable_bound is None else rounded.controllable_bound
    cost = reference.controllable
    if reference.feasible and bound >= cost - PROOF_TOLERANCE * abs(cost):
        return rounded  # The batches are so large that rounding costs nothing.
    whole = search(instance, options, method, reference)
    if whole.controllable_bound is not None:
        bound = max(bound, whole.controllable_bound)
    if whole.answer is None and not whole.stopped:
        bound = -math.inf
    return replace(
        whole,
        controllable_bound=bound,
        build_seconds=rounded.build_seconds + whole.build_seconds,
    )


def search(
    instance: Instance, options: Options, method: ModelMethod, reference: Reference | None = None
) -> Outcome:
    """Where the reference is infeasible or poor, the first model only serves to find a good
    schedule, around which the next is built."""
    pace = driver_of(method.tool).seconds_per_coefficient(options)
    build_seconds, begun = 0.0, options.elapsed if reference else 0.0

    def build_and_prove(data: Scaled) -> Outcome:
        """A build cannot be interrupted, so one that would not end in time is not begun."""
        nonlocal build_seconds
        started = options.elapsed if build_seconds else begun  # The first includes the heuristic.
        if not fits(method.coefficients(data) * pace, options):
            reason = f"{OUT_OF_TIME}, which is too short to build the model"
            schedule = data.reference.schedule if data.reference.feasible else None
            return Outcome(schedule, controllable_bound=quick_bound(instance), stopped=reason)
        built = method.build(data)
        build_seconds += options.elapsed - started
        return prove(driver_of(method.tool)(built, options), options)

    def within(data: Scaled, seconds: float) -> Outcome:
        return build_and_prove(replace(data, longest_round=seconds))

    with own_turn(options):
        reference = reference or find_reference(instance, options)
        if reference.none_exists:
            return Outcome(None, reason=NO_SCHEDULE_EXISTS)
        while True:
            data = method.scaled(instance, reference)
            if data.horizon_is_safe:
                outcome = build_and_prove(data)
            else:
                outcome, _ = find_schedule(data, partial(within, data))
            if outcome.stopped or not isinstance(outcome.answer, Schedule):
                break
            reference = reference_of(instance, outcome.answer)
            if not needs_new_units(data, reference):
                break
    return replace(outcome, build_seconds=build_seconds)


def driver_of(tool: Tool) -> Any:
    """The class of its `Driver`. Each tool is slow to import, so only the one in use is."""
    if tool is Tool.PYOMO:
        from wflopt.solvers.mip.pyomo_driver import PyomoDriver

        return PyomoDriver
    from wflopt.solvers.mip.cvxpy_driver import CvxpyDriver

    return CvxpyDriver
