"""Copies of the files that the user has named. Any other is recorded by its digest alone.

Each copy is `sources/DIGEST/NAME`, so that two files of one name can both be kept.
"""

import logging
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from wflopt.benchmarks.archive.store import LeftOut, Manifest, Sources, StoredMethod
from wflopt.benchmarks.provenance.digests import DIGEST, digest, digest_of
from wflopt.benchmarks.provenance.paths import METHOD, Project
from wflopt.core import InputError
from wflopt.core.display import listed, printable
from wflopt.files.new_files import replacing

SOURCES, SUITE_COPY = "sources", "suite.toml"
HOW_TO_INCLUDE = (
    'To store one that may be shared, list it in the suite, as in include = ["helpers/*.py"], '
    "and run bench again"
)
_MOST_LISTED = 20
_log = logging.getLogger("wflopt")


def copy_path(folder: Path, name: str, file_digest: str) -> Path:
    return folder / SOURCES / file_digest / PurePosixPath(name).name


def copy_files(folder: Path, paths: Iterable[Path], project: Project) -> dict[str, str]:
    """Returns their digests, by name."""
    copied = {}
    for path in paths:
        name, content = project.name_of(path), path.read_bytes()
        copied[name] = digest([content])
        if digest_of(copy := copy_path(folder, name, copied[name])) != copied[name]:
            copy.parent.mkdir(parents=True, exist_ok=True)
            with replacing(copy) as draft:
                draft.write_bytes(content)
    return copied


def read_copy(folder: Path, name: str, file_digest: str) -> bytes:
    """Raises InputError unless the copy is there, as it was written."""
    path = copy_path(folder, name, file_digest)
    shown = path.relative_to(folder).as_posix()
    if not path.is_file():
        raise InputError(f"the copy {shown} is missing")
    if digest([content := path.read_bytes()]) != file_digest:
        raise InputError(f"the copy {shown} has been changed or damaged")
    return content


def left_out(files: Mapping[str, str], copied: set[str], project: Project) -> dict[str, LeftOut]:
    """Of these files, given by name with their digests, those whose digest is not `copied`."""
    return {
        name: LeftOut(digest=file_digest, path=project.as_in_the_suite(name))
        for name, file_digest in files.items()
        if re.fullmatch(DIGEST, file_digest) and file_digest not in copied
    }


def save_unique_copies(folder: Path, manifest: Manifest, project: Project) -> None:
    """A resume writes the copies anew, so any that may be the last of its text goes beside the
    folder. A user may have taken one for the original, and edited it."""
    written = {copy_path(folder, name, digest): digest for name, digest in manifest.copies()}
    if manifest.suite_digest:
        written[folder / SUITE_COPY] = manifest.suite_digest
    orphans = {copy_path(folder, *copy) for copy in _without_an_original(manifest, project)}
    for copy in filter(Path.is_file, written):
        if digest_of(copy) != written[copy]:
            _save_beside(folder, copy, "is only a copy. Its edits are kept")
            copy.unlink()
        elif copy in orphans:
            _save_beside(folder, copy, "is gone from the project or has changed, so it is kept")


def withdraw_copies(folder: Path, method: StoredMethod, project: Project) -> None:
    """Of a method that has left the report, and so is not to be sent with the folder."""
    for name, file_digest in method.sources.copied.items():
        copy = copy_path(folder, name, file_digest)
        if copy.is_file() and not _project_of(method.origin, project).file_at(name).is_file():
            _save_beside(folder, copy, "is gone from the project, so it is kept")
    method.sources = Sources()


def _save_beside(folder: Path, copy: Path, why: str) -> None:
    aside = Path(f"{folder.resolve()}-private", digest_of(copy))
    aside.mkdir(parents=True, exist_ok=True)
    _log.warning("%s %s in %s", printable(copy), why, printable(shutil.copy(copy, aside)))


def _project_of(origin: str | None, project: Project) -> Project:
    return Project({METHOD: project.file_at(origin), **project.folders}) if origin else project


def _without_an_original(manifest: Manifest, project: Project) -> Iterator[tuple[str, str]]:
    """Among the copies of wflopt 0.1.0, which took whatever its code read."""
    if manifest.included is not None:
        return
    of_methods = [(method.sources, method.origin) for method in manifest.methods.values()]
    for sources, origin in [(manifest.sources, None), *of_methods]:
        for name, file_digest in sources.copied.items():
            if digest_of(_project_of(origin, project).file_at(name)) != file_digest:
                yield name, file_digest


def remove_unused(folder: Path, manifest: Manifest) -> None:
    """An earlier version of a file may hold what its author has since taken out."""
    used = {copy_path(folder, *copy) for copy in manifest.copies()}
    removed = set()
    for home in sorted((folder / SOURCES).glob("[0-9a-f]" * 16 + "/")):
        for path in set(filter(Path.is_file, home.rglob("*"))) - used:
            if digest_of(path) == home.name:
                removed.add(path.name)
            else:
                _save_beside(folder, path, "is not one of the sweep's copies, so it is kept")
            path.unlink()
        if all(copy.parent != home for copy in used):
            shutil.rmtree(home)
    if gone := removed - {copy.name for copy in used}:
        said = "This command does not name these files, so their copies are taken out of %s: %s."
        _log.warning(said, printable(folder), in_words(gone))


def in_words(files: Iterable[str]) -> str:
    return printable(listed(sorted(set(files)), _MOST_LISTED))
