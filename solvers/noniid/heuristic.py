"""Problem (5) without a proof: local search over orders, and over sets."""

from dataclasses import replace

import numpy as np

from wflopt.core import Instance, Rows
from wflopt.core.arrays import Flags
from wflopt.solvers.noniid import kernels
from wflopt.solvers.noniid.order_problem import OrderProblem
from wflopt.solvers.options import Options

_MOST_LEADERS = 32
_MOST_PASSES = 12
_ORDER_WORK = 500_000
_SET_WORK = 30_000_000
_POOL_PER_RANKING = 100
_HASTY_DEVICES = 10_000
"""So few that there is always time for them."""


def search_order(problem: OrderProblem, options: Options, leaders: int = _MOST_LEADERS) -> Rows:
    """The least-key order, improved by reinsertion. The first device sets the first start for
    all, which no move at a fixed start can see, so the likeliest `leaders` are each tried first."""
    arrays, size = (problem.urgency, problem.upload_time), len(problem.rows)
    goal = (problem.time_weight, problem.fixed_start)
    reach = int(np.clip(_ORDER_WORK // size, 4, 64))
    best = np.arange(size)
    if not options.has_time_for(size):
        return best
    least, start = kernels.priced(*arrays, best, *goal)
    key = problem.urgency * (1 + start / problem.upload_time)
    likeliest = np.argsort(key)[: min(leaders, _ORDER_WORK // (size * reach))]
    for leader in (-1, *likeliest.tolist()):
        order = kernels.least_key_order(*arrays, start, leader)
        own_start = kernels.priced(*arrays, order, *goal)[1]
        order = kernels.least_key_order(*arrays, own_start, leader)
        cost, own_start = kernels.priced(*arrays, order, *goal)
        for _ in range(_MOST_PASSES):
            kernels.reinsert(*arrays, order, own_start, reach)
            before, (cost, own_start) = cost, kernels.priced(*arrays, order, *goal)
            if cost > before * (1 - 1e-10) or options.out_of_time:
                break
        if cost < least:
            best, least, start = order, cost, own_start
        if options.out_of_time:
            break
    return best


def selection_arrays(instance: Instance) -> tuple[Rows, kernels.Devices]:
    """The base order, and in it what a set's cost is made of."""
    fleet = instance.fleet
    weight = fleet.weight / fleet.weight.max()
    urgency = instance.loss_weight * weight**2 / fleet.rate
    drift = instance.drift_weight * weight * fleet.heterogeneity
    base = np.lexsort((drift, weight, urgency, urgency / fleet.upload_time))
    return base, (urgency[base], fleet.upload_time[base], weight[base], drift[base])


def search_sets(instance: Instance, options: Options) -> list[Rows]:
    """A few good sets: the best prefixes of several rankings, improved by adds, drops and swaps."""
    if not options.has_time_for(len(instance.fleet)):
        rows = _likeliest_devices(instance)
        part = replace(instance, fleet=instance.fleet.take(rows))
        return [rows[found] for found in search_sets(part, options)]
    base, devices = selection_arrays(instance)
    goal = (instance.time_weight, (instance.goal.deadline or 0.0))
    rankings = _rankings(devices)
    prefixes = [_best_prefix(devices, goal, ranking, options) for ranking in rankings]
    prefixes.sort(key=lambda prefix: prefix[0])
    likely = [ranking[:_POOL_PER_RANKING] for ranking in rankings]
    pool = np.unique(np.concatenate([*likely, *(members for _, members in prefixes[:2])]))
    pooled = (devices[0][pool], devices[1][pool], devices[2][pool], devices[3][pool])

    starts = [members for _, members in prefixes] + [pool[i : i + 1] for i in range(len(pool))]
    trials = _SET_WORK // (len(pool) + 20 * len(prefixes[0][1]) + 100)
    found = {prefixes[0][0]: prefixes[0][1]}
    for members in starts[:32]:
        chosen = np.isin(pool, members)
        cost, trials = kernels.improve_set(pooled, chosen, *goal, trials)
        found[cost] = pool[chosen]
        if trials == 0 or options.out_of_time:
            break
    return [base[found[cost]] for cost in sorted(found)[:4] if cost < np.inf]


def _likeliest_devices(instance: Instance) -> Rows:
    """Those with the most rate for a second of upload, and the one that meets any deadline."""
    fleet = instance.fleet
    best = np.argpartition(fleet.upload_time / fleet.rate, _HASTY_DEVICES)[:_HASTY_DEVICES]
    return np.union1d(best, fleet.upload_time.argmin())


def _rankings(devices: kernels.Devices) -> list[Rows]:
    urgency, upload_time, weight, drift = devices
    seconds_per_rate = upload_time * urgency / weight**2
    scores = [upload_time, seconds_per_rate, urgency / weight]
    if drift.any():
        places = [score.argsort().argsort() for score in (seconds_per_rate, drift / weight)]
        scores += [drift / weight, np.maximum(*places).astype(np.float64)]
    return [score.argsort() for score in scores]


def _best_prefix(
    devices: kernels.Devices, goal: tuple[float, float], ranking: Rows, options: Options
) -> tuple[float, Rows]:
    chosen: Flags = np.zeros(len(ranking), dtype=bool)
    least, best = np.inf, ranking[:1]
    floor = (devices[3] / devices[2]).min()
    for count in np.unique(np.geomspace(1, len(ranking), 40).round().astype(int)):
        if goal[0] * devices[1][ranking[:count]].sum() + floor >= least:
            break  # The uploads alone cost more.
        chosen[ranking[:count]] = True
        if (cost := kernels.set_cost(devices, chosen, *goal)) < least:
            least, best = cost, ranking[:count]
        if options.out_of_time or cost == np.inf:
            break
    return least, best
