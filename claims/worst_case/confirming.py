"""A second look at a gap: in high precision, and with an optimum from another method."""

from collections.abc import Mapping

from wflopt.claims.oracle import gap_of, precise_oracle
from wflopt.claims.search.trial import describe
from wflopt.core import Result, Status
from wflopt.core.errors import ContradictionError
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.solvers.run.gaps import Reference
from wflopt.solvers.run.solving import solve

_SECONDS = 5.0


def reference_for(optimum: Result, other: Result) -> Reference:
    """Raises ContradictionError, with the instance, if a schedule refutes one of our bounds."""
    try:
        return Reference.of([optimum, other])
    except ContradictionError as error:
        raise ContradictionError(f"{error}, on {describe(optimum.instance)}") from None


def confirmed_gaps(optimum: Result, results: Mapping[int, Result]) -> dict[int, float] | None:
    """By seed, of the runs that have a schedule. Within the tolerance of a proof, a gap is 0.

    None if the optimum owes its cost to rounding or to the checker's slack, so that no gap to it
    would mean anything.
    """
    assert optimum.schedule is not None
    order = optimum.schedule.order.tolist()
    with precise_oracle(optimum.instance) as oracle:
        as_it_stands = oracle.cost_of(optimum.schedule)
        made_feasible = oracle.price(order, optimum.schedule.batch.tolist())
        if made_feasible / as_it_stands - 1 > PROOF_TOLERANCE / 10:
            return None
        least = max(as_it_stands, made_feasible) + oracle.drift(order)
        gaps = {}
        for seed, result in results.items():
            controllable_gap = reference_for(optimum, result).gaps(result).controllable_gap
            if result.schedule is not None and controllable_gap is not None:
                cost = oracle.cost_of(result.schedule) + oracle.drift(
                    result.schedule.order.tolist()
                )
                gaps[seed] = gap_of(cost, least) if controllable_gap > PROOF_TOLERANCE else 0.0
    return gaps


def provers_of(optimum: Result) -> list[str]:
    """Its own method, and another that proves the same optimum, if one can in a few seconds.

    Raises ContradictionError if they disagree.
    """
    for method in ("enumerate", "exact", "cvxpy"):
        if method != optimum.method:
            second = solve(optimum.instance, method, time_limit=_SECONDS)
            reference_for(optimum, second)
            if second.status == Status.OPTIMAL:
                return [optimum.method, method]
    return [optimum.method]
