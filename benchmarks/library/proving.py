"""Making a library's results: each instance is solved, and nothing better is forgotten."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from wflopt.benchmarks.audit.optima import second_method, second_opinion
from wflopt.benchmarks.suites import libraries
from wflopt.benchmarks.suites.cases import member_case
from wflopt.benchmarks.suites.libraries import BestKnown, library_digest
from wflopt.core import InputError, Instance, Result, Status
from wflopt.core.errors import naming, unknown_name
from wflopt.core.result import refutes
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.planning.solvable import rounds_of
from wflopt.solvers.methods.registry import find_method
from wflopt.solvers.run.evaluating import evaluate
from wflopt.solvers.run.gaps import Reference
from wflopt.solvers.run.solving import prepare, solve


def prove(
    library: Path, time_limit: float, only: Sequence[str] = (), add: Sequence[str] = ()
) -> Iterator[tuple[str, Result]]:
    """Yields each instance's name and result, once that is stored. The methods in `add` may
    contribute a schedule."""
    members = {member.name: member for member in libraries.read_members(library)}
    if unknown := set(only) - set(members):
        raise unknown_name("instance", min(unknown), members)
    results = libraries.read_results(library)
    for name in only or members:
        with naming(name):
            (instance,) = rounds_of(member_case(members[name], library.parent).make())
            results[name] = _best_known(instance, results.get(name), time_limit, add)
        libraries.write_results(library, {one: results[one] for one in members if one in results})
        yield name, results[name].result(instance)


def _best_known(
    instance: Instance, earlier: BestKnown | None, time_limit: float, add: Sequence[str]
) -> BestKnown:
    timed = [_timed(instance, "exact", lambda: solve(instance, time_limit=time_limit))]
    if second := second_method(instance):
        first, _ = timed[0]
        timed.append(_timed(instance, second, lambda: second_opinion(first, second, time_limit)))
    proofs = [result for result, _ in timed]
    Reference.of(proofs)  # Which raises if they contradict each other.
    found = proofs + [solve(instance, method, time_limit=time_limit) for method in add]
    digest = library_digest(instance)
    if earlier is not None and earlier.digest != digest:
        earlier = None
    if earlier is not None:
        found.append(earlier.model_copy(update={"bound": None}).result(instance))
    scheduled = [result for result in found if result.schedule is not None]
    if not scheduled:
        raise InputError(f"a library needs a schedule, but exact has none: {proofs[0].reason}")
    best = min(scheduled, key=lambda result: result.controllable or 0.0)
    schedule = _stored_schedule(best)

    optimal = [result.method for result in proofs if result.status == Status.OPTIMAL]
    candidates = [
        BestKnown(
            digest=digest,
            bound=result.controllable_bound,
            method=result.method,
            seconds=seconds,
            confirmed_by=next((other for other in optimal if other != result.method), None),
            **schedule,
        )
        for result, seconds in timed
    ]
    Reference.of([*proofs, best])  # And if the best schedule contradicts either.
    if earlier is not None and not refutes(best.controllable, earlier.bound):
        candidates.append(earlier.model_copy(update=schedule))
    return max(candidates, key=lambda known: _strength(known, instance))


def _timed(instance: Instance, method: str, run: Callable[[], Result]) -> tuple[Result, float]:
    """With the processor's seconds, which depend less on what else the machine is doing."""
    prepare(find_method(method), instance)
    started = time.process_time()
    result = run()
    return result, float(f"{time.process_time() - started:.2g}")


def _stored_schedule(best: Result) -> dict[str, Any]:
    """The order alone, if the best batches follow from it."""
    schedule, objective = best.schedule, best.objective
    assert schedule is not None
    assert objective is not None
    stored = {"order": schedule.order.tolist(), "batch": None, "upload_start": None}
    # Whole batches are rounded from the order, and a last digit could tip one on another machine.
    excess = evaluate(best.instance, schedule.order) - objective
    if best.instance.integer or excess > LONG_ROUNDING * abs(objective):
        stored |= {"batch": schedule.batch.tolist(), "upload_start": schedule.upload_start.tolist()}
    return stored


def _strength(known: BestKnown, instance: Instance) -> tuple[bool, float]:
    """A proof by two methods, then one by one, then the higher bound."""
    if known.result(instance).status == Status.OPTIMAL:
        return True, known.confirmed_by is not None
    return False, -math.inf if known.bound is None else known.bound
