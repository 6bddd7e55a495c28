"""Results go to standard output, and everything else to standard error."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..core import Result


def say(message: str) -> None:
    from ..core.display import printable

    print(printable(message), file=sys.stderr)


def require_new(path: Path, force: bool) -> None:
    from ..core import InputError

    if path.exists() and not force:
        raise InputError(f"{path} exists already. Choose another name, or add --force")


def require_pictures(*paths: Path | None) -> None:
    """Refuse a bad name before the solve, not after it."""
    for path in filter(None, paths):
        from ..plots.style import require_format

        require_format(path)


def draw(results: "list[Result]", plot: Path | None, curve: Path | None) -> None:
    if plot:
        from ..plots.gantt import gantt

        gantt(results).save(plot)
        say(f"wrote {plot}")
    if curve:
        from ..benchmarks.tradeoff import loss_curve

        loss_curve(results).save(curve)
        say(f"wrote {curve}")
