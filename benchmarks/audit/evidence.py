"""A sweep's folder, read for an audit. Whatever cannot be read becomes a finding."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.instances import (
    StoredInstance,
    instance_named_by,
    read_instances,
)
from wflopt.benchmarks.archive.store import Manifest, Record
from wflopt.benchmarks.audit.findings import Finding
from wflopt.core import InputError, Instance
from wflopt.solvers.base.method import Method
from wflopt.solvers.methods.registry import METHODS, find_method


@dataclass(frozen=True)
class Evidence:
    folder: Path
    manifest: Manifest
    log: list[Record]
    """Every run that was ever stored, in that order."""
    instances: dict[str, StoredInstance]

    @classmethod
    def read(cls, folder: Path, manifest: Manifest, findings: list[Finding]) -> "Evidence":
        log, damage = store.read_log(folder)
        findings += [Finding(cause, store.LOG) for cause in damage]
        instances = {}
        if manifest.format >= store.FIRST_WITH_ARCHIVE:
            try:
                instances = read_instances(folder)
            except InputError as error:
                findings.append(Finding(str(error)))
        return cls(folder, manifest, log, instances)

    @property
    def has_archive(self) -> bool:
        return self.manifest.format >= store.FIRST_WITH_ARCHIVE

    @cached_property
    def runs(self) -> list[Record]:
        """Those that a report counts."""
        return store.current_records(self.log, self.manifest)

    @cached_property
    def runs_on(self) -> dict[str, list[Record]]:
        """By the instance's name."""
        groups = defaultdict(list)
        for run in self.runs:
            groups[run.instance].append(run)
        return dict(groups)

    def method(self, label: str) -> Method | None:
        """Its row, for which nothing is loaded. None if this wflopt has no such method."""
        name = str(self.manifest.methods[label].entry.get("method", label))
        return find_method(name) if ":" in name or name in METHODS else None

    def instance(self, name: str) -> Instance:
        """Raises InputError if it cannot be made."""
        if not self.has_archive:
            return instance_named_by(self.runs_on[name][0])
        if name not in self.instances:
            raise InputError("the folder does not hold this instance")
        return self.instances[name].instance(self.folder, self.manifest.digests.get(name))
