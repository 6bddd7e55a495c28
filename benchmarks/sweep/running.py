"""Making the runs that a sweep's folder lacks, and storing each as it ends."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.arrays import BlockWriter
from wflopt.benchmarks.archive.methods import note_inputs
from wflopt.benchmarks.archive.schedules import schedule_block
from wflopt.benchmarks.archive.store import Manifest, Record, Timeouts
from wflopt.benchmarks.provenance.digests import fleet_digest
from wflopt.benchmarks.provenance.places import Places, each_text
from wflopt.benchmarks.provenance.redaction import without_folders, without_names, without_values
from wflopt.benchmarks.provenance.used_files import Inputs
from wflopt.benchmarks.suites.cases import Case
from wflopt.benchmarks.suites.entries import Entry
from wflopt.benchmarks.suites.known import KNOWN
from wflopt.benchmarks.sweep.executors import HOW_TO_RESUME, Executor
from wflopt.benchmarks.sweep.pool import Finished, packed
from wflopt.benchmarks.sweep.progress import progress
from wflopt.core import InputError, Instance, Status
from wflopt.core.interrupts import uninterrupted
from wflopt.solvers.methods.registry import find_method
from wflopt.solvers.run.task import Task

_WAIT_SECONDS = 1.0
"""On Windows, a wait without end would be deaf to Ctrl-C."""


@dataclass(frozen=True)
class OpenSweep:
    """A folder that `bench` holds, with what it takes to make runs for it."""

    folder: Path
    manifest: Manifest
    cases: list[Case]
    places: Places
    executor: Executor
    memory_limit: float

    def cases_for(self, entry: Entry) -> list[Case]:
        return [case for case in self.cases if _runs_on(entry, case)]

    def places_for(self, entry: Entry) -> Places:
        return self.places.for_method(entry.method, entry.parameters)

    def task(self, instance: Instance, entry: Entry, seed: int) -> Task:
        return Task(instance, packed(entry), [seed], self.manifest.time_limit, self.memory_limit)


def _runs_on(entry: Entry, case: Case) -> bool:
    if entry.method == KNOWN:
        return case.known is not None
    return case.problem in find_method(entry.method).problems


class _PlannedRun(NamedTuple):
    case: Case
    entry: Entry
    repeat: int


Finish = Callable[[Record, Instance, Finished], None]


def run_missing(sweep: OpenSweep, entries: list[Entry], blocks: BlockWriter) -> None:
    folder, dropping = sweep.folder, sweep.manifest.scaling
    runs = [
        _PlannedRun(case, entry, repeat)
        for case in sweep.cases
        for entry in entries
        if _runs_on(entry, case)
        for repeat in range(entry.repeats)
    ]
    stored = store.read_records(folder, sweep.manifest)
    blocks.share(record.schedule for record in stored)
    done = {record.key for record in stored}
    missing = [run for run in runs if (run.case.name, run.entry.label, run.repeat) not in done]
    timeouts = Timeouts(dropping, stored)
    by_label = {entry.label: entry for entry in entries}

    def wave(run: _PlannedRun) -> tuple[str, int]:
        """The built-in methods come first, and then each user's method in its own workers. One
        size ends before the next begins, so who is dropped does not depend on the jobs."""
        return run.entry.owner or "", run.case.size if dropping else 0

    with store.open_log(folder) as log, progress(len(runs) - len(missing), len(runs)) as advance:

        def finish(record: Record, instance: Instance, finished: Finished) -> None:
            entry = by_label[record.method]
            # What a run refers to is stored before the run, so that no kill can part the two.
            if finished.inputs != Inputs():
                places = sweep.places_for(entry)
                note_inputs(sweep.manifest, record.method, finished.inputs, places)
                store.write_manifest(folder, sweep.manifest)
            record = _completed(sweep, record, instance, entry, finished)
            if finished.schedule is not None:
                record.schedule = blocks.add(schedule_block(instance.fleet, finished.schedule))
            store.append(log, record)
            timeouts.note(record)
            advance()

        for _, together in groupby(sorted(missing, key=wave), key=wave):
            run_all(_tasks(sweep, together, timeouts, finish), sweep.executor, finish)


def _completed(
    sweep: OpenSweep, record: Record, instance: Instance, entry: Entry, finished: Finished
) -> Record:
    """With the run's own fields, less what they tell of the user's machine."""
    fields, places = dict(finished.fields), sweep.places_for(entry)
    for key in ("reason", "stats") if entry.is_plugin else ("reason",):
        if fields.get(key):
            fields[key] = each_text(fields[key], partial(without_names, fleet=instance.fleet))
    if fields.get("status") == Status.ERROR:
        private = sweep.manifest.methods[record.method].sources.left_out
        fields["reason"] = without_values(fields["reason"], map(places.file_at, private))
    for key in fields.keys() & {"reason", "stats"}:
        fields[key] = each_text(fields[key], lambda text: without_folders(text, places))
    return Record.model_validate(vars(record) | fields | {"outside_claim": record.outside_claim})


def _tasks(
    sweep: OpenSweep, runs: Iterable[_PlannedRun], timeouts: Timeouts, finish: Finish
) -> Iterator[tuple[Record, Task]]:
    """Each with its record so far. A run that needs no worker is finished here."""
    for case, group in groupby(runs, key=lambda run: run.case):
        instance = case.instance()
        digest = fleet_digest(instance.fleet)
        for run in group:
            record = _record_of(sweep, run, digest)
            if run.entry.method == KNOWN and case.known is not None:
                result = case.known.result(instance)
                finish(record, instance, Finished(result.summary(), result.schedule))
                continue
            method = find_method(run.entry.method)
            record.outside_claim = method.outside_claim(instance)
            record.reason = method.why_unfit(instance)
            if record.reason is None and timeouts.drops(record):
                record.reason, record.dropped = store.DROPPED, True
            if record.reason is None:
                yield record, sweep.task(instance, run.entry, record.method_seed)
            else:
                finish(record, instance, Finished({"reason": record.reason}))


def _record_of(sweep: OpenSweep, run: _PlannedRun, fleet_digest: str) -> Record:
    case, stored = run.case, sweep.manifest.methods[run.entry.label]
    return Record(
        instance=case.name,
        method=run.entry.label,
        status=Status.SKIPPED,
        problem=case.problem,
        family=case.family,
        size=case.size,
        setting=case.setting,
        goal_setting=case.goal,
        drawn=case.drawn,
        seed=case.seed,
        repeat=run.repeat,
        method_seed=store.method_seed(case.name, run.repeat),
        version=stored.version,
        fleet_digest=fleet_digest,
        instance_digest=case.digest,
        variant=case.variant,
        method_parameters=store.as_strict_json(stored.entry["parameters"]),
        family_parameters=store.as_strict_json(case.family_parameters),
        memory_limit=sweep.memory_limit,
    )


def run_all(tasks: Iterable[tuple[Record, Task]], executor: Executor, finish: Finish) -> None:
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
            finish(record, task.instance, finished)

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
