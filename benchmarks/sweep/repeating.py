"""Making stored runs of a user's method again, to find a change that no digest shows."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from wflopt.benchmarks.archive.store import Record
from wflopt.benchmarks.suites.entries import Entry
from wflopt.benchmarks.sweep.pool import Finished
from wflopt.benchmarks.sweep.running import OpenSweep, run_all
from wflopt.core import Status
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.solvers.run.task import Task

_MOST_CHOSEN = 6
"""So many runs are chosen for being unlike each other. The others follow while there is time."""
_SECONDS_OF_OVERHEAD = 0.002
_SHARE_OF_TIME, _SECONDS = 0.05, 2.0
"""All the repeated runs but one take this share of the method's stored time, or these seconds."""
_CONFIRMATIONS = 3
"""A run that differs is made so many more times, to tell a change from chance."""


@dataclass(frozen=True)
class Repeats:
    differing: str | None
    """The instance of a run that has come out differently, if one has."""
    by_chance: bool
    """That run also differs from one time to the next, as when a method reads the clock."""
    files: set[str]
    """The paths of those that the repeats have read."""


def repeat(sweep: OpenSweep, entry: Entry, runs: list[Record]) -> Repeats:
    limit = sweep.manifest.time_limit
    repeats = _again(sweep, entry, runs)
    files = {path for _, finished in repeats for path in finished.inputs.files}
    endings = ((run, _Ending.of(finished.fields)) for run, finished in repeats)
    differing = [
        (run, now) for run, now in endings if not now.is_like(_Ending.of(vars(run)), limit)
    ]
    if not differing:
        return Repeats(None, False, files)
    run, now = min(differing, key=lambda pair: pair[1].seconds)
    later = (_again(sweep, entry, [run])[0][1] for _ in range(_CONFIRMATIONS))
    is_steady = all(now.is_like(_Ending.of(finished.fields), limit) for finished in later)
    return Repeats(run.instance, not is_steady, files)


def telling_runs(stored: list[Record]) -> list[Record]:
    """First a few that are unlike each other, since a change may show on only one kind of instance,
    or only in how a run fails. Among equals, they are the largest and the smallest in turn."""
    seconds_left = max(_SECONDS, _SHARE_OF_TIME * sum(map(_seconds_to_repeat, stored)))
    candidates = [run for run in stored if run.status != Status.SKIPPED]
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
    return run.build_seconds + run.solve_seconds


def _again(sweep: OpenSweep, entry: Entry, runs: list[Record]) -> list[tuple[Record, Finished]]:
    """Under another label, and so in workers that no run which is stored will use."""
    entry = entry.model_copy(update={"label": f"{entry.label}, repeated"})
    cases = {case.name: case for case in sweep.cases}

    def task_for(run: Record) -> Task:
        task = sweep.task(cases[run.instance].instance(), entry, run.method_seed)
        return task.repeating(run.answers, was_stopped=run.status == Status.TIME_LIMIT)

    tasks = ((run, task_for(run)) for run in runs)
    made: list[tuple[Record, Finished]] = []
    run_all(tasks, sweep.executor, lambda run, _, finished: made.append((run, finished)))
    return made


class _Ending(NamedTuple):
    """What two runs of an unchanged method have in common, and how long this one took."""

    cost: float | None
    bound: float | None
    error: str | None
    """Its kind."""
    timed_out: bool
    seconds: float

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "_Ending":
        status, anytime = fields["status"], fields["anytime"]
        return cls(
            cost=fields.get("controllable"),
            bound=None if anytime else fields.get("controllable_bound"),
            error=fields["reason"].partition(":")[0] if status == Status.ERROR else None,
            timed_out=status == Status.TIME_LIMIT and not anytime,
            seconds=fields.get("build_seconds", 0.0) + fields.get("solve_seconds", 0.0),
        )

    def is_like(self, other: "_Ending", time_limit: float) -> bool:
        if not (self.timed_out or other.timed_out):
            same_figures = _close(self.cost, other.cost) and _close(self.bound, other.bound)
            return same_figures and self.error == other.error
        # A run that takes about its limit ends on either side of it.
        if any(not one.timed_out and one.seconds < time_limit / 2 for one in (self, other)):
            return False
        return None in (self.cost, other.cost) or _close(self.cost, other.cost)


def _close(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=LONG_ROUNDING)
