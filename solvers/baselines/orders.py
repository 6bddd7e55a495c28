"""The best order and batches for a set of devices that a baseline has chosen."""

import itertools
import math
from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np

from wflopt.core import Floats, Instance, Rows, Schedule
from wflopt.core.objective import Columns, cost, term
from wflopt.core.tolerances import CLEAR_GAIN
from wflopt.formulations.data.constraints import moves_batches, upper_rows
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.base.order_problem import OrderProblem
from wflopt.solvers.baselines.admission import admission
from wflopt.solvers.baselines.prefixes import costs_of_sets
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.step import price_order
from wflopt.solvers.caps import kernels
from wflopt.solvers.caps.heuristic import CappedSearch
from wflopt.solvers.noniid.exact import OrderSearch
from wflopt.solvers.noniid.heuristic import ordered, search_order

_MOST_LISTED = 7
"""Up to this size, all orders of a set are priced."""
_MOST_ROUNDED, _MOST_SOLVED = 720, 120
"""So many of them, the cheapest, may get whole batches, or a solver's: all of six, or of five."""
_MOST_PROVED = 60
"""Up to this size, the best order for problem (5) is searched for until it is proved."""
_DISCOUNTS = (0.3, 0.6, 0.9, 1.3)
"""Guesses at how much of its worth a sample loses by its price, where that is highest."""
_SWAP_PASSES = 8
_MOVE_STEPS = 500_000
"""The orders priced in a local search, times their length."""


class Orders:
    """Prices and orders sets of one instance. `best` is the best schedule of the sets offered."""

    def __init__(self, instance: Instance, options: Options) -> None:
        self.admission, self.options = admission(instance), options
        self.instance = self.admission.instance
        self.moves_batches = moves_batches(self.instance)
        self.best = Incumbent(instance)
        self._fractional = self.instance.with_fractional_batches()
        self._moves = CappedSearch(
            self._fractional.without_rules_or_costs(), options, selects=False
        )
        self._devices, self._objective = self._moves.devices, self._moves.objective
        fleet = self._fractional.fleet
        # Theorem 1's key for problem (3), and the base order's for (5).
        self._key = fleet.rate / fleet.upload_time
        if not instance.pooled:
            self._key = self._devices.weight**2 / fleet.rate / fleet.upload_time
        self._key_is_best = instance.pooled and not fleet.has_caps

    def usual_cost(self, rows: Rows) -> float:
        """The set's cost in a good order, if nothing moves its fractional batches."""
        return self._moves.cost(self._good_order(rows)) + self._costs_of_set(rows)

    def estimate(self, rows: Rows) -> float:
        """The same with the batches that the constraints and costs call for."""
        if not self.moves_batches:
            return self.usual_cost(rows)
        alone = Incumbent(self._fractional)
        alone.offer(self._good_order(rows), self.options.seconds_left)
        return alone.value

    def bound(self, rows: Rows) -> float:
        """No schedule of the set costs less.

        Without caps, the best order for problem (3) is known. For (5), it is known if the devices
        may trade uploads: the longest come first, and the most urgent device last. With caps, no
        loss is below that of full batches.
        """
        own = Columns(*(column[rows] for column in self._devices))
        pooled = self.instance.pooled
        order = np.argsort(self._key[rows] if pooled else own.weight**2 / own.rate)
        if not pooled:
            own.upload_time[order] = np.sort(own.upload_time)[::-1]
        uncapped = own._replace(cap=np.full(len(rows), math.inf))
        without_caps, _ = kernels.priced(uncapped, self._objective, order)
        terms = term(self._objective, own.weight, own.cap).sum()
        sums = terms, own.weight.sum(), own.weight @ own.drift, own.upload_time.sum()
        return float(max(without_caps, cost(self._objective, *sums))) + self._costs_of_set(rows)

    def offer(self, rows: Rows) -> bool:
        """Give the set its best schedule. Returns whether that is the best so far."""
        own, before = Incumbent(self.instance), self.best.value
        for tried, order in enumerate(self._candidates(np.sort(rows), own)):
            if tried and self.options.must_stop():
                break
            if self._may_beat(order, own.value):
                own.offer(order, self.options.seconds_left)
        self.best.offer(own.schedule)
        return self.best.value < before

    def _may_beat(self, order: Rows, value: float) -> bool:
        """Where whole batches take integer programs, fractions show whether they are worth it."""
        if not (self.instance.integer and self.moves_batches):
            return True
        return price_order(self._fractional, order, self.options.seconds_left).bound < value

    def _costs_of_set(self, rows: Rows) -> float:
        return float(costs_of_sets(self.instance, rows)[-1]) if self.instance.costs else 0.0

    def _candidates(self, rows: Rows, own: Incumbent) -> Iterator[Rows]:
        """The best order for fractional batches, and others that whole ones or rows may favour."""
        instance = self.instance
        is_plain = not (instance.integer or self.moves_batches)
        if len(rows) <= _MOST_LISTED and (instance.fleet.has_caps or not is_plain):
            yield from self._listed(rows, own)
        else:
            yield self._best_order(rows)
        if is_plain:
            return
        # The quickest first meets any deadline for one sample each that some order meets.
        yield rows[np.argsort(-instance.fleet.rate[rows], kind="stable")]
        if own.schedule is not None:
            yield from self._dear_samples_first(rows)
        before = math.inf
        while own.schedule is not None and own.value < before - CLEAR_GAIN * abs(own.value):
            before, order, start = own.value, np.array(own.order), own.schedule.upload_start[0]
            yield self._first_ready_first(own.schedule)
            kernels.swap_neighbours(self._devices, self._objective, order, start, _SWAP_PASSES)
            yield order

    def _listed(self, rows: Rows, own: Incumbent) -> Iterator[Rows]:
        """From the least bound on, since rounding, rows and costs on samples only add to it."""
        orders, instance = rows[_all_orders(len(rows))], self.instance
        objective = self._objective._replace(whole=bool(instance.integer))
        bounds = kernels.least_costs(self._devices, objective, orders) + self._costs_of_set(rows)
        most = _MOST_SOLVED if self.moves_batches else _MOST_ROUNDED
        for place in np.argsort(bounds, kind="stable")[:most]:
            to_beat = min(own.value, self.best.value)
            if bounds[place] + CLEAR_GAIN * abs(bounds[place]) >= to_beat:
                return
            yield orders[place]

    def _dear_samples_first(self, rows: Rows) -> Iterator[Rows]:
        """The paper's order, but a device gains less from a late upload if its samples are dear."""
        price = self._sample_prices[rows]
        if len(rows) > 1 and price.max() > max(price.min(), 0):
            for discount in _DISCOUNTS:
                gain = self._key[rows] * (1 - discount * price / price.max())
                yield rows[np.argsort(gain, kind="stable")]

    @cached_property
    def _sample_prices(self) -> Floats:
        """Roughly, and up to a factor: the costs and each row count alike."""
        instance = self.instance
        prices: Floats = instance.charges.batch / (instance.charges.batch.sum() or 1)
        if instance.constraints:
            uses = upper_rows(instance).batch
            sizes = abs(uses).sum(axis=1)
            prices = prices + 1 / np.where(sizes > 0, sizes, 1) @ uses
        return prices

    def _first_ready_first(self, schedule: Schedule) -> Rows:
        """The best order for batches that stay as they are."""
        ready_at = schedule.batch / self.instance.fleet.rate[schedule.order]
        return schedule.order[np.argsort(ready_at, kind="stable")]

    def _best_order(self, rows: Rows) -> Rows:
        order = self._good_order(rows)
        if self._key_is_best or len(rows) == 1 or self.options.must_stop():
            return order
        if self._moves.cost(order) == math.inf:
            return order
        if self.instance.fleet.has_caps:
            order = self._moves.arranged(order)
            order = self._moves.improved(order, order, self._moves.steps + _MOVE_STEPS)
            self.options.must_stop()  # If the clock ended the moves, the status must say so.
            return order
        problem, options = OrderProblem.of(self._fractional, rows), self.options
        if problem.leaves_no_time:  # Which the rounding of another sum may have hidden.
            return order
        if len(rows) > _MOST_PROVED:
            return ordered(problem, options)
        search = OrderSearch(problem, search_order(problem, options, leaders=0), options)
        try:
            search.run()
        except LimitReachedError:
            options.clock.cut_short = True
        return problem.rows[search.order]

    def _good_order(self, rows: Rows) -> Rows:
        """The paper's order, improved by swaps where that is not the best."""
        order = rows[self._key[rows].argsort(kind="stable")]
        if not self._key_is_best:
            price, start = kernels.priced(self._devices, self._objective, order)
            if price < math.inf:
                kernels.swap_neighbours(self._devices, self._objective, order, start, _SWAP_PASSES)
        return order


@cache
def _all_orders(count: int) -> Rows:
    return np.array(list(itertools.permutations(range(count))))
