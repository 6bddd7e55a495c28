"""Running a suite: plan its runs, and decide which of those in its folder still hold."""

import logging
from collections.abc import Sequence
from pathlib import Path

from wflopt.benchmarks import store
from wflopt.benchmarks.runner import executors, machine
from wflopt.benchmarks.runner.pool import fingerprints
from wflopt.benchmarks.runner.running import PlannedRun, run_missing
from wflopt.benchmarks.runner.used_files import first_changed
from wflopt.benchmarks.store import Manifest, StoredMethod
from wflopt.benchmarks.suite import Case, Entry, Suite, cases_of, fleet_digest, read_suite
from wflopt.core import Fleet, InputError
from wflopt.core.display import printable
from wflopt.core.errors import unknown_name
from wflopt.core.goals import require_positive
from wflopt.solvers.registry import companions, find_method

RESULTS = Path("wflopt-results")
_log = logging.getLogger("wflopt")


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
        from wflopt.benchmarks.paper.suite import run_paper_suite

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
        PlannedRun(case, entry, repeat)
        for case in cases
        for entry in entries
        if case.problem in find_method(entry.method).problems
        for repeat in range(entry.repeats)
    ]
    prints = fingerprints(entries, plan.memory_limit, Path.cwd())
    if unknown := set(rerun) - set(prints):
        raise unknown_name("method to rerun", unknown.pop(), prints)

    folder = RESULTS / Path(plan.name).name if out is None else Path(out)
    where = executors.local(jobs)
    if scheduler is not None:
        where = executors.cluster(scheduler, entries, prints, plan.memory_limit)
    with where as executor, store.claimed(folder):
        manifest = _manifest(folder, plan, cases)
        for entry in entries:
            method = StoredMethod(
                fingerprint=prints[entry.label],
                repeats=entry.repeats,
                planned=sum(run.entry is entry for run in runs),
                entry=entry.model_dump(),
            )
            if before := manifest.methods.get(entry.label):
                _continue(entry.label, before, method, forced=entry.label in rerun)
            manifest.methods[entry.label] = method
        for label in manifest.methods.keys() - prints.keys():
            _keep_if_current(label, manifest.methods[label], cases, plan.memory_limit)
        store.write_manifest(folder, manifest)
        run_missing(folder, plan, manifest, runs, executor)
    return folder


def _entries(suite: Suite, chosen: Sequence[str] | None, added: Sequence[str]) -> list[Entry]:
    """The methods asked for, with `exact` for the optimum and what fairness to the paper needs."""
    listed = {entry.label: entry for entry in suite.methods}
    if len(listed) < len(suite.methods):
        raise InputError("two methods of the suite have the same label")
    names = dict.fromkeys([*(listed if chosen is None else chosen), *added])
    entries = [listed.get(name) or Entry(method=name).anchored(Path()) for name in names]
    for entry in entries:
        own_limit = entry.parameters.get("time_limit")
        if isinstance(own_limit, int | float) and own_limit > suite.time_limit:
            raise InputError(
                f"{entry.label} asks for a time_limit of {own_limit:g} s, but every run is "
                f"stopped at the suite's {suite.time_limit:g} s"
            )
    present = [entry.method for entry in entries]
    needed = [
        name
        for name in ("exact", *companions(entry.as_method() for entry in entries))
        if name not in present
    ]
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
        memory_limit=suite.memory_limit,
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


def _continue(label: str, before: StoredMethod, now: StoredMethod, *, forced: bool) -> None:
    """Keep a method's stored runs if nothing that they rest on has changed."""
    changed_file = first_changed(before.files)
    if forced or changed_file or before.fingerprint != now.fingerprint:
        now.reruns = before.reruns + 1
    else:
        now.reruns, now.files = before.reruns, before.files
    if changed_file:
        _log.warning("%s runs again: %s has changed", printable(label), printable(changed_file))


def _keep_if_current(label: str, stored: StoredMethod, cases: list[Case], megabytes: float) -> None:
    """A method from an earlier command stays in the report only while its runs still hold."""
    try:
        entry = Entry.model_validate(stored.entry)
        unchanged = fingerprints([entry], megabytes, Path.cwd())[label] == stored.fingerprint
        unchanged = unchanged and first_changed(stored.files) is None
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
