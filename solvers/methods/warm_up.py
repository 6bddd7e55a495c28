"""A first call on a tiny instance, so that compiling and importing are not timed."""

import contextlib
import inspect
import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache

import numpy as np

from wflopt.core import Constraint, Cost, Deadline, Fleet, Instance, TotalBatch, Weights
from wflopt.solvers.base.answers import Run
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import DEFAULT_TIME_LIMIT, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.step import best_schedule

_TINY_GOALS = {goal.name: goal for goal in (Weights(900, 1), Deadline(9), TotalBatch(30))}
_warm: set[Hashable] = set()


def warm_up(method: Method, run: Run, instance: Instance) -> None:
    if instance.constraints or instance.costs:
        _load_batches()
    if method.warm_up:
        # Each solver has imports of its own, and may refuse the model.
        settings = repr(method.parameters) if method.implementation == "solver" else None
        _once((method.name, settings), instance, lambda tiny: _first_call(method, run, tiny))
    if method.own_warm_up is not None:
        method.own_warm_up(instance)


def warm_up_fast(instance: Instance) -> None:
    """The relaxation for selection in (5), and the tree for rows and costs."""
    from wflopt.solvers.noniid.selection.nearby import load_relaxation_for

    if instance.selects and not instance.pooled:
        load_relaxation_for(instance)
    if instance.constraints or instance.costs:
        _load_variant_search()


def warm_up_exact(instance: Instance) -> None:
    """The same relaxation, and the searches for caps and whole batches."""
    from wflopt.solvers.caps.exact import compile_searches

    warm_up_fast(instance)
    if instance.limits_batches or instance.integer:
        _load_variant_search()
        _once(
            compile_searches, instance, lambda tiny: compile_searches(tiny.without_rules_or_costs())
        )


def warm_up_for_a_run(instance: Instance) -> None:
    """The searches for a round at the prices of a run's rules."""
    from wflopt.solvers.priced.search import compile_search, usual_order

    _once(usual_order, instance, lambda tiny: usual_order(tiny, Options()))
    compile_search()
    _load_batches()
    _load_variant_search()


def warm_up_orders(instance: Instance) -> None:
    """The baselines' searches for the order of a set, which only a larger set needs."""
    from wflopt.solvers.baselines.orders import compile_orders

    _once(compile_orders, instance, compile_orders)


@cache
def _load_batches() -> None:
    """Any method's order may need the search for batches under rows and costs."""
    costly = Instance(Fleet(1, 1), "iid", Weights(1, 1), costs=[Cost("samples", batch=1)])
    best_schedule(costly, np.arange(1))


@cache
def _load_variant_search() -> None:
    """A tiny instance may be settled before the tree gets to a relaxation."""
    from wflopt.solvers.tree.bidding import compile_bidding
    from wflopt.solvers.variants.search import VariantSearch

    compile_bidding()
    costly = Instance(Fleet([1, 2], 1), "iid", Weights(1, 1), costs=[Cost("fee", selected=1)])
    VariantSearch(Incumbent(costly), np.arange(1), Options()).look()


def _first_call(method: Method, run: Run, tiny: Instance) -> None:
    if method.built_in:
        for time_limit in (DEFAULT_TIME_LIMIT, 0):  # Stopping early takes code of its own.
            run(tiny, Options(time_limit))
    else:
        # A user's method may not suit the tiny instance. Its real runs will show any fault.
        with contextlib.suppress(Exception):
            if inspect.isgenerator(reply := run(tiny, Options(1.0))):
                with contextlib.closing(reply):
                    next(reply)


def _once(name: Hashable, instance: Instance, call: Callable[[Instance], object]) -> None:
    """For each kind of instance, since each kind may take other code."""
    kind = (name, instance.problem, instance.goal.name, instance.limits_batches, instance.features)
    if kind not in _warm:
        call(_tiny_like(instance))
        _warm.add(kind)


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
