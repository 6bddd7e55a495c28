"""Some schedule that meets constraints on batches, or the proof that there is none.

A formulation needs a big-M on the round time, and constraints can force a round of any length.
It also takes a batch of 0 for a very large loss, not an infinite one. Whether a schedule exists
is a linear question, though, and this model of it has neither flaw:

    D_i <= C_i (V - M_i x_i - sum_j M_j o_ij)   a batch is computed before its upload
    D_i >= a tiny amount, if x_i = 1            the loss is finite
    D_i = 0, if x_i = 0                         by branching, where no bound on D_i is known

x, o and the rows on them are those of the free-order model.
"""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Instance, Rows
from wflopt.core.tolerances import SEARCH_PRECISION
from wflopt.formulations.data.constraints import forced_round, implied_limits, upper_rows
from wflopt.formulations.data.precedence import Precedence
from wflopt.solvers.base.linear import LinearProgram, Solved
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.variants.sets import add_rules_of_a_round, limit_batches

_LEAST_BATCH = 1e-8
"""As a share of a batch's unit. HiGHS cannot tell a much smaller one from 0."""
_MOST_BIG_M = 1e6
"""In the same unit. Branching is safer than a larger one."""
_MOST_SOLVES = 300


class _Branch(NamedTuple):
    taking_part: tuple[int, ...] = ()
    left_out: tuple[int, ...] = ()


def search_first_schedule(best: Incumbent, usual_round: float, options: Options) -> bool:
    """Offers schedules to `best` until it has one. Returns whether none can exist."""
    model = _Feasibility(best.instance, usual_round)
    branches = [_Branch()]
    for _ in range(_MOST_SOLVES):
        if options.out_of_time:
            break
        branch = branches.pop()
        solution, bound, _ = model.solve(branch, options.seconds_left)
        if solution is not None:
            if best.offer(model.order(solution), options.seconds_left):
                break
            if (device := model.left_out_with_a_batch(solution, branch)) is None:
                break
            branches.append(branch._replace(left_out=(*branch.left_out, device)))
            branches.append(branch._replace(taking_part=(*branch.taking_part, device)))
        elif bound < math.inf:
            break
        if not branches:
            return True
    return False


class _Feasibility:
    def __init__(self, instance: Instance, usual_round: float) -> None:
        self.instance, size = instance, len(instance.fleet)
        self.limits = implied_limits(instance)
        self.devices = self.selected = np.arange(size)
        self.batch, self.round_time = size + self.devices, 2 * size
        self.before = 2 * size + 1 + np.arange(size * size).reshape(size, size)
        seconds = max(usual_round, forced_round(instance).least)
        seconds = min(seconds, self.limits.round_time) or seconds
        self.batch_unit = self._batch_units(seconds)
        unit = np.concatenate((np.ones(size), self.batch_unit, [seconds], np.ones(size * size)))
        upper = np.concatenate(
            (np.ones(size), instance.fleet.max_batch, [instance.goal.deadline or math.inf])
        )
        self.upper = np.concatenate((upper, 1 - np.eye(size).ravel()))
        self.program = LinearProgram(unit, np.zeros(len(unit)), self.upper)
        self.program.whole[self.selected] = self.program.whole[self.before] = True
        self._add_order()
        self._add_batches()
        add_rules_of_a_round(self.program, instance)

    def solve(self, branch: _Branch, seconds: float) -> Solved:
        program, left_out = self.program, list(branch.left_out)
        program.lower, program.upper = np.zeros(len(self.upper)), self.upper.copy()
        program.lower[self.selected[list(branch.taking_part)]] = 1
        if not self.instance.selects:
            program.lower[self.selected] = 1
        program.upper[self.selected[left_out]] = program.upper[self.batch[left_out]] = 0
        return program.minimise(np.zeros(len(self.upper)), seconds)

    def order(self, solution: Floats) -> Rows:
        """For given batches, the round is shortest if the quickest to compute go first."""
        chosen = np.flatnonzero(solution[self.selected] > 0.5)
        computing = solution[self.batch] / self.instance.fleet.rate
        return chosen[np.argsort(computing[chosen], kind="stable")]

    def left_out_with_a_batch(self, solution: Floats, branch: _Branch) -> int | None:
        share = np.where(solution[self.selected] > 0.5, 0, solution[self.batch] / self.batch_unit)
        share[list(branch.left_out)] = 0
        return int(share.argmax()) if share.max() > 0 else None

    def _batch_units(self, seconds: float) -> Floats:
        """What a device can compute, or less if that would overfill one of the rows."""
        instance, rows = self.instance, upper_rows(self.instance)
        spare = self.limits.round_time - instance.least_upload_time
        computing = min(seconds, spare) if spare > SEARCH_PRECISION * seconds else seconds
        unit: Floats = np.minimum(instance.fleet.rate * computing, instance.fleet.max_batch)
        room = np.abs(rows.limit) - rows.selected.minimum(0).sum(axis=1)
        room -= rows.batch.minimum(0) @ unit + np.minimum(rows.round_time, 0) * seconds
        entries = rows.batch.tocoo()
        fills = (entries.data > 0) & (room[entries.row] > 0)
        np.minimum.at(unit, entries.col[fills], room[entries.row[fills]] / entries.data[fills])
        return unit

    def _add_order(self) -> None:
        program, selected, before = self.program, self.selected, self.before
        i, j = np.triu_indices(len(selected), k=1)
        pairs, zeros = np.arange(len(i)), np.zeros(len(i))
        ordered = [(pairs, before[i, j], 1), (pairs, before[j, i], 1)]
        of_i, of_j = (pairs, selected[i], -1), (pairs, selected[j], -1)
        program.add_rows([*ordered, of_i, of_j], at_least=zeros - 1)
        program.add_rows([*ordered, of_i], at_most=zeros)
        program.add_rows([*ordered, of_j], at_most=zeros)
        i, j, k = Precedence.free(len(selected)).cycles().T
        triples = np.arange(len(i))
        around = [(triples, before[arc], 1) for arc in ((i, j), (j, k), (k, i))]
        program.add_rows(around, at_most=np.full(len(i), 2))

    def _add_batches(self) -> None:
        instance, program, devices = self.instance, self.program, self.devices
        fleet, zeros, unit = instance.fleet, np.zeros(len(devices)), self.batch_unit
        i, j = np.nonzero(~np.eye(len(devices), dtype=bool))
        computed_in_time = [
            (devices, self.batch, 1 / fleet.rate),
            (devices, self.selected, fleet.upload_time),
            (i, self.before[i, j], fleet.upload_time[j]),
            (devices, self.round_time, -1),
        ]
        program.add_rows(computed_in_time, at_most=zeros)

        big_m = np.maximum(self.limits.batch, unit)
        big_m[big_m > _MOST_BIG_M * unit] = math.inf
        limit_batches(program, self.selected, self.batch, big_m)

        if instance.pooled and instance.goal.total_batch is None:
            program.add_rows([(0, self.batch, 1 / unit)], at_least=_LEAST_BATCH)
        elif not instance.pooled:
            not_zero = [(devices, self.batch, 1 / unit), (devices, self.selected, -_LEAST_BATCH)]
            program.add_rows(not_zero, at_least=zeros)
