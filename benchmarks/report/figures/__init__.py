"""The figures of a report, with a panel for each problem. Their notes are in their captions."""

import re
from collections.abc import Collection, Sequence

import pandas as pd

from wflopt.benchmarks.report.figures.bounds import bounds
from wflopt.benchmarks.report.figures.chart import Captioned
from wflopt.benchmarks.report.figures.convergence import convergence
from wflopt.benchmarks.report.figures.gaps import gaps_along
from wflopt.benchmarks.report.figures.profiles import gap_profile, time_profile
from wflopt.benchmarks.report.figures.runtime import runtime
from wflopt.benchmarks.report.measures.axes import KIND, Axis
from wflopt.benchmarks.report.measures.statistics import GAP_COLUMNS, attempted, by_variant
from wflopt.benchmarks.report.tables import cells
from wflopt.files.new_files import numbered
from wflopt.plots.picture import find_style

_LONGEST_KEY = 60
_NEEDED = [
    *("instance", "problem", *KIND, "setting", "goal", "rules", "optimum", "drawn"),
    *("method", *GAP_COLUMNS, "best", "bound", "controllable_gap", "outside_claim"),
    *("seconds", "charged", "stopped_with_answer", "anytime", "trace"),
    *("bounds", "controllable_best", "model_help"),
]


def figures(
    runs: pd.DataFrame, axes: Sequence[Axis], style: str = "screen", axis_is_chosen: bool = False
) -> dict[str, Captioned]:
    """By file name: the caption and the figure. The first axis is that of `gap`. But a mean over
    several variants is of no problem that a reader has, so by default those are its axis."""
    chosen = find_style(style)
    if attempted(runs).empty:
        return {}
    runs = runs[_NEEDED].reset_index(drop=True)
    variants = by_variant(runs)
    apart = Axis("variant", "variant", "variant", {one: cells.variant(one) for one in variants})
    made = {"gap": gaps_along(runs, apart if variants and not axis_is_chosen else axes[0], chosen)}
    for variant, own in variants.items():
        if axes[0].levels(own) and len(attempted(own)):
            name = _file_name(f"{axes[0].key} {cells.variant(variant)}", taken=made)
            made[name] = gaps_along(own, axes[0], chosen)
    for axis in axes[1:]:
        made[_file_name(axis.key, taken=made)] = gaps_along(runs, axis, chosen)
    if over_time := convergence(runs, chosen):
        made["convergence"] = over_time
    if race := bounds(runs, chosen):
        made["bounds"] = race
    made["runtime"] = runtime(runs, chosen)
    made["profile"] = time_profile(runs, chosen)
    made["gap-profile"] = gap_profile(runs, chosen)
    return made


def _file_name(key: str, taken: Collection[str]) -> str:
    """Safe on any file system and in LaTeX, whatever a user called the parameter."""
    stem = "gap-by-" + re.sub(r"[^a-z0-9_]+", "-", key.lower())[:_LONGEST_KEY]
    return next(name for name in numbered(stem) if name not in taken)
