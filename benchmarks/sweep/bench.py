"""Running a suite: plan its runs, store what they rest on, and make those that its folder lacks."""

import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from wflopt.benchmarks.archive import sources, store
from wflopt.benchmarks.archive.arrays import BlockWriter
from wflopt.benchmarks.archive.instances import write_instances
from wflopt.benchmarks.catalogue import SUITES
from wflopt.benchmarks.provenance import machine
from wflopt.benchmarks.provenance.digests import digest_of
from wflopt.benchmarks.provenance.paths import CURRENT, SUITE, SWEEP, Project, shortened
from wflopt.benchmarks.provenance.redaction import suite_text, without_folders
from wflopt.benchmarks.provenance.used_files import FileLog, is_users
from wflopt.benchmarks.suites.cases import Case, cases_of, count_cases
from wflopt.benchmarks.suites.entries import Entry
from wflopt.benchmarks.suites.lineup import Named, lineup
from wflopt.benchmarks.suites.suite import Suite, read_suite, suite_file
from wflopt.benchmarks.sweep import executors
from wflopt.benchmarks.sweep.fingerprints import fingerprints
from wflopt.benchmarks.sweep.resuming import earlier_methods, plan_methods
from wflopt.benchmarks.sweep.running import OpenSweep, run_missing
from wflopt.benchmarks.sweep.solver_choice import with_solvers
from wflopt.core import InputError
from wflopt.core.display import printable
from wflopt.core.errors import unknown_name
from wflopt.core.goals import require_positive
from wflopt.core.interrupts import heeds_interrupts
from wflopt.core.progress import shown
from wflopt.files.text_files import ENCODING
from wflopt.solvers.plugins.file_watch import watching
from wflopt.solvers.plugins.loading import file_of

RESULTS = Path("wflopt-results")
_log = logging.getLogger("wflopt")


@heeds_interrupts
@shown()
def bench(
    suite: str | Path = "gaps",
    *,
    out: str | Path | None = None,
    methods: Sequence[Named] | None = None,
    add: Sequence[Named] = (),
    rerun: Sequence[str] = (),
    time_limit: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    solver: str | None = None,
) -> Path:
    """Run or resume a sweep: each method of a suite on each of its instances.

    Parameters
    ----------
    suite : str or Path
        A TOML file, or the name of a built-in suite.
    out : str or Path, optional
        The sweep's folder; by default, the suite's name under `wflopt-results`. Runs that it holds
        are kept, unless their method or instance has changed.
    methods : list of str or callable, optional
        In place of the suite's methods. A function must be defined at the top level of a file.
    add : list of str or callable
        Further methods.
    rerun : list of str
        Methods whose stored runs are made again.
    time_limit : float, optional
        Seconds for each run, in place of the suite's limit.
    seed : int, optional
        In place of the suite's seed.
    jobs : int, optional
        How many runs at a time; by default, one for each core.
    scheduler : str, optional
        The address of a Dask scheduler, to run on its cluster.
    solver : str, optional
        For each model that names none, by its tool's name for it. Other methods stay as they are.

    Returns
    -------
    Path
        The folder, from which `report` makes the tables.

    Raises
    ------
    InputError
        If the suite or a method cannot be used, or the folder holds another sweep.

    Examples
    --------
    >>> from pathlib import Path
    >>> import wflopt
    >>> _ = Path("tiny.toml").write_text('''
    ... methods = ["greedy"]
    ... instances = [{ families = ["uniform"], sizes = [5], count = 2 }]
    ... ''')
    >>> wflopt.bench("tiny.toml", out="sweep", jobs=1).name
    'sweep'
    """
    if suite == "paper":
        if methods or add or rerun or scheduler or time_limit or solver:
            raise InputError("the suite paper has fixed methods, and runs here without a limit")
        from wflopt.benchmarks.paper_experiments import run_paper_suite

        run_paper_suite(folder := Path(out or RESULTS / "paper"), seed or 0)
        return folder
    plan, home = read_suite(suite)
    text = suite_file(suite).read_text(encoding=ENCODING)
    if time_limit is not None:
        plan.time_limit = require_positive("time_limit", time_limit)
    plan.seed = plan.seed if seed is None else seed
    jobs = machine.cores() if jobs is None else int(require_positive("jobs", jobs))
    folder = RESULTS / Path(plan.name).name if out is None else Path(out)
    own_suite = {} if suite in SUITES else {SUITE: home.resolve()}
    project = Project(own_suite | {SWEEP: folder.resolve(), CURRENT: Path.cwd()})

    # All that can be wrong with the request shows here, before anything is written.
    entries = lineup(plan, home, count_cases(plan, home), methods, add)
    cases, files_read = _cases_and_their_files(plan, home)
    entries = with_solvers(entries, cases, solver)
    forced = _labels_to_rerun(rerun, entries)
    functions = list(filter(is_users, map(file_of, plan.functions(home))))
    included = plan.included_files(home, folder)
    prints = fingerprints(entries, plan.memory_limit, Path.cwd())
    where = executors.local(jobs)
    if scheduler is not None:
        where = executors.cluster(scheduler, entries, prints, plan.memory_limit)

    with where as executor, store.claimed(folder):
        sweep = _opened(folder, plan, cases, project, executor)
        _copy_files(sweep, functions, included, files_read)
        plan_methods(sweep, entries, prints, forced)
        _write_plan(sweep, text)
        run_missing(sweep, entries)
        _record_the_end(sweep, entries)
    return folder


def _labels_to_rerun(names: Sequence[str], entries: list[Entry]) -> set[str]:
    known = {name: None for entry in entries for name in (entry.listed_as, entry.label)}
    names = [name if name in known else shortened(name) for name in names]
    if unknown := set(names) - set(known):
        raise unknown_name("method to rerun", unknown.pop(), known)
    return {entry.label for entry in entries if entry.label in names or entry.listed_as in names}


def _cases_and_their_files(suite: Suite, home: Path) -> tuple[list[Case], dict[str, str]]:
    """The latter are those that were read to make them: by path, their digests."""
    with closing(FileLog(Path.cwd())) as log:
        with watching(log.path):
            cases = cases_of(suite, home)
        return cases, log.new_inputs().files


def _opened(
    folder: Path, suite: Suite, cases: list[Case], project: Project, executor: executors.Executor
) -> OpenSweep:
    """With the methods of the sweep that is in the folder, if one is."""
    manifest = store.Manifest(
        format=store.FIRST_WITH_WHOLE_RUNS if suite.has_whole_runs else store.FIRST_WITH_ARCHIVE,
        suite=suite.name,
        description=without_folders(suite.description, project),
        seed=suite.seed,
        time_limit=suite.time_limit,
        memory_limit=suite.memory_limit,
        scaling=suite.drop_after_timeout,
        instances=[case.name for case in cases],
        digests={case.name: case.digest for case in cases},
        methods={},
        included={},
    )
    if (folder / store.MANIFEST).exists():
        manifest.methods = earlier_methods(folder, manifest, project)
    else:  # First of all, as it marks the folder as a sweep's.
        store.write_manifest(folder, manifest)
    return OpenSweep(folder, manifest, cases, project, executor, BlockWriter(folder))


def _copy_files(
    sweep: OpenSweep, functions: list[Path], included: list[Path], files_read: dict[str, str]
) -> None:
    manifest, project = sweep.manifest, sweep.project
    manifest.included = sources.copy_files(sweep.folder, included, project)
    copied = sources.copy_files(sweep.folder, functions, project) | manifest.included
    read = {project.name_of(path): digest for path, digest in files_read.items()}
    left_out = sources.left_out(read, set(copied.values()), project)
    manifest.sources = store.Sources(copied=copied, left_out=left_out)


def _write_plan(sweep: OpenSweep, text: str) -> None:
    folder, manifest = sweep.folder, sweep.manifest
    write_instances(folder, sweep.cases, sweep.arrays)
    store.write_whole(folder / sources.SUITE_COPY, suite_text(text, sweep.project))
    manifest.suite_digest = digest_of(folder / sources.SUITE_COPY)
    store.write_manifest(folder, manifest)
    sources.remove_unused(folder, manifest)
    copied = sorted({Path(name).name for name, _ in manifest.copies()})
    if SUITE in sweep.project.folders:
        copied.insert(0, "the suite with its parameters and comments")
    if copied:
        _log.warning("Copied into %s: %s.", printable(folder), printable(", ".join(copied)))


def _record_the_end(sweep: OpenSweep, entries: list[Entry]) -> None:
    for entry in entries:
        sweep.manifest.methods[entry.label].finished = True
    sweep.manifest.earlier_results = digest_of(sweep.folder / store.RESULTS_TABLE)
    store.write_manifest(sweep.folder, sweep.manifest)
    # The instances are stored, so a replay needs only what the methods have read.
    if paths := sweep.manifest.left_out():
        _log.warning(
            "Read by a method, and recorded by digest alone: %s. A replay elsewhere lacks such "
            "files. %s.",
            sources.in_words(paths),
            sources.HOW_TO_INCLUDE,
        )
