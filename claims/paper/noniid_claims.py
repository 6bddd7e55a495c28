"""Section V's claims about batches and orders, and the remark on rounding."""

import zlib

import numpy as np

from wflopt.claims.oracle import Number, Oracle, Order
from wflopt.claims.paper.claim import Finding, above, numbered, shown, worst
from wflopt.claims.paper.iid_claims import goal_of
from wflopt.claims.paper.rivals import against_rivals
from wflopt.closed_form import noniid, ordering
from wflopt.core import Rows

_INTERLEAVINGS = 20


def _as_listed(oracle: Oracle) -> Rows:
    """The theorems are for any order, so take the one that the devices come in."""
    return np.arange(len(oracle.fleet))


def proposition2(oracle: Oracle) -> Finding | None:
    """Gaps: the convex model may leave them. Pre-emption: cut each upload in two, interleave the
    pieces at random, and give that its best first start."""
    fleet, rows = oracle.fleet, _as_listed(oracle)
    unbroken = noniid.best_schedule(fleet, rows, goal_of(oracle))
    findings = [against_rivals(oracle, unbroken, "the batches without gaps")]
    rng = np.random.default_rng(zlib.crc32(fleet.upload_time.tobytes()))
    for _ in range(_INTERLEAVINGS):
        first_part = [oracle.number(share) for share in rng.random(len(rows))]
        waits: dict[int, Number] = {}
        clock = oracle.number(0)
        for i in rng.permutation(np.repeat(rows, 2)).tolist():
            part = 1 - first_part[i] if i in waits else first_part[i]
            waits.setdefault(i, clock)
            clock += part * oracle.upload_time[i]
        order = list(waits)
        whole = noniid.best_schedule(fleet, np.array(order), goal_of(oracle)).batch.tolist()
        broken = oracle.noniid(order, list(waits.values())).objective
        text = f"in the order {numbered(order)}, whole uploads cost {{}} and interleaved ones {{}}"
        findings.append(above(oracle.price(order, whole), broken, text))
    return worst(findings)


def theorem5(oracle: Oracle) -> Finding:
    rows = _as_listed(oracle)
    first = float(oracle.best_batches(rows.tolist())[0])
    papers = noniid.remaining_batches(oracle.fleet, rows, first)
    return against_rivals(oracle, papers, f"with the best D_1 = {first:.6g}, the theorem's batches")


def theorem6(oracle: Oracle, as_printed: bool) -> Finding:
    rows = _as_listed(oracle)
    first = noniid.first_batch(oracle.fleet, rows, goal_of(oracle), as_printed=as_printed)
    papers = noniid.remaining_batches(oracle.fleet, rows, first)
    return against_rivals(oracle, papers, f"with D_1 = {first:.6g}, the batches")


def _is_best_order(oracle: Oracle, order: Order, method: str) -> Finding:
    best = oracle.best_order
    text = (
        f"{method} gives {numbered(order)} at {{}}, and the best order {numbered(best)} costs {{}}"
    )
    return above(oracle.noniid(order).objective, oracle.noniid(best).objective, text)


def _precise_algorithm2(oracle: Oracle) -> Order:
    """Algorithm 2 once more, as rounding could tip the printed score to a worse order."""
    base = ordering.base_order(oracle.fleet).tolist()
    rate, _, overlap = oracle.totals(base)
    total, everyones_weight = rate * oracle.noniid(base).first_start + overlap, sum(oracle.weight)

    def score(order: Order) -> Number:
        start = max(0, (total - oracle.totals(order).overlap_batch) / rate)
        later = list(zip(order, oracle.waits(order), strict=True))[1:]
        terms = (oracle.weight[i] ** 2 / oracle.rate[i] / (start + wait) for i, wait in later)
        return start + oracle.loss_weight / everyones_weight**2 * sum(terms)

    candidates: list[Order] = [order.tolist() for order in ordering.candidates(oracle.fleet)]
    scores = list(map(score, candidates))
    tied_with_least = min(scores) * (1 + oracle.rounding)
    return next(one for one, own in zip(candidates, scores, strict=True) if own <= tied_with_least)


def algorithm2_is_optimal(oracle: Oracle, corrected: bool) -> Finding:
    if oracle.precise and not corrected:
        order = _precise_algorithm2(oracle)
    else:
        rule = ordering.algorithm2_corrected if corrected else ordering.algorithm2
        order = rule(oracle.fleet, goal_of(oracle)).tolist()
    return _is_best_order(oracle, order, "algorithm2-corrected" if corrected else "algorithm2")


def proposition3_intended(oracle: Oracle) -> Finding | None:
    base = _is_best_order(oracle, ordering.base_order(oracle.fleet).tolist(), "the base order")
    return worst([algorithm2_is_optimal(oracle, corrected=True), base])


def rounding(oracle: Oracle) -> Finding:
    """The paper rounds the best batches of an order, so a failure does not rest on its choice."""
    order = oracle.best_order
    batch, device = min(zip(oracle.best_batches(order), order, strict=True))
    text = (
        f"in the order {numbered(order)}, the best batch of device {device + 1} is {shown(batch)}"
    )
    if batch < 0.5:
        text += ": it rounds to 0, an infinite loss"
    return Finding(1 - 2 * batch, text)
