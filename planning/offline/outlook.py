"""A run's rules as a linear program that leaves the upload orders aside.

If devices may take part by fractions and each computes until the last upload, it may show that no
plan exists. If they take part whole and all compute before the first upload, it may find a plan.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wflopt.closed_form.ordering import papers_order
from wflopt.core import Floats, Instance, Rows, Schedule, WholeRun
from wflopt.core.display import some_of
from wflopt.core.tolerances import RULE_TOLERANCE
from wflopt.solvers.base.linear import LinearProgram, has_time_to_solve
from wflopt.solvers.base.options import Options
from wflopt.solvers.priced.search import usual_round
from wflopt.solvers.variants.sets import limit_batches

_ENTRIES_PER_DEVICE = 12
_EASED = 100 * RULE_TOLERANCE
"""For a conflict, each limit gives way by this share, so that none is owed to rounding."""
_LARGEST_BATCH, _LEAST_BATCH = 1e4, 1e-3
"""In a plan, as multiples of the usual ones."""
_ROUGHLY = 0.05
"""A plan may be so much further from its model than the nearest, in devices for each round."""


class _Variables(NamedTuple):
    """Of one round. The first three are in the order of `ConstraintRows.matrix`."""

    takes_part: Rows
    batch: Rows
    round_time: int
    first_start: int
    shortfall: Rows
    """Of each batch, as a share of another."""


class _RunProgram(LinearProgram):
    def __init__(self, run: WholeRun, rounds: Sequence[tuple[Instance, int]], eased: float) -> None:
        """Each of the `rounds` stands for so many of the run's."""
        units = [_units_of(instance) for instance, _ in rounds]
        firsts, unit = np.cumsum([0, *map(len, units)]).tolist(), np.concatenate(units)
        super().__init__(unit, np.zeros(len(unit)), np.full(len(unit), math.inf))
        self.eased, self.name_of_row = eased, dict(enumerate(run.limits.names))
        terms = []
        for (instance, copies), first in zip(rounds, firsts, strict=False):
            own = run.terms[instance.fleet]
            entries = own.rows.matrix.tocoo()
            terms.append((own.numbers[entries.row], first + entries.col, copies * entries.data))
        self.add_rows(terms, *self._eased(run.limits.at_least, run.limits.aim))
        pairs = zip(rounds, firsts, strict=False)
        self.rounds = [self._add_a_round(instance, first) for (instance, _), first in pairs]

    def _eased(self, at_least: Floats, at_most: Floats) -> tuple[Floats, Floats]:
        if not self.eased:
            return at_least, at_most
        return at_least - self.eased * np.abs(at_least), at_most + self.eased * np.abs(at_most)

    def _add_a_round(self, instance: Instance, first: int) -> _Variables:
        fleet, size = instance.fleet, len(instance.fleet)
        each, nothing, timed = np.arange(size), np.zeros(size), first + 2 * size
        own = _Variables(first + each, first + size + each, timed, timed + 1, timed + 2 + each)
        takes_part, batch = own.takes_part, own.batch
        self.lower[takes_part], self.upper[takes_part] = not instance.selects, 1
        self.add_rows([(0, takes_part, 1)], at_least=1)
        uploads = (0, takes_part, fleet.upload_time)
        self.add_rows([uploads, (0, own.first_start, 1), (0, own.round_time, -1)], 0, 0)
        computing, upload = (each, batch, 1 / fleet.rate), (each, takes_part, fleet.upload_time)
        self.add_rows([computing, upload, (each, own.round_time, -1)], at_most=nothing)
        limit_batches(self, takes_part, batch, fleet.max_batch)
        if instance.integer:
            self.add_rows([(each, batch, 1), (each, takes_part, -1)], at_least=nothing)
        if instance.constraints:
            rows = instance.constraint_rows
            self.name_of_row |= dict(enumerate(rows.names, start=len(self)))
            entries = rows.matrix.tocoo()
            terms = [(entries.row, first + entries.col, entries.data)]
            self.add_rows(terms, *self._eased(rows.at_least, rows.at_most))
        return own


def _units_of(instance: Instance) -> Floats:
    seconds, ones = usual_round(instance), np.ones(len(instance.fleet))
    batches = ones if instance.integer else instance.fleet.rate * seconds
    return np.concatenate((ones, batches, [seconds, seconds], ones))


def rules_in_conflict(run: WholeRun, options: Options) -> str | None:
    """Why no plan exists, if the program shows that. Rounds on one fleet count as one."""
    copies = Counter(instance.fleet for instance in run.rounds)
    rounds = [(instance, copies[fleet]) for fleet, instance in run.by_fleet.items()]
    if not _has_time_for(sum(map(len, copies)), options):
        return None
    program = _RunProgram(run, rounds, _EASED)
    _, bound, prices = program.minimise(np.zeros(len(program.unit)), options.seconds_left)
    if bound < math.inf:
        return None
    rows = [row for row in program.name_of_row if prices[row]]
    of_a_round = dict.fromkeys(program.name_of_row[row] for row in rows if row >= len(run.limits))
    names = [*of_a_round, *(program.name_of_row[row] for row in rows if row < len(run.limits))]
    return f"no plan meets {some_of(names) if names else 'the rules'}"


def any_plan(run: WholeRun, like: Sequence[Schedule], options: Options) -> list[Schedule] | None:
    """One whose sets and batches are near to those of `like`, which may break the rules."""
    if not _has_time_for(sum(len(instance.fleet) for instance in run.rounds), options):
        return None
    program = _RunProgram(run, [(instance, 1) for instance in run.rounds], eased=0)
    cost = np.zeros(len(program.unit))
    for instance, own, model in zip(run.rounds, program.rounds, like, strict=True):
        fleet, each = instance.fleet, np.arange(len(instance.fleet))
        program.whole[own.takes_part], program.whole[own.batch] = True, instance.integer
        in_time = [(each, own.batch, 1 / fleet.rate), (each, own.first_start, -1)]
        nothing = np.zeros(len(fleet))
        program.add_rows(in_time, at_most=nothing)
        seconds, mean = float(model.ends(fleet)[-1]), float(model.batch.mean())
        limit_batches(program, own.takes_part, own.batch, _LARGEST_BATCH * fleet.rate * seconds)
        wanted = np.full(len(fleet), mean)
        wanted[model.order] = np.maximum(model.batch, _LEAST_BATCH * mean)
        reached = (each, own.batch, 1 / wanted)
        short = [reached, (each, own.shortfall, 1), (each, own.takes_part, -1)]
        program.add_rows(short, at_least=nothing)
        program.add_rows([reached, (each, own.takes_part, -_LEAST_BATCH)], at_least=nothing)
        cost[own.takes_part], cost[own.takes_part[model.order]] = 1, -1
        cost[own.shortfall], cost[own.round_time] = 1, 1 / seconds
    point = program.minimise(cost, options.seconds_left, _ROUGHLY * len(run.rounds)).point
    if point is None:
        return None
    return [_schedule_at(point, *pair) for pair in zip(run.rounds, program.rounds, strict=True)]


def _schedule_at(point: Floats, instance: Instance, own: _Variables) -> Schedule:
    everyone, fleet = papers_order(instance), instance.fleet
    order = everyone[point[own.takes_part][everyone] > 0.5]
    batch = np.minimum(point[own.batch][order], fleet.max_batch[order])
    batch = batch.round() if instance.integer else batch
    first_start = max(point[own.first_start], (batch / fleet.rate[order]).max())
    return Schedule.back_to_back(fleet, order, first_start).with_batch(batch)


def _has_time_for(devices: int, options: Options) -> bool:
    return has_time_to_solve(options, 3 * devices, _ENTRIES_PER_DEVICE * devices)
