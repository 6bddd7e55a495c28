"""Results go to standard output, and everything else to standard error."""

import sys
from pathlib import Path


def say(message: str) -> None:
    from ..core.display import printable

    print(printable(message), file=sys.stderr)


def require_new(path: Path, force: bool) -> None:
    from ..core import InputError

    if path.exists() and not force:
        raise InputError(f"{path} exists already. Choose another name, or add --force")
