"""Each run against its schedule, its instance, and the other runs on that instance."""

import math
from collections.abc import Iterator
from itertools import pairwise

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.schedules import read_schedule
from wflopt.benchmarks.archive.store import Record
from wflopt.benchmarks.audit.evidence import Evidence
from wflopt.benchmarks.audit.findings import Finding
from wflopt.benchmarks.provenance.digests import fleet_digest
from wflopt.core import InputError, Instance, InvalidScheduleError, Status
from wflopt.core.checker import check
from wflopt.core.tolerances import PROOF_TOLERANCE

ROUNDING = 1e-10
"""Another machine may sum a million costs in another order."""
_OF_THE_INSTANCE = (
    *("problem", "family", "size", "setting", "variant", "seed"),
    *("family_parameters", "fleet_digest"),
)
_WITH_A_SCHEDULE = (Status.OPTIMAL, Status.FEASIBLE)
_WITHOUT_ONE = (Status.NO_SCHEDULE, Status.INVALID, Status.SKIPPED)


def check_runs(evidence: Evidence, name: str, instance: Instance | None) -> list[Finding]:
    """The runs on one instance. Without the instance, only their numbers can be compared."""
    runs, findings = evidence.runs_on[name], []
    facts = _facts(evidence, name, instance)
    believed = []
    for run in runs:
        faults = list(_false_figures(evidence, run, instance))
        if not faults and run.controllable is not None:
            believed.append(run)
        faults += _differences(run, facts | _settings(evidence, run), "the sweep has")
        faults += _false_status(run)
        faults += _false_of_its_method(evidence, run, instance)
        findings += [Finding.of_run(run, fault) for fault in faults]
    if believed:
        best = min(believed, key=lambda run: run.controllable or 0.0)
        findings += refuted_claims(runs, best.controllable, best.objective, best.method)
    return findings


def refuted_claims(
    runs: list[Record], controllable: float | None, objective: float | None, finder: str
) -> Iterator[Finding]:
    """The bounds, and the proofs that no schedule exists, which a schedule of this cost refutes."""
    if controllable is None or objective is None:
        return
    for run in runs:
        if run.infeasible:
            yield Finding.of_run(run, f"it rules out every schedule, but {finder} found one")
        bound = run.controllable_bound
        if bound is not None and bound - controllable > PROOF_TOLERANCE * abs(controllable):
            claim = "optimum" if run.status == Status.OPTIMAL else "bound"
            yield Finding.of_run(
                run,
                f"its {claim} {bound + objective - controllable:.10g} is false: "
                f"{finder} found a schedule that costs {objective:.10g}",
            )


def proves(bound: float | None, controllable: float | None) -> bool:
    if bound is None or controllable is None:
        return False
    return bound >= controllable - PROOF_TOLERANCE * abs(controllable)


def has_our_proof(run: Record) -> bool:
    """A bound that gaps may rest on, or the verdict that no schedule exists."""
    return run.infeasible or (run.controllable_bound is not None and not run.users_bound)


def _facts(evidence: Evidence, name: str, instance: Instance | None) -> dict[str, object]:
    """What every run on an instance must say of it."""
    described = evidence.instances.get(name) or evidence.runs_on[name][0]
    facts = {field: getattr(described, field) for field in _OF_THE_INSTANCE}
    if instance is not None:
        fleet = instance.fleet
        facts |= {"problem": instance.problem, "size": len(fleet)}
        facts["fleet_digest"] = fleet_digest(fleet)
    return facts


def _settings(evidence: Evidence, run: Record) -> dict[str, object]:
    settings: dict[str, object] = {"method_seed": store.method_seed(run.instance, run.repeat)}
    if run.format >= store.FIRST_WITH_ARCHIVE:
        parameters = evidence.manifest.methods[run.method].entry.get("parameters", {})
        settings["method_parameters"] = store.as_strict_json(parameters)
    return settings


def _differences(run: Record, right: dict[str, object], source: str) -> Iterator[str]:
    for field, value in right.items():
        if not _agree(stored := getattr(run, field), value):
            yield f"its {field} is {stored!r}, but {source} {value!r}"


def _agree(stored: object, right: object) -> bool:
    if isinstance(stored, float) and isinstance(right, float):
        return math.isclose(stored, right, rel_tol=ROUNDING)
    return stored == right


def _false_figures(evidence: Evidence, run: Record, instance: Instance | None) -> Iterator[str]:
    figures = (run.objective, run.controllable, run.round_time, run.selected)
    if run.schedule is not None and instance is not None:
        yield from _against_its_schedule(evidence, run, instance)
    elif len({figure is None for figure in figures}) > 1:
        yield "it has only some of objective, controllable, round_time and selected"
    elif run.objective is not None and run.schedule is None and evidence.has_archive:
        yield "it has an objective, but no schedule"
    elif instance is not None and not _differ_by_fixed_cost(*figures[:2], run, instance):
        yield f"its objective {run.objective!r} does not fit its controllable part"

    if instance is not None:
        bounds = run.lower_bound, run.controllable_bound
        if not _differ_by_fixed_cost(*bounds, run, instance):
            yield f"its lower_bound {run.lower_bound!r} does not fit its controllable_bound"
    if run.trace or run.schedule is not None:
        yield from _false_trace(run)


def _against_its_schedule(evidence: Evidence, run: Record, instance: Instance) -> Iterator[str]:
    assert run.schedule is not None
    try:
        schedule = read_schedule(evidence.folder, run.schedule, instance.fleet)
        cost = check(instance, schedule)
    except InputError as error:
        yield f"its schedule cannot be read: {error}"
    except InvalidScheduleError as error:
        yield f"the checker rejects its schedule: {error}"
    else:
        right: dict[str, object] = {
            "objective": cost.objective,
            "controllable": cost.controllable,
            "round_time": cost.round_time,
            "selected": len(schedule),
        }
        yield from _differences(run, right, "its schedule gives")


def _differ_by_fixed_cost(
    whole: float | None, controllable: float | None, run: Record, instance: Instance
) -> bool:
    if whole is None or controllable is None:
        return whole is None and controllable is None
    fixed = instance.fixed_cost
    largest_term = max(abs(whole), abs(controllable), abs(fixed), abs(run.objective or 0))
    return abs(whole - controllable - fixed) <= ROUNDING * largest_term


def _false_trace(run: Record) -> Iterator[str]:
    if not run.trace or any(len(point) != 2 for point in run.trace):
        yield "its trace is no list of [seconds, objective]"
        return
    costs = [objective for _, objective in run.trace]
    if not _agree(costs[-1], run.objective):
        yield f"its trace ends at {costs[-1]!r}, but its objective is {run.objective!r}"
    if any(after > before and not _agree(after, before) for before, after in pairwise(costs)):
        yield "its trace rises, though each point is the best so far"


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
    if run.infeasible and run.status != Status.NO_SCHEDULE:
        yield f"it rules out every schedule, but its status is {run.status}"
    if min(run.build_seconds, run.build_seconds + run.solve_seconds) < 0:
        yield "it took less than no time"


def _false_of_its_method(
    evidence: Evidence, run: Record, instance: Instance | None
) -> Iterator[str]:
    if (method := evidence.method(run.method)) is None:
        return
    if has_our_proof(run) and not method.built_in:
        yield "it is a user's method, but its claim is stored as a proof of wflopt's"
    # What a method takes, and what the paper claims, may have been worded otherwise in format 1.
    if instance is None or run.format < store.FIRST_WITH_ARCHIVE:
        return
    was_skipped = run.status == Status.SKIPPED and not run.dropped
    if was_skipped and method.why_unfit(instance) is None:
        yield "it is stored as skipped, but its method takes this instance"
    if run.outside_claim and method.outside_claim(instance) is None:
        yield "it is marked as outside the paper's claim, but is not"
    if not run.outside_claim and (reason := method.outside_claim(instance)):
        yield f"it is outside the paper's claim ({reason}), but is not marked so"
