"""Copies of the files that the user has named. Any other is recorded by its digest alone.

Each copy is `sources/DIGEST/NAME`, so that two files of one name can both be kept.
"""

import glob
import logging
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from wflopt.benchmarks.archive.store import LeftOut, Manifest, Sources
from wflopt.benchmarks.provenance.digests import digest
from wflopt.benchmarks.provenance.places import Places
from wflopt.benchmarks.provenance.used_files import digest_of, is_users
from wflopt.benchmarks.provenance.user_functions import anchored, names_a_function
from wflopt.benchmarks.suites.suite import Suite
from wflopt.core import InputError
from wflopt.core.display import printable
from wflopt.files.new_files import replacing
from wflopt.solvers.plugins.loading import file_of

SOURCES, SUITE_COPY = "sources", "suite.toml"
HOW_TO_INCLUDE = (
    'To store one that may be shared, list it in the suite, as in include = ["helpers/*.py"], '
    "and run bench again"
)
_NOT_NAMED = "the suite does not include it"
_DIGEST = re.compile("[0-9a-f]{16}")
_MOST_LISTED = 20
_log = logging.getLogger("wflopt")


def function_files(suite: Suite, home: Path) -> list[Path]:
    """Those of the suite's families and constraints, but for installed ones."""
    names = [block.constraints or "" for block in suite.instances]
    names += [listed.family for block in suite.instances for listed in block.families]
    files = (file_of(anchored(name, home)) for name in filter(names_a_function, names))
    return list(filter(is_users, dict.fromkeys(files)))


def included_files(suite: Suite, home: Path, folder: Path) -> list[Path]:
    """Those that `include` lists, outside the sweep's own `folder`."""
    files: list[Path] = []
    for pattern in suite.include:
        search = glob.escape(pattern) if (home / pattern).exists() else pattern
        if (home / pattern).is_dir():
            search += "/**"
        found = glob.glob(search, root_dir=home, recursive=True)  # noqa: PTH207 (it may be absolute)
        matches = [
            path
            for path in sorted(home.resolve() / match for match in found)
            if path.is_file()
            and "__pycache__" not in path.parts  # Bytecode holds its source's absolute path.
            and not path.resolve().is_relative_to(folder.resolve())
        ]
        if not matches:
            raise InputError(f"include: no file matches {home / pattern}")
        files += matches
    return files


def copy_path(folder: Path, name: str, file_digest: str) -> Path:
    return folder / SOURCES / file_digest / PurePosixPath(name).name


def copy_files(folder: Path, paths: Iterable[Path], places: Places) -> dict[str, str]:
    """Returns their digests, by name."""
    copied = {}
    for path in paths:
        name, content = places.name_of(path), path.read_bytes()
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


def left_out(files: Mapping[str, str], lists: list[Sources], places: Places) -> dict[str, LeftOut]:
    """Of these files, given by name with their digests, those of which no list has a copy."""
    copies = {file_digest for sources in lists for file_digest in sources.copied.values()}
    return {
        name: LeftOut(digest=file_digest, why=_NOT_NAMED, path=places.as_in_the_suite(name))
        for name, file_digest in files.items()
        if _DIGEST.fullmatch(file_digest) and file_digest not in copies
    }


def private_folder(folder: Path) -> Path:
    """Beside a sweep's folder, for what must neither stay in it nor be lost."""
    return folder.resolve().with_name(f"{folder.resolve().name}-private")


def set_aside(copy: Path, folder: Path) -> Path:
    home = private_folder(folder) / digest_of(copy)
    home.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(copy, home))


def save_edited_copies(folder: Path, manifest: Manifest) -> None:
    """A user may take a copy for the original, and a resume writes the copies anew."""
    written = {copy_path(folder, name, digest): digest for name, digest in manifest.copies()}
    if manifest.suite_digest:
        written[folder / SUITE_COPY] = manifest.suite_digest
    for copy, as_written in written.items():
        if copy.is_file() and digest_of(copy) != as_written:
            saved = printable(set_aside(copy, folder))
            _log.warning("%s is only a copy. Its edits are kept in %s", printable(copy), saved)


def remove_unused(folder: Path, manifest: Manifest) -> None:
    """An earlier version of a file may hold what its author has since taken out."""
    used = {copy_path(folder, name, file_digest) for name, file_digest in manifest.copies()}
    for copies in (folder / SOURCES).glob("[0-9a-f]" * 16):
        for copy in set(copies.iterdir()) - used:
            copy.unlink()
        if not any(copies.iterdir()):
            copies.rmdir()


def say_what_is_copied(folder: Path, manifest: Manifest, *, own_suite: bool) -> None:
    copied = sorted({PurePosixPath(name).name for name, _ in manifest.copies()})
    if own_suite:
        copied.insert(0, "the suite with its parameters and comments")
    if copied:
        _log.warning("Copied into %s: %s.", printable(folder), printable(", ".join(copied)))


def say_what_is_left_out(manifest: Manifest) -> None:
    """Of what the methods have read. The instances are stored, so a replay needs no more."""
    if paths := manifest.left_out():
        _log.warning(
            "Read by a method, and recorded by digest alone: %s. A replay elsewhere lacks such "
            "files. %s.",
            listed(paths),
            HOW_TO_INCLUDE,
        )


def listed(names: Iterable[str]) -> str:
    ordered = sorted(set(names))
    more = len(ordered) - _MOST_LISTED
    shown = printable(", ".join(ordered[:_MOST_LISTED]))
    return f"{shown} and {more:,} more" if more > 0 else shown
