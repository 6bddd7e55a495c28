"""Our own claim: the guarantee of the method `approximate`."""

from functools import partial

from wflopt.claims.oracle import Oracle
from wflopt.claims.paper.claim import Finding, Test, above, listed
from wflopt.core import Status
from wflopt.solvers.run.solving import solve

_EPSILONS = (0.5, 0.01)
"""The default, and one so large that even a few devices' envelope is trimmed."""


def guarantee(oracle: Oracle, epsilon: float) -> Finding | None:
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
    text = f"it selects {listed(chosen)} at {{}}, and 1 + epsilon times its bound is {{}}"
    return above(oracle.f(chosen), (1 + oracle.number(epsilon)) * bound, text)


READINGS: dict[str, Test] = {
    f"epsilon-{epsilon:g}": partial(guarantee, epsilon=epsilon) for epsilon in _EPSILONS
}
