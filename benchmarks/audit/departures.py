"""Where a sweep is not what its suite lists. A flag of `bench` or an edit of the suite between
two commands can be the cause, so none of this is false, but a referee should know of it."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from wflopt.benchmarks.archive.store import Manifest, StoredMethod
from wflopt.benchmarks.provenance.places import each_text
from wflopt.benchmarks.suites.entries import ListedMethod
from wflopt.benchmarks.suites.suite import Suite


def departures(suite: Suite, manifest: Manifest) -> Iterator[str]:
    """Lines for the list of what was not checked."""
    for name in ("seed", "time_limit"):
        if (used := getattr(manifest, name)) != (listed := getattr(suite, name)):
            yield f"why the {name} is {used}, where the suite says {listed}"
    not_run = []
    for method in suite.methods:
        points = {
            label: stored
            for label, stored in manifest.methods.items()
            if stored.entry.get("listed_as") == method.name
        }
        if not points:
            not_run.append(method.name)
        elif (lacking := method.combinations - len(points)) > 0:
            yield (
                f"{lacking:,} of the {method.combinations:,} points of the grid of {method.name}, "
                "which the sweep does not have"
            )
        for label, stored in points.items():
            if stored.reported and (unlike := list(_differences(stored, method))):
                yield f"why {label} differs from the suite in its {' and '.join(unlike)}"
    if not_run:
        yield f"methods of the suite that were not run: {', '.join(not_run)}"


def _differences(stored: StoredMethod, listed: ListedMethod) -> Iterator[str]:
    if _short(stored.entry.get("method")) != _short(listed.method):
        yield "function"
    if stored.repeats != listed.repeats:
        yield "repeats"
    allowed = {name: [value] for name, value in listed.parameters.items()} | listed.grid
    used = stored.entry.get("parameters", {})
    same_names = isinstance(used, dict) and used.keys() == allowed.keys()
    if not same_names or any(_short(used[name]) not in _short(allowed[name]) for name in used):
        yield "parameters"


def _short(value: Any) -> Any:
    """The suite's copy and the sweep name a file from different folders."""
    return each_text(value, lambda text: PurePath(text).name)
