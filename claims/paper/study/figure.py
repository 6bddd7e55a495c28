"""The study's figure: for each method, its ratios above a map of where they fall short."""

import math
import textwrap
from typing import Any

import numpy as np
import pandas as pd

from wflopt.claims.paper.study.summary import failed, share_below, word_for_failures
from wflopt.core import display
from wflopt.plots.labels import method_titles
from wflopt.plots.looks import looks
from wflopt.plots.picture import Picture, literal

_MOST_COLUMNS = 5
_METHOD_INCHES = (3.25, 6.6)
_TITLE_LETTERS = 30
_LEAST_RATIO_DRAWN = -0.5
_DARK_CELL = 0.6
"""Above this share, a cell of the heat map needs white text."""


def draw(runs: pd.DataFrame) -> Picture:
    methods = list(runs["method"].unique())
    bands = math.ceil(len(methods) / _MOST_COLUMNS)
    columns = math.ceil(len(methods) / bands)
    width, height = _METHOD_INCHES
    figure = Picture(2 * bands, columns, (width * columns, height * bands), sharey="row")
    grid = figure.grid
    scatters, heats = grid[::2].ravel(), grid[1::2].ravel()

    titles, all_looks = method_titles(methods), looks(methods)
    titles["greedy"] += " (no such claim)"
    # At least a decade, so that the axis has two powers of ten to name.
    most_cost = max([10, *(1 + runs.dropna(subset="ratio")["gap"])])
    for method, scatter, heat in zip(methods, scatters, heats, strict=False):
        own = runs[runs["method"] == method]
        _draw_ratios(scatter, own, all_looks[method], most_cost)
        scatter.set_title(_title(titles[method], own))
        image = _draw_shares(heat, own)
    for unused in (*scatters[len(methods) :], *heats[len(methods) :]):
        unused.set_visible(False)
    for scatter, row in zip(grid[::2, 0], grid[1::2], strict=True):
        scatter.set_ylabel(f"h(X) / h(S*), cut off at {_LEAST_RATIO_DRAWN}")
        row[0].set_ylabel("devices")
        figure.colorbar(image, ax=row, label="% below 1/3 (-: no ratio)")
    return figure


def _title(name: str, runs: pd.DataFrame) -> str:
    defined = runs.dropna(subset="below")
    lines = textwrap.wrap(display.printable(name), _TITLE_LETTERS, max_lines=3)
    lines.append("no ratio" if defined.empty else f"{share_below(runs)} below 1/3")
    if count := len(failed(defined)):
        what = "with nobody" if word_for_failures(defined) == "nobody" else "failed"
        lines.append(f"({count:,} {what}, not drawn)")
    return "\n".join(map(literal, lines))


def _draw_ratios(axes: Any, runs: pd.DataFrame, look: dict[str, Any], most_cost: float) -> None:
    """Each run's ratio against its cost."""
    margin = most_cost**0.05
    axes.set(xscale="log", xlim=(1 / margin, most_cost * margin), xlabel="f(X) / f(S*)")
    axes.set_ylim(_LEAST_RATIO_DRAWN - 0.05, 1.05)
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    look = look | {"linestyle": "none", "markersize": 4}
    axes.plot(1 + runs["gap"], runs["ratio"].clip(lower=_LEAST_RATIO_DRAWN), alpha=0.6, **look)
    axes.axhline(1 / 3, color="black", linestyle="--", linewidth=1)


def _draw_shares(axes: Any, runs: pd.DataFrame) -> Any:
    """A heat map of the share below 1/3, by size and load. Returns its image."""
    shares = runs.groupby(["devices", "load"])["below"].mean().unstack()
    image = axes.imshow(
        100 * shares, cmap="Oranges", vmin=0, vmax=100, origin="lower", aspect="auto"
    )
    for (row, column), share in np.ndenumerate(shares):
        text = "-" if np.isnan(share) else display.significant(100 * share)
        colour = "white" if share > _DARK_CELL else "black"
        axes.text(column, row, text, ha="center", va="center", fontsize=7, color=colour)
    loads = [f"$10^{{{math.log10(load):.0f}}}$" for load in map(float, shares.columns)]
    axes.set_xticks(range(len(loads)), loads)
    axes.set_yticks(range(len(shares)), map(str, shares.index))
    axes.set(xlabel="load")
    axes.grid(False)
    return image
