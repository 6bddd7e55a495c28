"""The sweep against its suite, its runs against its plan, and the copies against their digests."""

import itertools
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import Any

from wflopt.benchmarks.archive import sources
from wflopt.benchmarks.archive.instances import INSTANCES
from wflopt.benchmarks.archive.store import LOG, MANIFEST, Manifest, Record, StoredMethod
from wflopt.benchmarks.archive.stored_sweep import StoredSweep
from wflopt.benchmarks.audit.findings import Audit, Finding
from wflopt.benchmarks.provenance.digests import digest_of
from wflopt.benchmarks.provenance.paths import each_text
from wflopt.benchmarks.suites.cases import Draw, count_cases, draws_of
from wflopt.benchmarks.suites.entries import ListedMethod
from wflopt.benchmarks.suites.lineup import MAX_RUNS
from wflopt.benchmarks.suites.suite import Suite, read_suite
from wflopt.core import InputError
from wflopt.core.display import counted


def check_plan(sweep: StoredSweep, audit: Audit) -> None:
    """Each planned run is stored once, and no other."""
    manifest = sweep.manifest
    stored: dict[tuple[str, str, int], Record] = {}
    for run in filter(manifest.covers, sweep.log):
        before, stored[run.key] = stored.get(run.key), run
        # A sweep makes a run again if it was dropped, or if the memory limit might change it.
        if before is not None and not before.dropped and before.holds_under(run.memory_limit):
            audit.findings.append(Finding.of_run(run, "it is stored twice"))
    planned_instances = set(manifest.instances)
    for run in sweep.runs:
        if run.instance not in planned_instances or run.repeat < 0:
            audit.findings.append(Finding.of_run(run, "the sweep planned no such run"))
        if run.format > manifest.format:
            what = f"it is of format {run.format}, in a sweep of format {manifest.format}"
            audit.findings.append(Finding.of_run(run, what))

    for label, method in manifest.methods.items():
        if not method.reported:
            audit.not_checked.append(f"{label}, which has changed and is left out of the report")
            continue
        made = {(run.instance, run.repeat) for run in sweep.runs if run.method == label}
        audit.findings += _missing_runs(sweep, label, made)
        if not method.finished and len(made) < method.planned:
            audit.not_checked.append(
                f"{method.planned - len(made):,} of the {method.planned:,} runs of {label}, "
                "which are not stored: the sweep has not recorded that it finished"
            )
    audit.checked.append("that no run is stored twice, and none of a finished sweep is missing")


def _missing_runs(sweep: StoredSweep, label: str, made: set[tuple[str, int]]) -> Iterator[Finding]:
    method, plan = sweep.method(label), sweep.manifest.methods[label]
    if method is None and len(made) < plan.planned:  # Such as `known`, a library's results.
        what = f"the sweep finished, but has only {len(made):,} of its {plan.planned:,} runs"
        yield Finding(what, LOG, method=label)
    if method is None or not sweep.instances:
        return
    names = [name for name, one in sweep.instances.items() if one.problem in method.problems]
    if plan.planned != plan.repeats * len(names):
        has = f"{counted(len(names), 'instance')} and {counted(plan.repeats, 'repeat')}"
        yield Finding(f"it plans {plan.planned:,} runs, but has {has}", MANIFEST, method=label)
    elif plan.finished:
        what = "the sweep finished, but this run is missing"
        for name, repeat in itertools.product(names, range(plan.repeats)):
            if (name, repeat) not in made:
                yield Finding(what, LOG, name, label, repeat)


def check_suite(sweep: StoredSweep, audit: Audit) -> dict[str, Draw]:
    """Returns, by name, the instances that the suite draws from families."""
    manifest, path = sweep.manifest, sweep.folder / sources.SUITE_COPY
    planned = set(manifest.instances)

    def blame(names: set[str], what: str) -> None:
        audit.findings += [Finding(what, instance=name) for name in sorted(names)]

    if sweep.instances:
        blame(sweep.instances.keys() ^ planned, f"only one of {MANIFEST} and {INSTANCES} lists it")
    if digest_of(path) != manifest.suite_digest:
        audit.findings.append(Finding("it is missing, or has been changed", path.name))
        return {}
    try:
        suite, home = read_suite(path)
    except InputError as error:
        audit.findings.append(Finding(str(error)))
        return {}
    has_files = any(not block.sizes for block in suite.instances)
    suite.instances = blocks = [block for block in suite.instances if block.sizes]
    if count_cases(suite, home) > MAX_RUNS:
        audit.findings.append(Finding("it has more instances than a sweep can", path.name))
        return {}
    draws = {draw.name: draw for block in blocks for draw in draws_of(block, manifest.seed)}
    blame(draws.keys() - planned, "the suite has it, but the sweep does not")
    if not has_files:
        blame(planned - draws.keys(), "the sweep has it, but the suite does not")
    audit.checked.append("that the sweep has each instance that the suite draws from a family")
    audit.not_checked += departures(suite, manifest)
    return draws


def departures(suite: Suite, manifest: Manifest) -> Iterator[str]:
    """Where a sweep is not what its suite lists. A flag of `bench` or an edit of the suite between
    two commands can be the cause, so none of this is false, but a referee should know of it."""
    for name in ("seed", "time_limit"):
        if (used := getattr(manifest, name)) != (listed := getattr(suite, name)):
            yield f"why the {name} is {used}, where the suite says {listed}"
    not_run = []
    for method in suite.methods:
        points = {
            label: stored
            for label, stored in manifest.methods.items()
            if stored.entry.get("listed_as") == method.name
        }
        if not points:
            not_run.append(method.name)
        elif (lacking := method.combinations - len(points)) > 0:
            yield (
                f"{lacking:,} of the {method.combinations:,} points of the grid of {method.name}, "
                "which the sweep does not have"
            )
        for label, stored in points.items():
            if stored.reported and (unlike := list(_differences(stored, method))):
                yield f"why {label} differs from the suite in its {' and '.join(unlike)}"
    if not_run:
        yield f"methods of the suite that were not run: {', '.join(not_run)}"


def _differences(stored: StoredMethod, listed: ListedMethod) -> Iterator[str]:
    used, named = _short(stored.entry.get("method")), _short(listed.method)
    if used != named and not (stored.entry.get("submission") and fnmatchcase(used, named)):
        yield "function"
    if stored.repeats != listed.repeats:
        yield "repeats"
    allowed = {name: [value] for name, value in listed.parameters.items()} | listed.grid
    used = stored.entry.get("parameters", {})
    same_names = isinstance(used, dict) and used.keys() == allowed.keys()
    if not same_names or any(_short(used[name]) not in _short(allowed[name]) for name in used):
        yield "parameters"


def _short(value: Any) -> Any:
    """The suite's copy and the sweep name a file from different folders."""
    return each_text(value, lambda text: PurePath(text).name)


def check_copies(sweep: StoredSweep, audit: Audit) -> None:
    for copy in sorted(copies := sweep.manifest.copies()):
        try:
            sources.read_copy(sweep.folder, *copy)
        except InputError as error:
            audit.findings.append(Finding(str(error)))
    if copies:
        audit.checked.append("the copies of the user's files, against their digests")
    if paths := sweep.manifest.left_out():
        audit.not_checked.append(
            f"files that a method read and a replay may need, of which the folder has only "
            f"digests: {sources.in_words(paths)}. {sources.HOW_TO_INCLUDE}"
        )
