"""Solving the convex model of a given order, with Clarabel."""

import math
import warnings
from dataclasses import replace

import cvxpy as cp
from numpy.random import Generator

from wflopt.closed_form.ordering import papers_order
from wflopt.core import Instance, Rows, Schedule
from wflopt.formulations.cvxpy.convex import fixed_order
from wflopt.formulations.data.scaling import Scaled
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.batches.nudging import nudged
from wflopt.solvers.batches.step import best_schedule
from wflopt.solvers.batches.whole_orders import search_then_round
from wflopt.solvers.methods.enumeration import Orders
from wflopt.solvers.mip.process import model_lock
from wflopt.solvers.mip.reference import reference_of


def run(instance: Instance, rng: Generator, options: Options) -> Outcome:
    """Everyone, in the order of `closed-form`, with batches from the convex model."""

    def in_that_order(instance: Instance, options: Options) -> Outcome:
        return Outcome(convex_schedule(instance, papers_order(instance), options))

    try:
        return search_then_round(in_that_order, instance, options)
    except LimitReachedError:
        return Outcome(None, stopped=OUT_OF_TIME)


def convex_schedule(
    instance: Instance,
    order: Rows,
    options: Options | None = None,
    total_batch: float | None = None,
) -> Schedule:
    """The best schedule for this order, by Clarabel. Its objective is good to about 1e-7,
    its batches to about 1e-4. A `total_batch` fixes their sum."""
    instance = replace(instance, integer=False)
    reference = reference_of(instance, _guide(instance, order))
    convex = fixed_order(Scaled(instance, reference), total_batch)
    with model_lock(), warnings.catch_warnings():  # Those filters are the whole process's.
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        warnings.filterwarnings("ignore", "divide by zero")  # An early stop may leave a batch at 0.
        seconds = math.inf if options is None else max(options.seconds_left, 0.0)
        convex.problem.solve(solver=cp.CLARABEL, max_threads=1, time_limit=seconds)
    status = convex.problem.status
    if status == cp.USER_LIMIT and options is not None and options.out_of_time:
        raise LimitReachedError(OUT_OF_TIME)
    if status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
        raise RuntimeError(f"Clarabel could not solve the model, and gave the status {status}")
    return nudged(instance, convex.schedule())


def _guide(instance: Instance, order: Rows) -> Schedule:
    """It only sets the units. It comes from bisection, as the theorems are under test. Under
    constraints, an order that has no batches raises the error that names the one it breaks."""
    if instance.constraints or instance.charges_samples:
        return best_schedule(instance, order)
    first_start = max(0.0, float(Orders(instance, order[None]).first_starts()[0]))
    return Schedule.back_to_back(instance.fleet, order, first_start)
