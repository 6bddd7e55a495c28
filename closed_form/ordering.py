"""Section V-B: the upload order, for non-IID data.

Algorithm 2 scores every candidate with the loops of ordering_scores.py, which is imported late,
since Numba is slow to load. The formulas here lose fewer digits, and decide among the closest.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

import numpy as np

from wflopt.closed_form import iid, noniid
from wflopt.core import Fleet, Floats, Instance, Rows, Weights

MustStop = Callable[[], bool]
"""Once it says yes, the best of the candidates scored so far is taken."""


def base_order(fleet: Fleet) -> Rows:
    """Non-decreasing p^2 / (C M): the paper's p^2/C for equal M, and its p^2/M for equal C."""
    return np.argsort(fleet.weight**2 / fleet.rate / fleet.upload_time, kind="stable")


def candidates(fleet: Fleet) -> Iterator[Rows]:
    """Lines 1-7 of Algorithm 2: each device in turn moves to the front of the base order."""
    base = base_order(fleet)
    for row in range(len(fleet)):
        yield moved_to_front(base, row)


def algorithm2(fleet: Fleet, goal: Weights, must_stop: MustStop = lambda: False) -> Rows:
    """Algorithm 2: the candidate with the least printed score k (lines 8-15).

    The printed text never sets the total batch D. This takes the base order's best.
    """
    from wflopt.closed_form.ordering_scores import printed_score

    base = base_order(fleet)
    total = float(noniid.best_schedule(fleet, base, goal).batch.sum())

    def score(order: Rows) -> float:
        t1 = iid.first_start(iid.totals(fleet, order), total)
        a, wait = noniid.urgency(fleet, order, goal.loss_weight), iid.waits(fleet, order)
        return t1 + float((a[1:] / (t1 + wait[1:])).sum())

    given = (*_columns(fleet, base, goal), fleet.rate[base], total)
    return best_candidate(base, score, lambda first: printed_score(first, *given), must_stop)


def algorithm2_corrected(fleet: Fleet, goal: Weights, must_stop: MustStop = lambda: False) -> Rows:
    """Algorithm 2 as Remark 7 intends it: the candidate with the least true objective."""
    from wflopt.closed_form.ordering_scores import true_score

    def controllable_cost(order: Rows) -> float:
        a, wait = noniid.urgency(fleet, order, goal.loss_weight), iid.waits(fleet, order)
        t = noniid.balance_point(a, wait, goal.time_weight)
        return goal.time_weight * t + float((a / (t + wait)).sum())

    base = base_order(fleet)
    given = (*_columns(fleet, base, goal), goal.time_weight)
    return best_candidate(
        base, controllable_cost, lambda first: true_score(first, *given), must_stop
    )


def best_candidate(
    base: Rows,
    score: Callable[[Rows], float],
    rounded_down: Callable[[int], float],
    must_stop: MustStop,
) -> Rows:
    """`min(candidates, key=score)`. `rounded_down` takes the first device's place in `base`."""
    at_least = np.array([rounded_down(first) for first in _until(must_stop, range(len(base)))])
    likely = at_least.argmin()
    to_beat = max(at_least[likely], score(moved_to_front(base, base[likely])))
    closest = np.sort(base[np.flatnonzero(at_least <= to_beat)]).tolist()  # Ties go by row.
    return min((moved_to_front(base, row) for row in _until(must_stop, closest)), key=score)


def _until(must_stop: MustStop, numbers: Sequence[int]) -> Iterator[int]:
    """The first in any case."""
    yield numbers[0]
    yield from takewhile(lambda _: not must_stop(), numbers[1:])


def _columns(fleet: Fleet, order: Rows, goal: Weights) -> tuple[Floats, Floats, Floats]:
    """a_i, W_i and M_i."""
    a = noniid.urgency(fleet, order, goal.loss_weight)
    return a, iid.waits(fleet, order), fleet.upload_time[order]


def moved_to_front(order: Rows, row: int) -> Rows:
    return np.concatenate(([row], order[order != row]))


def papers_order(instance: Instance) -> Rows:
    """Everyone: in Theorem 1's order for problem (3), and in the base order for (5)."""
    return iid.upload_order(instance.fleet) if instance.pooled else base_order(instance.fleet)
