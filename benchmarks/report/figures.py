"""The figures of a report, with a panel for each problem."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import FuncFormatter, NullLocator, PercentFormatter

from wflopt.benchmarks.report import cells
from wflopt.benchmarks.report import statistics as stats
from wflopt.benchmarks.report.growth import Growth
from wflopt.benchmarks.report.run_table import FAILED, TIMED_OUT
from wflopt.plots.style import Picture, legend_below, literal, looks, panels

_LINEAR_BELOW = 1e-4
_LONGEST_IN_TWO_COLUMNS = 22
_Look = dict[str, Any]
_Draw = Callable[[Any, pd.DataFrame, dict[str, _Look]], None]


def _figure(runs: pd.DataFrame, draw: _Draw) -> Picture:
    problems = list(runs.groupby("problem", sort=False))
    figure, grid = panels(1, len(problems), (max(4.4 * len(problems), 5.5), 3.4))
    legend_rows = 0.0
    for axes, (problem, own) in zip(grid.flat, problems, strict=True):
        style = looks(runs["method"])
        for method, its_runs in own.groupby("method"):
            name = literal(cells.label(its_runs))
            style[method]["label"] = cells.with_tally(name, its_runs["trouble"])
        axes.set_title(_title(problem, own))
        draw(axes, own, style)
        labels = [look["label"] for look in style.values() if "label" in look]
        columns = 2 if max(map(len, labels)) <= _LONGEST_IN_TWO_COLUMNS else 1
        legend_below(axes, columns)
        legend_rows = max(legend_rows, len(labels) / columns + 1)
    figure.set_figheight(figure.get_figheight() + 0.18 * legend_rows)
    if runs["outside_claim"].notna().any():
        figure.supxlabel("* includes instances for which the paper does not claim it", fontsize=8)
    return figure


def _title(problem: str, runs: pd.DataFrame) -> str:
    instances = runs.drop_duplicates("instance")
    if unproved := instances["optimum"].isna().sum():
        return f"{problem} ({unproved}/{len(instances)} instances unproved)"
    return problem


def _size_axis(axes: Any, runs: pd.DataFrame) -> None:
    axes.set(xscale="log", xlabel="devices")
    sizes = sorted(runs["size"].unique())
    if len(sizes) <= 8 and sizes[-1] <= 2000:
        axes.set_xticks(sizes, map(str, sizes))
    axes.xaxis.set_minor_locator(NullLocator())


def _as_percent(axis: Any) -> None:
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:,.10g}%"))


def _draw_gaps(axes: Any, runs: pd.DataFrame, style: dict[str, _Look]) -> None:
    """A mean that lacks a run is not drawn. Its marker goes above all the means instead."""
    judged = stats.proved(runs)
    means = judged.groupby(["method", "size"])["gap"].mean(skipna=False).fillna(np.inf)
    top = 2 * max([*means[means < np.inf], _LINEAR_BELOW])
    ceiling = top
    for method in runs["method"].unique():
        own = means[means.index.get_level_values("method") == method].droplevel("method")
        axes.plot(own.where(own < np.inf), **style[method])
        if len(missed := own.index[own == np.inf]):
            ceiling *= 2
            marker = style[method] | {"label": None, "linestyle": "", "fillstyle": "none"}
            axes.plot(missed, np.full(len(missed), ceiling), **marker)
    if ceiling > top:
        ceiling *= 2
        axes.axhspan(top, ceiling, color="0.9", zorder=0)
        axes.plot([], "s", color="0.9", markersize=9, label="some run has no result")
    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW)
    axes.set(ylabel="mean gap to the optimum", ylim=(-_LINEAR_BELOW / 5, ceiling))
    axes.set_yticks([gap for gap in axes.get_yticks() if 0 <= gap <= top])
    _as_percent(axes.yaxis)
    _size_axis(axes, runs)


def _draw_runtime(axes: Any, runs: pd.DataFrame, style: dict[str, _Look]) -> None:
    marked: dict[str, list[tuple[int, float]]] = {TIMED_OUT: [], FAILED: []}
    for method, own in runs.groupby("method", sort=False):
        growth = Growth.of(own)
        if growth.exponent is not None:
            style[method]["label"] += f"  $n^{{{growth.exponent:.1f}}}$"
        all_failed = (own["trouble"] == FAILED).groupby(own["size"]).all()
        axes.plot(growth.seconds.mask(all_failed[growth.seconds.index]), **style[method])
        for trouble, points in marked.items():
            sizes = own.loc[own["trouble"] == trouble, "size"].unique()
            points += growth.seconds[sizes].items()
    for trouble, marker in ((TIMED_OUT, "x"), (FAILED, "+")):
        if points := marked[trouble]:
            label = f"a run {trouble}"
            axes.plot(*np.transpose(points), marker, color="red", markersize=11, label=label)
    axes.set(yscale="log", ylabel="median seconds")
    _size_axis(axes, runs)


def _draw_profile(
    axes: Any, runs: pd.DataFrame, style: dict[str, _Look], measure: pd.Series, least: float
) -> None:
    """The share of each method's runs whose measure is at most x. A run without one is a miss."""
    most = 2 * np.nanmax([*measure, least + _LINEAR_BELOW])
    for method, own in measure.groupby(runs["method"], sort=False):
        x = np.concatenate(([least], np.sort(own.dropna().clip(lower=least)), [most]))
        share = np.searchsorted(x[1:-1], x, side="right") / len(own)
        axes.step(x, share, where="post", markevery=[0, -1], clip_on=False, **style[method])
    axes.set(xlim=(least, most), ylim=(-0.03, 1.03), ylabel="share of runs")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_gap_profile(axes: Any, runs: pd.DataFrame, style: dict[str, _Look]) -> None:
    axes.set_xscale("symlog", linthresh=_LINEAR_BELOW)
    gap_at_most = runs["gap_to_bound"].mask(stats.reached_optimum(runs), 0)
    _draw_profile(axes, runs, style, gap_at_most, 0)
    axes.set(xlabel="gap at most")
    axes.set_xticks([gap for gap in (0, 1e-4, 1e-2, 1, 1e2) if gap <= axes.get_xlim()[1]])
    _as_percent(axes.xaxis)


def _draw_time_profile(axes: Any, runs: pd.DataFrame, style: dict[str, _Look]) -> None:
    answered_in_time = runs["trouble"].isna() | runs["stopped_with_answer"]
    seconds = runs["seconds"].where(stats.reached_optimum(runs) & answered_in_time)
    axes.set(xscale="log", xlabel="time to the optimum, over the quickest")
    _draw_profile(
        axes, runs, style, seconds / seconds.groupby(runs["instance"]).transform("min"), 1
    )
    axes.xaxis.set_minor_locator(NullLocator())


_FIGURES: dict[str, tuple[str, _Draw]] = {
    "gap": (
        "Mean gap against the number of devices, where the optimum is proved. The scale is linear "
        "below 0.01%. A method is in the grey band at a size where one of its runs has no result.",
        _draw_gaps,
    ),
    "runtime": (
        "Runtime against the number of devices, with an exponent where a power law fits. A run "
        "that failed or timed out counts as at least the time limit.",
        _draw_runtime,
    ),
    "profile": (
        "Performance profile: the share of all runs that reached a proven optimum within a factor "
        "of the quickest method that did.",
        _draw_time_profile,
    ),
    "gap-profile": (
        "The share of all runs that are proved to be within each gap.",
        _draw_gap_profile,
    ),
}


def figures(runs: pd.DataFrame) -> dict[str, tuple[str, Picture]]:
    """From scored runs. By file name: the caption and the figure."""
    if stats.attempted(runs).empty:
        return {}
    return {name: (caption, _figure(runs, draw)) for name, (caption, draw) in _FIGURES.items()}
