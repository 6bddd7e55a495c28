"""Each run against its schedule, its instance, and the other runs on that instance."""

import math
from collections.abc import Iterator
from itertools import pairwise

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.store import Record
from wflopt.benchmarks.archive.stored_sweep import StoredSweep
from wflopt.benchmarks.audit.findings import Finding
from wflopt.benchmarks.provenance.digests import fleets_digest
from wflopt.benchmarks.suites.cases import Description
from wflopt.benchmarks.suites.entries import as_strict_json
from wflopt.core import InputError, InvalidScheduleError, Result, Status
from wflopt.core.result import proves, refutes
from wflopt.core.tolerances import MACHINE_ROUNDING
from wflopt.planning.solvable import Solvable, outside_claim, size_of, why_unfit

_WITH_A_SCHEDULE = (Status.OPTIMAL, Status.FEASIBLE)
_WITHOUT_ONE = (Status.NO_SCHEDULE, Status.INVALID, Status.SKIPPED)


def check_runs(sweep: StoredSweep, runs: list[Record], instance: Solvable | None) -> list[Finding]:
    """The runs on one instance. Without the instance, only their numbers can be compared."""
    described = sweep.instances.get(runs[0].instance, runs[0])
    facts = {field: getattr(described, field) for field in Description.model_fields}
    if instance is not None:
        facts |= {"problem": instance.problem, "size": size_of(instance)}
        facts["fleet_digest"] = fleets_digest(instance)
    findings, believed = [], []
    for run in runs:
        faults = list(_false_figures(sweep, run, instance))
        if not faults:
            believed.append(run)
        faults += differences(run, facts | _settings(sweep, run), "the sweep has")
        faults += _false_status(run)
        faults += _false_of_its_method(sweep, run, instance)
        findings += [Finding.of_run(run, fault) for fault in faults]
    if (best := cheapest(believed)) is not None:
        findings += refuted_claims(runs, best, best.method)
    return findings


def cheapest(runs: list[Record]) -> Record | None:
    scheduled = (run for run in runs if run.controllable is not None)
    return min(scheduled, key=lambda run: run.controllable or 0.0, default=None)


def refuted_claims(runs: list[Record], found: Record | Result, finder: str) -> Iterator[Finding]:
    """The bounds, and the proofs that no schedule exists, which the found schedule refutes."""
    if found.controllable is None or found.objective is None:
        return
    for run in runs:
        if run.infeasible:
            yield Finding.of_run(run, f"it rules out every schedule, but {finder} found one")
        if (bound := run.controllable_bound) is not None and refutes(found.controllable, bound):
            claim = "optimum" if run.status == Status.OPTIMAL else "bound"
            yield Finding.of_run(
                run,
                f"its {claim} {bound + found.objective - found.controllable:.10g} is false: "
                f"{finder} found a schedule that costs {found.objective:.10g}",
            )


def has_our_proof(run: Record) -> bool:
    """A bound that gaps may rest on, or the verdict that no schedule exists."""
    return run.infeasible or (run.controllable_bound is not None and not run.users_bound)


def _settings(sweep: StoredSweep, run: Record) -> dict[str, object]:
    settings: dict[str, object] = {"method_seed": store.method_seed(run.instance, run.repeat)}
    if run.format >= store.FIRST_WITH_ARCHIVE:
        parameters = sweep.manifest.methods[run.method].entry.get("parameters", {})
        settings["method_parameters"] = as_strict_json(parameters)
    return settings


def differences(stored: Description, right: dict[str, object], source: str) -> Iterator[str]:
    for field, value in right.items():
        if not _agree(found := getattr(stored, field), value):
            yield f"its {field} is {found!r}, but {source} {value!r}"


def _agree(stored: object, right: object) -> bool:
    if isinstance(stored, float) and isinstance(right, float):
        return math.isclose(stored, right, rel_tol=MACHINE_ROUNDING)
    if isinstance(stored, dict) and isinstance(right, dict) and stored.keys() == right.keys():
        return all(_agree(stored[key], right[key]) for key in stored)
    return stored == right


def _false_figures(sweep: StoredSweep, run: Record, instance: Solvable | None) -> Iterator[str]:
    figures = (run.objective, run.controllable, run.round_time, run.selected)
    if run.schedule is not None and instance is not None:
        yield from _against_its_schedule(sweep, run, instance)
    elif run.costs and run.schedule is None:
        yield "it has costs, but no schedule"
    elif len({figure is None for figure in figures}) > 1:
        yield "it has only some of objective, controllable, round_time and selected"
    elif run.objective is not None and run.schedule is None and sweep.has_archive:
        yield "it has an objective, but no schedule"
    elif instance is not None and not _differ_by_fixed_cost(*figures[:2], run, instance):
        yield f"its objective {run.objective!r} does not fit its controllable part"

    if instance is not None:
        bounds = run.lower_bound, run.controllable_bound
        if not _differ_by_fixed_cost(*bounds, run, instance):
            yield f"its lower_bound {run.lower_bound!r} does not fit its controllable_bound"
    if run.trace or run.schedule is not None:
        yield from _false_trace(run)
    if run.bound_trace:
        yield from _false_bound_trace(run.bound_trace, run.lower_bound)


def _against_its_schedule(sweep: StoredSweep, run: Record, instance: Solvable) -> Iterator[str]:
    try:
        right = sweep.checked(run, instance).summary()
    except InputError as error:
        yield f"its schedule cannot be read: {error}"
    except InvalidScheduleError as error:
        yield f"the checker rejects its schedule: {error}"
    else:
        figures = ("objective", "controllable", "round_time", "costs", "selected")
        yield from differences(run, {name: right[name] for name in figures}, "its schedule gives")


def _differ_by_fixed_cost(
    whole: float | None, controllable: float | None, run: Record, instance: Solvable
) -> bool:
    if whole is None or controllable is None:
        return whole is None and controllable is None
    fixed = instance.fixed_cost
    largest_term = max(abs(whole), abs(controllable), abs(fixed), abs(run.objective or 0))
    return abs(whole - controllable - fixed) <= MACHINE_ROUNDING * largest_term


def _false_trace(run: Record) -> Iterator[str]:
    if not run.trace or any(len(point) != 2 for point in run.trace):
        yield "its trace is no list of [seconds, objective]"
        return
    costs = [objective for _, objective in run.trace]
    if not _agree(costs[-1], run.objective):
        yield f"its trace ends at {costs[-1]!r}, but its objective is {run.objective!r}"
    if any(after > before and not _agree(after, before) for before, after in pairwise(costs)):
        yield "its trace rises, though each point is the best so far"


def _false_bound_trace(trace: list[list[float]], lower_bound: float | None) -> Iterator[str]:
    if any(len(point) != 2 for point in trace):
        yield "its bound_trace is no list of [seconds, bound]"
    elif not _agree(trace[-1][1], lower_bound):
        yield f"its bound_trace ends at {trace[-1][1]!r}, but its lower_bound is {lower_bound!r}"
    elif any(after[1] < before[1] for before, after in pairwise(trace)):
        yield "its bound_trace falls, though each point is a rise"


def _false_status(run: Record) -> Iterator[str]:
    is_proved = proves(run.controllable_bound, run.controllable)
    if run.status in _WITH_A_SCHEDULE and run.objective is None:
        yield f"its status is {run.status}, but it has no objective"
    elif run.status in _WITHOUT_ONE and run.objective is not None:
        yield f"its status is {run.status}, but it has an objective"
    elif run.status == Status.OPTIMAL and not is_proved:
        yield "its status is optimal, but no bound of its own proves that"
    elif run.status == Status.FEASIBLE and is_proved:
        yield "its status is feasible, but its bound would prove it optimal"
    if run.dropped and run.status != Status.SKIPPED:
        yield f"it was dropped, but its status is {run.status}"
    if run.infeasible and run.status != Status.NO_SCHEDULE:
        yield f"it rules out every schedule, but its status is {run.status}"
    if min(run.build_seconds, run.seconds) < 0:
        yield "it took less than no time"


def _false_of_its_method(
    sweep: StoredSweep, run: Record, instance: Solvable | None
) -> Iterator[str]:
    if (method := sweep.method(run.method)) is None:
        return
    if has_our_proof(run) and not method.built_in:
        yield "it is a user's method, but its claim is stored as a proof of wflopt's"
    # What a method takes, and what the paper claims, may have been worded otherwise in format 1.
    if instance is None or run.format < store.FIRST_WITH_ARCHIVE:
        return
    was_skipped = run.status == Status.SKIPPED and not run.dropped
    if was_skipped and why_unfit(method, instance) is None:
        yield "it is stored as skipped, but its method takes this instance"
    if run.outside_claim and outside_claim(method, instance) is None:
        yield "it is marked as outside the paper's claim, but is not"
    if not run.outside_claim and (reason := outside_claim(method, instance)):
        yield f"it is outside the paper's claim ({reason}), but is not marked so"
