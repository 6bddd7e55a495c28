"""Noting which files a user's code uses, so that a sweep can tell when one has changed.

Python tells an audit hook of each file that it opens, but not of those that another program or
compiled code opens. So the hook also notes when such code is called. Each note is a line in a log.
"""

import itertools
import json
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from wflopt.solvers.plugins.pools import call_in_new_processes

STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
Kind = Literal["read", "written", "leaves Python"]
"""The last is said of a file that is compiled code, loads some, or starts a program."""


class Use(NamedTuple):
    kind: Kind
    path: str
    """As it was given."""
    folder: str
    """The current one."""
    modified: int | None


def modified_at(path: str | Path) -> int | None:
    """None if there is no such file. Unlike a digest, this is quick enough for a timed run."""
    with suppress(OSError, ValueError):
        return Path(path).stat().st_mtime_ns
    return None


class _Log:
    def __init__(self, path: str) -> None:
        self.descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        self.noted: set[tuple[Kind, str, str]] = set()

    def note(self, kind: Kind, given: object) -> None:
        if not isinstance(given, str | bytes | os.PathLike):
            return
        with suppress(OSError):  # The current folder may be gone, and the user's code must go on.
            path, folder = os.fsdecode(given), str(Path.cwd())
            if (kind, path, folder) not in self.noted:
                self.noted.add((kind, path, folder))
                line = json.dumps(Use(kind, path, folder, modified_at(path)))
                os.write(self.descriptor, f"{line}\n".encode())

    def close(self) -> None:
        os.close(self.descriptor)


_logs: list[_Log] = []


def watch(log_path: str) -> None:
    """This process for the rest of its life, and its process pools."""
    _add_hook()
    _logs.append(_Log(log_path))
    call_in_new_processes(watch, itertools.repeat(log_path))


@contextmanager
def watching(log_path: str) -> Iterator[None]:
    """This process, for the time of the block."""
    _add_hook()
    with closing(_Log(log_path)) as log:
        _logs.append(log)
        try:
            yield
        finally:
            _logs.remove(log)


@cache
def _add_hook() -> None:
    """Once, since Python cannot take a hook away."""
    sys.addaudithook(_hear)


def _hear(event: str, details: tuple[Any, ...]) -> None:
    for log in _logs:
        if event == "open":
            path, _, flags = details
            log.note("written" if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL) else "read", path)
        elif event == "sqlite3.connect":
            log.note("read", details[0])
        elif event in ("os.listdir", "os.scandir") and not _is_importing():
            log.note("read", details[0] or ".")
        elif event == "import":  # It names a file only for a compiled extension.
            log.note("read", details[1])
            log.note("leaves Python", details[1])
        elif event == "ctypes.dlopen":
            log.note("read", details[0])
            log.note("leaves Python", _caller())
        elif event in ("subprocess.Popen", "os.system", "os.posix_spawn"):
            log.note("leaves Python", _caller())
        if event == "subprocess.Popen":
            for path in _files_among(arguments=details[1], folder=details[2]):
                log.note("read", path)


def _is_importing() -> bool:
    """Imports list every folder on the path, and gain nothing from a new file there."""
    return "importlib" in sys._getframe(2).f_code.co_filename


def _caller() -> str | None:
    """The file whose code has called the standard library."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1)))
    passed_over = (STANDARD_LIBRARY, "<frozen", __file__)
    return next((file for file in files if not file.startswith(passed_over)), None)


def _files_among(arguments: Any, folder: Any) -> Iterator[Path]:
    for argument in arguments if isinstance(arguments, list) else ():
        path = Path(os.fsdecode(folder or ""), os.fsdecode(argument))
        if os.path.isfile(path):  # noqa: PTH113 (Path raises on a long word)
            yield path
