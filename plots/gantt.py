"""Gantt charts like the paper's Figs. 1 and 2: a row for each device, in upload order."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection

from wflopt.core import Floats, InputError, Result, display
from wflopt.plots.looks import NO_LOOK
from wflopt.plots.picture import Picture, literal

_COMPUTING, _UPLOADING = "#9ecae1", "#D55E00"
_MOST_NAMES, _MOST_LETTERS = 25, 20
"""More would not fit beside the axis."""
_MOST_ROWS = 1000
"""More rows than pixels would show nothing more."""
_MOST_SHARED_RATIO = 4
"""One time axis shows which round is shorter, but past this ratio it shrinks some to nothing."""


def gantt(results: Result | Iterable[Result]) -> Picture:
    """Draw when each device computes and uploads, in seconds from the start of the round.

    Parameters
    ----------
    results : Result or iterable of Result
        Each that has a schedule gets a panel. What `compare` returns will do.

    Returns
    -------
    Picture
        A Matplotlib figure that shows itself in a notebook, and has the method `save`.

    Raises
    ------
    InputError
        If no result has a schedule.

    Examples
    --------
    >>> import wflopt
    >>> wflopt.gantt(wflopt.solve(wflopt.generate(size=5))).save("round.png")
    """
    shown = [results] if isinstance(results, Result) else list(results)
    shown = [result for result in shown if result.schedule is not None]
    if not shown:
        raise InputError("there is no schedule to draw")
    figure = _panels_for(shown)
    ends = [result.round_time or 0 for result in shown]
    shared = max(ends) <= _MOST_SHARED_RATIO * min(ends)
    for axes, result, end in zip(figure.grid.flat, shown, ends, strict=False):
        _draw(axes, result)
        axes.set_xlim(0, 1.03 * (max(ends) if shared else end))
    for axes in figure.grid.flat[len(shown) :]:
        axes.set_visible(False)

    bar = {"linewidth": 7, "solid_capstyle": "butt"}
    keys = {"computing": bar | {"color": _COMPUTING}, "uploading": bar | {"color": _UPLOADING}}
    if any(result.outside_claim for result in shown):
        keys["* outside the paper's claim"] = NO_LOOK
    if not shared:
        keys["the time axes differ"] = NO_LOOK
    figure.add_legend(keys.items())
    return figure


def _panels_for(results: list[Result]) -> Picture:
    """Up to three panels side by side, or four as a square, each tall enough for its names."""
    columns = 2 if len(results) == 4 else min(len(results), 3)
    rows = math.ceil(len(results) / columns)
    names = min(max(result.selected or 0 for result in results), _MOST_NAMES)
    width = 7.5 if columns == 1 else 4.2 * columns
    return Picture(rows, columns, (width, rows * (1.5 + 0.16 * max(names, 5))))


def _draw(axes: Any, result: Result) -> None:
    fleet, schedule = result.instance.fleet, result.schedule
    assert schedule is not None
    step = math.ceil(len(schedule) / _MOST_ROWS)
    place = np.arange(1.0, len(schedule) + 1)[::step]
    named = len(schedule) <= _MOST_NAMES
    half = step * (0.35 if named else 0.5)
    computed = (schedule.batch / fleet.rate[schedule.order])[::step]
    _bars(axes, place, half, np.zeros_like(place), computed, _COMPUTING)
    _bars(
        axes, place, half, schedule.upload_start[::step], schedule.ends(fleet)[::step], _UPLOADING
    )
    axes.axvline(result.round_time, color="black", linestyle=":", linewidth=1)
    axes.set(ylim=(len(schedule) + 0.6, 0.4), xlabel="seconds")
    axes.grid(False, axis="y")
    if named:
        names = (fleet.name[row] for row in schedule.order)
        labels = [literal(_shortened(name)) for name in names]
        axes.set_yticks(place, labels, fontsize=8)
    else:
        axes.set_ylabel("place in the upload order")
    name = literal(display.starred(result.method, result.outside_claim))
    figures = (
        f"objective {display.number(result.objective, 6)}, {len(schedule):,} of {len(fleet):,}"
    )
    axes.set_title(f"{name}\n{figures} devices", fontsize=10)


def _shortened(name: str) -> str:
    if len(name) <= _MOST_LETTERS:
        return name
    return name[: _MOST_LETTERS - len("...")] + "..."


def _bars(axes: Any, place: Floats, half: float, left: Floats, right: Floats, colour: str) -> None:
    x = np.column_stack([left, right, right, left])
    y = place[:, None] + np.array([-half, -half, half, half])
    # The edge keeps a very short upload visible.
    axes.add_collection(PolyCollection(list(np.dstack([x, y])), color=colour, linewidths=0.5))
