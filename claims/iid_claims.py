"""Section IV's claims about orders, batches and the set function."""

from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from wflopt.claims.claim import Finding, above, listed, shown, worst
from wflopt.claims.oracle import Oracle
from wflopt.closed_form import iid, selection
from wflopt.core import Rows, TotalBatch, Weights
from wflopt.solvers.mip.convex import convex_schedule


def goal_of(oracle: Oracle) -> Weights:
    assert isinstance(oracle.instance.goal, Weights)
    return oracle.instance.goal


def _totals_to_try(oracle: Oracle) -> list[float]:
    """Total batches below, at and above the threshold R."""
    overlap = float(oracle.totals(oracle.by_ratio(oracle.everyone))[2]) or 1.0
    return [overlap, overlap / 2, 3 * overlap]


def _order_is_best(oracle: Oracle, rows: Rows) -> Finding | None:
    order, findings = rows.tolist(), []
    for total in _totals_to_try(oracle):
        best = min(permutations(order), key=lambda other: oracle.round_time(other, total))
        text = (
            f"at D = {total:g}, the order {listed(order)} takes {{}} and {listed(best)} takes {{}}"
        )
        findings.append(
            above(oracle.round_time(order, total), oracle.round_time(best, total), text)
        )
    return worst(findings)


def theorem1(oracle: Oracle) -> Finding | None:
    return _order_is_best(oracle, iid.upload_order(oracle.fleet))


def introduction_order(oracle: Oracle) -> Finding | None:
    return _order_is_best(oracle, selection.falling_ratio(oracle.fleet))


def theorem2(oracle: Oracle) -> Finding | None:
    rows, findings = iid.upload_order(oracle.fleet), []
    for total in _totals_to_try(oracle)[1:]:
        papers = iid.split_batch(oracle.fleet, rows, total).batch
        convex = convex_schedule(replace(oracle.instance, goal=TotalBatch(total)), rows).batch
        times = [oracle.earliest_end(rows.tolist(), batches) for batches in (papers, convex)]
        text = f"at D = {total:g}, the paper's split takes {{}} and the convex model's {{}}"
        findings.append(above(times[0], times[1], text))
        short = 1 - papers.sum() / total
        if abs(short) > 1e-12:
            findings.append(
                Finding(abs(short), f"the split of D = {total:g} sums to {papers.sum():g}")
            )
    return worst(findings)


def theorem3(oracle: Oracle) -> Finding:
    rows = iid.upload_order(oracle.fleet)
    papers = iid.best_schedule(oracle.fleet, rows, goal_of(oracle)).batch.tolist()
    convex = convex_schedule(oracle.instance, rows).batch.tolist()
    costs = [oracle.price(rows.tolist(), batches) for batches in (papers, convex)]
    return above(costs[0], costs[1], "the paper's total costs {} and the convex model's {}")


def remark3(oracle: Oracle) -> Finding | None:
    """If small rates gave D = R, then D > R could not turn into D = R as all rates grow."""
    rate, _, overlap = oracle.totals(oracle.by_ratio(oracle.everyone))
    free_total = oracle.sqrt(oracle.loss_weight * rate / oracle.time_weight)
    for factor in (2, 3, 10, 100, 10_000):
        if free_total * oracle.sqrt(oracle.number(factor)) <= overlap * factor:
            text = f"D = {{}} against R = {{}}, and with rates {factor} times as large D = R"
            return above(max(free_total, overlap), overlap, text)
    return None


def equation4(oracle: Oracle) -> Finding:
    rate, uploads, overlap = oracle.totals(oracle.by_ratio(oracle.everyone))
    total = oracle.sqrt(oracle.loss_weight * rate / oracle.time_weight)
    printed = oracle.loss_weight / total + oracle.time_weight * (uploads + (total - overlap) / rate)
    true = oracle.f(oracle.everyone)
    text = f"for all devices, (4) gives {shown(printed)} and the true value is {shown(true)}"
    return Finding(float(abs(true / printed - 1)), text)


def proposition1(oracle: Oracle) -> Finding:
    chosen, best = selection.greedy(oracle.fleet, goal_of(oracle)).tolist(), oracle.best_set
    text = f"greedy selects {listed(chosen)} at {{}}, and the best set {listed(best)} costs {{}}"
    return above(oracle.f(chosen), oracle.f(best), text)


def selection_grows(oracle: Oracle) -> Finding | None:
    """Ties count for the claim: the fewest devices at one D against the most at a larger D."""
    sets = [(len(devices), *oracle.totals(oracle.by_ratio(devices))) for devices in oracle.sets()]
    largest = float(sum(oracle.rate) * sum(oracle.upload_time))
    grid = np.geomspace(largest / 100, largest, 30)
    totals = sorted(set(np.round(grid) if largest >= 10 else grid) - {0})

    def best_of_each_size(total: float) -> dict[int, float]:
        times: dict[int, float] = {}
        for size, rate, uploads, overlap in sets:
            time = uploads + max(0, (oracle.number(total) - overlap) / rate)
            times[size] = min(time, times.get(size, time))
        return times

    def lead(times: dict[int, float], size: int) -> float:
        """By how much sets of more than `size` devices beat the others."""
        few = min(time for count, time in times.items() if count <= size)
        return float(few / min(time for count, time in times.items() if count > size) - 1)

    tables, findings = [best_of_each_size(total) for total in totals], []
    for size in range(1, len(oracle.everyone)):
        leads = [lead(times, size) for times in tables]
        for later in range(1, len(totals)):
            early = max(range(later), key=leads.__getitem__)
            findings.append((min(leads[early], -leads[later]), early, later))
    if not findings:
        return None
    excess, *places = max(findings)
    counts = (f"{min(tables[k], key=tables[k].__getitem__)} at D = {totals[k]:g}" for k in places)
    return Finding(excess, "the best number of devices is " + " and ".join(counts))


def lemma1_submodular(oracle: Oracle) -> Finding | None:
    f = {frozenset(devices): oracle.f(devices) for devices in oracle.sets()}
    gains = (
        (f[base | {i}] + f[base | {j}], f[base | {i, j}] + f[base], sorted(base), i, j)
        for base in f
        for i, j in combinations(set(oracle.everyone) - base, 2)
    )
    if (closest := max(gains, key=lambda gain: gain[0] / gain[1], default=None)) is None:
        return None
    apart, together, base, i, j = closest
    text = f"for S = {listed(base)}, i = {i + 1}, j = {j + 1}: "
    return above(apart, together, text + "f(S+i) + f(S+j) = {} and f(S+i+j) + f(S) = {}")


def lemma1_nonnegative(oracle: Oracle) -> Finding:
    dearest, everyone = max(oracle.sets(), key=oracle.f), oracle.f(oracle.everyone)
    h = everyone - oracle.f(dearest)
    return Finding(float(-h / everyone), f"h of the set {listed(dearest)} is {shown(h)}")
