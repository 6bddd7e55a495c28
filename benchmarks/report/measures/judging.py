"""Stored runs that cannot both be true: a checked schedule that is cheaper than a proven bound."""

from collections.abc import Collection

import pandas as pd

from wflopt.benchmarks.archive.store import Record
from wflopt.core import Status
from wflopt.core.tolerances import PROOF_TOLERANCE

_VALUES = ("objective", "controllable", "lower_bound", "controllable_bound", "round_time")


def find(runs: list[Record], arbiters: Collection[str]) -> dict[tuple[str, str, int], str]:
    """By key, the runs on one instance that must be set aside, and why. The rest agree.

    `arbiters` are the labels of `exact`, whose bound is trusted over another method's schedule.
    Any other bound of ours yields to a checked schedule, and so does a proof that there is none.
    A user's bound sets nothing aside, not even its own run.
    """
    found = {}
    proofs = [run for run in runs if run.method in arbiters]
    for run in runs:
        for proof in proofs:
            if run.method not in arbiters and _undercuts(run, proof):
                found[run.key] = (
                    f"its schedule costs {run.objective:.10g}, below the bound of "
                    f"{proof.lower_bound:.10g} that {proof.method} proved"
                )
    trusted = [run for run in runs if run.key not in found]
    scheduled = [run for run in trusted if run.controllable is not None]
    for run in trusted:
        if run.infeasible and scheduled:
            found[run.key] = f"it ruled out every schedule, but {scheduled[0].method} found one"
        if run.controllable_bound is None or run.users_bound:
            continue
        if cheaper := next((other for other in trusted if _undercuts(other, run)), None):
            found[run.key] = (
                f"its bound of {run.lower_bound:.10g} is above the {cheaper.objective:.10g} "
                f"that the checked schedule of {cheaper.method} costs"
            )
    return found


def _undercuts(run: Record, proof: Record) -> bool:
    if run.controllable is None or proof.controllable_bound is None:
        return False
    return proof.controllable_bound - run.controllable > PROOF_TOLERANCE * abs(run.controllable)


def set_aside(run: Record, why: str) -> Record:
    """The run as a failure, with no value or bound that could move another run's gap."""
    reason = f"contradicts the optimum: {why}"
    failure = {"status": Status.INVALID, "reason": reason, "infeasible": False, "trace": []}
    return run.model_copy(update=dict.fromkeys((*_VALUES, "selected")) | failure)


def summary(runs: pd.DataFrame) -> list[str]:
    """A line for each method that had runs set aside."""
    lines = []
    columns = runs[["method", "instance", "contradiction"]]
    for method, own in columns.groupby("method", sort=False):
        if len(aside := own.dropna(subset="contradiction")):
            first = aside.iloc[0]
            lines.append(
                f"{method} contradicts the optimum in {len(aside):,} of its {len(own):,} runs, "
                f"which count as failures. On {first['instance']}, {first['contradiction']}."
            )
    return lines
