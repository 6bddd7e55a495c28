"""Noting which local files a user's code uses, so that a sweep can tell when one has changed.

Python's audit hooks report every `open`. A process that is asked to watch appends a line to a log
for each new file, and the pools that it starts inherit the request through the environment.
"""

import contextlib
import functools
import importlib.util
import json
import os
import re
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

LOG_VARIABLE = "WFLOPT_FILE_LOG"
"""The environment variable that names the log."""
_INSTALLED = re.compile(
    r"[/\\](site|dist)-packages([/\\]|$)|python\d+\.zip$|^/(proc|sys|dev)/|\.nb[ic]$"
)
"""Packages, the system's live files, and Numba's caches."""
_pause = threading.local()


class Use(NamedTuple):
    kind: Literal["read", "written", "argument"]
    """An argument was named on a program's command line, as its input or as its output."""
    path: str
    """Relative if it was opened so, since another current folder then means another file."""
    stamp: str


def stamp_of(path: str) -> str:
    """Changes when the file is written, and is quick enough to take inside a timed run."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return "absent"
    return f"{status.st_mtime_ns} {status.st_size}"


@contextlib.contextmanager
def paused() -> Iterator[None]:
    before, _pause.active = getattr(_pause, "active", False), True
    try:
        yield
    finally:
        _pause.active = before


def start_if_asked() -> None:
    if log := os.environ.get(LOG_VARIABLE):
        watcher = _Watcher(log)
        sys.addaudithook(watcher.hear)
        # `if path.exists(): read it` depends on an absent file too, but raises no audit event.
        for owner, test in (
            (os.path, "exists"),
            (os.path, "isfile"),
            (Path, "exists"),
            (Path, "is_file"),
        ):
            setattr(owner, test, watcher.noting_misses(getattr(owner, test)))


class _Watcher:
    def __init__(self, log: str) -> None:
        self.log = os.open(log, os.O_WRONLY | os.O_APPEND)
        self.home = Path.cwd()
        self.library = sysconfig.get_path("stdlib") + os.sep
        self.seen: set[tuple[str, str]] = set()

    def hear(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open":
            path, _, flags = details
            replaced = flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL)
            self.note("written" if replaced else "read", path)
        elif event == "sqlite3.connect":
            self.note("read", details[0])
        elif event in ("os.listdir", "os.scandir"):
            # Imports list every folder on the path, and gain nothing from a new file there.
            if "importlib" not in sys._getframe(1).f_code.co_filename:
                self.note("read", details[0] or ".")
        elif event == "subprocess.Popen":
            self.note_command(details[1], details[2])
        elif event == "os.system":
            self.note_command(details[0], None)

    def noting_misses(self, test: Callable[..., bool]) -> Callable[..., bool]:
        @functools.wraps(test)
        def noting(path: Any, **keywords: Any) -> bool:
            found = test(path, **keywords)
            if not found:
                self.note("read", path)
            return found

        return noting

    def note_command(self, command: Any, folder: Any) -> None:
        parts = command if isinstance(command, list | tuple) else [command]
        arguments = [os.fsdecode(part) for part in parts]
        words = [word for argument in arguments for word in re.split(r"[\s=<\"']+", argument)]
        for word in {*arguments, *words}:
            path = os.path.join(os.fsdecode(folder or ""), word)  # noqa: PTH118
            with paused():
                is_file = os.path.isfile(path)  # noqa: PTH113 (Path raises on a long word)
            if is_file:
                self.note("argument", path)

    def note(self, kind: Any, given: Any) -> None:
        if getattr(_pause, "active", False) or not isinstance(given, str | bytes | os.PathLike):
            return
        with paused():
            path = os.fsdecode(given)
            if Path.cwd() != self.home:
                path = str(Path(path).absolute())
            if path.endswith(".pyc") and "__pycache__" in path:
                with contextlib.suppress(ValueError):
                    path = importlib.util.source_from_cache(path)
            if (kind, path) in self.seen or path.startswith(self.library):
                return
            self.seen.add((kind, path))
            if not _INSTALLED.search(path):
                line = json.dumps(Use(kind, path, stamp_of(path))) + "\n"
                os.write(self.log, line.encode())
