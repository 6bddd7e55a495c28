"""The tree: always look next at the open node with the least bound."""

import heapq
import itertools
import math

import numpy as np

from wflopt.closed_form.iid import upload_order
from wflopt.core import Floats, Instance, Rows, Schedule
from wflopt.core.checker import accepts_set
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.solvers.base.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.step import price_order
from wflopt.solvers.noniid.exact import settle_set
from wflopt.solvers.tree import branching
from wflopt.solvers.tree.all_sets import least_sets
from wflopt.solvers.tree.bound import Market, without_the_hopeless
from wflopt.solvers.tree.dominance import without_the_outclassed
from wflopt.solvers.tree.guesses import guess_from, rounded_orders
from wflopt.solvers.tree.mixture import new_solver
from wflopt.solvers.tree.node import Node, few_sets, narrowed
from wflopt.solvers.tree.overlap import bound_with_overlaps, many_orders_tie
from wflopt.solvers.tree.relaxation import Relaxed, relax
from wflopt.solvers.tree.root import ENDLESS, roots
from wflopt.solvers.tree.terms import Terms, terms_of

_PRECISION = PROOF_TOLERANCE / 4
"""It looks only for schedules that are better by this much."""
_MOST_TAKING_PART = 10_000
"""With more devices in a mixture, its linear program would fill the memory."""
_FEW_ORDERS = 4
"""The orders of so few devices are cheaper to try than to bound."""
_SETS_PER_DEVICE = 20
"""So are so few sets, for each device taken, where the best order of a set is quickly found."""
_FEW_OPEN = 22
"""And all the sets of so many open devices, where compiled code can try them. In
problem (5), where each set takes a search, that holds only for a fleet of so many."""
_SETS_KEPT = 500
_STILL_OPEN = 0.3
"""A bound that leaves open at most this part of the open devices is worth taking again."""
_WORK_PER_ROUND, _DEVICES_PER_WORK, _SQUARED_BIDS_PER_WORK = 10, 50, 200
"""Beside a unit for each bid in the mixture. A unit takes some hundredths of a millisecond."""
_SETS_PER_WORK = 5000
_BYTES_PER_NODE, _BYTES_PER_DEVICE = 4000, 10


class VariantTree:
    """Offers what it finds to `best`. `like` is any schedule, which gives the first guesses."""

    def __init__(self, terms: Terms, best: Incumbent, like: Schedule) -> None:
        self.terms, self.best = terms, best
        self.nodes = self.work = self.bytes = 0
        self.device_costs: Floats | None = None
        """What each device's taking part cost, at the prices that led to the best schedule."""
        self._open: list[tuple[float, float, int, Node]] = []
        self._tickets = itertools.count()  # They settle ties, since nodes cannot be compared.
        self._least_settled = math.inf
        """No order that the tree has ended at costs less."""
        self._order_bounds: dict[bytes, float] = {}
        self._set_bounds: dict[bytes, float] = {}
        self._knows_best_orders = _has_a_search_for_orders(best.instance)
        about_sets = best.instance.constraint_rows.on_the_set.all()
        is_quick = best.instance.pooled or len(best.instance.fleet) <= _FEW_OPEN
        self._can_try_all_sets = self._knows_best_orders and about_sets and is_quick
        self._highs, self._has_schedule = new_solver(), best.schedule is not None
        self._may_outclass = not terms.has_shares  # Weights that count are seldom equal.
        for node in roots(terms, best.instance, like):
            self._add(-math.inf, node)

    @property
    def cutoff(self) -> float:
        value = self.best.value
        return value - _PRECISION * abs(value) if value < math.inf else value

    @property
    def bound(self) -> float:
        """Infinite if there is no schedule."""
        candidates = self._open[:1] if self._has_schedule else self._open
        return min(self.cutoff, self._least_settled, *(entry[1] for entry in candidates))

    @property
    def finished(self) -> bool:
        return not self._open or (self._has_schedule and self._open[0][1] >= self.cutoff)

    def step(self, options: Options) -> None:
        """Raises LimitReachedError at a limit of `options`. The bound then still holds."""
        _, bound, _, node = self._open[0]
        options.raise_at_limit(self.bytes)
        if not options.has_time_for(len(node.places)):
            raise LimitReachedError(OUT_OF_TIME)
        bound, parts = self._examine(bound, node, options)
        heapq.heappop(self._open)
        self.bytes -= _bytes_of(node)
        for part in parts[::-1]:
            self._add(bound, part)
        if self.best.schedule is not None and not self._has_schedule:
            self._has_schedule = True
            self._open = sorted((entry[1], *entry[1:]) for entry in self._open)

    def _add(self, bound: float, node: Node) -> None:
        """Until there is a schedule, the newest node goes next, since that leads to one soonest."""
        ticket = -next(self._tickets)
        heapq.heappush(self._open, (bound if self._has_schedule else ticket, bound, ticket, node))
        self.bytes += _bytes_of(node)

    def _examine(self, bound: float, whole: Node, options: Options) -> tuple[float, list[Node]]:
        """A better bound, and what is left of the node."""
        work = _WORK_PER_ROUND + len(whole.places) // _DEVICES_PER_WORK
        self.work += work
        if (node := narrowed(self.terms, whole, self.cutoff)) is None:
            return bound, []
        if (least := self._settle(node, options)) is not None:
            self._least_settled = min(self._least_settled, max(bound, least))
            return bound, []
        if node.box.longest >= ENDLESS:
            return bound, branching.blindly(self.terms, node) if self._long_rounds_matter() else []
        if self._may_outclass:
            node, self._may_outclass = without_the_outclassed(self.terms, node), False
        if halves := branching.if_too_wide(node):
            return bound, halves

        market = Market(self.terms, node, self.best.value)
        if (relaxed := relax(market, self.cutoff, self._highs, options)) is None:
            return bound, branching.blindly(self.terms, node)
        self.nodes += 1
        bids = len(relaxed.mixture.share)
        self.work += relaxed.rounds * (work + bids + bids**2 // _SQUARED_BIDS_PER_WORK)
        bound = max(bound, relaxed.priced.bound)
        if bound < self.cutoff:
            self._round(market, relaxed, options)
        if bound >= self.cutoff:
            return bound, []
        if node.open_count == 0 and many_orders_tie(self.best) and not self._rewards(node.places):
            return self._examine_with_overlaps(bound, node, options)
        smaller = without_the_hopeless(node, relaxed.priced, self.cutoff)
        smaller = smaller._replace(guess=guess_from(market, relaxed.mixture, node.guess.is_fine))
        if smaller.open_count < _STILL_OPEN * node.open_count:
            return bound, [smaller]
        return bound, branching.children(market, relaxed, smaller, self.cutoff)

    def _examine_with_overlaps(
        self, bound: float, node: Node, options: Options
    ) -> tuple[float, list[Node]]:
        """The devices that are ready last compete for the end of the round, so they are ordered
        first."""
        self.work += 2 * _WORK_PER_ROUND
        instance, seconds = self.best.instance, options.seconds_left
        least, ready = bound_with_overlaps(instance, node, seconds, self.cutoff)
        if least < self.cutoff:
            self._price(node.places[np.argsort(ready)], options)
        if (bound := max(bound, least)) >= self.cutoff:
            return bound, []
        return bound, branching.split_on_a_pair(self.terms, node, np.minimum.outer(ready, ready))

    def _long_rounds_matter(self) -> bool:
        """They come last. If no shorter round has a schedule, they have one only if a row asks for
        more time or samples."""
        none_is_shorter = min(self.cutoff, self._least_settled) == math.inf
        return not none_is_shorter or self.best.instance.constraint_rows.may_lengthen_the_round

    def _settle(self, node: Node, options: Options) -> float | None:
        """The node's least cost, if it needs no more branching."""
        if self._can_try_all_sets and node.open_count <= _FEW_OPEN:
            if (least := self._try_all_sets(node, options)) is not None:
                return least
            self._can_try_all_sets = False
        most = 1 + _SETS_PER_DEVICE * int(node.taken.sum())
        if self._knows_best_orders and (sets := few_sets(self.terms, node, most)) is not None:
            return min((self._best_of_a_set(rows, options) for rows in sets), default=math.inf)
        if node.open_count:
            return None
        size = len(node.places)
        if size <= _FEW_ORDERS:
            orders = itertools.permutations(node.places)
            return min(self._price(np.array(order), options) for order in orders)
        followers = np.zeros(size) if node.before is None else node.before.sum(axis=1)
        if followers.sum() < size * (size - 1) // 2:
            return None
        return self._price(node.places[np.argsort(-followers)], options)

    def _try_all_sets(self, node: Node, options: Options) -> float | None:
        """By rising bound. None if too many come close to the best."""
        instance, least = self.best.instance, math.inf
        count = 1 if instance.pooled else _SETS_KEPT
        sets = least_sets(self.terms, instance, node, self.cutoff, count)
        self.work += 2**node.open_count // _SETS_PER_WORK
        for bound, rows in sets:
            if bound < self.cutoff:
                least = min(least, self._best_of_a_set(rows, options))
        return least if len(sets) < count or sets[-1][0] >= self.cutoff else None

    def _best_of_a_set(self, rows: Rows, options: Options) -> float:
        instance = self.best.instance
        if instance.pooled:  # Theorem 1 holds.
            return self._price(upload_order(instance.fleet, rows), options)
        if (name := rows.tobytes()) not in self._set_bounds:
            is_allowed = accepts_set(instance, rows)
            self._set_bounds[name] = (
                settle_set(self.best, rows, options) if is_allowed else math.inf
            )
            self.bytes += len(name)
            self.work += 2 * _WORK_PER_ROUND
        return self._set_bounds[name]

    def _round(self, market: Market, relaxed: Relaxed, options: Options) -> None:
        before = self.best.value
        for order in rounded_orders(market, relaxed.mixture):
            self._price(order, options)
        if self.best.value < before:
            self.device_costs = np.full(len(self.best.instance.fleet), math.inf)
            self.device_costs[market.node.places] = relaxed.priced.cost

    def _price(self, order: Rows, options: Options) -> float:
        """Offers the order, and returns a bound on its cost."""
        if (name := order.tobytes()) not in self._order_bounds:
            priced = price_order(self.best.instance, order, options.seconds_left, self.cutoff)
            self.best.offer(priced.schedule)
            self._order_bounds[name] = -math.inf if self._rewards(order) else priced.bound
            self.bytes += len(name)
            self.work += 2 * _WORK_PER_ROUND
        return self._order_bounds[name]

    def _rewards(self, rows: Rows) -> bool:
        """Whether a run's prices reward their samples. The bound of an order then does not hold."""
        return bool(self.terms.devices.per_second[rows].min() < 0)


def plant(best: Incumbent, like: Schedule) -> VariantTree | None:
    """None if the instance is too large for a tree."""
    if len(like) > _MOST_TAKING_PART or (terms := terms_of(best.instance)) is None:
        return None
    return VariantTree(terms, best, like)


def _has_a_search_for_orders(instance: Instance) -> bool:
    """Whether the best order of a set can be found as in the paper's own problems."""
    if instance.limits_batches or instance.integer:
        return False
    return instance.pooled or bool(instance.selects and instance.constraint_rows.on_the_set.all())


def _bytes_of(node: Node) -> int:
    pairs = 0 if node.before is None else node.before.size
    return _BYTES_PER_NODE + _BYTES_PER_DEVICE * len(node.places) + pairs
