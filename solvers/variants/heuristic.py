"""A good schedule under constraints: mend the set that is best without them, then search nearby."""

import math
from collections.abc import Iterator

import numpy as np

from wflopt.core import Floats, Instance, Rows
from wflopt.solvers import plain
from wflopt.solvers.base.options import Options
from wflopt.solvers.base.search import accepts, first_that_accepts
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.local_search import MOST_WORK, LocalSearch
from wflopt.solvers.caps.heuristic import good_under_caps

_MOST_PRICED = 1000
_SECONDS_FOR_A_SET = 5.0
_SECONDS_PER_CANDIDATE = 5e-5
"""To hand one device to HiGHS, which cannot be interrupted."""


@accepts("caps", "constraints", "costs")
def _good_under_constraints(instance: Instance, options: Options) -> Incumbent:
    best = Incumbent(instance, report=options.report)
    unconstrained = heuristic(instance.without_rules_or_costs(), options.for_another_instance())
    search_under_constraints(best, unconstrained.order, options)
    return best


heuristic = first_that_accepts(*plain.HEURISTICS, good_under_caps, _good_under_constraints)
"""The best schedule with fractional batches that is found in time. Only under constraints may there
be none."""


def search_under_constraints(best: Incumbent, unconstrained: Rows, options: Options) -> None:
    """Offers schedules to `best`, starting from an order that is good without the constraints."""
    search = LocalSearch(best, options)
    search.try_order(unconstrained)
    if best.value <= search.least_cost(unconstrained):
        return  # The constraints do not bind.
    if best.instance.selects:
        search.price = _prices(search, unconstrained)
        for devices in _starting_sets(search):
            search.try_order(search.in_order(devices))
    else:
        search.try_order(search.in_order(unconstrained))
    search.improve(unconstrained)


def _prices(search: LocalSearch, unconstrained: Rows) -> Floats:
    """Add or drop each of the likeliest devices, and see what that costs."""
    fleet, cost = search.instance.fleet, search.least_cost(search.in_order(unconstrained))
    likeliest = np.argsort(fleet.upload_time / fleet.rate)
    change = np.full(len(fleet), math.inf)
    for device in likeliest[:_MOST_PRICED]:
        if search.work > MOST_WORK / 2 or search.options.out_of_time:
            break
        flipped = search.in_order(np.setxor1d(unconstrained, device))
        change[device] = search.least_cost(flipped) - cost
    unknown = ~np.isfinite(change[likeliest])
    dearest = np.abs(change[likeliest[~unknown]]).max(initial=0) or 1
    change[likeliest[unknown]] = dearest * np.linspace(2, 3, unknown.sum())
    change[unconstrained] *= -1
    return change


def _starting_sets(search: LocalSearch) -> Iterator[Rows]:
    from wflopt.solvers.variants.sets import cheapest_set

    size, options = len(search.price), search.options
    if options.can_afford(size * _SECONDS_PER_CANDIDATE):
        seconds = min(max(options.seconds_left, 0.1), _SECONDS_FOR_A_SET)
        found = cheapest_set(search.instance, search.price, seconds)
        if found.impossible:
            search.work = MOST_WORK
            return
        if found.devices is not None:
            yield found.devices
    cheapest_first = np.argsort(search.price)
    for count in np.unique(np.geomspace(1, size, 12).round().astype(int)):
        if search.best.schedule is None or not search.spent:
            yield cheapest_first[:count]
