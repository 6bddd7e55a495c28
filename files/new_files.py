"""Writing a file so that none is lost or seen cut short: in one step, or under a free name."""

import itertools
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wflopt.core.errors import InputError

DRAFT_PREFIX = ".wflopt.draft"
"""How a draft's name starts. Only a kill can leave one behind."""
KEPT = "kept"
"""A folder beside a file, to which that moves if it can neither stay nor be made again."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, with the same suffix. It takes the place of `path` when the block
    ends. If the block raises, the draft is deleted and `path` stays as it was."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    path = path.resolve()  # A link stays a link.
    # Beside the file, since a rename is atomic only within one file system.
    draft = path.with_name(f"{DRAFT_PREFIX}-{secrets.token_hex(8)}{path.suffix}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def keep(path: Path) -> Path:
    """Copy a file into KEPT, under a name that no other content has there."""
    content, home = path.read_bytes(), path.parent / KEPT
    home.mkdir(exist_ok=True)
    copies = (home / f"{stem}{path.suffix}" for stem in numbered(path.stem))
    copy = next(one for one in copies if not one.exists() or one.read_bytes() == content)
    copy.write_bytes(content)
    return copy


def numbered(name: str) -> Iterator[str]:
    """name, name-2, name-3, ..."""
    yield name
    for number in itertools.count(2):
        yield f"{name}-{number}"


def free_name(folder: Path, name: str, endings: tuple[str, ...]) -> str:
    """The first numbered name that no file in the folder has with any of these endings."""
    return next(
        candidate
        for candidate in numbered(name)
        if not any((folder / f"{candidate}{ending}").exists() for ending in endings)
    )
