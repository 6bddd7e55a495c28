"""Replacing a file in one step, so that it is never seen cut short."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wflopt.core.errors import InputError

DRAFT_PREFIX = ".wflopt.draft"
"""How a draft's name starts. Only a kill can leave one behind."""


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
