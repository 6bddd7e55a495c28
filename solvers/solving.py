"""From a method's outcome to a result: the one place that checks a schedule and sets a status."""

import math
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from numpy.typing import ArrayLike

from wflopt.core import Fleet, InputError, Instance, InvalidScheduleError, Result, Schedule, Status
from wflopt.core.checker import check, check_order, fixed_cost
from wflopt.core.goals import GOAL_NAMES, Deadline, Goal, TotalBatch, Weights, require_positive
from wflopt.core.result import PROOF_TOLERANCE
from wflopt.core.schedule import as_rows
from wflopt.solvers.batches import best_schedule, why_no_schedule
from wflopt.solvers.method import DEFAULT_MEMORY_LIMIT, DEFAULT_TIME_LIMIT, Options, Outcome, Run
from wflopt.solvers.registry import Method, MethodLike, find_method
from wflopt.solvers.restricted.whole_batches import relaxed
from wflopt.solvers.restricted.whole_orders import best_whole_schedule

_warm: set[tuple[str, str, type, bool]] = set()


def solve(
    instance: Instance,
    method: MethodLike = "exact",
    *,
    time_limit: float = DEFAULT_TIME_LIMIT,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
    seed: int = 0,
    solver: str | None = None,
) -> Result:
    """Run a method and check its schedule. A method that does not fit gives `skipped`.

    `method` is a name from the table, `file.py:function`, `module:function` or a function.
    The limits are in seconds and megabytes. `solver` is for `pyomo` and `cvxpy`.
    """
    check_limits(time_limit, memory_limit, seed)
    row = find_method(method)
    if reason := row.why_unfit(instance):
        return Result(instance, row.name, Status.SKIPPED, reason=reason)
    run = prepare(row, instance)
    options = Options(time_limit, memory_limit, seed, solver)
    result = run_checked(instance, row.name, run, options)
    return replace(result, outside_claim=row.outside_claim(instance))


def evaluate(instance: Instance, order: ArrayLike) -> float:
    """An order's objective with its best batches; infinite if it cannot meet the goal."""
    rows = as_rows(order)
    if len(rows) == 0:
        return math.inf
    check_order(instance, rows)
    try:
        return check(instance, best_schedule(instance, rows)).objective
    except InvalidScheduleError:
        return math.inf


def check_limits(time_limit: float, memory_limit: float = math.inf, seed: int = 0) -> None:
    for name, limit in (("time_limit", time_limit), ("memory_limit", memory_limit)):
        if limit != math.inf:
            require_positive(name, limit)
    if seed < 0:
        raise InputError(f"seed must be at least 0, but is {seed}")


def prepare(method: Method, instance: Instance) -> Run:
    """Load a method, and run it once on a tiny instance if that has not been done yet."""
    run = method.load()
    key = (method.name, instance.problem, type(instance.goal), instance.fleet.has_caps)
    if method.warm_up and key not in _warm:
        for time_limit in (DEFAULT_TIME_LIMIT, 0):  # Stopping early takes code of its own.
            run(_tiny_like(instance), Options(time_limit))
        _warm.add(key)
    return run


def run_checked(instance: Instance, name: str, run: Run, options: Options) -> Result:
    result = partial(Result, instance, name)
    if reason := why_no_schedule(instance):
        return result(Status.NO_SCHEDULE, reason=reason)
    try:
        return _judge(instance, run(instance, options), options, result)
    except InvalidScheduleError as error:
        return result(Status.INVALID, reason=str(error), solve_seconds=options.elapsed)
    except (Exception, SystemExit) as error:
        if isinstance(error, InputError) and options.solver:
            raise
        return result(Status.ERROR, reason=_describe(error), solve_seconds=options.elapsed)


def checked_result(instance: Instance, name: str, schedule: Schedule) -> Result:
    """A schedule with the checker's figures. Raises InvalidScheduleError if it is not feasible."""
    return Result(
        instance, name, Status.FEASIBLE, schedule=schedule, **vars(check(instance, schedule))
    )


def _judge(
    instance: Instance, outcome: Outcome, options: Options, make: Callable[..., Result]
) -> Result:
    schedule = outcome.answer
    if schedule is not None and instance.integer and not outcome.final:
        fractional = best_schedule(relaxed(instance), outcome.order)
        schedule = best_whole_schedule(instance, fractional, options)
    elif schedule is not None and not isinstance(schedule, Schedule):
        check_order(instance, schedule)
        schedule = best_schedule(instance, schedule)
    result = make(
        Status.TIME_LIMIT if outcome.stopped else Status.NO_SCHEDULE,
        reason=outcome.stopped or "no schedule was found",
        build_seconds=outcome.build_seconds,
        solve_seconds=options.elapsed - outcome.build_seconds,
        stats=outcome.stats,
    )
    bound = outcome.bound
    if schedule is None:
        lower_bound = None if bound is None else bound + fixed_cost(instance)
        return replace(result, controllable_bound=bound, lower_bound=lower_bound)

    cost = check(instance, schedule)
    status, lower_bound, reason = Status.FEASIBLE, None, outcome.stopped
    if bound is not None:
        slack = PROOF_TOLERANCE * abs(cost.controllable)
        # A negative drift can cancel the other terms, but not their rounding errors.
        least_drift = instance.drift_weight * instance.fleet.heterogeneity[schedule.order].min()
        rounding = -1e-13 * min(0, least_drift) * (instance.problem == "noniid-select")
        if bound > cost.controllable + slack + rounding:
            raise RuntimeError(
                f"its bound {bound:.10g} is above its own schedule's {cost.controllable:.10g}"
            )
        bound = min(bound, cost.controllable)
        lower_bound = cost.objective - (cost.controllable - bound)
        if bound >= cost.controllable - slack:
            status = Status.OPTIMAL
        else:
            whole = "the bound is that of fractional batches" * instance.integer
            reason = reason or whole or "the bound does not prove it optimal"
    return replace(
        result,
        status=Status.TIME_LIMIT if outcome.stopped else status,
        reason=reason,
        schedule=schedule,
        objective=cost.objective,
        round_time=cost.round_time,
        loss=cost.loss,
        controllable=cost.controllable,
        controllable_bound=bound,
        lower_bound=lower_bound,
    )


def _describe(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"


def _tiny_like(instance: Instance) -> Instance:
    goals: dict[str, Goal] = {
        "weights": Weights(900, 1),
        "deadline": Deadline(9),
        "total-batch": TotalBatch(30),
    }
    cap = 12 if instance.fleet.has_caps else math.inf
    fleet = Fleet([3, 2, 5, 4], [1, 0.5, 2, 3], [2, 1, 2, 3], max_batch=cap)
    return Instance(fleet, instance.problem, goals[GOAL_NAMES[type(instance.goal)]])
