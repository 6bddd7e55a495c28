"""Running a suite: plan the runs, leave out those that are stored, and store each as it ends."""

import logging
import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import groupby
from pathlib import Path
from typing import Any

from ..core import Fleet, InputError, Status
from ..core.display import printable
from ..core.errors import unknown_name
from ..core.goals import require_positive
from ..solvers.table import companions, find_method
from . import executors, machine, store
from .processes import fingerprints
from .progress import progress
from .store import Manifest, Record, StoredMethod
from .suite import Case, Entry, Suite, cases_of, fleet_digest, read_suite
from .worker import Task

RESULTS = Path("wflopt-results")
DROPPED = "dropped after a timeout on fewer devices"
_log = logging.getLogger("wflopt")
_Run = tuple[Case, Entry, int]
"""An instance, a method, and which of its repeats."""


def bench(
    suite: str | Path = "gaps",
    *,
    out: str | Path | None = None,
    methods: Sequence[str] | None = None,
    add: Sequence[str] = (),
    rerun: Sequence[str] = (),
    time_limit: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Run or resume a sweep, and return its folder. `report` makes the tables from that."""
    if suite == "paper":
        if methods or add or rerun or scheduler or time_limit:
            raise InputError("the suite paper has fixed methods, and runs here without a limit")
        from .paper_suite import run_paper_suite

        run_paper_suite(folder := Path(out or RESULTS / "paper"), seed or 0)
        return folder
    plan, home = read_suite(suite)
    if time_limit is not None:
        plan.time_limit = require_positive("time_limit", time_limit)
    plan.seed = plan.seed if seed is None else seed
    jobs = machine.cores() if jobs is None else int(require_positive("jobs", jobs))
    entries = _entries(plan, methods, add)
    cases = cases_of(plan, home, sum(entry.repeats for entry in entries))
    runs = [
        (case, entry, repeat)
        for case in cases
        for entry in entries
        if case.problem in find_method(entry.method).problems
        for repeat in range(entry.repeats)
    ]
    prints = fingerprints(entries, plan.memory_limit)
    if unknown := set(rerun) - set(prints):
        raise unknown_name("method to rerun", unknown.pop(), prints)

    folder = RESULTS / Path(plan.name).name if out is None else Path(out)
    where = executors.local(jobs)
    if scheduler is not None:
        where = executors.cluster(scheduler, entries, prints, plan.memory_limit)
    with where as executor, store.claimed(folder):
        manifest = _manifest(folder, plan, cases)
        for entry in entries:
            before = manifest.methods.get(entry.label)
            manifest.methods[entry.label] = StoredMethod(
                fingerprint=prints[entry.label],
                reruns=(before.reruns if before else 0) + (entry.label in rerun),
                repeats=entry.repeats,
                planned=sum(run[1] is entry for run in runs),
                entry=entry.model_dump(),
            )
        for label in manifest.methods.keys() - prints.keys():
            _keep_if_current(label, manifest.methods[label], cases, plan.memory_limit)
        store.write_manifest(folder, manifest)
        _run_missing(folder, plan, manifest, runs, executor)
    return folder


def _entries(suite: Suite, chosen: Sequence[str] | None, added: Sequence[str]) -> list[Entry]:
    """The methods asked for, with `exact` for the optimum and what fairness to the paper needs."""
    listed = {entry.label: entry for entry in suite.methods}
    if len(listed) < len(suite.methods):
        raise InputError("two methods of the suite have the same label")
    names = dict.fromkeys([*(listed if chosen is None else chosen), *added])
    entries = [listed.get(name) or Entry(method=name).anchored(Path()) for name in names]
    present = [entry.method for entry in entries]
    needed = [name for name in ("exact", *companions(present)) if name not in present]
    if taken := set(needed) & set(names):
        raise InputError(f"the label {taken.pop()} is the name of a built-in method")
    return entries + [Entry(method=name) for name in needed]


def _manifest(folder: Path, suite: Suite, cases: list[Case]) -> Manifest:
    """This sweep's, with the methods of the one in the folder if this continues it."""
    files = {case.family: case.source for case in cases if isinstance(case.source, Fleet)}
    new = Manifest(
        format=store.SWEEP_FORMAT,
        suite=suite.name,
        description=suite.description,
        time_limit=suite.time_limit,
        scaling=suite.drop_after_timeout,
        instances=[case.name for case in cases],
        fleets={name: fleet_digest(fleet) for name, fleet in files.items()},
        methods={},
    )
    if not (folder / store.MANIFEST).exists():
        return new
    old = store.read_manifest(folder)
    differences = {
        f"of the suite {old.suite}": old.suite != new.suite,
        f"with a time limit of {old.time_limit:g} s": old.time_limit != new.time_limit,
        "with instances that this one lacks": not set(old.instances) <= set(new.instances),
        "on a device file that has changed": not old.fleets.items() <= new.fleets.items(),
    }
    for difference, found in differences.items():
        if found:
            raise InputError(f"{folder} holds a sweep {difference}. Choose another --out")
    return new.model_copy(update={"methods": old.methods})


def _keep_if_current(label: str, stored: StoredMethod, cases: list[Case], megabytes: float) -> None:
    """A method from an earlier command stays in the report only while its runs still hold."""
    try:
        entry = Entry.model_validate(stored.entry)
        unchanged = fingerprints([entry], megabytes)[label] == stored.fingerprint
        problems = find_method(entry.method).problems
        complete = stored.planned == entry.repeats * sum(case.problem in problems for case in cases)
    except ValueError:
        unchanged = complete = False
    if stored.reported and not (unchanged and complete):
        _log.warning(
            "%s has changed or lacks runs, so it is left out until it is run again",
            printable(label),
        )
    stored.reported = unchanged and complete


def _run_missing(
    folder: Path, suite: Suite, manifest: Manifest, runs: list[_Run], executor: executors.Executor
) -> None:
    stored = store.read_records(folder, manifest)
    done = {record.key for record in stored}
    missing = [run for run in runs if (run[0].name, run[1].label, run[2]) not in done]
    timeouts: dict[tuple[str, ...], int] = {}

    def note_timeout(record: Record) -> None:
        if suite.drop_after_timeout and record.status == Status.TIME_LIMIT:
            timeouts[_series(record)] = min(record.size, timeouts.get(_series(record), record.size))

    for record in stored:
        note_timeout(record)
    with store.open_log(folder) as log, progress(len(runs) - len(missing), len(runs)) as advance:

        def finish(record: Record) -> None:
            store.append(log, record)
            note_timeout(record)
            advance()

        # One size ends before the next begins, so who is dropped does not depend on the jobs.
        def wave(run: _Run) -> int:
            return run[0].size if suite.drop_after_timeout else 0

        for _, same_size in groupby(sorted(missing, key=wave), key=wave):
            _run_all(_tasks(same_size, suite, manifest, timeouts), executor, finish)


def _series(record: Record) -> tuple[str, ...]:
    return record.method, record.problem, record.family, record.setting


def _tasks(
    runs: Iterable[_Run], suite: Suite, manifest: Manifest, timeouts: dict[tuple[str, ...], int]
) -> Iterable[tuple[Record, Task]]:
    """Each run's record so far. One that has a reason already is skipped."""
    for case, group in groupby(runs, key=lambda run: run[0]):
        instance = case.instance()
        digest = fleet_digest(instance.fleet)
        for _, entry, repeat in group:
            method = find_method(entry.method)
            record = Record(
                instance=case.name,
                method=entry.label,
                status=Status.SKIPPED,
                problem=case.problem,
                family=case.family,
                size=case.size,
                setting=case.setting,
                seed=case.seed,
                repeat=repeat,
                method_seed=zlib.crc32(f"{case.name}/{repeat}".encode()),
                version=manifest.methods[entry.label].version,
                fleet_digest=digest,
                outside_claim=method.outside_claim(instance),
                reason=method.why_unfit(instance),
            )
            if timeouts.get(_series(record), case.size) < case.size:
                record.reason = record.reason or DROPPED
            limits = (suite.time_limit, suite.memory_limit)
            yield record, Task(instance, entry, record.method_seed, *limits)


def _run_all(
    tasks: Iterable[tuple[Record, Task]],
    executor: executors.Executor,
    finish: Callable[[Record], None],
) -> None:
    """Only a few tasks wait at a time, so memory and the cost of waiting do not grow."""
    pending: dict[Future[dict[str, Any]], Record] = {}

    def collect(timeout: float) -> None:
        for future in wait(pending, timeout, FIRST_COMPLETED).done:
            record = pending.pop(future)
            if (error := future.exception()) is not None:
                raise InputError(f"a worker was lost ({error}). The same command resumes the sweep")
            fields = future.result() | {"outside_claim": record.outside_claim}
            finish(Record.model_validate(vars(record) | fields))

    for record, task in tasks:
        if record.reason:
            finish(record)
            continue
        pending[executor.submit(task)] = record
        while len(pending) > executor.slots:
            collect(1)  # On Windows, a wait without end would be deaf to Ctrl-C.
    while pending:
        collect(1)
