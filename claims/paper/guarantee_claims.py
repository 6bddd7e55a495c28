"""Guarantees: Theorem 4, in each way that it can be meant, and our own for `approximate`."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from wflopt.claims.oracle import FLOAT_ROUNDING, Number, Oracle, gap_of
from wflopt.claims.paper.claim import TOLERANCE, Finding, Test, above, numbered, shown, worst
from wflopt.claims.paper.iid_claims import goal_of
from wflopt.closed_form import iid, selection
from wflopt.closed_form.selection import Reading
from wflopt.core import Status, display
from wflopt.solvers.run.solving import solve

READINGS: dict[str, Reading] = {
    "algorithm1": "infinite",
    "algorithm1-zero": "zero",
    "algorithm1-reversed": "reversed",
}


def for_each_reading(test: Callable[..., Finding | None]) -> dict[str, Test]:
    return {method: partial(test, reading=reading) for method, reading in READINGS.items()}


def _scan(oracle: Oracle, reading: Reading) -> list[int]:
    rule = selection.falling_ratio if reading == "reversed" else iid.upload_order
    return list(rule(oracle.fleet).tolist())


def selected(oracle: Oracle, reading: Reading) -> list[int]:
    """Algorithm 1's set. In high precision it is run again, as rounding could tip a decision."""
    if not oracle.precise:
        return sorted(selection.algorithm1(oracle.fleet, goal_of(oracle), reading).tolist())
    nobody = oracle.f_of_everyone if reading == "zero" else oracle.number("inf")
    bonus = oracle.f_of_everyone * oracle.rounding  # It keeps a device on a tie, as the paper does.

    def h(devices: frozenset[int]) -> Number:
        return bonus * len(devices) - (oracle.f(devices) if devices else nobody)

    scan = _scan(oracle, reading)
    singles = [frozenset([i]) for i in scan]
    return sorted(scan[k] for k in selection.double_greedy(singles, h, operator.or_, frozenset()))


@dataclass(frozen=True)
class Gain(Finding):
    ratio: float
    """h(X) / h(S*)."""


def best_gain(oracle: Oracle) -> Number | None:
    """h(S*), or None if it is 0."""
    everyone = oracle.f_of_everyone
    most = everyone - oracle.f_of_best
    return most if most > everyone * oracle.number(TOLERANCE) else None


def gain_of(oracle: Oracle, subject: str, value: Number) -> Gain:
    """The finding for an objective of this value. h(S*) must not be 0."""
    best, everyone, least = oracle.best_set, oracle.f_of_everyone, oracle.f_of_best
    got, most = everyone - value, everyone - least
    # A method's schedule is in floats, whose rounding is not held against it.
    rounding = everyone * oracle.number(FLOAT_ROUNDING)
    if abs(got) <= rounding:
        got = oracle.number(0)
    gap = display.significant_percent(gap_of(value, least))
    text = (
        f"{subject} has h = {shown(got)} and S* = {numbered(best)} has h = {shown(most)}: "
        f"a ratio of {float(got / most):.4g}, with f {gap} above the optimum"
    )
    return Gain((most - 3 * (got + rounding)) / (3 * most), text, float(got / most))


def ratio(oracle: Oracle, reading: Reading) -> Finding | None:
    """h(X) >= h(S*) / 3. It says nothing if h(S*) = 0, and an empty X is not held against it."""
    chosen = selected(oracle, reading)
    if not chosen or best_gain(oracle) is None:
        return None
    return gain_of(oracle, f"X = {numbered(chosen)}", oracle.f(chosen))


def printed(oracle: Oracle, reading: Reading) -> Finding | None:
    if not (chosen := selected(oracle, reading)):
        return None
    return above(oracle.f_of_best / 3, oracle.f(chosen), "f(S*)/3 = {} and f(X) = {}")


def cost(oracle: Oracle, reading: Reading) -> Finding | None:
    if not (chosen := selected(oracle, reading)):
        return None
    return above(oracle.f(chosen), 3 * oracle.f_of_best, "f(X) = {} and 3 f(S*) = {}")


def repaired(oracle: Oracle, reading: Reading) -> Finding | None:
    """With k the first device scanned, 3 f(X) <= f(best set with k) + f({k}) + f(N). So the 1/3
    holds if k is in an optimal set and f({k}) <= f(N)."""
    first = _scan(oracle, reading)[0]
    chosen = selection.algorithm1(oracle.fleet, goal_of(oracle), reading).tolist()
    if not chosen:
        return Finding(
            oracle.number(1), "the algorithm did not keep the first device that it scanned"
        )
    with_first = min(oracle.f(devices) for devices in oracle.sets() if first in devices)
    alone, everyone = oracle.f([first]), oracle.f_of_everyone
    limit = (with_first + alone + everyone) / 3
    findings = [above(oracle.f(chosen), limit, "f(X) = {} and the bound is {}")]
    if with_first == oracle.f_of_best and alone <= everyone:
        text = "under both conditions, f(X) = {} and the 1/3 allows {}"
        findings.append(above(oracle.f(chosen), everyone - (everyone - with_first) / 3, text))
    return worst(findings)


def approximate(oracle: Oracle, epsilon: float) -> Finding | None:
    """Its bound is at most the optimum, and its set costs at most 1 + epsilon times its bound."""
    result = solve(oracle.instance, "approximate", parameters={"epsilon": epsilon})
    if result.status == Status.TIME_LIMIT:
        return None
    if result.schedule is None or result.lower_bound is None:
        return Finding(oracle.number(1), f"it gave no schedule with a bound: {result.reason}")
    bound, chosen = oracle.number(result.lower_bound), result.schedule.order.tolist()
    false_bound = above(bound, oracle.f_of_best, "its bound is {}, and the optimum {}")
    if false_bound.fails:
        return false_bound
    text = f"it selects {numbered(chosen)} at {{}}, and 1 + epsilon times its bound is {{}}"
    return above(oracle.f(chosen), (1 + oracle.number(epsilon)) * bound, text)
