"""Which methods a sweep runs: those asked for, and those that its tables need beside them."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from wflopt.benchmarks.provenance.paths import is_absolute
from wflopt.benchmarks.provenance.user_functions import place_of
from wflopt.benchmarks.suites.entries import Entry, ListedMethod
from wflopt.benchmarks.suites.libraries import KNOWN
from wflopt.benchmarks.suites.suite import Suite
from wflopt.core import InputError
from wflopt.solvers.methods.registry import companions, find_method
from wflopt.solvers.plugins.loading import name_of

MAX_RUNS = 1_000_000
Named = str | Callable[..., Any]


def lineup(
    suite: Suite,
    folder: Path,
    instances: int,
    chosen: Sequence[Named] | None,
    added: Sequence[Named],
) -> list[Entry]:
    """With a source of optima, and what fairness to the paper needs. The suite's paths start from
    `folder`, and the others from the current one."""
    asked = [(listed, folder) for listed in suite.methods] if chosen is None else []
    for wanted in [*(chosen or ()), *added]:
        asked += [pair for pair in _listed_as(wanted, suite, folder) if pair not in asked]
    asked = _told_apart(asked)
    methods = [find_method(listed.method) for listed, _ in asked]
    present = {listed.method for listed, _ in asked}
    needed = [
        name for name in (*_sources_of_optima(suite), *companions(methods)) if name not in present
    ]
    if taken := set(needed) & {listed.name for listed, _ in asked}:
        raise InputError(f"the label {taken.pop()} is the name of a built-in method")
    asked += [(ListedMethod(method=name), folder) for name in needed if name != KNOWN]

    runs = instances * sum(listed.combinations * listed.repeats for listed, _ in asked)
    if runs > MAX_RUNS:
        raise InputError(f"the suite has up to {runs:,} runs, and the limit is {MAX_RUNS:,}")
    entries = {KNOWN: Entry(method=KNOWN, label=KNOWN)} if KNOWN in needed else {}
    for listed, home in asked:
        for entry in listed.entries(home):
            if entries.setdefault(entry.label, entry) is not entry:
                raise InputError(f"two methods of the suite have the same label, {entry.label}")
            _require_time_for(entry, suite)
    return list(entries.values())


def _sources_of_optima(suite: Suite) -> list[str]:
    """A library brings its own."""
    return sorted({"exact" if block.library is None else KNOWN for block in suite.instances})


def _listed_as(wanted: Named, suite: Suite, folder: Path) -> list[tuple[ListedMethod, Path]]:
    """The suite's methods of this name, or else a new one; each with the folder for its path."""
    if callable(wanted):
        return [(ListedMethod(method=place_of(wanted), label=name_of(wanted)), Path())]
    as_given = ListedMethod(method=wanted)
    in_suite = [
        (listed, folder)
        for listed in suite.methods
        if listed.name == wanted or (listed.method, listed.name) == (wanted, as_given.name)
    ]
    return in_suite or [(as_given, Path())]


def _told_apart(asked: list[tuple[ListedMethod, Path]]) -> list[tuple[ListedMethod, Path]]:
    """An absolute path is labelled by its file's name, and by its folder's too if it must be."""
    names = Counter(listed.name for listed, _ in asked)
    apart = []
    for listed, home in asked:
        if names[listed.name] > 1 and is_absolute(listed.method) and not listed.label:
            label = f"{Path(listed.method).parent.name}/{listed.name}"
            listed = listed.model_copy(update={"label": label})
        apart.append((listed, home))
    return apart


def _require_time_for(entry: Entry, suite: Suite) -> None:
    own_limit = entry.parameters.get("time_limit")
    if isinstance(own_limit, int | float) and own_limit > suite.time_limit:
        raise InputError(
            f"{entry.label} asks for a time_limit of {own_limit:g} s, but every run is "
            f"stopped at the suite's {suite.time_limit:g} s"
        )
