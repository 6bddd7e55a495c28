"""Both bounds against time: the best schedule falls towards the optimum, and the bound rises."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wflopt.core import Floats, InputError, Result
from wflopt.plots.looks import NO_LOOK, Look, looks
from wflopt.plots.picture import Picture
from wflopt.plots.scales import fit_axis, percents, set_ticks
from wflopt.solvers.run.traces import Course, gap_between

HEIGHT_LABEL = "Bound (below) and schedule (above)"
_SHORTEST = 1e-4
"""Seconds. A log axis has no place for a time of 0."""
_EARLIER = 2
"""A panel begins so many times earlier than anything happens."""
_LINEAR_WITHIN = 1e-3
_TICKS = (-1, -0.1, -0.01, -0.001, 0, 0.001, 0.01, 0.1, 1)
_MOST_MOMENTS = 400
_MARKERS = 4


def bound_curves(results: Result | Iterable[Result]) -> Picture:
    """Draw each result's `trace` and `bound_trace` against time, as gaps to the best schedule.

    The gaps are on the controllable part. One of 100% means that there is no schedule yet, or no
    bound. Where a method's two curves meet, it has a proof.

    Parameters
    ----------
    results : Result or iterable of Result
        All on one instance. What `compare` returns will do. The legend gives each one's `method`.

    Returns
    -------
    Picture
        A Matplotlib figure that shows itself in a notebook, and has the method `save`.

    Raises
    ------
    InputError
        If no result has a schedule, or if they are on different instances.

    Examples
    --------
    >>> import wflopt
    >>> result = wflopt.solve(wflopt.generate(size=5), "pyomo", parameters={"warm_start": False})
    >>> wflopt.bound_curves(result).save("bounds.png")
    """
    shown = [results] if isinstance(results, Result) else list(results)
    shown = [result for result in shown if result.trace or result.bound_trace]
    costs = [result.controllable for result in shown if result.controllable is not None]
    if not costs:
        raise InputError("there is no schedule to draw")
    instance = shown[0].instance
    if any(result.instance != instance for result in shown):
        raise InputError("the results are on different instances, so no one optimum fits them")
    runs = [
        [(Course.of(result.trace, result.bound_trace, instance.fixed_cost), min(costs))]
        for result in shown
    ]
    labels = _told_apart([result.method for result in shown])
    style = looks(labels)

    figure = Picture(size=(7.5, 4.2))
    (panel,) = figure.axes
    curves = [(style[label], own) for label, own in zip(labels, runs, strict=True)]
    draw_bounds(panel, curves, max(result.seconds for result in shown))
    panel.set_title(instance.describe(), fontsize=10)
    figure.label_panels("Time (s)", HEIGHT_LABEL)
    figure.add_legend((label, style[label]) for label in labels)
    return figure


def _told_apart(names: list[str]) -> list[str]:
    """A result does not hold its parameters, so those of one method are numbered."""
    return [
        f"{name} (run={names[: place + 1].count(name)})" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]


def draw_bounds(
    panel: Any, curves: Sequence[tuple[Look, Sequence[tuple[Course, float]]]], end: float
) -> None:
    """Each look has the mean of its runs. A run is its course, and its instance's best cost. The
    panel is one of a `Picture`."""
    times = _times([course for _, runs in curves for course, _ in runs], end)
    for number, (look, runs) in enumerate(curves):
        gaps = [[gap_between(side, best) for side in course.at(times)] for course, best in runs]
        above, below = np.mean(gaps, axis=0)
        # Curves that coincide still show their markers.
        shares = (np.arange(_MARKERS) + (number + 1) / len(curves)) / _MARKERS
        marked = times.searchsorted(times[0] * (times[-1] / times[0]) ** shares) - 1
        for heights in (above, -below):
            panel.plot(
                times, heights, drawstyle="steps-post", **panel.figure.sized(look | {"marker": ""})
            )
            panel.plot(times[marked], heights[marked], **panel.figure.sized(look | NO_LOOK))
    fit_axis(panel.xaxis, times, log=True)
    panel.set_yscale("symlog", linthresh=_LINEAR_WITHIN, linscale=0.6)
    panel.set_ylim(-1.5, 1.5)
    set_ticks(panel.yaxis, _TICKS, percents(_TICKS))


def _times(courses: list[Course], end: float) -> Floats:
    """Each moment at which something changed, unless there are too many, and some between."""
    moments = np.concatenate([[end], *(course.moments for course in courses)]).clip(min=_SHORTEST)
    grid = np.geomspace(moments.min() / _EARLIER, moments.max(), _MOST_MOMENTS)
    return np.union1d(grid, moments if len(moments) <= _MOST_MOMENTS else moments.max())
