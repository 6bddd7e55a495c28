"""`report.json`: how the report in a folder was made, and whether it still stands.

This imports neither pandas nor Matplotlib, so that a `bench` with nothing to do need not.
"""

import json
import shlex
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.arrays import ARRAYS
from wflopt.benchmarks.archive.instances import INSTANCES
from wflopt.benchmarks.provenance.digests import digest_of, json_digest
from wflopt.benchmarks.provenance.used_files import OUR_PACKAGES, our_code
from wflopt.core import InputError
from wflopt.core.display import printable
from wflopt.files.json_files import validated
from wflopt.files.text_files import reading

INDEX = "report.json"
FOLDER = "\0"
"""Stands for the sweep's folder, which no file names. No printable text has this character."""
_LIBRARIES = ("wflopt", "numpy", "scipy", "pandas", "matplotlib", "jinja2", "rich")
_InTheFolder = Annotated[
    str, StringConstraints(pattern=r"^(tables/)?[\w.-]+\.(tex|pdf|png|csv|md|html)$")
]


class Choices(BaseModel):
    """The arguments of `report`, which hold for later reports too."""

    against: str | None = None
    earlier_against: list[str] = []
    x: str | None = None
    style: str = "screen"

    @property
    def baselines(self) -> list[str]:
        """Every method that `against` has named, the latest last."""
        return [*self.earlier_against, *filter(None, [self.against])]

    def with_flags(self, against: str | None, x: str | None, style: str | None) -> "Choices":
        against = against or self.against
        earlier = [method for method in self.baselines if method != against]
        return Choices(
            against=against, earlier_against=earlier, x=x or self.x, style=style or self.style
        )


class Index(Choices):
    parts: list[_InTheFolder] = []
    """The report's files. One that the next report lacks would be stale."""
    digests: dict[str, str] = {}
    """Of each as it was written, by which an edit shows."""
    summary: str = ""
    contradictions: list[str] = []
    """These two are as in `Report`."""
    seal: str = ""
    """One digest of the other fields, and of all that the report rests on."""

    def seal_on(self, basis: str) -> str:
        return json_digest([basis, self.model_dump(exclude={"seal"})])


def read_index(folder: Path) -> Index:
    if not (folder / INDEX).is_file():
        return Index()
    with reading(folder / INDEX) as file:
        try:
            return validated(Index, json.load(file))
        except (json.JSONDecodeError, InputError) as error:
            raise InputError(f"this is not what `report` wrote, so delete it: {error}") from None


def basis_of(folder: Path, manifest: store.Manifest) -> str:
    """A digest of all that a report rests on, apart from its choices."""
    plan = manifest.model_dump_json(exclude={"earlier_results"})  # That is of the report itself.
    files = [digest_of(folder / name) for name in (store.LOG, store.POINTS, INSTANCES, ARRAYS)]
    return json_digest([plan, files, our_code(OUR_PACKAGES), list(map(version, _LIBRARIES))])


def standing_report(folder: Path) -> Index | None:
    """That of the folder's report, if making it again would change nothing."""
    index = read_index(folder)
    if index.seal != index.seal_on(basis_of(folder, store.read_manifest(folder))):
        return None
    is_whole = all(digest_of(folder / name) == digest for name, digest in index.digests.items())
    return index if is_whole else None


def with_folder(summary: str, folder: Path) -> str:
    """In its commands, as a shell needs it."""
    name = f"./{folder}" if str(folder).startswith("-") else str(folder)
    return summary.replace(FOLDER, printable(shlex.quote(name)))
