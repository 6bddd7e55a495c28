"""Deciding which runs in a sweep's folder still hold. When in doubt, they are made again."""

import logging
from pathlib import Path

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.methods import entry_of, store_method
from wflopt.benchmarks.archive.store import Manifest, Record, StoredMethod
from wflopt.benchmarks.archive.upgrading import forget_absolute_names
from wflopt.benchmarks.provenance import machine
from wflopt.benchmarks.provenance.digests import json_digest
from wflopt.benchmarks.provenance.used_files import code_digest, digest_of, variables_digest
from wflopt.benchmarks.suites.entries import Entry
from wflopt.benchmarks.suites.known import KNOWN
from wflopt.benchmarks.sweep.fingerprints import Fingerprint, fingerprints
from wflopt.benchmarks.sweep.repeating import repeat, telling_runs
from wflopt.benchmarks.sweep.running import OpenSweep
from wflopt.core import InputError, Status
from wflopt.core.display import printable

_log = logging.getLogger("wflopt")


def earlier_manifest(folder: Path, new: Manifest) -> Manifest:
    """That of the sweep in the folder. Raises InputError unless the new one can continue it."""
    old = store.read_manifest(folder)
    forget_absolute_names(old, new)
    differences = {
        f"of the suite {old.suite}": old.suite != new.suite,
        f"with a time limit of {old.time_limit:g} s": old.time_limit != new.time_limit,
        "with instances that this one lacks": not set(old.instances) <= set(new.instances),
    }
    for difference, found in differences.items():
        if found:
            raise InputError(f"{folder} holds a sweep {difference}. Choose another --out")
    if changed := [name for name, digest in old.digests.items() if new.digests[name] != digest]:
        _log.warning(
            "%d of the instances have changed, and their runs are made again. The first is %s",
            len(changed),
            printable(changed[0]),
        )
    if (old.memory_limit, old.scaling) != (new.memory_limit, new.scaling):
        for method in old.methods.values():  # Some of its runs may no longer hold.
            method.finished = False
    return old


def plan_methods(
    sweep: OpenSweep, entries: list[Entry], prints: dict[str, Fingerprint], forced: set[str]
) -> None:
    """Enter this command's methods in the manifest. Each keeps its version, and so its stored
    runs, unless it is `forced` or something that they rest on has changed."""
    methods = sweep.manifest.methods
    has_users_methods = any(":" in method.entry.get("method", "") for method in methods.values())
    log = store.read_log(sweep.folder)[0] if has_users_methods else []
    for label in [label for label in methods if label not in prints]:
        _keep_if_current(sweep, label, log)
    for entry in entries:
        now = _planned(sweep, entry, prints[entry.label])
        if (before := methods.get(entry.label)) is None:
            methods[entry.label] = now
        elif entry.label in forced or _must_run_again(sweep, entry, now, log):
            methods[entry.label] = now.model_copy(update={"reruns": before.reruns + 1})
        else:
            before.repeats, before.planned = now.repeats, now.planned
            before.planned_for, before.finished = now.planned_for, False
        store_method(sweep.folder, sweep.manifest, entry, prints[entry.label].file, sweep.places)


def _planned(sweep: OpenSweep, entry: Entry, fingerprint: Fingerprint) -> StoredMethod:
    cases = sweep.cases_for(entry)
    # A library's results are to `known` what its code is to another method.
    results = [case.known.model_dump() for case in cases if entry.method == KNOWN and case.known]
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
    stored, places = sweep.manifest.methods[label], sweep.places
    was_reported = stored.reported
    try:
        entry = entry_of(stored, stored.origin and places.path_of(stored.origin), places)
        fingerprint = fingerprints([entry], sweep.memory_limit, Path.cwd())[label]
        now = _planned(sweep, entry, fingerprint)
        lacks_runs = now.planned_for != stored.planned_for
        cause = "it lacks runs" if lacks_runs else _why_stale(sweep, entry, now, log)
    except ValueError:
        cause = "it cannot be loaded"
    stored.reported = cause is None
    if cause is None:
        store_method(sweep.folder, sweep.manifest, entry, fingerprint.file, places)
    elif was_reported:
        _log.warning("%s is left out until it is run again: %s", printable(label), printable(cause))


def _why_stale(sweep: OpenSweep, entry: Entry, now: StoredMethod, log: list[Record]) -> str | None:
    """None if the stored runs hold. The cheap tests come first."""
    stored, places = sweep.manifest.methods[entry.label], sweep.places_for(entry)
    for name, file_digest in stored.files.items():
        if digest_of(places.file_at(name)) != file_digest:
            return f"{places.path_of(name)} has changed"
    if stored.fingerprint != now.fingerprint:
        return "its code, its parameters, wflopt or a library has changed"
    if stored.variables not in (None, variables_digest(map(places.file_at, stored.files))):
        return "an environment variable that its code names has changed"
    stored.reported = True  # The manifest covers the runs of no other method.
    runs = [run for run in log if run.method == entry.label and entry.is_plugin]
    return _why_unlike(sweep, entry, store.current_records(runs, sweep.manifest))


def _why_unlike(sweep: OpenSweep, entry: Entry, runs: list[Record]) -> str | None:
    """What repeated runs show of a change that the digests have not."""
    label = printable(entry.label)
    stored, places = sweep.manifest.methods[entry.label], sweep.places_for(entry)
    nearby = stored.code_nearby and code_digest(places.centre)
    in_doubt = nearby != stored.code_nearby
    repeats = repeat(sweep, entry, telling_runs(runs))
    if in_doubt and repeats.differing is None:
        _log.warning("Code beside %s has changed, so all its runs are compared", label)
        repeats = repeat(sweep, entry, [run for run in runs if run.status != Status.SKIPPED])
    for path in sorted(repeats.files):
        if places.name_of(path) not in stored.files and _is_newer(path, sweep.folder / store.LOG):
            return f"it reads a new file, {path}"
    if repeats.differing is not None and (in_doubt or not repeats.by_chance):
        return f"it gives another result on {repeats.differing}"
    if repeats.differing is not None:
        _log.warning("The runs of %s do not repeat. They are kept, as no file has changed", label)
    stored.code_nearby = nearby
    return None


def _is_newer(path: str, log: Path) -> bool:
    """An older file is one that the method has made itself, such as a cache."""
    return Path(path).is_file() and Path(path).stat().st_ctime_ns > log.stat().st_mtime_ns
