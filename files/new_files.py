"""Names for files that must not replace others."""

import itertools
from collections.abc import Iterator
from pathlib import Path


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
