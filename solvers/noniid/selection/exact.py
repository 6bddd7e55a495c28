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
_HEAD_START_STEPS = 100_000
"""About a tenth of a second."""
_MANY_DEVICES, _BUSY_CHANNEL = 40, 0.25
"""With so many devices, and uploads in this part of the round, the tree likely ends first."""


@accepts(problems=["noniid-select"])
def exact_selection(instance: Instance, options: Options) -> Outcome:
    """The depth-first search and the tree of convex bounds take turns, until either has ended."""
    best, size = good_set_and_order(instance, options), len(instance.fleet)
    if not options.has_time_for(size):
        return Outcome(best.schedule, controllable_bound=quick_bound(instance), stopped=OUT_OF_TIME)
    searches, stopped = _Searches(best, options), None
    try:
        has_ended = _suits_the_tree(best) and searches.tree_ends_within(_HEAD_START_STEPS)
        while not has_ended:
            options.raise_at_limit(0)
            has_ended = searches.depth_first_ends_in_a_turn()
            if not has_ended and size > SMALL_FLEET:
                has_ended = searches.tree_ends_within(TREE_STEPS_PER_PAIR * size**2)
        bound = searches.bound
    except LimitReachedError as limit:
        stopped, bound = str(limit), quick_bound(instance)
        if searches.tree is not None:
            bound = max(bound, min(searches.tree.bound, searches.bound))
    return Outcome(best.schedule, controllable_bound=bound, stopped=stopped, stats=searches.stats)


def _suits_the_tree(best: Incumbent) -> bool:
    fleet = best.instance.fleet
    uploads = float(fleet.upload_time[best.order].sum())
    return len(fleet) >= _MANY_DEVICES and uploads >= _BUSY_CHANNEL * best.round_time


class _Searches:
    """Each is made at its first turn. The sets that they offer are settled by the order search,
    and the best schedule is kept in `best`."""

    def __init__(self, best: Incumbent, options: Options) -> None:
        self.best, self.options = best, options
        self.depth_first: DepthFirstSearch | None = None
        self.tree: SelectionTree | None = None
        self.bound = self.best.cutoff
        """No set that was ordered costs less, and nor does one that a cutoff ruled out."""
        self.sets = 0

    @property
    def stats(self) -> dict[str, int]:
        nodes = sum(search.nodes for search in (self.depth_first, self.tree) if search)
        return {"nodes": nodes, "sets": self.sets}

    def depth_first_ends_in_a_turn(self) -> bool:
        best = self.best
        if self.depth_first is None:
            self.depth_first = DepthFirstSearch(best.instance, best.order, best.cutoff)
        self.depth_first.cutoff = best.cutoff
        for rows in self.depth_first.promising_sets():
            self.depth_first.cutoff = self._settle(rows)
        return self.depth_first.finished

    def tree_ends_within(self, steps: int) -> bool:
        best, options = self.best, self.options
        if self.tree is None:
            options.report_bound(quick_bound(best.instance))
            self.tree = SelectionTree(best.instance, best.cutoff, dominance=True)
        self.tree.cutoff = best.cutoff
        for rows in self.tree.promising_sets(options, self.tree.steps + steps, self._report_bound):
            self.tree.cutoff = self._settle(rows)
        return self.tree.finished

    def _report_bound(self, of_the_other_sets: float) -> None:
        self.options.report_bound(min(self.bound, of_the_other_sets))

    def _settle(self, rows: Rows) -> float:
        """Returns the new cutoff."""
        bound = settle_set(self.best, rows, self.options)
        self.sets += 1
        self.bound = min(self.bound, self.best.cutoff, bound)
        return self.best.cutoff
