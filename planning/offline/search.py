"""`exact` and `fast` for a whole run: prices, then a plan, then a bound, ever more finely."""

import math
from dataclasses import replace

import numpy as np

from wflopt.core import Result, WholeRun
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.planning.offline.bounding import bound_at
from wflopt.planning.offline.columns import BestPlan, slots_of
from wflopt.planning.offline.prices import PriceSearch
from wflopt.planning.offline.rounding import offer_any_plan, offer_plans
from wflopt.planning.offline.small_runs import settle_if_small
from wflopt.planning.offline.starting import first_columns, first_prices
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.methods.registry import METHODS

_ROUGH, _FINE, _FINEST = 1e-4, 5e-6, PROOF_TOLERANCE / 20
"""How near the prices come to the best, as a share of the objective: for `fast`, for `exact`, and
where a proof is in sight."""
_MOST_BOUNDS = 4
_WORTH_MENDING = 0.25
"""A cause of the gap is left alone if it is to blame for less than this part."""


def plan_ahead(run: WholeRun, method: Method, options: Options) -> BestPlan:
    best = BestPlan(run)
    try:
        slots = slots_of(run, options)
        prices = first_prices(run, slots, options)
        columns = first_columns(slots, prices, options)
    except LimitReachedError:
        return replace(best, stopped=True)
    if isinstance(columns, Result):
        return replace(best, failure=columns, bound=math.inf if columns.infeasible else best.bound)
    search = PriceSearch(slots, run.limits, [columns], prices)
    last_resort = search.paying_debts_first(options.for_a_share(0.8))
    best.stopped = not search.converge(_ROUGH, options.for_a_share(0.5))
    if best.stopped:
        best.offer(search.pass_that_fits())
        offer_any_plan(best, search, options.for_a_share(0.8))
    offer_plans(best, search, _ROUGH, options.for_a_share(0.9 if best.stopped else 0.4))
    if method is METHODS["exact"]:
        _plan_and_bound(best, search, options)
    best.look_for_a_conflict(options)
    if not best.is_settled and (best.schedules is None or method is METHODS["exact"]):
        settle_if_small(best, slots, search.centre, options)
    if best.schedules is None:  # Only now, since the searches try harder while they have no plan.
        best.offer(last_resort)
    return best


def _plan_and_bound(best: BestPlan, search: PriceSearch, options: Options) -> None:
    """The search for the bound may find better schedules, which then get their turn."""
    _plan(best, search, options)
    for _ in range(_MOST_BOUNDS):
        if best.schedules is None:
            return
        prices, estimate = search.centre, search.estimate(search.centre)
        allowance = _WORTH_MENDING * np.clip(best.value - estimate, 0, _ROUGH * search.size)
        allowance += (_ROUGH if best.run.rounds[0].integer else _FINEST) * search.size
        known, turn = search.cheapest_at(prices), options.for_a_share(0.9)
        bound, columns, stopped = bound_at(best, search.slots, prices, known, allowance, turn)
        best.raise_bound(bound)
        search.add(columns)
        gained = estimate - search.estimate(prices)
        if gained > _FINEST * search.size and not best.is_settled:
            _plan(best, search, options)
        best.stopped |= stopped
        if best.is_settled or best.stopped or gained < _WORTH_MENDING * (best.value - best.bound):
            return


def _plan(best: BestPlan, search: PriceSearch, options: Options) -> None:
    for accuracy in (_FINE, _FINEST):
        best.stopped |= not search.converge(accuracy, options.for_a_share(0.2))
        offer_plans(best, search, accuracy, options.for_a_share(0.25 if best.schedules else 0.9))
        is_near = best.value - search.estimate(search.centre) <= 2 * _FINE * search.size
        if best.run.rounds[0].integer or not is_near:
            return
