"""Rounds to be priced, and *columns*: their schedules, each with its value and its use of rules."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wflopt.closed_form.ordering import papers_order
from wflopt.core import (
    Constraint,
    Floats,
    Instance,
    InvalidScheduleError,
    Result,
    Rows,
    Schedule,
    Weights,
    WholeRun,
)
from wflopt.core.result import proves
from wflopt.core.run_checker import check_run
from wflopt.core.whole_run import RunTerms
from wflopt.formulations.data.constraints import forced_round
from wflopt.planning.offline.outlook import rules_in_conflict
from wflopt.planning.rounds import places_of
from wflopt.solvers.base.options import Options
from wflopt.solvers.priced.search import Checked, RoundPrices, RoundSearch, usual_round


class Column(NamedTuple):
    schedule: Schedule
    value: float
    """What it adds to the plan's objective."""
    usage: Floats
    """What it adds to each rule's sum."""

    def cost_at(self, prices: Floats) -> float:
        return self.value + float(prices @ self.usage)


@dataclass(frozen=True, eq=False)
class Slot:
    """Some equal rounds, which share their solves."""

    rounds: list[int]
    search: RoundSearch
    terms: RunTerms
    time_weight: float
    """0 under a time budget."""
    keeps_order: bool = False

    @property
    def instance(self) -> Instance:
        return self.search.instance

    def prices_of(self, prices: Floats) -> RoundPrices:
        return RoundPrices.of(self.terms, prices, self.time_weight)

    def column(self, checked: Checked) -> Column:
        schedule, figures = checked
        value = figures.loss + sum(figures.costs.values()) + self.time_weight * figures.round_time
        return Column(schedule, value, self.terms.usage(schedule, figures.round_time))

    def best(self, prices: Floats, order: Rows, options: Options) -> Column | None:
        found = self.search.best(self.prices_of(prices), order, options, moves=not self.keeps_order)
        return None if found is None else self.column(found)

    def columns_near(self, schedule: Schedule, prices: Floats, options: Options) -> list[Column]:
        """Its own, and at these prices, those of its order with a device more or less."""
        order, usual = schedule.order, papers_order(self.instance)
        orders = [order]
        for place, device in enumerate(usual if self.instance.selects else ()):
            if device not in order:
                orders.append(np.insert(order, np.isin(usual[:place], order).sum(), device))
            elif len(order) > 1:
                orders.append(order[order != device])
        settled = replace(self, keeps_order=True)
        found = (settled.best(prices, one, options) for one in orders if not options.out_of_time)
        return [self.column(self.search.checked(schedule)), *filter(None, found)]


def slots_of(run: WholeRun, options: Options) -> list[Slot]:
    """Raises LimitReachedError at a limit."""
    slots = []
    for instance, rounds in places_of(run.rounds).items():
        options.raise_at_limit(0)
        longest = run.time_budget or _longest_round(instance, run.terms[instance.fleet])
        search = RoundSearch(valued(run, instance, instance.time_weight), longest)
        time_weight = instance.time_weight if run.time_budget is None else 0.0
        slots.append(Slot(rounds, search, run.terms[instance.fleet], time_weight))
    return slots


def _longest_round(instance: Instance, terms: RunTerms) -> float | None:
    """Where a rule asks for samples or time, its price can make a round endless. A sliver of such
    a round would meet the rule in a mixture, but say little about a plan. So the search keeps to
    rounds in which a rule can well be met in one go."""
    if not terms.rows.may_lengthen_the_round:
        return None
    rows = [*instance.constraints, *(Constraint(**vars(rule)) for rule in terms.rules)]
    forced: float = forced_round(replace(instance, constraints=rows)).most
    return 2 * (usual_round(instance) + forced)


def valued(run: WholeRun, instance: Instance, time_weight: float) -> Instance:
    """Under a time budget, the loss terms lose their factor xi, as in the loss bound."""
    if run.time_budget is None:
        return instance
    loss, drift = (one / run.constants.xi for one in (instance.loss_weight, instance.drift_weight))
    return replace(instance, goal=Weights(loss, time_weight, drift))


@dataclass
class BestPlan:
    """How far a search over plans has come."""

    run: WholeRun
    schedules: list[Schedule] | None = None
    """One for each round. The checker accepts them."""
    value: float = math.inf
    bound: float = -math.inf
    """Infinite only if it is proved that there is no plan."""
    stopped: bool = False
    failure: Result | None = None
    """Of a round that got no schedule."""
    conflict: str | None = None
    """Which rules cannot be met together."""

    def offer(self, schedules: list[Schedule] | None) -> float:
        """Returns their value, which is infinite if they break a rule."""
        try:
            value = math.inf if schedules is None else check_run(self.run, schedules).objective
        except InvalidScheduleError:
            return math.inf
        if value < self.value:
            self.schedules, self.value = schedules, value
        return value

    def raise_bound(self, bound: float) -> None:
        self.bound = max(self.bound, bound)

    def look_for_a_conflict(self, options: Options) -> None:
        if self.schedules or self.is_settled:
            return
        if conflict := rules_in_conflict(self.run, options):
            self.bound, self.conflict = math.inf, conflict

    @property
    def longest_round(self) -> float:
        """No better plan has a longer one. Infinite without a plan or a budget."""
        rounds = self.run.rounds
        least_drift = sum(instance.least_drift for instance in rounds)
        return self.run.time_budget or (self.value - least_drift) / rounds[0].time_weight

    @property
    def controllable(self) -> float:
        """The value, less what every plan pays."""
        return self.value - self.run.fixed_cost

    @property
    def is_settled(self) -> bool:
        if self.schedules is None:
            return self.bound == math.inf
        return proves(self.bound - self.run.fixed_cost, self.controllable)
