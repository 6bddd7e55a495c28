"""The curve of loss against round time, with each method's point on it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from matplotlib.ticker import LogLocator

from wflopt.core import Deadline, InputError, Instance, Result, Status
from wflopt.core.checker import check
from wflopt.plots.style import Picture, legend_below, literal, looks, panels
from wflopt.solvers.solving import solve

_POINTS = 40
_SECONDS_FOR_A_POINT = 0.25


def loss_curve(results: Result | Iterable[Result]) -> Picture:
    """For results on one instance. Each point of the curve is `exact` under that deadline."""
    shown = [results] if isinstance(results, Result) else list(results)
    points = [(r, r.round_time, r.schedule) for r in shown if r.round_time and r.schedule]
    if not points:
        raise InputError("there is no schedule to draw")
    instance, ends = shown[0].instance, [end for _, end, _ in points]

    def within(seconds: float) -> Instance:
        return replace(
            instance, goal=Deadline(seconds, instance.loss_weight or 1, instance.drift_weight)
        )

    uploads = instance.fleet.upload_time
    floor = uploads.sum() if instance.problem == "noniid" else uploads.min()
    spare = np.maximum(np.array(ends) - floor, 1e-9 * floor)
    times = floor + np.union1d(np.geomspace(spare.min() / 2.5, 2.5 * spare.max(), _POINTS), spare)
    curve = [solve(within(time), time_limit=_SECONDS_FOR_A_POINT) for time in times]
    losses = np.array([result.objective for result in curve], dtype=float)
    proved = all(result.status in (Status.OPTIMAL, Status.NO_SCHEDULE) for result in curve)

    figure, ((axes,),) = panels(1, 1, (7.5, 5.2))
    axes.plot(
        times, losses, color="grey", label="least loss " + ("possible" if proved else "found")
    )
    style = looks(result.method for result in shown)
    for index, (result, end, schedule) in enumerate(points):
        # Hollow markers of falling size stay visible where methods agree.
        look = style[result.method] | {"linestyle": "none", "markerfacecolor": "none"}
        look |= {"markersize": 6 + 10 * (1 - (index + 1) / len(points)), "markeredgewidth": 1.5}
        label = literal(result.method) + " *" * bool(result.outside_claim)
        axes.plot(end, check(within(end), schedule).loss, label=label, **look)
    axes.set(xlabel="round time in seconds", ylabel="loss terms")
    axes.set_title(instance.describe(), fontsize=10)
    if times[-1] > 20 * times[0]:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 3) if times[-1] < 1e4 * times[0] else (1,))
        )
        axes.xaxis.set(major_formatter="{x:g}", minor_formatter="")
    if np.nanmax(losses) > 20 * np.nanmin(losses) > 0:
        axes.set_yscale("log")
    if any(result.outside_claim for result in shown):
        axes.plot([], " ", label="* outside the paper's claim")
    legend_below(axes, 3, labelspacing=1.2)
    return figure
