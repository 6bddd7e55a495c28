"""What a run of a model is credited with. `solvers/mip/credit.py` explains the statistics."""

from typing import Any

import pandas as pd

from wflopt.benchmarks.archive.store import Manifest, Record
from wflopt.core import Status, display
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.formulations.catalogue import MODEL_METHODS

CREDIT_COLUMNS = ("borrowed", "solver_found", "solver_bound", "model_help")
NO_HELP = "none"


def credit(run: Record, manifest: Manifest) -> dict[str, Any]:
    """The cells of those columns. A user's statistics may hold anything, so each is tested."""
    method = manifest.methods[run.method].entry.get("method", run.method)
    stats = run.stats
    if method == "exact":  # It may use a model, but the heuristic is its own as well.
        stats = {}
    elif method in MODEL_METHODS and "borrowed" not in stats:
        stats = _from_the_history(run)
    is_model = "variables" in stats or "solver_bound" in stats
    bound = stats.get("solver_bound", run.controllable_bound if is_model else None)
    found, given = stats.get("solver_found"), stats.get("help")
    return {
        "borrowed": stats.get("borrowed") is True and run.objective is not None,
        "solver_found": float(found) if isinstance(found, bool) else None,
        "solver_bound": bound if isinstance(bound, float) else None,
        "model_help": ", ".join(map(str, given)) or NO_HELP if isinstance(given, list) else None,
    }


def _from_the_history(run: Record) -> dict[str, Any]:
    """For a stored run that does not say whose its schedule is. Only a proof then earns it."""
    if run.status == Status.OPTIMAL:
        return {"borrowed": False, "solver_bound": run.controllable_bound}
    bound, cost = (run.stats.get("history") or [(run.stats.get("root_bound"), None)])[-1]
    # Before its rounding to whole batches, the schedule may have been proved.
    proved = None not in (bound, cost) and cost - bound <= PROOF_TOLERANCE * abs(cost)
    return {"borrowed": not proved, "solver_bound": bound}


def notes(runs: pd.DataFrame) -> list[str]:
    """For a table in which a borrowed schedule counts as no result."""
    borrowed = runs[runs["borrowed"].eq(True)]
    if borrowed.empty:
        return []
    counts = borrowed.groupby("method", sort=False).size()
    listed = [f"{method} ({display.counted(count, 'run')})" for method, count in counts.items()]
    text = (
        "A built-in model starts from the schedule of wflopt's heuristic. Where its solver neither "
        f"bettered that nor proved it optimal, it has no result: {display.listed(listed)}."
    )
    if borrowed["solver_found"].hasnans:
        text += " Where a run does not record who found its schedule, only a proof counts."
    return [text]
