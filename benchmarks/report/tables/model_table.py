"""The table of mixed-integer models, ours and users' side by side."""

import pandas as pd

from wflopt.benchmarks.report.measures.run_table import INTEGRAL
from wflopt.benchmarks.report.measures.scoring import SKIPPED, TIMED_OUT
from wflopt.benchmarks.report.tables import cells
from wflopt.core import Status
from wflopt.core.tables import Table
from wflopt.core.tolerances import PROOF_TOLERANCE

_COUNTS = ("variables", "binaries", "constraints", "cones", "tangents", "nodes")
_GROW_WHILE_SOLVING = ("tangents", "nodes")
_NOTES = (
    "Means, and median seconds. A count after > was cut short by a timeout. The root gap is on "
    "the controllable part: in Pyomo that of the LP with its tangents, and in CVXPY that of "
    "SCIP's root node, after its own cuts.",
    "The bound gap is how far the solver's own last bound is below the best schedule of any "
    "method, on the controllable part. Within 1e-6 is 0%. Found counts the runs in which the "
    "solver found the schedule, and so bettered any start.",
    "Help is what a model took from wflopt: units and first tangents, a start, and bounds on its "
    "variables, all from the heuristic's schedule; dominance rules; rounding to whole batches. "
    "A built-in method has all that applies to it, and only the units with warm_start=false, as "
    "build_model has by default. Only rows with the same help compare the formulations alone.",
)
_INTEGRAL_NOTE = (
    "The primal-dual integral, in seconds, is the area under the gap between a run's schedule and "
    "its bound, up to the time limit. That gap is 1 while either is missing, so less is better. A "
    "start counts as a schedule. A model of a user's own gives its schedule only when it ends."
)


def model_table(runs: pd.DataFrame) -> Table | None:
    """Variants differ in their rows, so each has its own."""
    # A run that was killed or skipped stored no model, but still belongs to its method's row.
    # `exact` is no model, though it may borrow one under constraints.
    models = set(runs.loc[runs["variables"].notna(), "method"]) - {"exact"}
    runs = runs[runs["method"].isin(models)]
    if runs.empty:
        return None
    several = runs["variant"].nunique() > 1
    rows = []
    for variant, its_runs in runs.groupby("variant", sort=False):
        by_size = its_runs.sort_values("size", kind="stable")
        for (size, method), own in by_size.groupby(["size", "method"], sort=False):
            name = f"{method} [{cells.variant(variant)}]" if several else method
            if (own["trouble"] != SKIPPED).any():
                rows.append([name, str(size), *_cells(own)])
    header = ["method", "n", "help", "proved", "found", "bound gap", "root gap", *_COUNTS]
    header.append("seconds")
    notes = list(_NOTES)
    if INTEGRAL in runs:
        header.append("primal-dual integral")
        notes.append(_INTEGRAL_NOTE)
    return Table("the models", header, rows, notes)


def _cells(runs: pd.DataFrame) -> list[str]:
    helps, found = ", ".join(runs["model_help"].dropna()).split(", "), runs["solver_found"]
    row = [
        ", ".join(dict.fromkeys(helps)) or "not recorded",  # All that any of the runs had.
        f"{(runs['status'] == Status.OPTIMAL).sum()}/{len(runs)}",
        f"{found.sum():.0f}/{len(runs)}" if found.count() else "-",
        _mean_gap_below(runs, "solver_bound", "controllable_best"),
        _mean_gap_below(runs, "root_bound", "controllable_optimum"),
    ]
    timed_out = (runs["trouble"] == TIMED_OUT).any()
    for name in _COUNTS:
        above = ">" if timed_out and name in _GROW_WHILE_SOLVING else ""
        row.append(cells.on_some(f"{above}{runs[name].mean():.0f}", runs[name].count(), len(runs)))
    row.append(cells.median_seconds(runs))
    if INTEGRAL in runs:
        row.append(cells.on_some(f"{runs[INTEGRAL].mean():.3g}", runs[INTEGRAL].count(), len(runs)))
    return row


def _mean_gap_below(runs: pd.DataFrame, bound: str, cost: str) -> str:
    """A false bound would pass for a strong one, so it is counted and not averaged."""
    gap = (runs[cost] - runs[bound]) / runs[cost].abs()
    false = runs["false_bound"].notna() | (gap < -PROOF_TOLERANCE)
    gap = gap.mask(gap <= PROOF_TOLERANCE, 0).mask(false)
    mean = cells.on_some(cells.percent(gap.mean()), gap.count(), len(runs))
    return f"{mean} ({false.sum()}/{len(runs)} false)" if false.any() else mean
