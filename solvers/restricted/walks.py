"""Random walks from the best schedule, each of which first strays and then settles."""

import numpy as np

from wflopt.core import Rows
from wflopt.solvers.incumbent import Incumbent
from wflopt.solvers.options import Options
from wflopt.solvers.restricted import walk_kernels
from wflopt.solvers.restricted.heuristic import by_gain
from wflopt.solvers.restricted.kernels import capped_devices, rules_of
from wflopt.solvers.restricted.whole_batches import finished_by

_LEAST_WORK = 100_000
"""In terms computed between two looks at the clock: about a millisecond."""
_WORK_PER_DEVICE = 20
_LONGEST_HISTORY = 1000
_OUTSIDERS = 300
"""So many devices may join, beyond twice the number that take part."""
_CLEAR_GAIN = 1e-12
"""A smaller relative gain may be rounding."""


class Walker:
    """Offers what it finds to `best`, which must hold a schedule."""

    def __init__(self, best: Incumbent, options: Options) -> None:
        self.best, self.instance, self.options = best, best.instance, options
        self.devices, self.rules = capped_devices(best.instance), rules_of(best.instance)
        if self.instance.goal.total_batch is not None:
            # An order that collects more in the best round so far gets to the total sooner.
            self.rules = self.rules._replace(loss_weight=1.0, time_weight=0.0)
        self.ranking = by_gain(self.instance.fleet, best.round_time / 2)
        self.rng = np.random.default_rng(options.seed)
        self.walks = 0

    def walk(self) -> None:
        """Until it has settled or time is up. How far it strays, and how slowly it settles, are
        drawn anew each time, since no one choice suits every fleet."""
        rng, size, first_start = self.rng, len(self.best.order), self._first_start()
        line = self._line(self.best.order)
        self.walks += 1

        # With an endless history, every feasible move is taken.
        straying = int((_WORK_PER_DEVICE * size) ** rng.random())
        endless = np.full(straying + 1, np.inf)
        size, first_start, _, _, _ = walk_kernels.walk(
            self.devices, self.rules, line, size, first_start, endless, straying, rng
        )
        strayed_to = endless[-1]
        history = np.full(int(_LONGEST_HISTORY ** rng.random()), strayed_to)
        work = _LEAST_WORK + _WORK_PER_DEVICE * len(line)
        least, settled = np.inf, False
        while not settled:
            before = history.max()
            size, first_start, cost, order, start = walk_kernels.walk(
                self.devices, self.rules, line, size, first_start, history, work, rng
            )
            if cost <= least:
                least, best_order, best_start = cost, order, start
            gained = history.max() < before - _CLEAR_GAIN * abs(before)
            settled = not gained or self.options.out_of_time
        self.best.offer(best_order)
        if self.instance.integer and self.instance.goal.total_batch is None:
            self.best.offer(finished_by(self.instance, best_order, best_start))

    def _first_start(self) -> float:
        """The best schedule's; under a deadline, as late as that allows."""
        assert self.best.schedule is not None
        deadline = self.instance.goal.deadline
        spare = 0.0 if deadline is None else max(deadline - self.best.round_time, 0.0)
        return float(self.best.schedule.upload_start[0]) + spare

    def _line(self, order: Rows) -> Rows:
        """The order, and behind it the likeliest of the others."""
        others = self.ranking[~np.isin(self.ranking, order, kind="table")]
        return np.concatenate((order, others[: _OUTSIDERS + 2 * len(order)]))
