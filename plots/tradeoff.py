"""The curve of loss against round time, with each method's point on it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from wflopt.core import Deadline, Floats, InputError, Instance, Result, Status, display
from wflopt.core.checker import check
from wflopt.core.progress import each
from wflopt.plots.looks import NO_LOOK, Look, looks
from wflopt.plots.picture import Picture
from wflopt.plots.scales import fit_axis
from wflopt.solvers.run.solving import solve

_POINTS = 40
_SECONDS_FOR_A_POINT = 0.25
_REACH = 2.5
"""The curve goes beyond the methods' points by this factor of their time for computing."""
_LEAST_SPARE = 1e-9
"""A deadline must exceed the uploads by this share, or rounding may leave no schedule."""


def loss_curve(results: Result | Iterable[Result]) -> Picture:
    """Draw the least loss against the round time in seconds, with a point for each result.

    Each point of the curve is `exact` under that deadline, with a short time limit. Costs are
    added to the loss, except under `TotalBatch`, where they are seconds.

    Parameters
    ----------
    results : Result or iterable of Result
        All on one instance. What `compare` returns will do.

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
    >>> comparison = wflopt.compare(wflopt.generate(size=5), ["exact", "closed-form"])
    >>> wflopt.loss_curve(comparison).save("curve.png")
    """
    shown = [results] if isinstance(results, Result) else list(results)
    round_times = [result.round_time for result in shown if result.round_time and result.schedule]
    if not round_times:
        raise InputError("there is no schedule to draw")
    instance = shown[0].instance
    deadlines = _deadlines_around(round_times, instance.least_upload_time)
    points = each(deadlines, "points of the curve")
    curve = [solve(_within(instance, time), time_limit=_SECONDS_FOR_A_POINT) for time in points]
    losses = np.array([result.objective for result in curve], dtype=float)
    proved = all(result.status in (Status.OPTIMAL, Status.NO_SCHEDULE) for result in curve)

    figure = Picture(size=(7.5, 4.5))
    (axes,) = figure.axes
    axes.plot(deadlines, losses, color="grey")
    and_costs = " and costs" if curve[0].instance.costs else ""
    keys = [(f"least loss{and_costs} {'possible' if proved else 'found'}", {"color": "grey"})]
    keys += _draw_methods(axes, instance, shown)
    if any(result.outside_claim for result in shown):
        keys.append(("* outside the paper's claim", NO_LOOK))
    fit_axis(axes.xaxis, axes.dataLim.intervalx)
    fit_axis(axes.yaxis, axes.dataLim.intervaly)
    axes.set_title(instance.describe(), fontsize=10)
    figure.label_panels("round time in seconds", f"loss terms{and_costs}")
    figure.add_legend(keys, row_gap=1.2)
    return figure


def _within(instance: Instance, seconds: float) -> Instance:
    """The same round under a deadline. A goal that does not weigh the loss gets A = 1, and its
    costs have no unit in common with that."""
    if instance.loss_weight == 0:
        return replace(instance, goal=Deadline(seconds, 1.0, instance.drift_weight), costs=())
    return replace(instance, goal=Deadline(seconds, instance.loss_weight, instance.drift_weight))


def _deadlines_around(round_times: list[float], least_upload_time: float) -> Floats:
    spare = np.maximum(np.array(round_times) - least_upload_time, _LEAST_SPARE * least_upload_time)
    grid = np.geomspace(spare.min() / _REACH, _REACH * spare.max(), _POINTS)
    deadlines: Floats = least_upload_time + np.union1d(grid, spare)
    return deadlines


def _draw_methods(axes: Any, instance: Instance, results: list[Result]) -> list[tuple[str, Look]]:
    """Hollow markers of falling size stay visible where methods agree. Returns their keys."""
    style, keys = looks(result.method for result in results), []
    scheduled = [result for result in results if result.round_time and result.schedule]
    for number, result in enumerate(scheduled, start=1):
        assert result.schedule is not None
        assert result.round_time is not None
        look = style[result.method] | {
            "linestyle": "none",
            "markerfacecolor": "none",
            "markersize": 6 + 10 * (1 - number / len(scheduled)),
            "markeredgewidth": 1.5,
        }
        loss = check(_within(instance, result.round_time), result.schedule).objective
        axes.plot(result.round_time, loss, **look)
        keys.append((display.starred(result.method, result.outside_claim), look))
    return keys
