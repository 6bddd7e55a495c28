"""Making the runs that a sweep's folder lacks, and storing each as it ends."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.arrays import BlockWriter
from wflopt.benchmarks.archive.blocks import schedules_block
from wflopt.benchmarks.archive.methods import note_inputs
from wflopt.benchmarks.archive.store import Manifest, Record, Timeouts
from wflopt.benchmarks.provenance.paths import Project, each_text
from wflopt.benchmarks.provenance.redaction import (
    device_numbers,
    renumbering,
    rule_numbers,
    without_folders,
    without_values,
)
from wflopt.benchmarks.provenance.used_files import Inputs
from wflopt.benchmarks.suites.cases import Case
from wflopt.benchmarks.suites.entries import Entry, as_strict_json
from wflopt.benchmarks.suites.libraries import KNOWN
from wflopt.benchmarks.sweep.executors import HOW_TO_RESUME, Executor
from wflopt.benchmarks.sweep.plan_task import PlanTask
from wflopt.benchmarks.sweep.pool import Finished, packed
from wflopt.core import Fleet, InputError, Instance, Status, WholeRun
from wflopt.core.interrupts import uninterrupted
from wflopt.core.progress import counting
from wflopt.planning.solvable import Solvable, outside_claim, rounds_of, why_unfit
from wflopt.solvers.methods.registry import find_method
from wflopt.solvers.run.task import Task

_WAIT_SECONDS = 1.0
"""On Windows, a wait without end would be deaf to Ctrl-C."""
_Finish = Callable[[Record, Sequence[Instance], Finished], None]
"""Gets a run's record so far, its rounds and its end."""


@dataclass(frozen=True)
class OpenSweep:
    """A folder that `bench` holds, with what it takes to make runs for it."""

    folder: Path
    manifest: Manifest
    cases: list[Case]
    project: Project
    executor: Executor
    arrays: BlockWriter

    @cached_property
    def damaged_methods(self) -> set[tuple[str, str]]:
        """By label and version."""
        return store.with_lost_schedules(self.folder)

    def project_of(self, entry: Entry) -> Project:
        return self.project.for_method(entry.method, entry.parameters)


def runs_on(entry: Entry, case: Case) -> bool:
    if entry.method == KNOWN:
        return case.best_known is not None
    return case.about.problem in find_method(entry.method).problems


def task_for(
    manifest: Manifest, instance: Solvable, entry: Entry, seed: int, earlier: Record | None = None
) -> Task:
    """A new run, or one that repeats an `earlier` one."""
    how = packed(entry), [seed], manifest.time_limit, manifest.megabytes
    if isinstance(instance, WholeRun):
        return PlanTask(instance.rounds[-1], *how, run=instance)
    task = Task(instance, *how)
    if earlier is None:
        return task
    return task.repeating(earlier.answers, was_stopped=earlier.status == Status.TIME_LIMIT)


class _PlannedRun(NamedTuple):
    case: Case
    entry: Entry
    repeat: int

    def record(self, manifest: Manifest) -> Record:
        """As far as it is known before the run."""
        stored = manifest.methods[self.entry.label]
        return Record(
            **vars(self.case.about),
            format=manifest.format,
            instance=self.case.name,
            instance_digest=self.case.digest,
            method=self.entry.label,
            version=stored.version,
            method_parameters=as_strict_json(stored.entry["parameters"]),
            repeat=self.repeat,
            method_seed=store.method_seed(self.case.name, self.repeat),
            memory_limit=manifest.memory_limit,
            status=Status.SKIPPED,
        )


def run_missing(sweep: OpenSweep, entries: list[Entry]) -> None:
    folder, manifest, arrays = sweep.folder, sweep.manifest, sweep.arrays
    runs = [
        _PlannedRun(case, entry, repeat)
        for case in sweep.cases
        for entry in entries
        if runs_on(entry, case)
        for repeat in range(entry.repeats)
    ]
    done, timeouts = set(), Timeouts(manifest.scaling, [])
    for record in store.read_records(folder, manifest):
        arrays.share([record.schedule])
        timeouts.note(record)
        done.add(record.key)
    missing = [run for run in runs if (run.case.name, run.entry.label, run.repeat) not in done]
    by_label = {one.label: one for one in entries}

    def wave(run: _PlannedRun) -> tuple[str, int]:
        """The built-in methods come first, and then each user's method in its own workers. One
        size ends before the next begins, so who is dropped does not depend on the jobs."""
        owner = run.entry.label if run.entry.is_plugin else ""
        return owner, run.case.about.size if manifest.scaling else 0

    kept = len(runs) - len(missing)
    print(f"{len(missing):,} runs to do, {kept:,} stored already", file=sys.stderr)
    progress = counting(len(runs), "runs", kept, logged=True)
    with store.open_log(folder) as log, progress as advance:

        def finish(record: Record, rounds: Sequence[Instance], finished: Finished) -> None:
            entry, fleets = by_label[record.method], [instance.fleet for instance in rounds]
            # What a run refers to is stored before the run, so that no kill can part the two.
            if finished.inputs != Inputs():
                note_inputs(manifest, entry.label, finished.inputs, sweep.project_of(entry))
                store.write_manifest(folder, manifest)
            fields = vars(record) | finished.fields | {"outside_claim": record.outside_claim}
            record = Record.model_validate(fields)
            _redact(record, fleets, entry, sweep)
            if finished.schedules:
                record.schedule = arrays.add(schedules_block(fleets, finished.schedules))
            store.append(log, record)
            timeouts.note(record)
            advance()

        for _, together in groupby(sorted(missing, key=wave), key=wave):
            run_all(_tasks(manifest, together, timeouts, finish), sweep.executor, finish)


def _redact(run: Record, fleets: list[Fleet], entry: Entry, sweep: OpenSweep) -> None:
    """Take out what its texts tell of the user's devices, files and machine."""
    has_users_stats = entry.is_plugin and run.stats
    if not (has_users_stats or run.reason):
        return
    numbers = device_numbers(list(dict.fromkeys(fleets)))
    rules = rule_numbers(numbers)
    project, without_names = sweep.project_of(entry), renumbering(numbers | rules)
    if run.broken_constraint in rules:
        run.broken_constraint = rules[run.broken_constraint]
    if has_users_stats:
        run.stats = each_text(run.stats, lambda text: without_folders(without_names(text), project))
    if run.reason:
        reason = without_names(run.reason)
        if run.status == Status.ERROR:
            private = sweep.manifest.methods[entry.label].sources.left_out
            reason = without_values(reason, map(project.file_at, private))
        run.reason = without_folders(reason, project)


def _tasks(
    manifest: Manifest, runs: Iterable[_PlannedRun], timeouts: Timeouts, finish: _Finish
) -> Iterator[tuple[Record, Task]]:
    """Each with its record so far. A run that needs no worker is finished here."""
    for case, group in groupby(runs, key=lambda run: run.case):
        instance = case.instance()
        rounds = rounds_of(instance)
        for run in group:
            record = run.record(manifest)
            if run.entry.method == KNOWN and case.best_known is not None:
                result = case.best_known.result(*rounds)
                finish(record, rounds, Finished(result.summary(), result.schedules))
                continue
            method = find_method(run.entry.method)
            record.outside_claim = outside_claim(method, instance)
            if reason := why_unfit(method, instance):
                finish(record, rounds, Finished({"reason": reason}))
            elif timeouts.drops(record):
                finish(record, rounds, Finished({"reason": store.DROPPED, "dropped": True}))
            else:
                yield record, task_for(manifest, instance, run.entry, record.method_seed)


def run_all(tasks: Iterable[tuple[Record, Task]], executor: Executor, finish: _Finish) -> None:
    """Only a few tasks wait at a time, so memory and the cost of waiting do not grow."""
    pending: dict[Future[Finished], tuple[Record, Task]] = {}

    def collect() -> None:
        for future in [future for future in pending if future.done()]:
            record, task = pending.pop(future)
            try:
                finished = future.result()
            except Exception as error:
                executor.check()
                raise InputError(f"a run was lost ({error!r}). {HOW_TO_RESUME}") from None
            finish(record, task.rounds, finished)

    def wait_until_at_most(count: int) -> None:
        while len(pending) > count:
            if not wait(pending, _WAIT_SECONDS, FIRST_COMPLETED).done:
                executor.check()
            uninterrupted(collect)

    try:
        for record, task in tasks:
            pending[executor.submit(task)] = record, task
            wait_until_at_most(executor.slots)
        wait_until_at_most(0)
    except KeyboardInterrupt:
        uninterrupted(collect)
        raise
