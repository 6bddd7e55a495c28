"""Section IV's claims about orders, batches and the set function."""

import operator
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from wflopt.claims.oracle import Number, Oracle
from wflopt.claims.paper.claim import Finding, above, numbered, shown, worst
from wflopt.claims.paper.rivals import against_rivals
from wflopt.closed_form import iid, selection
from wflopt.core import Rows, TotalBatch, Weights

_TOTALS_TRIED = 30


def goal_of(oracle: Oracle) -> Weights:
    assert isinstance(oracle.instance.goal, Weights)
    return oracle.instance.goal


def _totals_to_try(oracle: Oracle) -> list[float]:
    """Total batches at, below and above the threshold R."""
    overlap = float(oracle.totals(oracle.by_ratio(oracle.everyone)).overlap_batch)
    if overlap == 0:  # One device alone has no threshold.
        overlap = 1.0
    return [overlap, overlap / 2, 3 * overlap]


def _order_is_best(oracle: Oracle, rows: Rows) -> Finding | None:
    order, findings = rows.tolist(), []
    for total in _totals_to_try(oracle):
        best = min(permutations(order), key=lambda other: oracle.round_time(other, total))
        text = f"at D = {total:g}, the order {numbered(order)} takes {{}} "
        text += f"and {numbered(best)} takes {{}}"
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
        papers = iid.split_batch(oracle.fleet, rows, total)
        of_total = Oracle(replace(oracle.instance, goal=TotalBatch(total)), precise=oracle.precise)
        findings.append(against_rivals(of_total, papers, f"at D = {total:g}, the paper's batches"))
        collected = sum(map(oracle.number, papers.batch.tolist()))
        text = f"the split of D = {shown(total, 12)} sums to {shown(collected, 12)}"
        missed = Finding(abs(1 - collected / oracle.number(total)), text)
        if missed.fails:
            findings.append(missed)
    return worst(findings)


def theorem3(oracle: Oracle) -> Finding:
    papers = iid.best_schedule(oracle.fleet, iid.upload_order(oracle.fleet), goal_of(oracle))
    return against_rivals(oracle, papers, "the batches of the paper's total")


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
    true = oracle.f_of_everyone
    text = f"for all devices, (4) gives {shown(printed)} and the true value is {shown(true)}"
    return Finding(abs(1 - printed / true), text)


def proposition1(oracle: Oracle) -> Finding:
    chosen, best = selection.greedy(oracle.fleet, goal_of(oracle)).tolist(), oracle.best_set
    text = (
        f"greedy selects {numbered(chosen)} at {{}}, and the best set {numbered(best)} costs {{}}"
    )
    return above(oracle.f(chosen), oracle.f(best), text)


def selection_grows(oracle: Oracle) -> Finding | None:
    """Ties count for the claim: the fewest devices at one D against the most at a larger D."""
    totals = _rising_totals(oracle)
    tables = _least_round_times(oracle, totals)
    reversals = []
    for size in range(1, len(oracle.everyone)):
        advantage = [_advantage_of_more(times, size) for times in tables]
        for later in range(1, len(totals)):
            earlier = int(np.argmax(advantage[:later]))
            reversals.append((min(advantage[earlier], -advantage[later]), earlier, later))
    if not reversals:
        return None
    excess, earlier, later = max(reversals)

    def best_size_at(place: int) -> str:
        times = tables[place]
        return f"{min(times, key=lambda size: times[size])} at D = {totals[place]:g}"

    text = f"the best number of devices is {best_size_at(earlier)} and {best_size_at(later)}"
    return Finding(excess, text)


def _rising_totals(oracle: Oracle) -> list[float]:
    """Total batches up to what everyone computes during all uploads; whole, unless that is tiny."""
    largest = float(sum(oracle.rate) * sum(oracle.upload_time))
    grid = np.geomspace(largest / 100, largest, _TOTALS_TRIED)
    if largest >= 10:
        grid = np.round(grid)
    return sorted(set(grid) - {0})


def _least_round_times(oracle: Oracle, totals: list[float]) -> list[dict[int, Number]]:
    """For each total batch, the shortest round of each number of devices."""
    tables: list[dict[int, Number]] = [{} for _ in totals]
    for devices in oracle.sets():
        size = len(devices)
        rate, uploads, overlap = oracle.totals(oracle.by_ratio(devices))
        for total, times in zip(totals, tables, strict=True):
            time = uploads + max(0, (oracle.number(total) - overlap) / rate)
            times[size] = min(time, times.get(size, time))
    return tables


def _advantage_of_more(times: dict[int, Number], size: int) -> Number:
    """By how much sets of more than `size` devices beat the others, relatively."""
    with_few = min(time for count, time in times.items() if count <= size)
    with_more = min(time for count, time in times.items() if count > size)
    return with_few / with_more - 1


def lemma1_submodular(oracle: Oracle) -> Finding | None:
    """h is submodular if f(S+i) + f(S+j) <= f(S+i+j) + f(S) for every S, i and j."""
    f = {frozenset(devices): oracle.f(devices) for devices in oracle.sets()}

    def sides(base: frozenset[int], i: int, j: int) -> tuple[Number, Number]:
        return f[base | {i}] + f[base | {j}], f[base | {i, j}] + f[base]

    cases = [(base, i, j) for base in f for i, j in combinations(set(oracle.everyone) - base, 2)]
    if not cases:
        return None
    base, i, j = max(cases, key=lambda case: operator.truediv(*sides(*case)))
    apart, together = sides(base, i, j)
    text = f"for S = {numbered(sorted(base))}, i = {i + 1}, j = {j + 1}: "
    return above(apart, together, text + "f(S+i) + f(S+j) = {} and f(S+i+j) + f(S) = {}")


def lemma1_nonnegative(oracle: Oracle) -> Finding:
    dearest, everyone = max(oracle.sets(), key=oracle.f), oracle.f_of_everyone
    h = everyone - oracle.f(dearest)
    return Finding(-h / everyone, f"h of the set {numbered(dearest)} is {shown(h)}")
