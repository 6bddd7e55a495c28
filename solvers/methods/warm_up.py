"""A first call on a tiny instance, so that importing is not timed, nor a user's own compiling."""

import contextlib
import importlib
import inspect
import math
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from wflopt.core import Constraint, Cost, Deadline, Fleet, Instance, TotalBatch, Weights
from wflopt.solvers.base.answers import Run
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.step import price_order

_TINY_GOALS = {goal.name: goal for goal in (Weights(900, 1), Deadline(9), TotalBatch(30))}
_FOR_ROWS_AND_COSTS = ("batches.one_row", "batches.under_rows", "variants.search")
"""Slow to import. Any method's order may need them, and a tiny instance may not."""
_NO_TIME = 1e-9
_warm: set[Hashable] = set()


def warm_up(method: Method, run: Run, instance: Instance, *, hasty: bool = False) -> None:
    """Once for each kind of instance, since each kind may take other code.

    A `hasty` one gives our searches no time, so they compile little that the real instance may not
    need. The first run then takes a millisecond or so longer, which a table of runtimes would show.
    """
    # Each solver has imports of its own, and may refuse the model.
    settings = repr(method.parameters) if method.implementation == "solver" else None
    kind = (instance.problem, instance.goal.name, instance.limits_batches, instance.features)
    if instance.constraints or instance.costs:
        for module in _FOR_ROWS_AND_COSTS:
            importlib.import_module(f"wflopt.solvers.{module}")
        if not method.built_in:
            _load_evaluate(instance, kind)
    if method.warm_up and (method.name, settings, kind) not in _warm:
        options = Options(_NO_TIME) if hasty and method.implementation == "compiled" else Options()
        _first_call(method, run, _tiny_like(instance), options)
        _warm.add((method.name, settings, kind))


def _load_evaluate(instance: Instance, kind: Hashable) -> None:
    """A user's method may call it from a thread, or by a clock of its own, which no pause stops."""
    if kind not in _warm:
        tiny = _tiny_like(instance)
        price_order(tiny, np.arange(len(tiny.fleet)))
        _warm.add(kind)


def _first_call(method: Method, run: Run, tiny: Instance, options: Options) -> None:
    if method.built_in:
        run(tiny, options)
    else:
        # A user's method may not suit the tiny instance. Its real runs will show any fault.
        with contextlib.suppress(Exception):
            if inspect.isgenerator(reply := run(tiny, Options(1.0))):
                with contextlib.closing(reply):
                    next(reply)


def _tiny_like(instance: Instance) -> Instance:
    fleet = Fleet(
        rate=[3, 2, 5, 4],
        upload_time=[1, 0.5, 2, 3],
        weight=[2, 1, 2, 3],
        max_batch=12 if instance.limits_batches else math.inf,
        extra={column: values[0] for column, values in instance.fleet.extra.items()},
    )
    tiny = Instance(fleet, instance.problem, _TINY_GOALS[instance.goal.name], instance.integer)
    if instance.costs:
        cost = Cost("energy", selected=0.1, batch=0.5 * instance.charges_samples)
        tiny = replace(tiny, costs=[cost])
    if instance.constraints:
        # It binds, so that a method cannot get by with the optimum of the plain instance.
        row = Constraint("batches differ", batch={0: 1, 2: -1}, at_least=1)
        if not instance.limits_batches:
            row = Constraint("a long round", round_time=1, selected={2: 1}, at_least=9.5)
        return replace(tiny, constraints=[row])
    return tiny
