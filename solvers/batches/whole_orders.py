"""From a search for fractional batches to an answer with whole ones.

`best_schedule` gives any one order its whole batches. This file only chooses which orders to give
it, since the best fractional order may be poor once it is rounded, or miss the deadline.
"""

import heapq
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wflopt.closed_form.iid import waits
from wflopt.core import Fleet, Instance, Rows, Schedule
from wflopt.core.tolerances import WHOLE_SLACK
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import OUT_OF_TIME, Options
from wflopt.solvers.base.search import Step
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.local_search import FEW_DEVICES, LocalSearch
from wflopt.solvers.batches.step import best_schedule

_FEW_SAMPLES = 30
"""With more than this on every device, rounding is too fine for another order to pay."""
_MOST_DROPPED = 3
"""The first devices have the smallest batches, so up to so many of them may not be worth it."""


def search_then_round(search: Step[Outcome], instance: Instance, options: Options) -> Outcome:
    """Search with fractional batches. If batches are whole, the order found then becomes a whole
    schedule, and the search's bound still holds."""
    fractional = instance.simplified.with_fractional_batches()
    if not instance.integer:
        return search(fractional, options)
    outcome = search(fractional, options.for_a_relaxation())
    if outcome.answer is None:
        return outcome
    found = outcome.answer
    if not isinstance(found, Schedule):
        found = best_schedule(fractional, outcome.order, options.seconds_left)
    best = _best_whole_schedule(instance, found, options)
    if best.schedule is None and best.lacked_time:
        outcome = replace(outcome, stopped=OUT_OF_TIME)
    return replace(outcome, answer=best.schedule)


def _best_whole_schedule(instance: Instance, fractional: Schedule, options: Options) -> Incumbent:
    """The best whole schedule of this order, of its variants and of their neighbours."""
    best = Incumbent(instance)
    best.offer(fractional.order, options.seconds_left)
    if best.schedule is not None:
        rounding_is_fine = fractional.batch.min() > _FEW_SAMPLES
        if rounding_is_fine or not options.has_time_for(2 * len(fractional)):
            return best
    for order in _variants(instance, fractional):
        if (instance.constraints or instance.costs) and options.overdue:  # Each may take a solver.
            break
        best.offer(order, options.seconds_left)
    if len(instance.fleet) <= FEW_DEVICES:
        LocalSearch(best, options).improve(fractional.order)
    return best


def _variants(instance: Instance, fractional: Schedule) -> Iterator[Rows]:
    """Orders like the fractional one that suit small whole batches better."""
    fleet = instance.fleet
    batch = np.zeros(len(fleet))
    batch[fractional.order] = np.maximum(1, fractional.batch.round())

    def quickest_first(rows: Rows) -> Rows:
        """Theorem 1 is about the total. With each batch fixed, the first to be ready goes first."""
        return rows[np.argsort(batch[rows] / fleet.rate[rows], kind="stable")]

    if instance.selects:
        # If the quickest device alone misses a deadline, so does every schedule.
        orders = [np.argmin(1 / fleet.rate + fleet.upload_time, keepdims=True)]
        in_time = _in_time(fleet, fractional)
        orders += [in_time[dropped:] for dropped in range(_MOST_DROPPED + 1)]
    else:
        orders = [_once_ready(fleet, fractional)]
    yield quickest_first(fractional.order)
    for order in orders:
        yield order
        yield quickest_first(order)


def _in_time(fleet: Fleet, fractional: Schedule) -> Rows:
    """Back from the end of the round, leave out each device that could not finish one sample."""
    kept, end = [], float(fractional.ends(fleet)[-1])
    for row in fractional.order[::-1].tolist():
        if fleet.rate[row] * (end - fleet.upload_time[row]) * WHOLE_SLACK >= 1:
            kept.append(row)
            end -= fleet.upload_time[row]
    return np.array(kept[::-1], dtype=np.int64)


def _once_ready(fleet: Fleet, fractional: Schedule) -> Rows:
    """The same order, except that a device waits until it has finished one sample.
    This meets any deadline that some order can meet."""
    order = fractional.order
    ready_at, upload_time = 1 / fleet.rate[order], fleet.upload_time[order]
    by_readiness = np.argsort(ready_at, kind="stable")
    earliest_start = (ready_at[by_readiness] - waits(fleet, order[by_readiness])).max()
    now = max(fractional.upload_start[0], earliest_start)
    computing: list[int] = by_readiness[::-1].tolist()  # The next to be ready is at the end.
    ready: list[int] = []  # A heap of places in the order.
    placed = []
    while computing or ready:
        while computing and (not ready or ready_at[computing[-1]] <= now * WHOLE_SLACK):
            heapq.heappush(ready, computing.pop())
        place = heapq.heappop(ready)
        placed.append(place)
        now += upload_time[place]
    return order[placed]
