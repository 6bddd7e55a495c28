"""Making the runs that a sweep's folder lacks, and storing each as it ends."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from wflopt.benchmarks import store
from wflopt.benchmarks.cases import Case
from wflopt.benchmarks.digests import fleet_digest
from wflopt.benchmarks.entries import Entry
from wflopt.benchmarks.runner import used_files
from wflopt.benchmarks.runner.executors import HOW_TO_RESUME, Executor
from wflopt.benchmarks.runner.pool import Finished
from wflopt.benchmarks.runner.progress import progress
from wflopt.benchmarks.runner.worker import Task
from wflopt.benchmarks.store import Manifest, Record, Timeouts
from wflopt.benchmarks.suite import Suite
from wflopt.core import InputError, Status
from wflopt.solvers.registry import find_method

_WAIT_SECONDS = 1.0
"""On Windows, a wait without end would be deaf to Ctrl-C."""


class PlannedRun(NamedTuple):
    case: Case
    entry: Entry
    repeat: int


def run_missing(
    folder: Path, suite: Suite, manifest: Manifest, runs: list[PlannedRun], executor: Executor
) -> None:
    stored = store.read_records(folder, manifest)
    done = {record.key for record in stored}
    missing = [run for run in runs if (run.case.name, run.entry.label, run.repeat) not in done]
    timeouts = Timeouts(suite.drop_after_timeout, stored)

    def wave(run: PlannedRun) -> tuple[str, int]:
        """The built-in methods come first, and then each user's method in its own workers. One
        size ends before the next begins, so who is dropped does not depend on the jobs."""
        return run.entry.owner or "", run.case.size if suite.drop_after_timeout else 0

    with store.open_log(folder) as log, progress(len(runs) - len(missing), len(runs)) as advance:

        def finish(record: Record, files_read: dict[str, str]) -> None:
            if files_read:  # Before the run is stored, so that no kill can part the two.
                method = manifest.methods[record.method]
                method.files = used_files.merged(method.files, files_read)
                store.write_manifest(folder, manifest)
            store.append(log, record)
            timeouts.note(record)
            advance()

        for _, together in groupby(sorted(missing, key=wave), key=wave):
            _run_all(_tasks(together, suite, manifest, timeouts), executor, finish)


def _tasks(
    runs: Iterable[PlannedRun], suite: Suite, manifest: Manifest, timeouts: Timeouts
) -> Iterator[tuple[Record, Task]]:
    """Each run's record so far. One that has a reason already is skipped."""
    for case, group in groupby(runs, key=lambda run: run.case):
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
                instance_digest=case.digest,
                variant=case.variant,
                method_parameters=_as_strict_json(entry.parameters),
                family_parameters=_as_strict_json(case.family_parameters),
                memory_limit=suite.memory_limit,
                outside_claim=method.outside_claim(instance),
                reason=method.why_unfit(instance),
            )
            if record.reason is None and timeouts.drops(record):
                record.reason = store.DROPPED
            task = Task(instance, entry, record.method_seed, suite.time_limit, suite.memory_limit)
            yield record, task


def _as_strict_json(parameters: Mapping[str, Any]) -> Any:
    """TOML has `inf` and JSON does not, so that becomes the text `Infinity`."""
    return json.loads(json.dumps(parameters), parse_constant=str) if parameters else {}


def _run_all(
    tasks: Iterable[tuple[Record, Task]],
    executor: Executor,
    finish: Callable[[Record, dict[str, str]], None],
) -> None:
    """Only a few tasks wait at a time, so memory and the cost of waiting do not grow."""
    pending: dict[Future[Finished], Record] = {}

    def collect() -> None:
        ended = wait(pending, _WAIT_SECONDS, FIRST_COMPLETED).done
        if not ended:
            executor.check()
        for future in ended:
            record = pending.pop(future)
            try:
                finished = future.result()
            except Exception as error:
                executor.check()
                raise InputError(f"a run was lost ({error!r}). {HOW_TO_RESUME}") from None
            fields = vars(record) | finished.fields | {"outside_claim": record.outside_claim}
            finish(Record.model_validate(fields), finished.files_read)

    for record, task in tasks:
        if record.reason:
            finish(record, {})
            continue
        pending[executor.submit(task)] = record
        while len(pending) > executor.slots:
            collect()
    while pending:
        collect()
