"""A library's stored results in a report: gaps rest on them, but they are no method to rank."""

import pandas as pd

from wflopt.benchmarks.archive.store import Manifest
from wflopt.benchmarks.suites.libraries import KNOWN
from wflopt.core import Status
from wflopt.core.display import counted
from wflopt.core.tolerances import PROOF_TOLERANCE


def are_known(runs: pd.DataFrame, manifest: Manifest) -> pd.Series:
    """Which rows are a library's. Without a library, a user's method may have the same label."""
    stored = manifest.methods.get(KNOWN)
    has_library = stored is not None and stored.entry.get("method") == KNOWN
    return (runs["method"] == KNOWN) & has_library


def facts(runs: pd.DataFrame, manifest: Manifest) -> list[str]:
    known = runs[are_known(runs, manifest)]
    if known.empty:
        return []
    proved = (known["status"] == Status.OPTIMAL).sum()
    return [
        f"A library has stored results for {counted(len(known), 'instance')}, "
        f"{proved:,} of them optima. Their schedules were checked in this sweep. Their bounds are "
        "stored, and were not proved again: `wflopt audit` does that."
    ]


def new_bests(runs: pd.DataFrame, manifest: Manifest) -> list[str]:
    """A line for each open instance on which a method beat the library's schedule."""
    lines = []
    known = runs[are_known(runs, manifest) & (runs["status"] == Status.FEASIBLE)]
    for stored in known.itertuples():
        rivals = runs[runs["instance"] == stored.instance]
        best = rivals.loc[rivals["controllable"].idxmin()]
        if stored.controllable - best["controllable"] > PROOF_TOLERANCE * abs(stored.controllable):
            lines.append(
                f"{best['method']} beats the best known schedule of {stored.instance}, "
                f"with {best['objective']:.10g} against {stored.objective:.10g}."
            )
    return lines
