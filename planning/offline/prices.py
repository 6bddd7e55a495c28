"""Generating columns: prices bring a schedule for each round, and those bring better prices.

A linear program finds the cheapest mixture of the known schedules that meets the rules, and its
dual values are the next prices. They would swing wildly, so they are kept in a box around the best
prices so far, which grows while it holds them back.
"""

import math
from collections.abc import Sequence

import numpy as np

from wflopt.core import Flags, Floats, Rows, Schedule
from wflopt.core.whole_run import RunLimits
from wflopt.planning.offline.columns import Column, Slot
from wflopt.planning.rounds import by_round
from wflopt.solvers.base.linear import LinearProgram
from wflopt.solvers.base.options import OUT_OF_TIME, LimitReachedError, Options

_MOST_BLOCKS = 200
"""Further rounds share their place in the linear program, so that its size has a limit."""
_MOST_PASSES = 150
_PATIENCE = 12
"""A column leaves the linear program after so many solves that did not use it."""
_FIRST_RADIUS, _WIDER, _NARROWER = 0.3, 2.0, 0.8
_RUNAWAY = 1e7
"""If prices have made the run so many times as dear, its rules can hardly be met."""
_LEAST_SHARE = 1e-9
_URGENT = 1e4
"""A reward of so many times a rule's usual price outweighs any cost."""


class PriceSearch:
    """Each of the `passes` has a column for each slot, and `centre` has the first prices."""

    def __init__(
        self,
        slots: Sequence[Slot],
        limits: RunLimits,
        passes: list[list[Column]],
        centre: Floats,
        radius: Floats | None = None,
    ) -> None:
        self.slots, self.limits, self.centre = slots, limits, centre
        self.copies = np.array([len(slot.rounds) for slot in slots])
        blocks = min(len(slots), _MOST_BLOCKS)
        self.block: Rows = np.arange(len(slots)) * blocks // len(slots)
        """Of each slot."""
        self.passes: list[list[Column]] = []
        """The arrays below have an entry for each of these and each block."""
        self._value, self._age, self.share = np.zeros((3, 0, blocks))
        self._usage = np.zeros((0, blocks, len(limits)))
        for columns in passes:
            self.add(columns)
        self.size = self._size_at_the_centre()
        """Of the objective."""
        self._most_value = _RUNAWAY * self.size
        if radius is None:
            radius = _FIRST_RADIUS * np.where(centre != 0, np.abs(centre), self._price_units())
        self.radius = radius.copy()
        self.has_run_away = False

    def add(self, columns: list[Column]) -> None:
        sums = np.zeros((self._value.shape[1], 1 + len(self.limits)))
        own = np.column_stack(([one.value for one in columns], [one.usage for one in columns]))
        np.add.at(sums, self.block, own * self.copies[:, None])
        is_known = (self._value == sums[:, 0]) & (self._usage == sums[:, 1:]).all(axis=2)
        self._age[is_known] = math.inf
        self.passes.append(columns)
        self._value = np.vstack((self._value, sums[:, 0]))
        self._usage = np.vstack((self._usage, sums[None, :, 1:]))
        self._age, self.share = (np.pad(one, ((0, 1), (0, 0))) for one in (self._age, self.share))

    def estimate(self, prices: Floats) -> float:
        """The bound at these prices, if no round had a better schedule than the known ones."""
        return float(self._costs_at(prices).min(axis=0).sum()) - self.limits.worth(prices)

    def cheapest_passes(self, prices: Floats) -> Rows:
        """For each block."""
        return np.asarray(self._costs_at(prices).argmin(axis=0))

    def cheapest_at(self, prices: Floats) -> list[Column]:
        best = self.cheapest_passes(prices)[self.block]
        return [self.passes[number][place] for place, number in enumerate(best)]

    def converge(self, accuracy: float, options: Options) -> bool:
        """Whether the prices came this near to the best, as a share of the objective, in time."""
        try:
            for _ in range(_MOST_PASSES):
                options.raise_at_limit(2 * self._usage[:, 0].nbytes * len(self.slots))
                prices, promise, held_back = self._mix(options)
                if promise <= accuracy * self.size and not held_back.any():
                    return True
                self.add(self._priced(prices, options))
                if (value := self.estimate(prices)) >= self.estimate(self.centre):
                    self.centre = prices
                    self.radius[held_back] *= _WIDER
                else:
                    self.radius *= _NARROWER
                if value > self._most_value:
                    self.has_run_away = True
                    return True
                self.size = self._size_at_the_centre()
        except LimitReachedError:
            return False
        return True

    def pass_that_fits(self) -> list[Schedule] | None:
        """The best of those that meet the rules as they are, as a plan."""
        usage, limits = self._usage.sum(axis=1), self.limits
        fits = np.flatnonzero(((limits.at_least <= usage) & (usage <= limits.at_most)).all(axis=1))
        if len(fits) == 0:
            return None
        return self.plan_of(self.passes[fits[self._value.sum(axis=1)[fits].argmin()]])

    def paying_debts_first(self, options: Options) -> list[Schedule] | None:
        """A quick plan, which may break upper limits. The first rounds get a large reward for what
        the lower limits are still owed, and the others keep their cheapest columns."""
        if not (self.limits.at_least > 0).any():
            return None
        owed, reward, rounds = self.limits.at_least, _URGENT * self._price_units(), []
        for slot, known in zip(self.slots, self.cheapest_at(self.centre), strict=True):
            for number in slot.rounds:
                column = known
                if (owed > 0).any():
                    if options.out_of_time:
                        return None
                    prices = self.centre - reward * np.maximum(owed / owed.max(), 0)
                    column = slot.best(prices, known.schedule.order, options) or known
                owed = owed - column.usage
                rounds.append(([number], column.schedule))
        return by_round(rounds)

    def plan_of(self, columns: list[Column]) -> list[Schedule]:
        """From a column for each slot."""
        pairs = zip(self.slots, columns, strict=True)
        return by_round((slot.rounds, column.schedule) for slot, column in pairs)

    def _size_at_the_centre(self) -> float:
        values = np.take_along_axis(self._value, self.cheapest_passes(self.centre)[None], axis=0)
        return float(np.abs(values).sum())

    def _costs_at(self, prices: Floats) -> Floats:
        return np.asarray(self._value + self._usage @ prices)

    def _price_units(self) -> Floats:
        """Those at which a rule's terms would weigh as much as a device's part in the objective."""
        terms, devices = np.zeros(len(self.limits)), 0
        step = 1 + len(self.slots) // _MOST_BLOCKS
        for slot, column in zip(self.slots[::step], self.passes[0][::step], strict=True):
            round_time = float(column.schedule.ends(slot.instance.fleet)[-1])
            terms += slot.terms.sizes(column.schedule, round_time) * len(slot.rounds) * step
            devices = max(devices, len(column.schedule))
        return np.asarray(self.size / devices / np.where(terms > 0, terms, terms.max() or 1))

    def _priced(self, prices: Floats, options: Options) -> list[Column]:
        columns = []
        for slot, known in zip(self.slots, self.cheapest_at(prices), strict=True):
            options.raise_at_limit(0)
            columns.append(slot.best(prices, known.schedule.order, options) or known)
        return columns

    def _mix(self, options: Options) -> tuple[Floats, float, Flags]:
        """The best prices in the box, what they promise beyond its centre, and which of them are at
        its sides. Each column is stated as a change to its block's best, which keeps digits."""
        limits, costs = self.limits, self._costs_at(self.centre)
        blocks, rules = np.arange(costs.shape[1]), np.arange(len(limits))
        best = costs.argmin(axis=0)
        self._age[best, blocks] = 0
        number, block = np.nonzero(self._age < _PATIENCE)
        value = self._value[number, block] - self._value[best[block], block]
        usage = self._usage[number, block] - self._usage[best[block], block]
        used = self._usage[best, blocks].sum(axis=0)

        # Each rule may be missed either way, at the price on that side of the box.
        shares, unit = np.arange(len(number)), self.size / len(blocks) / self.radius
        over, under = len(shares) + rules, len(shares) + len(rules) + rules
        units = np.concatenate((np.ones(len(shares)), unit, unit))
        program = LinearProgram(units, np.zeros(len(units)), np.full(len(units), math.inf))
        column, rule = np.nonzero(usage)
        terms = [(rule, column, usage[column, rule]), (rules, over, -1), (rules, under, 1)]
        program.add_rows(terms, limits.at_least - used, limits.aim - used)
        program.add_rows([(block, shares, 1)], np.ones(len(blocks)), np.ones(len(blocks)))
        cost = np.concatenate((value, self.centre + self.radius, self.radius - self.centre))
        point, _, prices = program.minimise(cost, options.seconds_left)
        if point is None or np.ndim(prices) == 0 or options.out_of_time:
            raise LimitReachedError(OUT_OF_TIME)

        self.share[:] = 0
        self.share[number, block] = np.where(point[shares] > _LEAST_SHARE, point[shares], 0)
        self._age = np.where(self.share > 0, 0, self._age + 1)
        prices = prices[: len(rules)].clip(
            np.where(limits.at_least > -math.inf, -math.inf, 0),
            np.where(limits.at_most < math.inf, math.inf, 0),
        )
        promise = float(cost @ point + self._value[best, blocks].sum()) - self.estimate(self.centre)
        return prices, promise, point[over] + point[under] > _LEAST_SHARE * unit
