"""Problem (5) without a proof: local search over orders, and over sets.

Budgets are counted in steps and not in seconds, so that the result is repeatable.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wflopt.core import Instance, Rows
from wflopt.core.arrays import Flags
from wflopt.core.objective import Objective, objective_of
from wflopt.core.tolerances import SEARCH_PRECISION
from wflopt.solvers.base.options import Options
from wflopt.solvers.base.order_problem import OrderProblem
from wflopt.solvers.base.search import accepts
from wflopt.solvers.batches.incumbent import Incumbent, best_of
from wflopt.solvers.noniid import kernels
from wflopt.solvers.noniid.kernels import NO_LEADER, Devices

# The budget for an order.
_ORDER_STEPS = 500_000
"""Leaders, times devices, times the places tried for each."""
_MOST_LEADERS = 32
_LEAST_REACH, _MOST_REACH = 4, 64
_MOST_PASSES = 12

# The budget for a set.
_SET_STEPS = 30_000_000
"""Pricing a set takes a step for each device of the pool, and the following two besides."""
_STEPS_PER_MEMBER, _STEPS_PER_SET = 20, 100
_PREFIX_LENGTHS = 40
_POOL_PER_RANKING = 100
_PREFIXES_IN_POOL = 2
_MOST_STARTS = 32
_MOST_BARRED = 8
_SETS_RETURNED = 4
_HASTY_DEVICES = 10_000
"""So few that there is always time for them."""


class _PricedOrder(NamedTuple):
    order: Rows
    cost: float
    first_start: float


class _PricedSet(NamedTuple):
    members: Rows
    cost: float


@accepts(problems=["noniid"])
def good_order(instance: Instance, options: Options) -> Incumbent:
    return best_of(instance, [ordered(OrderProblem.of(instance), options)], options)


@accepts(problems=["noniid-select"])
def good_set_and_order(instance: Instance, options: Options) -> Incumbent:
    problems = (OrderProblem.of(instance, rows) for rows in search_sets(instance, options))
    return best_of(instance, (ordered(problem, options) for problem in problems), options)


def ordered(problem: OrderProblem, options: Options) -> Rows:
    """Its rows of the fleet, in a good order."""
    return problem.rows[search_order(problem, options)]


def search_order(problem: OrderProblem, options: Options, leaders: int = _MOST_LEADERS) -> Rows:
    """The least-key order, improved by reinsertion. The first device sets the first start for
    all, which no move at a fixed start can see, so the likeliest `leaders` are each tried first."""
    size = len(problem.rows)
    if not options.has_time_for(size):
        return np.arange(size)
    best = _priced(problem, np.arange(size))
    reach = min(max(_ORDER_STEPS // size, _LEAST_REACH), _MOST_REACH)
    key = problem.urgency * (1 + best.first_start / problem.upload_time)
    likeliest = np.argsort(key)[: min(leaders, _ORDER_STEPS // (size * reach))]
    for leader in [NO_LEADER, *likeliest.tolist()]:
        trial = _led_by(problem, leader, best.first_start)
        trial = _reinserted(problem, trial, reach, options)
        if trial.cost < best.cost:
            best = trial
        if options.out_of_time:
            break
    return best.order


def _priced(problem: OrderProblem, order: Rows) -> _PricedOrder:
    cost, first_start = kernels.priced(
        problem.urgency, problem.upload_time, order, problem.time_weight, problem.fixed_start
    )
    return _PricedOrder(order, cost, first_start)


def _led_by(problem: OrderProblem, leader: int, guessed_start: float) -> _PricedOrder:
    """The least-key order at a guess of the first start, and again at that order's best start."""
    urgency, upload_time = problem.urgency, problem.upload_time
    draft = _priced(problem, kernels.least_key_order(urgency, upload_time, guessed_start, leader))
    order = kernels.least_key_order(urgency, upload_time, draft.first_start, leader)
    return _priced(problem, order)


def _reinserted(
    problem: OrderProblem, trial: _PricedOrder, reach: int, options: Options
) -> _PricedOrder:
    """Move devices within `trial.order` and find its first start anew, while that helps."""
    for _ in range(_MOST_PASSES):
        before = trial.cost
        kernels.reinsert(
            problem.urgency, problem.upload_time, trial.order, trial.first_start, reach
        )
        trial = _priced(problem, trial.order)
        if trial.cost > before * (1 - SEARCH_PRECISION) or options.out_of_time:
            break
    return trial


def selection_arrays(instance: Instance) -> tuple[Rows, Devices]:
    """The base order, and the devices in it. Identical devices stand together."""
    fleet = instance.fleet
    weight = fleet.weight / fleet.weight.max()
    urgency = instance.loss_weight * weight**2 / fleet.rate
    drift = weight * instance.drifts
    base = np.lexsort((drift, weight, urgency, urgency / fleet.upload_time))
    return base, take(Devices(urgency, fleet.upload_time, weight, drift), base)


def take(devices: Devices, places: Rows) -> Devices:
    """The devices at these places."""
    return Devices._make(column[places] for column in devices)


def search_sets(instance: Instance, options: Options) -> list[Rows]:
    """A few good sets: the best prefixes of several rankings, improved by adds, drops and swaps."""
    if not options.has_time_for(len(instance.fleet)):
        rows = _likeliest_devices(instance)
        part = replace(instance, fleet=instance.fleet.take(rows))
        return [rows[found] for found in search_sets(part, options)]
    base, devices = selection_arrays(instance)
    objective = objective_of(instance)
    rankings = _rankings(devices)
    lengths = np.unique(np.geomspace(1, len(base), _PREFIX_LENGTHS).round().astype(int))
    prefixes = [_best_prefix(devices, objective, ranking, lengths, options) for ranking in rankings]
    prefixes.sort(key=lambda prefix: prefix.cost)
    likely = [ranking[:_POOL_PER_RANKING] for ranking in rankings]
    likely += [prefix.members for prefix in prefixes[:_PREFIXES_IN_POOL]]
    pool = np.unique(np.concatenate(likely))
    sets = _improved_sets(devices, objective, pool, prefixes, options)
    return [base[sets[cost]] for cost in sorted(sets)[:_SETS_RETURNED] if cost < np.inf]


def _improved_sets(
    devices: Devices, objective: Objective, pool: Rows, prefixes: list[_PricedSet], options: Options
) -> dict[float, Rows]:
    """By their cost, the sets that local search within the pool reaches: from each prefix, the
    best first, and then from single devices."""
    best, in_pool = prefixes[0], take(devices, pool)
    starts = [prefix.members for prefix in prefixes] + list(pool[:_MOST_STARTS].reshape(-1, 1))
    trials = _SET_STEPS // (len(pool) + _STEPS_PER_MEMBER * len(best.members) + _STEPS_PER_SET)
    sets = {best.cost: best.members}
    for members in starts[:_MOST_STARTS]:
        chosen = np.isin(pool, members)
        cost, trials = kernels.improve_set(in_pool, chosen, objective, trials)
        sets[cost] = pool[chosen]
        if trials == 0 or options.out_of_time:
            break

    # One strong member can hold a set in place, so search on without each in turn.
    best_members = sets[min(sets)]
    for barred in best_members[:_MOST_BARRED]:
        if trials == 0 or options.out_of_time or len(pool) == 1:
            break
        others = pool[pool != barred]
        chosen = np.isin(others, best_members)
        cost, trials = kernels.improve_set(take(devices, others), chosen, objective, trials)
        sets[cost] = others[chosen]
    return sets


def _likeliest_devices(instance: Instance) -> Rows:
    """Those with the most rate for a second of upload, and the one that meets any deadline."""
    fleet = instance.fleet
    best = np.argpartition(fleet.upload_time / fleet.rate, _HASTY_DEVICES)[:_HASTY_DEVICES]
    return np.union1d(best, fleet.upload_time.argmin())


def _rankings(devices: Devices) -> list[Rows]:
    """The devices by several measures of how cheap they are to take, the cheapest first."""
    seconds_per_rate = devices.upload_time * devices.urgency / devices.weight**2
    scores = [devices.upload_time, seconds_per_rate, devices.urgency / devices.weight]
    if devices.drift.any():
        drift = devices.drift / devices.weight
        worse_place = np.maximum(seconds_per_rate.argsort().argsort(), drift.argsort().argsort())
        scores += [drift, worse_place.astype(np.float64)]
    return [score.argsort() for score in scores]


def _best_prefix(
    devices: Devices, objective: Objective, ranking: Rows, lengths: Rows, options: Options
) -> _PricedSet:
    """The cheapest of a ranking's prefixes, among those of these rising lengths."""
    chosen: Flags = np.zeros(len(ranking), dtype=bool)
    best = _PricedSet(ranking[:1], np.inf)
    least_drift = (devices.drift / devices.weight).min()
    for count in lengths:
        members = ranking[:count]
        if objective.time_weight * devices.upload_time[members].sum() + least_drift >= best.cost:
            break  # The uploads alone cost more.
        chosen[members] = True
        cost = kernels.set_cost(devices, chosen, objective)
        if cost < best.cost:
            best = _PricedSet(members, cost)
        if options.out_of_time or cost == np.inf:
            break
    return best
