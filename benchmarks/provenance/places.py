"""Naming files without absolute paths, which hold on one machine only and tell of its user.

A name that must lead back to its file starts from an anchor, a folder that a later command knows
too, as in `<method>/helper.py`. One that is only read by people is cut down to its last part.
"""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wflopt.benchmarks.provenance.digests import json_digest

METHOD, SUITE, SWEEP, CURRENT = "<method>", "<suite>", "<sweep>", "<current>"
"""The project's folders: those of the method's file, the suite and the sweep, and the current."""
PYTHON, HOME, ROOT = "<python>", "<home>", "<root>"
"""The machine's folders. From these, each folder on the way is named by a digest."""
ANCHORS = (METHOD, SUITE, SWEEP, CURRENT, PYTHON, HOME, ROOT)


def is_absolute(text: str) -> bool:
    """A text such as `/` or `/s` is more likely a separator or a unit than a path."""
    return "\n" not in text and Path(text).is_absolute() and len(Path(text).parts) > 2


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A value as JSON holds it, with every text in it changed."""
    if isinstance(value, Mapping):
        return {key: each_text(entry, change) for key, entry in value.items()}
    if isinstance(value, list):
        return [each_text(entry, change) for entry in value]
    return change(value) if isinstance(value, str) else value


def texts_in(value: Any) -> Iterator[str]:
    """Every text in a value as JSON holds it."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for entry in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(entry)


def shortened(value: Any) -> Any:
    """With each absolute path cut down to its last part."""
    return each_text(value, lambda text: Path(text).name if is_absolute(text) else text)


def has_anchor(name: str) -> bool:
    """A path that was opened from the current folder has none."""
    return name.partition("/")[0] in ANCHORS


@dataclass(frozen=True)
class Places:
    project: Mapping[str, Path]
    """By anchor, those of the project's folders that exist. The earlier are preferred."""
    given: tuple[Path, ...] = ()
    """The absolute paths among a method's parameters."""

    @classmethod
    def of_sweep(cls, folder: Path, suite_folder: Path | None) -> "Places":
        suite = {} if suite_folder is None else {SUITE: suite_folder.resolve()}
        return cls(suite | {SWEEP: folder.resolve(), CURRENT: Path.cwd()})

    def for_method(self, method: str, parameters: Mapping[str, Any]) -> "Places":
        source = method.rpartition(":")[0]
        own = {METHOD: Path(source).parent} if source.endswith(".py") else {}
        given = tuple(Path(text) for text in texts_in(parameters) if is_absolute(text))
        return Places({**own, **self.project}, given)

    def name_of(self, given: str | Path) -> str:
        if not Path(given).is_absolute():
            return Path(given).as_posix()
        path = Path(os.path.normpath(given))
        for anchor, folder in self.project.items():
            if _is_near(folder, path):
                return f"{anchor}/{Path(os.path.relpath(path, folder)).as_posix()}"
        is_at_home = _holds(Path.home(), path)
        anchor, top = (HOME, Path.home()) if is_at_home else (ROOT, Path(path.anchor))
        way = [step for step in (*reversed(path.parents), path) if top in step.parents]
        return "/".join(filter(None, [anchor, top.drive, *(self._spelt(one, path) for one in way)]))

    def _spelt(self, step: Path, goal: Path) -> str:
        """A replay needs the true names of files, of packages, and of all below a parameter."""
        is_the_file = step == goal and not os.path.isdir(goal)  # noqa: PTH112 (Path may raise)
        is_package = os.path.isfile(step / "__init__.py")  # noqa: PTH113
        is_given = any(map(step.is_relative_to, self.given))
        return step.name if is_the_file or is_package or is_given else _disguised(step.name)

    def path_of(self, name: str) -> str:
        """Where the name leads now. Any other text stays as it is."""
        anchor, _, rest = name.partition("/")
        if anchor in self.project:
            return os.path.normpath(self.project[anchor] / rest)
        path = {PYTHON: Path(sys.prefix), HOME: Path.home(), ROOT: Path(os.sep)}.get(anchor)
        if path is None:
            return name
        for part in Path(rest).parts:
            path = _entry_of(path, part)
        return str(path)

    def file_at(self, name: str) -> Path:
        return self.project.get(CURRENT, Path()) / self.path_of(name)

    def named(self, parameters: Mapping[str, Any]) -> Any:
        return each_text(parameters, lambda text: self.name_of(text) if is_absolute(text) else text)

    def as_in_the_suite(self, name: str) -> str:
        """The path from the suite's folder, or else the current one. Of a far file, its end."""
        start = self.project.get(SUITE, self.project[CURRENT])
        path = Path(os.path.normpath(self.file_at(name)))
        return os.path.relpath(path, start) if _is_near(start, path) else f".../{path.name}"

    @property
    def centre(self) -> Path:
        """The folder of the method's file, or else the current one."""
        return self.project.get(METHOD, self.project[CURRENT])

    def layout(self) -> dict[str, str]:
        """By anchor, the folders that lie near the method's, as paths from one that holds all."""
        near = {
            anchor: folder
            for anchor, folder in self.project.items()
            if folder == self.centre
            or _is_near(folder, self.centre)
            or _is_near(self.centre, folder)
        }
        top = os.path.commonpath(list(near.values()))
        return {anchor: folder.relative_to(top).as_posix() for anchor, folder in near.items()}


def _disguised(name: str) -> str:
    return f"~{json_digest(name)[:8]}"


def _entry_of(folder: Path, spelling: str) -> Path:
    with suppress(OSError):
        for entry in folder.iterdir() if spelling.startswith("~") else ():
            if _disguised(entry.name) == spelling:
                return entry
    return folder / spelling


def _holds(folder: Path, path: Path) -> bool:
    return bool(folder.name) and path.is_relative_to(folder)


def _is_near(folder: Path, path: Path) -> bool:
    """Unrelated files meet only at the top, as in /tmp or the user's home folder."""
    shared = (above for above in folder.parents if path.is_relative_to(above))
    meeting = next(shared, Path())
    return _holds(folder, path) or (len(meeting.parts) > 2 and meeting != Path.home())
