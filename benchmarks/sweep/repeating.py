"""Making stored runs of a user's method again, to find a change that no digest shows."""

import logging
import math
import random
from pathlib import Path

from wflopt.benchmarks.archive.store import LOG, Record
from wflopt.benchmarks.provenance.used_files import code_digest
from wflopt.benchmarks.suites.entries import Entry
from wflopt.benchmarks.sweep.pool import Finished
from wflopt.benchmarks.sweep.running import OpenSweep, run_all, task_for
from wflopt.core import Status
from wflopt.core.display import printable
from wflopt.core.progress import counting
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.run.task import Task

_MOST_CHOSEN = 6
"""So many runs are chosen for being unlike each other. The others follow while there is time."""
_SECONDS_OF_OVERHEAD = 0.002
_SHARE_OF_TIME, LEAST_SECONDS = 0.05, 2.0
"""All the repeated runs but one take this share of the method's stored time, or these seconds."""
_CONFIRMATIONS = 3
"""A run that differs is made so many more times, to tell a change from chance."""
_Change = tuple[Record, Record]
"""A run as it is stored, and as it comes out now."""
_log = logging.getLogger("wflopt")


def why_unlike(sweep: OpenSweep, entry: Entry, runs: list[Record]) -> str | None:
    """What shows that the method is not the one that made these runs. None if nothing does."""
    stored, project = sweep.manifest.methods[entry.label], sweep.project_of(entry)
    label, repeater = printable(entry.label), _Repeater(sweep, entry)
    nearby = stored.code_nearby and code_digest(project.centre)
    in_doubt = nearby != stored.code_nearby
    differing = repeater.differing(telling_runs(runs))
    if in_doubt and not differing:
        _log.warning("Code beside %s has changed, so all its runs are compared", label)
        differing = repeater.differing(_made(runs))
    for path in sorted(repeater.files_read):
        if project.name_of(path) not in stored.files and _is_newer(path, sweep.folder / LOG):
            return f"it reads a new file, {path}"
    if differing:
        run, now = min(differing, key=lambda change: change[1].seconds)
        if in_doubt or not any(repeater.differing([run], now) for _ in range(_CONFIRMATIONS)):
            return f"it gives another result on {run.instance}"
        _log.warning("The runs of %s do not repeat. They are kept, as no file has changed", label)
    stored.code_nearby = nearby
    return None


def _is_newer(path: str, log: Path) -> bool:
    """An older file is one that the method has made itself, such as a cache."""
    return Path(path).is_file() and Path(path).stat().st_ctime_ns > log.stat().st_mtime_ns


def _made(runs: list[Record]) -> list[Record]:
    return [run for run in runs if run.status != Status.SKIPPED]


def telling_runs(runs: list[Record]) -> list[Record]:
    """First a few that are unlike each other, since a change may show on only one kind of instance,
    or only in how a run fails. Among equals, they are the largest and the smallest in turn."""
    seconds_left = max(LEAST_SECONDS, _SHARE_OF_TIME * sum(map(_seconds_to_repeat, runs)))
    candidates = _made(runs)
    chosen: list[Record] = []
    seen: set[tuple[str, object]] = set()
    may_overrun = True

    def merit(run: Record) -> tuple[int, bool, int]:
        size = -run.size if len(chosen) % 2 else run.size
        return len(_traits(run) - seen), run.status != Status.TIME_LIMIT, size

    while candidates and len(chosen) < _MOST_CHOSEN:
        chosen.append(best := max(candidates, key=merit))
        seen |= _traits(best)
        if _seconds_to_repeat(best) <= seconds_left:
            seconds_left -= _seconds_to_repeat(best)
        else:
            may_overrun = False
        candidates = [
            run
            for run in candidates
            if run is not best and (may_overrun or _seconds_to_repeat(run) <= seconds_left)
        ]
    for run in random.Random(0).sample(candidates, len(candidates)):
        if (cost := _seconds_to_repeat(run) + _SECONDS_OF_OVERHEAD) <= seconds_left:
            chosen.append(run)
            seconds_left -= cost
    return chosen


def _traits(run: Record) -> set[tuple[str, object]]:
    names = ("problem", "family", "size", "setting", "seed", "status")
    return {(name, getattr(run, name)) for name in names}


def _seconds_to_repeat(run: Record) -> float:
    """An anytime method that the clock stopped is run only until its best answer."""
    if run.anytime and run.trace and run.status == Status.TIME_LIMIT:
        return run.trace[-1][0]
    return run.seconds


class _Repeater:
    def __init__(self, sweep: OpenSweep, entry: Entry) -> None:
        self.sweep, self.cases = sweep, {case.name: case for case in sweep.cases}
        # Under another label, and so in workers that no run which is stored will use.
        self.entry = entry.model_copy(update={"label": f"{entry.label}, repeated"})
        self.files_read: set[str] = set()

    def differing(self, runs: list[Record], expected: Record | None = None) -> list[_Change]:
        """Makes the runs again. Returns those that are now unlike themselves, or the `expected`."""
        manifest, differing = self.sweep.manifest, []

        def task(run: Record) -> Task:
            instance = self.cases[run.instance].instance()
            return task_for(manifest, instance, self.entry, run.method_seed, run)

        def compare(run: Record, _: object, finished: Finished) -> None:
            self.files_read |= finished.inputs.files.keys()
            now = run.model_copy(update=finished.fields)
            if not _are_alike(expected or run, now, manifest.time_limit):
                differing.append((run, now))
            advance()

        with counting(len(runs), f"runs of {self.entry.label}") as advance:
            run_all(((run, task(run)) for run in runs), self.sweep.executor, compare)
        return differing


def _are_alike(one: Record, other: Record, time_limit: float) -> bool:
    """In all that two runs of an unchanged method have in common."""
    same_cost = _close(one.controllable, other.controllable)
    ended = [run for run in (one, other) if run.status != Status.TIME_LIMIT or run.anytime]
    if len(ended) == 2:
        bounds = (None if run.anytime else run.controllable_bound for run in ended)
        return same_cost and _close(*bounds) and one.error_type == other.error_type
    # A run that takes about its limit ends on either side of it.
    if any(run.seconds < time_limit / 2 for run in ended):
        return False
    return same_cost or None in (one.controllable, other.controllable)


def _close(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=LONG_ROUNDING)
