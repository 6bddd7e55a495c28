"""The tree for rows and costs, as a bound under caps."""

from contextlib import suppress

from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.tree.search import plant

_MOST_TAKING_PART = 150
"""With more, its linear programs are so slow that the other bounds get closer in the same time."""


class TreeBound:
    def __init__(self, best: Incumbent) -> None:
        assert best.schedule is not None
        tree = plant(best, best.schedule)
        assert tree is not None
        self.tree = tree

    @staticmethod
    def suits(best: Incumbent) -> bool:
        """Its bids are fractional, so it cannot see what whole batches cost."""
        return not best.instance.integer and len(best.order) <= _MOST_TAKING_PART

    @property
    def bound(self) -> float:
        return self.tree.bound

    def can_step(self, options: Options) -> bool:
        return not self.tree.finished and self.tree.bytes < options.memory_limit * 1e6

    def tighten(self, options: Options) -> None:
        with suppress(LimitReachedError):
            self.tree.step(options)
