"""The one kind of figure: a grid of panels in a named style, which Matplotlib lays out."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from wflopt.core.display import printable
from wflopt.core.errors import InputError, unknown_name
from wflopt.plots.looks import Look

FORMATS = (".png", ".pdf", ".svg")
POINTS_PER_INCH = 72
_SAVING: Any = {
    "pdf.fonttype": 42,  # Publishers refuse the Type 3 fonts that Matplotlib would embed.
    # A user's own settings must not crop or rearrange a figure that has the width of a column.
    "savefig.bbox": "standard",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
_HANDLE, _HANDLE_GAP, _COLUMN_GAP = 2.8, 0.5, 1.0
"""Parts of the legend, in font sizes. A handle is long enough to show its dash."""
_SLACK = 1.04
"""Text in a bitmap is fitted to pixels, and can come out this much wider than measured."""
_MOST_LINES = 3
_LEAST_ROW_INCHES = 1.4


@dataclass(frozen=True)
class Style:
    font: FontProperties
    line_width: float
    marker_size: float
    panel_inches: tuple[float, float]
    """The width and the height of a panel with its labels."""
    stacked: bool = False
    least_width: float = 0
    most_height: float = math.inf


SCREEN = Style(
    FontProperties(family=["DejaVu Sans"], size=9),
    line_width=1.4,
    marker_size=5.5,
    panel_inches=(4, 3.3),
    least_width=5.8,
)
IEEE = Style(
    FontProperties(family=["STIXGeneral", "DejaVu Serif"], size=8),
    line_width=0.9,
    marker_size=4.2,
    panel_inches=(3.5, 2.3),
    stacked=True,
    most_height=7,  # A column of 9.25 inches then has room for a caption.
)
STYLES = {"screen": SCREEN, "ieee": IEEE}


def find_style(name: str) -> Style:
    if name not in STYLES:
        raise unknown_name("style", name, STYLES)
    return STYLES[name]


class Picture(Figure):
    """A Matplotlib figure that shows itself in a notebook without pyplot.

    `grid` holds its panels as a 2-D array. Unless it is given in inches, the style sets its size.
    """

    def __init__(
        self,
        rows: int = 1,
        columns: int = 1,
        size: tuple[float, float] | None = None,
        style: Style = SCREEN,
        **sharing: Any,
    ) -> None:
        width, height = style.panel_inches
        size = size or (max(columns * width, style.least_width), rows * height)
        super().__init__(figsize=size, layout="constrained")
        self.style = style
        self.grid: Any = self.subplots(rows, columns, squeeze=False, **sharing)
        tick_font = {"labelsize": style.font.get_size(), "labelfontfamily": style.font.get_family()}
        for panel in self.grid.flat:
            panel.spines[["top", "right"]].set_visible(False)
            panel.spines[:].set_linewidth(0.6)
            panel.grid(color="0.9", linewidth=0.5)
            panel.set_axisbelow(True)
            panel.tick_params(length=3, pad=2, width=0.6)
            panel.tick_params(which="both", **tick_font)
            panel.xaxis.label.set_font(style.font)
            panel.yaxis.label.set_font(style.font)

    def sized(self, look: Look) -> Look:
        """With the style's lines and markers, unless the look has its own."""
        sizes = {"linewidth": self.style.line_width, "markersize": self.style.marker_size}
        return sizes | {"markeredgewidth": 0.7} | look

    @property
    def axis_width(self) -> float:
        """About how many points long a panel's horizontal axis will be."""
        panel_width = POINTS_PER_INCH * self.get_figwidth() / len(self.grid[0])
        return panel_width - 7 * self.style.font.get_size()

    def text_width(self, text: str) -> float:
        """In points."""
        measure = text_to_path.get_text_width_height_descent
        with allowing_missing_glyphs():
            widths = [measure(line, self.style.font, False)[0] for line in text.split("\n")]
        return _SLACK * max(widths)

    def wrapped(self, text: str, width: float) -> str:
        """A user's text, as `literal` gives it, in up to three lines of this width."""
        lines, letters = [text := printable(text)], len(text)
        while letters > 2 and (needed := self.text_width("\n".join(lines))) > width:
            letters = max(min(letters - 1, int(letters * width / needed)), 2)
            lines = textwrap.wrap(text, letters)
            if len(lines) > _MOST_LINES:  # The end is kept, since it tells a grid's points apart.
                lines[_MOST_LINES - 1 :] = ["\N{HORIZONTAL ELLIPSIS}" + text[1 - letters :]]
        return "\n".join(map(literal, lines))

    def label_panels(self, x_label: str, y_label: str) -> None:
        for panel in self.grid.flat:
            panel.set_ylabel(y_label)
        for panel in self.grid[-1]:
            panel.set_xlabel(self.wrapped(x_label, self.axis_width))
        self.align_ylabels()

    def add_legend(self, keys: Iterable[tuple[str, Look]], row_gap: float = 0.2) -> None:
        """Each text with its look, below the panels and in as many columns as fit.

        The figure grows to hold it, or else the panels shrink, as far as they can.
        """
        texts, looks = zip(*keys, strict=True)
        em, width = self.style.font.get_size(), POINTS_PER_INCH * self.get_figwidth()
        beside_text = (_HANDLE + _HANDLE_GAP + _COLUMN_GAP) * em
        labels = [self.wrapped(text, width - beside_text) for text in texts]
        widths = np.array([self.text_width(label) + beside_text for label in labels])

        def fit(columns: int) -> bool:
            return bool(sum(map(max, np.array_split(widths, columns))) <= width)

        legend = self.legend(
            [Line2D([], [], **self.sized(look)) for look in looks],
            labels,
            loc="outside lower center",
            ncols=max(filter(fit, range(1, len(labels) + 1)), default=1),
            prop=self.style.font,
            frameon=False,
            borderpad=0,
            handlelength=_HANDLE,
            handletextpad=_HANDLE_GAP,
            columnspacing=_COLUMN_GAP,
            labelspacing=row_gap,
        )
        with allowing_missing_glyphs():
            inches = legend.get_window_extent().height / self.dpi
        height = min(self.get_figheight() + inches, self.style.most_height)
        self.set_figheight(max(height, len(self.grid) * _LEAST_ROW_INCHES + inches))

    @contextmanager
    def laid_out(self) -> Iterator[None]:
        """For saving. Left to itself, Matplotlib would draw each file twice to lay it out."""
        with matplotlib.rc_context(_SAVING), allowing_missing_glyphs():
            if engine := self.get_layout_engine():
                engine.execute(self)
            self.set_layout_engine(None)
            try:
                yield
            finally:
                self.set_layout_engine(engine)

    def png(self) -> bytes:
        with self.laid_out():
            self.savefig(buffer := io.BytesIO(), format="png", dpi=110)
        return buffer.getvalue()

    _repr_png_ = png

    def save(self, path: str | Path) -> None:
        require_format(Path(path))
        # Without its date, a figure that has not changed is the same file.
        metadata = {"CreationDate": None} if Path(path).suffix == ".pdf" else None
        with self.laid_out():
            self.savefig(path, dpi=200, metadata=metadata)

    def save_pdf_and_png(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with self.laid_out():
            self.save(folder / f"{name}.pdf")
            self.save(folder / f"{name}.png")


def require_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"a picture's file must end in {', '.join(FORMATS)}, but is {path}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")


@contextmanager
def allowing_missing_glyphs() -> Iterator[None]:
    """A user's text may have letters that the font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def literal(text: object) -> str:
    """A user's text, which Matplotlib must not read as mathematics."""
    return printable(text).replace("$", r"\$")
