"""A digest of a method's code and settings, so that a sweep can tell when they have changed."""

from contextlib import closing
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from wflopt.benchmarks.provenance.digests import digest, json_digest
from wflopt.benchmarks.suites.entries import Entry
from wflopt.benchmarks.sweep.pool import or_current
from wflopt.core import InputError
from wflopt.solvers.plugins.loading import file_of
from wflopt.solvers.run.calling import load_method
from wflopt.solvers.run.worker import Worker

_OUR_PACKAGES = ("core", "closed_form", "formulations", "solvers", "planning")
"""The code that decides a run's result, whoever wrote the method."""


class Fingerprint(NamedTuple):
    digest: str
    file: Path | None = None
    """That of a user's method."""


def fingerprints(entries: list[Entry], megabytes: float, folder: Path) -> dict[str, Fingerprint]:
    """By label. A user's method that cannot be loaded is refused here, before anything runs,
    unless it is a submission."""

    def of(entry: Entry) -> Fingerprint:
        if entry.submission or not entry.is_plugin:
            return _fingerprint(entry)
        with closing(Worker(or_current(folder))) as worker:
            return worker.load(entry.label, partial(_fingerprint, entry), megabytes)

    return {one.label: of(one) for one in entries}


def _fingerprint(entry: Entry) -> Fingerprint:
    """This loads a user's method, other than a submission, so call it in a fresh worker. Other
    files that the method reads or imports are followed as it runs, by `used_files`."""
    parts = [_our_code(), entry.parameters, entry.warm_up, entry.method.rpartition(":")[2]]
    if not entry.is_plugin:
        return Fingerprint(json_digest(parts))
    if not entry.submission:
        load_method(entry.as_method())
    if not (file := file_of(entry.method)).is_file():
        raise InputError(f"{file}: no such file")
    return Fingerprint(json_digest([*parts, digest([file.read_bytes()])]), file)


@cache
def _our_code() -> str:
    folders = (Path(import_module(f"wflopt.{name}").__path__[0]) for name in _OUR_PACKAGES)
    files = (file for folder in folders for file in sorted(folder.rglob("*.py")))
    return json_digest([file.read_text(encoding="utf-8") for file in files])
