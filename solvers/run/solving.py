"""Running one method on one instance."""

import itertools
from collections.abc import Callable, Generator, Mapping
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from wflopt.core import InputError, Instance, InvalidScheduleError, Result, Schedule, Status
from wflopt.core.checker import check
from wflopt.core.interrupts import heeds_interrupts
from wflopt.core.pauses import paused, until_loaded
from wflopt.core.progress import stage
from wflopt.solvers.base.answers import Run
from wflopt.solvers.base.calls import CALLS, note_call, noting_calls
from wflopt.solvers.base.history import History
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import (
    DEFAULT_MEMORY_LIMIT,
    DEFAULT_TIME_LIMIT,
    OUT_OF_TIME,
    Clock,
    Options,
    check_limits,
)
from wflopt.solvers.batches.step import why_no_schedule
from wflopt.solvers.methods.registry import MethodLike, find_method
from wflopt.solvers.methods.warm_up import warm_up
from wflopt.solvers.run.calling import load_method, watches_the_time
from wflopt.solvers.run.judge import Judge
from wflopt.solvers.run.seeding import seeded_globals

Value = TypeVar("Value")
OnProgress = Callable[[Result, int], None]
"""Gets each better result of an anytime method, which may be killed before it ends, and how often
the method has answered."""


@heeds_interrupts
def solve(
    instance: Instance,
    method: MethodLike = "exact",
    *,
    parameters: Mapping[str, Any] | None = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
    seed: int = 0,
    solver: str | None = None,
) -> Result:
    """Run a method on an instance, and check its schedule.

    Parameters
    ----------
    instance : Instance
        The round to schedule.
    method : str or callable
        A name in `METHODS`, or your own function `mine(instance, rng, **parameters)`: itself, or
        as `file.py:function` or `module:function`.
    parameters : mapping, optional
        The method's own parameters, by name.
    time_limit : float
        In seconds. A function of yours that does not yield is not interrupted. If it answers more
        than a tenth late, the result has its schedule, with the status `time_limit`.
    memory_limit : float
        In megabytes, for the search tables of `exact`.
    seed : int
        For the method's `rng`, and for `np.random` and `random` while a function of yours runs.
    solver : str, optional
        For Pyomo and CVXPY models: another solver, by the tool's own name for it.

    Returns
    -------
    Result
        If the method fails or does not fit the instance, its `status` and `reason` say so.

    Raises
    ------
    InputError
        If the method, a parameter, a limit or the solver cannot be used.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> instance = wflopt.Instance(fleet, "iid", wflopt.Weights(80, 1))
    >>> result = wflopt.solve(instance)
    >>> print(result.status, result.objective, result.schedule.order, result.schedule.batch)
    optimal 5.0 [0] [40.]
    """
    check_limits(time_limit, memory_limit, seed)
    chosen = find_method(method).with_parameters(parameters or {})
    if reason := chosen.why_unfit(instance):
        return Result(instance, chosen.name, Status.SKIPPED, reason=reason)
    run = prepare(chosen, instance)
    attempt = partial(run_checked, instance, chosen.name, run, users_own=not chosen.built_in)
    result = once_loaded(chosen, attempt, Options(time_limit, memory_limit, seed, solver))
    outside_claim = chosen.outside_claim(instance)
    return replace(result, outside_claim=outside_claim) if outside_claim else result


@paused()
def prepare(method: Method, instance: Instance) -> Run:
    """Load a method, and get its importing done before its clock starts. That of a method which
    calls it stands still."""
    run = load_method(method)
    warm_up(method, run, instance, hasty=True)
    return run


def once_loaded(method: Method, attempt: Callable[[Options], Value], options: Options) -> Value:
    """A user's method that watches the time starts afresh if it has waited for one of our solvers
    to load. Any other is called only once, since it may keep a state of its own."""
    if method.built_in or not watches_the_time(method):
        return attempt(options)
    called: set[str] = set()

    def afresh() -> Value:
        return attempt(replace(options, clock=Clock(), history=History()))

    with noting_calls(called):
        return until_loaded(afresh, is_affected=lambda: bool(called))


@heeds_interrupts
def run_checked(
    instance: Instance,
    name: str,
    run: Run,
    options: Options,
    *,
    users_own: bool = False,
    on_progress: OnProgress | None = None,
    most_answers: int | None = None,
) -> Result:
    """Call a method and judge what it says. An anytime method is stopped after `most_answers`."""
    if reason := why_no_schedule(instance):
        return Result(instance, name, Status.NO_SCHEDULE, reason=reason, infeasible=not users_own)
    judge = Judge(instance, name, options, users_own)
    judge.options = options = replace(
        options, report=judge.hear_progress, report_bound=judge.hear_bound
    )
    called: set[str] = set()
    if not users_own:
        note_call(name)
    seeded = seeded_globals(options.seed) if users_own else nullcontext()
    try:
        with seeded, noting_calls(called), stage(judge.progress):
            reply = run(instance, options)
            if isinstance(reply, Generator):
                _hear_until_the_limit(reply, judge, on_progress, most_answers)
            else:
                judge.hear(reply)
    except InvalidScheduleError as error:
        judge.rejection, judge.seconds = error, options.elapsed
    except (Exception, SystemExit) as error:
        if isinstance(error, InputError) and options.solver:
            raise
        judge.hear_crash(error)
    if called and users_own:
        judge.stats[CALLS] = ", ".join(sorted(called))
    return judge.result()


def checked_result(instance: Instance, name: str, schedule: Schedule) -> Result:
    """A schedule with the checker's figures. Raises InvalidScheduleError if it is not feasible."""
    cost = check(instance, schedule)
    return Result(instance, name, Status.FEASIBLE, schedule=schedule, **vars(cost))


def _hear_until_the_limit(
    replies: Generator[Any, None, Any],
    judge: Judge,
    on_progress: OnProgress | None,
    most_answers: int | None,
) -> None:
    """An answer that comes after the limit does not count. In a plan, one that only comes after
    its round's share of the time is the last that counts."""
    options, ended = judge.options, False
    with closing(replies):
        for answers in itertools.count(1):
            try:
                reply = next(replies)
            except StopIteration as end:
                reply, ended = end.value, True
            stopped = options.out_of_time and not (ended and reply is None)
            if reply is None or (stopped and (options.plan or options).out_of_time):
                judge.seconds = options.elapsed
            elif judge.hear(reply) and on_progress is not None:
                on_progress(judge.result(), answers)
            if stopped:
                judge.stopped = OUT_OF_TIME
            if stopped or ended or answers == most_answers:
                return
