"""The user's files and variables that a method's runs rest on, as digests of what they held."""

import importlib.util
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from wflopt.benchmarks.provenance.digests import digest_of, json_digest
from wflopt.solvers.plugins.file_watch import STANDARD_LIBRARY, Use, modified_at

UNSETTLED = "changed during the sweep"
"""In place of a digest. No content matches it, so the method runs again."""
_NOT_LOCAL = re.compile(
    r"[/\\](site|dist)-packages([/\\]|$)|python\d+\.zip$|\.nb[ic]$"
    r"|^/(proc|sys|dev|etc|(usr/)?(share|s?bin|lib|lib64))/"
)
"""Installed packages, Numba's caches, and the system's own files."""
OUR_PACKAGES = (
    *("benchmarks", "claims", "closed_form", "core", "files", "formulations", "lessons"),
    *("planning", "plots", "solvers", "training"),
)
_OF_A_PACKAGE = {".py", ".html", ".css", ".js"}
_CODE = {".py", ".sh", ".jl", ".R", ".m", ".jar", ".so", ".dylib", ".dll", ".pyd", ".exe"}
_QUOTED_NAME = re.compile(rb"""["'](_*[A-Za-z]\w*)["']""")


def variables_digest(files: Iterable[Path]) -> str:
    """Of the environment variables whose names stand in quotes in these Python files. No hook
    hears of a variable being read, and the whole environment differs from shell to shell."""
    names: set[str] = set()
    for file in files:
        if file.suffix == ".py":
            with suppress(OSError):
                names.update(map(bytes.decode, _QUOTED_NAME.findall(file.read_bytes())))
    return json_digest({name: os.environ[name] for name in names if name in os.environ})


def code_digest(folder: Path) -> str:
    """Of the scripts, libraries and programs in a folder and two levels below it."""
    paths = (path for pattern in ("*", "*/*", "*/*/*") for path in folder.glob(pattern))
    names = {path.relative_to(folder).as_posix(): path for path in paths if _is_code(path)}
    return json_digest({name: digest_of(path) for name, path in names.items() if name[0] != "."})


@cache
def our_code(packages: tuple[str, ...]) -> str:
    """A digest of these packages of wflopt."""
    files = (file for name in packages for file in sorted(_folder_of(f"wflopt.{name}").rglob("*")))
    return json_digest([file.read_text("utf-8") for file in files if file.suffix in _OF_A_PACKAGE])


def _is_code(path: Path) -> bool:
    is_a_program = sys.platform != "win32" and os.access(path, os.X_OK) and path.is_file()
    return is_a_program or path.suffix in _CODE


def merged(known: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """Two workers may have read one file before and after an edit."""
    return known | {
        path: digest if known.get(path, digest) == digest else UNSETTLED
        for path, digest in new.items()
    }


def is_users(path: str | Path) -> bool:
    """Imports and tracebacks also read Python's files, the system's, and those of wflopt."""
    text = str(path)
    of_python = (STANDARD_LIBRARY, sys.executable)
    if "\0" in text or text.startswith(of_python) or _NOT_LOCAL.search(text):
        return False
    return not os.path.realpath(text).startswith(_our_folders())


@cache
def _our_folders() -> tuple[str, ...]:
    names = ["wflopt", *(f"wflopt.{name}" for name in OUR_PACKAGES)]
    return tuple(f"{_folder_of(name)}{os.sep}" for name in names)


def _folder_of(package: str) -> Path:
    """This does not import it."""
    spec = importlib.util.find_spec(package)
    return Path(str(spec and spec.origin)).resolve().parent


@dataclass(frozen=True)
class Inputs:
    files: dict[str, str] = field(default_factory=dict)
    """By path, their digests. A path is relative if the file was opened so from the folder in
    which the sweep runs, since another current folder then means another file."""
    leaves_python: bool = False
    """The code has started a program or loaded compiled code, which may read other files."""


class FileLog:
    """The reading end of the log that `file_watch` writes for one process and its pools."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        """The current one of that process."""
        descriptor, self.path = tempfile.mkstemp(prefix="wflopt-files-")
        self.lines = os.fdopen(descriptor, "rb")
        self.started = modified_at(self.path) or 0
        self.outputs: set[Path] = set()
        self.leaves_python = False

    def new_inputs(self) -> Inputs:
        """The files first read since the last call, less those that the code made itself."""
        uses = list(map(_use_in, self.lines.readlines()))
        written = {Path(use.folder, use.path) for use in uses if use.kind == "written"}
        files, had_left = {}, self.leaves_python
        for use in uses:
            place = Path(use.folder, use.path)
            if place in self.outputs or not is_users(place):
                continue
            if use.kind == "leaves Python":
                self.leaves_python = True
            elif self._is_output(use, place, written):
                self.outputs.add(place)
            else:
                is_relative = not Path(use.path).is_absolute() and Path(use.folder) == self.folder
                is_settled = modified_at(place) == use.modified
                path = use.path if is_relative else str(place)
                files[path] = digest_of(place) if is_settled else UNSETTLED
        return Inputs(files, self.leaves_python and not had_left)

    def _is_output(self, use: Use, place: Path, written: set[Path]) -> bool:
        modified = modified_at(place)
        is_a_new_cache = use.modified is None and place in written
        was_scratch = use.modified is not None and modified is None
        is_from_a_program = self.leaves_python and (modified or 0) >= self.started
        return use.kind == "written" or is_a_new_cache or was_scratch or is_from_a_program

    def close(self) -> None:
        self.lines.close()
        Path(self.path).unlink(missing_ok=True)


def _use_in(line: bytes) -> Use:
    """Reading cached bytecode counts as reading its source."""
    use = Use(*json.loads(line))
    if use.kind == "read" and use.path.endswith(".pyc"):
        with suppress(ValueError):
            source = importlib.util.source_from_cache(use.path)
            return use._replace(path=source, modified=modified_at(Path(use.folder, source)))
    return use
