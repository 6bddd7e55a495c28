"""The stored runs and instances against what the sweep planned, and the copies of its files."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.instances import INSTANCES, Recipe, StoredInstance
from wflopt.benchmarks.archive.sources import HOW_TO_INCLUDE, SUITE_COPY, listed, read_copy
from wflopt.benchmarks.archive.store import Record
from wflopt.benchmarks.audit.departures import departures
from wflopt.benchmarks.audit.evidence import Evidence
from wflopt.benchmarks.audit.findings import Audit, Finding
from wflopt.benchmarks.audit.runs import ROUNDING
from wflopt.benchmarks.provenance.used_files import digest_of
from wflopt.benchmarks.suites.cases import Draw, count_cases, draws_of
from wflopt.benchmarks.suites.lineup import MAX_RUNS
from wflopt.benchmarks.suites.suite import read_suite
from wflopt.core import Fleet, InputError, Instance
from wflopt.core.constraints import device_count
from wflopt.core.display import counted


def check_plan(evidence: Evidence, audit: Audit) -> None:
    """Each planned run is stored once, and no other."""
    manifest = evidence.manifest
    stored: dict[tuple[str, str, int], Record] = {}
    for run in filter(manifest.covers, evidence.log):
        if (before := stored.get(run.key)) and _still_held(before, run):
            audit.findings.append(Finding.of_run(run, "it is stored twice"))
        stored[run.key] = run
    planned_instances = set(manifest.instances)
    for run in evidence.runs:
        if run.instance not in planned_instances or run.repeat < 0:
            audit.findings.append(Finding.of_run(run, "the sweep planned no such run"))
        if run.format > manifest.format:
            what = f"it is of format {run.format}, in a sweep of format {manifest.format}"
            audit.findings.append(Finding.of_run(run, what))

    counts = Counter(run.method for run in evidence.runs)
    for label, method in manifest.methods.items():
        if not method.reported:
            audit.not_checked.append(f"{label}, which has changed and is left out of the report")
            continue
        audit.findings += _missing_runs(evidence, label)
        if not method.finished and counts[label] < method.planned:
            audit.not_checked.append(
                f"{method.planned - counts[label]:,} of the {method.planned:,} runs of {label}, "
                "which are not stored: the sweep has not recorded that it finished"
            )
    audit.checked.append("that no run is stored twice, and none of a finished sweep is missing")


def _still_held(before: Record, run: Record) -> bool:
    """A sweep makes a run again if it was dropped, or if the memory limit might change it."""
    return not before.dropped and before.holds_under(run.memory_limit)


def _missing_runs(evidence: Evidence, label: str) -> Iterator[Finding]:
    method, plan = evidence.method(label), evidence.manifest.methods[label]
    made = sum(run.method == label for run in evidence.runs)
    if method is None and made < plan.planned:  # Such as `known`, a library's results.
        what = f"the sweep finished, but has only {made:,} of its {plan.planned:,} runs"
        yield Finding(what, store.LOG, method=label)
    if method is None or not evidence.instances:
        return
    names = [name for name, one in evidence.instances.items() if one.problem in method.problems]
    if plan.planned != plan.repeats * len(names):
        cause = f"it plans {plan.planned:,} runs, but has {counted(len(names), 'instance')}"
        yield Finding(
            f"{cause} and {counted(plan.repeats, 'repeat')}", store.MANIFEST, method=label
        )
        return
    if not plan.finished:
        return
    stored = {run.key for run in evidence.runs if run.method == label}
    for name in names:
        for repeat in range(plan.repeats):
            if (name, label, repeat) not in stored:
                what = "the sweep finished, but this run is missing"
                yield Finding(what, store.LOG, name, label, repeat)


def check_suite(evidence: Evidence, audit: Audit) -> dict[str, Draw]:
    """Returns, by name, the instances that the suite draws from families."""
    manifest, path = evidence.manifest, evidence.folder / SUITE_COPY
    if evidence.instances:
        for name in sorted(evidence.instances.keys() ^ set(manifest.instances)):
            what = f"only one of {store.MANIFEST} and {INSTANCES} lists it"
            audit.findings.append(Finding(what, instance=name))
    if digest_of(path) != manifest.suite_digest:
        audit.findings.append(Finding("it is missing, or has been changed", SUITE_COPY))
        return {}
    try:
        suite, home = read_suite(path)
    except InputError as error:
        audit.findings.append(Finding(str(error)))
        return {}
    has_files = any(not block.sizes for block in suite.instances)
    suite.instances = [block for block in suite.instances if block.sizes]
    if count_cases(suite, home) > MAX_RUNS:
        audit.findings.append(Finding("it has more instances than a sweep can", SUITE_COPY))
        return {}
    draws = {
        draw.name: draw for block in suite.instances for draw in draws_of(block, manifest.seed)
    }
    for name in sorted(draws.keys() - set(manifest.instances)):
        audit.findings.append(Finding("the suite has it, but the sweep does not", instance=name))
    for name in [] if has_files else sorted(set(manifest.instances) - draws.keys()):
        audit.findings.append(Finding("the sweep has it, but the suite does not", instance=name))
    audit.checked.append("that the sweep has each instance that the suite draws from a family")
    audit.not_checked += departures(suite, manifest)
    return draws


def unlike_the_suite(stored: StoredInstance, instance: Instance, draw: Draw) -> Iterator[str]:
    asked = {"problem": draw.problem, "family": draw.label, "setting": draw.setting}
    for field, value in (asked | {"size": draw.size, "seed": draw.seed}).items():
        if getattr(stored, field) != value:
            yield f"its {field} is {getattr(stored, field)!r}, but the suite says {value!r}"
    goal, numbers = draw.goal.goal_for(instance.fleet), list(vars(instance.goal).values())
    same_kind = goal.name == instance.goal.name
    if not same_kind or not np.allclose(numbers, list(vars(goal).values()), ROUNDING, 0):
        yield f"its goal is not that of {draw.goal}"
    block, rows = draw.block, list(instance.constraints)
    counts = device_count(block.min_devices, block.max_devices)
    of_the_suite = rows if block.constraints is None else rows[: len(counts)]
    if instance.integer != block.integer or of_the_suite != counts:
        yield "its constraints or whole batches are not those of the suite"
    if stored.recipe != Recipe.of(draw.family, draw.parameters):
        yield f"it is not stored as a draw from the family {draw.family}"


def follows_its_recipe(stored: StoredInstance, fleet: Fleet) -> bool:
    """Within rounding, since processors differ in the last digit of a logarithm."""
    if stored.recipe is None or stored.fleet is None:
        return True
    drawn = stored.recipe.draw(len(fleet), stored.seed)
    ours, theirs = ({**one.columns(), **one.extra} for one in (drawn, fleet))
    return ours.keys() == theirs.keys() and all(
        np.allclose(ours[column], theirs[column], ROUNDING, 0) for column in ours
    )


def check_copies(evidence: Evidence, audit: Audit) -> None:
    manifest = evidence.manifest
    for name, file_digest in sorted(manifest.copies()):
        try:
            read_copy(evidence.folder, name, file_digest)
        except InputError as error:
            audit.findings.append(Finding(str(error)))
    if manifest.copies():
        audit.checked.append("the copies of the user's files, against their digests")
    if paths := manifest.left_out():
        audit.not_checked.append(
            f"files that a method read and a replay may need, of which the folder has only "
            f"digests: {listed(paths)}. {HOW_TO_INCLUDE}"
        )
