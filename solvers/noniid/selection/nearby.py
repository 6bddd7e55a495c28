"""For `fast`: a short look with the convex relaxation at the sets near a good one."""

import math
from contextlib import suppress
from functools import cache

from wflopt.core import Fleet, Instance, Weights
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.base.order_problem import OrderProblem
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.noniid.heuristic import ordered
from wflopt.solvers.noniid.selection.depth_first import SMALL_FLEET
from wflopt.solvers.noniid.selection.node import Box
from wflopt.solvers.noniid.selection.tree import SelectionTree

_NEAR = 1.4
"""The weight and the round time may change by this factor."""
_MOST_DEVICES = 20_000
"""With more, the look would not be fast."""
_STEPS, _STEPS_PER_DEVICE = 10_000, 25
_STEPS_TO_LOAD = 2_000


def improve_by_relaxation(best: Incumbent, options: Options) -> None:
    """Offer `best` the rounded relaxations of the first few nodes of a small tree."""
    instance, fleet = best.instance, best.instance.fleet
    if not SMALL_FLEET < len(fleet) <= _MOST_DEVICES or options.out_of_time:
        return
    weight = float(fleet.weight[best.order].sum() / fleet.weight.max())
    box = Box(weight / _NEAR, weight * _NEAR, best.round_time / _NEAR, best.round_time * _NEAR)
    tree = SelectionTree(instance, best.value, box)
    with suppress(LimitReachedError):
        for rows in tree.promising_sets(options, _STEPS + _STEPS_PER_DEVICE * len(fleet)):
            problem = OrderProblem.of(instance, rows)
            if not problem.leaves_no_time:
                best.offer(ordered(problem, options))
                tree.cutoff = best.value


def load_relaxation_for(instance: Instance) -> None:
    """Compile it if this instance may need it. A warm-up on a tiny instance does not reach it."""
    if len(instance.fleet) > SMALL_FLEET:
        _load_relaxation()


@cache
def _load_relaxation() -> None:
    unlike, alike = Fleet([3, 2, 5, 4], [1, 0.5, 2, 3]), Fleet([3, 3.1, 3.2, 3.3], 1)
    for fleet in (unlike, alike):
        tiny = Instance(fleet, "noniid-select", Weights(900, 1))
        tree = SelectionTree(tiny, cutoff=1000.0, dominance=True)  # Far above its optimum.
        list(tree.promising_sets(Options(math.inf), most_steps=_STEPS_TO_LOAD))
