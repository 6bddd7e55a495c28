"""A pattern such as `submissions/*.py:solve`, which names one method for each file."""

import glob
from pathlib import Path

from wflopt.core import InputError


def matches_of(target: object, folder: Path = Path()) -> list[str] | None:
    """Each as `file.py:function`, in the order of their names. None unless this is a pattern."""
    source, _, function = target.rpartition(":") if isinstance(target, str) else ("", "", "")
    if not source.endswith(".py") or glob.escape(source) == source or (folder / source).exists():
        return None
    files = glob.glob(source, root_dir=folder, recursive=True)  # noqa: PTH207, as it may be absolute
    if not files:
        raise InputError(f"no file matches {source}")
    return [f"{Path(file).as_posix()}:{function}" for file in sorted(files)]
