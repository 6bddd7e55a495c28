"""Deciding which runs in a sweep's folder still hold. When in doubt, they are made again."""

import logging
import re
from pathlib import Path

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.arrays import ARRAYS
from wflopt.benchmarks.archive.methods import entry_of, store_method
from wflopt.benchmarks.archive.sources import save_unique_copies, withdraw_copies
from wflopt.benchmarks.archive.store import Manifest, Record, Sources, StoredMethod
from wflopt.benchmarks.provenance import machine
from wflopt.benchmarks.provenance.digests import digest_of, json_digest
from wflopt.benchmarks.provenance.paths import Project, shortened
from wflopt.benchmarks.provenance.used_files import variables_digest
from wflopt.benchmarks.suites.entries import Entry
from wflopt.benchmarks.suites.libraries import KNOWN
from wflopt.benchmarks.sweep.fingerprints import Fingerprint, fingerprints
from wflopt.benchmarks.sweep.repeating import why_unlike
from wflopt.benchmarks.sweep.running import OpenSweep, runs_on
from wflopt.core import InputError
from wflopt.core.display import listed, printable

_HAS_A_PATH = re.compile(r"(^|[/=])(/|[A-Za-z]:[/\\])")
_MOST_NAMED = 2
_log = logging.getLogger("wflopt")


def earlier_methods(folder: Path, new: Manifest, project: Project) -> dict[str, StoredMethod]:
    """Those of the sweep in the folder. Raises InputError unless the new one can continue it."""
    old = store.read_manifest(folder)
    if not old.has_archive:
        _forget_absolute_names(old, new)
    gone = sorted(set(old.instances) - set(new.instances))
    differences = {
        f"of the suite {old.suite}": old.suite != new.suite,
        f"with a time limit of {old.time_limit:g} s": old.time_limit != new.time_limit,
        f"with instances that this one lacks: {listed(gone, _MOST_NAMED)}": bool(gone),
    }
    for difference, found in differences.items():
        if found:
            raise InputError(f"{folder} holds a sweep {difference}. Choose another --out")
    if changed := [name for name, digest in old.digests.items() if new.digests.get(name) != digest]:
        _log.warning(
            "%d of the instances have changed, and their runs are made again. The first is %s",
            len(changed),
            printable(changed[0]),
        )
    save_unique_copies(folder, old, project)
    for method in old.methods.values():
        if (old.memory_limit, old.scaling) != (new.memory_limit, new.scaling):
            method.finished = False  # Some of its runs may no longer hold.
        if old.included is None:  # It has copies of files that nobody named.
            method.sources, method.files = Sources(), {}
    return old.methods


def _forget_absolute_names(old: Manifest, new: Manifest) -> None:
    """Format 1 let an absolute path stand in a name. Those runs are made again."""
    old.instances = [
        one for one in old.instances if one in new.digests or not _HAS_A_PATH.search(one)
    ]
    old.methods = {name: one for name, one in old.methods.items() if not _HAS_A_PATH.search(name)}
    for method in old.methods.values():
        method.entry = shortened(method.entry)


def plan_methods(
    sweep: OpenSweep, entries: list[Entry], prints: dict[str, Fingerprint], forced: set[str]
) -> None:
    """Enter this command's methods in the manifest. Each keeps its version, and so its stored
    runs, unless it is `forced` or something that they rest on has changed."""
    methods = sweep.manifest.methods
    has_users_methods = any(":" in method.entry.get("method", "") for method in methods.values())
    log = store.read_log(sweep.folder)[0] if has_users_methods else []
    for entry in entries:
        now = _planned(sweep, entry, prints[entry.label])
        if (before := methods.get(entry.label)) is None:
            methods[entry.label] = now
        elif entry.label in forced or _must_run_again(sweep, entry, now, log):
            methods[entry.label] = now.model_copy(update={"reruns": before.reruns + 1})
        else:
            before.repeats, before.planned = now.repeats, now.planned
            before.planned_for, before.finished = now.planned_for, False
        store_method(sweep.folder, sweep.manifest, entry, prints[entry.label].file, sweep.project)
    for label in [label for label in methods if label not in prints]:
        _keep_if_current(sweep, label, log)


def _planned(sweep: OpenSweep, entry: Entry, fingerprint: Fingerprint) -> StoredMethod:
    cases = [case for case in sweep.cases if runs_on(entry, case)]
    # A library's results are to `known` what its code is to another method.
    results = [vars(case.best_known) for case in cases if entry.method == KNOWN]
    return StoredMethod(
        fingerprint=json_digest([fingerprint.digest, machine.packages(), results]),
        repeats=entry.repeats,
        planned=entry.repeats * len(cases),
        planned_for=json_digest({case.name: case.digest for case in cases}),
    )


def _must_run_again(sweep: OpenSweep, entry: Entry, now: StoredMethod, log: list[Record]) -> bool:
    if cause := _why_stale(sweep, entry, now, log):
        _log.warning("%s runs again: %s", printable(entry.label), printable(cause))
    return cause is not None


def _keep_if_current(sweep: OpenSweep, label: str, log: list[Record]) -> None:
    """A method from an earlier command stays in the report only while its runs still hold."""
    stored, project = sweep.manifest.methods[label], sweep.project
    was_reported = stored.reported
    try:
        entry = entry_of(stored, stored.origin and project.path_of(stored.origin), project)
        fingerprint = fingerprints([entry], sweep.manifest.megabytes, Path.cwd())[label]
        now = _planned(sweep, entry, fingerprint)
        if now.planned_for != stored.planned_for:
            cause: str | None = "it lacks runs"
        else:
            cause = _why_redundant(sweep.manifest, label) or _why_stale(sweep, entry, now, log)
    except ValueError:
        cause = "it cannot be loaded"
    stored.reported = cause is None
    if cause is None:
        store_method(sweep.folder, sweep.manifest, entry, fingerprint.file, project)
        return
    withdraw_copies(sweep.folder, stored, project)
    if was_reported:
        _log.warning("%s is left out until it is run again: %s", printable(label), printable(cause))


def _why_redundant(manifest: Manifest, label: str) -> str | None:
    """A method whose label was changed must not be compared with itself."""

    def identity(method: StoredMethod) -> tuple[object, ...]:
        return method.entry.get("method"), method.origin, method.fingerprint, method.repeats

    own = identity(manifest.methods[label])
    for other, method in manifest.methods.items():
        if other != label and method.reported and identity(method) == own:
            return f"{other} is the same method"
    return None


def _why_stale(sweep: OpenSweep, entry: Entry, now: StoredMethod, log: list[Record]) -> str | None:
    """None if the stored runs hold. The cheap tests come first."""
    stored, project = sweep.manifest.methods[entry.label], sweep.project_of(entry)
    for name, file_digest in stored.files.items():
        if digest_of(project.file_at(name)) != file_digest:
            return f"{project.path_of(name)} has changed"
    if stored.fingerprint != now.fingerprint:
        return "its code, its parameters, wflopt or a library has changed"
    if stored.variables not in (None, variables_digest(map(project.file_at, stored.files))):
        return "an environment variable that its code names has changed"
    if (entry.label, stored.version) in sweep.damaged_methods:
        return f"some of its schedules are gone from {ARRAYS}"
    stored.reported = True  # The manifest covers the runs of no other method.
    runs = [run for run in log if run.method == entry.label and entry.is_plugin]
    return why_unlike(sweep, entry, store.current_records(runs, sweep.manifest))
