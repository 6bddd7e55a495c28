"""Virtual queues, and one round under them.

Each limit of a run has a queue, which grows when a round uses more than its part of that limit, and
shrinks when it uses less. A round minimises its objective, with the queues as prices.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Instance, Rows, Schedule
from wflopt.core.tolerances import RULE_TOLERANCE
from wflopt.core.whole_run import RunTerms
from wflopt.solvers.base.options import Options
from wflopt.solvers.priced.guards import guards_for
from wflopt.solvers.priced.search import (
    Checked,
    RoundPrices,
    RoundSearch,
    priced_instance,
    usual_order,
)
from wflopt.solvers.variants.heuristic import rounded_heuristic

_MOST_REWARD = 0.9
"""For a second more, as a share of what it costs."""


class KnownRound(NamedTuple):
    instance: Instance
    terms: RunTerms


@dataclass(frozen=True)
class Queues:
    """The arrays have two rows, for the upper limits and for the lower ones. A lower limit is an
    upper limit on the negated sum."""

    room: Floats
    rounds_left: int
    even_part: Floats
    """Of each limit, for one round."""
    worth: Floats
    """The price that each unit of a queue makes, at a step of 1."""
    length: Floats

    @classmethod
    def empty(cls, last: KnownRound, rounds: int, options: Options) -> "Queues":
        """At a step of 1, a queue of one even part makes such a part cost as much as the last
        round does without rules. So no unit matters."""
        plain, terms = last.instance.without_rules_or_costs(), last.terms
        free = RoundPrices(plain.time_weight, *np.zeros((2, terms.size)))
        found = RoundSearch(plain).best(free, usual_order(plain, options), options)
        assert found is not None
        room = np.array([terms.limits.at_most, -terms.limits.at_least])
        usual = terms.sizes(found.schedule, found.figures.round_time)
        size = np.where(room != 0, np.abs(room) / rounds, np.where(usual > 0, usual, 1))
        return cls(
            room, rounds, room / rounds, abs(found.figures.objective) / size**2, np.zeros_like(room)
        )

    def prices(self, step: float) -> Floats:
        upper, lower = step * self.worth * self.length
        return np.asarray(upper - lower)

    def after(self, usage: Floats) -> "Queues":
        """What earlier rounds have saved is spread over those that are left."""
        signed = np.array([usage, -usage])
        part = np.maximum(self.even_part, self.room / self.rounds_left)
        length = np.maximum(self.length + signed - part, 0)
        room = self.room - signed
        room[np.abs(room) < RULE_TOLERANCE * np.abs(signed)] = 0  # It is used up, and not broken.
        return replace(self, room=room, rounds_left=self.rounds_left - 1, length=length)

    def schedule(
        self, now: KnownRound, step: float, order: Rows, options: Options, *, thorough: bool
    ) -> tuple[Checked | None, bool]:
        """The best at the queues' prices among those that leave the later rounds a chance. Failing
        that, among those that break no limit for good; and failing that, any. Also returns
        whether it was forced to make up for what is owed."""
        instance, terms = now
        prices = _tamed(now, self.prices(step))

        def best(own: Instance, start: Rows) -> Checked | None:
            search = RoundSearch(own)
            if (found := search.best(prices, start, options)) or not thorough:
                return found
            answer = rounded_heuristic(priced_instance(own, prices)[0], options).answer
            return search.checked(answer) if isinstance(answer, Schedule) else None

        if (free := best(instance, order)) is None:
            return None, False
        for is_careful in (True, False):
            guards = guards_for(free, instance, terms, self.room, self.rounds_left - 1, is_careful)
            if not guards:
                break
            guarded = replace(instance, constraints=[*instance.constraints, *guards])
            if found := best(guarded, free.schedule.order):
                return found, bool((self.room[1] < 0).any())
        return free, False


def _tamed(now: KnownRound, prices: Floats) -> RoundPrices:
    """Scaled down where their rewards for samples and time would make the round endless."""
    instance, terms = now
    own = RoundPrices.of(terms, prices, 0.0)
    growing = instance.fleet.rate * np.isinf(instance.fleet.max_batch)
    reward = -own.time_weight - float(np.minimum(own.per_sample, 0) @ growing)
    scale = min(_MOST_REWARD * instance.time_weight / reward, 1) if reward > 0 else 1
    return RoundPrices.of(terms, scale * prices, instance.time_weight)
