"""The methods `pyomo` and `cvxpy`, and their variants: build a model, and prove it."""

import math
from dataclasses import replace
from functools import partial

from numpy.random import Generator

from wflopt.core import Instance, Schedule
from wflopt.core.result import proves
from wflopt.formulations.catalogue import MOST_FOR_PAIRS, ModelMethod
from wflopt.formulations.data.scaling import ReferenceSchedule, Scaled
from wflopt.solvers.base.answers import Outcome, none_exists
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.whole_orders import search_then_round
from wflopt.solvers.mip.credit import continuing, credit
from wflopt.solvers.mip.long_rounds import prove_with_enough_time
from wflopt.solvers.mip.process import model_lock
from wflopt.solvers.mip.proof import needs_new_units, prove
from wflopt.solvers.mip.reference import find_reference, reference_of
from wflopt.solvers.mip.tools import find_solver

MOST_WITH_WHOLE_BATCHES = 12
"""The integer model slows quickly with size. Above this, a rounded answer soon serves better."""
_MARGIN = 2.0
"""A build may take so many times its estimate."""


def run(
    instance: Instance,
    rng: Generator,
    options: Options,
    formulation: ModelMethod,
    solver: str | None = None,
    warm_start: bool = True,
) -> Outcome:
    options = replace(options, solver=solver or options.solver)
    most = MOST_WITH_WHOLE_BATCHES if warm_start else MOST_FOR_PAIRS
    counts_samples = len(instance.fleet) <= most and formulation.variant.takes(instance)
    if not warm_start and (counts_samples or not instance.integer):
        return search(instance.simplified, options, formulation, warm_start=False)
    if not warm_start:
        outcome = _round_the_models_order(instance.simplified, options, formulation, warm_start)
    elif instance.integer and counts_samples:
        outcome = _search_whole(instance.simplified, options, formulation)
    else:
        outcome = search_then_round(partial(search, method=formulation), instance, options)
    if not instance.integer:
        return outcome
    given = [*outcome.stats.get("help", []), "rounding"]
    return replace(outcome, stats={**outcome.stats, "help": given})


def require_solver(formulation: ModelMethod, name: str) -> None:
    """Raises InputError unless the model's tool has it."""
    find_solver(formulation.tool, Options(solver=name))


def _search_whole(instance: Instance, options: Options, method: ModelMethod) -> Outcome:
    """The fractional model comes first. It is quicker, its bound holds, and its rounded schedule
    is the reference of the integer model."""
    if instance.constraints or instance.charges_samples:
        # Trying nearby orders too, each by integer programs, would take longer than the model.
        rounded = _round_the_models_order(instance, options, method, warm_start=True)
    else:
        rounded = search_then_round(partial(search, method=method), instance, options)
    if rounded.stopped or rounded.infeasible:
        return rounded
    reference, bound = None, -math.inf
    if rounded.controllable_bound is not None:
        bound = rounded.controllable_bound
    if isinstance(rounded.answer, Schedule):
        options.report(rounded.answer)
        reference = reference_of(instance, rounded.answer)
        if proves(bound, reference.controllable):
            return rounded  # The batches are so large that rounding costs nothing.
    whole = continuing(rounded, search(instance, options, method, reference))
    whole = replace(whole, build_seconds=rounded.build_seconds + whole.build_seconds)
    if whole.answer is None and not whole.stopped:
        return whole
    if whole.controllable_bound is not None:
        bound = max(bound, whole.controllable_bound)
    return replace(whole, controllable_bound=bound)


def _round_the_models_order(
    instance: Instance, options: Options, method: ModelMethod, warm_start: bool
) -> Outcome:
    fractional = instance.with_fractional_batches()
    outcome = search(fractional, options.for_a_relaxation(), method, warm_start=warm_start)
    if outcome.answer is None:
        return outcome
    return replace(outcome, answer=Incumbent(instance).offer(outcome.order, options.seconds_left))


def search(
    instance: Instance,
    options: Options,
    method: ModelMethod,
    reference: ReferenceSchedule | None = None,
    *,
    warm_start: bool = True,
    own_batches: bool = False,
) -> Outcome:
    """Where the reference is infeasible or poor, the first model only serves to find a good
    schedule, around which the next is built.

    Without a `warm_start`, the reference gives the units alone. The solver's orders still get
    their best batches from us, unless it must find its `own_batches`.
    """
    seconds_per_coefficient = find_solver(method.tool, options).seconds_per_coefficient
    build_seconds, begun = 0.0, options.elapsed if instance.integer else 0.0

    def build_and_prove(data: Scaled) -> Outcome:
        """A build cannot be interrupted, so one that would not end in time is not begun."""
        nonlocal build_seconds
        started = options.elapsed if build_seconds else begun  # The first includes the heuristic.
        estimate = _MARGIN * method.coefficients(data) * seconds_per_coefficient
        if options.out_of_time or not options.can_afford(estimate):
            reason = f"{OUT_OF_TIME}, which is too short to build the model"
            schedule = data.reference.schedule if warm_start and data.reference.feasible else None
            cost = math.inf if schedule is None else data.reference.controllable
            stats = credit(data, cost, cost, -math.inf)
            bound = quick_bound(instance) if warm_start else None
            return Outcome(schedule, stats=stats, controllable_bound=bound, stopped=reason)
        built = method.build(data)
        build_seconds += options.elapsed - started
        return prove(
            built, find_solver(method.tool, options), edited=own_batches, warm_start=warm_start
        )

    with model_lock():
        heard = options if warm_start else options.for_another_instance()
        reference = reference or find_reference(instance, heard)
        if reference.none_exists and warm_start:
            return none_exists()
        outcome = Outcome(None)
        while True:
            data = method.scaled(instance, reference, editable=not warm_start)
            latest = prove_with_enough_time(data, build_and_prove, data.horizon_is_safe)
            outcome = continuing(outcome, latest)
            if outcome.stopped or not isinstance(outcome.answer, Schedule):
                break
            reference = reference_of(instance, outcome.answer)
            if not needs_new_units(data, reference):
                break
    return replace(outcome, build_seconds=build_seconds)
