"""The search under rows and costs: some first schedules, the tree, and a local search."""

import math
from collections.abc import Callable

import numpy as np

from wflopt.core import Rows, Schedule
from wflopt.core.result import proves
from wflopt.formulations.catalogue import MOST_FOR_PAIRS
from wflopt.solvers.base.options import Options
from wflopt.solvers.baselines.counts import first_of, set_counts
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.local_search import LocalSearch
from wflopt.solvers.batches.step import best_schedule
from wflopt.solvers.tree.search import VariantTree, plant
from wflopt.solvers.variants.first_schedule import search_first_schedule
from wflopt.solvers.variants.sets import cheapest_set

_FIRST_WORK, _CLOSE_ENOUGH = 9000, 2e-3
"""The first look ends after this work, about half a second's, or this near its bound."""
_FEW_TAKING_PART = 150
"""With more, one node takes longer than that, so the first look does without the tree."""
_WORK_PER_MOVE, _WORK_PER_LATE_MOVE, _LATE_GAP = 8, 200, 0.01
"""After each turn of the tree, the local search may try an order for so much of the tree's work.
Within this gap, the tree's own rounding finds more, so it gets far less."""
_FEW_COUNTS = (2, 2.0)
"""As in `set_counts`: the first two that the rules allow, and then ever twice as far."""
_SECONDS_FOR_A_SET = 5.0
_SECONDS_PER_CANDIDATE, _SECONDS_PER_TRIPLE = 5e-5, 5e-6
"""To hand HiGHS one device, and the rows on the order of three, which cannot be interrupted."""


class VariantSearch:
    """Offers what it finds to `best`. `usual` is an order that is good without rows or costs."""

    def __init__(
        self,
        best: Incumbent,
        usual: Rows,
        options: Options,
        on_bound: Callable[[float], None] = lambda bound: None,
    ) -> None:
        self.best, self.instance, self.usual, self.options = best, best.instance, usual, options
        self.moves, self.on_bound = LocalSearch(best, options), on_bound
        self.tree: VariantTree | None = None
        self._none_exists = False
        """HiGHS has searched and found no schedule. That stands only if the first look has none."""
        self._polished = math.inf
        """The cost at which the local search last ended."""

    @property
    def bound(self) -> float:
        """Infinite if there is no schedule."""
        if self._none_exists and self.best.schedule is None:
            return math.inf
        return -math.inf if self.tree is None else self.tree.bound

    def look(self) -> None:
        """All that `fast` does. Raises LimitReachedError at a limit."""
        self._offer_first_orders()
        if len(self._like()) <= _FEW_TAKING_PART:
            self.tree = plant(self.best, self._like())
        self._take_turns(_FIRST_WORK, _CLOSE_ENOUGH)

    def prove(self) -> None:
        """After `look`, for as long as it takes. Raises LimitReachedError at a limit."""
        has_ended = self._none_exists or (self.tree is not None and self.tree.finished)
        if self.best.schedule is None and not has_ended:
            self._offer_any_order()
        if self.bound == math.inf:
            return
        if self.tree is None:
            self.tree = plant(self.best, self._like())
        if self.tree is None:
            self.moves.most_work = math.inf
            self.moves.improve(self.usual)
        while self.tree is not None and not self.tree.finished:
            self._take_turns(2 * self.tree.work + 1, 0.0)

    def _like(self) -> Schedule:
        return self.best.schedule or best_schedule(self.moves.relaxed, self.usual)

    def _take_turns(self, most_work: int, gap: float) -> None:
        tree, best = self.tree, self.best
        while tree is not None and not tree.finished and tree.work < most_work:
            if best.schedule is not None and gap and proves(tree.bound, best.value, gap):
                return
            tree.step(self.options)
            if best.schedule is not None:  # Until then, the bound takes a pass over all nodes.
                self.on_bound(tree.bound)
        if best.value != self._polished and not (tree is not None and tree.finished):
            if tree is not None and tree.device_costs is not None:
                self.moves.price = tree.device_costs
            is_late = best.schedule and proves(self.bound, best.value, _LATE_GAP)
            per_move = _WORK_PER_LATE_MOVE if is_late else _WORK_PER_MOVE
            self.moves.most_work = self.moves.work + most_work // per_move
            self.moves.improve(self.usual)
            self._polished = best.value

    def _offer_first_orders(self) -> None:
        """The usual order; prefixes of some rankings; or any set that may do."""
        instance, moves, options = self.instance, self.moves, self.options
        moves.try_order(self.usual)
        if not instance.selects:
            return
        moves.price = instance.fleet.upload_time / instance.fleet.rate
        ranking = np.argsort(moves.price)
        for count in set_counts(instance, [ranking], *_FEW_COUNTS):
            options.raise_at_limit(0)
            moves.try_order(moves.in_order(ranking[:count]))
        if self.best.schedule is None or len(self.best.schedule) > _FEW_TAKING_PART:
            self._offer_best_prefixes()
        if self.best.schedule is None and options.can_afford(len(ranking) * _SECONDS_PER_CANDIDATE):
            seconds = min(options.seconds_left / 2, _SECONDS_FOR_A_SET)
            devices, self._none_exists = cheapest_set(instance, moves.price, seconds)
            if devices is not None:
                moves.try_order(moves.in_order(devices))

    def _offer_any_order(self) -> None:
        """Rows on batches may leave only a few orders, which the tree's rounding misses."""
        size, options = len(self.instance.fleet), self.options
        is_in_reach = size <= MOST_FOR_PAIRS and options.can_afford(size**3 * _SECONDS_PER_TRIPLE)
        if self.instance.limits_batches and is_in_reach:
            usual_round = float(self._like().ends(self.instance.fleet)[-1])
            brief = options.for_another_instance(min(options.seconds_left / 2, _SECONDS_FOR_A_SET))
            self._none_exists = search_first_schedule(self.best, usual_round, brief)

    def _offer_best_prefixes(self) -> None:
        """As the baselines find them, from the best channels and by rate for upload time."""
        fleet = self.instance.fleet
        for score in (fleet.upload_time, fleet.upload_time / fleet.rate):
            self.options.raise_at_limit(0)
            ranking = np.argsort(score, kind="stable")
            self.best.offer(first_of(self.instance, ranking, None, self.options).answer)
