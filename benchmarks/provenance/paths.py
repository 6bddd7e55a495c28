"""Naming files without absolute paths, which hold on one machine only and tell of its user.

A name that must lead back to its file starts from an anchor, a folder that a later command knows
too, as in `<method>/helper.py`. One that is only read by people is cut down to its last part.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from wflopt.benchmarks.provenance.digests import json_digest

METHOD, SUITE, SWEEP, CURRENT = "<method>", "<suite>", "<sweep>", "<current>"
"""The project's folders: those of the method's file, the suite and the sweep, and the current."""
HOME, ROOT = "<home>", "<root>"
"""The machine's folders. From these, each folder on the way is named by a digest."""
ANCHORS = (METHOD, SUITE, SWEEP, CURRENT, HOME, ROOT, "<python>")  # The last is wflopt 0.1.0's.


def is_absolute(text: str) -> bool:
    """A text such as `/` or `/s` is more likely a separator or a unit than a path."""
    return "\n" not in text and Path(text).is_absolute() and len(Path(text).parts) > 2


def each_text(value: Any, change: Callable[[str], object]) -> Any:
    """A value as JSON holds it, with every text in it changed."""
    if isinstance(value, Mapping):
        return {key: each_text(entry, change) for key, entry in value.items()}
    if isinstance(value, list):
        return [each_text(entry, change) for entry in value]
    return change(value) if isinstance(value, str) else value


def texts_in(value: Any) -> list[str]:
    texts: list[str] = []
    each_text(value, texts.append)
    return texts


def shortened(value: Any) -> Any:
    """With each absolute path cut down to its last part."""
    return each_text(value, lambda text: Path(text).name if is_absolute(text) else text)


@dataclass(frozen=True)
class Project:
    """A user's folders, from which a file's name starts."""

    folders: Mapping[str, Path]
    """By anchor, those that exist. The earlier are preferred."""
    given: tuple[Path, ...] = ()
    """The absolute paths among a method's parameters."""

    def for_method(self, method: str, parameters: Mapping[str, Any]) -> "Project":
        source = method.rpartition(":")[0]
        own = {METHOD: Path(source).parent} if source.endswith(".py") else {}
        given = tuple(Path(text) for text in texts_in(parameters) if is_absolute(text))
        return Project({**own, **self.folders}, given)

    @property
    def centre(self) -> Path:
        """The folder of the method's file, or else the current one."""
        return self.folders.get(METHOD, self.folders[CURRENT])

    def name_of(self, file: str | Path) -> str:
        """A path from the current folder stays as it is."""
        if not Path(file).is_absolute():
            return Path(file).as_posix()
        path = Path(os.path.normpath(file))
        for anchor, folder in self.folders.items():
            if _is_near(folder, path):
                return f"{anchor}/{Path(os.path.relpath(path, folder)).as_posix()}"
        anchor, top = (
            (HOME, Path.home()) if _holds(Path.home(), path) else (ROOT, Path(path.anchor))
        )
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
        if anchor in self.folders:
            return os.path.normpath(self.folders[anchor] / rest)
        if anchor not in (HOME, ROOT):
            return name
        top = Path.home() if anchor == HOME else Path(os.sep)
        return str(reduce(_entry_of, Path(rest).parts, top))

    def file_at(self, name: str) -> Path:
        return self.folders.get(CURRENT, Path()) / self.path_of(name)

    def as_in_the_suite(self, name: str) -> str:
        """The path from the suite's folder, or else the current one. Of a far file, its end."""
        start = self.folders.get(SUITE, self.folders[CURRENT])
        path = Path(os.path.normpath(self.file_at(name)))
        return os.path.relpath(path, start) if _is_near(start, path) else f".../{path.name}"

    def layout(self) -> dict[str, str]:
        """By anchor, the folders that lie near the method's, as paths from one that holds all."""
        centre = self.centre
        near = {
            anchor: folder
            for anchor, folder in self.folders.items()
            if folder == centre or _is_near(folder, centre) or _is_near(centre, folder)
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
    meeting = next(filter(path.is_relative_to, folder.parents), Path())
    return _holds(folder, path) or (len(meeting.parts) > 2 and meeting != Path.home())
