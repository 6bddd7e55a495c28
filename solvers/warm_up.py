"""A first call on a tiny instance, so that compiling and importing are not timed."""

import contextlib
import inspect
import math
from collections.abc import Hashable
from dataclasses import replace

from wflopt.core import Constraint, Deadline, Fleet, Instance, TotalBatch, Weights
from wflopt.solvers.answers import Run
from wflopt.solvers.batches import load_linear_solver
from wflopt.solvers.method import Method
from wflopt.solvers.options import DEFAULT_TIME_LIMIT, Options

_TINY_GOALS = {goal.name: goal for goal in (Weights(900, 1), Deadline(9), TotalBatch(30))}
_warm: set[Hashable] = set()


def warm_up(method: Method, run: Run, instance: Instance) -> None:
    """Once for each kind of instance, since each kind may take other code."""
    if instance.constraints:
        load_linear_solver()
    if method.built_in and method.warm_up and instance.selects and not instance.pooled:
        from wflopt.solvers.noniid.selection.nearby import load_relaxation_for

        load_relaxation_for(instance)
    kind = (
        instance.problem,
        instance.goal.name,
        instance.limits_batches,
        instance.integer,
        bool(instance.constraints),
    )
    if not method.warm_up or (method.name, kind) in _warm:
        return
    tiny = _tiny_like(instance)
    if method.built_in:
        for time_limit in (DEFAULT_TIME_LIMIT, 0):  # Stopping early takes code of its own.
            run(tiny, Options(time_limit))
        if method.name == "exact" and (instance.limits_batches or instance.integer):
            from wflopt.solvers.restricted.exact import compile_searches

            compile_searches(tiny.without_constraints())
    else:
        # A user's method may not suit the tiny instance. Its real runs will show any fault.
        with contextlib.suppress(Exception):
            if inspect.isgenerator(reply := run(tiny, Options(1.0))):
                with contextlib.closing(reply):
                    next(reply)
    _warm.add((method.name, kind))


def _tiny_like(instance: Instance) -> Instance:
    fleet = Fleet(
        rate=[3, 2, 5, 4],
        upload_time=[1, 0.5, 2, 3],
        weight=[2, 1, 2, 3],
        max_batch=12 if instance.limits_batches else math.inf,
        extra={column: values[0] for column, values in instance.fleet.extra.items()},
    )
    tiny = Instance(fleet, instance.problem, _TINY_GOALS[instance.goal.name], instance.integer)
    if instance.constraints:
        # It binds, so that a method cannot get by with the optimum of the plain instance.
        row = Constraint("batches differ", batch={0: 1, 2: -1}, at_least=1)
        if not instance.limits_batches:
            row = Constraint("a long round", round_time=1, selected={2: 1}, at_least=9.5)
        return replace(tiny, constraints=[row])
    return tiny
