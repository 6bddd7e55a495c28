"""Making one run of a sweep again, from nothing but its folder. This runs the folder's code."""

import difflib
import math
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.instances import instance_named_by, read_instances
from wflopt.benchmarks.archive.methods import entry_of
from wflopt.benchmarks.archive.restoring import import_folder, restore
from wflopt.benchmarks.archive.schedules import read_schedule
from wflopt.benchmarks.archive.sources import HOW_TO_INCLUDE, listed
from wflopt.benchmarks.archive.store import Manifest, Record
from wflopt.benchmarks.provenance.places import CURRENT, METHOD, each_text
from wflopt.benchmarks.provenance.redaction import without_folders
from wflopt.benchmarks.suites.entries import Entry
from wflopt.benchmarks.suites.known import KNOWN
from wflopt.benchmarks.suites.suite import Suite
from wflopt.benchmarks.sweep.pool import packed
from wflopt.core import InputError, Instance, Result, Status, display
from wflopt.core.errors import ContradictionError
from wflopt.core.interrupts import heeds_interrupts, uninterrupted
from wflopt.core.tables import Shown, Table
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.files.json_files import validated
from wflopt.solvers.methods.registry import find_method
from wflopt.solvers.run.gaps import Reference
from wflopt.solvers.run.solving import checked_result
from wflopt.solvers.run.task import Task
from wflopt.solvers.run.worker import Worker


@dataclass(frozen=True)
class Replay(Shown):
    name: str
    """The instance's."""
    seed: int
    result: Result
    stored: Record | None
    """None if the sweep has no run with this seed."""
    reference: Reference
    missing: list[str]
    """The files that the method read in the sweep, and that are neither in its folder nor here."""

    def gap_of(self, run: Result | Record | None) -> float | None:
        """To the stored optimum, or to the best stored schedule if none is proved."""
        if run is None:
            return None
        gaps = self.reference.gaps(run)
        return gaps.gap if gaps.gap_range is None else gaps.gap_range[0]

    @property
    def reproduced(self) -> bool | None:
        """Whether it cost the same, or failed in the same way."""
        if self.stored is None:
            return None
        now, then = self.result.controllable, self.stored.controllable
        if now is None or then is None:
            return now == then and self.result.status == self.stored.status
        return math.isclose(now, then, rel_tol=PROOF_TOLERANCE)

    def table(self) -> Table:
        table, stored = self.result.table(), self.stored
        against = "the optimum" if self.reference.proved else "the best stored schedule"
        now, then = display.percent(self.gap_of(self.result)), display.percent(self.gap_of(stored))
        notes = [*table.notes, f"gap          {now} to {against}, with seed {self.seed}"]
        if stored is None:
            notes.append("The sweep has no run with this seed.")
        else:
            reason = f": {stored.reason}" if stored.reason else ""
            notes.append(f"stored gap   {then} ({stored.status}{reason})")
        if self.missing:
            notes.append(
                f"The method read files that the sweep did not copy, and that are missing or "
                f"changed here: {listed(self.missing)}. {HOW_TO_INCLUDE}."
            )
        elif self.reproduced is False:
            notes.append(
                "This differs from the stored run. A method need not repeat if it reads the "
                "clock, the environment or the devices' names, keeps state between runs, or makes "
                "a generator without a seed. A file that its programs read must be in the suite's "
                "include."
            )
        return replace(table, title=f"{self.name}: {table.title}", notes=notes)

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict() | {
            "instance": self.name,
            "seed": self.seed,
            "gap": self.gap_of(self.result),
            "stored_gap": self.gap_of(self.stored),
            "stored_status": self.stored and self.stored.status,
            "optimum_is_proved": self.reference.proved,
            "reproduced": self.reproduced,
            "missing_files": self.missing,
        }


@heeds_interrupts
def replay(folder: Path, name: str, label: str, seed: int | None = None) -> Replay:
    """Without a seed, the method's worst run on the instance."""
    manifest = store.read_manifest(folder)
    _require_among("instance", name, manifest.instances, folder)
    _require_among("method", label, list(manifest.methods), folder)
    runs = [run for run in store.read_records(folder, manifest) if run.instance == name]
    if not (own := [run for run in runs if run.method == label]):
        raise InputError(f"{folder} holds no run of {label} on {name}")
    if seed is None:
        worst = max(own, key=lambda run: math.inf if run.controllable is None else run.controllable)
        seed = worst.method_seed
    stored = next((run for run in own if run.method_seed == seed), None)
    try:
        reference = Reference.of(runs)
    except ContradictionError as error:
        raise ContradictionError(f"{error}. `wflopt audit` says which run is false") from None
    instance = _instance(folder, manifest, own[0])
    if manifest.methods[label].entry.get("method") == KNOWN and own[0].schedule is not None:
        schedule = read_schedule(folder, own[0].schedule, instance.fleet)
        # A library's result has no code to run.
        result, missing = checked_result(instance, label, schedule), list[str]()
    else:
        result, missing = _run_again(folder, manifest, label, instance, seed, stored)
    return Replay(name, seed, result, stored, reference, missing)


def _require_among(kind: str, name: str, known: list[str], folder: Path) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {close[0]}?" if close else "Its results.csv lists them"
        raise InputError(f"{folder} has no {kind} {name!r}. {hint}")


def _instance(folder: Path, manifest: Manifest, run: Record) -> Instance:
    try:
        if manifest.format < store.FIRST_WITH_ARCHIVE:
            return instance_named_by(run)
        if (stored := read_instances(folder).get(run.instance)) is None:
            raise InputError("the folder does not hold it")
        return stored.instance(folder, run.instance_digest)
    except InputError as error:
        raise InputError(f"cannot make {run.instance}: {error}") from None


def _run_again(
    folder: Path,
    manifest: Manifest,
    label: str,
    instance: Instance,
    seed: int,
    stored: Record | None,
) -> tuple[Result, list[str]]:
    """Also returns the files that are missing."""
    method = manifest.methods[label]
    entry = validated(Entry, method.entry)
    if entry.is_plugin and manifest.format < store.FIRST_WITH_ARCHIVE:
        raise InputError(
            f"a sweep of format {manifest.format} has no copy of {label}. "
            "Run `wflopt bench` on it again to store one"
        )
    if reason := find_method(entry.method).why_unfit(instance):
        return Result(instance, label, Status.SKIPPED, reason=reason), []

    with tempfile.TemporaryDirectory(prefix="wflopt-replay-") as scratch:
        places, missing = restore(folder, manifest, method, Path(scratch).resolve())
        entry = entry_of(method, places.project[METHOD], places)
        memory_limit = manifest.memory_limit or Suite.model_fields["memory_limit"].default
        modules = import_folder(method, entry.method.rpartition(":")[0], places)
        task = Task(
            instance, packed(entry), [seed], manifest.time_limit, memory_limit, import_from=modules
        )
        if stored is not None:
            task = task.repeating(stored.answers, was_stopped=stored.status == Status.TIME_LIMIT)
        worker = Worker(places.project[CURRENT])
        try:
            result = worker.run(task)[0].result
        finally:
            uninterrupted(worker.close)
    reason = each_text(result.reason, lambda text: without_folders(text, places))
    return replace(result, reason=reason), missing
