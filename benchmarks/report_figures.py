"""The figures of a report, with a panel for each problem."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import FuncFormatter, NullLocator, PercentFormatter

from ..plots.style import Picture, legend_below, literal, looks, panels
from . import statistics as stats

_LINEAR_BELOW = 1e-4
_Look = dict[str, Any]
_Draw = Callable[[Any, pd.DataFrame, dict[str, _Look]], None]


def _figure(runs: pd.DataFrame, draw: _Draw) -> Picture:
    problems = list(runs.groupby("problem", sort=False))
    legend_rows = max(own["method"].nunique() for _, own in problems) / 2 + 1
    size = (max(4.4 * len(problems), 5.5), 3.4 + 0.18 * legend_rows)
    figure, grid = panels(1, len(problems), size)
    for axes, (problem, own) in zip(grid.flat, problems, strict=True):
        style = looks(runs["method"])
        for method, outside in own.groupby("method")["outside_claim"].count().items():
            style[method]["label"] = literal(method) + " *" * (outside > 0)
        axes.set_title(problem)
        draw(axes, own, style)
        legend_below(axes, 2 if own["method"].str.len().max() <= 22 else 1)
    if runs["outside_claim"].notna().any():
        figure.supxlabel("* includes instances for which the paper does not claim it", fontsize=8)
    return figure


def _size_axis(axes: Any, runs: pd.DataFrame) -> None:
    axes.set(xscale="log", xlabel="devices")
    sizes = sorted(runs["size"].unique())
    if len(sizes) <= 8 and sizes[-1] <= 2000:
        axes.set_xticks(sizes, map(str, sizes))
    axes.xaxis.set_minor_locator(NullLocator())


def _as_percent(axis: Any) -> None:
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:,.10g}%"))


def _draw_gaps(axes: Any, runs: pd.DataFrame, style: dict[str, _Look]) -> None:
    for method, own in runs.groupby("method", sort=False):
        axes.plot(own.groupby("size")["gap"].mean().dropna(), **style[method])
    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW)
    axes.set(ylabel="mean gap to the optimum")
    axes.set_ylim(
        -_LINEAR_BELOW / 5,
        2 * np.nanmax([*runs.groupby(["method", "size"])["gap"].mean(), _LINEAR_BELOW]),
    )
    _as_percent(axes.yaxis)
    _size_axis(axes, runs)


def _draw_runtime(axes: Any, runs: pd.DataFrame, style: dict[str, _Look]) -> None:
    stopped = []
    for method, own in runs.groupby("method", sort=False):
        growth = stats.Growth.of(own)
        if growth.exponent is not None:
            style[method]["label"] += f"  $n^{{{growth.exponent:.1f}}}$"
        axes.plot(growth.seconds, **style[method])
        stopped += list(growth.seconds[growth.timed_out].items())
    if stopped:
        axes.plot(*np.transpose(stopped), "x", color="red", markersize=11, label="timed out")
    axes.set(yscale="log", ylabel="median seconds")
    _size_axis(axes, runs)


def _draw_profile(
    axes: Any, runs: pd.DataFrame, style: dict[str, _Look], measure: pd.Series, least: float
) -> None:
    """The share of each method's runs whose measure is at most x. A run not made is a miss."""
    most = 2 * np.nanmax([*measure, least + _LINEAR_BELOW])
    for method, own in measure.groupby(runs["method"], sort=False):
        x = np.concatenate(([least], np.sort(own.dropna().clip(lower=least)), [most]))
        share = np.searchsorted(x[1:-1], x, side="right") / len(own)
        axes.step(x, share, where="post", markevery=[0, -1], clip_on=False, **style[method])
    axes.set(xlim=(least, most), ylim=(-0.03, 1.03), ylabel="share of runs")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_gap_profile(axes: Any, runs: pd.DataFrame, style: dict[str, _Look]) -> None:
    runs = runs[runs["optimum"].notna()]
    axes.set_xscale("symlog", linthresh=_LINEAR_BELOW)
    _draw_profile(axes, runs, style, runs["gap"].mask(stats.reached_optimum(runs), 0), 0)
    axes.set(xlabel="gap at most")
    axes.set_xticks([gap for gap in (0, 1e-4, 1e-2, 1, 1e2) if gap <= axes.get_xlim()[1]])
    _as_percent(axes.xaxis)


def _draw_time_profile(axes: Any, runs: pd.DataFrame, style: dict[str, _Look]) -> None:
    runs = runs[runs["optimum"].notna()]
    seconds = runs["seconds"].where(stats.reached_optimum(runs) & (runs["status"] != "time_limit"))
    axes.set(xscale="log", xlabel="time to the optimum, over the quickest")
    _draw_profile(
        axes, runs, style, seconds / seconds.groupby(runs["instance"]).transform("min"), 1
    )
    axes.xaxis.set_minor_locator(NullLocator())


_FIGURES: dict[str, tuple[str, _Draw]] = {
    "gap": ("Mean gap against the number of devices. The scale is linear below 0.01%.", _draw_gaps),
    "runtime": ("Runtime against the number of devices, with fitted exponents.", _draw_runtime),
    "profile": (
        "Performance profile: the share of runs that reached the optimum within a factor of the "
        "quickest method that did.",
        _draw_time_profile,
    ),
    "gap-profile": ("The share of runs that came within each gap.", _draw_gap_profile),
}


def figures(runs: pd.DataFrame) -> dict[str, tuple[str, Picture]]:
    """By file name: the caption and the figure."""
    if stats.attempted(runs).empty:
        return {}
    return {name: (caption, _figure(runs, draw)) for name, (caption, draw) in _FIGURES.items()}
