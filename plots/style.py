"""Making and saving a figure."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from wflopt.core import InputError
from wflopt.core.display import printable

FORMATS = (".png", ".pdf", ".svg")


class Picture(Figure):
    """A Matplotlib figure that shows itself in a notebook without pyplot."""

    def png(self) -> bytes:
        buffer = io.BytesIO()
        _save(self, buffer, format="png", dpi=110)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png()

    def save(self, path: str | Path) -> None:
        require_format(Path(path))
        # Without its date, a figure that has not changed is the same file.
        undated = {"metadata": {"CreationDate": None}} if Path(path).suffix == ".pdf" else {}
        _save(self, path, dpi=200, **undated)

    def save_pdf_and_png(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for suffix in ("pdf", "png"):
            self.save(folder / f"{name}.{suffix}")


def require_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"a picture's file must end in {', '.join(FORMATS)}, but is {path}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")


def _save(figure: Figure, target: Any, **settings: Any) -> None:
    # Publishers refuse the Type 3 fonts that Matplotlib would put into a PDF.
    # A user's own settings must not crop a figure that has the width of a column.
    fixed = matplotlib.rc_context({"pdf.fonttype": 42, "savefig.bbox": "standard"})
    with fixed, allowing_missing_glyphs():
        figure.savefig(target, **settings)


@contextmanager
def allowing_missing_glyphs() -> Iterator[None]:
    """A user's text may have letters that the font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def panels(
    rows: int, columns: int, size: tuple[float, float], **sharing: Any
) -> tuple[Picture, Any]:
    """A figure of `size` inches, and its axes as a 2-D array."""
    figure = Picture(figsize=size, layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **sharing)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.set_axisbelow(True)
    return figure, grid


def literal(text: object) -> str:
    """A user's text, which Matplotlib must not read as mathematics."""
    return printable(text).replace("$", r"\$")


def legend_below(axes: Any, columns: int = 1, **settings: Any) -> None:
    """With handles given, Matplotlib keeps a name that starts with an underscore too."""
    lines = [line for line in axes.get_lines() if not line.get_label().startswith("_child")]
    if lines:
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2)}
        axes.legend(handles=lines, frameon=False, fontsize=8, ncols=columns, **place, **settings)
