"""The method `exact` for problem (5) with selection: searches offer sets, and each is ordered."""

from wflopt.core import Instance, Rows
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.base.search import accepts
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.noniid.exact import settle_set
from wflopt.solvers.noniid.heuristic import good_set_and_order
from wflopt.solvers.noniid.selection.depth_first import SMALL_FLEET, DepthFirstSearch
from wflopt.solvers.noniid.selection.tree import SelectionTree

TREE_STEPS_PER_PAIR = 10
"""The tree's turn grows with the square of the fleet, since the other's chances shrink quickly."""


@accepts(problems=["noniid-select"])
def exact_selection(instance: Instance, options: Options) -> Outcome:
    """The depth-first search and the tree of convex bounds take turns, until either has ended."""
    best, size = good_set_and_order(instance, options), len(instance.fleet)
    if not options.has_time_for(size):
        return Outcome(best.schedule, controllable_bound=quick_bound(instance), stopped=OUT_OF_TIME)
    ordered = _OrderedSets(best, options)
    depth_first, tree, stopped = DepthFirstSearch(instance, best.order, best.cutoff), None, None
    try:
        while tree is None or not tree.finished:
            depth_first.cutoff = best.cutoff
            for rows in depth_first.promising_sets():
                depth_first.cutoff = ordered.add(rows)
            if depth_first.finished:
                break
            options.raise_at_limit(0)
            if size > SMALL_FLEET:
                if tree is None:
                    options.report_bound(quick_bound(instance))
                    tree = SelectionTree(instance, best.cutoff, dominance=True)
                tree.cutoff, turn = best.cutoff, TREE_STEPS_PER_PAIR * size**2
                for rows in tree.promising_sets(options, tree.steps + turn, ordered.report_bound):
                    tree.cutoff = ordered.add(rows)
        bound = ordered.bound
    except LimitReachedError as limit:
        stopped, bound = str(limit), quick_bound(instance)
        if tree is not None:
            bound = max(bound, min(tree.bound, ordered.bound))
    stats = {"nodes": depth_first.nodes + (tree.nodes if tree else 0), "sets": ordered.count}
    return Outcome(best.schedule, controllable_bound=bound, stopped=stopped, stats=stats)


class _OrderedSets:
    """Settles sets one by one with the order search, and keeps the best schedule in `best`."""

    def __init__(self, best: Incumbent, options: Options) -> None:
        self.best, self.options = best, options
        self.bound = self.best.cutoff
        """No set that was ordered costs less, and nor does one that a cutoff ruled out."""
        self.count = 0

    def report_bound(self, of_the_other_sets: float) -> None:
        self.options.report_bound(min(self.bound, of_the_other_sets))

    def add(self, rows: Rows) -> float:
        """Returns the new cutoff."""
        bound = settle_set(self.best, rows, self.options)
        self.count += 1
        self.bound = min(self.bound, self.best.cutoff, bound)
        return self.best.cutoff
