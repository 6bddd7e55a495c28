"""A digest of a method's code and settings, so that a sweep can tell when they have changed."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wflopt.benchmarks.provenance.digests import digest, json_digest
from wflopt.benchmarks.provenance.used_files import our_code
from wflopt.benchmarks.suites.entries import Entry
from wflopt.benchmarks.sweep.pool import or_current
from wflopt.core import InputError
from wflopt.core.progress import each
from wflopt.solvers.plugins.loading import file_of
from wflopt.solvers.run.calling import load_method
from wflopt.solvers.run.worker import Worker

_SOLVING = ("core", "closed_form", "formulations", "solvers", "planning")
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

    return {one.label: of(one) for one in each(entries, "methods loaded")}


def _fingerprint(entry: Entry) -> Fingerprint:
    """This loads a user's method, other than a submission, so call it in a fresh worker. Other
    files that the method reads or imports are followed as it runs, by `used_files`."""
    parts = [our_code(_SOLVING), entry.parameters, entry.warm_up, entry.method.rpartition(":")[2]]
    if not entry.is_plugin:
        return Fingerprint(json_digest(parts))
    if not entry.submission:
        load_method(entry.as_method())
    if not (file := file_of(entry.method)).is_file():
        raise InputError(f"{file}: no such file")
    return Fingerprint(json_digest([*parts, digest([file.read_bytes()])]), file)
