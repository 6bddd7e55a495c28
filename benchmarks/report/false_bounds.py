"""A user's bound that a checked schedule refutes. It is named, and it moves no gap."""

import pandas as pd

from wflopt.benchmarks.archive.store import Record
from wflopt.core import Status
from wflopt.solvers.run.gaps import Reference

_ABOVE_ITS_OWN_SCHEDULE = "its bound "
"""How the judge's reason starts, when it has dropped a bound for that."""


def why_false(run: Record, reference: Reference) -> str | None:
    if run.users_bound and reference.refutes_bound(run):
        return (
            f"its bound {run.lower_bound:.10g} is above a checked schedule's "
            f"{reference.objective:.10g}"
        )
    if run.status == Status.FEASIBLE and (run.reason or "").startswith(_ABOVE_ITS_OWN_SCHEDULE):
        return run.reason
    return None


def without_proof(run: Record, why: str) -> Record:
    """The run keeps its schedule, and so its gap."""
    if run.status != Status.OPTIMAL:
        return run
    return run.model_copy(update={"status": Status.FEASIBLE, "reason": why})


def summary(runs: pd.DataFrame) -> list[str]:
    """A line for each method that gave a false bound."""
    lines = []
    for method, own in runs.groupby("method", sort=False):
        if len(false := own.dropna(subset="false_bound")):
            first = false.iloc[0]
            lines.append(
                f"{method} gave a false bound in {len(false):,} of its {len(own):,} runs, which "
                f"do not count as proved. No gap rests on it. On {first['instance']}, "
                f"{first['false_bound']}."
            )
    return lines
