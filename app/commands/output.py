"""Results go to standard output, and everything else to standard error."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import wflopt

if TYPE_CHECKING:
    from wflopt.plots.picture import Picture


def show(text: object, content: Callable[[], Any], as_json: bool) -> None:
    """A command's result: its text, or its content as JSON."""
    if as_json:
        from wflopt.files.json_files import to_json

        text = to_json(content())
    print(text)


def say(message: str) -> None:
    from wflopt.core.display import printable

    print(printable(message), file=sys.stderr)


def reconfigure(stream: Any, **settings: str) -> None:
    """A stream that is no file, such as a StringIO, takes any text as it is."""
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(**settings)


def require_new(path: Path, force: bool, *endings: str) -> None:
    """Refuse a file that may not or cannot be written: before the work, not after it."""
    if endings and path.suffix.lower() not in endings:
        raise wflopt.InputError(f"--out must end in {' or '.join(endings)}, but is {path}")
    if path.is_dir():
        raise wflopt.InputError(f"{path} is a folder. Choose another name")
    if path.exists() and not force:
        raise wflopt.InputError(f"{path} exists already. Choose another name, or add --force")
    if not path.parent.is_dir():
        raise wflopt.InputError(f"{path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise wflopt.InputError(f"{path}: there is no permission to write it")


def require_folder(out: Path) -> None:
    """Refuse an --out that cannot be made or written in."""
    nearest = next(path for path in (out, *out.parents) if path.exists())
    if not nearest.is_dir():
        raise wflopt.InputError(f"{nearest} is a file, not a folder. Choose another --out")
    if not os.access(nearest, os.W_OK):
        raise wflopt.InputError(
            f"there is no permission to write in {nearest}. Choose another --out"
        )


def require_pictures(plot: Path | None, curve: Path | None, force: bool) -> None:
    if plot and curve and plot.resolve() == curve.resolve():
        raise wflopt.InputError(f"--plot and --curve both name {plot}. Give each a file of its own")
    for path in filter(None, (plot, curve)):
        from wflopt.plots.picture import require_format

        require_format(path)
        require_new(path, force)


def save_figure(figure: "Picture", out: Path, name: str, force: bool, *endings: str) -> str:
    """Returns the name that it got, which is free for files with the other endings too."""
    from wflopt.files.new_files import free_name

    if not force:
        name = free_name(out, name, (".png", ".pdf", *endings))
    figure.save_pdf_and_png(out, name)
    say(f"wrote {out / name}.png, and the same as {' and '.join(['.pdf', *endings])}")
    return name


def draw(results: "list[wflopt.Result]", plot: Path | None, curve: Path | None) -> None:
    if plot:
        wflopt.gantt(results).save(plot)
        say(f"wrote {plot}")
    if curve:
        wflopt.loss_curve(results).save(curve)
        say(f"wrote {curve}")
