"""Proving the stored optima again: all by `exact`, and a sample by a second exact method."""

import random
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from wflopt.benchmarks.archive.store import Record
from wflopt.benchmarks.archive.stored_sweep import StoredSweep
from wflopt.benchmarks.audit.findings import Audit, Doubts, Finding
from wflopt.benchmarks.audit.runs import cheapest, has_our_proof, refuted_claims
from wflopt.core import Instance, Result, Status, WholeRun
from wflopt.core.display import counted
from wflopt.core.progress import each
from wflopt.core.result import proves, refutes
from wflopt.formulations.catalogue import MODEL_METHODS, MOST_FOR_PAIRS
from wflopt.planning.solvable import Solvable, solve_exactly
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import Options
from wflopt.solvers.methods.registry import METHODS
from wflopt.solvers.run.solving import run_checked, solve

_MOST_ENUMERATED = 8
_MOST_ENUMERATED_WHOLE = 6
"""With whole batches, an order takes a search of its own."""
_SECONDS_FOR_A_BOUND = 1.0
"""Where the sweep proved nothing, `exact` would only use up its limit again."""


def check_optima(
    sweep: StoredSweep,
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
    doubts, second_proofs = Doubts(), Counter[str]()
    claimed = proved_again = sampled = not_sampled = 0
    no_proof = f"which found no proof in {time_limit:g} s"
    for name in each(shuffled, "optima checked"):
        runs = sweep.runs_on[name]
        if not _is_settled(runs):
            doubts.add(name, "the optimum, since the sweep claims none")
            if any(map(has_our_proof, runs)):
                seconds = min(time_limit, _SECONDS_FOR_A_BOUND)
                _compare(solve_exactly(sweep.instance(name), seconds), runs, audit)
            continue
        claimed += 1
        first = solve_exactly(instance := sweep.instance(name), time_limit)
        if _compare(first, runs, audit):
            proved_again += 1
        else:
            doubts.add(name, f"the optimum, by exact, {no_proof}")
        if (second := second_method(instance)) is None:
            doubts.add(name, "the optimum, by a second method, since none takes it")
        elif sampled == sample:
            not_sampled += 1
        else:
            sampled += 1
            if _compare(second_opinion(first, second, time_limit), runs, audit):
                second_proofs[second] += 1
            else:
                doubts.add(name, f"the optimum, by a second method, {no_proof}")

    if claimed:
        total = counted(claimed, "optimum", "optima")
        audit.checked.append(f"{proved_again:,} of {total}, by running exact again")
    if second_proofs:
        methods = ", ".join(f"{count:,} by {name}" for name, count in second_proofs.items())
        audit.checked.append(f"{second_proofs.total():,} of them by a second method: {methods}")
    if not_sampled:
        outside = f"{counted(not_sampled, 'optimum', 'optima')} outside the sample"
        audit.not_checked.append(f"by a second method, {outside}: --all takes all")
    audit.not_checked += doubts.notes()


def second_method(instance: Solvable) -> str | None:
    """An exact method whose search is not that of `exact`, if one takes the instance."""
    if isinstance(instance, WholeRun):
        return None
    size = len(instance.fleet)
    if _needs_a_step_for_batches(instance):
        # `exact` gets its prices from HiGHS, as Pyomo's model would. CVXPY's goes to SCIP.
        name = "cvxpy"
        if instance.integer and size > MOST_FOR_PAIRS:
            return None
    elif size <= (_MOST_ENUMERATED_WHOLE if instance.integer else _MOST_ENUMERATED):
        name = "enumerate"
    else:
        name = "pyomo"
    return name if METHODS[name].why_unfit(instance) is None else None


def second_opinion(first: Result, method: str, time_limit: float) -> Result:
    """Where all our methods find an order's batches by one step, its faults would be in both
    opinions. The model is then solved without it."""
    if not _needs_a_step_for_batches(first.instance):
        return solve(first.instance, method, time_limit=time_limit)
    from wflopt.solvers.mip.reference import find_reference, reference_of
    from wflopt.solvers.mip.search import search

    def run(instance: Instance, options: Options) -> Outcome:
        if first.schedule is None:
            plain = find_reference(instance.without_constraints(), options.for_another_instance())
            units = replace(plain, feasible=False)
        else:
            units = reference_of(instance, first.schedule)
        return search(
            instance, options, MODEL_METHODS[method], units, warm_start=False, own_batches=True
        )

    return run_checked(first.instance, method, run, Options(time_limit))


def _needs_a_step_for_batches(instance: Instance) -> bool:
    return bool(instance.simplified.constraints) or instance.charges_samples


def _is_settled(runs: list[Record]) -> bool:
    """Whether a report takes the optimum for proved, or the instance for one without a schedule."""
    if (best := cheapest(runs)) is None:
        return any(run.infeasible for run in runs)
    bounds = (run.controllable_bound for run in runs if not run.users_bound)
    return any(proves(bound, best.controllable) for bound in bounds)


def _compare(result: Result, runs: list[Record], audit: Audit) -> bool:
    """Holds a new result against the stored runs. Returns whether it settles the instance."""
    audit.findings += refuted_claims(runs, result, f"{result.method}, run by this audit,")
    best, what = cheapest(runs), None
    if result.infeasible:
        what = f"it has a schedule, but {result.method} now proves that none exists"
    elif best is not None and refutes(best.controllable, result.controllable_bound):
        what = f"it is below the bound {result.lower_bound:.10g} that {result.method} now proves"
    if best is not None and what is not None:
        audit.findings.append(Finding.of_run(best, what))
    return result.status == Status.OPTIMAL or result.infeasible
