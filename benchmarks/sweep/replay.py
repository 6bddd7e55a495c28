"""Making one run of a sweep again, from nothing but its folder. This runs the folder's code."""

import difflib
import math
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wflopt.benchmarks.archive.methods import entry_of
from wflopt.benchmarks.archive.restoring import import_folder, restore
from wflopt.benchmarks.archive.sources import HOW_TO_INCLUDE, in_words
from wflopt.benchmarks.archive.store import Record
from wflopt.benchmarks.archive.stored_sweep import StoredSweep
from wflopt.benchmarks.provenance.paths import CURRENT, METHOD
from wflopt.benchmarks.provenance.redaction import without_folders
from wflopt.benchmarks.suites.entries import Entry
from wflopt.benchmarks.suites.libraries import KNOWN
from wflopt.benchmarks.sweep.running import task_for
from wflopt.core import InputError, Result, Status, display
from wflopt.core.errors import ContradictionError, naming
from wflopt.core.interrupts import heeds_interrupts, uninterrupted
from wflopt.core.progress import stage
from wflopt.core.tables import Shown, Table
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.files.json_files import validated
from wflopt.planning.solvable import Solvable, rounds_of, why_unfit
from wflopt.solvers.methods.registry import find_method
from wflopt.solvers.run.gaps import Reference
from wflopt.solvers.run.worker import Worker


@dataclass(frozen=True)
class Replay(Shown):
    name: str
    """The instance's."""
    instance: Solvable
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
                f"changed here: {in_words(self.missing)}. {HOW_TO_INCLUDE}."
            )
        elif self.reproduced is False:
            notes.append(
                "This differs from the stored run. A method need not repeat if it reads the "
                "clock, the environment or the devices' names, keeps state between runs, or makes "
                "a generator without a seed. A file that its programs read must be in the suite's "
                "include."
            )
        return replace(table, title=f"{self.name}: {self.instance.describe()}", notes=notes)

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
    sweep = StoredSweep(folder)
    if sweep.damage:
        cause, file = sweep.damage[0]
        raise InputError(f"{folder / file}: {cause}" if file else cause)
    manifest = sweep.manifest
    _require_among("instance", name, manifest.instances, folder)
    _require_among("method", label, list(manifest.methods), folder)
    runs = sweep.runs_on.get(name, [])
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
    with naming(f"cannot make {name}"):
        instance = sweep.instance(name)
    if manifest.methods[label].entry.get("method") == KNOWN and own[0].schedule is not None:
        # A library's result has no code to run.
        result, missing = sweep.checked(own[0], instance), list[str]()
    else:
        result, missing = _run_again(sweep, label, instance, seed, stored)
    return Replay(name, instance, seed, result, stored, reference, missing)


def _require_among(kind: str, name: str, known: list[str], folder: Path) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {close[0]}?" if close else "Its results.csv lists them"
        raise InputError(f"{folder} has no {kind} {name!r}. {hint}")


@stage("making the run again")
def _run_again(
    sweep: StoredSweep, label: str, instance: Solvable, seed: int, stored: Record | None
) -> tuple[Result, list[str]]:
    """Also returns the files that are missing."""
    manifest, method = sweep.manifest, sweep.manifest.methods[label]
    entry = validated(Entry, method.entry)
    if entry.is_plugin and not sweep.has_archive:
        raise InputError(
            f"a sweep of format {manifest.format} has no copy of {label}. "
            "Run `wflopt bench` on it again to store one"
        )
    if reason := why_unfit(find_method(entry.method), instance):
        return Result(rounds_of(instance)[-1], label, Status.SKIPPED, reason=reason), []

    with tempfile.TemporaryDirectory(prefix="wflopt-replay-") as scratch:
        project, missing = restore(sweep.folder, manifest, method, Path(scratch).resolve())
        entry = entry_of(method, project.folders[METHOD], project)
        task = task_for(manifest, instance, entry, seed, stored)
        modules = import_folder(method, entry.method.rpartition(":")[0], project)
        worker = Worker(project.folders[CURRENT])
        try:
            result = worker.run(replace(task, import_from=modules))[0].result
        finally:
            uninterrupted(worker.close)
    reason = result.reason and without_folders(result.reason, project)
    return replace(result, reason=reason), missing
