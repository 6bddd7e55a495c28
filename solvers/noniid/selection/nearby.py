"""For `fast`: a short look with the convex relaxation at the sets near a good one."""

from contextlib import suppress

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
