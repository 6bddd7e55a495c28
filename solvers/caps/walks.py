"""Random walks from the best schedule, each of which first strays and then settles."""

import math

import numpy as np

from wflopt.core import Rows
from wflopt.core.objective import columns_of, objective_of
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.rounding import finished_by
from wflopt.solvers.caps import walk_kernels
from wflopt.solvers.caps.heuristic import by_gain

_LEAST_WORK = 100_000
"""In terms computed between two looks at the clock: about a millisecond."""
_WORK_PER_DEVICE = 20
_LONGEST_HISTORY = 1000
_OUTSIDERS = 300
"""So many devices may join, beyond twice the number that take part."""
_LEAST_CUT = 1e-4
"""For a total batch, the round is shortened by a share between this and 1."""


class Walker:
    """Offers what it finds to `best`, which must hold a schedule."""

    def __init__(self, best: Incumbent, options: Options) -> None:
        self.best, self.instance, self.options = best, best.instance, options
        self.devices, self.objective = columns_of(best.instance), objective_of(best.instance)
        if self.instance.goal.total_batch is not None:
            # A walk then collects the most that it can in a round shorter than the best one.
            self.objective = self.objective._replace(loss_weight=1.0, time_weight=0.0)
        self.ranking = by_gain(self.instance.fleet, best.round_time / 2)
        self.rng = np.random.default_rng(options.seed)
        self.walks = 0

    @property
    def has_time(self) -> bool:
        """For one more stretch of a walk, and to check what it found."""
        return not self.options.out_of_time and self.options.has_time_for(len(self.best.order))

    def walk(self) -> None:
        """Until it has settled or time is up. How far it strays, and how slowly it settles, are
        drawn anew each time, since no one choice suits every fleet."""
        order, first_start = self._departure()
        rng, size, line = self.rng, len(order), self._line(order)
        self.walks += 1

        # With an endless history, every feasible move is taken.
        straying = int(min(_WORK_PER_DEVICE * size, _LEAST_WORK) ** rng.random())
        endless = np.full(straying + 1, np.inf)
        size, first_start, _, _, _ = walk_kernels.walk(
            self.devices, self.objective, line, size, first_start, endless, straying, rng
        )
        strayed_to = endless[-1]  # The cost after the last move.
        history = np.full(int(_LONGEST_HISTORY ** rng.random()), strayed_to)
        work = _LEAST_WORK + _WORK_PER_DEVICE * len(line)
        least, settled = np.inf, False
        while not settled:
            before = history.max()
            size, first_start, cost, order, start = walk_kernels.walk(
                self.devices, self.objective, line, size, first_start, history, work, rng
            )
            if cost <= least:
                least, best_order, best_start = cost, order, start
            is_level = math.isclose(history.max(), before, rel_tol=LONG_ROUNDING)
            settled = is_level or not self.has_time
        self.best.offer(best_order)
        if self.instance.integer and self.instance.goal.total_batch is None:
            self.best.offer(finished_by(self.instance, best_order, best_start))

    def _departure(self) -> tuple[Rows, float]:
        """The order and first start that a walk sets out from: those of the best schedule, moved
        to the end of the round in which to look."""
        best, goal = self.best, self.instance.goal
        assert best.schedule is not None
        order, starts = best.order, best.schedule.upload_start
        if goal.deadline is not None:
            return order, starts[0] + max(goal.deadline - best.round_time, 0.0)
        if goal.total_batch is not None:
            earlier = starts - best.round_time * _LEAST_CUT ** self.rng.random()
            least_batch = 1 if self.instance.integer else 0
            too_early = np.flatnonzero(earlier * self.devices.rate[order] < least_batch)
            kept = too_early.max(initial=-1) + 1
            if kept < len(order):
                return order[kept:], earlier[kept]
        return order, starts[0]

    def _line(self, order: Rows) -> Rows:
        """The order, and behind it the likeliest of the others."""
        others = self.ranking[~np.isin(self.ranking, order, kind="table")]
        return np.concatenate((order, others[: _OUTSIDERS + 2 * len(order)]))
