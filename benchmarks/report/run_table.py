"""From stored runs to a table with a row for each, and its gaps."""

import itertools
from collections import defaultdict

import pandas as pd

from wflopt.benchmarks.report import contradictions
from wflopt.benchmarks.store import Manifest, Record
from wflopt.core import InputError, Status
from wflopt.solvers.comparison import Reference

MODEL_STATS = ("root_bound", "nodes", "variables", "binaries", "constraints", "cones", "tangents")
FAILED, TIMED_OUT, SKIPPED, PENDING = "failed", "timed out", "skipped", "pending"
_TROUBLE = {
    Status.ERROR: FAILED,
    Status.INVALID: FAILED,
    Status.NO_SCHEDULE: FAILED,
    Status.TIME_LIMIT: TIMED_OUT,
    Status.SKIPPED: SKIPPED,
}
_LEADING = ("instance", "method", "status", "objective", "gap", "controllable_gap", "seconds")
_TRAILING = ("memory_limit", "broken_constraint", "users_bound", "contradiction")
"""After the columns of format 1, which so keep their places."""
_OF_THE_INSTANCE = ("instance", "problem", "family", "size", "setting", "fleet_digest", "optimum")


def run_table(manifest: Manifest, records: list[Record]) -> pd.DataFrame:
    """The rows of results.csv. A run that contradicts the optimum becomes a failure."""
    by_instance: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_instance[record.instance].append(record)
    place = {label: index for index, label in enumerate(manifest.methods)}
    arbiters = {
        label
        for label, stored in manifest.methods.items()
        if stored.entry.get("method", label) == "exact"
    }
    rows = []
    for name in manifest.instances:
        runs = sorted(by_instance[name], key=lambda run: (place[run.method], run.repeat))
        if len({run.fleet_digest for run in runs}) > 1:
            raise InputError(
                f"the runs on {name} had different fleets. Run `wflopt bench` with a new --out"
            )
        rows += _instance_rows(runs, arbiters)
    table = pd.DataFrame(rows)
    middle = table.columns.difference([*_LEADING, *_TRAILING], sort=False)
    table = table[[*_LEADING, *middle, *_TRAILING]]
    optional = ["objective", "controllable", "selected", "optimum", "controllable_optimum"]
    optional += ["gap", "controllable_gap", "gap_to_best", "gap_to_bound", *MODEL_STATS]
    return table.astype(dict.fromkeys(optional, float))


def _instance_rows(runs: list[Record], arbiters: set[str]) -> list[dict[str, object]]:
    why = contradictions.find(runs, arbiters)
    runs = [contradictions.set_aside(run, why[run.key]) if run.key in why else run for run in runs]
    reference = Reference.of(runs)
    return [_row(run, reference) | {"contradiction": why.get(run.key)} for run in runs]


def _row(run: Record, reference: Reference) -> dict[str, object]:
    gaps = reference.gaps(run)
    low, high = gaps.gap_range or (gaps.gap, gaps.gap)
    own = {
        key: value for key, value in vars(run).items() if key not in ("stats", "packages", "trace")
    }
    return own | {
        "status": run.status.value,
        "seconds": run.build_seconds + run.solve_seconds,
        "gap": gaps.gap,
        "controllable_gap": gaps.controllable_gap,
        "gap_to_best": low,
        "gap_to_bound": high,
        "optimum": reference.objective if reference.proved else None,
        "controllable_optimum": reference.controllable if reference.proved else None,
        **{key: run.stats.get(key) for key in MODEL_STATS},
        "packages": ", ".join(f"{name} {number}" for name, number in run.packages.items()),
    }


def scored(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """The runs as tables and figures count them.

    Runs that an unfinished sweep still owes get rows, so that all methods meet the same instances.
    `trouble` is FAILED, TIMED_OUT, SKIPPED, PENDING or missing. `charged` is the seconds, and at
    least the time limit for a run with trouble, so that giving up cannot look fast.
    """
    trouble = runs["status"].map(_TROUBLE).astype(object)
    charged = runs["seconds"].where(trouble.isna(), runs["seconds"].clip(lower=manifest.time_limit))
    runs = runs.assign(trouble=trouble, charged=charged)
    pending = pd.DataFrame(_pending(runs, manifest))
    return pd.concat([runs, pending], ignore_index=True) if len(pending) else runs


def _pending(runs: pd.DataFrame, manifest: Manifest) -> list[dict[str, object]]:
    stored = set(zip(runs["instance"], runs["method"], runs["repeat"], strict=True))
    rows = []
    for _, own in runs.groupby("problem", sort=False):
        instances = own.drop_duplicates("instance")[list(_OF_THE_INSTANCE)].to_dict("records")
        for instance, method in itertools.product(instances, own["method"].unique()):
            for repeat in range(manifest.methods[method].repeats):
                if (instance["instance"], method, repeat) not in stored:
                    rows.append(instance | {"method": method, "repeat": repeat, "trouble": PENDING})
    return rows
