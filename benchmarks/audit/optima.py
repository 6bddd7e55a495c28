"""Proving the stored optima again: all by `exact`, and a sample by a second exact method."""

import random
from collections import Counter
from collections.abc import Collection

from wflopt.benchmarks.archive.store import Record
from wflopt.benchmarks.audit.evidence import Evidence
from wflopt.benchmarks.audit.findings import Audit, Finding, such_as
from wflopt.benchmarks.audit.runs import has_our_proof, proves, refuted_claims
from wflopt.core import Instance, Result, Status
from wflopt.core.display import counted
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.formulations.catalogue import MOST_FOR_PAIRS
from wflopt.solvers.methods.registry import METHODS
from wflopt.solvers.run.solving import solve

_MOST_ENUMERATED = 8
_MOST_ENUMERATED_WHOLE = 6
"""With whole batches, an order takes a search of its own."""
_SECONDS_FOR_A_BOUND = 1.0
"""Where the sweep proved nothing, `exact` would only use up its limit again."""


def check_optima(
    evidence: Evidence,
    names: Collection[str],
    audit: Audit,
    *,
    sample: int | None,
    seed: int,
    time_limit: float,
) -> None:
    """`names` are the instances that can be made. The sample is drawn among those that the second
    method takes."""
    shuffled = sorted(names)
    random.Random(seed).shuffle(shuffled)
    proofs: list[str] = []
    unproved, open_to_exact, open_to_second, out_of_reach = [], [], [], []
    second_proofs: Counter[str] = Counter()
    tried = 0
    for name in shuffled:
        runs = evidence.runs_on[name]
        if not any(map(has_our_proof, runs)):
            unproved.append(name)
            continue
        instance = evidence.instance(name)
        if not _is_settled(runs):
            unproved.append(name)
            seconds = min(time_limit, _SECONDS_FOR_A_BOUND)
            _compare(solve(instance, time_limit=seconds), runs, audit)
            continue
        proofs.append(name)
        first = solve(instance, time_limit=time_limit)
        if not _compare(first, runs, audit):
            open_to_exact.append(name)
        if (second := second_method(instance)) is None:
            out_of_reach.append(name)
        elif sample is None or tried < sample:
            tried += 1
            if _compare(second_opinion(first, second, time_limit), runs, audit):
                second_proofs[second] += 1
            else:
                open_to_second.append(name)

    if proofs:
        total = counted(len(proofs), "optimum", "optima")
        again = len(proofs) - len(open_to_exact)
        audit.checked.append(f"{again:,} of {total}, by running exact again")
    if second_proofs:
        methods = ", ".join(f"{count:,} by {name}" for name, count in second_proofs.items())
        audit.checked.append(f"{second_proofs.total():,} of them by a second method: {methods}")
    if not_sampled := len(proofs) - len(out_of_reach) - tried:
        outside = counted(not_sampled, "optimum", "optima")
        audit.not_checked.append(
            f"by a second method, {outside} outside the sample: --all takes all"
        )
    for left, why in (
        (out_of_reach, "by a second method, since none takes it"),
        (open_to_second, f"by a second method, which found no proof in {time_limit:g} s"),
        (open_to_exact, f"by exact, which found no proof in {time_limit:g} s"),
        (unproved, "since the sweep claims none"),
    ):
        if left:
            audit.not_checked.append(f"the optimum, {why}: {such_as(left)}")


def second_method(instance: Instance) -> str | None:
    """An exact method whose search is not that of `exact`, if one takes the instance."""
    size = len(instance.fleet)
    if instance.simplified.constraints:
        # `exact` may itself solve the Pyomo model, by HiGHS. CVXPY's goes to SCIP.
        name = "cvxpy"
        if instance.integer and size > MOST_FOR_PAIRS:
            return None
    elif size <= (_MOST_ENUMERATED_WHOLE if instance.integer else _MOST_ENUMERATED):
        name = "enumerate"
    else:
        name = "pyomo"
    return name if METHODS[name].why_unfit(instance) is None else None


def second_opinion(first: Result, method: str, time_limit: float) -> Result:
    """Under constraints, all our methods find an order's batches by one step, so its faults would
    be in both opinions. The model is then solved without it."""
    if not first.instance.simplified.constraints:
        return solve(first.instance, method, time_limit=time_limit)
    from wflopt.solvers.modelling.unaided import solve_unaided

    return solve_unaided(first.instance, method, time_limit, first.schedule)


def _best(runs: list[Record]) -> tuple[Record, float] | None:
    costs = [(run, run.controllable) for run in runs if run.controllable is not None]
    return min(costs, key=lambda pair: pair[1], default=None)


def _is_settled(runs: list[Record]) -> bool:
    """Whether a report takes the optimum for proved, or the instance for one without a schedule."""
    if (best := _best(runs)) is None:
        return any(run.infeasible for run in runs)
    return any(proves(run.controllable_bound, best[1]) for run in runs if not run.users_bound)


def _compare(result: Result, runs: list[Record], audit: Audit) -> bool:
    """Holds a new result against the stored runs. Returns whether it settles the instance."""
    finder = f"{result.method}, run by this audit,"
    audit.findings += refuted_claims(runs, result.controllable, result.objective, finder)
    if (best := _best(runs)) is not None and (what := _too_good(best[1], result)):
        audit.findings.append(Finding.of_run(best[0], what))
    return result.status == Status.OPTIMAL or result.infeasible


def _too_good(controllable: float, result: Result) -> str | None:
    if result.infeasible:
        return f"it has a schedule, but {result.method} now proves that none exists"
    bound = result.controllable_bound
    if bound is not None and bound - controllable > PROOF_TOLERANCE * abs(controllable):
        return f"it is below the bound {result.lower_bound:.10g} that {result.method} now proves"
    return None
